//! The character n-grams of a word.

use reelsense_core::tokenizer::CONTINUATION_PREFIX;

const MIN_NGRAM_LENGTH: usize = 2;
const MAX_NGRAM_LENGTH: usize = 5;
/// Later characters of a word are ignored.
const MAX_CHARACTER_COUNT: usize = 40;
/// Marks both ends of a word.
const BOUNDARY: char = ' ';

/// Calls `visit` with a hash of each n-gram of a vocabulary entry. If it returns false, the longer n-grams that start at
/// the same character are skipped.
pub(super) fn visit_character_ngrams(word: &str, mut visit: impl FnMut(u64) -> bool) {
    let continuation = word.strip_prefix(CONTINUATION_PREFIX);
    let mut buffer = [BOUNDARY; MAX_CHARACTER_COUNT + 2];
    let mut length = 2;
    for (slot, character) in
        buffer[1..=MAX_CHARACTER_COUNT].iter_mut().zip(continuation.unwrap_or(word).chars())
    {
        *slot = character;
        length += 1;
    }
    let characters = &buffer[usize::from(continuation.is_some())..length];
    for start in 0..characters.len() {
        let mut hash = 0u64;
        for (&character, ngram_length) in characters[start..].iter().zip(1..=MAX_NGRAM_LENGTH) {
            hash = (hash.rotate_left(23) ^ u64::from(character)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            if ngram_length >= MIN_NGRAM_LENGTH && !visit(hash) {
                break;
            }
        }
    }
}
