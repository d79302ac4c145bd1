//! The interface that each input format implements.

use std::collections::HashMap;
use std::sync::Arc;

use crate::batch::{Batch, Column};
use crate::error::Result;

/// Decodes the rows of one format.
pub(super) trait RowDecoder: Send {
    /// Appends the next rows to an empty batch; none at the end. It may add columns to the batch.
    fn fill(&mut self, batch: &mut Batch) -> Result<()>;
}

/// What is known of an open source besides its columns.
#[derive(Default, Clone)]
pub(super) struct Properties {
    /// The file has no header, so the column names are generated.
    pub is_headerless: bool,
    pub has_bom: bool,
    /// The rows above the data that are neither blank nor the header.
    pub skipped_row_count: usize,
    /// The key of the JSON array that holds the rows, if an object wraps it.
    pub records_key: Option<String>,
    /// The file has the metadata or the exact columns of a Hugging Face data set.
    pub is_hugging_face: bool,
    /// The names of each `ClassLabel` column's values, by column name.
    pub class_names: HashMap<String, Vec<String>>,
    /// Set if every batch has a row group with the schema of this file.
    #[cfg(feature = "parquet")]
    pub parquet_metadata: Option<Arc<parquet::file::metadata::ParquetMetaData>>,
}

/// An open source.
pub(super) struct Rows {
    pub columns: Arc<[Column]>,
    pub properties: Properties,
    decoder: Box<dyn RowDecoder>,
}

impl Rows {
    pub fn new(columns: impl IntoIterator<Item = Column>, decoder: impl RowDecoder + 'static) -> Self {
        let columns = columns.into_iter().collect();
        Self { columns, properties: Properties::default(), decoder: Box::new(decoder) }
    }

    /// The next rows; an empty batch at the end.
    pub fn next_batch(&mut self) -> Result<Batch> {
        let mut batch = Batch::new(self.columns.clone());
        self.decoder.fill(&mut batch)?;
        self.columns = batch.columns.clone();
        Ok(batch)
    }
}
