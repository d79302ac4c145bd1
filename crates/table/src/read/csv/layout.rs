//! Detects from the first lines whether text is a table, and its delimiter and header.

use super::dialect::{Candidates, list_escapings};
use super::parser::{Dialect, Escaping, NO_DELIMITER, Parsed};
use crate::error::{Cause, Setting, quoted};
use crate::read::header::{self, SAMPLE_ROW_COUNT, TableStart};
use crate::read::input::Input;
use crate::read::surroundings::{SecondTableDetector, is_blank, non_blank_cells};
use crate::settings::{HeaderHints, ReadSettings};
use crate::{limits, values};

/// In order of preference where the evidence is equal: the rarest in prose first.
const DELIMITERS: [u8; 4] = *b"\t|;,";
const MAX_TITLE_COUNT: usize = 4;

/// The layout of a table in delimited text.
pub(in crate::read) struct Layout {
    pub(super) candidates: Candidates,
    /// The length of a `sep=` line, which is not a row.
    pub(super) preamble_length: usize,
    pub(super) start: TableStart,
    pub(super) width: usize,
    pub(super) second_table_detector: SecondTableDetector,
}

/// The first lines of a file, and what is known of it.
struct Sample<'a> {
    bytes: &'a [u8],
    is_whole_file: bool,
    escapings: Vec<Escaping>,
    /// The file's extension or a setting rules out plain lines.
    is_table: bool,
    settings: &'a ReadSettings,
}

/// The first rows as one delimiter splits them.
struct Trial {
    delimiter: u8,
    /// Spaces follow the delimiters, and `rows` omit them.
    skips_spaces: bool,
    rows: Vec<Vec<String>>,
}

/// Returns the layout, or `None` for plain lines, which `is_table` rules out.
pub(in crate::read) fn detect_layout(
    input: &Input,
    sample_length: usize,
    is_table: bool,
    settings: &ReadSettings,
) -> Result<Option<Layout>, Cause> {
    let bytes = &input.buffered()[..sample_length];
    let (declared_delimiter, preamble_length) = parse_sep_line(bytes).unzip();
    let preamble_length = preamble_length.unwrap_or(0);
    let sample = Sample {
        bytes: &bytes[preamble_length..],
        is_whole_file: input.is_at_eof && sample_length == input.buffered().len(),
        escapings: list_escapings(settings.quoting, &input.name),
        is_table: is_table || settings.header == Some(true),
        settings,
    };
    let given_delimiter = settings.delimiter.as_deref().map(parse_delimiter).transpose()?;
    let trial = match given_delimiter.or(declared_delimiter) {
        Some(delimiter) => Some(sample.split(delimiter)),
        None => sample.select_trial(),
    };
    let Some(trial) = trial else { return Ok(None) };
    let skip_count = settings.skip_rows.unwrap_or(0);
    if trial.rows.is_empty() && skip_count > 0 {
        let message = format!("no row follows row {skip_count} at the start of the file");
        return Err(Cause::new(message).with_setting(Setting::SkipRows));
    }
    if sample.bytes.is_empty() {
        return Ok(None);
    }
    let start =
        header::find_start(&trial.rows, skip_count, settings).map_err(|cause| match &settings.delimiter {
            Some(delimiter) if find_modal_width(&trial.rows) == 1 => {
                let message = format!("the delimiter {} gives only one column", quoted(delimiter));
                Cause { message, ..cause }.with_setting(Setting::Delimiter)
            }
            _ => cause,
        })?;
    let body = &trial.rows[start.data_index..];
    let width = start.header.as_ref().map_or_else(|| find_modal_width(body), Vec::len);
    let delimiter = if width == 1 && given_delimiter.is_none() { NO_DELIMITER } else { trial.delimiter };
    Ok(Some(Layout {
        candidates: sample.create_candidates(delimiter, trial.skips_spaces),
        preamble_length,
        second_table_detector: SecondTableDetector::new(
            start.header.as_deref(),
            start.first_index,
            body,
            settings,
        ),
        start,
        width,
    }))
}

