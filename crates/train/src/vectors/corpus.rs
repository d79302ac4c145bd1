//! The text that vectors are learned from.

use std::cmp::Reverse;

use super::error::VectorsError;

/// Texts as token ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Corpus {
    /// The word of each id, in any order.
    pub words: Vec<String>,
    /// The ids of all texts, one text after another. Ids past the end of `words` are skipped.
    pub tokens: Vec<u32>,
    /// Where each text ends in `tokens`. Words of different texts are never neighbors.
    pub ends: Vec<usize>,
}

/// Precedes and follows each text in [`RankedCorpus::tokens`].
pub(super) const TEXT_SEPARATOR: u32 = u32::MAX;

/// A validated corpus with ids in descending order of frequency, without unknown words and texts of fewer than
/// two tokens.
pub(super) struct RankedCorpus {
    pub tokens: Vec<u32>,
    /// The count of each id, in descending order.
    pub counts: Vec<usize>,
    /// For each id of the [`Corpus`], its id here.
    pub ranks: Vec<u32>,
}

impl Corpus {
    pub(super) fn rank_words(&self) -> Result<RankedCorpus, VectorsError> {
        if !self.ends.is_sorted() || self.ends.last().copied().unwrap_or(0) != self.tokens.len() {
            return Err(VectorsError::TextEnds);
        }
        let max_token_count = self.tokens.len() + self.ends.len() + 1;
        u32::try_from(max_token_count).map_err(|_| VectorsError::TooMuchText)?;

        let mut tokens = Vec::with_capacity(max_token_count);
        let mut counts = vec![0; self.words.len()];
        tokens.push(TEXT_SEPARATOR);
        for (&start, &end) in [0].iter().chain(&self.ends).zip(&self.ends) {
            let text_start = tokens.len();
            tokens.extend(self.tokens[start..end].iter().filter(|&&id| (id as usize) < counts.len()));
            if tokens.len() - text_start < 2 {
                tokens.truncate(text_start);
                continue;
            }
            tokens[text_start..].iter().for_each(|&id| counts[id as usize] += 1);
            tokens.push(TEXT_SEPARATOR);
        }
        if tokens.len() == 1 {
            return Err(VectorsError::TooLittleText);
        }

        let mut order: Vec<usize> = (0..counts.len()).collect();
        order.sort_by_key(|&id| (Reverse(counts[id]), &self.words[id]));
        let mut ranks = vec![0; order.len()];
        for (&id, rank) in order.iter().zip(0..) {
            ranks[id] = rank;
        }
        for token in tokens.iter_mut().filter(|token| **token != TEXT_SEPARATOR) {
            *token = ranks[*token as usize];
        }
        let counts = order.iter().map(|&id| counts[id]).collect();
        Ok(RankedCorpus { tokens, counts, ranks })
    }
}
