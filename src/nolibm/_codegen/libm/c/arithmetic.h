// IEEE arithmetic in integers, for the operations that must round in the caller's direction. It serves the rare
// arguments, and processors that lack an instruction.

//: $Number $special
typedef enum { $ZERO, $FINITE, $INFINITE, $NOT_A_NUMBER, $DIVIDED_BY_ZERO, $UNDEFINED } $Kind;
// mantissa * 2^exponent. An operand's mantissa has 53 bits. In a longer one, the last bit says if any more would follow.
typedef struct { uint64_t mantissa; int exponent; unsigned char kind; bool negative; } $Number;
$INLINE $Number $special($Kind kind, bool negative) {
    const $Number number = {0, 0, (unsigned char)kind, negative};
    return number;
}

//: $leading_zeros
$INLINE int $leading_zeros(uint64_t word) {
#if defined(__x86_64__) || defined(__aarch64__)
    return __builtin_clzll(word);
#else  // where that might call the compiler's runtime
    int count = 0;
    for (int step = 32; step; step /= 2)
        if (!(word >> (64 - step))) word <<= step, count += step;
    return count;
#endif
}

//: $unpack@
$INLINE $Number $unpack@(REAL x) {
    const int field = (int)($size@(x) >> $DIGITS@);
    $Number number = $special($FINITE, $bits@(x) & $SIGN@);
    number.mantissa = (uint64_t)($bits@(x) & ($LEAST_NORMAL@ - 1)) << (52 - $DIGITS@);
    number.exponent = field - $BIAS@ - 52;
    if ($UNLIKELY(field > 2 * $BIAS@)) {
        number.kind = number.mantissa ? $NOT_A_NUMBER : $INFINITE;
        if ($signals@(x)) $report($SIGNALLING);
    } else if (field) {
        number.mantissa |= (uint64_t)1 << 52;
    } else if (number.mantissa) {
        const int shift = $leading_zeros(number.mantissa) - 11;
        number.mantissa <<= shift, number.exponent += 1 - shift;
    } else {
        number.kind = $ZERO;
    }
    return number;
}

//: $pack@
// Rounds, and reports whatever that or the operation before it has met.
$HELPER REAL $pack@($Number number) {
    const BITS sign = number.negative ? $SIGN@ : 0;
    if (number.kind == $ZERO) return $real@(sign);
    if (number.kind == $UNDEFINED) return $domain_error@();
    if (number.kind == $DIVIDED_BY_ZERO) $report($POLE);
    if (number.kind == $NOT_A_NUMBER)
        return $real@(sign | $INFINITY@ | $QUIET@ | (BITS)(number.mantissa >> (52 - $DIGITS@)));
    if (number.kind != $FINITE) return $real@(sign | $INFINITY@);
    const int shift = $leading_zeros(number.mantissa), field = number.exponent + 63 - shift + $BIAS@;
    const int dropped = 63 - $DIGITS@ + (field < 1 ? 1 - field : 0);
    const uint64_t all = number.mantissa << shift, half = (uint64_t)1 << 63;
    const uint64_t rest = dropped < 64 ? all << (64 - dropped) : dropped == 64 ? all : 1;
    BITS size = dropped < 64 ? (BITS)(all >> dropped) : 0;
    size = field > 2 * $BIAS@ ? $INFINITY@ : size + (field < 1 ? 0 : (BITS)(field - 1) << $DIGITS@);
    if (!rest && size < $INFINITY@) return $real@(sign | size);
    const $Direction direction = $direction();
    const bool away = direction == (number.negative ? $DOWNWARD : $UPWARD), nearest = direction >= $TIES_AWAY;
    size += nearest ? rest > half - ((size & 1) | (direction == $TIES_AWAY)) : away;
    // It is tiny unless it would reach the least normal number even with one more bit, as with an unbounded exponent.
    const bool tiny = field < 1 && (size < $LEAST_NORMAL@ || (nearest ? rest < half + half / 2 : rest <= half));
    $report(size >= $INFINITY@ ? $OVERFLOW : !size ? $UNDERFLOW : tiny ? $TINY : $INEXACT);
    return $real@(sign | (size < $INFINITY@ ? size : $INFINITY@ - !(nearest || away)));
}

