//! Training, for `Classifier` and `train`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::ThreadPool;
use reelsense::cross_validation::CrossValidator;
use reelsense::data::{Dataset, describe_dataset};
use reelsense::report::{TrainingReport, render_training};
use reelsense::train::{Event, Trained};
use reelsense::{Recipe, Task, Trainer};

use crate::dataset::{
    ClassTargets, check_distinct_classes, create_class_dataset, create_head_dataset, find_class_indices,
};
use crate::error::{check_positive, convert_error};
use crate::evaluation::{convert_comparisons, convert_to_python, write_report};
use crate::model::NativeModel;
use crate::texts::Texts;
use crate::threads::{Interrupt, create_pool, run_interruptibly};

/// Extracted from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    preset: Option<String>,
    recipe: Option<PathBuf>,
    start_from: Option<Py<NativeModel>>,
    encoder_rate: Option<f32>,
    epochs: Option<i64>,
    vectors: Option<PathBuf>,
    seed: u64,
    threads: Option<i64>,
}

/// The estimator's settings for measuring the model, extracted from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DiagnosticSettings {
    cross_validate: Option<i64>,
    /// One for each text.
    groups: Option<Vec<String>>,
    report: Option<PathBuf>,
}

/// Returns the TOML of a preset.
#[pyfunction]
#[pyo3(signature = (name = "default"))]
pub fn get_preset(name: &str) -> PyResult<&'static str> {
    Recipe::get_preset_source(name).map_err(convert_error)
}

/// Trains a model with one head. Returns it with the index of each of `classes` in its labels, and a dict with its
/// `history`, `cross_validation` and `label_errors`.
#[pyfunction]
pub fn train_classifier<'py>(
    texts: &Bound<'py, PyAny>,
    classes: Vec<String>,
    targets: ClassTargets<'_>,
    weights: Option<Vec<f32>>,
    settings: Settings,
    diagnostics: DiagnosticSettings,
) -> PyResult<(NativeModel, Vec<usize>, Bound<'py, PyDict>)> {
    let py = texts.py();
    let trainer = create_trainer(&settings)?;
    let tasks: &[Task] = match targets {
        ClassTargets::Indicators(_) => &[Task::MultiLabel],
        ClassTargets::Indices(_) | ClassTargets::Probabilities(_) => &[Task::SingleLabel, Task::Ordinal],
    };
    let head_labels = match &trainer.recipe.heads[..] {
        [] => None,
        [head] if tasks.contains(&head.task) => head.labels.as_deref(),
        _ => {
            let message =
                "Classifier trains one head, whose task must fit y: for this recipe, use reelsense.train";
            return Err(PyValueError::new_err(message));
        }
    };
    check_distinct_classes(&classes)?;
    let mut data = create_class_dataset(
        &Texts::new(texts)?.list_rows()?,
        &classes,
        &targets,
        weights.as_deref(),
        head_labels,
    )?;
    let get_group = |groups: &[String], row: u64| groups[row as usize - 1].clone();
    data.groups =
        diagnostics.groups.map(|groups| data.rows.iter().map(|&row| get_group(&groups, row)).collect());
    let fold_count = check_positive("cross_validate", diagnostics.cross_validate)?;
    let validator = fold_count.map(|count| CrossValidator::new(&trainer, &data, count.get()));
    let validator = validator.transpose().map_err(convert_error)?;
    let pool = create_training_pool(&settings)?;
    let trained = run_trainer(py, &pool, &trainer, &data)?;
    let results = diagnose(py, &pool, validator.as_ref(), &data, &trained, diagnostics.report)?;
    let label_indices = find_class_indices(trained.model.labels(), &classes)?;
    Ok((trained.model.into(), label_indices, results))
}