impl Sample<'_> {
    fn create_candidates(&self, delimiter: u8, skips_spaces: bool) -> Candidates {
        let dialects = self.escapings.iter().map(|&escaping| Dialect { delimiter, escaping, skips_spaces });
        Candidates::new(dialects, self.bytes, self.is_whole_file)
    }

    fn split(&self, delimiter: u8) -> Trial {
        let trial = Trial { delimiter, skips_spaces: false, rows: self.parse_rows(delimiter, false) };
        let later_cells = || trial.body().flat_map(|row| row.iter().skip(1)).filter(|cell| !cell.is_empty());
        let has_spaced_quote = later_cells().any(|cell| cell.starts_with(" \""));
        let is_spaced = later_cells().next().is_some() && later_cells().all(|cell| cell.starts_with(' '));
        if matches!(delimiter, b'\t' | b' ' | NO_DELIMITER) || !(is_spaced || has_spaced_quote) {
            return trial;
        }
        // A quote after a space opens a quoted field, unless that reading makes rows invalid.
        let trimmed = Trial { delimiter, skips_spaces: true, rows: self.parse_rows(delimiter, true) };
        let count_regular_rows = |trial: &Trial| {
            let width = find_modal_width(&trial.rows);
            trial.rows.iter().filter(|row| row.len() == width).count()
        };
        if count_regular_rows(&trimmed) >= count_regular_rows(&trial) { trimmed } else { trial }
    }

    fn parse_rows(&self, delimiter: u8, skips_spaces: bool) -> Vec<Vec<String>> {
        let mut candidates = self.create_candidates(delimiter, skips_spaces);
        let mut remaining = self.bytes;
        let mut skip_count = self.settings.skip_rows.unwrap_or(0);
        let mut rows = Vec::new();
        while !remaining.is_empty()
            && rows.len() < SAMPLE_ROW_COUNT
            && let Parsed::Record(length) = candidates.parse_record(remaining, self.is_whole_file)
        {
            match skip_count.checked_sub(1) {
                Some(count) => skip_count = count,
                None => rows.push(candidates.current().field_prefixes()),
            }
            // The parser stops inside a row that is too wide, so what follows is not a row.
            let is_too_wide = candidates.current().fields().len() > limits::COLUMNS;
            remaining = if is_too_wide { &[] } else { &remaining[length..] };
        }
        rows
    }

    fn select_trial(&self) -> Option<Trial> {
        let hints = &self.settings.hints;
        let present = DELIMITERS.into_iter().filter(|delimiter| self.bytes.contains(delimiter));
        let mut trials: Vec<Trial> = present.map(|delimiter| self.split(delimiter)).collect();
        if let Some(index) = find_best(&trials, |trial| self.measure_named_header(trial)) {
            return Some(trials.swap_remove(index));
        }
        let unsplit = self.split(NO_DELIMITER);
        let first_index = unsplit.rows.iter().position(|row| !is_blank(row));
        // In a file that may be plain lines, only the first line can be a header.
        let header_index = header::find_named_header(&unsplit.rows, hints).filter(|&index| {
            self.settings.header != Some(false) && (self.is_table || Some(index) == first_index)
        });
        match (header_index, find_best(&trials, |trial| self.score_regularity(trial))) {
            (Some(title_index), Some(best)) if self.has_header_below(&trials[best], title_index) => {
                Some(trials.swap_remove(best))
            }
            (Some(_), _) => Some(unsplit),
            (None, Some(best)) => Some(trials.swap_remove(best)),
            (None, None) => self.is_table.then_some(unsplit),
        }
    }

    /// The width of a header of several columns that has a known or requested name.
    fn measure_named_header(&self, trial: &Trial) -> Option<usize> {
        let hints = &self.settings.hints;
        let header = &trial.rows[header::find_named_header(&trial.rows, hints)?];
        let count =
            |predicate: fn(&str) -> bool| non_blank_cells(header).filter(|cell| predicate(cell)).count();
        // "Weak plot, text, and acting" is a sentence.
        let is_spaced = trial.skips_spaces || header.iter().any(|cell| cell.starts_with(' '));
        let is_sentence = (is_spaced || count(values::is_prose) > 0)
            && trial.delimiter != b'\t'
            && count(hints.is_known_name) < count(values::is_prose).max(2)
            && hints.requested_names.is_empty();
        let is_table = !is_sentence || (self.is_table && trial.percent_with_width(header.len()) >= 90);
        (header.len() > 1 && is_table).then_some(header.len())
    }

    /// Whether the row at `title_index` is a title, above a header that has no known name.
    fn has_header_below(&self, trial: &Trial, title_index: usize) -> bool {
        let start = header::find_start(&trial.rows, 0, self.settings);
        start.is_ok_and(|start| start.header.is_some() && start.first_index > title_index)
            && trial.has_value_column(&self.settings.hints)
    }

    /// Scores rows that form a table by whether all have one width, whether a column holds values, and the
    /// percentage that have the modal width. Returns `None` if they do not form one.
    fn score_regularity(&self, trial: &Trial) -> Option<(bool, bool, usize)> {
        let hints = &self.settings.hints;
        let width = find_modal_width(&trial.rows);
        let percent = trial.percent_with_width(width);
        let is_uniform = trial.rows.iter().all(|row| is_blank(row) || row.len() == width);
        let has_values = trial.has_value_column(hints);
        // In prose, a space follows a comma or a semicolon.
        let later_cells = || trial.body().flat_map(|row| row.iter().skip(1));
        let spaced_count = later_cells().filter(|cell| cell.starts_with(' ')).count();
        let is_punctuation = trial.skips_spaces || 2 * spaced_count >= later_cells().count();
        let is_table = match self.is_table {
            true if has_values || trial.delimiter == b'\t' || !is_punctuation => true,
            true => trial.skips_spaces && is_uniform && self.has_spaced_header(trial),
            false if trial.body().count() < 2 => false,
            false if trial.delimiter == b'\t' => has_values || percent == 100,
            false => trial.has_column(hints.is_certain_category) || (has_values && !is_punctuation),
        };
        let min_percent = if has_values { 50 } else { 90 };
        (width > 1 && percent >= min_percent && is_table).then_some((is_uniform, has_values, percent))
    }

    /// Whether a first row such as `Guest, Said` is a header rather than a sentence with a comma.
    fn has_spaced_header(&self, trial: &Trial) -> bool {
        let is_name = |cell: &String| {
            values::count_words(cell) == 1 && !values::is_prose(cell)
                || (cell.starts_with(char::is_uppercase) && (!values::is_prose(cell) || cell.ends_with('?')))
        };
        self.settings.header.unwrap_or_else(|| trial.body().next().is_some_and(|row| row.iter().all(is_name)))
    }
}

