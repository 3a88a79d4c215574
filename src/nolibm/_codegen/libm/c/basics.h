// Bit patterns, NaNs, and what the printed graphs call. Tests on bits raise no flag, and ignore flush-to-zero.

//: $bits@ $real@ $size@ $power@ $is_nan@ $SIGN@ $QUIET@ $INFINITY@ $LEAST_NORMAL@
#define $SIGN@ ((BITS)1 << ($WIDTH@ - 1))
#define $LEAST_NORMAL@ ((BITS)1 << $DIGITS@)
#define $QUIET@ ($LEAST_NORMAL@ / 2)
#define $INFINITY@ ($SIGN@ - $LEAST_NORMAL@)
$INLINE BITS $bits@(REAL x) { $RETURN_PUN(REAL, BITS, x); }
$INLINE REAL $real@(BITS bits) { $RETURN_PUN(BITS, REAL, bits); }
$INLINE BITS $size@(REAL x) {
    BITS size = $bits@(x) & ~$SIGN@;
#ifdef __clang__  // whose later releases would test it by comparing floats, and so take a flushed subnormal for zero
    __asm__("" : "+r"(size));
#endif
    return size;
}
$INLINE BITS $power@(int n) { return (BITS)(n + $BIAS@) << $DIGITS@; }  // the bits of 2^n
$INLINE bool $is_nan@(REAL x) { return $size@(x) > $INFINITY@; }

//: $signals@
$INLINE bool $signals@(REAL x) { return $is_nan@(x) && !($bits@(x) & $QUIET@); }

//: $propagate@
// The first NaN of the two, made quiet. Processors differ in which they would return.
$APART REAL $propagate@(REAL x, REAL y) {
    if ($signals@(x) || $signals@(y)) $report($SIGNALLING);
    return $real@($bits@($is_nan@(x) ? x : y) | $QUIET@);
}

//: $domain_error@
$HELPER REAL $domain_error@(void) {
    $report($DOMAIN);
    return $real@($INFINITY@ | $QUIET@);
}

//: $Traits $POLES $POLE_AT_ZERO $POLES_UP_TO_ZERO $EXACT_ZEROS
// Where an infinite result is a pole and no overflow; and whether a zero is exact, and no underflow.
typedef enum { $POLES = 1, $POLE_AT_ZERO = 2, $POLES_UP_TO_ZERO = 4, $EXACT_ZEROS = 8 } $Traits;

//: $conclude@
// Returns the result, and reports what `telling` shows to have happened, given arguments that are no NaN.
$HELPER REAL $conclude@(REAL result, REAL telling, REAL x, REAL y, int traits) {
    const BITS size = $size@(telling);
    if (size > $INFINITY@) return $domain_error@();
    if ($size@(x) == $INFINITY@ || $size@(y) == $INFINITY@) return result;
    if (size == $INFINITY@) {
        const int place = !$size@(x) ? $POLE_AT_ZERO | $POLES_UP_TO_ZERO : $bits@(x) & $SIGN@ ? $POLES_UP_TO_ZERO : 0;
        $report(traits & ($POLES | place) ? $POLE : $OVERFLOW);
    } else if (size < $LEAST_NORMAL@ && $size@(x) && $size@(y) && (size || !(traits & $EXACT_ZEROS))) {
        $report(size ? $TINY : $UNDERFLOW);
    }
    return result;
}

//: $in_direction@
// A directed graph gives a double. Rounding that again in the same direction gives what rounding once would.
$INLINE REAL $in_direction@(double y, $Direction toward) {
    const REAL nearest = (REAL)y;
    const bool away = toward == ($bits(y) & $SIGN ? $DOWNWARD : $UPWARD);
    const uint64_t size = $size((double)nearest);
    return $is_nan(y) ? nearest : $real@($bits@(nearest) + (away && size < $size(y)) - (!away && size > $size(y)));
}

//: $may_have_overflowed@
// An overflow that is rounded inward gives the largest number. The result to nearest then tells what has happened.
$INLINE bool $may_have_overflowed@(REAL result) { return $size@(result) == $INFINITY@ - 1; }

//: $carefully@
// Runs one of a function's whole graphs in the default mode, and drops the flags that its unused branches raise.
// A function with no directed graph rounds to nearest in every mode.
$APART REAL $carefully@(
    REAL (*nearest)(REAL, REAL), double (*directed)(double, double, uint32_t), REAL x, REAL y, int traits) {
    if ($signals@(x) || $signals@(y)) return $propagate@(x, y);
    volatile REAL first = x, second = y, result, telling;  // which keeps the arithmetic between the two changes of mode
    const $Environment saved = $enter();
    const $Direction toward = $direction_of(saved.control);
    if (toward >= $TIES_AWAY || !directed) {
        telling = nearest(first, second), result = telling;
    } else {
        result = $in_direction@(directed((double)first, (double)second, toward), toward);
        telling = $may_have_overflowed@(result) ? nearest(first, second) : result;
    }
    $leave(saved);
    if ($is_nan@(x) || $is_nan@(y)) return $is_nan@(result) ? $propagate@(x, y) : result;
    return $conclude@(result, telling, x, y, traits);
}

//: $negated@
// gcc would move the sign into an FMA that made x, which turns an exact -0 into +0.
$INLINE REAL $negated@(REAL x) {
#if defined(__x86_64__)
    __asm__("" : "+x"(x));
#elif defined(__aarch64__)
    __asm__("" : "+w"(x));
#elif defined(__riscv_flen) && __riscv_flen >= 64
    __asm__("" : "+f"(x));
#else
    __asm__("" : "+m"(x));
#endif
    return -x;
}

//: $square_root@
// Not __builtin_sqrt, which may call the very function that this file defines.
$INLINE REAL $square_root@(REAL x) {
#if defined(__AVX__)
    __asm__("vsqrts" PICK("s", "d") " %0, %0, %0" : "+x"(x));
#elif defined(__SSE2__)
    __asm__("sqrts" PICK("s", "d") " %0, %0" : "+x"(x));
#elif defined(__aarch64__)
    __asm__("fsqrt " PICK("%s0, %s0", "%d0, %d0") : "+w"(x));
#elif defined(__riscv_flen) && __riscv_flen >= $WIDTH@
    __asm__("fsqrt." PICK("s", "d") " %0, %0" : "+f"(x));
#else
    x = $bits@(x) > $SIGN@ ? $real@($INFINITY@ | $QUIET@) : $pack@($root($unpack@(x)));
#endif
    return x;
}

//: $nearest@
// rint, in the default mode.
$INLINE REAL $nearest@(REAL x) {
    const REAL large = $real@($power@($DIGITS@)), size = __builtin_fabs@(x);
    return size < large ? $real@($bits@((size + large) - large) | ($bits@(x) & $SIGN@)) : x;
}
