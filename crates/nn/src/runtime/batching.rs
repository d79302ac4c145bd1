//! Splits a batch into the groups of texts that one pass takes.

use std::ops::Range;

use crate::spec::budget::{CHUNK_TOKEN_COUNT, MAX_PASS_TEXT_COUNT};

/// Tokens in one pass, so that activations stay in the cache.
pub(crate) const PASS_TOKEN_COUNT: usize = 384;
/// The same for operators that need many texts to fill a matrix product.
pub(crate) const LARGE_PASS_TOKEN_COUNT: usize = 4096;
/// A shorter text counts as this many tokens, which bounds the memory of the vectors that follow pooling.
const MIN_TEXT_COST: usize = LARGE_PASS_TOKEN_COUNT / MAX_PASS_TEXT_COUNT;

/// Splits `texts` into ranges of about `token_count` tokens. A text longer than a chunk starts a new range.
pub(crate) fn split_batch<'a>(
    texts: &'a [&'a [u32]],
    token_count: usize,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let mut cost = 0;
        while end < texts.len()
            && cost < token_count
            && (end == start || texts[end].len() <= CHUNK_TOKEN_COUNT)
        {
            cost += texts[end].len().max(MIN_TEXT_COST);
            end += 1;
        }
        (start < end).then_some(start..end)
    })
}
