//! The square root and FMA. They are exact, so a processor's instruction and the emulation give the same bits.
#![allow(unused_imports, unused_unsafe)]

/// Defines `chosen` as the first module whose condition holds.
macro_rules! choose {
    ($condition:meta => $body:tt $($others:tt)*) => {
        #[cfg($condition)]
        mod chosen $body
        #[cfg(not($condition))]
        choose! { $($others)* }
    };
    () => {};
}

choose! {
    all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2", not(feature = "force-soft-floats")) => {
        #[cfg(target_arch = "x86")]
        use core::arch::x86::*;
        #[cfg(target_arch = "x86_64")]
        use core::arch::x86_64::*;
        use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

        // SAFETY: the target has SSE2, and FMA is used only where `has_fma` has found it.
        #[inline]
        pub fn sqrt(x: f64) -> f64 {
            unsafe { _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x))) }
        }
        #[inline]
        pub fn sqrtf(x: f32) -> f32 {
            unsafe { _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x))) }
        }
        #[inline]
        pub fn fma(x: f64, y: f64, z: f64) -> f64 {
            if has_fma() { unsafe { fused(x, y, z) } } else { crate::graphs::emulated_fma(x, y, z) }
        }
        #[inline]
        pub fn fmaf(x: f32, y: f32, z: f32) -> f32 {
            if has_fma() { unsafe { fusedf(x, y, z) } } else { crate::graphs::emulated_fmaf(x, y, z) }
        }

        #[inline]
        #[target_feature(enable = "fma")]
        unsafe fn fused(x: f64, y: f64, z: f64) -> f64 {
            _mm_cvtsd_f64(_mm_fmadd_sd(_mm_set_sd(x), _mm_set_sd(y), _mm_set_sd(z)))
        }
        #[inline]
        #[target_feature(enable = "fma")]
        unsafe fn fusedf(x: f32, y: f32, z: f32) -> f32 {
            _mm_cvtss_f32(_mm_fmadd_ss(_mm_set_ss(x), _mm_set_ss(y), _mm_set_ss(z)))
        }

        const UNKNOWN: u8 = 2;
        static HAS_FMA: AtomicU8 = AtomicU8::new(UNKNOWN);

        #[inline]
        fn has_fma() -> bool {
            let known = HAS_FMA.load(Relaxed);
            cfg!(target_feature = "fma") || known == 1 || (known == UNKNOWN && find_fma())
        }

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
    }
    all(target_arch = "aarch64", target_feature = "neon", not(feature = "force-soft-floats")) => {
        use core::arch::aarch64::*;

        // SAFETY: the target has NEON.
        #[inline]
        pub fn sqrt(x: f64) -> f64 {
            unsafe { vget_lane_f64::<0>(vsqrt_f64(vdup_n_f64(x))) }
        }
        #[inline]
        pub fn sqrtf(x: f32) -> f32 {
            unsafe { vget_lane_f32::<0>(vsqrt_f32(vdup_n_f32(x))) }
        }
        #[inline]
        pub fn fma(x: f64, y: f64, z: f64) -> f64 {
            unsafe { vget_lane_f64::<0>(vfma_f64(vdup_n_f64(z), vdup_n_f64(x), vdup_n_f64(y))) }
        }
        #[inline]
        pub fn fmaf(x: f32, y: f32, z: f32) -> f32 {
            unsafe { vget_lane_f32::<0>(vfma_f32(vdup_n_f32(z), vdup_n_f32(x), vdup_n_f32(y))) }
        }
    }
    all(target_arch = "wasm32", target_feature = "simd128", not(feature = "force-soft-floats")) => {
        pub(crate) use crate::graphs::{emulated_fma as fma, emulated_fmaf as fmaf};
        use core::arch::wasm32::*;

        #[inline]
        pub fn sqrt(x: f64) -> f64 {
            f64x2_extract_lane::<0>(f64x2_sqrt(f64x2_splat(x)))
        }
        #[inline]
        pub fn sqrtf(x: f32) -> f32 {
            f32x4_extract_lane::<0>(f32x4_sqrt(f32x4_splat(x)))
        }
    }
    all() => {
        pub(crate) use crate::graphs::{emulated_fma as fma, emulated_fmaf as fmaf};
        pub(crate) use crate::graphs::{emulated_sqrt as sqrt, emulated_sqrtf as sqrtf};
    }
}

/// The square root, correctly rounded.
#[inline]
pub fn sqrt(x: f64) -> f64 {
    chosen::sqrt(x)
}

/// The square root, correctly rounded.
#[inline]
pub fn sqrtf(x: f32) -> f32 {
    chosen::sqrtf(x)
}

/// x * y + z, rounded once.
#[inline]
pub fn fma(x: f64, y: f64, z: f64) -> f64 {
    chosen::fma(x, y, z)
}

/// x * y + z, rounded once.
#[inline]
pub fn fmaf(x: f32, y: f32, z: f32) -> f32 {
    chosen::fmaf(x, y, z)
}
