//! The left-hand matrix of a product, converted to the product's number format.

use std::ops::Range;

use super::cpu::Precision;
use super::simd::*;
use crate::buffer::{AlignedBuffer, row_range, rows_range};

/// One less than a byte allows, because both the zero point and a value may be rounded up.
const BYTE_STEP_COUNT: f32 = 254.0;

/// The start of one row, and its dequantization: `(stored - zero_point) * scale`.
#[derive(Clone, Copy)]
pub(super) struct PackedRow {
    pub byte_offset: usize,
    pub scale: f32,
    pub zero_point: f32,
}

/// The rows that a convolution reads for row `r`: `r + k * dilation` for `k` in `-taps_before..=taps_after`.
#[derive(Clone, Copy)]
pub(crate) struct ConvWindow {
    pub taps_before: usize,
    pub taps_after: usize,
    pub dilation: usize,
}

impl ConvWindow {
    pub fn tap_count(self) -> usize {
        self.taps_before + 1 + self.taps_after
    }

    /// The window of the transposed convolution.
    pub fn reverse(self) -> Self {
        Self { taps_before: self.taps_after, taps_after: self.taps_before, ..self }
    }
}

/// The left-hand matrix. Its rows may overlap, which makes a convolution one product.
#[derive(Default)]
pub(crate) struct PackedLhs {
    pub(super) precision: Precision,
    pub(super) data: AlignedBuffer<u32>,
    pub(super) rows: Vec<PackedRow>,
    /// Bytes in one input row.
    pub(super) row_size: usize,
    /// Terms in each dot product.
    pub(super) depth: usize,
    /// Holds rows while they are reordered for dilation or transformed for Winograd.
    pub(super) scratch: AlignedBuffer<u32>,
    /// The `f32` product of all windows, including those that straddle two texts.
    pub(super) padded_output: AlignedBuffer,
}

impl PackedLhs {
    /// Packs `x`, `[row][width]`, with one scale for each row.
    pub fn pack_rows(&mut self, precision: Precision, x: &[f32], width: usize) {
        let row_count = x.len() / width;
        self.reset(precision, width, 1, row_count);
        if precision == Precision::Int8 {
            return quantize_rows(x, width, &mut self.rows, bytemuck::cast_slice_mut(&mut self.data));
        }
        self.data[..x.len()].copy_from_slice(bytemuck::cast_slice(x));
        let create_row = |row| PackedRow { byte_offset: row * 4 * width, scale: 1.0, zero_point: 0.0 };
        self.rows.extend((0..row_count).map(create_row));
    }

    /// Packs each row's `window` of `x`, with zeros past the edges of its text. Each text has its own scale,
    /// so that no result depends on the batch.
    pub fn pack_windows(
        &mut self,
        precision: Precision,
        x: &[f32],
        width: usize,
        texts: &[Range<usize>],
        window: ConvWindow,
    ) {
        if window.dilation == 1 {
            self.pack_contiguous_windows(BYTE_STEP_COUNT, precision, x, width, texts, window);
        } else {
            self.pack_dilated_windows(precision, x, width, texts, window);
        }
    }

    pub(super) fn pack_contiguous_windows(
        &mut self,
        step_count: f32,
        precision: Precision,
        x: &[f32],
        width: usize,
        texts: &[Range<usize>],
        window: ConvWindow,
    ) {
        let tap_count = window.tap_count();
        self.reset(precision, width, tap_count, x.len() / width + texts.len() * (tap_count - 1));
        let row_size = self.row_size;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.data);
        let mut start = 0;
        for text in texts {
            let text_start = start + window.taps_before * row_size;
            let text_end = text_start + text.len() * row_size;
            let end = text_end + window.taps_after * row_size;
            let values = &x[rows_range(text, width)];
            let (scale, zero_point) =
                convert_text(precision, values, step_count, &mut bytes[text_start..text_end]);
            bytes[start..text_start].fill(zero_point as u8);
            bytes[text_end..end].fill(zero_point as u8);
            let create_row = |row| PackedRow { byte_offset: start + row * row_size, scale, zero_point };
            self.rows.extend((0..text.len()).map(create_row));
            start = end;
        }
    }

    /// Groups each text's rows by phase, `row % dilation`, so that every window is contiguous.
    fn pack_dilated_windows(
        &mut self,
        precision: Precision,
        x: &[f32],
        width: usize,
        texts: &[Range<usize>],
        window: ConvWindow,
    ) {
        let gap = window.taps_before.max(window.taps_after);
        let count_padded_rows =
            |text: &Range<usize>| text.len() + (window.dilation.min(text.len()) + 1) * gap;
        self.reset(precision, width, window.tap_count(), texts.iter().map(count_padded_rows).sum());
        self.rows.resize(x.len() / width, PackedRow { byte_offset: 0, scale: 1.0, zero_point: 0.0 });
        let row_size = self.row_size;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.data);
        let mut start = 0;
        for text in texts {
            let text_size = text.len() * row_size;
            let scratch = self.scratch.resize(text_size.div_ceil(4));
            let converted = &mut bytemuck::cast_slice_mut(scratch)[..text_size];
            let (scale, zero_point) =
                convert_text(precision, &x[rows_range(text, width)], BYTE_STEP_COUNT, converted);
            let end = start + count_padded_rows(text);
            bytes[rows_range(&(start..end), row_size)].fill(zero_point as u8);
            let mut destination = start;
            for phase in 0..window.dilation.min(text.len()) {
                destination += gap;
                for row in (phase..text.len()).step_by(window.dilation) {
                    bytes[row_range(destination, row_size)]
                        .copy_from_slice(&converted[row_range(row, row_size)]);
                    let byte_offset = (destination - window.taps_before) * row_size;
                    self.rows[text.start + row] = PackedRow { byte_offset, scale, zero_point };
                    destination += 1;
                }
            }
            start = end;
        }
    }

    fn reset(&mut self, precision: Precision, width: usize, tap_count: usize, row_count: usize) {
        self.precision = precision;
        self.row_size = width * precision.element_size();
        self.depth = tap_count * width;
        // The tile reads whole words, so it may read past the last row. Those bytes meet zero weights.
        let word_count = row_count * self.row_size / 4;
        self.data.resize(word_count + 3)[word_count..].fill(0);
        self.rows.clear();
    }
}

