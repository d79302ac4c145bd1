//! Formats the results of `evaluate` for a terminal.

use reelsense::evaluate::{CoveragePoint, Evaluated, Evaluation, HeadEvaluation, MatchCounts, SetEvaluation};
use reelsense::formatting::{format_count, truncate_name};

use crate::console::{format_percent, format_table};

/// With more classes, the confusion matrix is wider than a terminal.
const MAX_MATRIX_CLASS_COUNT: usize = 12;
/// The number of classes, and of confused pairs, that are listed in place of the matrix.
const MAX_LIST_LENGTH: usize = 20;
/// The number of confused pairs that are listed above the matrix.
const MAX_PAIR_COUNT_WITH_MATRIX: usize = 5;

pub fn format_evaluation(result: &HeadEvaluation) -> String {
    let (mut sections, metric) = match result {
        HeadEvaluation::Classes(result) => (format_class_sections(result), "accuracy"),
        HeadEvaluation::Sets(result) => (format_set_sections(result), "exact match"),
    };
    sections.extend(format_coverage(result.get_coverage(), metric));
    sections.join("\n\n")
}

fn format_class_sections(result: &Evaluated) -> Vec<String> {
    let evaluation = &result.evaluation;
    let mut sections = vec![format_overall_metrics(result)];
    match evaluation.labels.len() {
        ..=2 => sections.push(format_confusion_matrix(evaluation)),
        3..=MAX_MATRIX_CLASS_COUNT => {
            sections.extend(format_confused_pairs(evaluation, MAX_PAIR_COUNT_WITH_MATRIX));
            sections.push(format_confusion_matrix(evaluation));
        }
        _ => {
            sections.extend(format_confused_pairs(evaluation, MAX_LIST_LENGTH));
            sections.push(format_lowest_classes(evaluation));
        }
    }
    sections
}

/// With fewer than two points there is no choice to show.
fn format_coverage(points: &[CoveragePoint], metric: &str) -> Option<String> {
    let mut rows = vec![["--min-confidence", "rows kept", "coverage", metric].map(String::from).to_vec()];
    for point in points {
        let [coverage, accuracy] = [point.coverage, point.accuracy].map(format_percent);
        rows.push(vec![point.min_confidence.to_string(), point.count.to_string(), coverage, accuracy]);
    }
    (points.len() >= 2).then(|| format_table(&rows, 1))
}

fn format_overall_metrics(result: &Evaluated) -> String {
    let metrics = &result.evaluation;
    let [low, high] = metrics.accuracy_interval.map(format_percent);
    let scope = match &metrics.positive {
        Some(label) => format!("of {}", truncate_name(label)),
        None => "mean over the classes".to_owned(),
    };
    let format_optional = |metric: Option<f64>| metric.map_or("-".into(), |value| format!("{value:.4}"));
    let mut rows = Vec::new();
    let mut add_row =
        |name: &str, value: String, note: &str| rows.push(vec![name.into(), value, note.into()]);
    add_row(
        "rows",
        metrics.count.to_string(),
        &format!("{} with no prediction, which count as wrong", metrics.declined),
    );
    if result.no_opinion > 0 {
        add_row("no opinion", result.no_opinion.to_string(), "among those with no prediction");
    }
    if !result.unknown_labels.is_empty() {
        let row_count: usize = result.unknown_labels.iter().map(|entry| entry.count).sum();
        add_row(
            "unknown label",
            row_count.to_string(),
            "with a label that the model lacks, which count as wrong",
        );
    }
    add_row("accuracy", format_percent(metrics.accuracy), &format!("95% interval {low} to {high}"));
    if result.no_opinion > 0 || metrics.accuracy_by_likelier_side > metrics.accuracy {
        let accuracy = format_percent(metrics.accuracy_by_likelier_side);
        add_row("by likelier side", accuracy, "accuracy if declined rows take their most probable class");
    }
    add_row("precision", format_percent(metrics.precision), &scope);
    add_row("recall", format_percent(metrics.recall), &scope);
    add_row("F1", format_percent(metrics.f1), &scope);
    add_row("ROC AUC", format_optional(metrics.roc_auc), "");
    add_row("calibration error", format_optional(metrics.ece), "");
    format_table(&rows, 3)
}

