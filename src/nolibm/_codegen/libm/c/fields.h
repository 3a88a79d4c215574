// Functions of a number's sign, exponent, payload and place in the order.

//: fabs@
$PUBLIC REAL fabs@(REAL x) { return $real@($size@(x)); }

//: copysign@
$PUBLIC REAL copysign@(REAL x, REAL y) { return $real@($size@(x) | ($bits@(y) & $SIGN@)); }

//: frexp@
$PUBLIC REAL frexp@(REAL x, int *exponent) {
    const $Number number = $unpack@(x);
    *exponent = number.kind == $FINITE ? number.exponent + 53 : 0;
    if ($UNLIKELY(number.kind != $FINITE)) return $pack@(number);
    return $real@(($bits@(x) & $SIGN@) + $power@(-2) + (BITS)(number.mantissa >> (52 - $DIGITS@)));
}

//: $scale@
$INLINE REAL $scale@(REAL x, long n) {
    const int steps = n < -4 * $BIAS@ ? -4 * $BIAS@ : n > 4 * $BIAS@ ? 4 * $BIAS@ : (int)n;
    const int field = (int)($size@(x) >> $DIGITS@);
    if ((unsigned)(field - 1) < 2 * $BIAS@ && (unsigned)(field + steps - 1) < 2 * $BIAS@)
        return $real@($bits@(x) + ((BITS)steps << $DIGITS@));
    $Number number = $unpack@(x);
    number.exponent += steps;
    return $pack@(number);
}

//: ldexp@
$PUBLIC REAL ldexp@(REAL x, int n) { return $scale@(x, n); }

//: scalbn@
$PUBLIC REAL scalbn@(REAL x, int n) { return $scale@(x, n); }

//: scalbln@
$PUBLIC REAL scalbln@(REAL x, long n) { return $scale@(x, n); }

//: $LOGB_OF_ZERO $LOGB_OF_NAN
// FP_ILOGB0 and FP_ILOGBNAN, from the greatest value of the result's type. Each C library chooses its own.
#if defined(__NEWLIB__) || defined(__BIONIC__) || defined(__FreeBSD__) || \
    (defined(__GLIBC__) && !defined(__x86_64__) && !defined(__i386__))
#define $LOGB_OF_ZERO(greatest) (-(greatest))
#define $LOGB_OF_NAN(greatest) (greatest)
#elif defined(_WIN32)
#define $LOGB_OF_ZERO(greatest) (-(greatest) - 1)
#define $LOGB_OF_NAN(greatest) (greatest)
#else
#define $LOGB_OF_ZERO(greatest) (-(greatest) - 1)
#define $LOGB_OF_NAN(greatest) (-(greatest) - 1)
#endif

//: $exponent@
$INLINE long $exponent@(REAL x, long greatest) {
    const $Number number = $unpack@(x);
    if (number.kind == $FINITE) return number.exponent + 52;
    $report($DOMAIN);
    return number.kind == $ZERO ? $LOGB_OF_ZERO(greatest) : number.kind == $INFINITE ? greatest : $LOGB_OF_NAN(greatest);
}

//: ilogb@
$PUBLIC int ilogb@(REAL x) { return (int)$exponent@(x, INT_MAX); }

//: llogb@
$PUBLIC long llogb@(REAL x) { return $exponent@(x, LONG_MAX); }

//: logb@
$PUBLIC REAL logb@(REAL x) {
    const $Number number = $unpack@(x);
    const int exponent = number.exponent + 52;
    if (number.kind == $FINITE) return exponent ? (REAL)exponent : 0;
    return $pack@(number.kind == $NOT_A_NUMBER ? number : $special(number.kind == $ZERO ? $DIVIDED_BY_ZERO : $INFINITE, number.kind == $ZERO));
}

//: $rank@ $of_rank@
// Ranks rise with the numbers. -0 comes just before +0, and the NaNs lie beyond the infinities.
$INLINE BITS $rank@(REAL x) { return $bits@(x) ^ ($SIGN@ | -($bits@(x) >> ($WIDTH@ - 1))); }
$INLINE REAL $of_rank@(BITS rank) { return $real@(rank & $SIGN@ ? rank ^ $SIGN@ : ~rank); }

//: $neighbour@
// Of a number, up or down. The two zeros count as one, and nothing lies beyond an infinity.
$INLINE REAL $neighbour@(REAL x, bool up) {
    if (!$size@(x)) return $real@(up ? 1 : $SIGN@ | 1);
    const REAL next = $of_rank@(up ? $rank@(x) + 1 : $rank@(x) - 1);
    return $is_nan@(next) ? x : next;
}

