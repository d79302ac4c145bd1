//! Rows in memory. All cells of a batch share one string, so a row needs no allocation.

use std::borrow::Cow;
use std::sync::Arc;

/// A batch is full at this size, which amortizes scheduling and still fits in the cache.
pub(crate) const MAX_BATCH_BYTES: usize = 256 << 10;
const MAX_BATCH_CELLS: usize = 1 << 16;
const MAX_BATCH_ROWS: usize = 2048;

/// The type that a cell, or a whole column, had in its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A key that this JSON object does not have.
    Absent,
    /// No value.
    Null,
    /// Text from a format without types, such as CSV. It may spell a number.
    Untyped,
    /// Text.
    Text,
    /// Bytes that are not UTF-8, in hexadecimal.
    Binary,
    /// An integer of at most 15 digits, which a spreadsheet holds exactly.
    Integer,
    /// A longer integer that fits 64 bits.
    LongInteger,
    /// A finite floating-point number.
    Float,
    /// `true` or `false`.
    Bool,
    /// A date, as `2024-01-31`.
    Date,
    /// A date and time without a zone, as `2024-01-31T18:30:00`.
    DateTime,
    /// A time of day, as `18:30:00`.
    Time,
    /// A duration, as `36:15:00`.
    Duration,
    /// Any other JSON value, on one line: an array, an object or a number too long for the kinds above.
    Json,
}

impl Kind {
    /// The kind of a number in JSON syntax.
    pub(crate) fn of_number(number: &str) -> Self {
        let digits = number.trim_start_matches('-');
        match digits.bytes().all(|byte| byte.is_ascii_digit()) {
            true if digits.len() <= 15 => Self::Integer,
            true if number.parse::<i64>().is_ok() => Self::LongInteger,
            false if number.parse().is_ok_and(f64::is_finite) => Self::Float,
            _ => Self::Json,
        }
    }

    /// The narrowest kind that holds both kinds without loss.
    pub(crate) fn merge(self, other: Self) -> Self {
        match (self, other) {
            (kind, Self::Absent | Self::Null) | (Self::Absent | Self::Null, kind) => kind,
            (Self::Integer, wider @ (Self::Float | Self::LongInteger))
            | (wider @ (Self::Float | Self::LongInteger), Self::Integer) => wider,
            (Self::Date, Self::DateTime) | (Self::DateTime, Self::Date) => Self::DateTime,
            (Self::Time, Self::Duration) | (Self::Duration, Self::Time) => Self::Duration,
            _ if self == other => self,
            _ => Self::Text,
        }
    }

    /// Whether JSON writes the value as a string.
    pub(crate) fn is_string(self) -> bool {
        !self.is_missing()
            && !matches!(self, Self::Integer | Self::LongInteger | Self::Float | Self::Bool | Self::Json)
    }

    /// Whether there is no value.
    pub fn is_missing(self) -> bool {
        matches!(self, Self::Absent | Self::Null)
    }
}

/// One column of a table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// The name, as the file spells it.
    pub name: String,
    /// A kind that holds every cell of the column.
    pub kind: Kind,
    /// The type of the elements, if every cell is a JSON array or null. Parquet then gets a list column.
    pub list_element: Option<ListElement>,
}

/// The type of the elements of a list column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListElement {
    /// Strings.
    Text,
    /// Objects with these keys and kinds.
    Record(&'static [(&'static str, Kind)]),
}

impl Column {
    /// A column with this name and kind.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, list_element: None }
    }

    /// A column of JSON arrays of `element`.
    pub fn new_list(name: impl Into<String>, element: ListElement) -> Self {
        Self { list_element: Some(element), ..Self::new(name, Kind::Json) }
    }
}

/// One value, as text, with its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell<'a> {
    /// The value; empty where it is missing.
    pub text: &'a str,
    /// Its type in the file.
    pub kind: Kind,
}

impl Cell<'_> {
    /// Whether the cell is a JSON array or object.
    pub fn is_nested(&self) -> bool {
        self.kind == Kind::Json && self.text.starts_with(['{', '['])
    }
}

/// A row group of a Parquet file, which the Parquet writer can copy without decoding it.
#[cfg(feature = "parquet")]
#[derive(Debug, Clone)]
pub(crate) struct RowGroupSource {
    /// Locked for every access, because clones of a `File` share one seek position.
    pub file: Arc<std::sync::Mutex<std::fs::File>>,
    pub metadata: Arc<parquet::file::metadata::ParquetMetaData>,
    pub index: usize,
}

