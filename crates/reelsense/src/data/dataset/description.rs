//! Describes what was inferred while reading a dataset.

use std::cmp::Reverse;

use reelsense_core::targets::Target;

use super::examples::Dataset;
use crate::data::error::{Cause, Setting, quoted};
use crate::data::labels::{count_classes, count_labels, find_probable_typos};
use crate::formatting::{format_count, format_list};

/// One line each for the inferred columns, the rating scale, the classes with their counts, the target columns, the skipped rows and the
/// warnings. The length is bounded for any number of classes. Control characters in labels are not escaped.
pub fn describe_dataset(data: &Dataset) -> Vec<Cause> {
    let mut lines = Vec::new();
    if !data.inferred_columns.is_empty() {
        lines.push(Cause::new(data.inferred_columns.to_string()));
    }
    let mut classes = count_classes(&data.labels);
    classes.sort_by_key(|class| Reverse(class.count));
    if let Some(scale) = data.rating_scale {
        lines.push(Cause::new(format!("labels from ratings on the scale {scale}")));
    }
    let multi_label_column = match data.targets.as_slice() {
        [column] if column.targets.iter().any(|target| matches!(target, Target::Classes(_))) => Some(column),
        _ => None,
    };
    if let Some(column) = multi_label_column {
        classes = count_labels(column);
        classes.sort_by_key(|class| Reverse(class.count));
        let has_several = |target: &&Target| matches!(target, Target::Classes(classes) if classes.len() > 1);
        let rows = format_count(column.targets.iter().filter(has_several).count(), "row");
        lines.push(Cause::new(format!("multi-label: {rows} with several labels")));
    }
    if !classes.is_empty() {
        let entries = classes.iter().map(|class| format!("{} {}", quoted(&class.label), class.count));
        lines.push(Cause::new(format!("{}: {}", format_count(classes.len(), "class"), format_list(entries))));
    }
    for (column, number) in data.targets.iter().zip(1..).filter(|_| multi_label_column.is_none()) {
        let class_count = format_count(column.labels.len(), "class");
        let labels = format_list(column.labels.iter().map(|label| quoted(label)));
        lines.push(Cause::new(format!("target column {number} has {class_count}: {labels}")));
    }
    if !data.skipped.is_empty() {
        lines.push(Cause::new(data.skipped.to_string()));
    }
    if let (Some(scale), [class]) = (data.rating_scale, classes.as_slice()) {
        lines.push(
            Cause::new(format!(
                "warning: every row falls in one class, {}, on the scale {scale}, which may be wrong",
                quoted(&class.label)
            ))
            .with_value(Setting::RatingScale, "LOW-HIGH"),
        );
    }
    let typos = find_probable_typos(&classes);
    if !typos.is_empty() {
        let pairs = typos.iter().map(|(typo, label)| format!("{} for {}", quoted(typo), quoted(label)));
        lines.push(
            Cause::new(format!(
                "warning: {}: {}",
                format_count(typos.len(), "probable typo"),
                format_list(pairs)
            ))
            .with_value(Setting::LabelMap, "FROM=TO"),
        );
    }
    lines
}
