//! Detects where a table starts, and whether it has a header, in delimited text and in sheets.

use super::surroundings::{count_subheader_rows, has_data_above, is_blank, non_blank_cells};
use crate::batch::{Column, Kind};
use crate::error::{Cause, Setting, listed};
use crate::settings::{HeaderHints, ReadSettings};
use crate::values;

/// The number of rows that detection examines.
pub(super) const SAMPLE_ROW_COUNT: usize = 100;
/// The number of full-width metadata rows, such as `Exported:,2024-01-31`, that may precede a header.
const MAX_METADATA_ROW_COUNT: usize = 8;

/// Where a table starts among the sampled rows.
#[derive(Debug, Clone, Default)]
pub(super) struct TableStart {
    /// The index of the header, or of the first data row if there is none.
    pub first_index: usize,
    /// The index of the first data row.
    pub data_index: usize,
    pub header: Option<Vec<String>>,
    /// The rows above the data that are neither blank nor the header.
    pub skipped_row_count: usize,
}

impl TableStart {
    fn new(rows: &[Vec<String>], first_index: usize, has_header: bool) -> Self {
        let skipped_row_count = rows[..first_index].iter().filter(|row| !is_blank(row)).count();
        if !has_header {
            return Self { first_index, data_index: first_index, header: None, skipped_row_count };
        }
        let subheader_count = count_subheader_rows(&rows[first_index..]);
        let mut header = rows[first_index].clone();
        // A question that spans several columns names only the first; the next row names the others.
        for subheader in rows[first_index + 1..].iter().take(subheader_count.min(1)) {
            header.iter_mut().zip(subheader).filter(|(name, _)| name.is_empty()).for_each(|(name, cell)| {
                name.clone_from(cell);
            });
        }
        Self {
            first_index,
            data_index: first_index + 1 + subheader_count,
            header: Some(header),
            skipped_row_count: skipped_row_count + subheader_count,
        }
    }

    /// The header's names or, without one, `column_1` and so on.
    pub fn create_columns(&self, width: usize, kind: Kind) -> Vec<Column> {
        let get_name = |index: usize| match &self.header {
            Some(header) => header.get(index).cloned().unwrap_or_default(),
            None => format!("column_{}", index + 1),
        };
        (0..width).map(|index| Column::new(get_name(index), kind)).collect()
    }
}

/// Finds the start of the table. `rows` begin after those that `settings.skip_rows` excludes, and
/// `row_offset` is the number of rows above them, for messages.
pub(super) fn find_start(
    rows: &[Vec<String>],
    row_offset: usize,
    settings: &ReadSettings,
) -> Result<TableStart, Cause> {
    let hints = &settings.hints;
    let full_index = match settings.skip_rows {
        Some(_) => rows.iter().position(|row| !is_blank(row)).unwrap_or(0),
        None => find_first_full_row(rows),
    };
    let Some(first) = rows.get(full_index) else { return Ok(TableStart::default()) };
    if settings.header != Some(false) {
        if count_subheader_rows(&rows[full_index..]) > 0 && !non_blank_cells(first).any(values::is_number) {
            return Ok(TableStart::new(rows, full_index, true));
        }
        let named_index = find_named_header(rows, hints);
        if let Some(index) = named_index.filter(|&index| settings.skip_rows.is_none() || index == full_index)
        {
            if has_data_above(rows, index, hints) {
                let row_number = row_offset + index + 1;
                let message =
                    format!("row {row_number} looks like the header, but there are data rows above it");
                let cause = Cause::new(message).with_value(Setting::Header, "no");
                return Err(cause.with_value(Setting::SkipRows, row_number - 1));
            }
            return Ok(TableStart::new(rows, index, true));
        }
    }
    match settings.header.or_else(|| classify_first_row(first, &rows[full_index + 1..], hints)) {
        Some(true) => Ok(TableStart::new(rows, full_index, true)),
        // Without a header, a short first row may be data, so only a blank row marks the rows above as titles.
        Some(false) => {
            let has_title = rows[..full_index].last().is_some_and(|row| is_blank(row));
            Ok(TableStart::new(rows, if has_title { full_index } else { 0 }, false))
        }
        None => {
            let message = format!("cannot tell whether the first row ({}) names the columns", listed(first));
            Err(Cause::new(message).with_value(Setting::Header, "yes").with_value(Setting::Header, "no"))
        }
    }
}

