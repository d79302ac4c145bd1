//! Evaluation against labels that differ from the model's.

use reelsense::Prediction;
use reelsense::data::DataError;
use reelsense::evaluate::{Evaluated, evaluate_classifier};
use reelsense::reasons::NO_OPINION;

use crate::support::{assert_error_contains, read_labels, to_strings};

const POLARITIES: [&str; 2] = ["negative", "positive"];
const SENTIMENTS: [&str; 4] = ["negative", "neutral", "positive", "mixed"];

/// Evaluates a classifier that predicts the last of `classes` for every text.
fn evaluate_constant(classes: &[&str], labels: &[&str]) -> Result<Evaluated, DataError> {
    let mut scores = vec![0.0; classes.len()];
    scores[classes.len() - 1] = 1.0;
    let prediction = Prediction { label: Some(classes.len() - 1), scores, ..Prediction::default() };
    evaluate_classifier(&to_strings(classes), &read_labels(labels), |texts| vec![prediction; texts.len()])
}

#[test]
fn unknown_labels_are_wrong_and_neutral_rows_are_skipped() {
    let result = evaluate_constant(&POLARITIES, &["neutral", "pos", "spam", "spam", "neg"]).unwrap();
    assert_eq!(result.row_indices, [1, 2, 3, 4]);
    assert_eq!(result.evaluation.accuracy, 0.25);
    assert_eq!(result.skipped_neutral, 1);
    assert_eq!(result.get_label(result.truth[1]), "spam");
    assert_eq!(result.unknown_labels[0].count, 2);

    let result = evaluate_constant(&["ham", "spam"], &["neutral", "spam"]).unwrap();
    assert_eq!(result.evaluation.accuracy, 0.5);
}

#[test]
fn another_scale_is_an_error_but_a_stray_number_is_not() {
    for labels in [&["up", "down"][..], &["1", "2"], &["0", "4"], &["0", "1", "2"], &["neutral"]] {
        assert_error_contains(evaluate_constant(&POLARITIES, labels), &["label_map"]);
    }
    let labels = [&["0"; 9][..], &["1"; 30], &["7"]].concat();
    assert_eq!(evaluate_constant(&POLARITIES, &labels).unwrap().evaluation.accuracy, 0.75);
}

#[test]
fn mixed_counts_as_neutral_only_if_the_file_lacks_it() {
    let result = evaluate_constant(&SENTIMENTS, &["neutral", "neutral", "neutral", "bad"]).unwrap();
    assert_eq!(result.evaluation.accuracy, 0.75);
    assert_eq!(result.predictions[0].scores, [0.0, 1.0, 0.0, 0.0]);
    assert!(result.describe_label_differences()[0].message.contains("counts as neutral"));
    let result = evaluate_constant(&SENTIMENTS, &["neutral", "neutral", "neutral", "mixed"]).unwrap();
    assert_eq!(result.evaluation.accuracy, 0.25);
}

#[test]
fn declined_rows_are_wrong_and_counted_by_likelier_side() {
    let predictions = [NO_OPINION, NO_OPINION, "low confidence", "low confidence"].map(|reason| Prediction {
        scores: vec![0.25, 0.75],
        reason: Some(reason),
        ..Prediction::default()
    });
    let data = read_labels(&["pos", "neg", "pos", "pos"]);
    let result = evaluate_classifier(&to_strings(&POLARITIES), &data, |_| predictions.to_vec()).unwrap();
    assert_eq!(result.no_opinion, 2);
    assert_eq!(result.evaluation.accuracy, 0.0);
    assert_eq!(result.evaluation.accuracy_by_likelier_side, 0.75);
}
