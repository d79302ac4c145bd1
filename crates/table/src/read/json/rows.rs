//! Reads JSON rows from a stream: top-level values, the items of arrays, or those of a wrapped array.

use std::collections::HashMap;

use super::framing::{compact, measure_assignment, measure_separators, measure_value, repair, split_member};
use super::record::{Record, classify_value, decode_string};
use super::wrapper;
use crate::batch::{Batch, Column, Kind};
use crate::error::{Cause, DataError, Result, quoted};
use crate::limits;
use crate::read::input::{Input, describe_invalid_utf8};
use crate::read::rows::{RowDecoder, Rows};
use crate::settings::ReadSettings;

/// Finds the start of each record.
struct RecordScanner {
    input: Input,
    /// The keys that lead from a top-level object to the array of rows; none if there is no wrapper.
    wrapper_keys: Vec<String>,
    /// The number of wrapper objects that are open.
    wrapper_depth: usize,
    /// The current top-level wrapper has had its array of rows.
    has_found_array: bool,
    is_in_array: bool,
    /// A row has been read outside any array, so an array would be a row too.
    has_top_level_rows: bool,
    /// The number of rows that were consumed.
    row_count: u64,
}

struct JsonDecoder {
    scanner: RecordScanner,
    column_indices: HashMap<String, usize>,
}

/// `second_input` is the same input again, if it can be read twice. A first pass then finds all keys and types.
pub(in crate::read) fn open(
    mut input: Input,
    second_input: Option<Input>,
    settings: &ReadSettings,
) -> Result<Rows> {
    skip_assignment(&mut input)?;
    let wrapper_keys = detect_wrapper(&mut input, settings)?;
    let mut columns = Vec::new();
    let mut column_indices = HashMap::new();
    if let Some(mut input) = second_input {
        skip_assignment(&mut input)?;
        let mut scanner = RecordScanner::new(input, wrapper_keys.clone());
        let mut merge_kinds = |record: &Record| {
            for (key, value) in &record.0 {
                let index = match column_indices.get(key.as_ref()) {
                    Some(&index) => index,
                    None => add_column(key, Kind::Null, &mut column_indices, &mut columns)?,
                };
                let column: &mut Column = &mut columns[index];
                column.kind = column.kind.merge(classify_value(value));
            }
            Ok(())
        };
        while scanner.read_record(false, &mut merge_kinds)? {}
    }
    let records_key = Some(wrapper_keys.join(".")).filter(|_| !wrapper_keys.is_empty());
    let mut rows =
        Rows::new(columns, JsonDecoder { scanner: RecordScanner::new(input, wrapper_keys), column_indices });
    rows.properties.records_key = records_key;
    Ok(rows)
}

fn skip_assignment(input: &mut Input) -> Result<()> {
    let sample_length = input.read_sample()?;
    input.consume(measure_assignment(&input.buffered()[..sample_length]));
    Ok(())
}

/// Reads the first value, up to the row limit, and returns the keys of the array of rows that it wraps.
fn detect_wrapper(input: &mut Input, settings: &ReadSettings) -> Result<Vec<String>> {
    loop {
        let bytes = input.buffered().trim_ascii_start();
        if bytes.first().is_some_and(|&first| first != b'{') {
            return Ok(Vec::new());
        }
        let rest = measure_value(bytes).map(|length| &bytes[length..]);
        let has_next_value = rest.is_some_and(|rest| measure_separators(rest) < rest.len());
        let is_complete_line = input.is_interactive && rest.is_some();
        if has_next_value || is_complete_line || input.is_at_eof || input.buffered().len() > limits::ROW_BYTES
        {
            // A pipe may yet send more values, so only a multi-line object counts as its only one.
            let is_multiline = || bytes.trim_ascii_end().contains(&b'\n');
            let is_only_value =
                !has_next_value && (!input.is_interactive || rest.is_none() || is_multiline());
            return match bytes {
                [] => Ok(Vec::new()),
                _ => wrapper::find_records(bytes, is_only_value, settings)
                    .map_err(|cause| DataError::file(&input.name, cause)),
            };
        }
        input.read_more()?;
    }
}

/// Adds a column for a new `key` and returns its index.
fn add_column(
    key: &str,
    kind: Kind,
    column_indices: &mut HashMap<String, usize>,
    columns: &mut Vec<Column>,
) -> Result<usize, Cause> {
    if columns.len() == limits::COLUMNS {
        return Err(limits::describe_excess_columns().into());
    }
    column_indices.insert(key.to_owned(), columns.len());
    columns.push(Column::new(key, kind));
    Ok(columns.len() - 1)
}

/// The outcome of examining the buffered bytes.
enum Step {
    Consumed(usize),
    AtRecord,
    Incomplete,
}

impl RecordScanner {
    fn new(input: Input, wrapper_keys: Vec<String>) -> Self {
        Self {
            input,
            wrapper_keys,
            wrapper_depth: 0,
            has_found_array: false,
            is_in_array: false,
            has_top_level_rows: false,
            row_count: 0,
        }
    }

    fn create_error(&self, cause: impl Into<Cause>) -> DataError {
        DataError::row(&self.input.name, self.row_count + 1, cause)
    }

    /// Passes the next record to `visit`. Returns false at the end, or if `has_pending_rows` and a read may block.
    fn read_record(
        &mut self,
        has_pending_rows: bool,
        visit: &mut impl FnMut(&Record) -> Result<(), Cause>,
    ) -> Result<bool> {
        loop {
            self.input.consume(measure_separators(self.input.buffered()));
            match self.step_structure()? {
                Step::Consumed(length) => {
                    self.input.consume(length);
                    continue;
                }
                Step::AtRecord if let Some(length) = self.visit_record(visit)? => {
                    self.input.consume(length);
                    self.row_count += 1;
                    return Ok(true);
                }
                _ => {}
            }
            self.input.check_row_size(self.input.buffered().len(), self.row_count + 1)?;
            if self.input.is_at_eof && (self.is_in_array || self.wrapper_depth > 0) {
                return Err(self.create_error("a JSON array or object is not closed"));
            }
            if self.input.is_at_eof || (self.input.is_interactive && has_pending_rows) {
                return Ok(false);
            }
            self.input.read_more()?;
        }
    }