kernel! {
    /// Writes `x` to `bytes` in the given format, and returns its scale and zero point.
    fn convert_text<simd>(precision: Precision, x: &[f32], step_count: f32, bytes: &mut [u8]) -> (f32, f32) {
        if precision == Precision::F32 {
            bytes.copy_from_slice(bytemuck::cast_slice(x));
            return (1.0, 0.0);
        }
        let (scale, zero_point) = compute_quantization(simd, x, step_count);
        quantize(simd, x, scale, zero_point, bytes);
        (scale, zero_point)
    }
}

kernel! {
    /// Quantizes each row of `x` with its own scale, and appends it to `rows`.
    fn quantize_rows<simd>(x: &[f32], width: usize, rows: &mut Vec<PackedRow>, bytes: &mut [u8]) {
        // A separate loop, so that the long dependency chains of several rows' scales overlap.
        for (index, x) in x.chunks_exact(width).enumerate() {
            let (scale, zero_point) = compute_quantization(simd, x, BYTE_STEP_COUNT);
            rows.push(PackedRow { byte_offset: index * width, scale, zero_point });
        }
        for ((x, bytes), row) in x.chunks_exact(width).zip(bytes.chunks_exact_mut(width)).zip(&*rows) {
            quantize(simd, x, row.scale, row.zero_point, bytes);
        }
    }
}

/// Returns the scale and zero point that map the range of `x`, and zero, onto `step_count` steps.
#[inline(always)]
fn compute_quantization<S: Simd>(simd: S, x: &[f32], step_count: f32) -> (f32, f32) {
    let mut minimum = f32x16::splat(simd, 0.0);
    let mut maximum = minimum;
    for_each_group!(simd, x.len(), |cursor, N| {
        let group = cursor.load_group::<N>(x);
        let mut group_minimum = group[0];
        let mut group_maximum = group[0];
        for &vector in group.iter().skip(1) {
            group_minimum = group_minimum.min(vector);
            group_maximum = group_maximum.max(vector);
        }
        minimum = minimum.min(group_minimum);
        maximum = maximum.max(group_maximum);
    });
    let minimum = minimum.reduce_min();
    let inverse_scale = step_count / (maximum.reduce_max() - minimum).max(1e-20);
    (1.0 / inverse_scale, (-minimum * inverse_scale).ceil())
}

#[inline(always)]
fn quantize<S: Simd>(simd: S, x: &[f32], scale: f32, zero_point: f32, bytes: &mut [u8]) {
    let inverse_scale = 1.0 / scale;
    let offset = zero_point + ROUNDING_BIAS;
    let (blocks, remainder) = x.as_chunks::<{ 4 * LANES }>();
    let (byte_blocks, byte_remainder) = bytes.as_chunks_mut::<{ 4 * LANES }>();
    for (block, bytes) in blocks.iter().zip(byte_blocks) {
        let [a, b, c, d] = Cursor { simd, start: 0, len: LANES }.load_group(block);
        let a = a.mul_add(inverse_scale, offset).to_bits();
        let b = b.mul_add(inverse_scale, offset).to_bits();
        let c = c.mul_add(inverse_scale, offset).to_bits();
        let d = d.mul_add(inverse_scale, offset).to_bits();
        a.narrow(b).narrow(c.narrow(d)).store_array(bytes);
    }
    for (byte, &value) in byte_remainder.iter_mut().zip(remainder) {
        *byte = (value * inverse_scale + zero_point + ROUNDING_BIAS).to_bits() as u8;
    }
}
