//! The results of a prediction.

/// One head's logits for a batch of texts.
#[derive(Clone, Debug, PartialEq)]
pub struct HeadLogits {
    /// `[row][output][class]`. There is one row for each text, or with token tags one for each token.
    pub values: Vec<f32>,
    /// The start of each text in `values`, and the end of the last.
    offsets: Vec<usize>,
    row_size: usize,
}

/// Consecutive rows of one head's logits for one text.
#[derive(Clone, Copy, Debug)]
pub struct LogitBlock<'a> {
    /// The index of the text in the batch.
    pub text_index: usize,
    /// The index of the head in the list of requested heads.
    pub head_index: usize,
    /// The index of the first row within the text.
    pub first_row: usize,
    /// `[row][output][class]`.
    pub logits: &'a [f32],
}

impl HeadLogits {
    /// Zeros for texts of the given row counts.
    pub(crate) fn new(row_size: usize, row_counts: impl Iterator<Item = usize>) -> Self {
        let mut offsets = vec![0];
        let mut end = 0;
        offsets.extend(row_counts.map(|row_count| {
            end += row_count * row_size;
            end
        }));
        Self { values: vec![0.0; end], offsets, row_size }
    }

    pub(crate) fn write_block(&mut self, block: LogitBlock) {
        let start = self.offsets[block.text_index] + block.first_row * self.row_size;
        self.values[start..][..block.logits.len()].copy_from_slice(block.logits);
    }

    /// The rows of one text.
    pub fn get_text(&self, text_index: usize) -> &[f32] {
        &self.values[self.offsets[text_index]..self.offsets[text_index + 1]]
    }
}
