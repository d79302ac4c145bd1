//! Combines the logits of a head's outputs.

use serde::{Deserialize, Serialize};

/// A head's logits are a weighted sum of its outputs' logits. With one output, the weight is an inverse temperature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// One for each output node.
    pub weights: Vec<f32>,
}

impl Calibration {
    /// Writes the weighted sum of `logits`, `[output][class]`, to `combined`, `[class]`.
    pub fn combine_logits(&self, logits: &[f32], combined: &mut [f32]) {
        combined.fill(0.0);
        for (output, weight) in logits.chunks_exact(combined.len()).zip(&self.weights) {
            combined.iter_mut().zip(output).for_each(|(sum, logit)| *sum += weight * logit);
        }
    }
}
