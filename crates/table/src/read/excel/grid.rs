//! The non-empty cells of one sheet, and the table that they form.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::batch::{Batch, Kind};
use crate::error::{Cause, Result};
use crate::limits;
use crate::read::header;
use crate::read::rows::{RowDecoder, Rows};
use crate::read::surroundings::SecondTableDetector;
use crate::settings::ReadSettings;

/// The number of rows in an Excel sheet.
const MAX_ROW_COUNT: u32 = 1 << 20;
/// The memory that a cell takes besides its text.
const CELL_OVERHEAD_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Grid {
    content: String,
    /// Each cell's range in `content`, by row index and column index.
    cells: BTreeMap<(u32, u32), (Range<u32>, Kind)>,
}

struct GridDecoder {
    grid: Grid,
    remaining_rows: Range<u32>,
    used_columns: Vec<u32>,
}

impl Grid {
    pub fn insert_cell(&mut self, (row, column): (u32, u32), text: &str, kind: Kind) -> Result<(), Cause> {
        if row >= MAX_ROW_COUNT || column as usize >= limits::COLUMNS {
            return Err("a cell is outside the 1,048,576 rows and 16,384 columns of a sheet".into());
        }
        // A workbook stores a repeated text once, so its own size does not bound the grid's.
        if self.content.len() + text.len() + CELL_OVERHEAD_BYTES * self.cells.len() > limits::UNPACKED_BYTES {
            return Err(limits::describe_excess("the sheet, unpacked,", limits::UNPACKED_BYTES).into());
        }
        if !text.is_empty() {
            let start = self.content.len() as u32;
            self.content.push_str(text);
            self.cells.insert((row, column), (start..self.content.len() as u32, kind));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn has_named_header(&self, settings: &ReadSettings) -> bool {
        let rows = self.find_used_rows(settings);
        let sample = self.sample_rows(rows.clone(), &self.find_used_columns(rows));
        header::find_named_header(&sample, &settings.hints).is_some()
    }

    pub fn into_rows(self, settings: &ReadSettings) -> Result<Rows, Cause> {
        let used_rows = self.find_used_rows(settings);
        let sample = self.sample_rows(used_rows.clone(), &self.find_used_columns(used_rows.clone()));
        let mut start = header::find_start(&sample, used_rows.start as usize, settings)?;
        let first_row = used_rows.start + start.first_index as u32;
        let mut data_rows = used_rows.start + start.data_index as u32..used_rows.end;
        let detector = SecondTableDetector::new(
            start.header.as_deref(),
            first_row as usize,
            &sample[start.data_index..],
            settings,
        );
        let all_columns = self.find_used_columns(used_rows);
        data_rows.end = self.find_table_end(data_rows.clone(), &all_columns, &detector)?;

        // A title or a second table may use columns that this table does not.
        let used_columns = self.find_used_columns(first_row..data_rows.end);
        if let Some(header) = &mut start.header {
            let mut columns = all_columns.iter();
            header
                .retain(|_| columns.next().is_some_and(|column| used_columns.binary_search(column).is_ok()));
        }
        let mut columns = start.create_columns(used_columns.len(), Kind::Null);
        for (&(_, column), &(_, kind)) in self.cells.range((data_rows.start, 0)..(data_rows.end, 0)) {
            let column = &mut columns[used_columns.partition_point(|&other| other < column)];
            column.kind = column.kind.merge(kind);
        }
        let mut rows =
            Rows::new(columns, GridDecoder { grid: self, remaining_rows: data_rows, used_columns });
        rows.properties.is_headerless = start.header.is_none();
        rows.properties.skipped_row_count = start.skipped_row_count;
        Ok(rows)
    }

    /// The end of `rows`, or of those before a second table.
    fn find_table_end(
        &self,
        rows: Range<u32>,
        columns: &[u32],
        detector: &SecondTableDetector,
    ) -> Result<u32, Cause> {
        // The end of the data before the last blank row, until a row of several cells follows.
        let mut gap_start = None;
        for row in rows.clone() {
            match self.cells.range((row, 0)..(row + 1, 0)).take(2).count() {
                0 => gap_start = gap_start.or(Some(row)),
                2 if let Some(end) = gap_start.take() => {
                    let row_number = u64::from(row) + 1;
                    let is_end = detector.is_end(&self.sample_rows(row..row + 1, columns)[0], row_number);
                    let add_row = |cause: Cause| Cause {
                        message: format!("row {row_number}: {}", cause.message),
                        ..cause
                    };
                    if is_end.map_err(add_row)? {
                        return Ok(end);
                    }
                }
                _ => {}
            }
        }
        Ok(rows.end)
    }

    /// The row indices from the first non-empty row that is not skipped to the last.
    fn find_used_rows(&self, settings: &ReadSettings) -> Range<u32> {
        let skip_count = settings.skip_rows.unwrap_or(0).min(MAX_ROW_COUNT as usize) as u32;
        let ends = self.cells.range((skip_count, 0)..).next().zip(self.cells.last_key_value());
        ends.map_or(0..0, |((first, _), (last, _))| first.0..last.0 + 1)
    }

    fn find_used_columns(&self, rows: Range<u32>) -> Vec<u32> {
        let mut is_used = vec![false; limits::COLUMNS];
        for (&(_, column), _) in self.cells.range((rows.start, 0)..(rows.end, 0)) {
            is_used[column as usize] = true;
        }
        (0..).zip(is_used).filter_map(|(column, is_used)| is_used.then_some(column)).collect()
    }

    fn get_cell(&self, row: u32, column: u32) -> (&str, Kind) {
        match self.cells.get(&(row, column)) {
            Some((range, kind)) => (&self.content[range.start as usize..range.end as usize], *kind),
            None => ("", Kind::Null),
        }
    }

    /// The texts of the first of `rows`, for header detection.
    fn sample_rows(&self, rows: Range<u32>, columns: &[u32]) -> Vec<Vec<String>> {
        let get_row = |row| columns.iter().map(|&column| self.get_cell(row, column).0.to_owned()).collect();
        rows.take(header::SAMPLE_ROW_COUNT).map(get_row).collect()
    }
}

impl RowDecoder for GridDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        while !batch.is_full()
            && let Some(row) = self.remaining_rows.next()
        {
            for &column in &self.used_columns {
                let (text, kind) = self.grid.get_cell(row, column);
                batch.push(text, kind);
            }
            batch.end_row(u64::from(row) + 1);
        }
        Ok(())
    }
}
