//! aarch64 with NEON, on which every intrinsic here is safe.
#![allow(unsafe_code, unused_unsafe)]
pub(crate) use crate::portable::*;
use core::arch::aarch64::*;

#[inline(always)]
pub(crate) fn by_processor<R>(with_fma: impl FnOnce() -> R, _without: impl FnOnce() -> R) -> R {
    with_fma()
}

// In each format:

#[inline]
pub(crate) fn sqrt@(x: FLOAT) -> FLOAT {
    unsafe { vget_lane_FLOAT::<0>(vsqrt_FLOAT(vdup_n_FLOAT(x))) }
}

#[inline]
pub(crate) fn fma@(x: FLOAT, y: FLOAT, z: FLOAT) -> FLOAT {
    unsafe { vget_lane_FLOAT::<0>(vfma_FLOAT(vdup_n_FLOAT(z), vdup_n_FLOAT(x), vdup_n_FLOAT(y))) }
}
