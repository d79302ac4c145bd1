//! Finds the token boundaries of a normalized text, 64 bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::config::Cleaning;

/// Lists each token's start and end offset. `bytes` must end in at least 64 spaces.
pub(super) fn split_tokens(bytes: &[u8], cleaning: Cleaning, starts: &mut Vec<u32>, ends: &mut Vec<u32>) {
    starts.clear();
    ends.clear();
    dispatch!(Level::new(), simd => find_boundaries(simd, bytes, cleaning == Cleaning::Full, starts, ends));
    if cleaning == Cleaning::Words {
        let mut kept_count = 0;
        for token in 0..starts.len() {
            let start = starts[token];
            let end = ends[token];
            starts[kept_count] = start;
            ends[kept_count] = end;
            let first_character_length = bytes[start as usize].leading_ones().max(1);
            kept_count += usize::from(end - start > first_character_length);
        }
        starts.truncate(kept_count);
        ends.truncate(kept_count);
    }
}

#[inline(always)]
fn find_boundaries<S: Simd>(
    simd: S,
    bytes: &[u8],
    keeps_punctuation: bool,
    starts: &mut Vec<u32>,
    ends: &mut Vec<u32>,
) {
    let mut word_carry = 0;
    let mut punctuation_carry = 0;
    // Offsets are 32 bits, which is far more than the readers' limit on one text.
    for (block, base) in bytes.as_chunks::<64>().0.iter().zip((0..u32::MAX - 128).step_by(64)) {
        let block = u8x64::load_array_ref(simd, block);
        let word =
            ((block - b'a').simd_lt(26) | (block - b'0').simd_lt(10) | block.simd_ge(0x80)).to_bitmask();
        let punctuation = if keeps_punctuation { (block - b'!').simd_lt(94).to_bitmask() & !word } else { 0 };
        let after_word = word << 1 | word_carry;
        push_set_bits(word & !after_word | punctuation, base, starts);
        push_set_bits(after_word & !word | punctuation << 1 | punctuation_carry, base, ends);
        word_carry = word >> 63;
        punctuation_carry = punctuation >> 63;
    }
}

/// Appends `base` plus the index of each set bit. Writing fixed groups and truncating avoids a branch per bit.
#[inline(always)]
fn push_set_bits(mut bits: u64, base: u32, offsets: &mut Vec<u32>) {
    let end = offsets.len() + bits.count_ones() as usize;
    while bits != 0 {
        let mut group = [0; 20];
        for offset in &mut group {
            *offset = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        offsets.extend_from_slice(&group);
    }
    offsets.truncate(end);
}
