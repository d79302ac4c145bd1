//! Metrics for rows that have exactly one class.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::calibration::{self, CalibrationBin, argmax};
use super::counts::{MatchCounts, compute_mean, compute_ratio};
use super::interval::wilson_interval;
use super::roc;

/// The prediction for one text.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a> {
    /// The index of the predicted label, or `None` if the model declined the text.
    pub label: Option<usize>,
    /// The probability of each label; empty where nothing was scored.
    pub scores: &'a [f32],
}

/// The one-against-rest metrics of a class. An undefined ratio is 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassMetrics {
    /// The name of the class.
    pub label: String,
    /// The rows that belong to the class.
    pub count: usize,
    /// Those of them that got no prediction.
    pub declined: usize,
    /// The share of this class's predictions that are correct.
    pub precision: f64,
    /// The share of this class's rows that were predicted as such.
    pub recall: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
    /// The area under the ROC curve; `None` unless scored rows lie both in and outside the class.
    pub roc_auc: Option<f64>,
    /// The corners of the ROC curve as `[false positive rate, true positive rate]`.
    #[serde(skip)]
    pub roc_curve: Vec<[f64; 2]>,
}

/// The quality of a set of predictions. All metrics are fractions.
///
/// With two classes, precision, recall, F1 and ROC AUC are those of the positive class. With more, they
/// are unweighted means over the classes that occur in the truth or the predictions.
///
/// A row with no prediction, or of a class that the model lacks, counts as wrong. ROC AUC and calibration are
/// computed from the scores, so they cover every scored row, including declined ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The number of rows.
    pub count: usize,
    /// The rows that got no prediction.
    pub declined: usize,
    /// The share of all rows that were predicted correctly.
    pub accuracy: f64,
    /// The 95% Wilson interval of the accuracy.
    pub accuracy_interval: [f64; 2],
    /// The accuracy if each declined row that has scores is assigned its most probable class.
    #[serde(default)]
    pub accuracy_by_likelier_side: f64,
    /// True positives over predicted positives.
    pub precision: f64,
    /// True positives over actual positives.
    pub recall: f64,
    /// The harmonic mean of a class's precision and recall.
    pub f1: f64,
    /// The area under the ROC curve, each class against the rest; `None` if only one class was scored.
    pub roc_auc: Option<f64>,
    /// The expected calibration error of the top score, in 15 equal bins; `None` if nothing was scored.
    pub ece: Option<f64>,
    /// The class names, in the order of `confusion` and `per_class`.
    pub labels: Vec<String>,
    /// The class whose metrics are reported; `None` where they are means over the classes.
    pub positive: Option<String>,
    /// Row counts as `[true class][predicted class]`, without declined rows and classes that the model lacks.
    pub confusion: Vec<Vec<usize>>,
    /// The metrics of each class.
    pub per_class: Vec<ClassMetrics>,
    /// The non-empty confidence bins, from least to most confident.
    #[serde(skip)]
    pub calibration: Vec<CalibrationBin>,
}

/// An off-diagonal cell of the confusion matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConfusedPair {
    /// The true class.
    pub actual: usize,
    /// The predicted class.
    pub predicted: usize,
    /// The number of rows.
    pub count: usize,
}

