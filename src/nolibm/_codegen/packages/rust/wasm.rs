//! WebAssembly with SIMD. Stable Rust has no way to its scalar square root without `std`.
pub(crate) use crate::portable::*;
use core::arch::wasm32::*;

// In each format:

#[inline]
pub(crate) fn sqrt@(x: FLOAT) -> FLOAT {
    FLOATxLANES_extract_lane::<0>(FLOATxLANES_sqrt(FLOATxLANES_splat(x)))
}
