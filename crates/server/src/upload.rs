//! How to read an uploaded file: its query parameters and its size limits.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::RawQuery;
use reelsense::data::{Batch, DataError, InputFormat, Quoting, ReadOptions, Reader, SharedBytes, Source};
use reelsense::summarize::{ColumnRole, SummaryOptions};
use serde::Deserialize;

use crate::buffer::Buffer;
use crate::error::{ApiError, Result};
use crate::settings::{Limits, format_size};

/// The query parameters of every route that reads a file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileQuery {
    /// Gives the extension and names the file in messages. It is never used as a path.
    name: Option<String>,
    #[serde(default)]
    head: Vec<String>,
    #[serde(default)]
    text_column: Vec<String>,
    label_column: Option<String>,
    sheet: Option<String>,
    encoding: Option<String>,
    delimiter: Option<String>,
    quoting: Option<String>,
    skip_rows: Option<usize>,
    header: Option<String>,
    input_format: Option<String>,
    /// This and the next five are only for summaries.
    #[serde(default)]
    by: Vec<String>,
    date_column: Option<String>,
    period: Option<String>,
    date_order: Option<String>,
    rating_column: Option<String>,
    rating_scale: Option<String>,
    /// Only for `/file/score`.
    pub format: Option<String>,
    /// Only for `/file/score`.
    pub aspects: Option<bool>,
    /// Only for `/file/score`.
    pub explain: Option<bool>,
    /// Only for `/file/score`.
    pub top_k: Option<NonZeroUsize>,
    /// Only for `/file/score`.
    pub scores: Option<bool>,
    /// Only for the analysis of a session.
    #[serde(default)]
    pub detect: Vec<ColumnRole>,
}

impl FileQuery {
    pub fn parse(RawQuery(query): RawQuery) -> Result<Self> {
        let deserializer =
            serde_html_form::Deserializer::from_bytes(query.as_deref().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(deserializer).map_err(|error| {
            ApiError::Invalid(format!(
                "invalid query parameter {error} (only by, detect, head and text_column may be repeated)"
            ))
        })
    }

    pub fn take_summary_options(&mut self) -> Result<SummaryOptions> {
        Ok(SummaryOptions {
            by: std::mem::take(&mut self.by),
            date_column: self.date_column.take(),
            period: parse_parameter("period", self.period.take())?,
            date_order: parse_parameter("date_order", self.date_order.take())?,
            rating_column: self.rating_column.take(),
            rating_scale: parse_parameter("rating_scale", self.rating_scale.take())?,
        })
    }

    /// Fails if a parameter of one route is still set: the route that accepts one takes it out first.
    pub fn into_upload(self) -> Result<Upload> {
        let invalid = |message: &str| Err(ApiError::Invalid(message.into()));
        let route_parameters = [
            &self.date_column,
            &self.period,
            &self.date_order,
            &self.rating_column,
            &self.rating_scale,
            &self.format,
        ];
        if !self.by.is_empty()
            || self.aspects.is_some()
            || self.explain.is_some()
            || self.top_k.is_some()
            || self.scores.is_some()
            || route_parameters.iter().any(|value| value.is_some())
        {
            return invalid(
                "only /file/summarize takes by, dates and ratings, and only /file/score takes format, \
                 aspects, explain, top_k and scores",
            );
        }
        if !self.detect.is_empty() {
            return invalid("only the analysis of a session takes detect");
        }
        let header = match self.header.as_deref() {
            None => None,
            Some("yes") => Some(true),
            Some("no") => Some(false),
            Some(_) => return invalid("header must be yes or no"),
        };
        let input_format = match self.input_format.as_deref() {
            None => None,
            Some("csv") => Some(InputFormat::Csv),
            Some("json") => Some(InputFormat::Json),
            Some("lines") => Some(InputFormat::Lines),
            Some(_) => return invalid("input_format must be csv, json or lines"),
        };
        let quoting = match self.quoting.as_deref() {
            None => None,
            Some("double") => Some(Quoting::Double),
            Some("backslash") => Some(Quoting::Backslash),
            Some("none") => Some(Quoting::None),
            Some(_) => return invalid("quoting must be double, backslash or none"),
        };
        let options = ReadOptions {
            text_columns: self.text_column,
            label_column: self.label_column,
            quoting,
            skip_rows: self.skip_rows,
            sheet: self.sheet,
            encoding: self.encoding,
            delimiter: self.delimiter,
            header,
            input_format,
            ..ReadOptions::default()
        };
        Ok(Upload { name: self.name.unwrap_or_else(|| "the file".to_owned()), heads: self.head, options })
    }
}

fn parse_parameter<T: FromStr<Err = &'static str>>(name: &str, value: Option<String>) -> Result<Option<T>> {
    value
        .map(|value| value.parse().map_err(|cause| ApiError::Invalid(format!("{name}: {cause}"))))
        .transpose()
}

#[derive(Clone, PartialEq)]
pub(crate) struct Upload {
    pub name: String,
    pub heads: Vec<String>,
    pub options: ReadOptions,
}

impl Upload {
    pub fn open_reader(&self, file: &Arc<Buffer>) -> Result<Reader, DataError> {
        Reader::open(
            Source::SharedBytes { name: self.name.clone(), bytes: SharedBytes(file.clone()) },
            &self.options,
        )
    }
}

/// The unpacked size of a file. It is measured before scoring, because a small file can decompress to any size.
#[derive(Default)]
pub(crate) struct FileSize {
    pub row_count: usize,
    pub cell_bytes: usize,
}

impl FileSize {
    /// Returns an error once the file `name` exceeds one of `limits`.
    pub fn add_batch(&mut self, batch: &Batch, name: &str, limits: &Limits) -> Result<()> {
        self.row_count += batch.len();
        // An empty cell still takes a delimiter.
        self.cell_bytes +=
            (0..batch.len()).flat_map(|row| batch.cells(row)).map(|cell| cell.text.len() + 1).sum::<usize>();
        let oversized_row = (0..batch.len()).find(|&row| batch.text(row).len() > limits.text_bytes);
        let cause = if let Some(row) = oversized_row {
            format!("the text in row {} is larger than {}", batch.rows()[row], format_size(limits.text_bytes))
        } else if self.row_count > limits.file_rows {
            format!("it holds more than {} rows", limits.file_rows)
        } else if self.cell_bytes > limits.file_cell_bytes {
            format!("it holds more than {}", format_size(limits.file_cell_bytes))
        } else {
            return Ok(());
        };
        let advice = "which is this server's limit; use the command `reelsense predict -i FILE`";
        Err(ApiError::TooLarge(format!("{name}: {cause}, {advice}")))
    }
}
