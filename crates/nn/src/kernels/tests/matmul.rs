//! Matrix products, in both number formats.

use super::support::*;
use crate::buffer::AlignedBuffer;
use crate::kernels::cpu::{Cpu, Int8Kernel, Precision};
use crate::kernels::epilogue::Epilogue;
use crate::kernels::lhs::{ConvWindow, PackedLhs};
use crate::kernels::matmul::{OuterProduct, multiply};
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::rhs::PackedRhs;
use crate::kernels::tile::operand::LhsView;
use crate::kernels::tile::portable;
use crate::kernels::winograd;

const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::Int8];

/// Returns the rounding error of a sum of `depth` products of values from -1 to 1. A missed term is far greater.
fn get_tolerance(precision: Precision, depth: usize) -> f32 {
    let term_tolerance = match precision {
        Precision::F32 => 2e-6,
        // Four values share a byte's range, so each has fewer steps.
        Precision::Int8 if Cpu::get().int8_kernel == Int8Kernel::Avx2 => 2.4e-2,
        Precision::Int8 => 1.6e-2,
    };
    term_tolerance * (depth.max(1) as f32).sqrt()
}

#[test]
fn products_with_every_epilogue() {
    run_on_each_cpu(&[1, 8, 15, 16, 17, 32, 63, 64, 65, 96, 130], |column_count, random| {
        // The buffers are reused, as in a layer, so stale contents must not matter.
        let mut lhs = PackedLhs::default();
        let mut rhs = PackedRhs::default();
        for precision in PRECISIONS {
            for (row_count, depth) in
                [(13, 67), (0, 3), (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 16), (7, 33)]
            {
                let x = random.generate_values((row_count + 1) * depth);
                let weights = random.generate_values(depth * column_count);
                let bias = random.generate_values(column_count);
                let initial = random.generate_values(row_count * column_count);
                lhs.pack_rows(precision, &x, depth);
                rhs.pack(precision, &weights, column_count);
                for epilogue in
                    [Epilogue::Store, Epilogue::Add, Epilogue::Activate { bias: &bias, slope: 0.3 }]
                {
                    let mut output = initial.clone();
                    multiply(&mut lhs, 1..row_count + 1, &rhs, epilogue, &mut output);
                    let expected = (0..output.len()).map(|index| {
                        let row = index / column_count + 1;
                        let column = index % column_count;
                        let sum: f32 =
                            (0..depth).map(|k| x[row * depth + k] * weights[k * column_count + column]).sum();
                        match epilogue {
                            Epilogue::Store => sum,
                            Epilogue::Add => sum + initial[index],
                            Epilogue::Activate { bias, slope } => leaky_relu(sum + bias[column], slope),
                        }
                    });
                    assert_within(&output, expected, get_tolerance(precision, depth));
                }
            }
        }
    });
}

#[test]
fn each_tile_equals_the_scalar_reference() {
    run_on_each_cpu(&[3, 16, 70], |column_count, random| {
        let mut lhs = PackedLhs::default();
        let mut rhs = PackedRhs::default();
        let x = random.generate_values(14 * 64);
        let weights = random.generate_values(3 * 64 * column_count);
        for uses_winograd in [false, true] {
            if uses_winograd {
                winograd::pack_inputs(&mut lhs, &x, 64, &[0..4, 4..14]);
                winograd::pack_weights(&mut rhs, &weights, column_count, 64, &mut AlignedBuffer::default());
            } else {
                lhs.pack_rows(Precision::Int8, &x[..14 * 61], 61);
                rhs.pack(Precision::Int8, &weights[..61 * column_count], column_count);
            }
            let mut actual = vec![f32::NAN; 14 * column_count];
            let mut expected = actual.clone();
            multiply(&mut lhs, 0..14, &rhs, Epilogue::Store, &mut actual);
            let view = LhsView { bytes: bytemuck::cast_slice(&lhs.data), rows: &lhs.rows, word_stride: 4 };
            portable::multiply(view, &rhs, Epilogue::Store, &mut PrefetchQueue::default(), &mut expected);
            assert_close(&actual, expected);
        }
    });
}

