//! Activations without padding.

use std::ops::Range;

use crate::buffer::{AlignedBuffer, rows_range};

/// The activations of several texts, `[row][width]`, one text after another.
#[derive(Default)]
pub(crate) struct Ragged {
    pub values: AlignedBuffer,
    pub width: usize,
    /// Each text's rows.
    pub texts: Vec<Range<usize>>,
}

impl Ragged {
    /// Lays out texts of the given lengths. The values are kept, and added ones are stale.
    pub fn reshape(&mut self, width: usize, lengths: impl Iterator<Item = usize>) {
        let mut row_count = 0;
        self.texts.clear();
        self.texts.extend(lengths.map(|length| {
            row_count += length;
            row_count - length..row_count
        }));
        self.width = width;
        self.values.resize(row_count * width);
    }

    /// Lays out one row for each text.
    pub fn reshape_to_vectors(&mut self, width: usize, text_count: usize) {
        self.reshape(width, std::iter::repeat_n(1, text_count));
    }

    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.texts.iter().map(Range::len)
    }

    pub fn row_count(&self) -> usize {
        self.texts.last().map_or(0, |text| text.end)
    }

    #[inline]
    pub fn get_rows(&self, rows: &Range<usize>) -> &[f32] {
        &self.values[rows_range(rows, self.width)]
    }
}
