//! The confusion matrix as a shaded table or, for many classes, its largest off-diagonal cells.

use minijinja::{Value, context};
use reelsense_core::metrics::{ClassMetrics, ConfusedPair, Evaluation};

use super::percent::format_percent;
use crate::formatting::{format_count, truncate_name};

pub(super) const MAX_MATRIX_CLASS_COUNT: usize = 30;
const MAX_PAIR_COUNT: usize = 50;
const MAX_PAIR_COUNT_WITH_MATRIX: usize = 5;

pub(super) fn build_matrix_context(title: &str, evaluation: &Evaluation) -> Value {
    let has_declined = evaluation.per_class.iter().any(|class| class.declined > 0);
    let build_row = |(counts, class): (&Vec<usize>, &ClassMetrics)| {
        let build_cell = |&count: &usize| context!(count, share => format_share(count, class));
        let cells: Vec<Value> =
            counts.iter().chain(has_declined.then_some(&class.declined)).map(build_cell).collect();
        context!(label => truncate_name(&class.label), cells)
    };
    let rows: Vec<Value> = evaluation.confusion.iter().zip(&evaluation.per_class).map(build_row).collect();
    context!(title, rows, has_declined)
}

/// Returns a caption, and a row for each of the most confused pairs: true label, predicted label, count and share.
pub(super) fn format_confused_pairs(evaluation: &Evaluation) -> (String, Vec<[String; 4]>) {
    let pairs = evaluation.list_confused_pairs();
    let format_row = |pair: &ConfusedPair| {
        [
            truncate_name(&evaluation.labels[pair.actual]),
            truncate_name(&evaluation.labels[pair.predicted]),
            pair.count.to_string(),
            format_share(pair.count, &evaluation.per_class[pair.actual]),
        ]
    };
    let class_count = evaluation.labels.len();
    let has_matrix = class_count <= MAX_MATRIX_CLASS_COUNT;
    let pair_count = pairs.len().min(if has_matrix { MAX_PAIR_COUNT_WITH_MATRIX } else { MAX_PAIR_COUNT });
    let mut caption = format!("Showing {pair_count} of {}.", format_count(pairs.len(), "confused pair"));
    if !has_matrix {
        let classes = format_count(class_count, "class");
        caption = format!("The confusion matrix of {classes} is omitted; the JSON output has it. {caption}");
    }
    (caption, pairs[..pair_count].iter().map(format_row).collect())
}

fn format_share(count: usize, class: &ClassMetrics) -> String {
    format_percent(count as f64 / class.count.max(1) as f64)
}
