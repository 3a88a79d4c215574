//! x86 with SSE2, on which every intrinsic here is safe, except those of FMA. That is looked for at the first call.
#![allow(unsafe_code, unused_unsafe)]
pub(crate) use crate::portable::*;
#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNKNOWN: u8 = 2;
static HAS_FMA: AtomicU8 = AtomicU8::new(UNKNOWN);

/// The processor must have FMA, and the system must save AVX's registers. An SGX enclave may not ask.
#[cold]
fn find_fma() -> bool {
    const FMA_OSXSAVE_AVX: u32 = (1 << 12) | (1 << 27) | (1 << 28);
    // SAFETY: a processor with SSE2 has CPUID, and OSXSAVE says that XGETBV may be used.
    let found = !cfg!(target_env = "sgx")
        && unsafe { __cpuid(1).ecx & FMA_OSXSAVE_AVX == FMA_OSXSAVE_AVX && _xgetbv(0) & 6 == 6 };
    HAS_FMA.store(found.into(), Relaxed);
    found
}

#[inline(always)]
pub(crate) fn by_processor<R>(with_fma: impl FnOnce() -> R, without: impl FnOnce() -> R) -> R {
    #[inline]
    #[target_feature(enable = "fma")]
    unsafe fn enabled<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    #[inline(never)]
    fn apart<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    let known = HAS_FMA.load(Relaxed);
    if cfg!(target_feature = "fma") || known == 1 || (known == UNKNOWN && find_fma()) {
        // SAFETY: the processor has FMA.
        unsafe { enabled(with_fma) }
    } else {
        apart(without)
    }
}

// In each format:

#[inline]
pub(crate) fn sqrt@(x: FLOAT) -> FLOAT {
    unsafe { _mm_cvtSCALAR_FLOAT(_mm_sqrt_PACKED(_mm_set_SCALAR(x))) }
}

#[inline]
pub(crate) fn fma@(x: FLOAT, y: FLOAT, z: FLOAT) -> FLOAT {
    by_processor(move || fused@(x, y, z), move || crate::portable::fma@(x, y, z))
}

#[inline(always)]
pub(crate) fn fused@(x: FLOAT, y: FLOAT, z: FLOAT) -> FLOAT {
    // SAFETY: it is called only within the first closure of `by_processor`.
    unsafe { _mm_cvtSCALAR_FLOAT(_mm_fmadd_SCALAR(_mm_set_SCALAR(x), _mm_set_SCALAR(y), _mm_set_SCALAR(z))) }
}

#[inline(always)]
pub(crate) fn if_less@(x: FLOAT, y: FLOAT, then: FLOAT, otherwise: FLOAT) -> FLOAT {
    unsafe {
        let mask = _mm_cmplt_SCALAR(_mm_set_SCALAR(x), _mm_set_SCALAR(y));
        let (then, otherwise) = (_mm_set_SCALAR(then), _mm_set_SCALAR(otherwise));
        _mm_cvtSCALAR_FLOAT(_mm_or_PACKED(_mm_and_PACKED(mask, then), _mm_andnot_PACKED(mask, otherwise)))
    }
}
