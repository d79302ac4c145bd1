//! The fused gates of one LSTM step. A row of `gates` is `[input, forget, candidate, output][unit]`, and
//! `peepholes` is `[input, forget, output][unit]`.

use super::cpu::Precision;
use super::simd::*;

/// Smaller gradients are zeroed. They decay geometrically from step to step, and would become subnormal.
const MIN_GRADIENT: f32 = 1e-16;

/// The absolute error is about 2e-7, or 5e-5 if `FAST`, which is still far below the int8 rounding error.
#[inline(always)]
fn sigmoid<S: Simd, const FAST: bool>(cursor: Cursor<S>, x: f32x16<S>) -> f32x16<S> {
    if FAST {
        return approximate_tanh(cursor, x, 0.5).mul_add(0.5, 0.5);
    }
    cursor.splat(1.0) / (cursor.exp2(x * -std::f32::consts::LOG2_E) + 1.0)
}

#[inline(always)]
fn tanh<S: Simd, const FAST: bool>(cursor: Cursor<S>, x: f32x16<S>) -> f32x16<S> {
    if FAST {
        return approximate_tanh(cursor, x, 1.0);
    }
    sigmoid::<S, false>(cursor, x * 2.0).mul_add(2.0, -1.0)
}

/// `tanh(scale * x)`, from its minimax rational approximation on -5..=5. A constant `scale` is folded into the
/// coefficients.
#[inline(always)]
fn approximate_tanh<S: Simd>(cursor: Cursor<S>, x: f32x16<S>, scale: f32) -> f32x16<S> {
    let x = x.max(-5.0 / scale).min(5.0 / scale);
    let square = x * x;
    let numerator = cursor.splat(6.549_315e-4 * scale.powi(5)).mul_add(square, 0.101_722_71 * scale.powi(3));
    let denominator =
        cursor.splat(0.012_639_054 * scale.powi(4)).mul_add(square, 0.434_503_56 * scale.powi(2));
    x * numerator.mul_add(square, 0.999_810_1 * scale) / denominator.mul_add(square, 1.0)
}

kernel! {
    /// Replaces the pre-activations in `gates` by the gates' values, and writes the new cells and outputs.
    pub fn gates_forward<simd>(
        precision: Precision,
        units: usize,
        gates: &mut [f32],
        peepholes: Option<&[f32]>,
        previous_cells: &[f32],
        cells: &mut [f32],
        outputs: &mut [f32],
    ) {
        match precision {
            Precision::F32 => forward_inline::<_, false>(simd, units, gates, peepholes, previous_cells, cells, outputs),
            Precision::Int8 => forward_inline::<_, true>(simd, units, gates, peepholes, previous_cells, cells, outputs),
        }
    }
}

#[inline(always)]
fn forward_inline<S: Simd, const FAST: bool>(
    simd: S,
    units: usize,
    gates: &mut [f32],
    peepholes: Option<&[f32]>,
    previous_cells: &[f32],
    cells: &mut [f32],
    outputs: &mut [f32],
) {
    let states = previous_cells.chunks_exact(units).zip(cells.chunks_exact_mut(units));
    for (gates, (previous, cell)) in gates.chunks_exact_mut(4 * units).zip(states) {
        // A gate is a long dependency chain, so several vectors are interleaved.
        for_each_group!(simd, units, |cursor, N| {
            let previous = cursor.load_group::<N>(previous);
            for (gate, peephole) in [(0, 0), (1, 1), (3, 2)] {
                let mut sums = cursor.offset(gate * units).load_group::<N>(gates);
                if let Some(peepholes) = peepholes {
                    let weights = cursor.offset(peephole * units).load_group::<N>(peepholes);
                    for index in 0..N {
                        sums[index] = weights[index].mul_add(previous[index], sums[index]);
                    }
                }
                for sum in &mut sums {
                    *sum = sigmoid::<S, FAST>(cursor, *sum);
                }
                cursor.offset(gate * units).store_group(gates, sums);
            }
            let input = cursor.load_group::<N>(gates);
            let forget = cursor.offset(units).load_group::<N>(gates);
            let mut candidate = cursor.offset(2 * units).load_group::<N>(gates);
            let mut updated = previous;
            for index in 0..N {
                candidate[index] = tanh::<S, FAST>(cursor, candidate[index]);
                updated[index] = input[index].mul_add(candidate[index], forget[index] * previous[index]);
            }
            cursor.offset(2 * units).store_group(gates, candidate);
            cursor.store_group(cell, updated);
        });
    }
    let states = cells.chunks_exact(units).zip(outputs.chunks_exact_mut(units));
    for (gates, (cell, output)) in gates.chunks_exact(4 * units).zip(states) {
        for_each_group!(simd, units, |cursor, N| {
            let mut values = cursor.offset(3 * units).load_group::<N>(gates);
            let cell = cursor.load_group::<N>(cell);
            for index in 0..N {
                values[index] *= tanh::<S, FAST>(cursor, cell[index]);
            }
            cursor.store_group(output, values);
        });
    }
}

