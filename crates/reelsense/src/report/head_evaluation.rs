//! The page of an evaluation of any task.

use serde_json::Value;

use super::coverage::add_coverage;
use super::error::ReportError;
use super::evaluation::{MAX_CLASS_COUNT, add_evaluation};
use super::mistakes::{Mistake, add_mistakes};
use super::page::Column::{Name, Number};
use super::page::{Figure, Page};
use super::percent::format_percent;
use crate::data::Dataset;
use crate::evaluate::{HeadEvaluation, MatchCounts, RowComparison, SetEvaluation, SetMetrics};
use crate::formatting::{format_count, format_list, truncate_name};

/// Renders the page of `result`, an evaluation on `data`.
///
/// # Panics
/// If `data` has fewer rows than the dataset that was evaluated.
pub fn render_head_evaluation(
    title: &str,
    data: &Dataset,
    result: &HeadEvaluation,
) -> Result<String, ReportError> {
    let mut page = Page::new(title);
    add_head_evaluation(&mut page, data, result);
    page.render()
}

pub(super) fn add_head_evaluation(page: &mut Page, data: &Dataset, result: &HeadEvaluation) {
    let sets = match result {
        HeadEvaluation::Classes(classes) => return add_evaluation(page, data, classes),
        HeadEvaluation::Sets(sets) => sets,
    };
    let texts = format_count(sets.row_indices.len(), "text");
    page.paragraph(&match sets.declined {
        0 => format!("{texts}."),
        declined => format!("{texts}; {declined} without a prediction, counted as predicting nothing."),
    });
    for note in result.describe_label_differences() {
        page.paragraph(&format!("Note: {}.", note.message));
    }
    page.figures(&sets.metrics.list_overall_metrics().map(|(name, value)| Figure {
        name: capitalize(name),
        value: format_percent(value),
        note: String::new(),
    }));
    add_label_table(page, sets);
    add_coverage(page, "Exact match", &sets.coverage);
    // A row's spans have no one confidence.
    if let SetMetrics::Labels(_) = sets.metrics {
        add_mistakes(page, result.list_mistakes(data).into_iter().filter_map(convert_mistake).collect());
    }
}

pub(super) fn capitalize(name: &str) -> String {
    let mut characters = name.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

fn add_label_table(page: &mut Page, result: &SetEvaluation) {
    let mut classes: Vec<_> = result.labels.iter().zip(result.metrics.get_class_counts()).collect();
    classes.sort_by(|a, b| a.1.f1().total_cmp(&b.1.f1()));
    let shown_count = classes.len().min(MAX_CLASS_COUNT);
    page.heading("By label");
    page.paragraph(&format!(
        "Lowest F1 first. Showing {shown_count} of {}.",
        format_count(classes.len(), "label")
    ));
    let format_row = |&(label, counts): &(&String, &MatchCounts)| {
        let [precision, recall, f1] = [counts.precision(), counts.recall(), counts.f1()].map(format_percent);
        [truncate_name(label), counts.actual.to_string(), precision, recall, f1]
    };
    let columns = [Name("Label"), Number("Count"), Number("Precision"), Number("Recall"), Number("F1")];
    page.table(columns, classes[..shown_count].iter().map(format_row));
}

fn convert_mistake(row: RowComparison<'_>) -> Option<Mistake<'_>> {
    let format_labels = |list: &Value| {
        let labels = list.as_array()?.iter().map(|label| truncate_name(label.as_str().unwrap_or_default()));
        Some(if labels.len() == 0 { "(none)".to_owned() } else { format_list(labels) })
    };
    Some(Mistake {
        row: row.row,
        text: row.text,
        label: format_labels(&row.label)?,
        prediction: format_labels(&row.prediction)?,
        confidence: row.disagreement?,
    })
}
