//! Selects the part of a review that is quoted for a mention.

use std::ops::Range;

use super::analyzer::Mention;

/// A quote's offsets must fit a `u8`.
const MAX_QUOTE_BYTES: usize = 200;
/// Shorter quotes say little, and longer ones are slow to read.
const PREFERRED_QUOTE_BYTES: Range<usize> = 30..120;

/// A quote with such a word shows its sentiment plainly.
const MIN_CLEAR_CONTRIBUTION: f32 = 0.5;

/// The byte range of the sentence around `mentions[index]`, cut at spaces if it is too long, and its quality as an
/// example. The term must be shorter than [`MAX_QUOTE_BYTES`].
pub(super) fn find_excerpt(text: &str, mentions: &[Mention], index: usize) -> (Range<usize>, u8) {
    let mention = &mentions[index];
    let span = &mention.span;
    let bytes = text.as_bytes();
    // A full stop inside a number or an address has no space after it.
    let ends_sentence = |index: usize| match bytes[index] {
        b'\n' | b'\r' | b'<' | b'>' => true,
        b'.' | b'!' | b'?' => bytes.get(index + 1).is_none_or(|next| {
            next.is_ascii_whitespace()
                || (next.is_ascii_uppercase() && index > 0 && bytes[index - 1].is_ascii_lowercase())
                || *next == b'<'
        }),
        _ => false,
    };
    let margin = MAX_QUOTE_BYTES - span.len();
    let min_start = span.start.saturating_sub(margin);
    let max_end = text.len().min(span.end + margin);
    let mut start =
        (min_start..span.start).rfind(|&index| ends_sentence(index)).map_or(min_start, |index| index + 1);
    let terminator = (span.end..max_end).find(|&index| ends_sentence(index));
    let mut end =
        terminator.map_or(max_end, |index| index + usize::from(!matches!(bytes[index], b'<' | b'>')));

    let is_whole = end - start < MAX_QUOTE_BYTES;
    if !is_whole {
        let first = span.start - (span.start - start).min(margin / 2);
        let last = end.min(first + MAX_QUOTE_BYTES);
        if first > start || start == min_start && start > 0 {
            start = (first..span.start).find(|&index| bytes[index] == b' ').unwrap_or(span.start);
        }
        if last < end || end == max_end && end < text.len() {
            end = (span.end..last).rfind(|&index| bytes[index] == b' ').unwrap_or(span.end);
        }
    }
    let start = span.start - text[start..span.start].trim_start().len();
    let end = span.end + text[span.end..end].trim_end().len();

    let is_preferred = is_whole && PREFERRED_QUOTE_BYTES.contains(&(end - start));
    let is_clear = mention.opinion_candidates.iter().any(|word| word.contribution >= MIN_CLEAR_CONTRIBUTION);
    let neighbors = &mentions[index.saturating_sub(1)..mentions.len().min(index + 2)];
    let is_one_sided = neighbors
        .iter()
        .all(|other| other.sentiment == mention.sentiment || !(start..end).contains(&other.span.start));
    let bonus_count: u8 = [is_whole, is_preferred, is_clear, is_one_sided].map(u8::from).iter().sum();
    (start..end, (mention.confidence.clamp(0.0, 1.0) * 155.0) as u8 + 25 * bonus_count)
}
