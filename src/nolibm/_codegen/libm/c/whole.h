// Rounding to whole numbers.

//: $to_whole@
$INLINE REAL $to_whole@(REAL x, $Direction direction) {
    const BITS bits = $bits@(x), size = $size@(x), sign = bits & $SIGN@, half = $power@(-1);
    const bool away = direction == (sign ? $DOWNWARD : $UPWARD), nearest = direction >= $TIES_AWAY;
    if ($UNLIKELY(size >= $power@($DIGITS@))) return $is_nan@(x) ? $propagate@(x, x) : x;
    if (size < $power@(0)) {
        const bool rises = nearest ? size + (direction == $TIES_AWAY) > half : away && size;
        return $real@(sign | (rises ? $power@(0) : 0));
    }
    const BITS fraction = ($LEAST_NORMAL@ - 1) >> ((size >> $DIGITS@) - $BIAS@);
    const BITS carry = nearest ? fraction / 2 + (direction == $TIES_AWAY || bits & (fraction + 1)) : fraction & -(BITS)away;
    return $real@((bits + carry) & ~fraction);
}

//: $rint@
// In the caller's direction, and raising inexact.
$INLINE REAL $rint@(REAL x) {
    const BITS sign = $bits@(x) & $SIGN@;
    if ($UNLIKELY($size@(x) - $LEAST_NORMAL@ >= $power@($DIGITS@) - $LEAST_NORMAL@)) {
        if ($size@(x) && $size@(x) < $LEAST_NORMAL@) $report($INEXACT);
        return $size@(x) ? $to_whole@(x, $direction()) : x;
    }
    const REAL large = $real@(sign | $power@($DIGITS@));
    return $real@(sign | $size@((x + large) - large));
}

//: $fits@
// Whether an integer type of that width holds this whole number.
$INLINE bool $fits@(REAL whole, unsigned width, bool is_signed) {
    const bool negative = $bits@(whole) > $SIGN@;
    if (!width || $size@(whole) >= $INFINITY@ || (negative && !is_signed)) return false;
    return width - is_signed > $BIAS@ || $size@(whole) < $power@((int)width - is_signed) + negative;
}

//: $to_integer@
// In two's complement. Out of range it is the width's top bit, which is what x86's instructions give.
$INLINE uint64_t $to_integer@(REAL whole, unsigned width, bool is_signed) {
    if ($UNLIKELY(!$fits@(whole, width, is_signed))) {
        $report($DOMAIN);
        return width ? ~(uint64_t)0 << (width - 1) : 0;
    }
    const int exponent = (int)($size@(whole) >> $DIGITS@) - $BIAS@;
    const uint64_t digits = (uint64_t)($bits@(whole) | $LEAST_NORMAL@) << (63 - $DIGITS@);
    const uint64_t size = exponent < 0 ? 0 : digits >> (63 - exponent);
    return $bits@(whole) & $SIGN@ ? 0 - size : size;
}

//: floor@
$PUBLIC REAL floor@(REAL x) { return $to_whole@(x, $DOWNWARD); }

//: ceil@
$PUBLIC REAL ceil@(REAL x) { return $to_whole@(x, $UPWARD); }

//: trunc@
$PUBLIC REAL trunc@(REAL x) { return $to_whole@(x, $TOWARD_ZERO); }

//: round@
$PUBLIC REAL round@(REAL x) { return $to_whole@(x, $TIES_AWAY); }

//: roundeven@
$PUBLIC REAL roundeven@(REAL x) { return $to_whole@(x, $TIES_TO_EVEN); }

//: nearbyint@
$PUBLIC REAL nearbyint@(REAL x) { return $to_whole@(x, $direction()); }

//: rint@
$PUBLIC REAL rint@(REAL x) { return $rint@(x); }

//: lrint@
$PUBLIC long lrint@(REAL x) { return (long)$to_integer@($rint@(x), 8 * sizeof(long), true); }

//: llrint@
$PUBLIC long long llrint@(REAL x) { return (long long)$to_integer@($rint@(x), 64, true); }

//: lround@
$PUBLIC long lround@(REAL x) { return (long)$to_integer@($to_whole@(x, $TIES_AWAY), 8 * sizeof(long), true); }

//: llround@
$PUBLIC long long llround@(REAL x) { return (long long)$to_integer@($to_whole@(x, $TIES_AWAY), 64, true); }

//: modf@
$PUBLIC REAL modf@(REAL x, REAL *whole) {
    *whole = $to_whole@(x, $TOWARD_ZERO);
    if ($is_nan@(x)) return *whole;
    if ($size@(x) < $power@(0)) return x;
    // The difference is exact and not subnormal, but a zero's sign would follow the rounding direction.
    const REAL finite = $real@($size@(x) < $INFINITY@ ? $bits@(x) : 0);
    return $real@(($bits@(x) & $SIGN@) | $size@(finite - $to_whole@(finite, $TOWARD_ZERO)));
}

//: $FROMFP
// Before 2.43, glibc declares these with integer results, as the draft of C23 had them.
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 43
#define $FROMFP(floating, integer) integer
#else
#define $FROMFP(floating, integer) floating
#endif

//: $fromfp@
$HELPER $FROMFP(REAL, uint64_t) $fromfp@(REAL x, int direction, unsigned width, bool is_signed, bool reports) {
    const REAL whole = $to_whole@(x, direction < 0 || direction > $TIES_TO_EVEN ? $TOWARD_ZERO : ($Direction)direction);
    width = $FROMFP(width, width < 64 ? width : 64);
    const bool fits = $fits@(whole, width, is_signed);
    if (reports && fits && $bits@(whole) != $bits@(x)) $report($INEXACT);
    return $FROMFP(fits ? whole : $domain_error@(), $to_integer@(whole, width, is_signed));
}

//: fromfp@
$PUBLIC $FROMFP(REAL, intmax_t) fromfp@(REAL x, int direction, unsigned width) {
    return ($FROMFP(REAL, intmax_t))$fromfp@(x, direction, width, true, false);
}

//: fromfpx@
$PUBLIC $FROMFP(REAL, intmax_t) fromfpx@(REAL x, int direction, unsigned width) {
    return ($FROMFP(REAL, intmax_t))$fromfp@(x, direction, width, true, true);
}

//: ufromfp@
$PUBLIC $FROMFP(REAL, uintmax_t) ufromfp@(REAL x, int direction, unsigned width) {
    return $fromfp@(x, direction, width, false, false);
}

//: ufromfpx@
$PUBLIC $FROMFP(REAL, uintmax_t) ufromfpx@(REAL x, int direction, unsigned width) {
    return $fromfp@(x, direction, width, false, true);
}
