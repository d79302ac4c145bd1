//! Parquet from Parquet. The input's column chunks are copied byte for byte, which preserves what decoding and
//! encoding would lose: INT96 timestamps, logical types such as UUID, and the order of categories.

use std::io;
use std::sync::{Arc, PoisonError};

use arrow_schema::{Field, Schema, SchemaRef};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, ArrowWriter, encode_arrow_schema};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, Type, TypePtr};

use super::parquet::{convert_chunk, convert_error, create_fields, create_writer};
use super::sink::{Chunk, OutputStream, Sink};
use crate::batch::{Column, RowGroupSource};

pub(super) struct CopyingSink<'a> {
    writer: SerializedFileWriter<OutputStream<'a>>,
    /// The number of top-level columns that are copied.
    copied_count: usize,
    added_schema: SchemaRef,
    /// The added columns of the current row group, as a Parquet file in memory.
    added_writer: Option<ArrowWriter<Vec<u8>>>,
}

impl<'a> CopyingSink<'a> {
    /// `columns` starts with those of `source`.
    pub fn new(output: OutputStream<'a>, columns: &[Column], source: &ParquetMetaData) -> io::Result<Self> {
        let source = source.file_metadata();
        let copied_count = source.schema().get_fields().len();
        let fields = create_fields(columns);
        let added_schema = Arc::new(Schema::new(fields[copied_count..].to_vec()));
        let create_writer = || {
            let copied = source.schema().get_fields().iter().zip(&fields);
            let mut types =
                copied.map(|(node, field)| rename_type(node, field.name())).collect::<Result<Vec<_>>>()?;
            types.extend_from_slice(
                ArrowSchemaConverter::new().convert(&added_schema)?.root_schema().get_fields(),
            );
            let root = Type::group_type_builder(source.schema().name()).with_fields(types).build()?;
            let properties =
                WriterProperties::builder().set_key_value_metadata(Some(update_metadata(source, &fields)));
            SerializedFileWriter::new(output, Arc::new(root), Arc::new(properties.build()))
        };
        let writer = create_writer().map_err(convert_error)?;
        Ok(Self { writer, copied_count, added_schema, added_writer: None })
    }

    fn write_row_group(
        &mut self,
        source: &RowGroupSource,
        mut added_writer: ArrowWriter<Vec<u8>>,
    ) -> Result<()> {
        let added_metadata = added_writer.finish()?;
        let added_file = Bytes::from(std::mem::take(added_writer.inner_mut()));
        let copied = source.metadata.row_group(source.index);
        let descriptors = self.writer.schema_descr().columns().to_vec();
        let (copied_descriptors, added_descriptors) = descriptors.split_at(copied.num_columns());
        let mut row_group = self.writer.next_row_group()?;
        let file = source.file.lock().unwrap_or_else(PoisonError::into_inner);
        for (chunk, descriptor) in copied.columns().iter().zip(copied_descriptors) {
            row_group.append_column(&*file, describe_chunk(chunk, descriptor, copied.num_rows())?)?;
        }
        let added_chunks = added_metadata.row_groups().iter().flat_map(|added| added.columns());
        for (chunk, descriptor) in added_chunks.zip(added_descriptors) {
            row_group.append_column(&added_file, describe_chunk(chunk, descriptor, copied.num_rows())?)?;
        }
        row_group.close().map(drop)
    }
}

impl Sink for CopyingSink<'_> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        let source = chunk.input.row_group.as_ref();
        let source = source.ok_or_else(|| io::Error::other("the input changed while it was read"))?;
        let mut added_writer = match self.added_writer.take() {
            Some(added_writer) => added_writer,
            None => create_writer(Vec::new(), &self.added_schema, None)?,
        };
        added_writer
            .write(&convert_chunk(chunk, self.copied_count, &self.added_schema)?)
            .map_err(convert_error)?;
        if (added_writer.in_progress_rows() as i64) < source.metadata.row_group(source.index).num_rows() {
            self.added_writer = Some(added_writer);
            return Ok(());
        }
        self.write_row_group(source, added_writer).map_err(convert_error)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.writer.finish().map_err(convert_error)?;
        self.writer.flush()
    }
}

