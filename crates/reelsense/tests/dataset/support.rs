//! Builders and assertions that the tests share.

use reelsense::data::{DataError, Dataset, LabelOptions, ReadOptions, Source};

pub fn create_source(name: &str, content: impl Into<String>) -> Source {
    Source::Bytes { name: name.to_owned(), bytes: content.into().into_bytes() }
}

pub fn to_strings(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.to_owned()).collect()
}

/// A CSV file with a text column and the column `name`.
pub fn create_csv(name: &str, cells: &[&str]) -> Source {
    let rows: String =
        cells.iter().map(|cell| format!("Some words,\"{}\"\n", cell.replace('"', "\"\""))).collect();
    create_source("a.csv", format!("text,{name}\n{rows}"))
}

pub fn read_mapped_labels(labels: &[&str], label_map: &[(&str, &str)]) -> Result<Dataset, DataError> {
    let label_map = label_map.iter().map(|&(from, to)| (from.to_owned(), to.to_owned())).collect();
    let options = LabelOptions { label_map, ..LabelOptions::default() };
    Dataset::read_with(create_csv("label", labels), &ReadOptions::default(), &options)
}

#[track_caller]
pub fn read_labels(labels: &[&str]) -> Dataset {
    read_mapped_labels(labels, &[]).unwrap()
}

#[track_caller]
pub fn assert_error_contains<T: std::fmt::Debug>(result: Result<T, DataError>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}

pub fn list_notes(data: &Dataset) -> Vec<String> {
    reelsense::data::describe_dataset(data).iter().map(ToString::to_string).collect()
}
