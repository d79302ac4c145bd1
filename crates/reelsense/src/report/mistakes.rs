//! The table of the most confident mistakes.

use super::page::Column::{Name, Number, Prose};
use super::page::Page;
use super::percent::format_percent;
use crate::formatting::format_count;

const MAX_MISTAKE_COUNT: usize = 20;
/// A long text is shown as this many characters from each end, because a review's conclusion is often last.
const EXCERPT_LENGTH: usize = 300;

/// One row with a wrong prediction.
pub(super) struct Mistake<'a> {
    pub row: u64,
    pub text: &'a str,
    pub label: String,
    pub prediction: String,
    /// The probability of the wrong decision.
    pub confidence: f32,
}

/// Adds the first of `mistakes`.
pub(super) fn add_mistakes(page: &mut Page, mistakes: Vec<Mistake>) {
    page.heading("Most confident mistakes");
    if mistakes.is_empty() {
        page.paragraph("No text was given a wrong label.");
        return;
    }
    if mistakes.len() > MAX_MISTAKE_COUNT {
        page.paragraph(&format!(
            "Showing {MAX_MISTAKE_COUNT} of {}.",
            format_count(mistakes.len(), "mistake")
        ));
    }
    let format_row = |Mistake { row, text, label, prediction, confidence }| {
        [row.to_string(), label, prediction, format_percent(confidence.into()), format_excerpt(text)]
    };
    let columns = [Number("Row"), Name("True"), Name("Predicted"), Number("Confidence"), Prose("Text")];
    page.table(columns, mistakes.into_iter().take(MAX_MISTAKE_COUNT).map(format_row));
}

fn format_excerpt(text: &str) -> String {
    match (text.char_indices().nth(EXCERPT_LENGTH), text.char_indices().nth_back(EXCERPT_LENGTH - 1)) {
        (Some((head, _)), Some((tail, _))) if head < tail => {
            format!("{} […] {}", &text[..head], &text[tail..])
        }
        _ => text.to_owned(),
    }
}
