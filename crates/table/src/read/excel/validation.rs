//! Refuses a workbook that is corrupt, or that would exceed the size limit when unpacked.

use std::io::{self, BufRead, BufReader, Cursor};

use zip::ZipArchive;

use crate::error::Cause;
use crate::limits;

/// The memory that a cell of an OpenDocument sheet takes besides its text, even an empty one.
const CELL_OVERHEAD_BYTES: f64 = 32.0;

/// Checks the unpacked size without holding any part in memory.
pub(super) fn check_size(bytes: &[u8]) -> Result<(), Cause> {
    let Some(mut archive) = open_zip(bytes)? else { return Ok(()) };
    // The zip library reads no more of a part than its declared size.
    let mut total_bytes = 0.0;
    for index in 0..archive.len() {
        total_bytes += archive.by_index(index).map_err(describe_corruption)?.size() as f64;
    }
    if total_bytes <= limits::UNPACKED_BYTES as f64
        && let Ok(content) = archive.by_name("content.xml")
    {
        total_bytes = measure_expanded_sheets(BufReader::new(content)).map_err(describe_corruption)?;
    }
    if total_bytes > limits::UNPACKED_BYTES as f64 {
        let message = limits::describe_excess("the workbook, unpacked,", limits::UNPACKED_BYTES);
        return Err((message + "; save it as CSV").into());
    }
    Ok(())
}

/// Reads every part to its end, where its checksum is compared. The sheet reader stops before that.
pub(super) fn verify_checksums(bytes: &[u8]) -> Result<(), Cause> {
    let Some(mut archive) = open_zip(bytes)? else { return Ok(()) };
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(describe_corruption)?;
        io::copy(&mut part, &mut io::sink()).map_err(describe_corruption)?;
    }
    Ok(())
}

/// Returns `None` for the binary xls format.
fn open_zip(bytes: &[u8]) -> Result<Option<ZipArchive<Cursor<&[u8]>>>, Cause> {
    let archive = bytes.starts_with(b"PK").then(|| ZipArchive::new(Cursor::new(bytes)));
    archive.transpose().map_err(describe_corruption)
}

pub(super) fn describe_corruption(cause: impl std::fmt::Display) -> Cause {
    format!("the workbook is truncated or corrupt ({cause})").into()
}

/// A position along a row or down a sheet, counting repeated cells or rows.
#[derive(Default)]
struct Position {
    total_count: f64,
    /// The repeat count of the current cell or row.
    repeat_count: f64,
}

impl Position {
    fn advance(&mut self, markup: &str, repeat_attribute: &str) {
        let value = markup.split_once(repeat_attribute).and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
        self.repeat_count = value.and_then(|value| value.parse::<u64>().ok()).unwrap_or(1) as f64;
        self.total_count += self.repeat_count;
    }
}

/// The bytes of OpenDocument sheets with their repeats expanded: a few bytes can declare billions of cells.
fn measure_expanded_sheets(content: impl BufRead) -> io::Result<f64> {
    let mut row = Position::default();
    let mut column = Position::default();
    // The bounding box of the current sheet's values.
    let mut height = 0.0_f64;
    let mut width = 0.0_f64;
    let mut total_bytes = 0.0;
    for tag in content.split(b'<') {
        let tag = tag?;
        let tag = String::from_utf8_lossy(&tag);
        let (markup, text) = tag.split_once('>').unwrap_or((&tag, ""));
        match markup.split([' ', '\t', '\r', '\n', '/']).next().unwrap_or("") {
            "table:table" => {
                total_bytes += height * width * CELL_OVERHEAD_BYTES;
                row = Position::default();
                height = 0.0;
                width = 0.0;
            }
            "table:table-row" => {
                row.advance(markup, "number-rows-repeated");
                column = Position::default();
            }
            "table:table-cell" | "table:covered-table-cell" => {
                column.advance(markup, "number-columns-repeated")
            }
            _ => {}
        }
        let mut text_length = text.trim().len();
        // Office programs pad a sheet with repeated empty cells, which take no memory unless a value follows.
        if markup.contains("value") && markup.contains("table-cell") {
            height = row.total_count;
            width = width.max(column.total_count);
            text_length += markup.split_once("string-value").map_or(0, |(_, rest)| rest.len());
        }
        total_bytes += row.repeat_count * column.repeat_count * text_length as f64;
    }
    Ok(total_bytes + height * width * CELL_OVERHEAD_BYTES)
}
