//! The evaluation of a head of any task.

use reelsense_core::targets::{Target, TargetColumn};
use reelsense_core::{HeadConfig, Prediction, Task};
use reelsense_nn::argmax;
use serde::Serialize;

use super::comparison::{RowComparison, compare_classes, compare_sets};
use super::coverage::CoveragePoint;
use super::sets::{SetEvaluation, evaluate_sets};
use super::single_label::{Evaluated, describe_unknown_labels, evaluate_classifier};
use crate::data::{Cause, DataError, Dataset};

/// The result for one head. Serializes as `evaluate --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum HeadEvaluation {
    /// For a single-label or ordinal head.
    Classes(Evaluated),
    /// For a multi-label or token-tag head.
    Sets(SetEvaluation),
}

impl HeadEvaluation {
    /// Evaluates `head` on the labels of `data`, or if it has none, on its first target column.
    pub(crate) fn compute(
        head: &HeadConfig,
        data: &Dataset,
        predict: impl FnOnce(&[&str]) -> Vec<Prediction>,
    ) -> Result<Self, DataError> {
        match head.task {
            Task::SingleLabel | Task::Ordinal => {
                let column = data.targets.first().filter(|_| data.labels.is_empty());
                let labelled =
                    column.and_then(list_likeliest_labels).map(|labels| Dataset { labels, ..data.clone() });
                evaluate_classifier(&head.labels, labelled.as_ref().unwrap_or(data), predict)
                    .map(Self::Classes)
            }
            Task::MultiLabel | Task::TokenTags => evaluate_sets(head, data, predict).map(Self::Sets),
        }
    }

    /// The name and the value of the main metric: accuracy, or micro-averaged F1.
    pub fn get_main_metric(&self) -> (&'static str, f64) {
        match self {
            Self::Classes(result) => ("accuracy", result.evaluation.accuracy),
            Self::Sets(result) => result.metrics.list_overall_metrics()[0],
        }
    }

    /// The accuracy and the coverage under increasing minimum confidences.
    pub fn get_coverage(&self) -> &[CoveragePoint] {
        match self {
            Self::Classes(result) => &result.coverage,
            Self::Sets(result) => &result.coverage,
        }
    }

    /// One line for each way in which the dataset's labels differ from the model's.
    pub fn describe_label_differences(&self) -> Vec<Cause> {
        match self {
            Self::Classes(result) => result.describe_label_differences(),
            Self::Sets(result) => Vec::from_iter(describe_unknown_labels(&result.unknown_labels, "target")),
        }
    }

    /// Every evaluated row of `data`, in descending order of disagreement. Rows without scores are last.
    ///
    /// # Panics
    /// If `data` has fewer rows than the dataset that was evaluated.
    pub fn rank_rows<'a>(&self, data: &'a Dataset) -> Vec<RowComparison<'a>> {
        let mut rows = match self {
            Self::Classes(result) => compare_classes(result, data),
            Self::Sets(result) => compare_sets(result, data),
        };
        rows.sort_by(|a, b| b.disagreement.unwrap_or(-1.0).total_cmp(&a.disagreement.unwrap_or(-1.0)));
        rows
    }

    /// The rows of [`HeadEvaluation::rank_rows`] that count as wrong.
    pub fn list_mistakes<'a>(&self, data: &'a Dataset) -> Vec<RowComparison<'a>> {
        self.rank_rows(data).into_iter().filter(|row| row.is_mistake).collect()
    }

    /// Replaces each row index `i` with `indices[i]`, for an evaluation on `data.select(indices)`.
    pub(crate) fn remap_rows(&mut self, indices: &[usize]) {
        let row_indices = match self {
            Self::Classes(result) => &mut result.row_indices,
            Self::Sets(result) => &mut result.row_indices,
        };
        row_indices.iter_mut().for_each(|index| *index = indices[*index]);
    }
}

/// Each row's label; `None` unless every target is a class or a distribution.
fn list_likeliest_labels(column: &TargetColumn) -> Option<Vec<String>> {
    let get_label = |target: &Target| match target {
        Target::Class(class) => Some(column.labels[*class].clone()),
        Target::Distribution(probabilities) => Some(column.labels[argmax(probabilities)].clone()),
        Target::Missing | Target::Classes(_) | Target::Spans(_) => None,
    };
    column.targets.iter().map(get_label).collect()
}
