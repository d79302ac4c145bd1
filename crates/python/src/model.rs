//! A model with its selected heads and its thread count.

use std::borrow::Cow;
use std::path::PathBuf;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use rayon::prelude::*;
use reelsense::data::ScoreColumns;
use reelsense::{Model, Precision, Prediction};

use crate::error::{check_positive, convert_error};
use crate::evaluation::{convert_to_python, evaluate_cells};
use crate::explanations::explain_texts;
use crate::predictions::{add_column, create_columns, list_predictions, stack_scores};
use crate::summary::{SummarySettings, summarize_columns};
use crate::texts::{Texts, read_string};
use crate::threads::{ThreadCount, get_shared_pool, run_interruptibly};

/// A batch within both limits runs on the calling thread, because waking a worker would take longer.
const MAX_INLINE_TEXT_COUNT: usize = 32;
const MAX_INLINE_BYTES: usize = 16 << 10;
/// The texts that a thread scores between two checks for an interrupt.
const TASK_TEXT_COUNT: usize = 128;

/// The keyword arguments of `Model.predict_columns`, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct ColumnSettings {
    aspects: bool,
    top_k: Option<i64>,
    scores: bool,
    explain: bool,
}

#[pyclass(frozen, module = "reelsense._native")]
pub struct NativeModel {
    pub model: Model,
    thread_count: ThreadCount,
}

impl From<Model> for NativeModel {
    fn from(model: Model) -> Self {
        Self { model, thread_count: None }
    }
}

#[pymethods]
impl NativeModel {
    #[staticmethod]
    fn load(py: Python<'_>, path: Option<PathBuf>) -> PyResult<Self> {
        py.detach(|| path.map_or_else(|| Ok(Model::builtin()), Model::load))
            .map(Self::from)
            .map_err(convert_error)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        py.detach(|| Model::from_bytes(data)).map(Self::from).map_err(convert_error)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.model.to_bytes())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.save(path)).map_err(convert_error)
    }

    #[pyo3(signature = (*, head = None, min_confidence = 0.0, precision = "auto", threads = None))]
    fn with_settings(
        &self,
        head: Option<&str>,
        min_confidence: f32,
        precision: &str,
        threads: Option<i64>,
    ) -> PyResult<Self> {
        if !(0.0..=1.0).contains(&min_confidence) {
            let message = format!("min_confidence must be from 0 to 1, not {min_confidence}");
            return Err(PyValueError::new_err(message));
        }
        let precision = match precision {
            "auto" => Precision::Auto,
            "f32" => Precision::F32,
            _ => {
                let message = format!("precision must be \"auto\" or \"f32\", not {precision:?}");
                return Err(PyValueError::new_err(message));
            }
        };
        let model = self.model.with_heads(head.as_slice()).map_err(convert_error)?;
        let model = model.with_precision(precision).with_min_confidence(min_confidence);
        Ok(Self { model, thread_count: check_positive("threads", threads)? })
    }

    fn with_heads(&self, names: Vec<String>) -> PyResult<Self> {
        Ok(Self { model: self.model.with_heads(&names).map_err(convert_error)?, ..*self })
    }

    fn get_aspect_tagger(&self) -> Self {
        Self { model: self.model.get_aspect_tagger(), ..*self }
    }

    /// The name, task and labels of every head.
    fn list_heads(&self) -> Vec<(&str, String, &[String])> {
        let get_task_name = |task| serde_json::json!(task).as_str().unwrap_or_default().to_owned();
        self.model.heads().iter().map(|head| (&*head.name, get_task_name(head.task), &*head.labels)).collect()
    }

    fn list_selected_heads(&self) -> Vec<&str> {
        self.model.selected_heads().map(|head| head.name.as_str()).collect()
    }

    fn predict<'py>(&self, texts: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        self.predict_list(texts.py(), &Texts::new(texts)?.list_rows()?)
    }

    fn predict_proba<'py>(&self, texts: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        self.require_text_scores("predict_proba")?;
        let predictions = self.predict_rows(texts.py(), &Texts::new(texts)?.list_rows()?)?;
        stack_scores(texts.py(), self.model.labels().len(), &predictions)
    }

    fn predict_columns<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        settings: ColumnSettings,
    ) -> PyResult<Bound<'py, PyDict>> {
        let py = texts.py();
        let scores =
            ScoreColumns { top_k: check_positive("top_k", settings.top_k)?, has_all_scores: settings.scores };
        if scores != ScoreColumns::default() || settings.explain {
            self.require_text_scores("top_k, scores or explain")?;
        }
        let texts = Texts::new(texts)?;
        let rows = texts.list_rows()?;
        let predictions =
            if settings.explain { self.explain_rows(py, &rows)? } else { self.predict_rows(py, &rows)? };
        let columns = create_columns(py, &self.model, &rows, &predictions, scores, settings.explain)?;
        if settings.aspects {
            add_column(&columns, "aspects", self.get_aspect_tagger().predict_list(py, &rows)?)?;
        }
        Ok(columns)
    }

    fn explain<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        word_template: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyList>> {
        self.require_text_scores("explain")?;
        let py = texts.py();
        let texts = Texts::new(texts)?;
        let rows = texts.list_rows()?;
        let is_inline = rows.len() == 1 && is_small_batch(&rows);
        let pool = (!is_inline).then(|| get_shared_pool(py, self.thread_count)).transpose()?;
        explain_texts(&self.model, pool, &rows, word_template)
    }

    /// `cells` has each text's target, written as in a file.
    fn evaluate<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        cells: Vec<String>,
        report: Option<PathBuf>,
    ) -> PyResult<Bound<'py, PyAny>> {
        evaluate_cells(&self.model, get_shared_pool(texts.py(), self.thread_count)?, texts, &cells, report)
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_to_python(py, &self.model.info())
    }

    fn export_onnx(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.export_onnx(path)).map_err(convert_error)
    }

    fn summarize<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        columns: Vec<(String, Vec<String>)>,
        settings: SummarySettings,
    ) -> PyResult<Bound<'py, PyAny>> {
        summarize_columns(
            &self.model,
            get_shared_pool(texts.py(), self.thread_count)?,
            texts,
            columns,
            settings,
        )
    }

    /// Each input of the ONNX export, with the shape `[1, n]`.
    fn encode<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyDict>> {
        let inputs = PyDict::new(text.py());
        for (name, values) in self.model.onnx_inputs(&read_string(text)?) {
            let shape = [1, values.len()];
            inputs.set_item(name, PyArray1::from_vec(text.py(), values).reshape(shape)?)?;
        }
        Ok(inputs)
    }
}