fn format_confusion_matrix(evaluation: &Evaluation) -> String {
    let mut header = vec!["true \\ predicted".to_owned()];
    header.extend(evaluation.labels.iter().map(|label| truncate_name(label)));
    header.extend(["precision", "recall"].map(String::from));
    let mut rows = vec![header];
    for (class, counts) in evaluation.per_class.iter().zip(&evaluation.confusion) {
        let mut row = vec![truncate_name(&class.label)];
        row.extend(counts.iter().map(usize::to_string));
        row.extend([class.precision, class.recall].map(format_percent));
        rows.push(row);
    }
    format_table(&rows, 1)
}

fn format_lowest_classes(evaluation: &Evaluation) -> String {
    let mut rows = vec![["class", "rows", "precision", "recall", "F1"].map(String::from).to_vec()];
    for class in evaluation.list_classes_by_f1().into_iter().take(MAX_LIST_LENGTH) {
        let mut row = vec![truncate_name(&class.label), class.count.to_string()];
        row.extend([class.precision, class.recall, class.f1].map(format_percent));
        rows.push(row);
    }
    let total = format_count(evaluation.labels.len(), "class");
    format!("lowest F1: {} of {total}; --json has all\n{}", rows.len() - 1, format_table(&rows, 1))
}

fn format_confused_pairs(evaluation: &Evaluation, max_count: usize) -> Option<String> {
    let pairs = evaluation.list_confused_pairs();
    let mut rows = vec![["true", "predicted", "rows"].map(String::from).to_vec()];
    for pair in pairs.iter().take(max_count) {
        let [actual, predicted] =
            [pair.actual, pair.predicted].map(|class| truncate_name(&evaluation.labels[class]));
        rows.push(vec![actual, predicted, pair.count.to_string()]);
    }
    let total = format_count(pairs.len(), "pair");
    let hint = if evaluation.labels.len() > MAX_MATRIX_CLASS_COUNT { "; --json has the matrix" } else { "" };
    let section = format!("most confused: {} of {total}{hint}\n{}", rows.len() - 1, format_table(&rows, 2));
    (!pairs.is_empty()).then_some(section)
}

fn format_set_sections(evaluation: &SetEvaluation) -> Vec<String> {
    let declined = format!("{} with no prediction", evaluation.declined);
    let mut overall = vec![vec!["rows".to_owned(), evaluation.row_indices.len().to_string(), declined]];
    let metrics = evaluation.metrics.list_overall_metrics();
    overall.extend(metrics.map(|(name, value)| vec![name.to_owned(), format_percent(value), String::new()]));

    let mut classes: Vec<_> = evaluation.labels.iter().zip(evaluation.metrics.get_class_counts()).collect();
    let mut caption = String::new();
    if classes.len() > MAX_LIST_LENGTH {
        classes.retain(|(_, counts)| counts.actual + counts.predicted > 0);
        classes.sort_by(|a, b| a.1.f1().total_cmp(&b.1.f1()));
        classes.truncate(MAX_LIST_LENGTH);
        let total = format_count(evaluation.labels.len(), "class");
        caption = format!("lowest F1: {} of {total}; --json has all\n", classes.len());
    }
    let format_class = |(label, counts): (&String, &MatchCounts)| {
        let mut row = vec![truncate_name(label), counts.actual.to_string()];
        row.extend([counts.precision(), counts.recall(), counts.f1()].map(format_percent));
        row
    };
    let mut rows = vec![["class", "count", "precision", "recall", "F1"].map(String::from).to_vec()];
    rows.extend(classes.into_iter().map(format_class));
    vec![format_table(&overall, 3), caption + &format_table(&rows, 1)]
}
