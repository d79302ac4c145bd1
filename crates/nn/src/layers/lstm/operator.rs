//! The LSTM's forward and backward pass.
//!
//! A step's input and the previous hidden state are concatenated into one row, so that a step is one matrix product.

use super::chunk_states::{ChunkStates, StateTransfer};
use super::schedule::Schedule;
use crate::buffer::{AlignedBuffer, row_range, rows_range};
use crate::kernels::epilogue::Epilogue;
use crate::kernels::lhs::PackedLhs;
use crate::kernels::lstm_gates::{StepBuffers, gates_backward, gates_forward};
use crate::kernels::matmul::{OuterProduct, multiply};
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::rhs::PackedRhs;
use crate::kernels::vector;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::runtime::weights::Cached;
use crate::spec::shape::LayerShapes;

/// The indices of one direction's parameters.
#[derive(Clone, Copy, Default)]
pub(super) struct DirectionParameters {
    pub input: usize,
    pub recurrent: usize,
    pub bias: usize,
    pub peepholes: Option<usize>,
}

#[derive(Default)]
struct Direction {
    parameters: DirectionParameters,
    /// The input and recurrent weights side by side, `[4 * units][input + units]`.
    joined_weights: AlignedBuffer,
    /// Their gradient, if `has_weight_gradient`.
    d_joined_weights: AlignedBuffer,
    has_weight_gradient: bool,
    forward_weights: Cached<PackedRhs>,
    backward_weights: Cached<PackedRhs>,
    /// This and `gates` are in the step-major layout. Without a backward pass they hold only the current step.
    joined_inputs: AlignedBuffer,
    gates: AlignedBuffer,
    /// A row of zeros for each text, then the step-major layout. Without a backward pass, two alternating steps.
    cells: AlignedBuffer,
    chunk_states: ChunkStates,
}

#[derive(Default)]
pub(super) struct LstmLayer {
    units: usize,
    input_width: usize,
    outputs_sequence: bool,
    input_margin: usize,
    stride: usize,
    /// Forward, then reversed.
    directions: Vec<Direction>,
    schedule: Schedule,
    lhs: PackedLhs,
    /// The hidden states of the active texts, or their gradients.
    hidden: AlignedBuffer,
    d_cells: AlignedBuffer,
    /// The gradients of the gates' pre-activations, for the steps not yet added to the weights' gradient.
    d_gates: AlignedBuffer,
    d_joined_inputs: AlignedBuffer,
    d_peepholes: AlignedBuffer,
    outer_product: OuterProduct,
}

impl LstmLayer {
    pub fn new(
        units: usize,
        shapes: &LayerShapes,
        directions: impl Iterator<Item = DirectionParameters>,
    ) -> Self {
        Self {
            units,
            input_width: shapes.input.width(),
            outputs_sequence: shapes.output.is_sequence(),
            input_margin: shapes.input_margin,
            stride: shapes.input.stride(),
            directions: directions
                .map(|parameters| Direction { parameters, ..Direction::default() })
                .collect(),
            ..Self::default()
        }
    }

    /// Whether a direction affects the output in this pass. Without `sequences`, a long text's output comes from
    /// the chunk in which the direction ends.
    fn writes_output(&self, context: &ForwardContext, is_reversed: bool) -> bool {
        self.outputs_sequence
            || context
                .chunk
                .is_none_or(|chunk| if is_reversed { chunk.previous() } else { chunk.next() }.is_none())
    }

    fn get_state_transfer(&self, context: &ForwardContext, is_reversed: bool) -> Option<StateTransfer> {
        context.chunk.map(|chunk| StateTransfer::new(chunk, is_reversed, self.input_margin, self.stride))
    }

