//! Converts predictions into Python lists and NumPy arrays.

use std::borrow::Cow;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern};
use reelsense::data::ScoreColumns;
use reelsense::{HeadConfig, Model, Prediction, Span};
use reelsense_core::{OffsetConverter, OffsetUnit};

/// The f64 with the shortest decimal digits of `value`, which is what JSON output holds: 0.1, not 0.10000000149.
pub fn widen_float(value: f32) -> f64 {
    zmij::Buffer::new().format(value).parse().unwrap_or(value.into())
}

/// For each text: its label, its list of labels or its list of spans; or `None` if it was declined.
pub fn list_predictions<'a, 'py>(
    py: Python<'py>,
    head: &HeadConfig,
    texts: &[Cow<str>],
    predictions: impl Iterator<Item = &'a Prediction>,
) -> PyResult<Bound<'py, PyList>> {
    // All rows with one label share one string.
    let labels: Vec<_> = head.labels.iter().map(|label| PyString::new(py, label)).collect();
    let list = PyList::empty(py);
    for (text, prediction) in texts.iter().zip(predictions) {
        let value = if let Some(label_set) = &prediction.label_set {
            PyList::new(py, label_set.iter().map(|&label| &labels[label]))?.into_any()
        } else if let Some(spans) = &prediction.spans {
            list_spans(py, text, spans, &labels)?.into_any()
        } else {
            prediction.label.map(|label| &labels[label]).into_bound_py_any(py)?
        };
        list.append(value)?;
    }
    Ok(list)
}

fn list_spans<'py>(
    py: Python<'py>,
    text: &str,
    spans: &[Span],
    labels: &[Bound<'py, PyString>],
) -> PyResult<Bound<'py, PyList>> {
    let mut offsets = OffsetConverter::new(text, OffsetUnit::Character);
    let list = PyList::empty(py);
    for span in spans {
        let dict = PyDict::new(py);
        dict.set_item(intern!(py, "term"), &text[span.start..span.end])?;
        dict.set_item(intern!(py, "start"), offsets.convert(span.start))?;
        dict.set_item(intern!(py, "end"), offsets.convert(span.end))?;
        dict.set_item(intern!(py, "label"), &labels[span.label])?;
        dict.set_item(intern!(py, "confidence"), widen_float(span.confidence))?;
        list.append(dict)?;
    }
    Ok(list)
}

/// `[text][label]`, with NaN where nothing was scored.
pub fn stack_scores<'py>(
    py: Python<'py>,
    label_count: usize,
    predictions: &[Prediction],
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let mut scores = vec![f32::NAN; predictions.len() * label_count];
    for (row, prediction) in scores.chunks_exact_mut(label_count).zip(predictions) {
        row[..prediction.scores.len()].copy_from_slice(&prediction.scores);
    }
    PyArray1::from_vec(py, scores).reshape([predictions.len(), label_count])
}

/// The columns that `reelsense predict` adds for the selected heads of `model`.
pub fn create_columns<'py>(
    py: Python<'py>,
    model: &Model,
    texts: &[Cow<str>],
    predictions: &[Prediction],
    scores: ScoreColumns,
    has_top_words: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let get_confidence = |prediction: &Prediction| prediction.confidence.unwrap_or(f32::NAN);
    let columns = PyDict::new(py);
    add_column(&columns, "prediction", list_predictions(py, model.head(), texts, predictions.iter())?)?;
    add_column(&columns, "confidence", PyArray1::from_iter(py, predictions.iter().map(get_confidence)))?;
    add_column(&columns, "reason", PyList::new(py, predictions.iter().map(|prediction| prediction.reason))?)?;
    add_score_columns(&columns, model.labels(), predictions, scores)?;
    if has_top_words {
        let top_words = predictions.iter().map(|prediction| prediction.top_words.as_deref());
        add_column(&columns, "top_words", PyList::new(py, top_words)?)?;
    }
    for (index, head) in model.selected_heads().skip(1).enumerate() {
        let rows = predictions.iter().map(|prediction| &prediction.other_heads[index]);
        add_column(&columns, &head.name, list_predictions(py, head, texts, rows.clone())?)?;
        // Each span has a confidence of its own.
        if !head.task.is_per_token() {
            let name = format!("{}_confidence", head.name);
            add_column(&columns, &name, PyArray1::from_iter(py, rows.map(get_confidence)))?;
        }
    }
    Ok(columns)
}

fn add_score_columns(
    columns: &Bound<'_, PyDict>,
    labels: &[String],
    predictions: &[Prediction],
    scores: ScoreColumns,
) -> PyResult<()> {
    let py = columns.py();
    let get_score = |prediction: &Prediction, label: Option<&usize>| {
        label.and_then(|&label| prediction.scores.get(label)).copied().unwrap_or(f32::NAN)
    };
    if let Some(count) = scores.top_k {
        let strings: Vec<_> = labels.iter().map(|label| PyString::new(py, label)).collect();
        let rankings: Vec<_> =
            predictions.iter().map(|prediction| prediction.rank_labels(count.get())).collect();
        for (rank, (label_name, score_name)) in scores.list_rank_names(labels.len()).enumerate() {
            let rank_labels = rankings.iter().map(|ranking| ranking.get(rank));
            let names = rank_labels.clone().map(|label| label.map(|&label| &strings[label]));
            add_column(columns, &label_name, PyList::new(py, names)?)?;
            let values =
                predictions.iter().zip(rank_labels).map(|(prediction, label)| get_score(prediction, label));
            add_column(columns, &score_name, PyArray1::from_iter(py, values))?;
        }
    }
    for (label, name) in scores.list_score_names(labels).enumerate() {
        let values = predictions.iter().map(|prediction| get_score(prediction, Some(&label)));
        add_column(columns, &name, PyArray1::from_iter(py, values))?;
    }
    Ok(())
}

pub fn add_column<'py>(
    columns: &Bound<'py, PyDict>,
    name: &str,
    values: impl IntoPyObject<'py>,
) -> PyResult<()> {
    if columns.contains(name)? {
        return Err(PyValueError::new_err(format!(
            "two columns would be named {name:?}: put that head first in heads"
        )));
    }
    columns.set_item(name, values)
}
