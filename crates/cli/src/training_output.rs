//! Formats the outcome of `train` for a terminal.

use reelsense::cross_validation::CrossValidation;
use reelsense::data::terminal_safe;
use reelsense::evaluate::{ClassMetrics, ConfusedPair, HeadEvaluation};
use reelsense::formatting::{format_count, format_list, truncate_name};
use reelsense::train::{ClassRecall, HeadValidation, History};

use crate::console::format_percent;

/// Classes are uneven if the largest has this many times the validation rows of the smallest.
const UNEVEN_CLASS_RATIO: f32 = 1.5;
/// The number of confused pairs that the outcome names.
const MAX_PAIR_COUNT: usize = 3;

/// The row count, the epoch that was kept, if any, each head's validation metrics, and those of the cross-validation.
pub fn format_outcome(history: &History, cross_validation: Option<&CrossValidation>) -> String {
    let mut outcome = format!("on {}: ", format_count(history.training_rows, "row"));
    outcome += &match history.best_epoch {
        _ if history.is_probe_only => "the probe".into(),
        0 => "no epoch improved on the starting model, whose weights it keeps".into(),
        epoch => format!("epoch {epoch}"),
    };
    match history.validation.as_slice() {
        [] if cross_validation.is_some() => {}
        [] => outcome += ", with no rows held out for validation",
        [head] => outcome += &format!(", {}", format_validation(head)),
        heads => outcome.extend(
            heads.iter().map(|head| format!("\n{}: {}", terminal_safe(&head.head), format_validation(head))),
        ),
    }
    outcome.extend(cross_validation.map(|result| format!("\n{}", format_cross_validation(result))));
    outcome
}

fn format_validation(head: &HeadValidation) -> String {
    let accuracy = format_percent(head.accuracy);
    let rows = format_count(head.rows, "validation row");
    let Some([low, high]) = head.accuracy_interval.map(|interval| interval.map(format_percent)) else {
        return format!("F1 {accuracy} on {rows}");
    };
    format!(
        "{accuracy} right on {rows} (95% interval {low} to {high}){}",
        format_recalls(head.classes.clone())
    )
}

fn format_cross_validation(result: &CrossValidation) -> String {
    let method = format!("{}-fold cross-validation", result.fold_count);
    let evaluation = match &result.evaluation {
        HeadEvaluation::Classes(classes) => &classes.evaluation,
        HeadEvaluation::Sets(sets) => {
            let metrics = sets.metrics.list_overall_metrics();
            let metrics = metrics.map(|(name, value)| format!("{name} {}", format_percent(value)));
            return format!("{} in {method}", metrics.join(", "));
        }
    };
    let [low, high] = evaluation.accuracy_interval.map(format_percent);
    let mut text =
        format!("{} right in {method} (95% interval {low} to {high})", format_percent(evaluation.accuracy));
    let pairs = evaluation.list_confused_pairs();
    if evaluation.labels.len() > 2 && !pairs.is_empty() {
        let format_pair = |pair: &ConfusedPair| {
            let [actual, predicted] =
                [pair.actual, pair.predicted].map(|class| truncate_name(&evaluation.labels[class]));
            format!("{actual} as {predicted} ({})", pair.count)
        };
        let list = format_list(pairs.iter().take(MAX_PAIR_COUNT).map(format_pair));
        text += &format!("\n  most confused: {}", terminal_safe(&list));
    }
    let convert_class = |(index, class): (usize, &ClassMetrics)| ClassRecall {
        label: class.label.clone(),
        count: class.count,
        correct: evaluation.confusion[index][index],
    };
    text + &format_recalls(evaluation.per_class.iter().enumerate().map(convert_class).collect())
}

/// A line with each class's recall if the classes are uneven, and otherwise nothing.
fn format_recalls(mut classes: Vec<ClassRecall>) -> String {
    let counts = || classes.iter().map(|class| class.count);
    if (counts().max().unwrap_or(0) as f32) < UNEVEN_CLASS_RATIO * counts().min().unwrap_or(0) as f32 {
        return String::new();
    }
    // The list is truncated, so the lowest recalls come first.
    classes.sort_by_key(|class| 1000 * class.correct / class.count.max(1));
    format!("\n  recall: {}", terminal_safe(&format_list(classes.iter().map(format_recall))))
}

fn format_recall(class: &ClassRecall) -> String {
    let label = truncate_name(&class.label);
    match class.count {
        0 => format!("{label} not measured (no rows)"),
        count => format!(
            "{label} {} ({} of {count})",
            format_percent(class.correct as f64 / count as f64),
            class.correct
        ),
    }
}
