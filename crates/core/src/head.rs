//! A named output of a model.

use reelsense_nn::Task;
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::tags;

/// A task, its labels, and the nodes that score them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadConfig {
    /// What callers select it by.
    pub name: String,
    /// What kind of prediction it gives.
    pub task: Task,
    /// The class names; for token tags, the labels of spans.
    pub labels: Vec<String>,
    /// The names of the nodes that output its logits. Each is trained with its own loss.
    pub outputs: Vec<String>,
    /// How the outputs' logits are combined.
    pub calibration: Calibration,
    /// For a multi-label head, the probability from which each label is predicted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thresholds: Option<Vec<f32>>,
    /// When it declines a text for stating no opinion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_opinion: Option<NoOpinionRule>,
}

/// Declines a text where another head gives one label a probability of at least `threshold`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoOpinionRule {
    /// The name of a single-label head.
    pub head: String,
    /// One of that head's labels.
    pub label: String,
    /// From 0 to 1.
    pub threshold: f32,
}

impl NoOpinionRule {
    /// The index of the head in `heads`, and of the label in that head.
    pub fn resolve(&self, heads: &[HeadConfig]) -> Option<(usize, usize)> {
        let head_index =
            heads.iter().position(|head| head.name == self.head && head.task == Task::SingleLabel)?;
        Some((head_index, heads[head_index].labels.iter().position(|label| *label == self.label)?))
    }
}

impl HeadConfig {
    /// The number of logits that each output gives for one text or token.
    pub fn class_count(&self) -> usize {
        if self.task.is_per_token() { tags::count_tags(self.labels.len()) } else { self.labels.len() }
    }

    /// The number of logits of all outputs for one text or token.
    pub fn logit_count(&self) -> usize {
        self.outputs.len() * self.class_count()
    }

    /// The probability from which a multi-label head predicts `label`.
    pub fn get_threshold(&self, label: usize) -> f32 {
        self.thresholds.as_ref().map_or(0.5, |thresholds| thresholds[label])
    }

    /// The calibrated probabilities, `[row][class]`, for `logits`, `[row][output][class]`.
    pub fn compute_probabilities(&self, logits: &[f32]) -> Vec<f32> {
        let mut probabilities = Vec::new();
        self.write_probabilities(logits, &mut probabilities);
        probabilities
    }

    /// [`HeadConfig::compute_probabilities`] into a buffer.
    pub(crate) fn write_probabilities(&self, logits: &[f32], probabilities: &mut Vec<f32>) {
        probabilities.resize(logits.len() / self.outputs.len(), 0.0);
        let rows =
            probabilities.chunks_exact_mut(self.class_count()).zip(logits.chunks_exact(self.logit_count()));
        for (probabilities, logits) in rows {
            self.calibration.combine_logits(logits, probabilities);
            self.task.convert_to_probabilities(probabilities);
        }
    }
}
