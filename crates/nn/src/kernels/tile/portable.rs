//! The int8 product in scalar code: the reference for every tile, and the kernel of CPUs that have none.

use super::operand::LhsView;
use crate::kernels::cpu::KernelDescriptor;
use crate::kernels::epilogue::Epilogue;
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::rhs::PackedRhs;

/// Reads an `rhs` that was packed for any kernel.
pub(in crate::kernels) fn multiply(
    lhs: LhsView,
    rhs: &PackedRhs,
    epilogue: Epilogue,
    queue: &mut PrefetchQueue,
    output: &mut [f32],
) {
    let KernelDescriptor { panel_width, lhs_shift, .. } =
        rhs.int8_kernel.expect("packed in int8").get_descriptor();
    let word_count = rhs.word_count();
    let outputs = output.chunks_exact_mut(rhs.column_count);
    for (row_index, (row, output)) in lhs.rows.iter().zip(outputs).enumerate() {
        queue.issue_prefetches(word_count);
        for (column, output) in output.iter_mut().enumerate() {
            let weights = &rhs.data[rhs.get_column_start(column, panel_width)..];
            let multiply_word = |word: usize| -> i32 {
                let inputs = &lhs.bytes[row.byte_offset + word * lhs.word_stride..][..4];
                let terms = inputs.iter().zip(weights[word * panel_width].to_le_bytes());
                terms
                    .map(|(&input, weight)| {
                        (i32::from(input) - i32::from(lhs_shift)) * i32::from(weight as i8)
                    })
                    .sum()
            };
            let sum: i32 = if rhs.is_winograd {
                let quarter = word_count / 4;
                let sum_quarter =
                    |index: usize| (index * quarter..(index + 1) * quarter).map(multiply_word).sum::<i32>();
                let offsets = &rhs.winograd_offsets[2 * column - column % panel_width..];
                let p = offsets[0] + sum_quarter(0);
                let q = offsets[panel_width] + sum_quarter(1);
                if row_index % 2 == 0 { p + q + sum_quarter(2) } else { p - q + sum_quarter(3) }
            } else {
                (0..word_count).map(multiply_word).sum()
            };
            let zero_point = row.zero_point - f32::from(lhs_shift);
            let product =
                (sum as f32 - zero_point * rhs.column_sums[column]) * row.scale * rhs.scales[column];
            *output = match epilogue {
                Epilogue::Store => product,
                Epilogue::Add => *output + product,
                Epilogue::Activate { bias, slope } => {
                    let biased = product + bias[column];
                    biased.max(biased * slope)
                }
            };
        }
    }
}
