//! The rows of a text that a global maximum reads.

use std::ops::Range;

use super::context::ForwardContext;

#[derive(Clone, Copy)]
pub(crate) struct PooledRows {
    /// Tokens for each row of the input.
    pub stride: usize,
    /// If set, only this many rows at each end of the text are read.
    pub edge_row_count: Option<usize>,
}

impl PooledRows {
    /// The nonempty ranges of `text` to read, in order. In a chunk, they are among the rows that it owns.
    pub fn select_ranges(
        self,
        context: &ForwardContext,
        text: &Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let owned = context.get_owned_rows(text, self.stride);
        let row_count = context.count_text_rows(text, self.stride);
        let rows_before_window = context.chunk.map_or(0, |chunk| chunk.window().start / self.stride);
        let convert_to_input_row =
            |row: usize| (text.start + row).saturating_sub(rows_before_window).clamp(owned.start, owned.end);
        let skipped = match self.edge_row_count.filter(|&count| count < row_count.div_ceil(2)) {
            Some(count) => convert_to_input_row(count)..convert_to_input_row(row_count - count),
            None => owned.end..owned.end,
        };
        [owned.start..skipped.start, skipped.end..owned.end].into_iter().filter(|rows| !rows.is_empty())
    }
}
