//! Metrics for rows that have any number of classes.

use serde::Serialize;

use super::counts::{MatchCounts, compute_mean, compute_ratio};

/// The quality of multi-label predictions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MultiLabelMetrics {
    /// The number of rows.
    pub count: usize,
    /// The share of rows whose predicted set equals the true set.
    pub exact_match: f64,
    /// F1 over all pairs of a row and a class.
    pub micro_f1: f64,
    /// The mean F1 of the classes that occur in the truth or the predictions.
    pub macro_f1: f64,
    /// The counts of each class.
    pub per_class: Vec<MatchCounts>,
}

/// Compares each row's predicted classes with its true classes. Neither may repeat a class; order is irrelevant.
///
/// # Panics
/// If `truth` and `predictions` differ in length, or a class is `class_count` or more.
pub fn compute_multi_label_metrics(
    class_count: usize,
    truth: &[impl AsRef<[usize]>],
    predictions: &[impl AsRef<[usize]>],
) -> MultiLabelMetrics {
    assert_eq!(truth.len(), predictions.len(), "every row needs one prediction");
    let mut per_class = vec![MatchCounts::default(); class_count];
    let mut exact_match_count = 0;
    for (actual, predicted) in truth.iter().map(AsRef::as_ref).zip(predictions.iter().map(AsRef::as_ref)) {
        for &class in actual {
            per_class[class].actual += 1;
        }
        for &class in predicted {
            per_class[class].predicted += 1;
            per_class[class].correct += usize::from(actual.contains(&class));
        }
        let is_exact =
            actual.len() == predicted.len() && predicted.iter().all(|class| actual.contains(class));
        exact_match_count += usize::from(is_exact);
    }
    let f1_scores = per_class.iter().filter(|class| class.is_present()).map(|class| class.f1());
    MultiLabelMetrics {
        count: truth.len(),
        exact_match: compute_ratio(exact_match_count, truth.len()),
        micro_f1: MatchCounts::sum(&per_class).f1(),
        macro_f1: compute_mean(f1_scores).unwrap_or(0.0),
        per_class,
    }
}
