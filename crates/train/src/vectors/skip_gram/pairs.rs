//! Turns texts into pairs of neighboring words.

use crate::vectors::blocks::locate_word;

/// Words above about this relative frequency are subsampled.
const SUBSAMPLING_THRESHOLD: f64 = 1e-3;

/// A word and one of its neighbors, as rows in their blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Pair {
    pub word: u32,
    pub context: u32,
}

/// A word's block and row, and the probability that an occurrence of it is kept.
#[derive(Clone, Copy)]
pub(super) struct SubsamplingEntry {
    block: u32,
    row: u32,
    keep_probability: f32,
}

/// Returns each word's entry, with word2vec's subsampling formula.
pub(super) fn compute_subsampling_table(counts: &[usize], block_count: usize) -> Vec<SubsamplingEntry> {
    let threshold = SUBSAMPLING_THRESHOLD * counts.iter().sum::<usize>() as f64;
    let create_entry = |(word, &count): (usize, &usize)| {
        let (block, row) = locate_word(word, block_count);
        let ratio = threshold / count as f64;
        SubsamplingEntry {
            block: block as u32,
            row: row as u32,
            keep_probability: (ratio.sqrt() + ratio) as f32,
        }
    };
    counts.iter().enumerate().map(create_entry).collect()
}

/// One thread's pairs for a round. The alignment keeps two threads' samplers off one cache line.
#[repr(align(128))]
pub(super) struct PairSampler {
    /// `[word block][context block]`
    tiles: Vec<Vec<Pair>>,
    kept: Vec<SubsamplingEntry>,
    block_count: usize,
    window: usize,
    rng: fastrand::Rng,
}

impl PairSampler {
    pub fn new(block_count: usize, window: usize, rng: fastrand::Rng) -> Self {
        Self {
            tiles: vec![Vec::new(); block_count * block_count],
            kept: Vec::new(),
            block_count,
            window,
            rng,
        }
    }

    /// Replaces the pairs by those of `texts`. Each word gets a window of random radius, so that near neighbors
    /// count more.
    pub fn sample<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [u32]>,
        subsampling_table: &[SubsamplingEntry],
    ) {
        self.tiles.iter_mut().for_each(Vec::clear);
        for text in texts {
            self.kept.clear();
            self.kept.extend(text.iter().map(|&id| subsampling_table[id as usize]));
            // Branch-free subsampling, because a branch here would be mispredicted.
            let mut count = 0;
            for index in 0..self.kept.len() {
                let word = self.kept[index];
                self.kept[count] = word;
                count += usize::from(self.rng.f32() < word.keep_probability);
            }
            self.kept.truncate(count);
            for (index, center) in self.kept.iter().enumerate() {
                let radius = self.rng.usize(1..=self.window);
                let first = index.saturating_sub(radius);
                for neighbor in first..(index + radius).min(self.kept.len() - 1) {
                    let word = self.kept[neighbor + usize::from(neighbor >= index)];
                    let tile = word.block as usize * self.block_count + center.block as usize;
                    self.tiles[tile].push(Pair { word: word.row, context: center.row });
                }
            }
        }
    }

    pub fn get_tile(&self, word_block: usize, context_block: usize) -> &[Pair] {
        &self.tiles[word_block * self.block_count + context_block]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbors_are_paired_within_their_text_and_grouped_by_tile() {
        let mut sampler = PairSampler::new(2, 1, fastrand::Rng::with_seed(4));
        sampler.sample([&[0, 1, 3][..], &[4, 6]].into_iter(), &compute_subsampling_table(&[1; 2000], 2));
        let tile = |row, column| -> Vec<_> {
            sampler.get_tile(row, column).iter().map(|pair| (pair.word, pair.context)).collect()
        };
        assert_eq!(tile(0, 0), [(3, 2), (2, 3)]);
        assert_eq!((tile(0, 1), tile(1, 0)), (vec![(0, 0)], vec![(0, 0)]));
        assert_eq!(tile(1, 1), [(1, 0), (0, 1)]);
    }
}
