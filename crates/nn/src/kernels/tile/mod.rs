//! The register tiles of int8 products.
//!
//! No library reads overlapping rows in place, or applies scales, bias and activation before the result leaves
//! the registers. A row's result depends on no other row.

#[cfg(target_arch = "aarch64")]
mod aarch64;
pub(super) mod dispatch;
pub(super) mod operand;
pub(super) mod portable;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
mod template;
#[cfg(target_feature = "simd128")]
mod wasm32;
#[cfg(target_arch = "x86_64")]
mod x86;
