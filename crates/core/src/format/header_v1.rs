//! Migrates the header of format 1.
//!
//! These structs are frozen: they describe files that exist, and must not follow changes to recipes or layers.
//! The tensors of format 1 need no migration, because its branches become the nodes `branch0`, `branch1`, …, and
//! its merge stack the node `head`.

use reelsense_nn::{LayerSpec, Node, Task, layers};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::header::Header;
use crate::calibration::Calibration;
use crate::head::HeadConfig;
use crate::tokenizer::{Cleaning, TokenizerConfig};

#[derive(Deserialize)]
struct HeaderV1 {
    labels: Vec<String>,
    calibration: CalibrationV1,
    recipe: Box<RawValue>,
}

#[derive(Deserialize)]
struct CalibrationV1 {
    weights: Vec<f32>,
}

#[derive(Deserialize)]
struct RecipeV1 {
    text: TextV1,
    branch: Vec<StackV1>,
    head: Option<StackV1>,
}

#[derive(Deserialize)]
struct TextV1 {
    cleaning: CleaningV1,
    max_tokens: Option<usize>,
    english_only: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum CleaningV1 {
    Full,
    Words,
}

#[derive(Deserialize)]
struct StackV1 {
    layers: Vec<LayerV1>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ActivationV1 {
    None,
    Relu,
    LeakyRelu,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum LayerV1 {
    Embedding { dim: usize, word_dropout: f32, adversarial: f32, rate: f32 },
    Ngrams { order: usize, bits: u32, min_texts: u32, dropout: f32, rarity: f32, rate: f32 },
    Conv { filters: usize, width: usize, activation: ActivationV1, rate: f32 },
    MaxPool { size: usize },
    GlobalMaxPool {},
    Flatten {},
    Dropout { share: f32 },
    Lstm { units: usize, bidirectional: bool, peepholes: bool, sequences: bool, rate: f32 },
    Dense { units: Option<usize>, activation: ActivationV1, rate: f32 },
}

pub(super) fn migrate_header(json: &str) -> serde_json::Result<Header> {
    let HeaderV1 { labels, calibration, recipe } = serde_json::from_str(json)?;
    let RecipeV1 { text, branch, head } = serde_json::from_str(recipe.get())?;
    let mut nodes: Vec<Node> = (branch.into_iter().enumerate())
        .map(|(index, stack)| migrate_stack(format!("branch{index}"), Vec::new(), stack))
        .collect();
    let mut outputs: Vec<String> = nodes.iter().map(|node| node.name.clone()).collect();
    if let Some(stack) = head.filter(|stack| !stack.layers.is_empty()) {
        let inputs = std::mem::replace(&mut outputs, vec!["head".into()]);
        nodes.push(migrate_stack("head".into(), inputs, stack));
    }
    let cleaning = match text.cleaning {
        CleaningV1::Full => Cleaning::Full,
        CleaningV1::Words => Cleaning::Words,
    };
    let head = HeadConfig {
        thresholds: None,
        name: "label".into(),
        task: Task::SingleLabel,
        labels,
        outputs,
        calibration: Calibration { weights: calibration.weights },
        no_opinion: None,
    };
    Ok(Header {
        format_version: 1,
        tokenizer: TokenizerConfig { cleaning, max_tokens: text.max_tokens, ..TokenizerConfig::default() },
        english_only: text.english_only,
        nodes,
        heads: vec![head],
        provenance: recipe,
    })
}

fn migrate_stack(name: String, inputs: Vec<String>, stack: StackV1) -> Node {
    Node { name, inputs, layers: stack.layers.into_iter().map(migrate_layer).collect() }
}

fn migrate_layer(layer: LayerV1) -> LayerSpec {
    match layer {
        LayerV1::Embedding { dim, word_dropout, adversarial, rate } => {
            LayerSpec::Embedding(layers::Embedding { dim, word_dropout, adversarial, rate })
        }
        LayerV1::Ngrams { order, bits, min_texts, dropout, rarity, rate } => {
            LayerSpec::Ngrams(layers::Ngrams { order, bits, min_texts, dropout, rarity, rate, units: None })
        }
        LayerV1::Conv { filters, width, activation, rate } => {
            let activation = migrate_activation(activation);
            LayerSpec::Conv(layers::Conv { filters, width, activation, rate, dilation: 1, residual: false })
        }
        LayerV1::MaxPool { size } => LayerSpec::MaxPool(layers::MaxPool { size }),
        LayerV1::GlobalMaxPool {} => LayerSpec::GlobalMaxPool(layers::GlobalMaxPool::default()),
        LayerV1::Flatten {} => LayerSpec::Flatten(layers::Flatten {}),
        LayerV1::Dropout { share } => LayerSpec::Dropout(layers::Dropout { share }),
        LayerV1::Lstm { units, bidirectional, peepholes, sequences, rate } => {
            LayerSpec::Lstm(layers::Lstm { units, bidirectional, peepholes, sequences, rate })
        }
        LayerV1::Dense { units, activation, rate } => {
            LayerSpec::Dense(layers::Dense { units, activation: migrate_activation(activation), rate })
        }
    }
}

fn migrate_activation(activation: ActivationV1) -> layers::Activation {
    match activation {
        ActivationV1::None => layers::Activation::None,
        ActivationV1::Relu => layers::Activation::Relu,
        ActivationV1::LeakyRelu => layers::Activation::LeakyRelu,
    }
}