/// Consecutive rows of a table.
#[derive(Debug, Default, Clone)]
pub struct Batch {
    pub(crate) columns: Arc<[Column]>,
    pub(crate) text_columns: Arc<[usize]>,
    content: String,
    /// Each cell's end offset in `content`, in row-major order.
    cells: Vec<(usize, Kind)>,
    row_numbers: Vec<u64>,
    /// The row group that holds these rows, if they come from Parquet.
    #[cfg(feature = "parquet")]
    pub(crate) row_group: Option<RowGroupSource>,
}

impl Batch {
    /// An empty batch.
    pub fn new(columns: Arc<[Column]>) -> Self {
        Self { columns, ..Self::default() }
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.row_numbers.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.row_numbers.is_empty()
    }

    /// The cell at a row index of this batch and a column index.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let index = row * self.columns.len() + column;
        let start = index.checked_sub(1).map_or(0, |previous| self.cells[previous].0);
        let (end, kind) = self.cells[index];
        Cell { text: &self.content[start..end], kind }
    }

    /// The cells of one row.
    pub fn cells(&self, row: usize) -> impl Iterator<Item = Cell<'_>> {
        (0..self.columns.len()).map(move |column| self.cell(row, column))
    }

    /// Each row's number in its source, from 1 and counting the header.
    pub fn rows(&self) -> &[u64] {
        &self.row_numbers
    }

    /// The text columns of one row, joined by a space. A binary cell counts as empty.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        let cells = self.text_columns.iter().map(|&column| self.cell(row, column));
        let cells = cells.filter(|cell| !cell.text.is_empty() && cell.kind != Kind::Binary);
        cells.map(|cell| Cow::Borrowed(cell.text)).reduce(|text, part| text + " " + part).unwrap_or_default()
    }

    /// The text of each row.
    pub fn texts(&self) -> Vec<Cow<'_, str>> {
        (0..self.len()).map(|row| self.text(row)).collect()
    }

    /// Appends a cell to the current row.
    #[inline]
    pub fn push(&mut self, text: &str, kind: Kind) {
        self.content.push_str(text);
        self.cells.push((self.content.len(), kind));
    }

    /// Appends a cell to the current row, which is null if `text` is `None`.
    #[inline]
    pub fn push_or_null(&mut self, text: Option<&str>, kind: Kind) {
        self.push(text.unwrap_or_default(), text.map_or(Kind::Null, |_| kind));
    }

    /// Ends the current row and pads it with nulls.
    #[inline]
    pub fn end_row(&mut self, row_number: u64) {
        self.row_numbers.push(row_number);
        self.cells.resize(self.row_numbers.len() * self.columns.len(), (self.content.len(), Kind::Null));
    }

    /// Returns the same rows with other cells: `push_row` appends the cells for a row index.
    #[must_use]
    pub fn map_rows(&self, columns: Arc<[Column]>, mut push_row: impl FnMut(usize, &mut Self)) -> Self {
        let mut mapped = Self {
            text_columns: self.text_columns.clone(),
            #[cfg(feature = "parquet")]
            row_group: self.row_group.clone(),
            ..Self::new(columns)
        };
        for (row, &row_number) in self.row_numbers.iter().enumerate() {
            push_row(row, &mut mapped);
            mapped.end_row(row_number);
        }
        mapped
    }

    /// Replaces the columns with a longer list. The added ones are absent from the existing rows.
    pub(crate) fn extend_columns(&mut self, columns: Arc<[Column]>) {
        let old_width = self.columns.len();
        let mut cells = Vec::new();
        for row in 0..self.len() {
            cells.extend_from_slice(&self.cells[row * old_width..][..old_width]);
            let end = cells.last().map_or(0, |&(end, _)| end);
            cells.resize((row + 1) * columns.len(), (end, Kind::Absent));
        }
        self.cells = cells;
        self.columns = columns;
    }

    /// Keeps the first `row_count` rows.
    pub(crate) fn truncate(&mut self, row_count: usize) {
        self.row_numbers.truncate(row_count);
        self.cells.truncate(row_count * self.columns.len());
        self.content.truncate(self.cells.last().map_or(0, |&(end, _)| end));
    }

    /// Adds `offset` to every row number.
    pub(crate) fn offset_row_numbers(&mut self, offset: u64) {
        self.row_numbers.iter_mut().for_each(|row_number| *row_number += offset);
    }

    /// Reserves memory for the cells of `input_bytes` bytes of input, up to a full batch.
    pub(crate) fn reserve(&mut self, input_bytes: usize) {
        self.content.reserve(input_bytes.min(MAX_BATCH_BYTES + MAX_BATCH_BYTES / 8));
    }

    pub(crate) fn byte_count(&self) -> usize {
        self.content.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.content.len() >= MAX_BATCH_BYTES
            || self.row_numbers.len() >= MAX_BATCH_ROWS
            || self.cells.len() >= MAX_BATCH_CELLS
    }
}
