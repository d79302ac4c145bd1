//! Evaluations as Python dicts and as reports.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::ThreadPool;
use reelsense::data::{Dataset, TargetSpec};
use reelsense::evaluate::{HeadEvaluation, RowComparison};
use reelsense::report::{ReportError, render_head_evaluation};
use reelsense::train::create_target_spec;
use reelsense::{Error, Model, atomic};
use reelsense_core::{OffsetConverter, OffsetUnit};
use serde::Serialize;
use serde_json::Value;

use crate::error::convert_error;
use crate::texts::Texts;
use crate::threads::run_interruptibly;

/// The value that `json.loads` gives for the command's output, in which an f32 has its shortest digits.
pub fn convert_to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let json = serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))?;
    py.import("json")?.call_method1("loads", (json,))
}

/// What `evaluate --json` prints, and under `errors`, what `--errors` writes.
pub fn evaluate_cells<'py>(
    model: &Model,
    pool: &ThreadPool,
    texts: &Bound<'py, PyAny>,
    cells: &[String],
    report: Option<PathBuf>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = texts.py();
    let texts = Texts::new(texts)?.list_rows()?.iter().map(Cow::to_string).collect();
    let head = model.head();
    let fixed_labels = head.task.is_per_token().then(|| head.labels.clone());
    let spec = TargetSpec { has_character_offsets: true, ..create_target_spec(head.task, fixed_labels) };
    let data = Dataset::from_targets(texts, &[("labels", spec, cells)]).map_err(convert_error)?;
    let result: HeadEvaluation =
        run_interruptibly(py, pool, |_| model.evaluate_head(&data))?.map_err(convert_error)?;
    if let Some(path) = report {
        write_report(&path, render_head_evaluation("Evaluation", &data, &result))?;
    }
    let metrics = convert_to_python(py, &result)?;
    metrics.set_item("errors", convert_comparisons(py, result.list_mistakes(&data))?)?;
    Ok(metrics)
}

/// A list of dicts whose `row` is a position from 0, and whose spans have character offsets.
pub fn convert_comparisons<'py>(
    py: Python<'py>,
    mut rows: Vec<RowComparison>,
) -> PyResult<Bound<'py, PyAny>> {
    for row in &mut rows {
        row.row -= 1;
        let mut offsets = OffsetConverter::new(row.text, OffsetUnit::Character);
        let lists = [&mut row.label, &mut row.prediction].into_iter().filter_map(Value::as_array_mut);
        // The only numbers in a span are its offsets.
        for field in lists.flatten().filter_map(Value::as_object_mut).flat_map(|span| span.values_mut()) {
            if let Some(offset) = field.as_u64() {
                *field = offsets.convert(offset as usize).into();
            }
        }
    }
    convert_to_python(py, &rows)
}

pub fn write_report(path: &Path, page: Result<String, ReportError>) -> PyResult<()> {
    let page = page.map_err(|error| PyValueError::new_err(error.to_string()))?;
    atomic::write(path, |file| file.write_all(page.as_bytes()))
        .map_err(Error::io(path))
        .map_err(convert_error)
}
