//! The training loop.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::negatives::AliasTable;
use super::pairs::{self, PairSampler};
use super::step;
use crate::vectors::blocks::{Block, CACHE_LINE_FLOATS, locate_word, randomize, train_diagonal};
use crate::vectors::corpus::{RankedCorpus, TEXT_SEPARATOR};
use crate::vectors::settings::Settings;

/// The learning rate decays linearly from this to zero.
const INITIAL_LEARNING_RATE: f32 = 0.05;

/// Above this probability of duplicate negatives, a batch's updates accumulate on one row and need a lower
/// rate.
const MAX_COLLISION_PROBABILITY: f32 = 0.02;

/// The most tokens that a thread takes in a round.
const MAX_CHUNK_TOKEN_COUNT: usize = 1 << 15;

/// A block needs this many words for its negative samples to be like those of the whole vocabulary.
const MIN_BLOCK_WORD_COUNT: usize = 1000;

/// The root mean square of a given initial vector.
const INITIAL_VECTOR_SCALE: f32 = 0.1;

/// Returns `[word][dim]`. `initial_rows` gives the id and the initial direction of some words. Such vectors are
/// already spread out, so a pair then takes one negative sample instead of five.
pub fn train<'a>(
    corpus: &RankedCorpus,
    settings: &Settings,
    initial_rows: impl Iterator<Item = (usize, &'a [f32])>,
    progress: &(dyn Fn(f32) + Sync),
) -> Vec<f32> {
    let vocabulary_size = corpus.counts.len();
    let dim = settings.dim;
    let block_count = rayon::current_num_threads().min(vocabulary_size / MIN_BLOCK_WORD_COUNT).max(1);
    let rows = vocabulary_size.div_ceil(block_count);
    let width = dim.next_multiple_of(CACHE_LINE_FLOATS);
    let mut rng = fastrand::Rng::with_seed(settings.seed);
    let mut words: Vec<_> = (0..block_count)
        .map(|_| Block::new(rows, width, |row| randomize(&mut row[..dim], &mut rng)))
        .collect();
    let mut is_pretrained = false;
    for (word, vector) in initial_rows {
        is_pretrained = true;
        let mean_square = vector.iter().map(|value| value * value).sum::<f32>() / dim as f32;
        let scale = INITIAL_VECTOR_SCALE / mean_square.sqrt().max(1e-9);
        let (block, row) = locate_word(word, block_count);
        words[block].row_mut(row).iter_mut().zip(vector).for_each(|(sum, value)| *sum += scale * value);
    }
    let mut contexts: Vec<_> = (0..block_count).map(|_| Block::new(rows, width, |_| ())).collect();
    let alias_tables: Vec<_> = (0..block_count)
        .map(|block| AliasTable::new(corpus.counts[block..].iter().step_by(block_count)))
        .collect();
    let collision_probability = alias_tables
        .iter()
        .map(|table| table.collision_probability)
        .fold(MAX_COLLISION_PROBABILITY, f32::max);
    let initial_rate = INITIAL_LEARNING_RATE * (MAX_COLLISION_PROBABILITY / collision_probability).sqrt();
    let subsampling_table = pairs::compute_subsampling_table(&corpus.counts, block_count);
    let mut samplers: Vec<_> =
        (0..block_count).map(|_| PairSampler::new(block_count, settings.window, rng.fork())).collect();

    // Files are often sorted, by label for one, so the texts are shuffled.
    let mut texts: Vec<&[u32]> = corpus
        .tokens
        .split(|&id| id == TEXT_SEPARATOR)
        .flat_map(|text| text.chunks(MAX_CHUNK_TOKEN_COUNT))
        .collect();
    let texts_per_thread = (MAX_CHUNK_TOKEN_COUNT * texts.len() / corpus.tokens.len())
        .min(texts.len() / block_count / 16)
        .max(1);
    let round_count = texts.len().div_ceil(block_count * texts_per_thread);
    let level = Level::new();
    for epoch in 0..settings.epochs {
        rng.shuffle(&mut texts);
        for (round, texts) in texts.chunks(block_count * texts_per_thread).enumerate() {
            let fraction_done = (epoch * round_count + round) as f32 / (settings.epochs * round_count) as f32;
            progress(fraction_done);
            samplers.par_iter_mut().enumerate().for_each(|(thread, sampler)| {
                sampler.sample(texts.iter().skip(thread).step_by(block_count).copied(), &subsampling_table);
            });
            let rate = initial_rate * (1.0 - fraction_done);
            for shift in 0..block_count {
                let seeds: Vec<u64> = (0..block_count).map(|_| rng.u64(..)).collect();
                train_diagonal(&mut words, &mut contexts, shift, |row, column, words, contexts| {
                    let mut rng = fastrand::Rng::with_seed(seeds[row]);
                    let mut sample_negative = || alias_tables[column].sample_negative(&mut rng);
                    for pairs in samplers.iter().map(|sampler| sampler.get_tile(row, column)) {
                        let sample = &mut sample_negative;
                        if is_pretrained {
                            dispatch!(level, simd => step::train_tile::<_, 1, 2>(simd, pairs, sample, rate, words, contexts));
                        } else {
                            dispatch!(level, simd => step::train_tile::<_, 5, 6>(simd, pairs, sample, rate, words, contexts));
                        }
                    }
                });
            }
        }
    }
    let rows = (0..vocabulary_size).map(|word| locate_word(word, block_count));
    rows.flat_map(|(block, row)| &words[block].row(row)[..dim]).copied().collect()
}
