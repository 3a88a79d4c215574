// Reads batches of calls, and writes what each returned, raised and left in errno. The tests supply thunks.h.
#include <errno.h>
#include <fenv.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef union { double d; float f; int i; long l; } Word;
typedef struct { Word a, b, c, d; } Call;
typedef struct { Word y, z; int32_t flags, error; } Outcome;
enum { LANES = 16, MODE_CHANGED = 32 };

// A thunk makes one call, and says how many lanes that took.
#include "thunks.h"

// Sets flush-to-zero, and returns whether it was set.
static int flush(int on) {
#if defined(__x86_64__)
    const unsigned word = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(on ? word | 0x8040 : word & ~0x8040u);
    return (word & 0x8040) == 0x8040;
#elif defined(__aarch64__)
    uint64_t word;
    __asm__ volatile("mrs %0, fpcr" : "=r"(word));
    __asm__ volatile("msr fpcr, %0" : : "r"(on ? word | 1 << 24 : word & ~(1 << 24)));
    return word >> 24 & 1;
#else
    return on;
#endif
}

// By arithmetic, since fegetround on x86-64 reads only the x87's mode.
static int direction(void) {
    volatile float one = 1, small = 0x1p-25f;
    return (one + small > one) + 2 * (-one - small < -one) + 4 * (one + 3 * small > one);
}

int main(void) {
    const int directions[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const int flags[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
    struct { int32_t thunk, direction, flushes, raised, count; } batch;
    while (fread(&batch, sizeof batch, 1, stdin)) {
        for (; batch.count; batch.count -= LANES) {
            Call calls[LANES];
            Outcome outcomes[LANES];
            if (!fread(calls, sizeof calls, 1, stdin)) return 1;
            memset(outcomes, 0, sizeof outcomes);
            fesetround(directions[batch.direction]);
            const int wanted = direction();
            flush(batch.flushes);
            for (int i = 0, lanes; i < LANES; i += lanes) {
                feclearexcept(FE_ALL_EXCEPT), errno = 0;
                if (batch.raised) feraiseexcept(FE_INVALID | FE_DIVBYZERO);
                lanes = thunks[batch.thunk](calls + i, outcomes + i);
                const int raised = fetestexcept(FE_ALL_EXCEPT);
                outcomes[i].error = errno == EDOM ? 1 : errno == ERANGE ? 2 : errno;
                for (int k = 0; k < 5; ++k) outcomes[i].flags |= !!(raised & flags[k]) << k;
                if (direction() != wanted || flush(batch.flushes) != batch.flushes) outcomes[i].flags |= MODE_CHANGED;
            }
            fwrite(outcomes, sizeof outcomes, 1, stdout);
        }
    }
    return 0;
}
