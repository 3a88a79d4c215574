//! The functions that need no approximation of their own.
use crate::{graphs::*, processor};

// In each format:

/// The square root, correctly rounded.
#[inline]
pub fn sqrt@(x: FLOAT) -> FLOAT {
    processor::sqrt@(x)
}

/// x * y + z, rounded once.
#[inline]
pub fn fma@(x: FLOAT, y: FLOAT, z: FLOAT) -> FLOAT {
    processor::fma@(x, y, z)
}

/// The magnitude of x.
#[inline]
pub fn fabs@(x: FLOAT) -> FLOAT {
    FLOAT::from_bits(x.to_bits() & (UNSIGNED::MAX >> 1))
}

/// x - y where that is positive, and otherwise 0.
#[inline]
pub fn fdim@(x: FLOAT, y: FLOAT) -> FLOAT {
    if x <= y { 0.0 } else { x - y }
}

/// The greater of x and y, where -0 is below +0. A NaN is ignored.
#[inline]
pub fn fmaximum_num@(x: FLOAT, y: FLOAT) -> FLOAT {
    let greater = if x < y || x.is_nan() { y } else { x };
    if x == y { FLOAT::from_bits(x.to_bits() & y.to_bits()) } else { greater }
}

/// The lesser of x and y, where -0 is below +0. A NaN is ignored.
#[inline]
pub fn fminimum_num@(x: FLOAT, y: FLOAT) -> FLOAT {
    let lesser = if y < x || x.is_nan() { y } else { x };
    if x == y { FLOAT::from_bits(x.to_bits() | y.to_bits()) } else { lesser }
}

/// The same as [`fmaximum_num@`].
#[inline]
pub fn fmax@(x: FLOAT, y: FLOAT) -> FLOAT {
    fmaximum_num@(x, y)
}

/// The same as [`fminimum_num@`].
#[inline]
pub fn fmin@(x: FLOAT, y: FLOAT) -> FLOAT {
    fminimum_num@(x, y)
}

/// The greater of x and y, where -0 is below +0. It is NaN if either is.
#[inline]
pub fn fmaximum@(x: FLOAT, y: FLOAT) -> FLOAT {
    if x.is_nan() || y.is_nan() { x + y } else { fmaximum_num@(x, y) }
}

/// The lesser of x and y, where -0 is below +0. It is NaN if either is.
#[inline]
pub fn fminimum@(x: FLOAT, y: FLOAT) -> FLOAT {
    if x.is_nan() || y.is_nan() { x + y } else { fminimum_num@(x, y) }
}

/// The nearest whole number; of two, the one further from 0.
#[inline]
pub fn round@(x: FLOAT) -> FLOAT {
    // The addend is the float below 1/2, since with 1/2 itself that float would round up to 1.
    copysign@(floor@(fabs@(x) + (0.5 - FLOAT::EPSILON / 4.0)), x)
}

/// The pair of x's fraction and its whole part, each with its sign.
#[inline]
pub fn modf@(x: FLOAT) -> (FLOAT, FLOAT) {
    let field = (fabs@(x).to_bits() >> (FLOAT::MANTISSA_DIGITS - 1)) as i32;
    // The mask covers the bits below the point: all but the sign under 1, and none where every float is whole.
    let places = (field - (FLOAT::MAX_EXP - 1)).min(FLOAT::MANTISSA_DIGITS as i32);
    let mask = if places < 0 { UNSIGNED::MAX >> 1 } else { ((1 << (FLOAT::MANTISSA_DIGITS - 1)) - 1) >> places };
    let whole = FLOAT::from_bits(x.to_bits() & !mask);
    (copysign@(if x.is_infinite() { 0.0 } else { x - whole }, x), whole)
}

/// The same as [`rint@`].
#[inline]
pub fn roundeven@(x: FLOAT) -> FLOAT {
    rint@(x)
}

/// The same as [`ldexp@`].
#[inline]
pub fn scalbn@(x: FLOAT, n: i32) -> FLOAT {
    ldexp@(x, n)
}

/// The floor of log2 |x|. It is `i32::MIN` at 0 and NaN, and `i32::MAX` at infinity.
#[inline]
pub fn ilogb@(x: FLOAT) -> i32 {
    let field = (fabs@(x).to_bits() >> (FLOAT::MANTISSA_DIGITS - 1)) as i32;
    if 0 < field && field < 2 * FLOAT::MAX_EXP - 1 {
        field - (FLOAT::MAX_EXP - 1)
    } else if x == 0.0 || x.is_nan() {
        i32::MIN
    } else if field == 0 {
        frexp@(x).1 - 1
    } else {
        i32::MAX
    }
}

/// x - n y, where n is the whole number nearest to x / y; of two, the even one.
#[inline]
pub fn remainder@(x: FLOAT, y: FLOAT) -> FLOAT {
    remquo@(x, y).0
}

/// The pair of [`remainder@`] and the last 31 bits of its |n|, with the sign of x / y.
#[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
pub fn remquo@(x: FLOAT, y: FLOAT) -> (FLOAT, i32) {
    const PERIOD: f64 = 2147483648.0;
    let (size, step) = (fabs(x.into()), fabs(y.into()));
    let size = if size < PERIOD * step { size } else { fmod(size, PERIOD * step) };
    let rest = fmod(size, step);
    // The quotient is a whole number below 2^31, from which two roundings move it by under 2^-21.
    let below = ((size - rest) / step + 0.5) as u32;
    // The difference is exact wherever it is the smaller of the two.
    let up = (step - rest < rest) | ((step - rest == rest) & (below & 1 == 1));
    let rest = (rest - f64::from_bits(step.to_bits() * u64::from(up))) as FLOAT;
    let count = ((below + u32::from(up)) & i32::MAX as u32) as i32;
    (rest * copysign@(1.0, x), if x.is_sign_negative() == y.is_sign_negative() { count } else { -count })
}

/// The pair of [`lgamma@`] and the sign of the gamma function, which is -1 or 1.
pub fn lgamma@_r(x: FLOAT) -> (FLOAT, i32) {
    // Below 0, gamma is negative where the floor of x is odd. Of its poles, only -0 has a side.
    let is_negative = x.is_sign_negative() && (x == 0.0 || (floor@(x) < x && floor@(x) as i64 & 1 == 1));
    (lgamma@(x), if is_negative { -1 } else { 1 })
}
