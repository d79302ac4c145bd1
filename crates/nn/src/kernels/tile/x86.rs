//! The tiles of the three x86 instruction sets that multiply bytes.

use super::template::define_tile;

/// `zmm` and `ymm` give the intrinsics of each register width the same names.
mod zmm {
    pub use std::arch::x86_64::{
        _mm512_add_epi32 as add_words, _mm512_cvtepi32_ps as to_floats, _mm512_fmadd_ps as add_product,
        _mm512_fnmadd_ps as subtract_product, _mm512_loadu_ps as load, _mm512_loadu_si512 as load_words,
        _mm512_max_ps as max, _mm512_mul_ps as mul, _mm512_set1_epi32 as splat_word, _mm512_set1_ps as splat,
        _mm512_storeu_ps as store, _mm512_sub_epi32 as subtract_words,
    };
    pub type Words = std::arch::x86_64::__m512i;
    pub const LANES: usize = 16;
}

mod ymm {
    pub use std::arch::x86_64::{
        _mm256_add_epi32 as add_words, _mm256_cvtepi32_ps as to_floats, _mm256_fmadd_ps as add_product,
        _mm256_fnmadd_ps as subtract_product, _mm256_loadu_ps as load, _mm256_loadu_si256 as load_words,
        _mm256_max_ps as max, _mm256_mul_ps as mul, _mm256_set1_epi32 as splat_word, _mm256_set1_ps as splat,
        _mm256_storeu_ps as store, _mm256_sub_epi32 as subtract_words,
    };
    pub type Words = std::arch::x86_64::__m256i;
    pub const LANES: usize = 8;
}

define_tile!(avx512_vnni, Avx512Vnni, "avx512f,avx512vnni", zmm, rows: 6, |sum, a, b| {
    std::arch::x86_64::_mm512_dpbusd_epi32(sum, a[0], b[0])
});
define_tile!(avx_vnni, AvxVnni, "avx2,fma,avxvnni", ymm, rows: 6, |sum, a, b| {
    std::arch::x86_64::_mm256_dpbusd_avx_epi32(sum, a[0], b[0])
});
// Widening to 32 bits is a multiplication too, so two words share it. `compute_avx2_scales` rules out an overflow.
// A broadcast competes with the arithmetic, so the tile is wide: each one serves four registers.
define_tile!(avx2, Avx2, "avx2,fma", ymm, rows: 2, |sum, a, b| {
    use std::arch::x86_64::*;
    let partial_sums = _mm256_add_epi16(_mm256_maddubs_epi16(a[0], b[0]), _mm256_maddubs_epi16(a[1], b[1]));
    _mm256_add_epi32(sum, _mm256_madd_epi16(partial_sums, _mm256_set1_epi16(1)))
});