//: $multiply_add
typedef struct { uint64_t high, low; } $Wide;
$INLINE $Wide $shifted_down($Wide w, int count) {
    if (count >= 64) w.low = w.high | (w.low != 0), w.high = 0, count -= 64;
    if (count >= 64) w.low = w.low != 0, count = 0;
    if (count) w.low = w.high << (64 - count) | w.low >> count | (w.low << (64 - count) != 0), w.high >>= count;
    return w;
}
$HELPER $Number $multiply_add($Number a, $Number b, $Number c) {
    const bool negative = a.negative != b.negative, opposed = negative != c.negative;
    const bool vanishes = a.kind == $ZERO || b.kind == $ZERO;
    if (a.kind == $NOT_A_NUMBER) return a;
    if (b.kind == $NOT_A_NUMBER) return b;
    if (c.kind == $NOT_A_NUMBER) return c;
    if (a.kind == $INFINITE || b.kind == $INFINITE)
        return $special(vanishes || (c.kind == $INFINITE && opposed) ? $UNDEFINED : $INFINITE, negative);
    if (vanishes && c.kind == $ZERO && opposed) return $special($ZERO, $direction() == $DOWNWARD);
    if (vanishes || c.kind == $INFINITE) return c;
    // Both terms lie near 2^125 with 20 clear bits below, so an alignment loses bits only where little can cancel.
    const uint64_t a1 = a.mantissa >> 22, a0 = (uint32_t)(a.mantissa << 10);
    const uint64_t b1 = b.mantissa >> 22, b0 = (uint32_t)(b.mantissa << 10), middle = a1 * b0 + a0 * b1;
    $Wide sum = {a1 * b1 + (middle >> 32), a0 * b0 + (middle << 32)}, term = {c.mantissa << 9, 0};
    sum.high += sum.low < middle << 32;
    $Number result = $special($FINITE, negative);
    result.exponent = a.exponent + b.exponent - 20;
    const int gap = c.kind == $ZERO ? 0 : c.exponent - 73 - result.exponent;
    if (gap > 0) sum = $shifted_down(sum, gap), result.exponent += gap;
    else term = $shifted_down(term, -gap);
    if (opposed) {
        if (sum.high < term.high || (sum.high == term.high && sum.low < term.low)) {
            const $Wide smaller = sum;
            sum = term, term = smaller, result.negative = c.negative;
        }
        sum.high -= term.high + (sum.low < term.low), sum.low -= term.low;
    } else {
        sum.low += term.low, sum.high += term.high + (sum.low < term.low);
    }
    const int excess = sum.high ? 64 - $leading_zeros(sum.high) : 0;
    result.mantissa = $shifted_down(sum, excess).low, result.exponent += excess;
    return result.mantissa ? result : $special($ZERO, $direction() == $DOWNWARD);
}

//: $sum
// a + b, or a - b.
$HELPER $Number $sum($Number a, $Number b, bool subtracts) {
    const $Number one = {(uint64_t)1 << 52, -52, $FINITE, false};
    if (subtracts && b.kind != $NOT_A_NUMBER) b.negative = !b.negative;
    return $multiply_add(a, one, b);
}

//: $quotient
$HELPER $Number $quotient($Number a, $Number b) {
    $Number result = $special($FINITE, a.negative != b.negative);
    if (a.kind == $NOT_A_NUMBER) return a;
    if (b.kind == $NOT_A_NUMBER) return b;
    if (a.kind != $FINITE) return $special(a.kind == b.kind ? $UNDEFINED : ($Kind)a.kind, result.negative);
    if (b.kind != $FINITE) return $special(b.kind == $ZERO ? $DIVIDED_BY_ZERO : $ZERO, result.negative);
    for (int count = 0; count < 58; ++count) {
        const bool fits = a.mantissa >= b.mantissa;
        result.mantissa = 2 * result.mantissa + fits, a.mantissa = 2 * (a.mantissa - (fits ? b.mantissa : 0));
    }
    result.mantissa |= a.mantissa != 0, result.exponent = a.exponent - b.exponent - 57;
    return result;
}

//: $root
$HELPER $Number $root($Number a) {
    if (a.kind == $NOT_A_NUMBER || a.kind == $ZERO) return a;
    if (a.negative) return $special($UNDEFINED, false);
    if (a.kind == $INFINITE) return a;
    // Long division's kin: two more digits of the operand give one more of the root.
    const int odd = a.exponent & 1;
    uint64_t digits = a.mantissa << (10 + odd), rest = 0, root = 0;
    for (int count = 0; count < 57; ++count, digits <<= 2) {
        rest = 4 * rest + (digits >> 62), root *= 2;
        if (rest > 2 * root) rest -= 2 * root + 1, ++root;
    }
    a.mantissa = root | (rest != 0), a.exponent = (a.exponent - odd) / 2 - 30;
    return a;
}

