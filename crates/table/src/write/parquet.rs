//! Parquet from cells.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{ArrayRef, DurationMicrosecondArray, RecordBatch, StringArray, new_empty_array};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::sink::{Chunk, OutputStream, Sink, deduplicate_names};
use crate::batch::{Column, Kind, ListElement};
use crate::clock;

/// A row group stays in memory until it is complete.
const MAX_ROW_GROUP_BYTES: usize = 32 << 20;

pub(super) struct ParquetSink<'a> {
    writer: ArrowWriter<OutputStream<'a>>,
    schema: SchemaRef,
}

impl<'a> ParquetSink<'a> {
    pub fn new(output: OutputStream<'a>, columns: &[Column]) -> io::Result<Self> {
        let schema = Arc::new(Schema::new(create_fields(columns)));
        let writer = create_writer(output, &schema, Some(MAX_ROW_GROUP_BYTES))?;
        Ok(Self { writer, schema })
    }
}

impl Sink for ParquetSink<'_> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        self.writer.write(&convert_chunk(chunk, 0, &self.schema)?).map_err(convert_error)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.writer.finish().map_err(convert_error)?;
        self.writer.sync()
    }
}

/// Without `max_row_group_bytes`, the writer makes a single row group.
pub(super) fn create_writer<W: Write + Send>(
    output: W,
    schema: &SchemaRef,
    max_row_group_bytes: Option<usize>,
) -> io::Result<ArrowWriter<W>> {
    let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    properties = match max_row_group_bytes {
        Some(_) => properties.set_max_row_group_bytes(max_row_group_bytes),
        None => properties.set_max_row_group_row_count(None),
    };
    ArrowWriter::try_new(output, schema.clone(), Some(properties.build())).map_err(convert_error)
}

pub(super) fn create_fields(columns: &[Column]) -> Vec<Field> {
    let create_field = |(name, column): (String, &Column)| {
        let data_type = match column.list_element {
            None => get_data_type(column.kind),
            Some(ListElement::Text) => DataType::new_list(DataType::Utf8, true),
            Some(ListElement::Record(keys)) => {
                let fields = keys.iter().map(|&(key, kind)| Field::new(key, get_data_type(kind), true));
                DataType::new_list(DataType::Struct(fields.collect()), true)
            }
        };
        Field::new(name, data_type, true)
    };
    deduplicate_names(columns).into_iter().zip(columns).map(create_field).collect()
}

fn get_data_type(kind: Kind) -> DataType {
    match kind {
        Kind::Integer | Kind::LongInteger => DataType::Int64,
        Kind::Float => DataType::Float64,
        Kind::Bool => DataType::Boolean,
        Kind::Date => DataType::Date32,
        Kind::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
        Kind::Time => DataType::Time64(TimeUnit::Microsecond),
        Kind::Duration => DataType::Duration(TimeUnit::Microsecond),
        Kind::Absent | Kind::Null | Kind::Untyped | Kind::Text | Kind::Binary | Kind::Json => DataType::Utf8,
    }
}

/// Parses cells that are JSON arrays, or missing, into a column of the type of `field`.
fn parse_lists<'a>(
    field: &Arc<Field>,
    cells: impl ExactSizeIterator<Item = Option<&'a str>>,
) -> Result<ArrayRef, ArrowError> {
    let builder = arrow_json::ReaderBuilder::new_with_field(field.clone());
    let mut decoder = builder.with_batch_size(cells.len() + 1).build_decoder()?;
    for cell in cells {
        decoder.decode(cell.unwrap_or("null\n").as_bytes())?;
    }
    Ok(decoder.flush()?.map_or_else(|| new_empty_array(field.data_type()), |batch| batch.column(0).clone()))
}

/// Converts the chunk's columns from the index `first_column` on, which `schema` describes.
pub(super) fn convert_chunk(
    chunk: &Chunk,
    first_column: usize,
    schema: &SchemaRef,
) -> io::Result<RecordBatch> {
    let input_width = chunk.input.columns().len();
    let convert_column = |(field, column): (&Arc<Field>, usize)| -> Result<ArrayRef, ArrowError> {
        let cells = (0..chunk.input.len()).map(|row| match column.checked_sub(input_width) {
            Some(added_column) => chunk.added.cell(row, added_column),
            None => chunk.input.cell(row, column),
        });
        let texts = cells.map(|cell| (!cell.kind.is_missing()).then_some(cell.text));
        if let DataType::List(_) = field.data_type() {
            return parse_lists(field, texts);
        }
        // Arrow has no cast from text to a duration.
        if let DataType::Duration(_) = field.data_type() {
            let parse_microseconds = |text| Some((clock::parse_seconds(text?)? * 1e6).round() as i64);
            return Ok(Arc::new(texts.map(parse_microseconds).collect::<DurationMicrosecondArray>()));
        }
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        cast_with_options(&texts.collect::<StringArray>(), field.data_type(), &strict)
    };
    let arrays: Result<Vec<_>, _> = schema.fields().iter().zip(first_column..).map(convert_column).collect();
    arrays.and_then(|arrays| RecordBatch::try_new(schema.clone(), arrays)).map_err(io::Error::other)
}

/// Unwraps an I/O error, so that a closed pipe is still recognized.
pub(super) fn convert_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    }
}
