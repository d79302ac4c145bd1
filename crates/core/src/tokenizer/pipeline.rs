//! The tokenizer's stages, in order.

use rayon::prelude::*;

use super::batch::TokenBatch;
use super::config::{Cleaning, TokenizerConfig};
use super::encoding::Encoding;
use super::spelling::{SpellingIndex, find_collapsed_word, segment_word};
use super::subwords::split_subwords;
use super::vocabulary::{UNKNOWN_ID, Vocabulary};

/// Texts in one parallel task.
const TASK_TEXT_COUNT: usize = 1024;

/// Turns texts into token ids. Threads share one, and each has its own [`Encoding`].
pub struct Tokenizer {
    config: TokenizerConfig,
    vocabulary: Vocabulary,
    spelling_index: Box<SpellingIndex>,
}

impl Tokenizer {
    /// A tokenizer with these rules and words.
    pub fn new(config: TokenizerConfig, vocabulary: Vocabulary) -> Self {
        Self { config, vocabulary, spelling_index: Box::default() }
    }

    /// The rules.
    pub fn config(&self) -> &TokenizerConfig {
        &self.config
    }

    /// The words.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Replaces the contents of `encoding` with the tokens of `text`.
    pub fn encode(&self, text: &str, encoding: &mut Encoding) {
        encoding.split_text(text, &self.config);
        let resolve_unknown = |word: &[u8]| match self.config.cleaning {
            Cleaning::Full => find_collapsed_word(&self.vocabulary, word).unwrap_or(UNKNOWN_ID),
            Cleaning::Words => UNKNOWN_ID,
        };
        let Encoding { normalized, starts, ends, ids, .. } = encoding;
        self.vocabulary.look_up_tokens(normalized.bytes(), starts, ends, ids, resolve_unknown);
        if self.config.max_corrected_tokens.is_some_and(|limit| ids.len() <= limit)
            && ids.contains(&UNKNOWN_ID)
        {
            self.correct_unknown_words(encoding);
            encoding.truncate(self.config.max_tokens);
        }
        if self.config.subwords {
            self.split_unknown_words(encoding);
            encoding.truncate(self.config.max_tokens);
        }
    }

    /// Encodes on the current rayon pool.
    pub fn encode_batch(&self, texts: &[&str]) -> TokenBatch {
        let encode_task = |texts: &[&str]| {
            let mut encoding = Encoding::default();
            let mut batch = TokenBatch::default();
            for text in texts {
                self.encode(text, &mut encoding);
                batch.push(encoding.ids());
            }
            batch
        };
        let mut batch = TokenBatch::default();
        for part in texts.par_chunks(TASK_TEXT_COUNT).map(encode_task).collect::<Vec<_>>() {
            batch.append(&part);
        }
        batch
    }

    /// Replaces each unknown word by its subwords, if it has any.
    fn split_unknown_words(&self, encoding: &mut Encoding) {
        let Encoding { normalized, starts, ends, ids, .. } = encoding;
        let Some(first_unknown) = ids.iter().position(|&id| id == UNKNOWN_ID) else { return };
        // The new tokens are appended and the old ones then removed, which takes linear time and no other buffer.
        let old_tokens = first_unknown..ids.len();
        for index in old_tokens.clone() {
            let start = starts[index];
            let token_count = ids.len();
            if ids[index] == UNKNOWN_ID {
                let word = &normalized.bytes()[start as usize..ends[index] as usize];
                for (range, id) in split_subwords(&self.vocabulary, word) {
                    starts.push(start + range.start as u32);
                    ends.push(start + range.end as u32);
                    ids.push(id);
                }
            }
            if ids.len() == token_count {
                starts.push(start);
                ends.push(ends[index]);
                ids.push(ids[index]);
            }
        }
        for values in [starts, ends, ids] {
            values.drain(old_tokens.clone());
        }
    }

    /// Replaces each unknown word by its correction or, failing that, by its segments.
    fn correct_unknown_words(&self, encoding: &mut Encoding) {
        let Encoding { normalized, starts, ends, ids, corrected_indices } = encoding;
        let mut index = 0;
        while let Some(distance) = ids[index..].iter().position(|&id| id == UNKNOWN_ID) {
            index += distance;
            let start = starts[index];
            let word = &normalized.bytes()[start as usize..ends[index] as usize];
            let correction =
                self.spelling_index.find_correction(&self.vocabulary, word).map(|id| vec![(word.len(), id)]);
            let Some(segments) = correction.or_else(|| segment_word(&self.vocabulary, word)) else {
                index += 1;
                continue;
            };
            let segment_ends = segments.iter().map(|&(end, _)| start + end as u32);
            starts.splice(index + 1..index + 1, segment_ends.clone().take(segments.len() - 1));
            ends.splice(index..=index, segment_ends);
            ids.splice(index..=index, segments.iter().map(|&(_, id)| id));
            corrected_indices.extend(index..index + segments.len());
            index += segments.len();
        }
    }
}
