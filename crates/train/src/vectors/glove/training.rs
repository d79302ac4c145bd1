//! The training loop.

use fearless_simd::{Level, dispatch};

use super::counts;
use super::step::{self, Layout, Side};
use crate::vectors::blocks::{Block, locate_word, train_diagonal};
use crate::vectors::corpus::RankedCorpus;
use crate::vectors::settings::Settings;

/// Enough blocks that a tile's rows stay in a core's own cache, and that many cores have work.
const MIN_BLOCK_COUNT: usize = 64;

/// Counting takes about as long as this many epochs.
const COUNTING_EPOCHS: usize = 2;

/// Returns `[word][dim]`: the sum of each word's two vectors.
pub fn train(corpus: &RankedCorpus, settings: &Settings, progress: &(dyn Fn(f32) + Sync)) -> Vec<f32> {
    let vocabulary_size = corpus.counts.len();
    // `Cooccurrence` stores row indices in 16 bits.
    let block_count = MIN_BLOCK_COUNT.max(vocabulary_size.div_ceil(1 << 16)).min(vocabulary_size);
    let mut rng = fastrand::Rng::with_seed(settings.seed);
    let tiles = counts::count_tiles(corpus, settings.window, block_count, &mut rng);

    let layout = Layout::new(settings.dim);
    let [mut words, mut contexts] = [Side::Word, Side::Context].map(|side| -> Vec<Block> {
        (0..block_count)
            .map(|_| layout.create_block(side, vocabulary_size.div_ceil(block_count), &mut rng))
            .collect()
    });
    let level = Level::new();
    let mut shifts: Vec<usize> = (0..block_count).collect();
    for epoch in 0..settings.epochs {
        rng.shuffle(&mut shifts);
        for (shift_index, &shift) in shifts.iter().enumerate() {
            let epochs_done = (COUNTING_EPOCHS + epoch) as f32 + shift_index as f32 / block_count as f32;
            progress(epochs_done / (COUNTING_EPOCHS + settings.epochs) as f32);
            train_diagonal(&mut words, &mut contexts, shift, |row, column, words, contexts| {
                dispatch!(level, simd => step::train_tile(simd, &layout, &tiles[row][column], words, contexts));
            });
        }
    }
    (0..vocabulary_size)
        .map(|word| locate_word(word, block_count))
        .flat_map(|(block, row)| words[block].row(row)[..settings.dim].iter().zip(contexts[block].row(row)))
        .map(|(word, context)| word + context)
        .collect()
}
