// Functions that are made from the graphs of others.

//: logp1@
$PUBLIC REAL logp1@(REAL x) { return $log1p@_scalar(x); }

//: $gamma_sign@
// Below zero, gamma is negative where the floor of x is odd. At its poles, only -0 has a side.
$INLINE int $gamma_sign@(REAL x) {
    if ($bits@(x) < $SIGN@ || $size@(x) >= $power@($DIGITS@)) return 1;
    const REAL below = $to_whole@(x, $DOWNWARD);
    return !$size@(x) || ($bits@(below) != $bits@(x) && $to_integer@(below, 64, true) & 1) ? -1 : 1;
}

//: $signgam
#ifdef __ELF__  // glibc's lgammal sets the same variable, but by its other name
__attribute__((visibility("default"))) int __signgam;
extern int signgam __attribute__((weak, alias("__signgam"), visibility("default")));
#else
$VISIBILITY("default") int signgam;
$IMPORTABLE(signgam)
#endif
#define $signgam signgam

//: lgamma@
$PUBLIC REAL lgamma@(REAL x) {
    $signgam = $gamma_sign@(x);
    return $lgamma@_scalar(x);
}

//: lgamma@_r
$PUBLIC REAL lgamma@_r(REAL x, int *sign) {
    *sign = $gamma_sign@(x);
    return $lgamma@_scalar(x);
}

//: powr@
$PUBLIC REAL powr@(REAL x, REAL y) {
    if ($is_nan@(x) || $is_nan@(y)) return $bits@(x) > $SIGN@ && !$is_nan@(x) ? $domain_error@() : $propagate@(x, y);
    const bool endless = !$size@(x) || $size@(x) == $INFINITY@, one = $size@(x) == $power@(0);
    if ($bits@(x) > $SIGN@ || (endless && !$size@(y)) || (one && $size@(y) == $INFINITY@)) return $domain_error@();
    return $pow@_scalar($real@($size@(x)), y);
}

//: $by_integer@
// Runs a graph that takes n as the exact sum of two doubles. x is finite and not zero, and so is the true result.
// The graph gives its size, so a negative result takes the opposite direction.
$HELPER REAL $by_integer@(
    REAL (*nearest)(REAL, double, double), double (*directed)(double, double, double, uint32_t), REAL x, long long n,
    bool negative) {
    volatile REAL argument = x, result, telling;
    volatile int32_t upper = (int32_t)(n >> 32);
    volatile uint32_t lower = (uint32_t)n;
    const $Environment saved = $enter();
    const double high = upper * 4294967296.0, low = lower;
    $Direction toward = $direction_of(saved.control);
    if (negative && toward <= $DOWNWARD) toward = toward == $UPWARD ? $DOWNWARD : $UPWARD;
    if (toward >= $TIES_AWAY) {
        telling = nearest(argument, high, low), result = telling;
    } else {
        result = $in_direction@(directed((double)argument, high, low, toward), toward);
        telling = $may_have_overflowed@(result) ? nearest(argument, high, low) : result;
    }
    $leave(saved);
    return $conclude@($real@($bits@(result) | (negative ? $SIGN@ : 0)), telling, 1, 1, 0);
}

//: compoundn@
$PUBLIC REAL compoundn@(REAL x, long long n) {
    if ($is_nan@(x)) return n || $signals@(x) ? $propagate@(x, x) : 1;
    if ($bits@(x) > ($SIGN@ | $power@(0))) return $domain_error@();
    if (!n || !$size@(x)) return 1;
    if ($size@(x) < $power@(-120)) {  // |n x| is under 2^-57, so only its sign counts
        const uint64_t one = (uint64_t)1 << 62;
        const $Number beside_one = {(n < 0) == ($bits@(x) > $SIGN@) ? one + 1 : one - 1, -62, $FINITE, false};
        return $pack@(beside_one);
    }
    if ($size@(x) == $INFINITY@) return n > 0 ? x : 0;
    if ($bits@(x) == ($SIGN@ | $power@(0))) return $pack@($special(n > 0 ? $ZERO : $DIVIDED_BY_ZERO, false));
    return $by_integer@($compoundn@_general, $compoundn_directed, x, n, false);
}

//: pown@
$PUBLIC REAL pown@(REAL x, long long n) {
    const long long exact = 1 << PICK(24, 30);
    if (-exact <= n && n <= exact) return $pow@_scalar(x, n ? (REAL)(int32_t)n : 0);
    if ($is_nan@(x)) return $propagate@(x, x);
    // Outside (1/2, 2), such a power overflows or underflows. Inside, |x| - 1 is exact.
    if ($size@(x) <= $power@(-1) || $size@(x) >= $power@(1) || $size@(x) == $power@(0))
        return $pow@_scalar(x, (REAL)((n < 0 ? -4096 : 4096) + (int)(n & 1)));
    const bool negative = n & 1 && $bits@(x) & $SIGN@;
    return $by_integer@($compoundn@_general, $compoundn_directed, $real@($size@(x)) - 1, n, negative);
}

//: rootn@
$PUBLIC REAL rootn@(REAL x, long long n) {
    const bool negative = n & 1 && $bits@(x) & $SIGN@;
    if (!n) return $domain_error@();
    if ($is_nan@(x)) return $propagate@(x, x);
    if ($bits@(x) > $SIGN@ && !negative) return $domain_error@();
    if (!$size@(x)) return $pack@($special(n > 0 ? $ZERO : $DIVIDED_BY_ZERO, negative));
    if ($size@(x) == $INFINITY@) return $pack@($special(n > 0 ? $INFINITE : $ZERO, negative));
    if (n == 1 || $size@(x) == $power@(0)) return x;
    return $by_integer@($rootn@_general, $rootn_directed, $real@($size@(x)), n, negative);
}
