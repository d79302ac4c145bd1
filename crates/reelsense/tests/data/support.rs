//! Helpers that the tests share.

use std::fs;
use std::io::{Cursor, Write};

pub use reelsense::data::{
    self, DataError, Dataset, Destination, Format, Output, ReadOptions, Reader, Scored, Source,
};

pub const FORMATS: &[Format] = &[
    Format::Csv,
    Format::Tsv,
    Format::Jsonl,
    Format::Json,
    #[cfg(feature = "excel")]
    Format::Xlsx,
    #[cfg(feature = "parquet")]
    Format::Parquet,
];

pub fn create_source(name: &str, bytes: impl AsRef<[u8]>) -> Source {
    Source::Bytes { name: name.to_owned(), bytes: bytes.as_ref().to_vec() }
}

pub fn to_strings(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.to_owned()).collect()
}

pub fn read_dataset(source: Source) -> Dataset {
    Dataset::read(source, &ReadOptions::default()).unwrap()
}

/// The header and then every row, as text.
pub fn read_table_with(source: Source, options: &ReadOptions) -> Result<Vec<Vec<String>>, DataError> {
    let mut reader = Reader::open(source, options)?;
    let mut rows = vec![reader.columns().iter().map(|column| column.name.clone()).collect()];
    while let Some(batch) = reader.next_batch()? {
        rows.extend((0..batch.len()).map(|row| batch.cells(row).map(|cell| cell.text.to_owned()).collect()));
    }
    Ok(rows)
}

pub fn read_table(source: Source) -> Vec<Vec<String>> {
    read_table_with(source, &ReadOptions::default()).unwrap()
}

/// Asserts on the message, with its settings spelled as flags.
#[track_caller]
pub fn assert_error_contains<T: std::fmt::Debug>(result: Result<T, DataError>, parts: &[&str]) {
    let message =
        result.unwrap_err().render(|remedy| format!("--{remedy}").replace('_', "-").replace('=', " "));
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}

#[track_caller]
pub fn assert_refused(source: Source, parts: &[&str]) {
    assert_error_contains(Dataset::read(source, &ReadOptions::default()).map(|data| data.len()), parts);
}

/// A mock model: a text is positive if it contains "good".
pub fn score_texts(texts: &[&str]) -> Vec<Scored> {
    let score_text = |text: &&str| match text.contains("good") {
        _ if text.is_empty() => Scored { reason: Some("empty"), ..Scored::default() },
        is_good => Scored {
            label: Some(is_good.into()),
            confidence: Some(0.75),
            scores: if is_good { vec![0.25, 0.75] } else { vec![0.75, 0.25] },
            ..Scored::default()
        },
    };
    texts.iter().map(score_text).collect()
}

pub fn write_predictions(source: Source, output: Output) -> Result<data::Counts, DataError> {
    data::score_rows(
        Reader::open(source, &ReadOptions::default())?,
        output,
        &to_strings(&["neg", "pos"]),
        score_texts,
    )
}

pub fn create_output(out: &mut Vec<u8>, format: Format) -> Output<'_> {
    Output { destination: Destination::Writer(out), format: Some(format), ..Output::default() }
}

pub fn predict_to_bytes(source: Source, format: Format) -> Vec<u8> {
    let mut out = Vec::new();
    write_predictions(source, create_output(&mut out, format)).unwrap();
    out
}

pub fn predict_to_string(source: Source, format: Format) -> String {
    String::from_utf8(predict_to_bytes(source, format)).unwrap()
}

pub fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn create_zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn create_directory(files: &[(&str, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, content) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    root
}

/// The text of each row, including empty ones.
pub fn read_texts_with(source: Source, options: &ReadOptions) -> Result<Vec<String>, DataError> {
    let mut reader = Reader::open(source, options)?;
    let mut texts = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        texts.extend(batch.texts().into_iter().map(String::from));
    }
    Ok(texts)
}

pub fn read_texts(source: Source) -> Vec<String> {
    read_texts_with(source, &ReadOptions::default()).unwrap()
}

#[track_caller]
pub fn assert_unreadable(source: Source, parts: &[&str]) {
    assert_error_contains(read_table_with(source, &ReadOptions::default()), parts);
}

pub fn select_text_column(name: &str) -> ReadOptions {
    ReadOptions { text_columns: to_strings(&[name]), ..ReadOptions::default() }
}
