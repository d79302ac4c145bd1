//! The folded convolution, pooling, and the LSTM's gates.

use super::support::*;
use crate::kernels::attention::{attention_forward, get_padded_length};
use crate::kernels::cpu::Precision;
use crate::kernels::lstm_gates::{StepBuffers, gates_backward, gates_forward};
use crate::kernels::max_pool::{
    ArgmaxIndex, max_pool_backward, max_pool_forward, unpool_by_indices, update_maxima,
};
use crate::kernels::projection::{GatherSettings, accumulate_attributions, gather_conv, scatter_add_rows};
use crate::kernels::table::{TableBuffer, TableFormat, TableSlice};
use crate::kernels::vector::{SparseTerm, add_sparse_terms, find_nonzero_rows};

/// Returns the index and value of the first maximum.
fn find_first_maximum(values: impl Iterator<Item = f32>) -> (usize, f32) {
    values.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap()
}

/// Returns `values`, `[row][width]`, as a bf16 table, if that width allows one.
fn create_bf16_table(values: &[f32], width: usize) -> Option<TableBuffer> {
    (TableFormat::select(Precision::Int8, width) == TableFormat::Bf16).then(|| {
        let mut table = TableBuffer::default();
        table.reset(TableFormat::Bf16, width);
        table.resize_rows(0, values.len() / width).write_values(values);
        table
    })
}

#[test]
fn folded_convolution() {
    const SLOT_COUNT: usize = 5;
    run_on_each_cpu(WIDTHS, |width, random| {
        for (row_count, tap_count, pool_size) in
            [(0usize, 1, 1), (0, 3, 2), (1, 1, 1), (1, 4, 3), (12, 3, 1), (41, 2, 4), (9, 5, 2)]
        {
            let table = random.generate_values(SLOT_COUNT * tap_count * width);
            let bias = random.generate_values(width);
            let slots: Vec<u32> =
                (0..row_count + tap_count - 1).map(|_| random.0.u32(..SLOT_COUNT as u32)).collect();
            let get_product = |position: usize, tap: usize, filter: usize| {
                table[(slots[position] as usize * tap_count + tap) * width + filter]
            };
            let convolve = |row: usize, filter: usize| {
                (0..tap_count).fold(bias[filter], |sum, tap| sum + get_product(row + tap, tap, filter))
            };
            let pool = |index: usize| {
                find_first_maximum(
                    (index / width * pool_size..row_count)
                        .take(pool_size)
                        .map(|row| convolve(row, index % width)),
                )
            };
            let settings = GatherSettings { tap_count, bias: &bias, pool_size, slope: 0.3 };
            let mut y = vec![f32::NAN; row_count.div_ceil(pool_size) * width];
            let mut indices = vec![ArgmaxIndex(u32::MAX); y.len()];
            gather_conv(TableSlice::F32(&table), &slots, settings, &mut y, Some(&mut indices));
            assert_close(&y, (0..y.len()).map(|index| leaky_relu(pool(index).1, 0.3)));
            assert!(indices.iter().enumerate().all(|(index, argmax)| argmax.0 as usize == pool(index).0));

            let dy = random.generate_values(row_count * width);
            let baseline = random.generate_values(tap_count * width);
            let mut attributions = vec![0.0; slots.len()];
            let mut expected = attributions.clone();
            for (index, tap) in (0..dy.len()).flat_map(|index| (0..tap_count).map(move |tap| (index, tap))) {
                let position = index / width + tap;
                let filter = index % width;
                expected[position] +=
                    dy[index] * (get_product(position, tap, filter) - baseline[tap * width + filter]);
            }
            accumulate_attributions(
                TableSlice::F32(&table),
                &slots,
                &baseline,
                &dy,
                width,
                &mut attributions,
            );
            assert_within(&attributions, expected, 1e-4);

            if let Some(table) = create_bf16_table(&table, width) {
                let mut rounded = vec![f32::NAN; y.len()];
                gather_conv(table.as_slice(), &slots, settings, &mut rounded, None);
                assert_within(&rounded, y, tap_count as f32 / 256.0);
            }
        }
    });
}