/// One step's activations and gradients, each `[text][unit]`.
pub struct StepBuffers<'a> {
    /// `[text][gate][unit]`.
    pub gates: &'a [f32],
    pub previous_cells: &'a [f32],
    pub cells: &'a [f32],
    pub d_outputs: &'a [f32],
    /// Holds the gradient of `cells`, and receives that of `previous_cells`.
    pub d_cells: &'a mut [f32],
}

kernel! {
    /// Writes the gradients of the pre-activations to `d_gates`. `peepholes` has the weights, and their gradient
    /// to add to.
    pub fn gates_backward<simd>(precision: Precision, units: usize, step: StepBuffers, peepholes: Option<(&[f32], &mut [f32])>, d_gates: &mut [f32]) {
        let mut peepholes = peepholes;
        let rows = step.gates.chunks_exact(4 * units).zip(d_gates.chunks_exact_mut(4 * units));
        for (text, (gates, d_gates)) in rows.enumerate() {
            for_each_vector!(simd, units, |cursor| {
                let state = cursor.offset(text * units);
                let one = cursor.splat(1.0);
                let input = cursor.load(gates);
                let forget = cursor.offset(units).load(gates);
                let candidate = cursor.offset(2 * units).load(gates);
                let output = cursor.offset(3 * units).load(gates);
                let previous = state.load(step.previous_cells);
                let cell_tanh = match precision {
                    Precision::F32 => tanh::<_, false>(cursor, state.load(step.cells)),
                    Precision::Int8 => tanh::<_, true>(cursor, state.load(step.cells)),
                };
                let d_hidden = cursor.flush_to_zero(state.load(step.d_outputs), MIN_GRADIENT);
                let d_cell = (d_hidden * output).mul_add(one - cell_tanh * cell_tanh, state.load(step.d_cells));
                let d_cell = cursor.flush_to_zero(d_cell, MIN_GRADIENT);
                let d_input = d_cell * candidate * input * (one - input);
                let d_forget = d_cell * previous * forget * (one - forget);
                let d_output = d_hidden * cell_tanh * output * (one - output);
                cursor.store(d_gates, d_input);
                cursor.offset(units).store(d_gates, d_forget);
                cursor.offset(2 * units).store(d_gates, d_cell * input * (one - candidate * candidate));
                cursor.offset(3 * units).store(d_gates, d_output);
                let mut d_previous = d_cell * forget;
                if let Some((weights, d_weights)) = &mut peepholes {
                    for (peephole, d_gate) in [(0, d_input), (1, d_forget), (2, d_output)] {
                        d_previous = d_gate.mul_add(cursor.offset(peephole * units).load(weights), d_previous);
                        cursor.offset(peephole * units).accumulate(d_weights, d_gate * previous);
                    }
                }
                state.store(step.d_cells, d_previous);
            });
        }
    }
}
