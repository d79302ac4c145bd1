//! Rows as an aligned table, for a terminal.

use std::io;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::sink::{Chunk, OutputStream, Sink};
use crate::batch::{Cell, Column, Kind};
use crate::terminal::{TerminalTable, terminal_safe};

const TEXT_COLUMN_WIDTH: usize = 56;
const OTHER_COLUMN_WIDTH: usize = 24;

pub(super) struct TerminalSink<'a> {
    output: OutputStream<'a>,
    table: TerminalTable,
    /// The header, until it is written with the first rows.
    header: Option<Vec<String>>,
    /// The width at which each input column is truncated. Added columns are not truncated.
    max_widths: Vec<usize>,
}

impl<'a> TerminalSink<'a> {
    pub fn new(
        output: OutputStream<'a>,
        columns: &[Column],
        text_columns: &[usize],
        input_width: usize,
    ) -> Self {
        let get_max_width =
            |column| if text_columns.contains(&column) { TEXT_COLUMN_WIDTH } else { OTHER_COLUMN_WIDTH };
        let max_widths = (0..input_width).map(get_max_width).collect();
        let mut sink = Self { output, table: TerminalTable::new(usize::MAX), header: None, max_widths };
        sink.header = Some(
            sink.format_cells(columns.iter().map(|column| Cell { text: &column.name, kind: Kind::Text })),
        );
        sink
    }

    fn format_cells<'b>(&self, cells: impl Iterator<Item = Cell<'b>>) -> Vec<String> {
        let format_cell = |(column, cell): (usize, Cell)| match self.max_widths.get(column) {
            Some(&max_width) => truncate(cell.text, max_width),
            None if cell.kind == Kind::Float => format!("{:.3}", cell.text.parse().unwrap_or(f32::NAN)),
            None => cell.text.to_owned(),
        };
        cells.enumerate().map(format_cell).collect()
    }

    fn write_rows(&mut self, rows: Vec<Vec<String>>) -> io::Result<()> {
        let rows: Vec<_> = self.header.take().into_iter().chain(rows).collect();
        if !rows.is_empty() {
            self.output.write_all((self.table.format_rows(&rows) + "\n").as_bytes())?;
        }
        self.output.flush()
    }
}

impl Sink for TerminalSink<'_> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        self.write_rows((0..chunk.input.len()).map(|row| self.format_cells(chunk.cells(row))).collect())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.write_rows(Vec::new())
    }
}

/// The start of `text`, with control characters escaped, in at most `max_width` terminal cells.
fn truncate(text: &str, max_width: usize) -> String {
    let prefix = &text[..text.floor_char_boundary(8 * max_width)];
    let escaped = terminal_safe(prefix);
    if prefix.len() == text.len() && escaped.width() <= max_width {
        return escaped.into_owned();
    }
    let mut width = 0;
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width < max_width
    };
    escaped.chars().take_while(fits).chain(['…']).collect()
}
