//! What any target can do. A processor's module takes everything from here, and redefines what it can do faster.
#![allow(dead_code)]
#[allow(unused_imports)]
pub(crate) use crate::graphs::{
    emulated_fma as fma, emulated_fmaf as fmaf, emulated_sqrt as sqrt, emulated_sqrtf as sqrtf,
};

/// Runs the first closure if the processor has FMA, and otherwise the second. Both give the same bits.
#[inline(always)]
pub(crate) fn by_processor<R>(_with_fma: impl FnOnce() -> R, without: impl FnOnce() -> R) -> R {
    without()
}

// In each format:

#[inline(always)]
pub(crate) fn if_less@(x: FLOAT, y: FLOAT, then: FLOAT, otherwise: FLOAT) -> FLOAT {
    if x < y { then } else { otherwise }
}

/// FMA, where `by_processor` has found it.
#[inline(always)]
pub(crate) fn fused@(x: FLOAT, y: FLOAT, z: FLOAT) -> FLOAT {
    crate::processor::fma@(x, y, z)
}

/// What a * b loses in rounding. FUSED may be true only within the first closure of `by_processor`.
#[inline(always)]
pub(crate) fn product_error@<const FUSED: bool>(a: FLOAT, b: FLOAT) -> FLOAT {
    if FUSED {
        return crate::processor::fused@(a, b, -(a * b));
    }
    // This is Dekker's product, on halves that are made by rounding the bit patterns.
    const STEP: UNSIGNED = 1 << FLOAT::MANTISSA_DIGITS.div_ceil(2);
    let [ah, bh] = [a, b].map(|x| FLOAT::from_bits(x.to_bits().wrapping_add(STEP / 2) & !(STEP - 1)));
    let (al, bl) = (a - ah, b - bh);
    (ah * bh - a * b) + ah * bl + al * bh + al * bl
}