/// Runs the cross-validation, if any, and writes the report, if any.
fn diagnose<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    validator: Option<&CrossValidator>,
    data: &Dataset,
    trained: &Trained,
    report: Option<PathBuf>,
) -> PyResult<Bound<'py, PyDict>> {
    let results = PyDict::new(py);
    results.set_item("history", convert_to_python(py, &trained.history)?)?;
    let mut cross_validation = None;
    let mut curves = None;
    if let Some(validator) = validator {
        let job = |interrupt: &Interrupt| -> reelsense::Result<_> {
            let hook = |_| interrupt.to_control_flow();
            let result = validator.run(&hook)?;
            curves =
                report.as_ref().map(|_| validator.compute_learning_curves(&result, &hook)).transpose()?;
            Ok(result)
        };
        let result = cross_validation.insert(run_interruptibly(py, pool, job)?.map_err(convert_error)?);
        results.set_item("cross_validation", convert_to_python(py, result)?)?;
        results.set_item("label_errors", convert_comparisons(py, result.evaluation.rank_rows(data))?)?;
    }
    if let Some(path) = report {
        let content = TrainingReport {
            data,
            trained,
            cross_validation: cross_validation.as_ref(),
            learning_curves: curves.as_ref(),
        };
        write_report(&path, render_training("Training", content))?;
    }
    Ok(results)
}

/// Trains the heads that the recipe declares. `read_column` takes a column's name and returns its cells.
#[pyfunction]
pub fn train_heads(
    texts: &Bound<'_, PyAny>,
    read_column: &Bound<'_, PyAny>,
    weights: Option<Vec<f32>>,
    settings: Settings,
) -> PyResult<NativeModel> {
    let trainer = create_trainer(&settings)?;
    if trainer.recipe.heads.is_empty() {
        return Err(PyValueError::new_err(
            "the recipe declares no [[heads]]: add them, or use reelsense.Classifier",
        ));
    }
    let data =
        create_head_dataset(&Texts::new(texts)?.list_rows()?, &trainer, read_column, weights.as_deref())?;
    Ok(run_trainer(texts.py(), &create_training_pool(&settings)?, &trainer, &data)?.model.into())
}

fn create_trainer(settings: &Settings) -> PyResult<Trainer<'_>> {
    let base_model = settings.start_from.as_ref().map(|native| &native.get().model);
    let mut trainer = match (&settings.recipe, base_model) {
        (Some(path), _) => Trainer::new(Recipe::read(path).map_err(convert_error)?),
        (None, Some(model)) => Trainer::fine_tuning(model),
        (None, None) => Trainer::new(
            Recipe::preset(settings.preset.as_deref().unwrap_or("default")).map_err(convert_error)?,
        ),
    };
    if let Some(encoder_rate) = settings.encoder_rate {
        if base_model.is_none() {
            return Err(PyValueError::new_err("encoder_rate needs start_from"));
        }
        if !(0.0..=f32::MAX).contains(&encoder_rate) {
            return Err(PyValueError::new_err(format!(
                "encoder_rate must be a finite number of 0 or more, not {encoder_rate}"
            )));
        }
        trainer.recipe.training.encoder_rate = encoder_rate;
    }
    let epochs = check_positive("epochs", settings.epochs)?.map(NonZeroUsize::get);
    Ok(Trainer {
        seed: settings.seed,
        epochs,
        vectors: settings.vectors.as_deref(),
        from: base_model,
        ..trainer
    })
}

/// In a shared pool, a thread that waits inside another caller's prediction could steal a whole training run.
fn create_training_pool(settings: &Settings) -> PyResult<ThreadPool> {
    create_pool(check_positive("threads", settings.threads)?)
}

fn run_trainer(py: Python<'_>, pool: &ThreadPool, trainer: &Trainer, data: &Dataset) -> PyResult<Trained> {
    log_notes(py, describe_dataset(data).into_iter().map(|note| note.message))?;
    let mut notes = Vec::new();
    let trained = run_interruptibly(py, pool, |interrupt| {
        trainer.train(data, &mut |event| {
            if let Event::Note(note) = event {
                notes.push(note);
            }
            interrupt.to_control_flow()
        })
    })?;
    log_notes(py, notes)?;
    trained.map_err(convert_error)
}

fn log_notes(py: Python<'_>, notes: impl IntoIterator<Item = String>) -> PyResult<()> {
    let logger = py.import("logging")?.call_method1("getLogger", ("reelsense",))?;
    for note in notes {
        match note.strip_prefix("warning: ") {
            Some(warning) => logger.call_method1("warning", (warning,))?,
            None => logger.call_method1("info", (&note,))?,
        };
    }
    Ok(())
}
