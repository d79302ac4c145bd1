//! Splits an unknown word into the vocabulary's subwords, as WordPiece does (Schuster and Nakajima, 2012).

use std::ops::Range;

use super::vocabulary::Vocabulary;

/// Starts a vocabulary entry that continues a word. No token can, because `#` is a token of its own.
pub const CONTINUATION_PREFIX: &str = "##";
/// The bytes of the longest subword, without [`CONTINUATION_PREFIX`].
pub const MAX_SUBWORD_LENGTH: usize = 16;
/// A word of more bytes is not split.
const MAX_WORD_LENGTH: usize = 64;

/// The byte range and id of each subword of `word`, greedily from the left. A character that starts none is skipped.
pub fn split_subwords(vocabulary: &Vocabulary, word: &[u8]) -> impl Iterator<Item = (Range<usize>, u32)> {
    const PREFIX_LENGTH: usize = CONTINUATION_PREFIX.len();
    let word = if word.len() <= MAX_WORD_LENGTH { word } else { &[] };
    let is_boundary = |&offset: &usize| word.get(offset).is_none_or(|byte| byte & 0xC0 != 0x80);
    let find_longest = move |start: usize| {
        let rest = &word[start..word.len().min(start + MAX_SUBWORD_LENGTH)];
        let mut key = [0; PREFIX_LENGTH + MAX_SUBWORD_LENGTH];
        key[..PREFIX_LENGTH].copy_from_slice(CONTINUATION_PREFIX.as_bytes());
        key[PREFIX_LENGTH..][..rest.len()].copy_from_slice(rest);
        let key_start = if start == 0 { PREFIX_LENGTH } else { 0 };
        (start + 1..=start + rest.len()).rev().filter(is_boundary).find_map(|end| {
            Some((start..end, vocabulary.get_id(&key[key_start..PREFIX_LENGTH + end - start])?))
        })
    };
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (range, id) = (offset..word.len()).filter(is_boundary).find_map(find_longest)?;
        offset = range.end;
        Some((range, id))
    })
}