    /// Steps over one piece of the structure around the records.
    fn step_structure(&mut self) -> Result<Step> {
        let bytes = self.input.buffered();
        let Some(&first) = bytes.first() else { return Ok(Step::Incomplete) };
        match first {
            b']' if self.is_in_array => self.is_in_array = false,
            _ if self.is_in_array => return Ok(Step::AtRecord),
            b'[' if self.wrapper_keys.is_empty() && !self.has_top_level_rows => self.is_in_array = true,
            _ if self.wrapper_keys.is_empty() => {
                self.has_top_level_rows = true;
                return Ok(Step::AtRecord);
            }
            b'{' if self.wrapper_depth == 0 => {
                self.wrapper_depth = 1;
                self.has_found_array = false;
            }
            b'}' if self.wrapper_depth == 1 && !self.has_found_array => {
                let key = quoted(&self.wrapper_keys.join("."));
                return Err(
                    self.create_error(format!("an object lacks the array {key}, which the first one has"))
                );
            }
            b'}' if self.wrapper_depth > 0 => self.wrapper_depth -= 1,
            b'"' if self.wrapper_depth > 0 => {
                let Some((key, value)) = split_member(bytes) else { return Ok(Step::Incomplete) };
                let value_offset = bytes.len() - value.len();
                let is_match =
                    decode_string(&String::from_utf8_lossy(key)) == self.wrapper_keys[self.wrapper_depth - 1];
                let is_last_key = self.wrapper_depth == self.wrapper_keys.len();
                match value[0] {
                    b'[' if is_match && is_last_key => {
                        self.is_in_array = true;
                        self.has_found_array = true;
                    }
                    b'{' if is_match && !is_last_key => self.wrapper_depth += 1,
                    _ => {
                        return Ok(measure_value(value)
                            .map_or(Step::Incomplete, |length| Step::Consumed(value_offset + length)));
                    }
                }
                return Ok(Step::Consumed(value_offset + 1));
            }
            _ => return Err(self.create_error("the JSON object around the rows is not valid")),
        }
        Ok(Step::Consumed(1))
    }

    /// Passes the buffered record to `visit` and returns its length, or `None` if it is incomplete.
    fn visit_record(&self, visit: &mut impl FnMut(&Record) -> Result<(), Cause>) -> Result<Option<usize>> {
        let bytes = self.input.buffered();
        let repaired;
        let (record, length) = match Record::parse(bytes) {
            Ok(parsed) => parsed,
            // A syntax error proves nothing until the value is complete: a read may end inside `4.5`.
            Err(_) => {
                let Some(length) = measure_value(bytes).or(self.input.is_at_eof.then_some(bytes.len()))
                else {
                    return Ok(None);
                };
                self.input.check_row_size(length, self.row_count + 1)?;
                repaired = repair(&bytes[..length]);
                match Record::parse(&repaired)
                    .map_err(|error| self.create_error(describe_syntax_error(&error)))?
                {
                    (record, parsed_length) if parsed_length == repaired.len() => (record, length),
                    _ => return Err(self.create_error("not valid as JSON rows: trailing characters")),
                }
            }
        };
        self.input.check_row_size(length, self.row_count + 1)?;
        visit(&record).map_err(|cause| self.create_error(cause))?;
        Ok(Some(length))
    }
}

fn describe_syntax_error(error: &serde_json::Error) -> Cause {
    // The parser counts lines from the start of the record, so its position would mislead.
    let message = error.to_string();
    match message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message) {
        "invalid unicode code point" => describe_invalid_utf8(),
        "expected value" => "expected a JSON value; comments and unquoted words are not JSON".into(),
        message => format!("not valid as JSON rows: {message}").into(),
    }
}

fn push_record(
    record: &Record,
    column_indices: &mut HashMap<String, usize>,
    batch: &mut Batch,
) -> Result<(), Cause> {
    let mut values = vec![None; batch.columns.len()];
    for (key, value) in &record.0 {
        let index = match column_indices.get(key.as_ref()) {
            Some(&index) => index,
            None => {
                let mut columns = batch.columns.to_vec();
                for (key, _) in &record.0 {
                    if !column_indices.contains_key(key.as_ref()) {
                        add_column(key, Kind::Text, column_indices, &mut columns)?;
                    }
                }
                values.resize(columns.len(), None);
                batch.extend_columns(columns.into());
                column_indices[key.as_ref()]
            }
        };
        if values[index].replace(*value).is_some() {
            return Err(format!("the key {} occurs twice", quoted(key)).into());
        }
    }
    for value in values {
        match value.map(|json| (json, classify_value(json))) {
            None => batch.push("", Kind::Absent),
            Some((_, Kind::Null)) => batch.push("", Kind::Null),
            Some((json, Kind::Text)) => batch.push(&decode_string(json), Kind::Text),
            Some((json, Kind::Json)) => batch.push(&compact(json)?, Kind::Json),
            Some((json, kind)) => batch.push(json, kind),
        }
    }
    Ok(())
}

impl RowDecoder for JsonDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        let Self { scanner, column_indices } = self;
        while !batch.is_full()
            && scanner
                .read_record(!batch.is_empty(), &mut |record| push_record(record, column_indices, batch))?
        {
            batch.end_row(scanner.row_count);
        }
        Ok(())
    }
}
