//! An open table of any format.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use super::file::{self, Origin};
use super::input::Input;
use super::nested::{self, NestedField};
use super::rows::{RowDecoder, Rows};
use super::{part_files, text_files};
use crate::batch::{Batch, Column, Kind};
use crate::error::{Cause, DataError, Result, Setting};
use crate::limits;
use crate::settings::{ReadSettings, Source};

/// Reads rows of any supported format, a batch at a time.
pub struct Table {
    /// The source has the metadata or the exact columns of a Hugging Face data set, where -1 is no label.
    pub minus_one_is_unlabelled: bool,
    name: String,
    pub(crate) path: Option<PathBuf>,
    rows: Rows,
    columns: Arc<[Column]>,
    pub(crate) text_columns: Arc<[usize]>,
    /// The nested fields that have become columns, starting at the index `nested_offset`.
    nested_fields: Vec<NestedField>,
    nested_offset: usize,
    /// The first batch, until it is returned.
    sample: Batch,
}

impl Table {
    /// Opens a source, detects its format and its header, and reads its first batch.
    pub fn open(source: Source, settings: &ReadSettings) -> Result<Self> {
        let name = source.name();
        let path = match &source {
            Source::Path(path) => Some(path.clone()),
            Source::Stdin => Some("/dev/stdin".into()),
            _ => None,
        };
        let rows = match source {
            Source::Texts(texts) => {
                Rows::new([Column::new("text", Kind::Text)], TextsDecoder(texts.into_iter().zip(1..)))
            }
            Source::Path(path) if path.is_dir() => match part_files::open(&path, settings)? {
                Some(rows) => rows,
                None => text_files::open(&path, settings)?,
            },
            Source::Path(path) => file::open(Origin::File(path), settings)?,
            Source::Stdin => return Self::from_stream(name, std::io::stdin(), true, settings, path),
            Source::SharedBytes { name, bytes } => file::open(Origin::Memory { name, bytes }, settings)?,
            Source::Bytes { name, bytes } => {
                file::open(Origin::Memory { name, bytes: bytes.into() }, settings)?
            }
        };
        Self::new(name, path, rows)
    }