/// The index of the first trial with the highest score, among those that have one.
fn find_best<S: Ord>(trials: &[Trial], score: impl Fn(&Trial) -> Option<S>) -> Option<usize> {
    let scores = trials.iter().enumerate().rev().filter_map(|(index, trial)| Some((index, score(trial)?)));
    scores.max_by(|first, second| first.1.cmp(&second.1)).map(|(index, _)| index)
}

impl Trial {
    /// The rows that are not blank, without a few leading titles, which have no delimiter.
    fn body(&self) -> impl Iterator<Item = &Vec<String>> {
        let rows = self.rows.iter().filter(|row| !is_blank(row));
        let title_count = rows.clone().take_while(|row| row.len() == 1).count();
        let has_titles = title_count <= MAX_TITLE_COUNT && title_count * 2 < rows.clone().count();
        rows.skip(if has_titles { title_count } else { 0 })
    }

    fn percent_with_width(&self, width: usize) -> usize {
        100 * self.body().filter(|row| row.len() == width).count() / self.body().count().max(1)
    }

    fn has_value_column(&self, hints: &HeaderHints) -> bool {
        self.has_column(|cell| hints.is_value(cell))
    }

    /// Whether some column satisfies `predicate` in every row of the modal width, except the first.
    fn has_column(&self, predicate: impl Fn(&str) -> bool) -> bool {
        let width = find_modal_width(&self.rows);
        let rows: Vec<_> = self.body().filter(|row| row.len() == width).collect();
        let rows = &rows[usize::from(rows.len() > 1)..];
        (0..width).any(|column| {
            let cells = rows.iter().map(|row| row[column].as_str());
            let mut cells = cells.filter(|cell| !values::is_missing(cell)).peekable();
            cells.peek().is_some() && cells.all(&predicate)
        })
    }
}

/// The most frequent number of fields; of equally frequent ones, the largest.
fn find_modal_width(rows: &[Vec<String>]) -> usize {
    let widths = || rows.iter().map(Vec::len).filter(|&width| width > 0);
    widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width)).unwrap_or(1)
}

/// The delimiter that Excel's `sep=;` line declares, and the line's length.
fn parse_sep_line(sample: &[u8]) -> Option<(u8, usize)> {
    let line = sample.split_inclusive(|&byte| byte == b'\n').next()?;
    let (prefix, rest) = line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)?;
    let (&delimiter, padding) = rest.split_first()?;
    let is_padding = |byte: &u8| *byte == delimiter || b"\"\r\n".contains(byte);
    let is_declared = prefix.eq_ignore_ascii_case(b"sep=")
        && is_valid_delimiter(delimiter)
        && padding.iter().all(is_padding);
    is_declared.then_some((delimiter, line.len()))
}

fn parse_delimiter(setting: &str) -> Result<u8, Cause> {
    match setting.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[delimiter] if is_valid_delimiter(delimiter) => Ok(delimiter),
        _ => {
            let message =
                format!("the delimiter {} is not one character such as , ; | or tab", quoted(setting));
            Err(Cause::new(message).with_setting(Setting::Delimiter))
        }
    }
}

fn is_valid_delimiter(byte: u8) -> bool {
    byte.is_ascii() && !b"\"\r\n".contains(&byte)
}
