//! Reads Parquet a row group at a time, in small batches.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};

use super::cells::{ColumnCells, classify_type};
use super::row_size::measure_rows;
use super::schema::{adjust_timestamps, get_metadata, parse_class_names};
use crate::batch::{Batch, Column, MAX_BATCH_BYTES, RowGroupSource};
use crate::error::{Cause, DataError, Result};
use crate::limits;
use crate::panics::catch_panic;
use crate::read::input::Input;
use crate::read::rows::{RowDecoder, Rows};

/// Few enough that long texts among short ones cannot make a batch huge.
const MAX_BATCH_ROWS: u64 = 512;

struct ParquetDecoder {
    name: String,
    file: Arc<Mutex<File>>,
    metadata: ArrowReaderMetadata,
    /// The reader of the row group before `next_row_group`.
    batches: Option<ParquetRecordBatchReader>,
    next_row_group: usize,
    /// The number of the last row in the row groups before `next_row_group`, by the metadata.
    end_row_number: u64,
    row_number: u64,
}

/// Copies a stream to a temporary file, because Parquet's metadata is at its end.
pub(in crate::read) fn open_stream(input: Input) -> Result<Rows> {
    let name = input.name.clone();
    let store = || {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut input.into_stream(), &mut file).map(|_| file)
    };
    let file = store().map_err(|cause| DataError::read(&name, cause))?;
    open(name, file)
}

pub(in crate::read) fn open(name: String, file: File) -> Result<Rows> {
    let metadata = catch_corruption(&name, || load_metadata(&file).map_err(describe_corruption))?;
    let fields = metadata.schema().fields().clone();
    let parquet_metadata = metadata.metadata().clone();
    let file = Arc::new(Mutex::new(file));
    let decoder = ParquetDecoder {
        name,
        file,
        metadata,
        batches: None,
        next_row_group: 0,
        end_row_number: 0,
        row_number: 0,
    };
    let columns = fields.iter().map(|field| Column::new(field.name(), classify_type(field.data_type())));
    let mut rows = Rows::new(columns, decoder);
    let features = get_metadata(parquet_metadata.file_metadata(), "huggingface");
    rows.properties.is_hugging_face =
        features.is_some() || fields.iter().map(|field| field.name()).eq(["text", "label"]);
    rows.properties.class_names = features.map(parse_class_names).unwrap_or_default();
    rows.properties.parquet_metadata = Some(parquet_metadata);
    Ok(rows)
}

fn load_metadata(file: &File) -> parquet::errors::Result<ArrowReaderMetadata> {
    let stored = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    let schema = adjust_timestamps(stored.schema(), stored.metadata().file_metadata());
    ArrowReaderMetadata::try_new(
        stored.metadata().clone(),
        ArrowReaderOptions::new().with_schema(Arc::new(schema)),
    )
}

/// Runs `decode`, which panics on some corrupt files. The decoder is not used again after an error.
fn catch_corruption<T>(name: &str, decode: impl FnOnce() -> Result<T, Cause>) -> Result<T> {
    let result = catch_panic(decode).unwrap_or_else(|| Err(describe_corruption("a page is damaged")));
    result.map_err(|cause| DataError::file(name, cause))
}

fn describe_corruption(cause: impl std::fmt::Display) -> Cause {
    format!("the Parquet file is truncated, corrupt or of an unsupported kind ({cause})").into()
}

impl ParquetDecoder {
    fn open_next_row_group(&mut self, file: &File) -> Result<ParquetRecordBatchReader, Cause> {
        let row_group = self.metadata.metadata().row_group(self.next_row_group);
        let clone_file = || file.try_clone().map_err(describe_corruption);
        let size = measure_rows(clone_file()?, row_group).map_err(describe_corruption)?;
        let max_row_bytes = limits::ROW_BYTES as u64;
        if size.mean.max(size.longest_lists) > max_row_bytes
            || size.upper_bound > limits::UNPACKED_BYTES as u64
        {
            return Err(limits::describe_excess("a row", limits::ROW_BYTES).into());
        }
        let row_count =
            (MAX_BATCH_BYTES as u64 / size.mean.max(1)).min(max_row_bytes / size.upper_bound.max(1));
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(clone_file()?, self.metadata.clone())
                .with_row_groups(vec![self.next_row_group])
                .with_batch_size(row_count.clamp(1, MAX_BATCH_ROWS) as usize);
        self.next_row_group += 1;
        self.end_row_number += row_group.num_rows().max(0) as u64;
        builder.build().map_err(describe_corruption)
    }

    fn decode_batch(&mut self, batch: &mut Batch) -> Result<(), Cause> {
        let shared_file = self.file.clone();
        let file = shared_file.lock().unwrap_or_else(PoisonError::into_inner);
        let record_batch = loop {
            if let Some(record_batch) = self.batches.as_mut().and_then(Iterator::next) {
                break record_batch.map_err(describe_corruption)?;
            }
            if self.row_number != self.end_row_number {
                return Err(describe_corruption("a row group has another number of rows than it declares"));
            }
            if self.next_row_group == self.metadata.metadata().num_row_groups() {
                return Ok(());
            }
            self.batches = Some(self.open_next_row_group(&file)?);
        };
        let arrays = self.metadata.schema().fields().iter().zip(record_batch.columns());
        let columns: Result<Vec<_>, _> =
            arrays.map(|(field, array)| ColumnCells::new(field, array)).collect();
        let columns = columns.map_err(describe_corruption)?;
        batch.reserve(usize::MAX);
        for row in 0..record_batch.num_rows() {
            columns.iter().for_each(|column| column.push_cell(row, batch));
            self.row_number += 1;
            batch.end_row(self.row_number);
        }
        let metadata = self.metadata.metadata().clone();
        batch.row_group =
            Some(RowGroupSource { file: self.file.clone(), metadata, index: self.next_row_group - 1 });
        Ok(())
    }
}

impl RowDecoder for ParquetDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        catch_corruption(&self.name.clone(), || self.decode_batch(batch))
    }
}
