//! The right-hand matrix of a product, converted to the product's number format.
//!
//! The int8 instructions multiply 32-bit *words*, each of which holds four consecutive terms of a dot product.

use super::cpu::{Cpu, Int8Kernel, Precision};
use super::simd::*;
use super::vector;
use crate::buffer::AlignedBuffer;

/// The right-hand matrix, packed once for many products.
#[derive(Default)]
pub(crate) struct PackedRhs {
    pub(super) precision: Precision,
    /// `None` for `f32`.
    pub(super) int8_kernel: Option<Int8Kernel>,
    pub(super) depth: usize,
    pub(super) column_count: usize,
    /// `[depth][column]` in `f32`; `[panel][word of depth][column in panel]` in int8.
    pub(super) data: AlignedBuffer<u32>,
    /// For int8: each column's scale, and the sum of its integers. Both are padded to whole panels.
    pub(super) scales: AlignedBuffer,
    pub(super) column_sums: AlignedBuffer,
    pub(super) is_winograd: bool,
    /// For Winograd: the accumulators' initial values, `[panel][row of a pair][column in panel]`.
    pub(super) winograd_offsets: AlignedBuffer<i32>,
    inverse_scales: AlignedBuffer,
    transposed: AlignedBuffer,
}

impl PackedRhs {
    /// Packs `matrix`, `[depth][column_count]`.
    pub fn pack(&mut self, precision: Precision, matrix: &[f32], column_count: usize) {
        self.pack_with_sign(precision, matrix, column_count, true);
    }

    /// Unless `is_signed`, integers are stored with a zero point of 128, as a left-hand matrix needs them.
    pub(super) fn pack_with_sign(
        &mut self,
        precision: Precision,
        matrix: &[f32],
        column_count: usize,
        is_signed: bool,
    ) {
        self.is_winograd = false;
        self.precision = precision;
        self.depth = matrix.len() / column_count;
        self.column_count = column_count;
        self.int8_kernel = (precision == Precision::Int8).then(|| Cpu::get().int8_kernel);
        let Some(int8_kernel) = self.int8_kernel else {
            return self.data.resize(matrix.len()).copy_from_slice(bytemuck::cast_slice(matrix));
        };
        let descriptor = int8_kernel.get_descriptor();
        let panel_width = descriptor.panel_width;
        let padded_count = column_count.next_multiple_of(panel_width);
        self.data.resize(self.word_count() * padded_count);
        for buffer in [&mut self.scales, &mut self.column_sums, &mut self.inverse_scales] {
            buffer.resize_zeroed(padded_count);
        }
        let scales = &mut self.scales[..column_count];
        if is_signed && descriptor.has_16_bit_sums {
            compute_avx2_scales(matrix, scales);
        } else {
            compute_scales(matrix, scales);
        }
        pack_int8(matrix, panel_width, if is_signed { 0x8080_8080 } else { 0 }, self);
    }

    /// Packs `blocks`, `[block][column_count][term_count]`, as the matrix `[block, term_count][column_count]`.
    pub fn pack_transposed(
        &mut self,
        precision: Precision,
        blocks: &[f32],
        column_count: usize,
        term_count: usize,
    ) {
        let block_size = column_count * term_count;
        let mut transposed = std::mem::take(&mut self.transposed);
        let destinations = transposed.resize(blocks.len()).chunks_exact_mut(block_size);
        for (source, destination) in blocks.chunks_exact(block_size).zip(destinations) {
            vector::transpose(source, column_count, term_count, destination);
        }
        self.pack(precision, &transposed, column_count);
        self.transposed = transposed;
    }

    /// The number of rows to multiply at a time when the results are consumed at once.
    pub fn block_row_count(&self) -> usize {
        // The tile's results should stay in the L1 cache, whereas `gemm` packs this matrix at every call.
        if self.int8_kernel.is_some() { 48 } else { 768 }
    }

    /// Words in one column.
    pub(super) fn word_count(&self) -> usize {
        let step_word_count = self.int8_kernel.map_or(1, |kernel| kernel.get_descriptor().step_word_count);
        self.depth.div_ceil(4).next_multiple_of(step_word_count)
    }

    /// The index in `data` of a column's first word. Its later words are `panel_width` apart.
    pub(super) fn get_column_start(&self, column: usize, panel_width: usize) -> usize {
        let column_in_panel = column & (panel_width - 1);
        (column - column_in_panel) * self.word_count() + column_in_panel
    }
}