fn rename_type(node: &TypePtr, name: &str) -> Result<TypePtr> {
    if node.name() == name {
        return Ok(node.clone());
    }
    let info = node.get_basic_info();
    let renamed = match **node {
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            Type::primitive_type_builder(name, physical_type)
                .with_repetition(info.repetition())
                .with_converted_type(info.converted_type())
                .with_logical_type(info.logical_type_ref().cloned())
                .with_length(type_length)
                .with_scale(scale)
                .with_precision(precision)
                .build()
        }
        Type::GroupType { ref fields, .. } => Type::group_type_builder(name)
            .with_repetition(info.repetition())
            .with_converted_type(info.converted_type())
            .with_logical_type(info.logical_type_ref().cloned())
            .with_fields(fields.clone())
            .build(),
    };
    renamed.map(Arc::new)
}

/// The entries of the source's metadata that remain true of a file with the columns `fields`.
fn update_metadata(source: &FileMetaData, fields: &[Field]) -> Vec<KeyValue> {
    let old_types = source.schema().get_fields();
    let has_same_names = old_types.iter().zip(fields).all(|(old, new)| old.name() == new.name());
    let is_valid = |key: &str| match key {
        // These restore an index, categories and class names, and allow further columns.
        "pandas" | "huggingface" | "geo" => has_same_names,
        // Spark would read only the columns of its stored schema. Its other keys select the calendar.
        _ => key.starts_with("org.apache.spark.") && !key.ends_with("row.metadata"),
    };
    let entries = source.key_value_metadata().map_or(&[][..], Vec::as_slice);
    let mut updated: Vec<KeyValue> = entries.iter().filter(|entry| is_valid(&entry.key)).cloned().collect();
    let stored =
        entries.iter().find(|entry| entry.key == ARROW_SCHEMA_META_KEY).and_then(decode_arrow_schema);
    if let Some(stored) = stored.filter(|stored| stored.fields().len() == old_types.len()) {
        let copied =
            stored.fields().iter().zip(fields).map(|(old, new)| old.as_ref().clone().with_name(new.name()));
        let mut schema =
            Schema::new(copied.chain(fields[stored.fields().len()..].to_vec()).collect::<Vec<_>>());
        for entry in &updated {
            schema.metadata.insert(entry.key.clone(), entry.value.clone().unwrap_or_default());
        }
        updated.push(KeyValue::new(ARROW_SCHEMA_META_KEY.to_owned(), encode_arrow_schema(&schema)));
    }
    updated
}

/// Decodes the stored schema as it is. The reader's version of it omits some time zones.
fn decode_arrow_schema(entry: &KeyValue) -> Option<Schema> {
    let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok()
}

/// Describes an encoded column chunk as one of the output column `descriptor`.
fn describe_chunk(
    chunk: &ColumnChunkMetaData,
    descriptor: &ColumnDescPtr,
    row_count: i64,
) -> Result<ColumnCloseResult> {
    let mut builder = ColumnChunkMetaData::builder(descriptor.clone())
        .set_compression_codec(chunk.compression_codec())
        .set_encodings_mask(*chunk.encodings_mask())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_num_values(chunk.num_values())
        .set_data_page_offset(chunk.data_page_offset())
        .set_dictionary_page_offset(chunk.dictionary_page_offset())
        .set_unencoded_byte_array_data_bytes(chunk.unencoded_byte_array_data_bytes());
    // The deprecated statistics are valid or not depending on the program that wrote the file.
    if let Some(statistics) = chunk.statistics().filter(|statistics| !statistics.is_min_max_deprecated()) {
        builder = builder.set_statistics(statistics.clone());
    }
    Ok(ColumnCloseResult {
        bytes_written: chunk.compressed_size() as u64,
        rows_written: row_count as u64,
        metadata: builder.build()?,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    })
}