    /// Opens a stream that can be read only once. `name` supplies the extension.
    ///
    /// If `is_interactive`, a read may block, so rows are returned as they arrive and the format is detected
    /// from the first read that completes a line.
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send + 'static,
        is_interactive: bool,
        settings: &ReadSettings,
    ) -> Result<Self> {
        Self::from_stream(name.to_owned(), reader, is_interactive, settings, None)
    }

    /// A table of the rows of `batch`, for writing rows that come from no file.
    pub fn from_batch(name: &str, batch: Batch) -> Result<Self> {
        Self::new(name.to_owned(), None, Rows::new(batch.columns.to_vec(), BatchDecoder(Some(batch))))
    }

    fn from_stream(
        name: String,
        reader: impl Read + Send + 'static,
        is_interactive: bool,
        settings: &ReadSettings,
        path: Option<PathBuf>,
    ) -> Result<Self> {
        let input = Input::new(name.clone(), reader, is_interactive);
        Self::new(name, path, file::open_input(input, None, settings)?)
    }

    fn new(name: String, path: Option<PathBuf>, mut rows: Rows) -> Result<Self> {
        if rows.columns.len() > limits::COLUMNS {
            return Err(DataError::file(&name, limits::describe_excess_columns()));
        }
        let mut sample = rows.next_batch()?;
        if sample.columns.is_empty() && sample.is_empty() {
            sample.columns = [Column::new("text", Kind::Text)].into();
        }
        Ok(Self {
            minus_one_is_unlabelled: rows.properties.is_hugging_face,
            name,
            path,
            rows,
            columns: sample.columns.clone(),
            text_columns: Arc::default(),
            nested_fields: Vec::new(),
            nested_offset: 0,
            sample,
        })
    }

    /// The source's name in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The first batch, until [`Table::next_batch`] is called.
    pub fn sample(&self) -> &Batch {
        &self.sample
    }

    /// Whether the file has no header, so that its columns are named `column_1` and so on.
    pub fn is_headerless(&self) -> bool {
        self.rows.properties.is_headerless
    }

    /// The number of titles, remarks and secondary header rows that were detected and skipped.
    pub fn skipped_row_count(&self) -> usize {
        self.rows.properties.skipped_row_count
    }

    /// The key of the JSON array that holds the rows, if an object wraps it.
    pub fn records_key(&self) -> Option<&str> {
        self.rows.properties.records_key.as_deref()
    }

    /// The names that a column's integers stand for, if it is a Hugging Face `ClassLabel`.
    pub fn class_names(&self, column: usize) -> Option<&[String]> {
        self.rows.properties.class_names.get(&self.columns[column].name).map(Vec::as_slice)
    }

    pub(crate) fn has_bom(&self) -> bool {
        self.rows.properties.has_bom
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn parquet_metadata(&self) -> Option<&parquet::file::metadata::ParquetMetaData> {
        self.rows.properties.parquet_metadata.as_deref()
    }

    /// Renames a column.
    pub fn rename_column(&mut self, column: usize, name: &str) {
        Arc::make_mut(&mut self.columns)[column].name = name.to_owned();
    }

    /// Sets the columns that [`Batch::text`] joins. Writers give them more space.
    pub fn set_text_columns(&mut self, columns: &[usize]) {
        self.text_columns = columns.into();
    }

    /// The fields that the objects in the sample have, other than objects.
    pub fn find_nested_fields(&self) -> Vec<NestedField> {
        nested::find_fields(&self.sample)
    }

    /// Returns the sample with a column appended for each of `fields`.
    pub fn sample_with_fields(&self, fields: &[NestedField]) -> Batch {
        nested::insert_columns(&self.sample, self.columns.len(), fields)
    }

    /// Appends a column with the values of `field` and returns its index. Call it before the first batch.
    pub fn add_nested_column(&mut self, field: NestedField) -> usize {
        self.sample = self.sample_with_fields(std::slice::from_ref(&field));
        self.nested_offset = self.columns.len() - self.nested_fields.len();
        self.nested_fields.push(field);
        self.columns = self.sample.columns.clone();
        self.columns.len() - 1
    }

    /// The next rows, or `None` at the end. From a slow pipe, a batch holds the rows that have arrived.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let mut batch = std::mem::take(&mut self.sample);
        if batch.is_empty() {
            batch = self.rows.next_batch()?;
            if batch.is_empty() {
                return Ok(None);
            }
            if !self.nested_fields.is_empty() {
                batch = nested::insert_columns(&batch, self.nested_offset, &self.nested_fields);
            }
        }
        // Only JSON adds columns, and its columns are never renamed.
        if batch.columns.len() > self.columns.len() {
            self.columns = batch.columns.clone();
        }
        batch.columns = self.columns.clone();
        batch.text_columns = self.text_columns.clone();
        for (row, &row_number) in batch.rows().iter().enumerate() {
            check_row(&batch, row).map_err(|cause| DataError::row(&self.name, row_number, cause))?;
        }
        Ok(Some(batch))
    }
}

fn check_row(batch: &Batch, row: usize) -> Result<(), Cause> {
    let text_cells = || batch.text_columns.iter().map(|&column| batch.cell(row, column));
    if text_cells().map(|cell| cell.text.len()).sum::<usize>() > limits::TEXT_BYTES {
        return Err(limits::describe_excess("the text", limits::TEXT_BYTES).into());
    }
    if batch.byte_count() > limits::ROW_BYTES
        && batch.cells(row).map(|cell| cell.text.len()).sum::<usize>() > limits::ROW_BYTES
    {
        return Err(limits::describe_excess("the row", limits::ROW_BYTES).into());
    }
    if text_cells().any(|cell| cell.is_nested()) {
        let message = "the text column holds a list or an object, where one record for each text is expected \
                       (in pandas, orient=\"records\"; a nested field is named as in parent.child)";
        return Err(Cause::new(message).with_setting(Setting::TextColumn));
    }
    Ok(())
}

/// One batch in memory, until it is returned.
struct BatchDecoder(Option<Batch>);

impl RowDecoder for BatchDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        if let Some(rows) = self.0.take() {
            *batch = rows;
        }
        Ok(())
    }
}

/// Texts in memory, each with its row number.
struct TextsDecoder(std::iter::Zip<std::vec::IntoIter<String>, std::ops::RangeFrom<u64>>);

impl RowDecoder for TextsDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        while !batch.is_full()
            && let Some((text, row_number)) = self.0.next()
        {
            batch.push(&text, Kind::Text);
            batch.end_row(row_number);
        }
        Ok(())
    }
}