kernel! {
    /// Sets each of the zeroed `scales` so that its column fits signed bytes.
    fn compute_scales<simd>(matrix: &[f32], scales: &mut [f32]) {
        let column_count = scales.len();
        for rows in matrix.chunks(8 * column_count) {
            for_each_group!(simd, column_count, |cursor, N| {
                let mut maxima = cursor.load_group::<N>(scales);
                for row in rows.chunks_exact(column_count) {
                    let values = cursor.load_group::<N>(row);
                    for index in 0..N {
                        maxima[index] = maxima[index].max(values[index].abs());
                    }
                }
                cursor.store_group(scales, maxima);
            });
        }
        scales.iter_mut().for_each(|scale| *scale /= 127.0);
    }
}

kernel! {
    /// The AVX2 tile sums four products in 16 bits: those of one half of each of two words. This sets each scale
    /// so that no four such values of one sign add up to more than 128, which rules out an overflow.
    fn compute_avx2_scales<simd>(matrix: &[f32], scales: &mut [f32]) {
        /// Leaves room for rounding each of the four up.
        const MAX_SUM: f32 = 124.0;
        let column_count = scales.len();
        for rows in matrix.chunks(8 * column_count) {
            for_each_vector!(simd, column_count, |cursor| {
                let mut maximum = cursor.load(scales);
                for terms in [[0, 1, 4, 5], [2, 3, 6, 7]] {
                    let mut sum = cursor.splat(0.0);
                    let mut absolute_sum = sum;
                    for term in terms {
                        if term * column_count < rows.len() {
                            let value = cursor.offset(term * column_count).load(rows);
                            sum += value;
                            absolute_sum += value.abs();
                        }
                    }
                    // Twice the sum of the positive values, or of the negative ones if that is greater.
                    maximum = maximum.max(absolute_sum + sum.abs());
                }
                cursor.store(scales, maximum);
            });
        }
        scales.iter_mut().for_each(|scale| *scale /= 2.0 * MAX_SUM);
    }
}

kernel! {
    /// Rounds each value to a multiple of its column's scale, adds 128, and flips the bits of `sign_mask`.
    fn pack_int8<simd>(matrix: &[f32], panel_width: usize, sign_mask: u32, rhs: &mut PackedRhs) {
        const OFFSET: f32 = ROUNDING_BIAS + 128.0;
        let column_count = rhs.column_count;
        let word_count = rhs.word_count();
        let inverse_scales = &mut rhs.inverse_scales[..];
        let column_sums = &mut rhs.column_sums[..];
        for (inverse, scale) in inverse_scales.iter_mut().zip(&*rhs.scales) {
            *inverse = 1.0 / scale.max(1e-30);
        }
        let packed = &mut rhs.data[..];
        let panel_bits = panel_width.trailing_zeros();
        let mut rows = matrix.chunks_exact(column_count);
        for word in 0..word_count {
            let [first, second, third, fourth] = [(); 4].map(|()| rows.next());
            for_each_vector!(simd, column_count, |cursor| {
                let inverse = cursor.load(inverse_scales);
                let zero = cursor.splat(0.0);
                let a = if let Some(row) = first { cursor.load(row) } else { zero }.mul_add(inverse, OFFSET);
                let b = if let Some(row) = second { cursor.load(row) } else { zero }.mul_add(inverse, OFFSET);
                let c = if let Some(row) = third { cursor.load(row) } else { zero }.mul_add(inverse, OFFSET);
                let d = if let Some(row) = fourth { cursor.load(row) } else { zero }.mul_add(inverse, OFFSET);
                if sign_mask != 0 {
                    cursor.accumulate(column_sums, ((a - OFFSET) + (b - OFFSET)) + ((c - OFFSET) + (d - OFFSET)));
                }
                // The second byte of each is zero, and the shifts discard the upper two of `c` and `d`.
                let low = (a.to_bits() & 0xFF) | (b.to_bits() & 0xFF) << 8;
                let high = c.to_bits() << 16 | d.to_bits() << 24;
                let panel = cursor.start >> panel_bits;
                let start = ((panel * word_count + word) << panel_bits) + (cursor.start & (panel_width - 1));
                ((low | high) ^ sign_mask).store_slice(&mut packed[start..start + LANES]);
            });
        }
    }
}