#[test]
#[cfg(target_arch = "aarch64")]
fn dot_product_instructions_select_int8() {
    let has_dot_products = std::arch::is_aarch64_feature_detected!("dotprod");
    assert_eq!(Cpu::get().int8_kernel == Int8Kernel::NeonDot, has_dot_products);
    assert_eq!(Precision::fastest() == Precision::Int8, has_dot_products);
}

#[test]
fn a_single_row_equals_the_same_row_in_a_batch() {
    run_on_each_cpu(&[1, 63, 64, 130], |depth, random| {
        let mut lhs = PackedLhs::default();
        let mut rhs = PackedRhs::default();
        lhs.pack_rows(Precision::F32, &random.generate_sparse_values(3 * depth), depth);
        rhs.pack(Precision::F32, &random.generate_values(depth * 96), 96);
        let mut batch = vec![f32::NAN; 3 * 96];
        multiply(&mut lhs, 0..3, &rhs, Epilogue::Store, &mut batch);
        for (row, expected) in batch.chunks(96).enumerate() {
            let mut actual = [f32::NAN; 96];
            multiply(&mut lhs, row..row + 1, &rhs, Epilogue::Store, &mut actual);
            assert_close(&actual, expected.iter().copied());
        }
    });
}

/// Returns the int8 product of one row and `weights`.
fn multiply_row(x: &[f32], weights: &[f32]) -> Vec<f32> {
    let mut lhs = PackedLhs::default();
    let mut rhs = PackedRhs::default();
    let mut output = vec![0.0; weights.len() / x.len()];
    lhs.pack_rows(Precision::Int8, x, x.len());
    rhs.pack(Precision::Int8, weights, output.len());
    multiply(&mut lhs, 0..1, &rhs, Epilogue::Store, &mut output);
    output
}

#[test]
fn the_greatest_integers_do_not_overflow() {
    run_on_each_cpu(&[64], |size, _| {
        for (x, weight) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (0.0, 1.0), (1.0, 0.0)] {
            let output = multiply_row(&vec![x; size], &vec![weight; size * size]);
            assert_within(&output, vec![x * weight * size as f32; size], 1e-3);
        }
    });
}

#[test]
fn no_pattern_of_signs_overflows() {
    run_on_each_cpu(&[256], |column_count, _| {
        // The signs of a column's eight weights are the bits of its index.
        let get_weight =
            |index: usize| if (index % column_count) >> (index / column_count) & 1 == 1 { 1.0 } else { -0.5 };
        let output = multiply_row(&[1.0; 8], &(0..8 * column_count).map(get_weight).collect::<Vec<_>>());
        assert_within(&output, (0..column_count).map(|column| 1.5 * column.count_ones() as f32 - 4.0), 0.1);
    });
}

