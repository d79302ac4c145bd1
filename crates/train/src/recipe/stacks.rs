//! The tables of a recipe that hold layers.

use reelsense_core::NoOpinionRule;
use reelsense_nn::layers::{Activation, Dense};
use reelsense_nn::{LayerSpec, Task};
use serde::{Deserialize, Serialize};

/// A named list of layers: one node of the network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Branch {
    /// By default `branch0`, `branch1` and so on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The earlier branches whose concatenated outputs it reads. With none, it reads the tokens.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// In order.
    pub layers: Vec<LayerSpec>,
    /// The factor on its logits, where it is an output of a head. Calibration starts from it.
    #[serde(default = "get_default_weight")]
    pub weight: f32,
    /// Whether it is dropped unless there is unlabelled text. The other networks then take over its weight.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_unlabelled: bool,
}

/// The layers of `[head]`, which read the concatenated outputs of the branches that no other branch reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MergeStack {
    /// In order.
    pub layers: Vec<LayerSpec>,
}

/// One entry of `[[heads]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadRecipe {
    /// What callers select it by.
    pub name: String,
    /// What kind of prediction it gives.
    #[serde(default = "get_default_task")]
    pub task: Task,
    /// The column of its targets. By default, its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// Its classes, in order. By default, those in the column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<String>>,
    /// The branches that it reads. By default `[head]`, or else those that no other branch reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<String>>,
    /// Its own layers; by default, one dense layer. With none, each input scores the classes and has its own loss.
    #[serde(default = "create_default_layers")]
    pub layers: Vec<LayerSpec>,
    /// The factor on its loss.
    #[serde(default = "get_default_weight")]
    pub weight: f32,
    /// When it declines a text for stating no opinion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_opinion: Option<NoOpinionRule>,
}

impl HeadRecipe {
    /// The head of a recipe that declares none.
    pub fn implicit() -> Self {
        Self {
            name: "label".into(),
            task: get_default_task(),
            column: None,
            labels: None,
            inputs: None,
            layers: Vec::new(),
            weight: get_default_weight(),
            no_opinion: None,
        }
    }
}

fn get_default_weight() -> f32 {
    1.0
}

fn get_default_task() -> Task {
    Task::SingleLabel
}

fn create_default_layers() -> Vec<LayerSpec> {
    vec![LayerSpec::Dense(Dense { units: None, activation: Activation::None, rate: 1.0 })]
}