//: nextup@
$PUBLIC REAL nextup@(REAL x) { return $is_nan@(x) ? $propagate@(x, x) : $neighbour@(x, true); }

//: nextdown@
$PUBLIC REAL nextdown@(REAL x) { return $is_nan@(x) ? $propagate@(x, x) : $neighbour@(x, false); }

//: $step@
$INLINE REAL $step@(REAL x, bool up) {
    const REAL next = $neighbour@(x, up);
    if ($size@(next) == $INFINITY@) $report($OVERFLOW);
    if ($size@(next) < $LEAST_NORMAL@) $report($size@(x) ? $UNDERFLOW : $TINY);
    return next;
}

//: nextafter@
$PUBLIC REAL nextafter@(REAL x, REAL y) {
    if ($is_nan@(x) || $is_nan@(y)) return $propagate@(x, y);
    return $bits@(x) == $bits@(y) || !($size@(x) | $size@(y)) ? y : $step@(x, $rank@(x) < $rank@(y));
}

//: $unpack_long
// The leading 63 bits or more of a long double, whose own arithmetic may need the compiler's runtime.
$HELPER $Number $unpack_long(long double y) {
#if __LDBL_MANT_DIG__ == 53
    return $unpack((double)y);
#else
    uint64_t words[2] = {0, 0};
    for (size_t k = 0; k < sizeof y; ++k) ((unsigned char *)words)[k] = ((const unsigned char *)&y)[k];
#if __LDBL_MANT_DIG__ == 64
    const uint64_t top = words[1] & 0xffff, fraction = words[0] << 1 >> 1;
#elif __LDBL_MANT_DIG__ == 113 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t top = words[1] >> 48, fraction = words[1] << 16 >> 1 | words[0] >> 49 | (words[0] << 15 != 0);
#else
#error "nexttoward does not know this long double; emit the other functions by name"
#endif
    const int field = (int)(top & 0x7fff);
    $Number number = $special(field == 0x7fff ? (fraction ? $NOT_A_NUMBER : $INFINITE) : field || fraction ? $FINITE : $ZERO, top >> 15);
    if (number.kind == $NOT_A_NUMBER && !(fraction >> 62)) $report($SIGNALLING);
    number.mantissa = field == 0x7fff ? fraction >> 11 : fraction | (uint64_t)(field != 0) << 63;
    number.exponent = field - 16383 - 63;
    return number;
#endif
}

//: nexttoward@
$PUBLIC REAL nexttoward@(REAL x, long double y) {
    const $Number a = $unpack@(x), b = $unpack_long(y);
    if (a.kind == $NOT_A_NUMBER || b.kind == $NOT_A_NUMBER) return $pack@(a.kind == $NOT_A_NUMBER ? a : b);
    if (a.kind == $ZERO && b.kind == $ZERO) return $pack@(b);
    if (a.negative != b.negative || a.kind == $ZERO) return $step@(x, a.kind == $ZERO ? !b.negative : a.negative);
    int order = b.kind - a.kind;  // of their sizes
    if (!order && a.kind == $FINITE) {
        const int shift = $leading_zeros(b.mantissa);
        order = (b.exponent - shift) - (a.exponent - 11);
        if (!order) order = (b.mantissa << shift > a.mantissa << 11) - (b.mantissa << shift < a.mantissa << 11);
    }
    return order ? $step@(x, (order > 0) != a.negative) : x;
}

//: $Missing
// What a NaN beside a number gives: NaN; the number, unless the NaN signals; or the number.
typedef enum { $KEEPS_NAN, $DROPS_QUIET_NAN, $DROPS_NAN } $Missing;

//: $extreme@
$INLINE REAL $extreme@(REAL x, REAL y, bool greater, bool by_size, $Missing missing) {
    if ($UNLIKELY($is_nan@(x) || $is_nan@(y))) {
        const REAL nan = $propagate@(x, y), other = $is_nan@(x) ? y : x;
        const bool drops = missing == $DROPS_NAN || (missing == $DROPS_QUIET_NAN && !$signals@(x) && !$signals@(y));
        return drops && !$is_nan@(other) ? other : nan;
    }
    const bool rises = by_size && $size@(x) != $size@(y) ? $size@(x) < $size@(y) : $rank@(x) < $rank@(y);
    return $real@($bits@(x) ^ (($bits@(x) ^ $bits@(y)) & -(BITS)(rises == greater)));
}

//: fmax@
$PUBLIC REAL fmax@(REAL x, REAL y) { return $extreme@(x, y, true, false, $DROPS_QUIET_NAN); }

//: fmin@
$PUBLIC REAL fmin@(REAL x, REAL y) { return $extreme@(x, y, false, false, $DROPS_QUIET_NAN); }

