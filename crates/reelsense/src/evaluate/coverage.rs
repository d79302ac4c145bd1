//! Accuracy against coverage: the effect of each minimum confidence.

use reelsense_core::Prediction;
use serde::Serialize;

const THRESHOLDS: [f32; 12] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];

/// The rows that keep their prediction under one minimum confidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CoveragePoint {
    /// The value for [`Model::with_min_confidence`](crate::Model::with_min_confidence).
    pub min_confidence: f32,
    /// The number of rows that keep their prediction.
    pub count: usize,
    /// Their share of all rows.
    pub coverage: f64,
    /// The share of them that is correct; for label sets, exactly.
    pub accuracy: f64,
}

/// One point for each threshold that declines more rows than the one before it, and keeps any. `is_correct` takes an
/// index into `predictions`.
pub(super) fn compute_coverage(
    predictions: &[Prediction],
    is_correct: impl Fn(usize) -> bool,
) -> Vec<CoveragePoint> {
    let predicted_rows = predictions.iter().enumerate().filter(|(_, prediction)| prediction.reason.is_none());
    let rows: Vec<(f32, bool)> = predicted_rows
        .filter_map(|(row, prediction)| Some((prediction.confidence?, is_correct(row))))
        .collect();
    let compute_point = |min_confidence: f32| {
        let kept_rows = rows.iter().filter(|(confidence, _)| *confidence >= min_confidence);
        let count = kept_rows.clone().count();
        let correct_count = kept_rows.filter(|(_, is_correct)| *is_correct).count();
        (count > 0).then(|| CoveragePoint {
            min_confidence,
            count,
            coverage: count as f64 / predictions.len() as f64,
            accuracy: correct_count as f64 / count as f64,
        })
    };
    let mut points: Vec<_> = THRESHOLDS.into_iter().filter_map(compute_point).collect();
    points.dedup_by_key(|point| point.count);
    points
}