    fn forward_direction(
        &mut self,
        context: &ForwardContext,
        direction_index: usize,
        x: &Ragged,
        y: &mut Ragged,
    ) {
        let is_reversed = direction_index == 1;
        let writes_output = self.writes_output(context, is_reversed);
        let transfer = self.get_state_transfer(context, is_reversed);
        let direction = &mut self.directions[direction_index];
        let weights = &context.weights;
        let units = self.units;
        let depth = x.width + units;
        let text_count = x.texts.len();
        let saves_activations = context.mode.saves_activations();

        let rhs = direction.forward_weights.get_or_update(weights, |rhs| {
            let input = weights.get_values(direction.parameters.input);
            let recurrent = weights.get_values(direction.parameters.recurrent);
            for (gate, joined) in
                direction.joined_weights.resize(4 * units * depth).chunks_exact_mut(depth).enumerate()
            {
                joined[..x.width].copy_from_slice(&input[row_range(gate, x.width)]);
                joined[x.width..].copy_from_slice(&recurrent[row_range(gate, units)]);
            }
            rhs.pack_transposed(weights.precision, &direction.joined_weights, 4 * units, depth);
        });
        let peepholes = direction.parameters.peepholes.map(|parameter| weights.get_values(parameter));
        let add_bias = Epilogue::Activate { bias: weights.get_values(direction.parameters.bias), slope: 1.0 };

        let saved_row_count = if saves_activations { x.row_count() } else { text_count };
        let all_inputs = direction.joined_inputs.resize(saved_row_count * depth);
        let all_gates = direction.gates.resize(saved_row_count * 4 * units);
        let all_cells = direction.cells.resize((text_count + saved_row_count) * units);
        all_cells[..text_count * units].fill(0.0);
        let hidden = self.hidden.resize_zeroed(text_count * units);
        let mut previous_cell_row = 0;
        for (step, rows) in self.schedule.steps.iter().enumerate() {
            let saved_rows = if saves_activations { rows.clone() } else { 0..rows.len() };
            let cell_row =
                if saves_activations { text_count + rows.start } else { text_count - previous_cell_row };
            if let Some(next_rows) = self.schedule.steps.get(step + 1).filter(|_| saves_activations) {
                PrefetchQueue::refill(|queue| {
                    queue.enqueue_write(&all_inputs[rows_range(next_rows, depth)]);
                    queue.enqueue_write(&all_gates[rows_range(next_rows, 4 * units)]);
                    queue.enqueue_write(&all_cells[text_count * units..][rows_range(next_rows, units)]);
                });
            }
            let cell_ranges =
                [previous_cell_row, cell_row].map(|first| rows_range(&(first..first + rows.len()), units));
            let [previous_cells, cells] =
                all_cells.get_disjoint_mut(cell_ranges).expect("two different steps");
            previous_cell_row = cell_row;
            if let Some(transfer) = transfer {
                direction.chunk_states.apply_transfer(transfer, step, hidden, previous_cells);
            }

            let get_active_rows =
                || self.schedule.get_rows(x, step, is_reversed, self.outputs_sequence).enumerate();
            let inputs = &mut all_inputs[rows_range(&saved_rows, depth)];
            for ((text, step_rows), joined) in get_active_rows().zip(inputs.chunks_exact_mut(depth)) {
                joined[..x.width].copy_from_slice(&x.values[row_range(step_rows.input, x.width)]);
                joined[x.width..].copy_from_slice(&hidden[row_range(text, units)]);
            }
            let gates = &mut all_gates[rows_range(&saved_rows, 4 * units)];
            self.lhs.pack_rows(weights.precision, inputs, depth);
            multiply(&mut self.lhs, 0..rows.len(), rhs, add_bias, gates);
            gates_forward(weights.precision, units, gates, peepholes, previous_cells, cells, hidden);
            for (text, step_rows) in get_active_rows() {
                if let Some(output_row) = step_rows.output.filter(|_| writes_output) {
                    let start = output_row * y.width + direction_index * units;
                    y.values[start..][..units].copy_from_slice(&hidden[row_range(text, units)]);
                }
            }
        }
    }

