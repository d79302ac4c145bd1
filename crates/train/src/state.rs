//! What changes from epoch to epoch.

use reelsense_core::Calibration;
use reelsense_nn::{Network, Optimizer};
use serde::{Deserialize, Serialize};

use crate::progress::History;

pub(crate) struct TrainingState {
    pub network: Network,
    pub optimizer: Optimizer,
    /// The best epoch's weights, unless they are those of `network`.
    pub best_network: Option<Network>,
    pub record: TrainingRecord,
}

/// The part of the state that is not tensors.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TrainingRecord {
    pub best_accuracy: f32,
    /// The best epoch's, for each head.
    pub calibrations: Vec<Calibration>,
    pub history: History,
}