impl Evaluation {
    /// Compares `outcomes` with `truth`, row by row. Classes are indices into `labels`; a true class of
    /// `labels.len()` or more is one that the model lacks. Of two classes, `positive` is the one to report, by
    /// default the second.
    ///
    /// # Panics
    /// If `truth` and `outcomes` differ in length, a predicted class has no label, or a scored row lacks a score.
    pub fn new(labels: &[String], positive: Option<usize>, truth: &[usize], outcomes: &[Outcome]) -> Self {
        assert_eq!(truth.len(), outcomes.len(), "every row needs one outcome");
        let class_count = labels.len();
        let mut confusion = vec![vec![0; class_count]; class_count];
        let mut counts = vec![MatchCounts::default(); class_count];
        let mut unknown_classes = BTreeSet::new();
        let mut scored_rows = Vec::new();
        let mut declined_correct_count = 0;
        for (&actual, outcome) in truth.iter().zip(outcomes) {
            match counts.get_mut(actual) {
                Some(class) => class.actual += 1,
                None => _ = unknown_classes.insert(actual),
            }
            if let Some(predicted) = outcome.label {
                counts[predicted].predicted += 1;
                counts[predicted].correct += usize::from(predicted == actual);
                if let Some(row) = confusion.get_mut(actual) {
                    row[predicted] += 1;
                }
            }
            if !outcome.scores.is_empty() && outcome.scores.iter().all(|score| score.is_finite()) {
                scored_rows.push((actual, outcome.scores));
                declined_correct_count +=
                    usize::from(outcome.label.is_none() && argmax(outcome.scores) == actual);
            }
        }

        let compute_class_metrics = |class: usize| {
            let roc_curve = roc::compute_curve(&scored_rows, class);
            ClassMetrics {
                label: labels[class].clone(),
                count: counts[class].actual,
                declined: counts[class].actual - confusion[class].iter().sum::<usize>(),
                precision: counts[class].precision(),
                recall: counts[class].recall(),
                f1: counts[class].f1(),
                roc_auc: roc::compute_area(&roc_curve),
                roc_curve,
            }
        };
        let per_class: Vec<_> = (0..class_count).map(compute_class_metrics).collect();

        let positive = (class_count == 2).then(|| positive.unwrap_or(1));
        let is_averaged =
            |&class: &usize| positive.map_or(counts[class].is_present(), |index| index == class);
        let averaged_classes = (0..class_count).filter(is_averaged).map(|class| &per_class[class]);
        let unknown_class_count = if positive.is_some() { 0 } else { unknown_classes.len() };
        let compute_average = |get_metric: fn(&ClassMetrics) -> f64| {
            let zeros = std::iter::repeat_n(0.0, unknown_class_count);
            compute_mean(averaged_classes.clone().map(get_metric).chain(zeros)).unwrap_or(0.0)
        };
        let correct_count = MatchCounts::sum(&counts).correct;
        let calibration = calibration::compute_bins(&scored_rows);
        Self {
            count: truth.len(),
            declined: outcomes.iter().filter(|outcome| outcome.label.is_none()).count(),
            accuracy: compute_ratio(correct_count, truth.len()),
            accuracy_interval: wilson_interval(correct_count, truth.len()),
            accuracy_by_likelier_side: compute_ratio(correct_count + declined_correct_count, truth.len()),
            precision: compute_average(|class| class.precision),
            recall: compute_average(|class| class.recall),
            f1: compute_average(|class| class.f1),
            roc_auc: compute_mean(averaged_classes.clone().filter_map(|class| class.roc_auc)),
            ece: calibration::compute_expected_error(&calibration),
            labels: labels.to_vec(),
            positive: positive.map(|class| labels[class].clone()),
            confusion,
            per_class,
            calibration,
        }
    }

    /// The non-zero off-diagonal cells of `confusion`, largest first.
    pub fn list_confused_pairs(&self) -> Vec<ConfusedPair> {
        let mut pairs = Vec::new();
        for (actual, row) in self.confusion.iter().enumerate() {
            let cells =
                row.iter().enumerate().map(|(predicted, &count)| ConfusedPair { actual, predicted, count });
            pairs.extend(cells.filter(|pair| pair.predicted != actual && pair.count > 0));
        }
        pairs.sort_by_key(|pair| Reverse(pair.count));
        pairs
    }

    /// The classes that have rows, lowest F1 first.
    pub fn list_classes_by_f1(&self) -> Vec<&ClassMetrics> {
        let mut classes: Vec<_> = self.per_class.iter().filter(|class| class.count > 0).collect();
        classes.sort_by(|a, b| a.f1.total_cmp(&b.f1).then(b.count.cmp(&a.count)));
        classes
    }
}
