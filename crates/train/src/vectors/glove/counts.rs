//! Co-occurrence counts, in which two words `d` apart add `1 / d`.
//!
//! An index of where each word occurs lets one row of the matrix be counted at a time, in a dense array
//! that stays in the cache. Nothing is hashed or sorted.

use rayon::prelude::*;

use crate::vectors::blocks::locate_word;
use crate::vectors::corpus::{RankedCorpus, TEXT_SEPARATOR};

/// The count from which a pair has full weight. The paper's 100 is for billions of tokens.
const X_MAX: f32 = 10.0;

/// A word and a context that occur together.
#[derive(Clone, Copy)]
pub(super) struct Cooccurrence {
    /// The word's row in its block.
    pub word: u16,
    /// The context's row in its block.
    pub context: u16,
    pub log_count: f32,
    /// `f(X) = min(1, X / X_MAX)^¾`
    pub weight: f32,
}

impl Cooccurrence {
    pub fn new(word: usize, context: usize, count: f32) -> Self {
        let root = (count / X_MAX).min(1.0).sqrt();
        Self { word: word as u16, context: context as u16, log_count: count.ln(), weight: root * root.sqrt() }
    }
}

/// The cells of each tile in random order, as `[word block][context block]`.
pub(super) fn count_tiles(
    text: &RankedCorpus,
    window: usize,
    block_count: usize,
    rng: &mut fastrand::Rng,
) -> Vec<Vec<Vec<Cooccurrence>>> {
    let mut positions: Vec<Vec<u32>> = text.counts.iter().map(|&count| Vec::with_capacity(count)).collect();
    for (position, &word) in text.tokens.iter().enumerate().filter(|&(_, &word)| word != TEXT_SEPARATOR) {
        positions[word as usize].push(position as u32);
    }
    let distance_weights: Vec<f64> = (1..=window).map(|distance| 1.0 / distance as f64).collect();
    let rngs: Vec<_> = (0..block_count).map(|_| rng.fork()).collect();

    let count_block = |(block, mut rng): (usize, fastrand::Rng)| {
        let mut tiles = vec![Vec::new(); block_count];
        let mut row = RowAccumulator::new(positions.len());
        for (word, positions) in positions[block..].iter().step_by(block_count).enumerate() {
            for &position in positions {
                let (before, after) = text.tokens.split_at(position as usize);
                row.add(before.iter().rev(), &distance_weights);
                row.add(after[1..].iter(), &distance_weights);
            }
            row.drain(|context, count| {
                let (tile, context) = locate_word(context, block_count);
                tiles[tile].push(Cooccurrence::new(word, context, count));
            });
        }
        for tile in &mut tiles {
            tile.shrink_to_fit();
            rng.shuffle(tile);
        }
        tiles
    };
    rngs.into_par_iter().enumerate().with_max_len(1).map(count_block).collect()
}

/// One word's counts.
struct RowAccumulator {
    counts: Vec<f64>,
    /// The first `context_count` entries are the contexts whose count is not zero.
    contexts: Vec<u32>,
    context_count: usize,
}

impl RowAccumulator {
    fn new(vocabulary_size: usize) -> Self {
        Self { counts: vec![0.0; vocabulary_size], contexts: vec![0; vocabulary_size + 1], context_count: 0 }
    }

    /// Counts the neighbors on one side, nearest first.
    fn add<'a>(&mut self, neighbors: impl Iterator<Item = &'a u32>, distance_weights: &[f64]) {
        for (&context, weight) in
            neighbors.zip(distance_weights).take_while(|&(&context, _)| context != TEXT_SEPARATOR)
        {
            let count = &mut self.counts[context as usize];
            // Stores unconditionally, because a branch here would be mispredicted.
            self.contexts[self.context_count] = context;
            self.context_count += usize::from(*count == 0.0);
            *count += weight;
        }
    }

    fn drain(&mut self, mut visit: impl FnMut(usize, f32)) {
        for &context in &self.contexts[..std::mem::take(&mut self.context_count)] {
            visit(context as usize, std::mem::take(&mut self.counts[context as usize]) as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::vectors::corpus::Corpus;

    #[test]
    fn cooccurrences_match_reference_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        let vocabulary_size = 23;
        let window = 4;
        let block_count = 5;
        let mut corpus = Corpus { words: vec![String::new(); vocabulary_size], ..Corpus::default() };
        let mut expected = BTreeMap::new();
        for length in 0..60 {
            let text: Vec<usize> = (0..length).map(|_| rng.usize(..30).min(rng.usize(..30))).collect();
            corpus.tokens.extend(text.iter().map(|&id| id as u32));
            corpus.ends.push(corpus.tokens.len());
            let known: Vec<_> = text.into_iter().filter(|&id| id < vocabulary_size).collect();
            for (i, &word) in known.iter().enumerate() {
                for (j, &context) in known.iter().enumerate() {
                    if (1..=window).contains(&i.abs_diff(j)) {
                        *expected.entry((word, context)).or_insert(0.0) += 1.0 / i.abs_diff(j) as f32;
                    }
                }
            }
        }
        let text = corpus.rank_words().unwrap();
        let get_id = |rank: usize| text.ranks.iter().position(|&other| other as usize == rank).unwrap();
        let tiles = count_tiles(&text, window, block_count, &mut rng);
        for (index, tile) in tiles.iter().flatten().enumerate() {
            for cell in tile {
                let word = cell.word as usize * block_count + index / block_count;
                let context = cell.context as usize * block_count + index % block_count;
                let count: f32 = expected.remove(&(get_id(word), get_id(context))).unwrap();
                assert!((cell.log_count - count.ln()).abs() < 1e-5);
                assert!((cell.weight - (count / X_MAX).powf(0.75).min(1.0)).abs() < 1e-5);
            }
        }
        assert!(expected.is_empty());
    }
}