//: fmaximum@
$PUBLIC REAL fmaximum@(REAL x, REAL y) { return $extreme@(x, y, true, false, $KEEPS_NAN); }

//: fminimum@
$PUBLIC REAL fminimum@(REAL x, REAL y) { return $extreme@(x, y, false, false, $KEEPS_NAN); }

//: fmaximum_mag@
$PUBLIC REAL fmaximum_mag@(REAL x, REAL y) { return $extreme@(x, y, true, true, $KEEPS_NAN); }

//: fminimum_mag@
$PUBLIC REAL fminimum_mag@(REAL x, REAL y) { return $extreme@(x, y, false, true, $KEEPS_NAN); }

//: fmaximum_num@
$PUBLIC REAL fmaximum_num@(REAL x, REAL y) { return $extreme@(x, y, true, false, $DROPS_NAN); }

//: fminimum_num@
$PUBLIC REAL fminimum_num@(REAL x, REAL y) { return $extreme@(x, y, false, false, $DROPS_NAN); }

//: fmaximum_mag_num@
$PUBLIC REAL fmaximum_mag_num@(REAL x, REAL y) { return $extreme@(x, y, true, true, $DROPS_NAN); }

//: fminimum_mag_num@
$PUBLIC REAL fminimum_mag_num@(REAL x, REAL y) { return $extreme@(x, y, false, true, $DROPS_NAN); }

//: totalorder@
$PUBLIC int totalorder@(const REAL *x, const REAL *y) { return $rank@(*x) <= $rank@(*y); }

//: totalordermag@
$PUBLIC int totalordermag@(const REAL *x, const REAL *y) { return $size@(*x) <= $size@(*y); }

//: canonicalize@
$PUBLIC int canonicalize@(REAL *result, const REAL *x) {
    *result = $is_nan@(*x) ? $propagate@(*x, *x) : *x;
    return 0;
}

//: nan@
// A tag that is a whole number in C's notation becomes the payload.
$PUBLIC REAL nan@(const char *tag) {
    const bool hexadecimal = tag[0] == '0' && (tag[1] | 32) == 'x';
    const BITS base = hexadecimal ? 16 : tag[0] == '0' ? 8 : 10;
    BITS payload = 0;
    for (tag += 2 * hexadecimal; *tag; ++tag) {
        const int letter = *tag | 32, digit = *tag >= '0' && *tag <= '9' ? *tag - '0' : letter >= 'a' ? letter - 'a' + 10 : 16;
        if ((BITS)digit >= base) return $real@($INFINITY@ | $QUIET@);
        payload = payload * base + (BITS)digit;
    }
    return $real@($INFINITY@ | $QUIET@ | (payload & ($QUIET@ - 1)));
}

//: getpayload@
$PUBLIC REAL getpayload@(const REAL *x) {
    const BITS payload = $bits@(*x) & ($QUIET@ - 1);
    if (!$is_nan@(*x)) return -1;
    return payload ? $real@($power@($DIGITS@) | payload) - $real@($power@($DIGITS@)) : 0;
}

//: $set_payload@
$HELPER int $set_payload@(REAL *result, REAL payload, BITS quiet) {
    const bool valid = $bits@(payload) < $power@($DIGITS@ - 1) && ($bits@(payload) | quiet) &&
                       $bits@($to_whole@(payload, $TOWARD_ZERO)) == $bits@(payload);
    *result = $real@(valid ? $INFINITY@ | quiet | (BITS)$to_integer@(payload, 64, false) : 0);
    return !valid;
}

//: setpayload@
$PUBLIC int setpayload@(REAL *result, REAL payload) { return $set_payload@(result, payload, $QUIET@); }

//: setpayloadsig@
$PUBLIC int setpayloadsig@(REAL *result, REAL payload) { return $set_payload@(result, payload, 0); }

//: __fpclassify@
// glibc's macros fpclassify, issignaling and iseqsig may call these three, which it keeps in libm.
#ifdef __GLIBC__
$PUBLIC int __fpclassify@(REAL x) {
    return $is_nan@(x) ? 0 : $size@(x) == $INFINITY@ ? 1 : !$size@(x) ? 2 : $size@(x) < $LEAST_NORMAL@ ? 3 : 4;
}
$PUBLIC int __issignaling@(REAL x) { return $signals@(x); }
$PUBLIC int __iseqsig@(REAL x, REAL y) {
    if ($is_nan@(x) || $is_nan@(y)) return $report($DOMAIN), 0;
    return $bits@(x) == $bits@(y) || !($size@(x) | $size@(y));
}
#endif
