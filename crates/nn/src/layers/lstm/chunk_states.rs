//! Carries one LSTM direction's state between the chunks of a long text.
//!
//! The input rows near a cut edge of a chunk's window differ from those of the whole text. The state is therefore
//! restored at the first exact row, from a copy that the neighboring chunk saved at the same token.

use crate::buffer::row_range;
use crate::runtime::chunk::Chunk;

/// The steps of one chunk before which the state is restored and saved.
#[derive(Clone, Copy, Default)]
pub(super) struct StateTransfer {
    /// A step, and the index of the state that it starts from.
    pub restore: Option<(usize, usize)>,
    /// A step, and the index to save its initial state at.
    pub save: Option<(usize, usize)>,
}

impl StateTransfer {
    /// `input_margin` is in tokens, and `stride` is that of the input.
    pub fn new(chunk: &Chunk, is_reversed: bool, input_margin: usize, stride: usize) -> Self {
        let window = chunk.window();
        let row_count = window.len().div_ceil(stride);
        // Returns the step of `chunk` whose initial state `target` restores; `None` if `target` starts from zeros.
        let find_step = |target: Chunk| {
            let edge = target.window();
            let step = if is_reversed {
                (edge.end < chunk.text_length)
                    .then(|| row_count - (edge.end - input_margin - window.start) / stride)
            } else {
                (edge.start > 0).then(|| (edge.start + input_margin - window.start) / stride)
            };
            step.map(|step| (step, target.index))
        };
        let successor = if is_reversed { chunk.previous() } else { chunk.next() };
        Self { restore: find_step(*chunk), save: successor.and_then(find_step) }
    }
}

/// The initial hidden and cell state of each chunk, `[chunk][hidden, cell][unit]`.
#[derive(Default)]
pub(super) struct ChunkStates(Vec<f32>);

impl ChunkStates {
    /// Restores or saves `hidden` and `cell`, if `transfer` says so for `step`.
    pub fn apply_transfer(
        &mut self,
        transfer: StateTransfer,
        step: usize,
        hidden: &mut [f32],
        cell: &mut [f32],
    ) {
        if let Some((_, index)) = transfer.restore.filter(|&(restore_step, _)| restore_step == step) {
            let (saved_hidden, saved_cell) = self.get_state(index, hidden.len());
            hidden.copy_from_slice(saved_hidden);
            cell.copy_from_slice(saved_cell);
        }
        if let Some((_, index)) = transfer.save.filter(|&(save_step, _)| save_step == step) {
            let (saved_hidden, saved_cell) = self.get_state(index, hidden.len());
            saved_hidden.copy_from_slice(hidden);
            saved_cell.copy_from_slice(cell);
        }
    }

    fn get_state(&mut self, index: usize, units: usize) -> (&mut [f32], &mut [f32]) {
        let range = row_range(index, 2 * units);
        self.0.resize(self.0.len().max(range.end), 0.0);
        self.0[range].split_at_mut(units)
    }
}
