//! Evaluates heads that predict one label a row.

use foldhash::HashMap;
use reelsense_core::Prediction;
use reelsense_core::metrics::{Evaluation, Outcome};
use reelsense_core::reasons::NO_OPINION;
use serde::Serialize;

use super::coverage::{CoveragePoint, compute_coverage};
use crate::data::labels::{self, LabelCount, Matching, Polarity, find_polarity_class};
use crate::data::{Cause, DataError, Dataset, Setting};
use crate::formatting::{format_count, format_list, truncate_name};

/// The metrics and the rows of an evaluation. Serializes as `evaluate --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluated {
    /// The metrics.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// The number of rows declined with the reason [`NO_OPINION`].
    pub no_opinion: usize,
    /// The dataset's labels that the model lacks. Their rows count as wrong.
    pub unknown_labels: Vec<LabelCount>,
    /// The number of neutral rows that were skipped because the model has only negative and positive.
    pub skipped_neutral: usize,
    /// Whether `mixed` predictions were counted as `neutral`, because the dataset has only the latter label.
    pub mixed_as_neutral: bool,
    /// The accuracy and the coverage under increasing minimum confidences.
    pub coverage: Vec<CoveragePoint>,
    /// The index in the dataset of each evaluated row.
    #[serde(skip)]
    pub row_indices: Vec<usize>,
    /// Each evaluated row's class: an index into the model's labels, followed by `unknown_labels`.
    #[serde(skip)]
    pub truth: Vec<usize>,
    /// Each evaluated row's prediction.
    #[serde(skip)]
    pub predictions: Vec<Prediction>,
}

impl Evaluated {
    /// The predictions as [`Evaluation::new`] takes them.
    pub fn outcomes(&self) -> Vec<Outcome<'_>> {
        list_outcomes(&self.predictions)
    }

    /// The label of a class in `truth`.
    pub fn get_label(&self, class: usize) -> &str {
        let labels = &self.evaluation.labels;
        labels.get(class).unwrap_or_else(|| &self.unknown_labels[class - labels.len()].label)
    }

    /// One line for each way in which the dataset's labels differ from the model's.
    pub fn describe_label_differences(&self) -> Vec<Cause> {
        let mut lines = Vec::new();
        if self.skipped_neutral > 0 {
            let rows = format_count(self.skipped_neutral, "neutral row");
            lines.push(Cause::new(format!(
                "skipped {rows}: the model has only a negative and a positive class"
            )));
        }
        if self.mixed_as_neutral {
            lines.push(Cause::new(
                "no row is labelled mixed, so a mixed prediction counts as neutral".to_owned(),
            ));
        }
        lines.extend(describe_unknown_labels(&self.unknown_labels, "row"));
        lines
    }
}

/// The note on labels that the model lacks, if there are any. `unit` is what their counts count.
pub(super) fn describe_unknown_labels(labels: &[LabelCount], unit: &str) -> Option<Cause> {
    let count: usize = labels.iter().map(|entry| entry.count).sum();
    let entries = labels.iter().map(|entry| format!("\"{}\" {}", truncate_name(&entry.label), entry.count));
    let message = format!(
        "counted as wrong: {} with a label that the model lacks ({})",
        format_count(count, unit),
        format_list(entries)
    );
    (count > 0).then(|| Cause::new(message).with_value(Setting::LabelMap, "FROM=TO"))
}

fn list_outcomes(predictions: &[Prediction]) -> Vec<Outcome<'_>> {
    predictions
        .iter()
        .map(|prediction| Outcome { label: prediction.label, scores: &prediction.scores })
        .collect()
}

/// Evaluates a classifier with `classes` on `data`. `predict` returns one prediction for each text.
///
/// Labels are matched with [`Matching::Lenient`]. Returns an error if none matches.
pub fn evaluate_classifier(
    classes: &[String],
    data: &Dataset,
    predict: impl FnOnce(&[&str]) -> Vec<Prediction>,
) -> Result<Evaluated, DataError> {
    if data.labels.len() != data.len() {
        return Err(DataError::file(&data.name, "evaluation needs a label column"));
    }
    let file_labels = labels::count_classes(&data.labels);
    let matches = labels::match_labels(classes, &file_labels, Matching::Lenient);
    if !data.is_empty() && matches.iter().all(Option::is_none) {
        return Err(labels::create_mismatch_error(classes, data, 0));
    }
    let positive = labels::find_positive_class(classes);
    let skips_neutral = classes.len() == 2 && positive.is_some();
    let mut unknown_labels = Vec::new();
    // Skipped labels have no entry.
    let mut class_by_label = HashMap::default();
    for (entry, class) in file_labels.iter().zip(&matches) {
        if let Some(class) = *class {
            class_by_label.insert(&entry.label, class);
        } else if !skips_neutral || Polarity::from_label(&entry.label) != Some(Polarity::Neutral) {
            class_by_label.insert(&entry.label, classes.len() + unknown_labels.len());
            unknown_labels.push(entry.clone());
        }
    }
    let rows = data.labels.iter().enumerate();
    let (row_indices, truth): (Vec<usize>, Vec<usize>) =
        rows.filter_map(|(index, label)| Some((index, *class_by_label.get(label)?))).unzip();

    let texts: Vec<&str> = row_indices.iter().map(|&index| data.texts[index].as_str()).collect();
    let mut predictions = predict(&texts);
    let merged_classes =
        find_polarity_class(classes, Polarity::Mixed).filter(|&mixed| !matches.contains(&Some(mixed))).zip(
            find_polarity_class(classes, Polarity::Neutral)
                .filter(|&neutral| matches.contains(&Some(neutral))),
        );
    if let Some((mixed, neutral)) = merged_classes {
        predictions.iter_mut().for_each(|prediction| merge_class(prediction, mixed, neutral));
    }
    Ok(Evaluated {
        evaluation: Evaluation::new(classes, positive, &truth, &list_outcomes(&predictions)),
        no_opinion: predictions.iter().filter(|prediction| prediction.reason == Some(NO_OPINION)).count(),
        unknown_labels,
        skipped_neutral: data.len() - truth.len(),
        mixed_as_neutral: merged_classes.is_some(),
        coverage: compute_coverage(&predictions, |row| predictions[row].label == Some(truth[row])),
        row_indices,
        truth,
        predictions,
    })
}

/// Moves the label and the probability of the class `source` to the class `destination`.
fn merge_class(prediction: &mut Prediction, source: usize, destination: usize) {
    if prediction.label == Some(source) {
        prediction.label = Some(destination);
    }
    if !prediction.scores.is_empty() {
        prediction.scores[destination] += std::mem::take(&mut prediction.scores[source]);
        if prediction.label == Some(destination) {
            prediction.confidence = Some(prediction.scores[destination]);
        }
    }
}
