//! A fixed-size hash table key for a word. Keys are never stored in a file.

use std::hash::BuildHasher;
use std::ops::Range;

/// Words of up to this many bytes are their own key, so that a lookup reads one cache line.
pub(super) const MAX_INLINE_LENGTH: usize = 12;

/// For each length, a mask of that many bytes.
const LENGTH_MASKS: [u128; MAX_INLINE_LENGTH + 1] = {
    let mut masks = [0; MAX_INLINE_LENGTH + 1];
    let mut length = 0;
    while length <= MAX_INLINE_LENGTH {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// The low 8 and the high 4 bytes.
pub(super) type WordKey = (u64, u32);

/// The key of `bytes[range]`. Where bytes follow the word, one load reads them too and masks them off.
#[inline(always)]
pub(super) fn compute_key(bytes: &[u8], range: Range<usize>) -> WordKey {
    match bytes[range.start..].first_chunk() {
        Some(chunk) if range.len() <= MAX_INLINE_LENGTH => compute_inline_key(chunk, range.len()),
        _ => compute_unpadded_key(&bytes[range]),
    }
}

#[inline(always)]
pub(super) fn compute_inline_key(chunk: &[u8; 16], length: usize) -> WordKey {
    let word = u128::from_le_bytes(*chunk) & LENGTH_MASKS[length];
    (word as u64, (word >> 64) as u32)
}

fn compute_unpadded_key(word: &[u8]) -> WordKey {
    if word.len() <= MAX_INLINE_LENGTH {
        let mut padded = [0; 16];
        padded[..word.len()].copy_from_slice(word);
        return compute_inline_key(&padded, word.len());
    }
    // A long word's key is a hash and its length, tagged with 0xFF, which UTF-8 never contains.
    (foldhash::quality::FixedState::default().hash_one(word), (word.len() as u32) << 8 | 0xFF)
}
