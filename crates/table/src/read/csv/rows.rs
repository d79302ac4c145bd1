//! Reads the rows of delimited text whose layout is known.

use std::ops::Range;

use super::dialect::Candidates;
use super::layout::Layout;
use super::parser::Parsed;
use crate::batch::{Batch, Kind};
use crate::error::{Cause, DataError, Result, Setting};
use crate::limits;
use crate::read::input::Input;
use crate::read::rows::{RowDecoder, Rows};
use crate::read::surroundings::SecondTableDetector;
use crate::settings::ReadSettings;

struct CsvDecoder {
    input: Input,
    candidates: Candidates,
    width: usize,
    /// The number of the last row that was consumed.
    row_number: u64,
    /// Rows of only delimiters, which are deferred because those at the end of a file are padding.
    deferred_rows: Range<u64>,
    second_table_detector: SecondTableDetector,
    /// No row of several cells has been read since a blank row.
    follows_blank_row: bool,
    is_finished: bool,
}

pub(in crate::read) fn open(mut input: Input, layout: Layout, settings: &ReadSettings) -> Result<Rows> {
    let Layout { candidates, preamble_length, mut start, width, second_table_detector } = layout;
    input.consume(preamble_length);
    let mut decoder = CsvDecoder {
        input,
        candidates,
        width,
        row_number: 0,
        deferred_rows: 0..0,
        second_table_detector,
        follows_blank_row: false,
        is_finished: false,
    };
    let skip_count = settings.skip_rows.unwrap_or(0);
    for index in 0..skip_count + start.data_index {
        let length = decoder.parse_record(&Batch::default())?;
        decoder.input.consume(length.unwrap_or(0));
        decoder.row_number += 1;
        // Detection saw the header truncated, and with invalid UTF-8 replaced.
        if let Some(header) = start.header.as_mut().filter(|_| index == skip_count + start.first_index) {
            let fields = header.iter_mut().zip(decoder.candidates.current().fields());
            for (name, field) in fields.filter(|(_, field)| !field.is_empty()) {
                decoder.input.check_utf8(field, decoder.row_number)?.clone_into(name);
            }
        }
    }
    let mut rows = Rows::new(start.create_columns(width, Kind::Untyped), decoder);
    rows.properties.is_headerless = start.header.is_none();
    rows.properties.skipped_row_count = start.skipped_row_count;
    Ok(rows)
}

impl CsvDecoder {
    /// Parses the next record and returns its length; `None` at the end, or if `batch` must be returned first.
    fn parse_record(&mut self, batch: &Batch) -> Result<Option<usize>> {
        let row_number = self.row_number + 1;
        while !(self.input.is_at_eof && self.input.buffered().is_empty()) {
            let cause = match self.candidates.parse_record(self.input.buffered(), self.input.is_at_eof) {
                Parsed::Record(_) if self.candidates.current().fields().len() > limits::COLUMNS => {
                    limits::describe_excess_columns().into()
                }
                Parsed::Record(length) => {
                    self.input.check_row_size(length, row_number)?;
                    return Ok(Some(length));
                }
                Parsed::Incomplete if self.input.continue_row(row_number, batch)? => continue,
                Parsed::Incomplete => break,
                Parsed::InvalidQuotes => {
                    Cause::new("a quote is not closed, or is escaped differently from those in other rows")
                        .with_setting(Setting::Quoting)
                }
            };
            return Err(DataError::row(&self.input.name, row_number, cause));
        }
        Ok(None)
    }

    fn push_record(&self, batch: &mut Batch) -> Result<()> {
        let parser = self.candidates.current();
        if parser.fields().skip(self.width).any(|field| !field.trim_ascii().is_empty()) {
            let message = format!(
                "{} fields in a table of {} columns: a text that contains the delimiter must be quoted",
                parser.fields().len(),
                self.width
            );
            let cause = Cause::new(message)
                .with_setting(Setting::Delimiter)
                .with_value(Setting::InputFormat, "lines");
            return Err(DataError::row(&self.input.name, self.row_number, cause));
        }
        for field in parser.fields().take(self.width) {
            batch.push(self.input.check_utf8(field, self.row_number)?, Kind::Untyped);
        }
        batch.end_row(self.row_number);
        Ok(())
    }

    /// Whether the current record, which follows a blank row, is the header of a second table.
    fn is_end_of_table(&mut self) -> Result<bool> {
        let row = self.candidates.current().field_prefixes();
        let row_number = self.row_number + 1;
        // A single cell may be the second table's title.
        self.follows_blank_row = row.iter().filter(|cell| !cell.is_empty()).count() < 2;
        let is_end = self.second_table_detector.is_end(&row, row_number);
        is_end.map_err(|cause| DataError::row(&self.input.name, row_number, cause))
    }
}

impl RowDecoder for CsvDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        batch.reserve(if self.input.is_at_eof { self.input.buffered().len() } else { usize::MAX });
        // The number of rows in `batch` before the blank rows and titles that may precede a second table.
        let mut data_row_count = 0;
        while !batch.is_full()
            && !self.is_finished
            && let Some(length) = self.parse_record(batch)?
        {
            let field_count = self.candidates.current().fields().len();
            // With one column, an empty line is an empty cell.
            let is_blank = self.width > 1
                && self.candidates.current().fields().all(|field| field.trim_ascii().is_empty());
            if !self.follows_blank_row {
                data_row_count = batch.len();
            }
            if is_blank {
                self.follows_blank_row = true;
            } else if self.follows_blank_row && self.is_end_of_table()? {
                self.is_finished = true;
                batch.truncate(data_row_count);
                break;
            } else if let Some(row_number) = self.deferred_rows.next() {
                (0..self.width).for_each(|_| batch.push("", Kind::Untyped));
                batch.end_row(row_number);
                continue;
            }
            self.input.consume(length);
            self.row_number += 1;
            if !is_blank {
                self.push_record(batch)?;
            } else if field_count > 1 {
                let deferred_count = self.deferred_rows.end - self.deferred_rows.start;
                self.deferred_rows = self.row_number - deferred_count..self.row_number + 1;
            }
        }
        Ok(())
    }
}
