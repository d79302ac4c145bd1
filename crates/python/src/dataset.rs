//! Builds training datasets from Python values.

use std::borrow::Cow;
use std::collections::HashMap;

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use reelsense::Trainer;
use reelsense::data::labels::{self, Matching};
use reelsense::data::{Dataset, TargetSpec};
use reelsense_core::targets::{Target, TargetColumn};

use crate::error::convert_error;

/// The estimator's targets.
#[derive(FromPyObject)]
pub enum ClassTargets<'py> {
    /// A class index for each row.
    Indices(PyReadonlyArray1<'py, usize>),
    /// `[row][class]`.
    Probabilities(PyReadonlyArray2<'py, f32>),
    /// `[row][class]`: whether the row has the label.
    Indicators(PyReadonlyArray2<'py, bool>),
}

/// Returns an error if the library reads two of `classes`, such as `pos` and `Positive`, as one class.
pub fn check_distinct_classes(classes: &[String]) -> PyResult<()> {
    let unified = Dataset::new(vec![String::new(); classes.len()], classes.to_vec()).labels;
    let mut seen = HashMap::new();
    for (label, class) in unified.iter().zip(classes) {
        if let Some(other) = seen.insert(label, class) {
            let message = format!("the labels {other:?} and {class:?} are the same class: use one spelling");
            return Err(PyValueError::new_err(message));
        }
    }
    Ok(())
}

/// The index of each of `classes` in `head_labels`.
pub fn find_class_indices(head_labels: &[String], classes: &[String]) -> PyResult<Vec<usize>> {
    let unified = Dataset::new(vec![String::new(); classes.len()], classes.to_vec()).labels;
    let entries: Vec<_> = unified.into_iter().map(|label| labels::LabelCount { label, count: 1 }).collect();
    let require_match = |(index, class): (Option<usize>, &String)| {
        index.ok_or_else(|| PyValueError::new_err(format!("the label {class:?} is none of {head_labels:?}")))
    };
    labels::match_labels(head_labels, &entries, Matching::Lenient)
        .into_iter()
        .zip(classes)
        .map(require_match)
        .collect()
}

fn check_length(text_count: usize, count: usize, name: &str) -> PyResult<()> {
    if count == text_count {
        return Ok(());
    }
    Err(PyValueError::new_err(format!("there are {text_count} texts and {count} {name}")))
}

/// The rows that have a text and a positive weight. `head_labels` are the labels that the recipe declares.
pub fn create_class_dataset(
    texts: &[Cow<str>],
    classes: &[String],
    targets: &ClassTargets,
    weights: Option<&[f32]>,
    head_labels: Option<&[String]>,
) -> PyResult<Dataset> {
    let target_count = match targets {
        ClassTargets::Indices(indices) => indices.as_array().len(),
        ClassTargets::Probabilities(probabilities) => probabilities.as_array().nrows(),
        ClassTargets::Indicators(indicators) => indicators.as_array().nrows(),
    };
    check_length(texts.len(), target_count, "labels")?;
    check_length(texts.len(), weights.map_or(texts.len(), <[f32]>::len), "weights")?;
    let is_usable =
        |&row: &usize| !texts[row].trim().is_empty() && weights.is_none_or(|weights| weights[row] > 0.0);
    let rows: Vec<usize> = (0..texts.len()).filter(is_usable).collect();
    let mut data = Dataset::new(Vec::new(), Vec::new());
    let row_texts = rows.iter().map(|&row| texts[row].to_string()).collect();
    let column_labels = head_labels.map_or_else(|| labels::list_classes(classes), <[String]>::to_vec);
    let label_indices = find_class_indices(&column_labels, classes)?;
    match targets {
        ClassTargets::Indices(indices) => {
            let indices = indices.as_array();
            if let Some(class) =
                (0..classes.len()).find(|&class| rows.iter().all(|&row| indices[row] != class))
            {
                return Err(PyValueError::new_err(format!(
                    "no row with the label {:?} has a text",
                    classes[class]
                )));
            }
            data = Dataset::new(row_texts, rows.iter().map(|&row| classes[indices[row]].clone()).collect());
            if head_labels.is_some() {
                let targets = rows.iter().map(|&row| Target::Class(label_indices[indices[row]])).collect();
                data.targets.push(TargetColumn { labels: column_labels, targets });
            }
        }
        ClassTargets::Probabilities(probabilities) => {
            let probabilities = probabilities.as_array();
            let create_target = |&row: &usize| {
                let mut distribution = vec![0.0; column_labels.len()];
                for (&index, probability) in label_indices.iter().zip(probabilities.row(row)) {
                    distribution[index] += probability;
                }
                Target::Distribution(distribution.into())
            };
            let targets = rows.iter().map(create_target).collect();
            data.texts = row_texts;
            data.targets.push(TargetColumn { labels: column_labels, targets });
        }
        ClassTargets::Indicators(indicators) => {
            let indicators = indicators.as_array();
            let create_target = |&row: &usize| {
                let entries = label_indices.iter().zip(indicators.row(row));
                let mut classes: Vec<usize> =
                    entries.filter_map(|(&index, is_set)| is_set.then_some(index)).collect();
                classes.sort_unstable();
                Target::Classes(classes.into())
            };
            let targets = rows.iter().map(create_target).collect();
            data.texts = row_texts;
            data.targets.push(TargetColumn { labels: column_labels, targets });
        }
    }
    data.rows = rows.iter().map(|&row| row as u64 + 1).collect();
    data.weights = weights.map(|weights| rows.iter().map(|&row| weights[row]).collect());
    Ok(data)
}

/// The targets of each head that the trainer's recipe declares. `read_column` takes a column's name and returns its
/// cells, written as in a file.
pub fn create_head_dataset(
    texts: &[Cow<str>],
    trainer: &Trainer,
    read_column: &Bound<'_, PyAny>,
    weights: Option<&[f32]>,
) -> PyResult<Dataset> {
    check_length(texts.len(), weights.map_or(texts.len(), <[f32]>::len), "weights")?;
    let (names, specs) = trainer.list_target_columns();
    let read_cells = |name: &String| {
        let mut cells: Vec<String> = read_column.call1((name,))?.extract()?;
        check_length(texts.len(), cells.len(), &format!("targets in the column {name:?}"))?;
        // A label that only rows of weight 0 have must not become a class.
        let weighted_cells = cells.iter_mut().zip(weights.unwrap_or_default());
        weighted_cells.filter(|(_, weight)| **weight == 0.0).for_each(|(cell, _)| cell.clear());
        Ok(cells)
    };
    let cells: Vec<Vec<String>> = names.iter().map(read_cells).collect::<PyResult<_>>()?;
    let specs = specs.into_iter().map(|spec| TargetSpec { has_character_offsets: true, ..spec });
    let columns = names.iter().zip(specs).zip(&cells);
    let columns: Vec<_> =
        columns.map(|((name, spec), cells)| (name.as_str(), spec, cells.as_slice())).collect();
    let mut data =
        Dataset::from_targets(texts.iter().map(Cow::to_string).collect(), &columns).map_err(convert_error)?;
    data.weights = weights.map(|weights| data.rows.iter().map(|&row| weights[row as usize - 1]).collect());
    Ok(data)
}
