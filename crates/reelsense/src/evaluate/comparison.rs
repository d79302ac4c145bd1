//! Compares the label and the prediction of single rows.

use reelsense_core::targets::LabelledSpan;
use serde::Serialize;
use serde_json::{Value, json};

use super::sets::{SetEvaluation, SetMetrics, get_spans, list_classes, list_predicted_spans};
use super::single_label::Evaluated;
use crate::data::Dataset;

/// One row's label beside its prediction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RowComparison<'a> {
    /// The row's number in the source.
    pub row: u64,
    /// The text.
    pub text: &'a str,
    /// The given label, list of labels or list of spans.
    pub label: Value,
    /// The prediction in the same form; null if the text was declined.
    pub prediction: Value,
    /// The prediction's confidence.
    pub confidence: Option<f32>,
    /// Why the text was declined.
    pub reason: Option<&'static str>,
    /// From 0 to 1: one minus the probability of the given label. For label sets, the largest such value over the
    /// decisions; for spans, one minus the row's F1. `None` if nothing was scored.
    pub disagreement: Option<f32>,
    /// Whether the prediction differs from the label.
    #[serde(skip)]
    pub is_mistake: bool,
}

pub(super) fn compare_classes<'a>(result: &Evaluated, data: &'a Dataset) -> Vec<RowComparison<'a>> {
    let rows = result.row_indices.iter().zip(&result.truth).zip(&result.predictions);
    rows.map(|((&index, &class), prediction)| RowComparison {
        row: data.rows[index],
        text: &data.texts[index],
        label: json!(result.get_label(class)),
        prediction: json!(prediction.label.map(|label| result.get_label(label))),
        confidence: prediction.confidence,
        reason: prediction.reason,
        disagreement: prediction.confidence.map(|_| 1.0 - prediction.scores.get(class).unwrap_or(&0.0)),
        is_mistake: prediction.label != Some(class),
    })
    .collect()
}

pub(super) fn compare_sets<'a>(result: &SetEvaluation, data: &'a Dataset) -> Vec<RowComparison<'a>> {
    let rows = result.row_indices.iter().zip(&result.truth).zip(&result.predictions);
    rows.map(|((&index, target), prediction)| {
        let text = data.texts[index].as_str();
        let (label, predicted, disagreement) = match result.metrics {
            SetMetrics::Labels(_) => {
                let format_labels =
                    |classes: &[usize]| classes.iter().map(|&class| json!(result.labels[class])).collect::<Value>();
                let classes = list_classes(target);
                let compute_error = |class: usize| {
                    let score = prediction.scores.get(class).unwrap_or(&0.0);
                    (f32::from(classes.contains(&class)) - score).abs()
                };
                let disagreement = (0..result.labels.len()).map(compute_error).fold(0.0, f32::max);
                let predicted = format_labels(prediction.label_set.as_deref().unwrap_or_default());
                (format_labels(&classes), predicted, prediction.confidence.map(|_| disagreement))
            }
            SetMetrics::Spans(_) => {
                let format_span = |&LabelledSpan { start, end, class }: &LabelledSpan| {
                    json!({"term": text[start..end], "start": start, "end": end, "label": result.labels[class]})
                };
                let expected = get_spans(target);
                let predicted = list_predicted_spans(prediction);
                let disagreement = prediction.spans.as_ref().map(|_| compute_span_error(expected, &predicted));
                let [label, predicted] = [expected, &predicted].map(|spans| spans.iter().map(format_span).collect());
                (label, predicted, disagreement)
            }
        };
        RowComparison {
            row: data.rows[index],
            text,
            is_mistake: label != predicted,
            label,
            prediction: if prediction.reason.is_some() { Value::Null } else { predicted },
            confidence: prediction.confidence,
            reason: prediction.reason,
            disagreement,
        }
    })
    .collect()
}

/// The share of the spans of both lists that the other list lacks. Each list is in text order.
fn compute_span_error(expected: &[LabelledSpan], predicted: &[LabelledSpan]) -> f32 {
    let is_expected = |span: &&LabelledSpan| {
        expected
            .binary_search_by_key(&span.start, |span| span.start)
            .is_ok_and(|index| expected[index] == **span)
    };
    let span_count = expected.len() + predicted.len();
    (span_count - 2 * predicted.iter().filter(is_expected).count()) as f32 / span_count.max(1) as f32
}
