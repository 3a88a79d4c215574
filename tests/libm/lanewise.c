// Loops over the functions that have no vector code, or that are one instruction. It prints every result.
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>

enum { COUNT = 32 };
#define LOOP(Real, statement) \
    { \
        static volatile int count = COUNT; \
        const int n = count; \
        static Real x[COUNT], y[COUNT], z[COUNT]; \
        for (int i = 0; i < n; ++i) x[i] = (Real)(i * i - 40) / 7, y[i] = (Real)(9 - 2 * i); \
        for (int i = 0; i < n; ++i) statement; \
        for (int i = 0; i < n; ++i) printf("%a %a\n", (double)y[i], (double)z[i]); \
    }
#define BOTH(function, ...) LOOP(double, z[i] = function(__VA_ARGS__)) LOOP(float, z[i] = function##f(__VA_ARGS__))

int main(void) {
    BOTH(fdim, x[i], y[i])
    BOTH(fmod, x[i], y[i])
    BOTH(ilogb, x[i])
    BOTH(ldexp, x[i], i)
    BOTH(modf, x[i], y + i)
    BOTH(nextafter, x[i], y[i])
    BOTH(copysign, x[i], y[i])
    BOTH(fma, x[i], y[i], x[i])
    BOTH(fmax, x[i], y[i])
    BOTH(fmin, x[i], y[i])
    BOTH(sqrt, x[i] * x[i] + 1)
#ifdef GAMMA_AND_SINCOS
    BOTH(lgamma, x[i])
    LOOP(double, sincos(x[i], y + i, z + i))
    LOOP(float, sincosf(x[i], y + i, z + i))
#endif
    return 0;
}
