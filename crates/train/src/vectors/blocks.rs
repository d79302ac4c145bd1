//! Parallel training without shared weights.
//!
//! Both methods learn from pairs of a word and a context, and a pair changes one row in each of two
//! tables. The tables are cut into blocks, and the pairs into tiles, one for each two blocks. Tiles that
//! share no block can be trained at once, so the result is exactly that of some fixed serial order.

#[cfg(test)]
use fearless_simd::Level;
use rayon::prelude::*;

/// The floats in a cache line, and in the widest vector register.
pub(super) const CACHE_LINE_FLOATS: usize = 16;

/// Rows of `width` floats, each starting on a cache line.
pub(super) struct Block {
    storage: Vec<f32>,
    start: usize,
    pub width: usize,
}

impl Block {
    /// `width` must be a multiple of [`CACHE_LINE_FLOATS`]. `fill` gets each row in turn, zeroed.
    pub fn new(rows: usize, width: usize, fill: impl FnMut(&mut [f32])) -> Self {
        let mut storage = vec![0.0f32; rows * width + CACHE_LINE_FLOATS];
        reelsense_nn::prefer_huge_pages(&storage);
        let start = storage.as_ptr().addr().wrapping_neg() / size_of::<f32>() % CACHE_LINE_FLOATS;
        storage.truncate(start + rows * width);
        storage[start..].chunks_exact_mut(width).for_each(fill);
        Self { storage, start, width }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.storage[self.start + row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.storage[self.start + row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..]
    }
}

/// Returns a word's block and its row there. `RankedCorpus` ids are sorted by frequency, so round-robin
/// assignment balances the blocks.
pub(super) fn locate_word(word: usize, block_count: usize) -> (usize, usize) {
    (word % block_count, word / block_count)
}

/// Trains one diagonal of tiles in parallel; the shifts from 0 to the number of blocks cover them all.
/// `train` gets a word block's index, a context block's index, and the two blocks.
pub(super) fn train_diagonal(
    words: &mut [Block],
    contexts: &mut [Block],
    shift: usize,
    train: impl Fn(usize, usize, &mut Block, &mut Block) + Sync,
) {
    let block_count = words.len();
    let (wrapped, leading) = contexts.split_at_mut(shift);
    let tiles = words.par_iter_mut().zip(leading.par_iter_mut().chain(wrapped)).enumerate();
    tiles.with_max_len(1).for_each(|(index, (words, contexts))| {
        train(index, (index + shift) % block_count, words, contexts);
    });
}

/// Random starting values, small enough that first products are near zero.
pub(super) fn randomize(vector: &mut [f32], rng: &mut fastrand::Rng) {
    let scale = 1.0 / vector.len() as f32;
    vector.fill_with(|| (rng.f32() - 0.5) * scale);
}

/// Every instruction set that this machine has.
#[cfg(test)]
pub(super) fn list_simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower_levels = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let lower_levels = [None];
    lower_levels.into_iter().flatten().chain([best, Level::baseline()]).collect()
}
