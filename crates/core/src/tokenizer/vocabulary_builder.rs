//! Builds a vocabulary from a corpus.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::config::{Cleaning, TokenizerConfig};
use super::encoding::Encoding;
use super::spelling::{collapse_repeated_letters, find_collapsed_word};
use super::vocabulary::Vocabulary;
use super::word_key::{WordKey, compute_key};

/// Which words of a corpus enter a vocabulary.
#[derive(Clone, Copy, Debug)]
pub struct VocabularyLimits {
    /// The greatest number of words to add.
    pub max_words: usize,
    /// The least number of occurrences of an added word.
    pub min_count: u32,
}

/// `base`, followed by the new words of `texts` in descending order of frequency.
pub fn extend_vocabulary(
    base: &Vocabulary,
    texts: &[&str],
    config: &TokenizerConfig,
    limits: VocabularyLimits,
) -> Vocabulary {
    let counts = count_words(texts, config);
    let get_count = |word: &[u8]| counts.get(word).copied().unwrap_or(0);
    let collapses_to_other_word = |word: &[u8]| {
        config.cleaning == Cleaning::Full
            && (find_collapsed_word(base, word).is_some()
                || collapse_repeated_letters(word).any(|spelling| get_count(&spelling) > get_count(word)))
    };
    let mut words: Vec<(&[u8], u32)> = counts.iter().map(|(word, &count)| (&**word, count)).collect();
    words.retain(|&(word, count)| {
        count >= limits.min_count && base.get_id(word).is_none() && !collapses_to_other_word(word)
    });
    words.par_sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
    let mut lines = base.lines().to_owned();
    for (word, _) in words.into_iter().take(limits.max_words) {
        lines.extend([&String::from_utf8_lossy(word), "\n"]);
    }
    Vocabulary::from_lines(lines)
}

fn count_words(texts: &[&str], config: &TokenizerConfig) -> HashMap<Box<[u8]>, u32> {
    let shard_size = texts.len().div_ceil(rayon::current_num_threads()).max(1);
    let count_shard = |texts: &[&str]| {
        let mut encoding = Encoding::default();
        let mut counts = HashMap::<WordKey, (u32, Box<[u8]>)>::default();
        for text in texts {
            encoding.split_text(text, config);
            let bytes = encoding.normalized.bytes();
            for range in encoding.normalized_ranges() {
                counts
                    .entry(compute_key(bytes, range.clone()))
                    .or_insert_with(|| (0, bytes[range].into()))
                    .0 += 1;
            }
        }
        counts
    };
    let mut total = HashMap::default();
    for counts in texts.par_chunks(shard_size).map(count_shard).collect::<Vec<_>>() {
        counts.into_values().for_each(|(count, word)| *total.entry(word).or_default() += count);
    }
    total
}
