//! Converts between labelled spans and token tags, in the BIO scheme.
//!
//! Tag 0 is outside any span. For label `l`, tag `1 + 2l` begins a span and tag `2 + 2l` continues one.

use std::ops::Range;

use reelsense_nn::argmax;

use crate::prediction::Span;
use crate::targets::LabelledSpan;

/// The number of tags for `label_count` span labels.
pub fn count_tags(label_count: usize) -> usize {
    1 + 2 * label_count
}

/// The tag of each token. A token belongs to the first of the ordered `spans` that it overlaps.
pub fn encode_spans(
    spans: &[LabelledSpan],
    token_spans: impl Iterator<Item = Range<usize>>,
) -> Vec<Option<u16>> {
    let mut span_index = 0;
    let mut is_open = false;
    let encode_token = |token: Range<usize>| {
        while spans.get(span_index).is_some_and(|span| span.end <= token.start) {
            span_index += 1;
            is_open = false;
        }
        let Some(span) = spans.get(span_index).filter(|span| span.start < token.end) else { return Some(0) };
        let continues = std::mem::replace(&mut is_open, true);
        Some((1 + 2 * span.class) as u16 + u16::from(continues))
    };
    token_spans.map(encode_token).collect()
}

/// The spans for `probabilities`, `[token][tag]`. Boundaries are decided on sums over the labels, so that an
/// uncertain label neither drops nor splits a span.
pub fn decode_spans(probabilities: &[f32], label_count: usize, token_spans: &[Range<usize>]) -> Vec<Span> {
    let rows: Vec<&[f32]> = probabilities.chunks_exact(count_tags(label_count)).collect();
    let is_inside = |row: &[f32]| row[0] < 0.5;
    let continues_span = |row: &&&[f32]| {
        let continue_probability: f32 = row[2..].iter().step_by(2).sum();
        is_inside(row) && 2.0 * continue_probability > 1.0 - row[0]
    };
    let mut spans = Vec::new();
    let mut first = 0;
    while let Some(distance) = rows[first..].iter().position(|row| is_inside(row)) {
        first += distance;
        let end = first + 1 + rows[first + 1..].iter().take_while(continues_span).count();
        let sum_label =
            |label: usize| rows[first..end].iter().map(|row| row[1 + 2 * label] + row[2 + 2 * label]).sum();
        let totals: Vec<f32> = (0..label_count).map(sum_label).collect();
        let label = argmax(&totals);
        let confidence = (totals[label] / (end - first) as f32).min(1.0);
        spans.push(Span {
            start: token_spans[first].start,
            end: token_spans[end - 1].end,
            label,
            confidence,
        });
        first = end;
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjacent_spans_survive_a_round_trip() {
        let tokens = [0..3, 4..9, 10..12, 13..20, 20..21];
        let spans =
            [LabelledSpan { start: 5, end: 12, class: 1 }, LabelledSpan { start: 13, end: 20, class: 1 }];
        let tags = encode_spans(&spans, tokens.iter().cloned());
        assert_eq!(tags, [0, 3, 4, 3, 0].map(Some));
        let one_hot: Vec<f32> =
            tags.iter().flat_map(|&tag| (0..5).map(move |index| f32::from(tag == Some(index)))).collect();
        let decoded = decode_spans(&one_hot, 2, &tokens);
        assert_eq!(
            decoded.iter().map(|span| (span.start, span.end, span.label)).collect::<Vec<_>>(),
            [(4, 12, 1), (13, 20, 1)]
        );
    }

    #[test]
    fn an_uncertain_label_keeps_its_span() {
        let decoded = decode_spans(&[0.4, 0.25, 0.0, 0.35, 0.0], 2, std::slice::from_ref(&(2..6)));
        assert_eq!(decoded, [Span { start: 2, end: 6, label: 1, confidence: 0.35 }]);
    }
}
