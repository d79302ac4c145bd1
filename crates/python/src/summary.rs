//! Summaries of columns in memory.

use std::borrow::Cow;
use std::str::FromStr;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::ThreadPool;
use reelsense::summarize::{MemoryTable, SummaryOptions};
use reelsense::{Error, Model};

use crate::error::convert_error;
use crate::texts::Texts;
use crate::threads::run_interruptibly;

/// The keyword arguments of `Model.summarize`, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SummarySettings {
    by: Vec<String>,
    date_column: Option<String>,
    period: Option<String>,
    date_order: Option<String>,
    rating_column: Option<String>,
    rating_scale: Option<String>,
}

/// Returns the dict that `summarize --json` prints. `columns` has the name and cells of each column but the text.
pub fn summarize_columns<'py>(
    model: &Model,
    pool: &ThreadPool,
    texts: &Bound<'py, PyAny>,
    columns: Vec<(String, Vec<String>)>,
    settings: SummarySettings,
) -> PyResult<Bound<'py, PyAny>> {
    let py = texts.py();
    let options = SummaryOptions {
        by: settings.by,
        date_column: settings.date_column,
        period: parse_argument("period", settings.period)?,
        date_order: parse_argument("date_order", settings.date_order)?,
        rating_column: settings.rating_column,
        rating_scale: parse_argument("rating_scale", settings.rating_scale)?,
    };
    let texts = Texts::new(texts)?;
    let rows = texts.list_rows()?;
    let table = MemoryTable {
        texts: rows.iter().map(Cow::as_ref).collect(),
        columns: columns
            .iter()
            .map(|(name, cells)| (&**name, cells.iter().map(String::as_str).collect()))
            .collect(),
    };
    let summary = run_interruptibly(py, pool, |interrupt| {
        model.analyze_with_hook(table, &options, &|_| interrupt.to_control_flow())?.build_summary()
    })?;
    let summary = summary.map_err(|error| match error {
        // These remedies are arguments of `summarize`.
        Error::Data(error) if !error.remedies().is_empty() => PyValueError::new_err(error.to_string()),
        error => convert_error(error),
    })?;
    Ok(pythonize::pythonize(py, &summary)?)
}

fn parse_argument<T: FromStr<Err = &'static str>>(name: &str, value: Option<String>) -> PyResult<Option<T>> {
    value
        .map(|value| value.parse().map_err(|cause| PyValueError::new_err(format!("{name}: {cause}"))))
        .transpose()
}
