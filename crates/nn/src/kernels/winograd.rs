//! A convolution of width 3, two rows at a time, in four products instead of six (Winograd, 1980).
//!
//! For the inputs `a, b, c, d` and the taps `f, g, h`:
//!
//! ```text
//! p = (b + c) (f + g + h) / 2        first row  = p + q + (a - c) f
//! q = (c - b) (f - g + h) / 2        second row = p - q + (d - b) h
//! ```
//!
//! Inputs are rounded to seven bits, so that their sums and differences are exact in a byte.

use std::ops::Range;

use fearless_simd::u8x64;

use super::cpu::{Cpu, KernelDescriptor, Precision};
use super::lhs::{ConvWindow, PackedLhs, PackedRow};
use super::rhs::PackedRhs;
use super::simd::*;
use crate::buffer::AlignedBuffer;

const SEVEN_BIT_STEP_COUNT: f32 = 126.0;
const DIFFERENCE_ZERO_POINT: u8 = 128;

/// Whether this module can compute a convolution.
pub fn is_supported(precision: Precision, window: ConvWindow, input_width: usize) -> bool {
    precision == Precision::Int8
        && window.tap_count() == 3
        && window.dilation == 1
        && input_width.is_multiple_of(64)
}

/// Like [`PackedLhs::pack_windows`], but a text of odd length gets one extra row, whose result is meaningless.
/// A product must take whole pairs of rows.
pub fn pack_inputs(lhs: &mut PackedLhs, x: &[f32], width: usize, texts: &[Range<usize>]) {
    let window = ConvWindow { taps_before: 1, taps_after: 1, dilation: 1 };
    lhs.pack_contiguous_windows(SEVEN_BIT_STEP_COUNT, Precision::Int8, x, width, texts, window);
    // The last pair of a text of odd length reads one row past its padding.
    lhs.data.resize(lhs.data.len() + width / 4);
    lhs.scratch.resize(texts.iter().map(|text| text.len().div_ceil(2) * width).sum());
    let window_count = lhs.rows.len();
    let mut start = 0;
    for text in texts.iter().filter(|text| !text.is_empty()) {
        let PackedRow { byte_offset, scale, zero_point } = lhs.rows[text.start];
        let pair_count = text.len().div_ceil(2);
        let output = &mut bytemuck::cast_slice_mut(&mut lhs.scratch)[start..][..4 * width * pair_count];
        transform_inputs(&bytemuck::cast_slice(&lhs.data)[byte_offset..], width, output);
        lhs.rows.extend((0..2 * pair_count).map(|row| PackedRow {
            byte_offset: start + row / 2 * 4 * width,
            scale,
            zero_point: 2.0 * zero_point,
        }));
        start += output.len();
    }
    lhs.rows.drain(..window_count);
    std::mem::swap(&mut lhs.data, &mut lhs.scratch);
    lhs.depth = 4 * width;
}

kernel! {
    /// Writes `b + c`, `c - b`, `a - c` and `d - b` for every second row of `x`.
    fn transform_inputs<simd>(x: &[u8], width: usize, output: &mut [u8]) {
        let x = x.as_chunks::<64>().0;
        let output = output.as_chunks_mut::<64>().0;
        let vector_count = width / 64;
        for (pair, output) in output.chunks_exact_mut(4 * vector_count).enumerate() {
            let x = &x[2 * pair * vector_count..][..4 * vector_count];
            for index in 0..vector_count {
                let a = u8x64::load_array(simd, x[index]);
                let b = u8x64::load_array(simd, x[vector_count + index]);
                let c = u8x64::load_array(simd, x[2 * vector_count + index]);
                let d = u8x64::load_array(simd, x[3 * vector_count + index]);
                let zero_point = DIFFERENCE_ZERO_POINT;
                let terms = [b + c, c - b + zero_point, a - c + zero_point, d - b + zero_point];
                for (term, value) in terms.into_iter().enumerate() {
                    value.store_array(&mut output[term * vector_count + index]);
                }
            }
        }
    }
}

/// Packs `weights`, `[3][filter_count][input_width]`, for products with the result of [`pack_inputs`].
pub fn pack_weights(
    rhs: &mut PackedRhs,
    weights: &[f32],
    filter_count: usize,
    input_width: usize,
    scratch: &mut AlignedBuffer,
) {
    let tap_size = filter_count * input_width;
    let [f, g, h] = [0, 1, 2].map(|tap| &weights[tap * tap_size..][..tap_size]);
    let (transformed, outer_taps) = scratch.resize(4 * tap_size).split_at_mut(2 * tap_size);
    let (p, q) = transformed.split_at_mut(tap_size);
    for ((p, q), ((f, g), h)) in p.iter_mut().zip(q).zip(f.iter().zip(g).zip(h)) {
        *p = (f + g + h) / 2.0;
        *q = (f - g + h) / 2.0;
    }
    outer_taps[..tap_size].copy_from_slice(f);
    outer_taps[tap_size..].copy_from_slice(h);
    rhs.pack_transposed(Precision::Int8, scratch, filter_count, input_width);
    rhs.is_winograd = true;
    compute_offsets(rhs);
}

kernel! {
    /// Sets the initial values of `p` and `q` that cancel [`DIFFERENCE_ZERO_POINT`] in both rows. Only `b + c`
    /// keeps the inputs' zero point.
    fn compute_offsets<_simd>(rhs: &mut PackedRhs) {
        let KernelDescriptor { panel_width, lhs_shift, .. } = Cpu::get().int8_kernel.get_descriptor();
        let quarter_size = rhs.word_count() / 4 * panel_width;
        let offsets = rhs.winograd_offsets.resize(2 * rhs.column_sums.len()).chunks_exact_mut(2 * panel_width);
        let panels = rhs.data.chunks_exact(4 * quarter_size).zip(rhs.column_sums.chunks_exact_mut(panel_width));
        for ((words, column_sums), offsets) in panels.zip(offsets) {
            let mut totals = [[0; 64]; 4];
            for (totals, words) in totals.iter_mut().zip(words.chunks_exact(quarter_size)) {
                for words in words.chunks_exact(panel_width) {
                    for (total, &word) in totals.iter_mut().zip(words) {
                        let get_byte = |index: u32| (word << (8 * index)) as i32 >> 24;
                        *total += get_byte(0) + get_byte(1) + get_byte(2) + get_byte(3);
                    }
                }
            }
            let [p, q, f, h] = totals;
            let factor = -i32::from(DIFFERENCE_ZERO_POINT - lhs_shift) / 2;
            for column in 0..panel_width {
                column_sums[column] = p[column] as f32;
                offsets[column] = factor * (f[column] + h[column]);
                offsets[panel_width + column] = factor * (f[column] + 2 * q[column] - h[column]);
            }
        }
    }
}
