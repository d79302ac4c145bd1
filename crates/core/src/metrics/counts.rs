//! Precision, recall and F1 from counts.

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// `numerator / denominator`, or 0 if `denominator` is 0.
pub(super) fn compute_ratio(numerator: usize, denominator: usize) -> f64 {
    if denominator == 0 { 0.0 } else { numerator as f64 / denominator as f64 }
}

/// The arithmetic mean; `None` if `values` is empty.
pub(super) fn compute_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// How many items are true, predicted and both. An undefined ratio is 0.
///
/// Serializes as `count`, `precision`, `recall` and `f1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatchCounts {
    /// True positives plus false negatives.
    pub actual: usize,
    /// True positives plus false positives.
    pub predicted: usize,
    /// True positives.
    pub correct: usize,
}

impl MatchCounts {
    /// True positives over predicted positives.
    pub fn precision(self) -> f64 {
        compute_ratio(self.correct, self.predicted)
    }

    /// True positives over actual positives.
    pub fn recall(self) -> f64 {
        compute_ratio(self.correct, self.actual)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(self) -> f64 {
        compute_ratio(2 * self.correct, self.actual + self.predicted)
    }

    /// Whether the class occurs in the truth or the predictions, and so counts in macro averages.
    pub(super) fn is_present(self) -> bool {
        self.actual + self.predicted > 0
    }

    pub(super) fn sum(counts: &[Self]) -> Self {
        Self {
            actual: counts.iter().map(|class| class.actual).sum(),
            predicted: counts.iter().map(|class| class.predicted).sum(),
            correct: counts.iter().map(|class| class.correct).sum(),
        }
    }
}

impl Serialize for MatchCounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("MatchCounts", 4)?;
        fields.serialize_field("count", &self.actual)?;
        fields.serialize_field("precision", &self.precision())?;
        fields.serialize_field("recall", &self.recall())?;
        fields.serialize_field("f1", &self.f1())?;
        fields.end()
    }
}
