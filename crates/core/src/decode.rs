//! From logits to predictions.

use std::ops::Range;

use reelsense_nn::{HeadLogits, Task, argmax};

use crate::head::HeadConfig;
use crate::prediction::{Prediction, reasons};
use crate::tags::decode_spans;

/// The heads that a caller selected, and how to decode them.
#[derive(Clone)]
pub(crate) struct Decoder {
    /// The heads that the network must compute: the selected ones, then those that only a no-opinion rule reads.
    network_heads: Vec<usize>,
    /// One for each selected head.
    no_opinion_rules: Vec<Option<ResolvedRule>>,
    pub min_confidence: f32,
}

#[derive(Clone, Copy)]
struct ResolvedRule {
    /// An index into `network_heads`.
    position: usize,
    label: usize,
    threshold: f32,
}

impl Decoder {
    /// `selected` holds distinct indices into `heads`.
    pub fn new(heads: &[HeadConfig], selected: &[usize], min_confidence: f32) -> Self {
        let mut network_heads = selected.to_vec();
        let resolve_rule = |&head_index: &usize| {
            let rule = heads[head_index].no_opinion.as_ref()?;
            let (source, label) = rule.resolve(heads)?;
            if !network_heads.contains(&source) {
                network_heads.push(source);
            }
            let position = network_heads.iter().position(|&head| head == source)?;
            Some(ResolvedRule { position, label, threshold: rule.threshold })
        };
        let no_opinion_rules = selected.iter().map(resolve_rule).collect();
        Self { network_heads, no_opinion_rules, min_confidence }
    }

    pub fn network_heads(&self) -> &[usize] {
        &self.network_heads
    }

    pub fn selected_heads(&self) -> &[usize] {
        &self.network_heads[..self.no_opinion_rules.len()]
    }

    /// The prediction in which every selected head declines.
    pub fn decline(&self, reason: &'static str) -> Prediction {
        let other_heads = vec![Prediction::declined(reason); self.selected_heads().len() - 1];
        Prediction { other_heads, ..Prediction::declined(reason) }
    }

    /// `logits` has an entry for each of `network_heads`. Only token-tag heads read `token_spans`.
    pub fn decode_text(
        &self,
        heads: &[HeadConfig],
        logits: &[HeadLogits],
        text_index: usize,
        token_spans: &[Range<usize>],
        scratch: &mut Vec<f32>,
    ) -> Prediction {
        let mut decode_head = |position: usize| {
            let has_no_opinion = self.no_opinion_rules[position].is_some_and(|rule| {
                let source = &heads[self.network_heads[rule.position]];
                source.write_probabilities(logits[rule.position].get_text(text_index), scratch);
                scratch[rule.label] >= rule.threshold
            });
            let head = &heads[self.network_heads[position]];
            let scores = head.compute_probabilities(logits[position].get_text(text_index));
            let prediction = self.decode_probabilities(head, scores, token_spans);
            let reason = if has_no_opinion {
                reasons::NO_OPINION
            } else if prediction.confidence.is_some_and(|confidence| confidence < self.min_confidence) {
                reasons::LOW_CONFIDENCE
            } else {
                return prediction;
            };
            Prediction {
                confidence: prediction.confidence,
                scores: prediction.scores,
                ..Prediction::declined(reason)
            }
        };
        let mut prediction = decode_head(0);
        prediction.other_heads.extend((1..self.selected_heads().len()).map(decode_head));
        prediction
    }

    fn decode_probabilities(
        &self,
        head: &HeadConfig,
        scores: Vec<f32>,
        token_spans: &[Range<usize>],
    ) -> Prediction {
        if !scores.iter().all(|score| score.is_finite()) {
            return Prediction::declined(reasons::DAMAGED_MODEL);
        }
        match head.task {
            Task::SingleLabel | Task::Ordinal => {
                let label = argmax(&scores);
                Prediction {
                    label: Some(label),
                    confidence: Some(scores[label]),
                    scores,
                    ..Prediction::default()
                }
            }
            Task::MultiLabel => {
                let is_predicted = |&label: &usize| scores[label] >= head.get_threshold(label);
                let get_confidence =
                    |label| if is_predicted(&label) { scores[label] } else { 1.0 - scores[label] };
                Prediction {
                    label_set: Some((0..scores.len()).filter(is_predicted).collect()),
                    confidence: (0..scores.len()).map(get_confidence).reduce(f32::min),
                    scores,
                    ..Prediction::default()
                }
            }
            Task::TokenTags => {
                let mut spans = decode_spans(&scores, head.labels.len(), token_spans);
                spans.retain(|span| span.confidence >= self.min_confidence);
                Prediction { spans: Some(spans), ..Prediction::default() }
            }
        }
    }
}