impl NativeModel {
    fn predict_rows(&self, py: Python<'_>, rows: &[Cow<str>]) -> PyResult<Vec<Prediction>> {
        if is_small_batch(rows) {
            return Ok(py.detach(|| self.model.predict_serial(rows)));
        }
        run_interruptibly(py, get_shared_pool(py, self.thread_count)?, |interrupt| {
            let run_task = |rows| if interrupt.is_set() { Vec::new() } else { self.model.predict(rows) };
            rows.par_chunks(TASK_TEXT_COUNT).with_max_len(1).flat_map_iter(run_task).collect()
        })
    }

    /// Predictions with their `top_words`.
    fn explain_rows(&self, py: Python<'_>, rows: &[Cow<str>]) -> PyResult<Vec<Prediction>> {
        run_interruptibly(py, get_shared_pool(py, self.thread_count)?, |interrupt| {
            let rows = rows.par_iter().filter(|_| !interrupt.is_set());
            rows.map(|text| self.model.predict_with_top_words(text)).collect()
        })
    }

    fn predict_list<'py>(&self, py: Python<'py>, rows: &[Cow<str>]) -> PyResult<Bound<'py, PyList>> {
        list_predictions(py, self.model.head(), rows, self.predict_rows(py, rows)?.iter())
    }

    fn require_text_scores(&self, method: &str) -> PyResult<()> {
        let head = self.model.head();
        if !head.task.is_per_token() {
            return Ok(());
        }
        let message = format!(
            "{method} needs a head that scores whole texts, but {:?} tags tokens: use predict",
            head.name
        );
        Err(PyValueError::new_err(message))
    }
}

fn is_small_batch(rows: &[Cow<str>]) -> bool {
    rows.len() <= MAX_INLINE_TEXT_COUNT && rows.iter().map(|row| row.len()).sum::<usize>() <= MAX_INLINE_BYTES
}
