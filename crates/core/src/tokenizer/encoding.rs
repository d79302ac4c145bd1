//! One text's tokens, with their ids and offsets.

use std::ops::Range;

use super::config::TokenizerConfig;
use super::normalizer::NormalizedText;
use super::pre_tokenizer::split_tokens;

/// The result of [`Tokenizer::encode`](super::Tokenizer::encode). Reusing one avoids allocations.
#[derive(Default)]
pub struct Encoding {
    pub(super) normalized: NormalizedText,
    /// Each token's offsets in the normalized text.
    pub(super) starts: Vec<u32>,
    pub(super) ends: Vec<u32>,
    pub(super) ids: Vec<u32>,
    pub(super) corrected_indices: Vec<usize>,
}

impl Encoding {
    /// Normalizes and splits `text`. The tokens have no ids yet.
    pub fn split_text(&mut self, text: &str, config: &TokenizerConfig) {
        self.normalized.normalize(text, config.cleaning);
        split_tokens(self.normalized.bytes(), config.cleaning, &mut self.starts, &mut self.ends);
        self.ids.clear();
        self.corrected_indices.clear();
        self.truncate(config.max_tokens);
    }

    pub(super) fn truncate(&mut self, max_tokens: Option<usize>) {
        if let Some(max_tokens) = max_tokens {
            self.starts.truncate(max_tokens);
            self.ends.truncate(max_tokens);
            self.ids.truncate(max_tokens);
        }
    }

    pub(super) fn normalized_ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.starts.iter().zip(&self.ends).map(|(&start, &end)| start as usize..end as usize)
    }

    /// Each token's id.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The ascending indices of the tokens whose id comes from spelling correction.
    pub fn corrected_indices(&self) -> &[usize] {
        &self.corrected_indices
    }

    /// The normalized tokens, in UTF-8.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.normalized_ranges().map(|range| &self.normalized.bytes()[range])
    }

    /// Each normalized token's first byte and length.
    pub(crate) fn summarize_tokens(&self) -> impl Iterator<Item = (u8, usize)> {
        let bytes = self.normalized.bytes();
        self.normalized_ranges().map(|range| (bytes[range.start], range.end - range.start))
    }

    /// Each token's byte range in the source text.
    pub fn spans(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let mut edit_cursor = 0;
        self.normalized_ranges().map(move |range| self.normalized.find_source_range(range, &mut edit_cursor))
    }
}

/// Whether a normalized token is a word or a number, as opposed to punctuation or a symbol.
pub fn is_word(token: &[u8]) -> bool {
    match token {
        [first, ..] if first.is_ascii() => first.is_ascii_alphanumeric(),
        _ => str::from_utf8(token).is_ok_and(|token| token.starts_with(char::is_alphanumeric)),
    }
}
