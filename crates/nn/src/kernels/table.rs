//! Tables whose values are stored as `f32` or as bf16.

use super::cpu::Precision;
use super::memory::PrefetchQueue;
use super::simd::*;
use crate::buffer::AlignedBuffer;

/// A bf16 table's width is a multiple of this, so that every vector group holds whole pairs.
pub(super) const BF16_WIDTH_MULTIPLE: usize = 4 * LANES;

/// Two bf16 values. Of 32 consecutive values, pair `i` has value `i` in its low half and `i + 16` in its high half.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bf16Pair(u32);

// SAFETY: a transparent wrapper of `u32`.
unsafe impl bytemuck::Zeroable for Bf16Pair {}
// SAFETY: a transparent wrapper of `u32`.
unsafe impl bytemuck::Pod for Bf16Pair {}

/// A 32-bit element of a table.
pub(super) trait TableElement: bytemuck::Pod {
    /// The number of values in one element.
    const VALUE_COUNT: usize;

    /// Loads the `N` vectors at the start of `elements`. `cursor` gives only their length.
    fn load_group<S: Simd, const N: usize>(cursor: Cursor<S>, elements: &[Self]) -> [f32x16<S>; N];
}

impl TableElement for f32 {
    const VALUE_COUNT: usize = 1;

    #[inline(always)]
    fn load_group<S: Simd, const N: usize>(cursor: Cursor<S>, elements: &[Self]) -> [f32x16<S>; N] {
        Cursor { start: 0, ..cursor }.load_group(elements)
    }
}

impl TableElement for Bf16Pair {
    const VALUE_COUNT: usize = 2;

    #[inline(always)]
    fn load_group<S: Simd, const N: usize>(cursor: Cursor<S>, elements: &[Self]) -> [f32x16<S>; N] {
        let mut group = [cursor.splat(0.0); N];
        for index in 0..N / 2 {
            let pairs = Cursor { start: index * LANES, ..cursor }.load_u32(bytemuck::cast_slice(elements));
            group[2 * index] = f32x16::from_bits(pairs << 16);
            group[2 * index + 1] = f32x16::from_bits(pairs & 0xFFFF_0000);
        }
        group
    }
}

/// The number format of a table.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TableFormat {
    #[default]
    F32,
    /// Halves the cache footprint.
    Bf16,
}

impl TableFormat {
    /// Selects the format for the products of a convolution with `filter_count` filters.
    pub fn select(precision: Precision, filter_count: usize) -> Self {
        let allows_bf16 = precision == Precision::Int8 && filter_count.is_multiple_of(BF16_WIDTH_MULTIPLE);
        if allows_bf16 { Self::Bf16 } else { Self::F32 }
    }

    /// The number of 32-bit words that hold `value_count` values.
    #[inline]
    pub fn count_words(self, value_count: usize) -> usize {
        value_count >> usize::from(self == Self::Bf16)
    }
}

/// A table's elements.
#[derive(Clone, Copy)]
pub enum TableSlice<'a> {
    F32(&'a [f32]),
    Bf16(&'a [Bf16Pair]),
}

/// Some of a table's elements, to write.
pub enum TableSliceMut<'a> {
    F32(&'a mut [f32]),
    Bf16(&'a mut [Bf16Pair]),
}

impl<'a> TableSliceMut<'a> {
    /// Removes and returns the first `value_count` values.
    pub fn split_off(&mut self, value_count: usize) -> Self {
        match self {
            Self::F32(rest) => Self::F32(rest.split_off_mut(..value_count).expect("within the slice")),
            Self::Bf16(rest) => Self::Bf16(rest.split_off_mut(..value_count / 2).expect("within the slice")),
        }
    }

    /// Overwrites the slice with `values`.
    pub fn write_values(&mut self, values: &[f32]) {
        match self {
            Self::F32(elements) => elements.copy_from_slice(values),
            Self::Bf16(elements) => convert_to_bf16(values, elements),
        }
    }

    pub fn enqueue_write(&self, queue: &mut PrefetchQueue) {
        match self {
            Self::F32(elements) => queue.enqueue_write(elements),
            Self::Bf16(elements) => queue.enqueue_write(elements),
        }
    }
}

/// A growable table, `[row][width]`, whose row 0 is zero.
#[derive(Default)]
pub struct TableBuffer {
    words: AlignedBuffer<u32>,
    format: TableFormat,
    width: usize,
    row_count: usize,
}

impl TableBuffer {
    /// Leaves only row 0.
    pub fn reset(&mut self, format: TableFormat, width: usize) {
        self.format = format;
        self.width = width;
        self.row_count = 1;
        self.words.resize_zeroed(format.count_words(width));
    }

    /// Reserves `row_count` rows, but no more than `max_word_count` words.
    pub fn reserve_rows(&mut self, row_count: usize, max_word_count: usize) {
        self.words.reserve(row_count.saturating_mul(self.format.count_words(self.width)).min(max_word_count));
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// Resizes the table to `row_count` rows, and returns those from `first_row`.
    #[inline]
    pub fn resize_rows(&mut self, first_row: usize, row_count: usize) -> TableSliceMut<'_> {
        let row_size = self.format.count_words(self.width);
        self.row_count = row_count;
        let words = &mut self.words.resize(row_count * row_size)[first_row * row_size..];
        match self.format {
            TableFormat::F32 => TableSliceMut::F32(bytemuck::cast_slice_mut(words)),
            TableFormat::Bf16 => TableSliceMut::Bf16(bytemuck::cast_slice_mut(words)),
        }
    }

    #[inline]
    pub fn as_slice(&self) -> TableSlice<'_> {
        match self.format {
            TableFormat::F32 => TableSlice::F32(bytemuck::cast_slice(&self.words)),
            TableFormat::Bf16 => TableSlice::Bf16(bytemuck::cast_slice(&self.words)),
        }
    }

    #[inline]
    pub fn enqueue_rows(&self, rows: &[u32], queue: &mut PrefetchQueue) {
        queue.enqueue_rows(&self.words, self.format.count_words(self.width), rows);
    }

    /// Enqueues writes of up to `row_count` rows of the capacity after the last row.
    pub fn enqueue_spare_rows(&self, row_count: usize, queue: &mut PrefetchQueue) {
        let spare = self.words.spare_capacity();
        queue.enqueue_write(&spare[..spare.len().min(row_count * self.format.count_words(self.width))]);
    }
}

kernel! {
    /// Rounds `values` to bf16.
    fn convert_to_bf16<simd>(values: &[f32], pairs: &mut [Bf16Pair]) {
        let vectors = values.as_chunks::<LANES>().0;
        let words: &mut [u32] = bytemuck::cast_slice_mut(pairs);
        for (&[low, high], words) in vectors.as_chunks().0.iter().zip(words.as_chunks_mut().0) {
            let low = f32x16::load_array(simd, low).to_bits() + 0x8000;
            let high = f32x16::load_array(simd, high).to_bits() + 0x8000;
            (low >> 16 | high & 0xFFFF_0000).store_array(words);
        }
    }
}
