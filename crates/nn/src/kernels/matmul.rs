//! Matrix products: `f32` through the `gemm` library, int8 through the register tiles.

use std::ops::Range;

use super::cpu::{Cpu, Precision};
use super::epilogue::Epilogue;
use super::lhs::{PackedLhs, PackedRow};
use super::rhs::PackedRhs;
use super::simd::LANES;
use super::tile::dispatch::multiply_int8;
use super::tile::operand::LhsView;
use super::vector;
use crate::buffer::{row_range, rows_range};

/// `output = epilogue(lhs[rows] * rhs)`.
pub(crate) fn multiply(
    lhs: &mut PackedLhs,
    rows: Range<usize>,
    rhs: &PackedRhs,
    epilogue: Epilogue,
    output: &mut [f32],
) {
    assert!(lhs.precision == rhs.precision && lhs.depth == rhs.depth);
    assert!(!rhs.is_winograd || (rows.start | rows.end).is_multiple_of(2));
    let rows = &lhs.rows[rows];
    let column_count = rhs.column_count;
    assert_eq!(output.len(), rows.len() * column_count);
    if rows.is_empty() {
        return;
    }
    if let Some(kernel) = rhs.int8_kernel {
        let lhs = LhsView { bytes: bytemuck::cast_slice(&lhs.data), rows, word_stride: 4 };
        return multiply_int8(kernel, lhs, rhs, epilogue, output);
    }
    let first_offset = rows.iter().fold(usize::MAX, |first, row| row.byte_offset.min(first));
    let last_offset = rows.iter().fold(0, |last, row| row.byte_offset.max(last));
    let window_count = (last_offset - first_offset) / lhs.row_size + 1;
    let a = StridedMatrix {
        values: &bytemuck::cast_slice(&lhs.data)[first_offset / 4..],
        row_stride: lhs.row_size / 4,
        column_stride: 1,
    };
    let b = bytemuck::cast_slice(&rhs.data);
    let accumulates = matches!(epilogue, Epilogue::Add);
    if window_count == rows.len() {
        multiply_f32(a, b, column_count, accumulates, output);
    } else {
        // One large product that includes the windows between texts is faster than a small one for each text.
        multiply_f32(a, b, column_count, false, lhs.padded_output.resize(window_count * column_count));
        for (row, output) in rows.iter().zip(output.chunks_exact_mut(column_count)) {
            let window = (row.byte_offset - first_offset) / lhs.row_size;
            let product = &lhs.padded_output[row_range(window, column_count)];
            if accumulates {
                vector::add_scaled(output, 1.0, product)
            } else {
                output.copy_from_slice(product)
            }
        }
    }
    if let Epilogue::Activate { bias, slope } = epilogue {
        vector::add_bias_and_activate(output, bias, slope);
    }
}

/// Buffers for sums of outer products, which are the gradients of weights.
#[derive(Default)]
pub(crate) struct OuterProduct {
    packed_a: PackedRhs,
    packed_b: PackedRhs,
    rows: Vec<PackedRow>,
}

impl OuterProduct {
    /// Rows that share a scale in int8. So many still fit the L2 cache as floats.
    pub const BLOCK_ROW_COUNT: usize = 256;

    /// `output[i][j] += sum over r of a[r][i] * b[r][j]`, where `a` is `[row][a_width]`.
    pub fn accumulate(
        &mut self,
        precision: Precision,
        a: &[f32],
        a_width: usize,
        b: &[f32],
        output: &mut [f32],
    ) {
        let b_width = output.len() / a_width;
        assert_eq!(a.len() / a_width * b_width, b.len());
        self.accumulate_taps(precision, (a, a_width), (b, b_width), 0, output);
    }

    /// `output[tap][i][j] += sum over r of a[r][i] * b[r + tap * dilation][j]`. Each matrix comes with its width.
    pub fn accumulate_taps(
        &mut self,
        precision: Precision,
        (a, a_width): (&[f32], usize),
        (b, b_width): (&[f32], usize),
        dilation: usize,
        output: &mut [f32],
    ) {
        let get_shifted_b =
            |rows: &Range<usize>, tap: usize| &b[tap * dilation * b_width..][rows_range(rows, b_width)];
        let row_count = a.len() / a_width;
        if precision == Precision::F32 {
            let transposed_a = StridedMatrix { values: a, row_stride: 1, column_stride: a_width };
            for (tap, output) in output.chunks_exact_mut(a_width * b_width).enumerate() {
                multiply_f32(transposed_a, get_shifted_b(&(0..row_count), tap), b_width, true, output);
            }
            return;
        }
        let kernel = Cpu::get().int8_kernel;
        let panel_width = kernel.get_descriptor().panel_width;
        for start in (0..row_count).step_by(Self::BLOCK_ROW_COUNT) {
            let block = start..row_count.min(start + Self::BLOCK_ROW_COUNT);
            self.packed_a.pack_with_sign(precision, &a[rows_range(&block, a_width)], a_width, false);
            // A column of the packed `a` is a row of its transpose.
            self.rows.clear();
            self.rows.extend((0..a_width).map(|column| PackedRow {
                byte_offset: 4 * self.packed_a.get_column_start(column, panel_width),
                scale: self.packed_a.scales[column],
                zero_point: 128.0,
            }));
            let bytes = bytemuck::cast_slice(&self.packed_a.data);
            let lhs = LhsView { bytes, rows: &self.rows, word_stride: 4 * panel_width };
            for (tap, output) in output.chunks_exact_mut(a_width * b_width).enumerate() {
                self.packed_b.pack(precision, get_shifted_b(&block, tap), b_width);
                multiply_int8(kernel, lhs, &self.packed_b, Epilogue::Add, output);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct StridedMatrix<'a> {
    values: &'a [f32],
    row_stride: usize,
    column_stride: usize,
}

/// `output = a * b`, or `output += a * b` if `accumulates`. `b` and `output` are row-major.
fn multiply_f32(a: StridedMatrix, b: &[f32], column_count: usize, accumulates: bool, output: &mut [f32]) {
    let row_count = output.len() / column_count;
    let depth = b.len() / column_count;
    if row_count == 0 || depth == 0 {
        return;
    }
    if row_count == 1 && a.column_stride == 1 && column_count.is_multiple_of(2 * LANES) && !accumulates {
        return vector::multiply_row(&a.values[..depth], b, output);
    }
    assert!((row_count - 1) * a.row_stride + (depth - 1) * a.column_stride < a.values.len());
    // SAFETY: the sizes of `b` and `output` come from their lengths, the last element of `a` was checked above,
    // and `output` is borrowed exclusively.
    unsafe {
        #[rustfmt::skip]
        gemm::gemm(
            row_count, column_count, depth,
            output.as_mut_ptr(), 1, column_count as isize, accumulates,
            a.values.as_ptr(), a.column_stride as isize, a.row_stride as isize,
            b.as_ptr(), 1, column_count as isize,
            1.0, 1.0, false, false, false, gemm::Parallelism::None,
        );
    }
}