/// The index of the row that has a known or requested column name and only titles or metadata above it.
pub(super) fn find_named_header(rows: &[Vec<String>], hints: &HeaderHints) -> Option<usize> {
    let full_index = find_first_full_row(rows);
    let is_remark = |row: &Vec<String>| non_blank_cells(row).next().is_some_and(|cell| cell.starts_with('#'));
    let mut single_cell_index = None;
    for (index, row) in rows.iter().enumerate().take(full_index + MAX_METADATA_ROW_COUNT + 1) {
        let name_count = non_blank_cells(row).filter(|cell| hints.is_column_name(cell)).count();
        if name_count == 0 {
            continue;
        }
        // `Review,positive` is a data row, unless the cells below the category are numbers.
        let is_data_cell = |(column, cell): (usize, &String)| {
            let mut below = rows[index + 1..].iter().filter_map(|row| row.get(column)).peekable();
            (hints.is_certain_category)(cell.trim())
                && !(below.peek().is_some() && below.all(|cell| values::is_number(cell)))
        };
        let is_data = name_count == 1
            && !non_blank_cells(row).any(|cell| hints.is_requested_name(cell))
            && row.iter().enumerate().any(is_data_cell);
        let follows_gap = index > 0 && (is_blank(&rows[index - 1]) || rows[..index].iter().all(is_remark));
        if !is_data && (index <= full_index || follows_gap || name_count > 1) {
            // A single cell such as "Reviews" may be the title of a table whose header follows.
            if non_blank_cells(row).count() > 1 {
                return Some(index);
            }
            if single_cell_index.is_none() || follows_gap {
                single_cell_index = Some(index);
            }
        }
    }
    single_cell_index.filter(|&index| index >= full_index)
}

/// The index of the first row with more than half the median number of cells, which excludes titles.
fn find_first_full_row(rows: &[Vec<String>]) -> usize {
    let counts = || rows.iter().map(|row| non_blank_cells(row).count());
    let mut sorted_counts: Vec<usize> = counts().filter(|&count| count > 0).collect();
    sorted_counts.sort_unstable();
    let median = sorted_counts.get(sorted_counts.len() / 2).copied().unwrap_or(1);
    counts().position(|count| count > median / 2).unwrap_or(0)
}

/// Whether a row without a known name is a header, judging by the rows below it; `None` if that is ambiguous.
fn classify_first_row(first: &[String], body: &[Vec<String>], hints: &HeaderHints) -> Option<bool> {
    // Another table may follow a blank row.
    let gap_index = body.iter().position(|row| is_blank(row)).filter(|&index| index > 0 && first.len() > 1);
    let body = &body[..gap_index.unwrap_or(body.len())];
    let below = |column: usize| {
        body.iter()
            .filter_map(move |row| row.get(column))
            .map(|cell| cell.trim())
            .filter(|cell| !cell.is_empty())
    };
    let cells = || first.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty());
    if first.len() > 1 {
        // pandas numbers the columns of a frame that has no names.
        if cells().count() > 1
            && non_blank_cells(first).zip(0..).all(|(cell, index)| cell == index.to_string())
        {
            return Some(true);
        }
        if cells().any(|(_, cell)| hints.is_value(cell) || values::is_date(cell)) {
            return Some(false);
        }
        let has_digit = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
        let is_id = |cell: &str| has_digit(cell) && values::count_words(cell) == 1;
        let is_column_name = |(column, name): (usize, &str)| {
            let has_values = below(column).all(|cell| hints.is_value(cell) || values::is_date(cell));
            let has_ids = below(column).count() > 1 && below(column).all(is_id) && !has_digit(name);
            let is_generic = values::is_generic_name(name) && !below(column).any(values::is_generic_name);
            below(column).next().is_some()
                && !values::is_missing(name)
                && (has_values || has_ids || is_generic)
        };
        if cells().any(is_column_name) {
            return Some(true);
        }
    }
    // A question above cells that are not questions is probably a survey's header, but may be a text.
    let is_question = |cell: &str| cell.ends_with(['?', '？']);
    let heads_answers = |(column, cell): (usize, &str)| {
        is_question(cell)
            && 4 * below(column).filter(|cell| is_question(cell)).count() < below(column).count()
    };
    let is_repeated = |(column, cell): (usize, &str)| below(column).any(|other| other == cell);
    if cells().any(is_repeated) || cells().next().is_none() {
        return Some(false);
    }
    if cells().any(heads_answers) {
        return (cells().filter(|&cell| heads_answers(cell)).count() > 1).then_some(true);
    }
    if cells().any(|(_, cell)| values::is_prose(cell)) {
        return Some(false);
    }
    if first.len() > 1 {
        let heads_prose =
            |(column, cell)| values::count_words(cell) <= 2 && below(column).any(values::is_prose);
        let has_known_name = cells().any(|(_, cell)| (hints.contains_known_name)(cell));
        return (has_known_name || cells().any(heads_prose)).then_some(true);
    }
    match cells().next() {
        Some((_, cell)) if values::count_words(cell) > 1 || (hints.is_category)(cell) => Some(false),
        Some((_, cell)) if cell.contains('_') => Some(true),
        _ => below(0).all(|cell| values::count_words(cell) == 1).then_some(false),
    }
}
