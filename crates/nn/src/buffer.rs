//! Storage: shared bytes, and reusable buffers that are aligned to cache lines.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use rayon::prelude::*;

use crate::kernels::memory::{CACHE_LINE_SIZE, prefer_huge_pages};

/// Bytes that outlive the tensors that point into them: a model file that was read or compiled in.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// A growable slice that starts on a cache line, so that no vector load straddles two. A large one is backed by
/// huge pages where the system allows it.
#[derive(Default, Debug)]
pub struct AlignedBuffer<T = f32> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> AlignedBuffer<T> {
    /// A buffer of `len` default values.
    pub fn zeros(len: usize) -> Self {
        let storage = vec![T::default(); len + CACHE_LINE_SIZE];
        prefer_huge_pages(&storage);
        let start = storage.as_ptr().align_offset(CACHE_LINE_SIZE).min(CACHE_LINE_SIZE);
        Self { storage, start, len }
    }

    /// Sets the length and keeps the contents. Added elements hold stale values.
    #[inline]
    pub fn resize(&mut self, len: usize) -> &mut [T] {
        self.reserve(len);
        self.len = len;
        self
    }

    /// Sets the length, and every element to its default.
    pub fn resize_zeroed(&mut self, len: usize) -> &mut [T] {
        self.resize(len).fill(T::default());
        self
    }

    /// Ensures a capacity of `len` elements. The system commits the memory only once it is written.
    #[inline]
    pub(crate) fn reserve(&mut self, len: usize) {
        if self.start + len > self.storage.len() {
            self.grow(len);
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let mut grown = Self::zeros(len.max(2 * self.len));
        grown[..self.len].copy_from_slice(self);
        grown.len = self.len;
        *self = grown;
    }

    pub(crate) fn spare_capacity(&self) -> &[T] {
        &self.storage[self.start + self.len..]
    }
}

impl<T: Copy + Default + Send + Sync> Clone for AlignedBuffer<T> {
    fn clone(&self) -> Self {
        /// Page faults cost more than the copy does, and threads can take them in parallel.
        const TASK_SIZE: usize = 1 << 20;
        let mut copy = Self::zeros(self.len);
        if self.len <= TASK_SIZE {
            copy.copy_from_slice(self);
        } else {
            let chunks = copy.par_chunks_mut(TASK_SIZE).zip(self.par_chunks(TASK_SIZE));
            chunks.for_each(|(destination, source)| destination.copy_from_slice(source));
        }
        copy
    }
}

impl<T> Deref for AlignedBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl<T> DerefMut for AlignedBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..self.start + self.len]
    }
}

/// The element range of `rows` in a row-major matrix of the given width.
#[inline(always)]
pub(crate) fn rows_range(rows: &Range<usize>, width: usize) -> Range<usize> {
    rows.start * width..rows.end * width
}

/// The element range of one row in a row-major matrix of the given width.
#[inline(always)]
pub(crate) fn row_range(row: usize, width: usize) -> Range<usize> {
    row * width..(row + 1) * width
}
