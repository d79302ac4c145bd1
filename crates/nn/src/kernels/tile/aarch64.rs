//! The tile for NEON's dot-product instructions.

use super::template::define_tile;

/// NEON's intrinsics, under the names that the tile uses.
mod neon {
    use std::arch::aarch64::*;
    pub use std::arch::aarch64::{
        vaddq_s32 as add_words, vcvtq_f32_s32 as to_floats, vdupq_n_f32 as splat, vdupq_n_s32 as splat_word,
        vld1q_f32 as load, vld1q_s32 as load_words, vmaxq_f32 as max, vmulq_f32 as mul, vst1q_f32 as store,
        vsubq_s32 as subtract_words,
    };
    pub type Words = int32x4_t;
    pub const LANES: usize = 4;

    /// `c + a * b`.
    #[inline]
    #[target_feature(enable = "neon")]
    pub fn add_product(a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t {
        vfmaq_f32(c, a, b)
    }

    /// `c - a * b`.
    #[inline]
    #[target_feature(enable = "neon")]
    pub fn subtract_product(a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t {
        vfmsq_f32(c, a, b)
    }

    /// Adds to each lane of `sum` the dot product of its unsigned bytes of `a`, each less 128, and its signed bytes
    /// of `b`.
    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    pub fn add_dot_products(mut sum: Words, a: Words, b: Words) -> Words {
        let signed_a = veorq_s32(a, vdupq_n_s32(0x8080_8080_u32.cast_signed()));
        // SAFETY: this function's target features include the instruction, which touches only these registers.
        // Its intrinsic is not stable.
        unsafe {
            std::arch::asm!(
                "sdot {sum:v}.4s, {a:v}.16b, {b:v}.16b",
                sum = inout(vreg) sum,
                a = in(vreg) signed_a,
                b = in(vreg) b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sum
    }
}

define_tile!(neon_dot, NeonDot, "neon,dotprod", neon, rows: 6, |sum, a, b| add_dot_products(sum, a[0], b[0]));
