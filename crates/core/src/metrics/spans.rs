//! Exact-match metrics for labelled spans.

use serde::Serialize;

use super::counts::MatchCounts;
use crate::targets::LabelledSpan;

/// The quality of predicted spans.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpanMetrics {
    /// A span is correct if its offsets equal those of a true span.
    pub unlabelled: MatchCounts,
    /// A span is correct if its offsets and its class equal those of a true span.
    pub labelled: MatchCounts,
    /// `labelled` for each class.
    pub per_class: Vec<MatchCounts>,
}

/// Compares each row's predicted spans with its true spans. Within a row, neither may overlap.
///
/// # Panics
/// If `truth` and `predictions` differ in length, or a class is `class_count` or more.
pub fn compute_span_metrics(
    class_count: usize,
    truth: &[impl AsRef<[LabelledSpan]>],
    predictions: &[impl AsRef<[LabelledSpan]>],
) -> SpanMetrics {
    assert_eq!(truth.len(), predictions.len(), "every row needs one prediction");
    let mut per_class = vec![MatchCounts::default(); class_count];
    let mut offset_match_count = 0;
    for (actual, predicted) in truth.iter().map(AsRef::as_ref).zip(predictions.iter().map(AsRef::as_ref)) {
        for span in actual {
            per_class[span.class].actual += 1;
        }
        for span in predicted {
            let true_span = actual.iter().find(|other| other.start == span.start && other.end == span.end);
            offset_match_count += usize::from(true_span.is_some());
            per_class[span.class].predicted += 1;
            per_class[span.class].correct += usize::from(true_span == Some(span));
        }
    }
    let labelled = MatchCounts::sum(&per_class);
    SpanMetrics { unlabelled: MatchCounts { correct: offset_match_count, ..labelled }, labelled, per_class }
}
