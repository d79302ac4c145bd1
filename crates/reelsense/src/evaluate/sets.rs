//! Evaluates heads that predict a set of labels or of spans.

use reelsense_core::metrics::{
    MatchCounts, MultiLabelMetrics, SpanMetrics, compute_multi_label_metrics, compute_span_metrics,
};
use reelsense_core::targets::{LabelledSpan, Target};
use reelsense_core::{HeadConfig, Prediction, Span};
use serde::Serialize;

use super::coverage::{CoveragePoint, compute_coverage};
use crate::data::labels::{self, LabelCount, Matching, reindex_column};
use crate::data::{DataError, Dataset};

/// The result for a multi-label or token-tag head. Serializes as `evaluate --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct SetEvaluation {
    /// The head's labels and then `unknown_labels`, in the order of `per_class`.
    pub labels: Vec<String>,
    /// The number of declined rows, which count as predicting nothing.
    pub declined: usize,
    /// The metrics of the head's task.
    #[serde(flatten)]
    pub metrics: SetMetrics,
    /// The dataset's labels that the model lacks. They count as missed.
    pub unknown_labels: Vec<LabelCount>,
    /// The exact match and the coverage under increasing minimum confidences. Empty for spans.
    pub coverage: Vec<CoveragePoint>,
    /// The index in the dataset of each evaluated row.
    #[serde(skip)]
    pub row_indices: Vec<usize>,
    /// Each evaluated row's target, whose classes are indices into `labels`.
    #[serde(skip)]
    pub truth: Vec<Target>,
    /// Each evaluated row's prediction.
    #[serde(skip)]
    pub predictions: Vec<Prediction>,
}

/// The metrics of one task.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum SetMetrics {
    /// For a multi-label head.
    Labels(MultiLabelMetrics),
    /// For a token-tag head.
    Spans(SpanMetrics),
}

impl SetMetrics {
    /// The names and values of the overall metrics. The first is the micro-averaged F1.
    pub fn list_overall_metrics(&self) -> [(&'static str, f64); 3] {
        match self {
            Self::Labels(metrics) => [
                ("micro F1", metrics.micro_f1),
                ("macro F1", metrics.macro_f1),
                ("exact match", metrics.exact_match),
            ],
            Self::Spans(SpanMetrics { labelled, .. }) => {
                [("F1", labelled.f1()), ("precision", labelled.precision()), ("recall", labelled.recall())]
            }
        }
    }

    /// The counts of each class.
    pub fn get_class_counts(&self) -> &[MatchCounts] {
        match self {
            Self::Labels(metrics) => &metrics.per_class,
            Self::Spans(metrics) => &metrics.per_class,
        }
    }
}

/// Evaluates `head` on the first target column of `data`. `predict` returns one prediction for each text.
pub(crate) fn evaluate_sets(
    head: &HeadConfig,
    data: &Dataset,
    predict: impl FnOnce(&[&str]) -> Vec<Prediction>,
) -> Result<SetEvaluation, DataError> {
    let Some(column) = data.targets.first() else {
        return Err(DataError::file(&data.name, "evaluation of label sets or spans needs a target column"));
    };
    let file_labels = labels::count_labels(column);
    let matches = labels::match_labels(&head.labels, &file_labels, Matching::Lenient);
    if !matches.is_empty() && matches.iter().all(Option::is_none) {
        return Err(DataError::file(&data.name, labels::describe_mismatch(&head.labels, &column.labels)));
    }
    let mut labels = head.labels.clone();
    let mut unknown_labels = Vec::new();
    let mut indices = Vec::new();
    for (entry, index) in file_labels.into_iter().zip(matches) {
        indices.push(index.unwrap_or(labels.len()));
        if index.is_none() {
            labels.push(entry.label.clone());
            unknown_labels.push(entry);
        }
    }
    let targets = reindex_column(column, &labels, &indices).targets.into_iter().enumerate();
    let (row_indices, truth): (Vec<usize>, Vec<Target>) =
        targets.filter(|(_, target)| *target != Target::Missing).unzip();
    let predictions =
        predict(&row_indices.iter().map(|&index| data.texts[index].as_str()).collect::<Vec<_>>());

    let mut coverage = Vec::new();
    let metrics = if head.task.is_per_token() {
        let expected: Vec<_> = truth.iter().map(get_spans).collect();
        let predicted: Vec<_> = predictions.iter().map(list_predicted_spans).collect();
        SetMetrics::Spans(compute_span_metrics(labels.len(), &expected, &predicted))
    } else {
        let expected: Vec<_> = truth.iter().map(list_classes).collect();
        let predicted: Vec<_> = predictions
            .iter()
            .map(|prediction| prediction.label_set.as_deref().unwrap_or_default())
            .collect();
        coverage = compute_coverage(&predictions, |row| expected[row] == predicted[row]);
        SetMetrics::Labels(compute_multi_label_metrics(labels.len(), &expected, &predicted))
    };
    let declined = predictions.iter().filter(|prediction| prediction.reason.is_some()).count();
    Ok(SetEvaluation { labels, declined, metrics, unknown_labels, coverage, row_indices, truth, predictions })
}

pub(super) fn get_spans(target: &Target) -> &[LabelledSpan] {
    if let Target::Spans(spans) = target { spans } else { &[] }
}

pub(super) fn list_predicted_spans(prediction: &Prediction) -> Vec<LabelledSpan> {
    let convert_span = |span: &Span| LabelledSpan { start: span.start, end: span.end, class: span.label };
    prediction.spans.iter().flatten().map(convert_span).collect()
}

/// In ascending order.
pub(super) fn list_classes(target: &Target) -> Vec<usize> {
    match target {
        Target::Class(class) => vec![*class],
        Target::Classes(classes) => classes.to_vec(),
        Target::Distribution(probabilities) => {
            (0..probabilities.len()).filter(|&class| probabilities[class] >= 0.5).collect()
        }
        Target::Missing | Target::Spans(_) => Vec::new(),
    }
}
