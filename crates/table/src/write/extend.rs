//! Writes each row of a table followed by computed columns.

use std::io;

use super::csv::CsvEncoder;
use super::settings::{Destination, Format, WriteSettings};
use super::sink::{Chunk, OutputStream, Sink, TextSink};
use super::terminal::TerminalSink;
use super::{json, pipeline};
use crate::atomic::{self, AtomicFile};
use crate::batch::{Batch, Cell, Column, Kind};
use crate::error::{Cause, DataError, Result, Setting, quoted};
use crate::read::Table;

/// Writes every row of `table` followed by its cells for `added_columns`, in order and in bounded memory.
/// Returns the number of cells that were escaped as formulas.
///
/// `compute` returns the added cells of a batch. From the second batch on, it runs on the current rayon pool.
/// An input column that has the name of an added one gets the prefix `input_`.
pub fn extend_rows(
    mut table: Table,
    settings: WriteSettings<'_>,
    added_columns: &[Column],
    compute: impl Fn(&Batch) -> Batch + Sync,
) -> Result<u64> {
    let WriteSettings { destination, format, escapes_formulas, has_bom } = settings;
    let name = destination.name();
    let to_error = |cause| DataError::Write { name: name.clone(), cause };
    let is_terminal = destination.is_terminal();
    let mut stdout = io::stdout();
    let mut file = None;
    let output: OutputStream = match destination {
        Destination::Stdout => &mut stdout,
        Destination::Writer(writer) => writer,
        Destination::Path(path)
            if table.path.as_ref().is_some_and(|input| atomic::same_file(input, &path)) =>
        {
            return Err(to_error(io::Error::other("it is the input; choose another name for the output")));
        }
        Destination::Path(path) => file.insert(AtomicFile::create(&path).map_err(to_error)?).writer(),
    };

    let columns = join_columns(table.columns(), added_columns);
    let csv = CsvEncoder { delimiter: if format == Format::Tsv { b'\t' } else { b',' }, escapes_formulas };
    let mut text_sink = TextSink { output, is_terminal };
    let mut escaped_count = 0;
    if matches!(format, Format::Csv | Format::Tsv) {
        let mut header =
            Vec::from(if (has_bom || table.has_bom()) && !is_terminal { "\u{feff}" } else { "" });
        escaped_count += csv.encode_row(
            columns.iter().map(|column| Cell { text: &column.name, kind: Kind::Text }),
            &mut header,
        );
        text_sink.write_bytes(&header).map_err(to_error)?;
    }
    let mut sink = create_sink(text_sink, format, &columns, &table).map_err(to_error)?;

    let input_width = table.columns().len();
    let read = || match table.next_batch()? {
        // Only JSON from a pipe, which cannot be read twice, adds a column after the first batch.
        Some(batch) if batch.columns.len() > input_width && !format.is_json() => {
            let key = quoted(&batch.columns[input_width].name);
            let message =
                format!("the key {key} first occurs after the header was written, and the input is a pipe");
            Err(DataError::row(
                table.name(),
                batch.rows()[0],
                Cause::new(message).with_value(Setting::Format, "jsonl"),
            ))
        }
        batch => Ok(batch),
    };
    let encode = |input: Batch| {
        let added = compute(&input);
        assert_eq!(added.len(), input.len(), "`compute` must return one row for each input row");
        let mut chunk = Chunk { input, added, encoded: Vec::new(), escaped_count: 0 };
        match format {
            Format::Csv | Format::Tsv => csv.encode_chunk(&mut chunk),
            Format::Jsonl | Format::Json => {
                chunk.encoded =
                    json::encode_lines(&chunk, &join_columns(chunk.input.columns(), added_columns));
            }
            _ => {}
        }
        chunk
    };
    pipeline::run(read, encode, |chunk| {
        escaped_count += chunk.escaped_count;
        sink.write(&chunk).map_err(to_error)
    })?;
    sink.finish().map_err(to_error)?;
    file.map_or(Ok(()), AtomicFile::commit).map_err(to_error)?;
    Ok(escaped_count)
}

fn create_sink<'a>(
    text_sink: TextSink<'a>,
    format: Format,
    columns: &[Column],
    table: &Table,
) -> io::Result<Box<dyn Sink + 'a>> {
    Ok(match format {
        Format::Table => {
            Box::new(TerminalSink::new(text_sink.output, columns, &table.text_columns, table.columns().len()))
        }
        Format::Csv | Format::Tsv | Format::Jsonl => Box::new(text_sink),
        Format::Json => Box::new(json::ArraySink::new(text_sink)),
        #[cfg(feature = "excel")]
        Format::Xlsx => Box::new(super::xlsx::XlsxSink::new(text_sink.output, columns, &table.text_columns)?),
        #[cfg(feature = "parquet")]
        Format::Parquet => match table.parquet_metadata() {
            Some(source) => {
                Box::new(super::parquet_copy::CopyingSink::new(text_sink.output, columns, source)?)
            }
            None => Box::new(super::parquet::ParquetSink::new(text_sink.output, columns)?),
        },
        #[cfg(not(all(feature = "excel", feature = "parquet")))]
        _ => return Err(io::Error::other("this build omits that format")),
    })
}

fn join_columns(input: &[Column], added: &[Column]) -> Vec<Column> {
    let has_name = |columns: &[Column], name: &str| columns.iter().any(|column| column.name == name);
    let mut columns = input.to_vec();
    for column in columns.iter_mut().filter(|column| has_name(added, &column.name)) {
        while has_name(input, &column.name) {
            column.name.insert_str(0, "input_");
        }
    }
    columns.extend_from_slice(added);
    columns
}