#[test]
fn windows_stop_at_the_edges_of_their_text() {
    let texts = [0..0, 0..1, 1..9, 9..9, 9..11, 11..11];
    let cases = [
        (2, 2, 1, 65),
        (0, 0, 1, 1),
        (0, 1, 1, 16),
        (1, 1, 1, 7),
        (2, 1, 1, 64),
        (1, 1, 2, 7),
        (1, 2, 3, 16),
        (1, 0, 9, 3),
    ];
    run_on_each_cpu(&[1, 3, 16, 17], |input_width, random| {
        let mut lhs = PackedLhs::default();
        let mut rhs = PackedRhs::default();
        for precision in PRECISIONS {
            for (taps_before, taps_after, dilation, filter_count) in cases {
                let window = ConvWindow { taps_before, taps_after, dilation };
                let tap_count = window.tap_count();
                let x = random.generate_values(11 * input_width);
                let weights = random.generate_values(tap_count * filter_count * input_width);
                lhs.pack_windows(precision, &x, input_width, &texts, window);
                rhs.pack_transposed(precision, &weights, filter_count, input_width);
                let mut output = vec![f32::NAN; 11 * filter_count];
                multiply(&mut lhs, 0..11, &rhs, Epilogue::Store, &mut output);
                let expected = (0..output.len()).map(|index| {
                    let row = index / filter_count;
                    let filter = index % filter_count;
                    let text = texts.iter().find(|text| text.contains(&row)).unwrap();
                    let sources = (0..tap_count)
                        .map(|tap| (tap, (row + tap * dilation).wrapping_sub(taps_before * dilation)));
                    let terms =
                        sources.filter(|(_, source)| text.contains(source)).flat_map(|(tap, source)| {
                            x[source * input_width..][..input_width]
                                .iter()
                                .zip(&weights[(tap * filter_count + filter) * input_width..])
                        });
                    terms.map(|(x, weight)| x * weight).sum()
                });
                assert_within(&output, expected, get_tolerance(precision, tap_count * input_width));
            }
        }
    });
}

#[test]
fn winograd_equals_the_direct_convolution() {
    let texts = [0..0, 0..1, 1..9, 9..9, 9..12, 12..14, 14..21];
    let window = ConvWindow { taps_before: 1, taps_after: 1, dilation: 1 };
    run_on_each_cpu(&[64, 128], |input_width, random| {
        let mut lhs = PackedLhs::default();
        let mut rhs = PackedRhs::default();
        // With and without negative inputs, which move the zero point.
        for (filter_count, minimum) in [(1, 0.0), (65, -1.0), (128, 0.0)] {
            let x: Vec<f32> =
                random.generate_values(21 * input_width).iter().map(|value| value.max(minimum)).collect();
            let weights = random.generate_values(3 * filter_count * input_width);
            let mut expected = vec![0.0; 21 * filter_count];
            lhs.pack_windows(Precision::F32, &x, input_width, &texts, window);
            rhs.pack_transposed(Precision::F32, &weights, filter_count, input_width);
            multiply(&mut lhs, 0..21, &rhs, Epilogue::Store, &mut expected);

            let mut actual = vec![f32::NAN; 24 * filter_count];
            winograd::pack_inputs(&mut lhs, &x, input_width, &texts);
            winograd::pack_weights(
                &mut rhs,
                &weights,
                filter_count,
                input_width,
                &mut AlignedBuffer::default(),
            );
            for rows in [0..2, 2..6, 6..24] {
                let output = &mut actual[rows.start * filter_count..rows.end * filter_count];
                multiply(&mut lhs, rows, &rhs, Epilogue::Store, output);
            }
            for padding_row in [23, 13, 1] {
                actual.drain(padding_row * filter_count..(padding_row + 1) * filter_count);
            }
            assert_within(&actual, expected, 1.5 * get_tolerance(Precision::Int8, 3 * input_width));
        }
    });
}

#[test]
fn outer_products() {
    run_on_each_cpu(&[0, 1, 2, 3, 4, 5, 255, 256, 257], |row_count, random| {
        let mut outer_product = OuterProduct::default();
        for precision in PRECISIONS {
            for (a_width, b_width) in [(65, 17), (1, 1), (6, 64), (7, 65), (64, 3), (130, 2)] {
                let a = random.generate_values(row_count * a_width);
                let b = random.generate_values(row_count * b_width);
                let initial = random.generate_values(a_width * b_width);
                let mut output = initial.clone();
                outer_product.accumulate(precision, &a, a_width, &b, &mut output);
                let get_term = |index: usize, row: usize| {
                    a[row * a_width + index / b_width] * b[row * b_width + index % b_width]
                };
                let expected = (0..output.len()).map(|index| {
                    initial[index] + (0..row_count).map(|row| get_term(index, row)).sum::<f32>()
                });
                assert_within(&output, expected, get_tolerance(precision, row_count));
            }
        }
    });
}