    fn backward_direction(
        &mut self,
        context: &ForwardContext,
        direction_index: usize,
        buffers: &mut BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let is_reversed = direction_index == 1;
        if !self.writes_output(context, is_reversed) {
            return;
        }
        // Backpropagation through a long text is truncated where a chunk's state was restored.
        let restore = self.get_state_transfer(context, is_reversed).and_then(|transfer| transfer.restore);
        let first_step = restore.map_or(0, |(step, _)| step);
        let BackwardBuffers { x, y, dy, dx } = buffers;
        let direction = &mut self.directions[direction_index];
        let parameters = direction.parameters;
        let weights = &context.weights;
        let units = self.units;
        let depth = x.width + units;
        let text_count = x.texts.len();
        let trains_weights = [parameters.input, parameters.recurrent]
            .iter()
            .any(|&parameter| sink.get_dense_gradient(context, parameter).is_some());

        let rhs = direction
            .backward_weights
            .get_or_update(weights, |rhs| rhs.pack(weights.precision, &direction.joined_weights, depth));
        let peepholes = parameters.peepholes.map(|parameter| weights.get_values(parameter));
        let d_peepholes = self.d_peepholes.resize_zeroed(3 * units);
        let d_cells = self.d_cells.resize_zeroed(text_count * units);
        let d_outputs = self.hidden.resize_zeroed(text_count * units);
        let block_row_count = OuterProduct::BLOCK_ROW_COUNT.max(text_count);
        let d_gates_block = self.d_gates.resize(block_row_count * 4 * units);
        // The block is filled from its end, which corresponds to this row of the step-major layout.
        let mut block_end = x.row_count();
        for (step, rows) in self.schedule.steps.iter().enumerate().skip(first_step).rev() {
            let get_active_rows =
                || self.schedule.get_rows(x, step, is_reversed, self.outputs_sequence).enumerate();
            for (text, step_rows) in get_active_rows() {
                if let Some(output_row) = step_rows.output {
                    let dy = &dy[output_row * y.width + direction_index * units..][..units];
                    vector::add_scaled(&mut d_outputs[row_range(text, units)], 1.0, dy);
                }
            }
            let previous_rows = step.checked_sub(1).map(|previous| &self.schedule.steps[previous]);
            let pending_d_gates =
                &mut d_gates_block[(block_row_count + rows.start - block_end) * 4 * units..];
            let d_gates = &mut pending_d_gates[..rows.len() * 4 * units];
            let step_buffers = StepBuffers {
                gates: &direction.gates[rows_range(rows, 4 * units)],
                previous_cells: &direction.cells
                    [previous_rows.map_or(0, |rows| text_count + rows.start) * units..],
                cells: &direction.cells[(text_count + rows.start) * units..],
                d_outputs,
                d_cells,
            };
            gates_backward(
                weights.precision,
                units,
                step_buffers,
                peepholes.zip(Some(&mut *d_peepholes)),
                d_gates,
            );
            self.lhs.pack_rows(weights.precision, d_gates, 4 * units);
            if let Some(previous_rows) = previous_rows {
                PrefetchQueue::refill(|queue| {
                    queue.enqueue_read(&direction.gates[rows_range(previous_rows, 4 * units)]);
                    queue.enqueue_read(&direction.cells[rows_range(previous_rows, units)]);
                    queue.enqueue_read(&direction.joined_inputs[rows_range(previous_rows, depth)]);
                });
            }
            let d_inputs = self.d_joined_inputs.resize(rows.len() * depth);
            multiply(&mut self.lhs, 0..rows.len(), rhs, Epilogue::Store, d_inputs);
            for ((text, step_rows), d_joined) in get_active_rows().zip(d_inputs.chunks_exact(depth)) {
                vector::add_scaled(&mut dx[row_range(step_rows.input, x.width)], 1.0, &d_joined[..x.width]);
                d_outputs[row_range(text, units)].copy_from_slice(&d_joined[x.width..]);
            }

            if previous_rows.is_some_and(|rows| block_end - rows.start <= block_row_count) {
                continue;
            }
            if trains_weights {
                if !std::mem::replace(&mut direction.has_weight_gradient, true) {
                    direction.d_joined_weights.resize_zeroed(direction.joined_weights.len());
                }
                let inputs = &direction.joined_inputs[rows_range(&(rows.start..block_end), depth)];
                self.outer_product.accumulate(
                    weights.precision,
                    pending_d_gates,
                    4 * units,
                    inputs,
                    &mut direction.d_joined_weights,
                );
            }
            if let Some(d_bias) = sink.get_dense_gradient(context, parameters.bias) {
                vector::add_rows(d_bias, pending_d_gates);
            }
            block_end = rows.start;
        }
        if let Some(gradient) =
            parameters.peepholes.and_then(|parameter| sink.get_dense_gradient(context, parameter))
        {
            vector::add_scaled(gradient, 1.0, d_peepholes);
        }
    }
}

impl Operator for LstmLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        let width = self.units * self.directions.len();
        y.reshape(width, x.lengths().map(|length| if self.outputs_sequence { length } else { 1 }));
        if !self.outputs_sequence && context.chunk.is_none() {
            // No step writes the output of an empty text.
            y.values.fill(0.0);
        }
        self.schedule.rebuild(x);
        for direction_index in 0..self.directions.len() {
            self.forward_direction(context, direction_index, x, y);
        }
    }

    fn backward(&mut self, context: &ForwardContext, mut buffers: BackwardBuffers, sink: &mut GradientSink) {
        buffers.dx.fill(0.0);
        for direction_index in 0..self.directions.len() {
            self.backward_direction(context, direction_index, &mut buffers, sink);
        }
    }

    fn flush_gradients(&mut self, context: &ForwardContext, sink: &mut GradientSink) {
        let depth = self.input_width + self.units;
        for direction in &mut self.directions {
            if !std::mem::take(&mut direction.has_weight_gradient) {
                continue;
            }
            let DirectionParameters { input, recurrent, .. } = direction.parameters;
            for (parameter, columns) in [(input, 0..self.input_width), (recurrent, self.input_width..depth)] {
                let Some(gradient) = sink.get_dense_gradient(context, parameter) else { continue };
                for (row, joined) in gradient
                    .chunks_exact_mut(columns.len())
                    .zip(direction.d_joined_weights.chunks_exact(depth))
                {
                    row.copy_from_slice(&joined[columns.clone()]);
                }
            }
        }
    }

    fn prefers_large_passes(&self) -> bool {
        true
    }
}
