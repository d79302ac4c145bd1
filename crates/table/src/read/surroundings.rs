//! What surrounds a table's header and data: secondary header rows, data above it, and a second table below.

use crate::error::{Cause, Setting};
use crate::settings::{HeaderHints, ReadSettings};
use crate::values;

pub(super) fn non_blank_cells(row: &[String]) -> impl Iterator<Item = &str> {
    row.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
}

pub(super) fn is_blank(row: &[String]) -> bool {
    non_blank_cells(row).next().is_none()
}

fn get_cell(row: &[String], column: usize) -> &str {
    row.get(column).map_or("", |cell| cell.trim())
}

/// The columns, among the first `width`, that have cells in `rows` and whose cells all satisfy `predicate`.
fn find_columns(rows: &[Vec<String>], width: usize, predicate: impl Fn(&str) -> bool) -> Vec<usize> {
    let is_match = |&column: &usize| {
        let cells = rows.iter().map(|row| get_cell(row, column));
        let mut cells = cells.filter(|cell| !values::is_missing(cell)).peekable();
        cells.peek().is_some() && cells.all(&predicate)
    };
    (0..width).filter(is_match).collect()
}

fn is_number_or_date(cell: &str) -> bool {
    values::is_number(cell) || values::is_date(cell)
}

/// The number of secondary header rows that a survey export has below its header, which is `rows[0]`.
pub(super) fn count_subheader_rows(rows: &[Vec<String>]) -> usize {
    let [header, second, body @ ..] = rows else { return 0 };
    // Qualtrics writes the questions and then, in CSV, a row of import ids.
    let is_import_row = |row: &Vec<String>| {
        let is_import_id = |cell: &str| cell.starts_with('{') && cell.contains("ImportId");
        non_blank_cells(row).count() > 1 && non_blank_cells(row).all(is_import_id)
    };
    if let Some(index) = rows[1..].iter().take(2).position(is_import_row) {
        return index + 1;
    }
    if second == header || non_blank_cells(second).any(values::is_date) {
        return 0;
    }
    // Without import ids, the second row repeats names or describes the columns that hold numbers and dates.
    let typed_columns = find_columns(body, header.len(), is_number_or_date);
    let has_label = |&column: &usize| {
        let cell = get_cell(second, column);
        !values::is_missing(cell) && !cell.contains(|c: char| c.is_ascii_digit())
    };
    let is_description = |&column: &usize| {
        let cell = get_cell(second, column);
        values::matches_name(cell, &header[column]) || cell.to_lowercase().contains("date")
    };
    let is_qualtrics = typed_columns.iter().all(has_label) && typed_columns.iter().any(is_description);
    // SurveyMonkey leaves the respondent's id empty, and writes each question's type or option.
    let is_survey_monkey = get_cell(second, 0).is_empty()
        && !is_blank(second)
        && (values::matches_name(get_cell(header, 0), "Respondent ID")
            || non_blank_cells(second).any(|cell| cell == "Open-Ended Response"));
    usize::from(is_qualtrics || is_survey_monkey)
}

/// Whether a row above the header `rows[header_index]` has the shape of the rows below it.
pub(super) fn has_data_above(rows: &[Vec<String>], header_index: usize, hints: &HeaderHints) -> bool {
    let body = &rows[header_index + 1..];
    let width = rows[header_index].len();
    let is_value = |cell: &str| hints.is_value(cell) || values::is_date(cell);
    let is_data = |row: &Vec<String>| {
        let cell_count = non_blank_cells(row).count();
        let first_cell = non_blank_cells(row).next().unwrap_or_default();
        if cell_count < 2 || first_cell.ends_with(':') || first_cell.starts_with('#') {
            return false;
        }
        let value_columns = find_columns(body, width, is_value);
        if value_columns.is_empty() {
            let has_prose = |row: &Vec<String>, column| values::is_prose(get_cell(row, column));
            let is_shared = |column| has_prose(row, column) && body.iter().any(|row| has_prose(row, column));
            return cell_count == width && (0..width).any(is_shared);
        }
        // Metadata such as `Total responses,120` has a value too, but only a short name beside it.
        let has_text = |cell: &str| values::count_words(cell) > 2 || (hints.is_certain_category)(cell);
        value_columns.iter().all(|&column| is_value(get_cell(row, column)))
            && (cell_count > 2 || non_blank_cells(row).any(has_text))
    };
    rows[..header_index].iter().any(is_data)
}

/// Recognizes the header of a second table, after a blank row, while the first table is read.
pub(super) struct SecondTableDetector {
    header: Vec<String>,
    /// The columns that hold a number or a date in the first data row.
    typed_columns: Vec<usize>,
    /// The number of rows above the first table.
    header_offset: usize,
    hints: HeaderHints,
    /// The user has selected this table with `skip_rows`, so a second one ends it without an error.
    is_selected: bool,
}

impl SecondTableDetector {
    pub fn new(
        header: Option<&[String]>,
        header_offset: usize,
        body: &[Vec<String>],
        settings: &ReadSettings,
    ) -> Self {
        let header = header.unwrap_or_default().to_vec();
        let typed_columns = find_columns(&body[..body.len().min(1)], header.len(), is_number_or_date);
        Self {
            header,
            typed_columns,
            header_offset,
            hints: settings.hints.clone(),
            is_selected: settings.skip_rows.is_some(),
        }
    }

    /// Examines the first `row` of several cells after a blank row, and returns whether it ends the table.
    pub fn is_end(&self, row: &[String], row_number: u64) -> Result<bool, Cause> {
        let cell_count = non_blank_cells(row).count();
        let is_name = |cell| {
            !is_number_or_date(cell) && !(self.hints.is_certain_category)(cell) && !values::is_prose(cell)
        };
        if cell_count < 2
            || !non_blank_cells(row).all(is_name)
            || non_blank_cells(row).eq(non_blank_cells(&self.header))
        {
            return Ok(false);
        }
        let is_known = |cell: &&str| {
            self.hints.is_column_name(cell)
                || values::is_generic_name(cell)
                || self.header.iter().take(256).any(|name| name.trim() == *cell)
        };
        let is_text = |&column: &usize| !values::is_missing(get_cell(row, column));
        let has_other_types = !self.typed_columns.is_empty() && self.typed_columns.iter().all(is_text);
        let known_count = non_blank_cells(row).take(256).filter(is_known).count();
        let is_header =
            known_count > 1 || (has_other_types && (known_count > 0 || cell_count != self.header.len()));
        if is_header && !self.is_selected {
            let cause = Cause::new("a second table starts here: save each as its own file, or select one");
            return Err(cause
                .with_value(Setting::SkipRows, self.header_offset)
                .with_value(Setting::SkipRows, row_number - 1));
        }
        Ok(is_header)
    }
}