//: $rest
// a - q b, where q is a / b cut short, or else rounded to nearest. It leaves the low bits of |q| in `count`.
$INLINE $Number $rest($Number a, $Number b, bool nearest, uint64_t *count) {
    *count = 0;
    if (a.kind == $NOT_A_NUMBER) return a;
    if (b.kind == $NOT_A_NUMBER) return b;
    if (a.kind == $INFINITE || b.kind == $ZERO) return $special($UNDEFINED, false);
    if (a.kind == $ZERO || b.kind == $INFINITE || a.exponent < b.exponent - 1) return a;
    const uint64_t divisor = 2 * b.mantissa;
    for (int step, gap = a.exponent - b.exponent + 1; gap; gap -= step) {
#if UINTPTR_MAX > 0xffffffffu
        step = gap < 10 ? gap : 10;
        const uint64_t digit = (a.mantissa << step) / divisor;
#else  // where that division would call the compiler's runtime
        step = 1;
        const uint64_t digit = a.mantissa >= b.mantissa;
#endif
        a.mantissa = (a.mantissa << step) - digit * divisor, *count = (*count << step) + digit;
    }
    if (nearest && a.mantissa + (*count & 1) > b.mantissa)
        a.mantissa = divisor - a.mantissa, a.negative = !a.negative, ++*count;
    a.exponent = b.exponent - 1, a.kind = a.mantissa ? $FINITE : $ZERO;
    return a;
}

//: sqrt@
$PUBLIC REAL sqrt@(REAL x) {
    if ($UNLIKELY($bits@(x) - $LEAST_NORMAL@ >= $INFINITY@ - $LEAST_NORMAL@)) return $pack@($root($unpack@(x)));
    return $square_root@(x);
}

//: $is_moderate@
// Zero, or so far from both ends of the range that no sum or product of such numbers is subnormal or overflows.
$INLINE bool $is_moderate@(REAL x) {
    const BITS least = $power@(-$BIAS@ / 4);
    return $size@(x) - least < $power@($BIAS@ / 4) - least || !$size@(x);
}

//: fma@
$APART REAL $fma_in_integers@(REAL x, REAL y, REAL z) {
    return $pack@($multiply_add($unpack@(x), $unpack@(y), $unpack@(z)));
}
#ifdef $FUSED
$FUSED $HELPER REAL $fma_by_instruction@(REAL x, REAL y, REAL z) {
    if ($UNLIKELY(!$is_moderate@(x) || !$is_moderate@(y) || !$is_moderate@(z))) return $fma_in_integers@(x, y, z);
    return __builtin_fma@(x, y, z);
}
#endif
$PUBLIC REAL fma@(REAL x, REAL y, REAL z) { return $QUICKEST($fma_by_instruction@, $fma_in_integers@)(x, y, z); }

//: fdim@
$PUBLIC REAL fdim@(REAL x, REAL y) {
    if ($UNLIKELY($is_nan@(x) || $is_nan@(y))) return $propagate@(x, y);
    if ($rank@(x) <= $rank@(y) || !($size@(x) | $size@(y))) return 0;
    if ($UNLIKELY(!$is_moderate@(x) || !$is_moderate@(y))) return $pack@($sum($unpack@(x), $unpack@(y), true));
    return x - y;
}

//: fmod@
$PUBLIC REAL fmod@(REAL x, REAL y) {
    uint64_t count;
    return $pack@($rest($unpack@(x), $unpack@(y), false, &count));
}

//: $remainder@
$HELPER REAL $remainder@(REAL x, REAL y, int *quotient) {
    uint64_t count;
    const REAL rest = $pack@($rest($unpack@(x), $unpack@(y), true, &count));
    *quotient = (int)(count & 7) * (($bits@(x) ^ $bits@(y)) & $SIGN@ ? -1 : 1);
    return rest;
}

//: remainder@
$PUBLIC REAL remainder@(REAL x, REAL y) {
    int quotient;
    return $remainder@(x, y, &quotient);
}

//: remquo@
$PUBLIC REAL remquo@(REAL x, REAL y, int *quotient) { return $remainder@(x, y, quotient); }

//: fadd
$PUBLIC float fadd(double x, double y) { return $packf($sum($unpack(x), $unpack(y), false)); }

//: fsub
$PUBLIC float fsub(double x, double y) { return $packf($sum($unpack(x), $unpack(y), true)); }

//: fmul
$PUBLIC float fmul(double x, double y) {
    const $Number a = $unpack(x), b = $unpack(y);
    return $packf($multiply_add(a, b, $special($ZERO, a.negative != b.negative)));
}

//: fdiv
$PUBLIC float fdiv(double x, double y) { return $packf($quotient($unpack(x), $unpack(y))); }

//: ffma
$PUBLIC float ffma(double x, double y, double z) { return $packf($multiply_add($unpack(x), $unpack(y), $unpack(z))); }

//: fsqrt
$PUBLIC float fsqrt(double x) { return $packf($root($unpack(x))); }
