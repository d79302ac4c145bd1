//! The overlapping chunks of a long text, whose activations need not all exist at once.
//!
//! Each token is *owned* by one chunk. A chunk's *window* adds a margin at each side that covers the receptive
//! field, so the rows that a chunk owns equal those of the whole text.

use std::ops::Range;

use crate::spec::budget::Budget;

/// Why a chunk is being computed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ChunkPhase {
    /// Operators that reduce a sequence merge this chunk into their output. The last sweep visits the chunks
    /// in order, and the first chunk restarts the merge.
    Merge,
    /// Activations are recomputed for a backward pass. Merged outputs stay as they are, and their gradient is
    /// reused for every chunk.
    Recompute,
}

#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    pub index: usize,
    pub phase: ChunkPhase,
    pub text_length: usize,
    size: usize,
    margin: usize,
}

impl Chunk {
    /// Returns the chunks of a text, in order.
    pub fn split_text(
        text_length: usize,
        budget: &Budget,
        phase: ChunkPhase,
    ) -> impl DoubleEndedIterator<Item = Self> + use<> {
        let size = budget.chunk_size();
        let margin = budget.chunk_margin();
        (0..text_length.div_ceil(size)).map(move |index| Self { index, phase, text_length, size, margin })
    }

    pub fn chunk_count(&self) -> usize {
        self.text_length.div_ceil(self.size)
    }

    pub fn previous(&self) -> Option<Self> {
        self.index.checked_sub(1).map(|index| Self { index, ..*self })
    }

    pub fn next(&self) -> Option<Self> {
        (self.index + 1 < self.chunk_count()).then_some(Self { index: self.index + 1, ..*self })
    }

    pub fn owned_tokens(&self) -> Range<usize> {
        self.index * self.size..self.text_length.min((self.index + 1) * self.size)
    }

    /// The tokens that the chunk reads.
    pub fn window(&self) -> Range<usize> {
        let owned = self.owned_tokens();
        owned.start.saturating_sub(self.margin)..self.text_length.min(owned.end + self.margin)
    }

    /// The owned rows, within the window, of a sequence of the given stride.
    pub fn get_owned_rows(&self, stride: usize) -> Range<usize> {
        let owned = self.owned_tokens();
        let window_start = self.window().start;
        (owned.start - window_start) / stride..(owned.end - window_start).div_ceil(stride)
    }
}
