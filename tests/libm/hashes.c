// Prints a hash of each call in calls.h, which the tests supply, in each rounding direction.
#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <nolibm.h>
#include <stdio.h>
#include <string.h>

static unsigned long long state = 1;

// Exact in any direction, and from 2^-12 to 2^4 in size.
static double next(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    const unsigned long long bits = (state & 0x80ffffffffffffffu) + (1011ull << 52);
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static double _Complex pair(void) {
    const double x = next();
    return __builtin_complex(x, next());
}

#define HASH(name, ...) \
    for (int mode = 0; mode < 4; ++mode) { \
        unsigned long long hash = 0; \
        fesetround(modes[mode]); \
        for (int i = 0; i < 300; ++i) { \
            const double a = next(), b = next(), c = next(); \
            const double _Complex z = pair(), w = pair(); \
            const __typeof__(name(__VA_ARGS__)) y = name(__VA_ARGS__); \
            for (size_t k = 0; k < sizeof y; ++k) hash = (hash ^ ((const unsigned char *)&y)[k]) * 1099511628211u; \
            (void)a, (void)b, (void)c, (void)z, (void)w; \
        } \
        fesetround(FE_TONEAREST); \
        printf("%s:%d:%08x\n", #name, mode, (unsigned)(hash >> 32)); \
    }

int main(void) {
    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
#include "calls.h"
    return nolibm_self_test() || ilogb(state * 0.0) != FP_ILOGB0 || ilogb(state * (double)NAN) != FP_ILOGBNAN;
}
