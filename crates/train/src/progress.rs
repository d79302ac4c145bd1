//! What training reports, while it runs and afterwards.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use crate::error::{Result, TrainError};

/// What training reports to its observer.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    /// A message for the user.
    Note(String),
    /// This fraction of word vector training is done.
    Vectors(f32),
    /// This fraction of the probe's members is fitted.
    Probe(f32),
    /// The optimizer took a step.
    Step {
        /// The epoch, from 1.
        epoch: usize,
        /// The number of epochs.
        epochs: usize,
        /// Texts processed so far, over all epochs.
        done: usize,
        /// Texts to process, over all epochs.
        total: usize,
        /// The mean loss of this epoch so far.
        loss: f32,
    },
    /// An epoch has ended, and its checkpoint, if any, is on disk.
    Epoch(&'a Epoch),
}

/// The metrics of one epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// From 1.
    pub epoch: usize,
    /// The mean training loss.
    pub loss: f32,
    /// The mean loss on the validation rows, if there are any.
    pub validation_loss: Option<f32>,
    /// The mean over the heads of [`HeadValidation::accuracy`].
    pub validation_accuracy: Option<f32>,
    /// The duration.
    pub seconds: f32,
}

/// One head's metrics on the validation rows. A row that the model declines counts as wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeadValidation {
    /// The head's name.
    pub head: String,
    /// The rows that have a target for it.
    pub rows: usize,
    /// The weighted share of correct rows; for multi-label and token-tag heads, micro-averaged F1.
    pub accuracy: f32,
    /// Its 95% Wilson interval, for single-label and ordinal heads.
    pub accuracy_interval: Option<[f64; 2]>,
    /// One for each class, for single-label and ordinal heads.
    pub classes: Vec<ClassRecall>,
}

/// How many validation rows of one class were predicted correctly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassRecall {
    /// The class name.
    pub label: String,
    /// The rows of the class.
    pub count: usize,
    /// Those that were predicted as the class.
    pub correct: usize,
}

/// The record of a training run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// The number of labelled rows trained on.
    pub training_rows: usize,
    /// The number of rows that chose the epoch and the calibration.
    pub validation_rows: usize,
    /// The epoch whose weights the model has. When fine-tuning, 0 means that none improved on the base model.
    pub best_epoch: usize,
    /// That epoch's metrics, for each head that has validation rows.
    #[serde(default)]
    pub validation: Vec<HeadValidation>,
    /// Each epoch's metrics.
    pub epochs: Vec<Epoch>,
    /// Whether the model is the probe alone, which is not trained in epochs. `epochs` then has one entry, with the
    /// metrics of the whole fit, and `best_epoch` is 1.
    #[serde(default, rename = "probe_only")]
    pub is_probe_only: bool,
}

/// Receives events. It stops training by returning `Break`.
pub type Observer<'a> = dyn FnMut(Event) -> ControlFlow<()> + Send + 'a;

pub(crate) fn emit_event(observer: &mut Observer, event: Event) -> Result<()> {
    if observer(event).is_break() { Err(TrainError::Stopped) } else { Ok(()) }
}

pub(crate) fn emit_note(observer: &mut Observer, note: impl Into<String>) -> Result<()> {
    emit_event(observer, Event::Note(note.into()))
}