#[test]
fn argmax_indices_point_to_the_first_maximum() {
    run_on_each_cpu(WIDTHS, |width, random| {
        // Most values are zero, so there are ties.
        let x = random.generate_sparse_values(7 * width);
        let dy = random.generate_values(width);
        let mut maxima = vec![f32::NEG_INFINITY; width];
        let mut indices = vec![ArgmaxIndex(0); width];
        for rows in [0..3, 3..3, 3..7] {
            update_maxima(
                &x[rows.start * width..rows.end * width],
                rows.start,
                &mut maxima,
                Some(&mut indices),
            );
        }
        let pool = |column: usize| find_first_maximum(x[column..].iter().step_by(width).copied());
        assert_close(&maxima, (0..width).map(|column| pool(column).1));
        let mut dx = vec![f32::NAN; x.len()];
        unpool_by_indices(&dy, &indices, width, 7, &mut dx);
        assert_close(
            &dx,
            (0..x.len())
                .map(|index| if pool(index % width).0 == index / width { dy[index % width] } else { 0.0 }),
        );
    });
}

#[test]
fn max_pooling_gives_the_gradient_to_the_first_maximum() {
    run_on_each_cpu(WIDTHS, |width, random| {
        for (row_count, window) in [(0usize, 1), (1, 1), (3, 4), (8, 4), (9, 4), (7, 3), (11, 11)] {
            let x = random.generate_sparse_values(row_count * width);
            let output_size = row_count.div_ceil(window) * width;
            let find_source = |index: usize| {
                let first_row = index / width * window;
                let sources =
                    (first_row..row_count.min(first_row + window)).map(|row| row * width + index % width);
                sources.reduce(|best, source| if x[source] > x[best] { source } else { best }).unwrap()
            };
            let mut y = random.generate_values(output_size);
            max_pool_forward(&x, width, window, &mut y);
            assert_close(&y, (0..output_size).map(|index| x[find_source(index)]));
            let dy = random.generate_values(output_size);
            let mut dx = random.generate_values(x.len());
            max_pool_backward(&x, width, window, &y, &dy, &mut dx);
            let mut expected = vec![0.0; x.len()];
            (0..output_size).for_each(|index| expected[find_source(index)] = dy[index]);
            assert_close(&dx, expected);
        }
    });
}

#[test]
fn attention_is_a_softmax_weighted_mean() {
    run_on_each_cpu(WIDTHS, |width, random| {
        for row_count in [1, 15, 16, 17, 40] {
            let x = random.generate_values(row_count * width);
            let query = random.generate_values(width);
            let mut expected: Vec<f32> =
                x.chunks(width).map(|row| row.iter().zip(&query).map(|(x, q)| x * q).sum()).collect();
            crate::math::softmax(&mut expected);
            let mut probabilities = vec![f32::NAN; get_padded_length(row_count)];
            let mut y = vec![f32::NAN; width];
            attention_forward(&x, &query, &mut probabilities, &mut y);
            assert_close(
                &y,
                (0..width).map(|column| x.chunks(width).zip(&expected).map(|(row, p)| row[column] * p).sum()),
            );
            assert_close(&probabilities[..row_count], expected);
        }
    });
}

#[test]
fn listed_rows_are_added() {
    run_on_each_cpu(WIDTHS, |width, random| {
        let mut x = random.generate_sparse_values(5 * width);
        x[width..2 * width].fill(0.0);
        let mut nonzero_rows = vec![9];
        find_nonzero_rows(&x, width, &mut nonzero_rows);
        let is_nonzero = |row: &usize| x[row * width..][..width].iter().any(|&value| value != 0.0);
        assert_eq!(nonzero_rows, (0..5).filter(is_nonzero).collect::<Vec<_>>());

        let initial = random.generate_values(5 * width);
        let row_pairs: Vec<_> = (0..20).map(|_| [random.0.u32(..5), random.0.u32(..5)]).collect();
        let get_offsets = || row_pairs.iter().map(|rows| rows.map(|row| row as usize * width));
        let compute_expected = |scale: f32, source_side: usize| {
            let mut y = initial.clone();
            for offsets in get_offsets() {
                (0..width).for_each(|column| {
                    y[offsets[1 - source_side] + column] += scale * x[offsets[source_side] + column]
                });
            }
            y
        };
        let mut y = initial.clone();
        scatter_add_rows(&row_pairs, width, TableSlice::F32(&x), &mut y);
        assert_close(&y, compute_expected(1.0, 0));
        if let Some(table) = create_bf16_table(&x, width) {
            y.copy_from_slice(&initial);
            scatter_add_rows(&row_pairs, width, table.as_slice(), &mut y);
            assert_within(&y, compute_expected(1.0, 0), 0.02);
        }
        let terms: Vec<_> = get_offsets()
            .map(|[source, destination]| SparseTerm { source, destination, scale: 0.5 })
            .collect();
        for is_transposed in [false, true] {
            y.copy_from_slice(&initial);
            add_sparse_terms(&terms, is_transposed, width, &x, &mut y);
            assert_close(&y, compute_expected(0.5, is_transposed.into()));
        }
    });
}

