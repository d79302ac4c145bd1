//! The classes of a label column, in an order that is independent of the row order.

use foldhash::HashMap;
use reelsense_core::targets::{Target, TargetColumn};
use serde::Serialize;

use super::normalize::compute_key;
use super::polarity::Polarity;

/// A label and its number of rows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LabelCount {
    /// The label.
    pub label: String,
    /// The number of rows.
    pub count: usize,
}

/// The distinct labels: numbers in ascending order, sentiments from negative to positive, others alphabetically.
pub fn list_classes(labels: &[String]) -> Vec<String> {
    count_classes(labels).into_iter().map(|class| class.label).collect()
}

/// The distinct labels with their row counts, in the order of [`list_classes`].
pub fn count_classes(labels: &[String]) -> Vec<LabelCount> {
    let mut counts = HashMap::<&String, usize>::default();
    for label in labels {
        *counts.entry(label).or_default() += 1;
    }
    let mut classes: Vec<_> =
        counts.into_iter().map(|(label, count)| LabelCount { label: label.clone(), count }).collect();
    classes.sort_unstable_by(|a, b| a.label.cmp(&b.label));
    let parse_value = |class: &LabelCount| class.label.trim().parse::<f64>().ok();
    if classes.iter().all(|class| parse_value(class).is_some()) {
        classes.sort_by(|a, b| {
            parse_value(a).unwrap_or_default().total_cmp(&parse_value(b).unwrap_or_default())
        });
    } else if classes.iter().all(|class| Polarity::from_label(&class.label).is_some()) {
        classes.sort_by_cached_key(|class| Polarity::from_label(&class.label));
    } else {
        classes.sort_by_cached_key(|class| compute_key(&class.label));
    }
    classes
}

/// Each label of `column`, in its order, with the number of rows that have it as a class.
pub fn count_labels(column: &TargetColumn) -> Vec<LabelCount> {
    let mut counts: Vec<_> =
        column.labels.iter().map(|label| LabelCount { label: label.clone(), count: 0 }).collect();
    for target in &column.targets {
        match target {
            Target::Class(class) => counts[*class].count += 1,
            Target::Classes(classes) => classes.iter().for_each(|&class| counts[class].count += 1),
            Target::Missing | Target::Distribution(_) | Target::Spans(_) => {}
        }
    }
    counts
}
