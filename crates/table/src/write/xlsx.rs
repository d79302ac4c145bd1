//! Excel workbooks. Text is always written as a string cell, which a spreadsheet never evaluates.

use std::io;

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::sink::{Chunk, OutputStream, Sink};
use crate::batch::{Cell, Column, Kind};
use crate::clock;

/// Excel's limits. A longer text or sheet is refused, because truncation would lose data.
const MAX_CELL_UTF16_UNITS: usize = 32_767;
const MAX_ROW_COUNT: u32 = 1_048_576;
const TEXT_COLUMN_WIDTH: f64 = 80.0;
/// On prose, twice as fast as the default of 6, for 10% more bytes. Level 1 would add 50%.
const COMPRESSION_LEVEL: u8 = 2;

pub(super) struct XlsxSink<'a> {
    output: OutputStream<'a>,
    sheet: Worksheet,
    next_row_index: u32,
}

impl<'a> XlsxSink<'a> {
    pub fn new(output: OutputStream<'a>, columns: &[Column], text_columns: &[usize]) -> io::Result<Self> {
        let mut sheet = Worksheet::new();
        let bold = Format::new().set_bold();
        for (index, column) in (0..).zip(columns) {
            let width = match text_columns.contains(&index.into()) {
                true => TEXT_COLUMN_WIDTH,
                false => column.name.len().clamp(10, 30) as f64 + 2.0,
            };
            sheet.write_string_with_format(0, index, &column.name, &bold).map_err(io::Error::other)?;
            sheet.set_column_width(index, width).map_err(io::Error::other)?;
        }
        sheet.set_freeze_panes(1, 0).map_err(io::Error::other)?;
        Ok(Self { output, sheet, next_row_index: 1 })
    }

    fn write_cell(&mut self, column: u16, cell: Cell, is_text_column: bool) -> Result<(), XlsxError> {
        let row = self.next_row_index;
        match convert_to_number(cell).filter(|_| !is_text_column || cell.kind != Kind::Untyped) {
            _ if cell.text.is_empty() => return Ok(()),
            _ if cell.kind == Kind::Bool => self.sheet.write_boolean(row, column, cell.text == "true"),
            Some((number, None)) => self.sheet.write_number(row, column, number),
            Some((number, Some(code))) => {
                self.sheet.write_number_with_format(row, column, number, &Format::new().set_num_format(code))
            }
            None => self.sheet.write_string(row, column, cell.text),
        }?;
        Ok(())
    }
}

/// The number that represents `cell` without loss, with its number format unless that is the general one.
fn convert_to_number(cell: Cell) -> Option<(f64, Option<String>)> {
    let parse_datetime = || Some(ExcelDateTime::parse_from_str(cell.text).ok()?.to_excel());
    // Excel keeps milliseconds at most.
    let fraction = match cell.text.rsplit_once('.') {
        _ if !matches!(cell.kind, Kind::DateTime | Kind::Time | Kind::Duration) => "",
        Some((_, digits)) if digits.len() > 3 => return None,
        Some(_) => ".000",
        None => "",
    };
    let parse_days = || Some(clock::parse_seconds(cell.text)? / 86_400.0);
    Some(match cell.kind {
        // Above 11 digits, the general format shows an exponent.
        Kind::Integer if cell.text.len() > 11 => (cell.text.parse().ok()?, Some("0".to_owned())),
        Kind::Integer | Kind::Float => (cell.text.parse().ok()?, None),
        Kind::Date => (parse_datetime()?, Some("yyyy-mm-dd".to_owned())),
        Kind::DateTime => (parse_datetime()?, Some(format!("yyyy-mm-dd hh:mm:ss{fraction}"))),
        Kind::Time => (parse_days()?, Some(format!("hh:mm:ss{fraction}"))),
        Kind::Duration => (parse_days()?, Some(format!("[h]:mm:ss{fraction}"))),
        Kind::Untyped => return parse_exact_number(cell.text),
        _ => return None,
    })
}

/// Parses `text` if a spreadsheet would show the number as the same text, unlike `007` or a long id.
fn parse_exact_number(text: &str) -> Option<(f64, Option<String>)> {
    let number: f64 = text.parse().ok()?;
    let decimal_count = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let max_digit_count = if decimal_count == 0 { 11 } else { 15 };
    let digit_count = text.bytes().filter(u8::is_ascii_digit).count();
    let is_exact =
        (1..=max_digit_count).contains(&digit_count) && format!("{number:.decimal_count$}") == text;
    is_exact.then(|| (number, (decimal_count > 0).then(|| format!("0.{}", "0".repeat(decimal_count)))))
}

impl Sink for XlsxSink<'_> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        for (row, row_number) in chunk.input.rows().iter().enumerate() {
            let create_error = |problem: &str| {
                io::Error::other(format!("row {row_number} {problem}; write CSV or Parquet instead"))
            };
            if self.next_row_index == MAX_ROW_COUNT {
                return Err(create_error("exceeds the 1,048,576 rows of an Excel sheet"));
            }
            for (column, cell) in (0..).zip(chunk.cells(row)) {
                if cell.text.len() > MAX_CELL_UTF16_UNITS
                    && cell.text.encode_utf16().count() > MAX_CELL_UTF16_UNITS
                {
                    return Err(create_error(
                        "has a text longer than the 32,767 characters of an Excel cell",
                    ));
                }
                let is_text_column = chunk.input.text_columns.contains(&column.into());
                self.write_cell(column, cell, is_text_column).map_err(io::Error::other)?;
            }
            self.next_row_index += 1;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let mut workbook = Workbook::new();
        workbook.set_zip_compression_level(COMPRESSION_LEVEL).push_worksheet(self.sheet);
        // Compressing in memory keeps I/O errors, such as a full disk, out of the zip writer.
        self.output.write_all(&workbook.save_to_buffer().map_err(io::Error::other)?)?;
        self.output.flush()
    }
}
