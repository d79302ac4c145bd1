//! The rows to summarize, from a file or from memory.

use std::borrow::Cow;
use std::sync::Arc;

use reelsense_table::{listed, quoted};

use crate::data::{Batch, Column, DataError, Kind, Reader};

const MEMORY_TABLE_NAME: &str = "the rows given";
const MEMORY_BATCH_ROW_COUNT: usize = 256;

/// Columns in memory, such as those of a data frame. Rows are numbered from 1.
#[derive(Clone, Debug, Default)]
pub struct MemoryTable<'a> {
    /// The text of each row.
    pub texts: Vec<&'a str>,
    /// The name and the cells of each other column. A missing value is an empty string.
    pub columns: Vec<(&'a str, Vec<&'a str>)>,
}

/// A [`Reader`] or a [`MemoryTable`].
pub struct Input<'a>(Rows<'a>);

enum Rows<'a> {
    Reader(Box<Reader>),
    Memory { table: MemoryTable<'a>, next_row_index: usize },
}

impl From<Reader> for Input<'_> {
    fn from(reader: Reader) -> Self {
        Self(Rows::Reader(Box::new(reader)))
    }
}

impl<'a> From<MemoryTable<'a>> for Input<'a> {
    fn from(table: MemoryTable<'a>) -> Self {
        Self(Rows::Memory { table, next_row_index: 0 })
    }
}

/// A batch, and the text of each of its rows.
pub(super) struct TextBatch<'a> {
    pub cells: Batch,
    /// The texts of a [`MemoryTable`], which are not copied into `cells`.
    memory_texts: Option<Vec<&'a str>>,
}

impl TextBatch<'_> {
    pub fn get_text(&self, row: usize) -> Cow<'_, str> {
        self.memory_texts.as_ref().map_or_else(|| self.cells.text(row), |texts| texts[row].into())
    }
}

impl<'a> Input<'a> {
    pub(super) fn get_name(&self) -> &str {
        match &self.0 {
            Rows::Reader(reader) => reader.name(),
            Rows::Memory { .. } => MEMORY_TABLE_NAME,
        }
    }

    /// The index of a column, and its name as the input spells it.
    pub(super) fn find_column(&self, name: &str) -> Result<(usize, String), DataError> {
        let table = match &self.0 {
            Rows::Reader(reader) => {
                return reader.column(name).map(|index| (index, reader.columns()[index].name.clone()));
            }
            Rows::Memory { table, .. } => table,
        };
        let names = table.columns.iter().map(|(name, _)| name);
        let cause = match names.clone().position(|other| *other == name) {
            Some(index) if table.columns[index].1.len() == table.texts.len() => {
                return Ok((index, name.into()));
            }
            Some(index) => format!(
                "the column {} has {} cells, expected {}",
                quoted(name),
                table.columns[index].1.len(),
                table.texts.len()
            ),
            None => format!("there is no column {}; the columns are {}", quoted(name), listed(names)),
        };
        Err(DataError::file(MEMORY_TABLE_NAME, cause))
    }

    pub(super) fn read_batch(&mut self) -> Result<Option<TextBatch<'a>>, DataError> {
        let (table, next_row_index) = match &mut self.0 {
            Rows::Reader(reader) => {
                return Ok(reader.next_batch()?.map(|cells| TextBatch { cells, memory_texts: None }));
            }
            Rows::Memory { table, next_row_index } => (table, next_row_index),
        };
        let rows = *next_row_index..table.texts.len().min(*next_row_index + MEMORY_BATCH_ROW_COUNT);
        *next_row_index = rows.end;
        let columns: Arc<[Column]> =
            table.columns.iter().map(|(name, _)| Column::new(*name, Kind::Text)).collect();
        let mut cells = Batch::new(columns);
        for row in rows.clone() {
            for (_, column) in &table.columns {
                cells.push_or_null(column.get(row).copied(), Kind::Text);
            }
            cells.end_row(row as u64 + 1);
        }
        Ok((!rows.is_empty()).then(|| TextBatch { cells, memory_texts: Some(table.texts[rows].to_vec()) }))
    }
}