/// Returns one unit's cell and output, from its four pre-activations, its three peepholes and its previous cell.
fn compute_lstm_unit(
    [input, forget, candidate, output, to_input, to_forget, to_output, previous]: [f64; 8],
) -> (f64, f64) {
    let compute_gate = |sum: f64, peephole: f64| 1.0 / (1.0 + (-sum - peephole * previous).exp());
    let cell = compute_gate(forget, to_forget) * previous + compute_gate(input, to_input) * candidate.tanh();
    (cell, compute_gate(output, to_output) * cell.tanh())
}

#[test]
fn lstm_gates() {
    run_on_each_cpu(WIDTHS, |units, random| {
        // The greatest magnitude saturates every gate.
        for (text_count, has_peepholes, magnitude) in
            [(0, true, 1.0), (1, false, 3.0), (3, true, 3.0), (2, true, 200.0)]
        {
            let count = text_count * units;
            let peepholes = has_peepholes.then(|| random.generate_values(3 * units));
            let peepholes = peepholes.as_deref();
            let sums: Vec<f32> =
                random.generate_values(4 * count).iter().map(|value| value * magnitude).collect();
            let [previous, d_outputs, d_cells, mut cells, mut outputs] =
                [(); 5].map(|()| random.generate_values(count));
            let get_gate_index =
                |index: usize, gate: usize| (index / units * 4 + gate) * units + index % units;
            let get_peephole_index = |index: usize, gate: usize| gate * units + index % units;
            let get_arguments = |index: usize| -> [f64; 8] {
                std::array::from_fn(|argument| match argument {
                    0..4 => sums[get_gate_index(index, argument)].into(),
                    4..7 => peepholes
                        .map_or(0.0, |weights| weights[get_peephole_index(index, argument - 4)].into()),
                    _ => previous[index].into(),
                })
            };
            let mut gates = sums.clone();
            gates_forward(Precision::F32, units, &mut gates, peepholes, &previous, &mut cells, &mut outputs);
            assert_close(&cells, (0..count).map(|index| compute_lstm_unit(get_arguments(index)).0 as f32));
            assert_close(&outputs, (0..count).map(|index| compute_lstm_unit(get_arguments(index)).1 as f32));

            let mut fast_cells = vec![f32::NAN; count];
            let mut fast_outputs = vec![f32::NAN; count];
            gates_forward(
                Precision::Int8,
                units,
                &mut sums.clone(),
                peepholes,
                &previous,
                &mut fast_cells,
                &mut fast_outputs,
            );
            assert_within(&fast_cells, cells.iter().copied(), 2e-3);
            assert_within(&fast_outputs, outputs.iter().copied(), 2e-3);

            let compute_slope = |index: usize, argument: usize| {
                let [low, high] = [-1e-5, 1e-5].map(|step| {
                    let mut arguments = get_arguments(index);
                    arguments[argument] += step;
                    let (cell, output) = compute_lstm_unit(arguments);
                    cell * f64::from(d_cells[index]) + output * f64::from(d_outputs[index])
                });
                ((high - low) / 2e-5) as f32
            };
            let mut d_previous = d_cells.clone();
            let mut d_peepholes = vec![0.0; 3 * units];
            let mut d_gates = vec![f32::NAN; sums.len()];
            let step = StepBuffers {
                gates: &gates,
                previous_cells: &previous,
                cells: &cells,
                d_outputs: &d_outputs,
                d_cells: &mut d_previous,
            };
            gates_backward(
                Precision::F32,
                units,
                step,
                peepholes.zip(Some(&mut d_peepholes[..])),
                &mut d_gates,
            );
            let mut expected_gates = sums.clone();
            let mut expected_peepholes = vec![0.0; 3 * units];
            for index in 0..count {
                (0..4).for_each(|gate| {
                    expected_gates[get_gate_index(index, gate)] = compute_slope(index, gate)
                });
                for gate in (0..3).filter(|_| has_peepholes) {
                    expected_peepholes[get_peephole_index(index, gate)] += compute_slope(index, 4 + gate);
                }
            }
            assert_close(&d_gates, expected_gates);
            assert_close(&d_peepholes, expected_peepholes);
            assert_close(&d_previous, (0..count).map(|index| compute_slope(index, 7)));
        }
    });
}
