//! The probe's vocabulary, which also has words that no training text does.

use std::cmp::Reverse;

use foldhash::HashMap;
use reelsense_core::tokenizer::{
    CONTINUATION_PREFIX, Encoding, MAX_SUBWORD_LENGTH, TokenizerConfig, Vocabulary, VocabularyLimits,
    extend_vocabulary,
};

use super::general_vectors::GENERAL_VECTORS;

/// Texts are English if at least this share of their words has a general vector. German has about 0.5.
const MIN_ENGLISH_COVERAGE: f32 = 0.7;
/// The number of texts on which that is measured.
const COVERAGE_TEXT_COUNT: usize = 500;
/// The bytes of the quantized word table, which has a row for each word.
const WORD_TABLE_SIZE: usize = 6_500_000;
/// The vocabulary may always have this many words, which leaves room for all the general vectors' word pieces.
const MIN_WORD_COUNT: usize = 40_000;
/// The most words that the table's size does not leave to the general vectors or to affixes.
const RESERVED_WORD_COUNT: usize = 29_000;
const MAX_AFFIX_COUNT: usize = 60_000;
/// In characters.
const MIN_AFFIX_LENGTH: usize = 3;

pub(crate) fn is_english(texts: &[&str], config: &TokenizerConfig) -> bool {
    let mut encoding = Encoding::default();
    let mut word_count = 0;
    let mut covered_count = 0;
    for text in texts.iter().step_by(texts.len().div_ceil(COVERAGE_TEXT_COUNT)) {
        encoding.split_text(text, config);
        let is_alphabetic = |token: &&[u8]| {
            str::from_utf8(token).is_ok_and(|token| {
                token.starts_with(char::is_alphabetic) && !token.contains(char::is_numeric)
            })
        };
        for word in encoding.tokens().filter(is_alphabetic) {
            word_count += 1;
            covered_count += usize::from(GENERAL_VECTORS.vocabulary.get_id(word).is_some());
        }
    }
    covered_count as f32 > MIN_ENGLISH_COVERAGE * word_count as f32
}

/// The words of `base`, those of `texts`, and then entries for reading unseen words: the general vectors' words with
/// `has_vectors`, and otherwise the affixes of the seen ones. Each has a row of `row_width` weights in the model.
pub(super) fn build_vocabulary(
    base: &Vocabulary,
    texts: &[&str],
    config: &TokenizerConfig,
    limits: VocabularyLimits,
    row_width: usize,
    has_vectors: bool,
) -> Vocabulary {
    let max_word_count = (WORD_TABLE_SIZE / row_width).max(MIN_WORD_COUNT);
    let max_words = limits.max_words.min(max_word_count - RESERVED_WORD_COUNT);
    let seen = extend_vocabulary(base, texts, config, VocabularyLimits { max_words, ..limits });
    let affixes = if has_vectors { Vec::new() } else { list_affixes(&seen) };
    let general_words = has_vectors.then(|| GENERAL_VECTORS.vocabulary.words()).into_iter().flatten();
    let new_words = general_words
        .chain(affixes.iter().map(String::as_str))
        .filter(|word| seen.get_id(word.as_bytes()).is_none());
    let mut lines = seen.lines().to_owned();
    lines.extend(
        new_words.take(max_word_count.saturating_sub(seen.word_count())).flat_map(|word| [word, "\n"]),
    );
    Vocabulary::from_lines(lines)
}

/// The prefixes and suffixes that most words have, as subwords. A prefix may also continue a word, as in a compound.
fn list_affixes(vocabulary: &Vocabulary) -> Vec<String> {
    // The key's flag is whether the affix continues a word.
    let mut counts = HashMap::<(&str, bool), u32>::default();
    for word in vocabulary.words() {
        for offset in word.char_indices().map(|(offset, _)| offset).chain([word.len()]).skip(1) {
            let (prefix, suffix) = word.split_at(offset);
            for key in [(prefix, false), (prefix, true), (suffix, true)] {
                if key.0.len() <= MAX_SUBWORD_LENGTH && key.0.chars().nth(MIN_AFFIX_LENGTH - 1).is_some() {
                    *counts.entry(key).or_default() += 1;
                }
            }
        }
    }
    let mut affixes: Vec<_> =
        counts.into_iter().map(|(key, count)| (Reverse(count), key.0.len(), key)).collect();
    if affixes.len() > MAX_AFFIX_COUNT {
        affixes.select_nth_unstable(MAX_AFFIX_COUNT);
        affixes.truncate(MAX_AFFIX_COUNT);
    }
    affixes.sort_unstable();
    let format_affix = |(_, _, (affix, is_continuation)): (_, _, (&str, bool))| {
        [if is_continuation { CONTINUATION_PREFIX } else { "" }, affix].concat()
    };
    affixes.into_iter().map(format_affix).collect()
}
