//! The tile for WebAssembly's SIMD128.

use super::template::define_tile;

/// SIMD128's intrinsics, under the names that the tile uses.
mod v128 {
    use std::arch::wasm32::*;
    // `f32x4_max` orders NaN and signed zeros, which takes eight instructions on x86.
    pub use std::arch::wasm32::{
        f32x4_convert_i32x4 as to_floats, f32x4_mul as mul, f32x4_pmax as max, f32x4_splat as splat,
        i32x4_add as add_words, i32x4_splat as splat_word, i32x4_sub as subtract_words,
        v128_load as load_words,
    };
    pub type Words = v128;
    pub const LANES: usize = 4;

    /// # Safety
    /// `source` is valid for reads of four floats.
    #[inline]
    pub unsafe fn load(source: *const f32) -> v128 {
        // SAFETY: the caller's contract. The instruction needs no alignment.
        unsafe { v128_load(source.cast()) }
    }

    /// # Safety
    /// `destination` is valid for writes of four floats.
    #[inline]
    pub unsafe fn store(destination: *mut f32, values: v128) {
        // SAFETY: the caller's contract. The instruction needs no alignment.
        unsafe { v128_store(destination.cast(), values) }
    }

    /// `c + a * b`.
    #[inline]
    pub fn add_product(a: v128, b: v128, c: v128) -> v128 {
        f32x4_add(c, f32x4_mul(a, b))
    }

    /// `c - a * b`.
    #[inline]
    pub fn subtract_product(a: v128, b: v128, c: v128) -> v128 {
        f32x4_sub(c, f32x4_mul(a, b))
    }

    /// Adds to each lane of `sum` the dot product of its unsigned bytes of `a` and its signed bytes of `b`. The only
    /// dot product takes 16-bit integers, so the even and the odd bytes are widened separately.
    #[inline]
    pub fn add_dot_products(sum: Words, a: Words, b: Words) -> Words {
        let even = i32x4_dot_i16x8(u16x8_shr(i16x8_shl(a, 8), 8), i16x8_shr(i16x8_shl(b, 8), 8));
        let odd = i32x4_dot_i16x8(u16x8_shr(a, 8), i16x8_shr(b, 8));
        i32x4_add(sum, i32x4_add(even, odd))
    }
}

define_tile!(simd128, Simd128, "simd128", v128, rows: 6, |sum, a, b| add_dot_products(sum, a[0], b[0]));
