//! A description of a model.

use reelsense_core::{Calibration, HeadConfig, Model};
use reelsense_nn::{LayerSpec, Network, Shape};
use reelsense_train::recipe::Recipe;
use serde::Serialize;
use serde_json::{Map, Value};

/// The result of [`Model::info`](crate::Model::info).
#[derive(Clone, Debug, Serialize)]
pub struct Info {
    /// The version of the file format that it is saved in.
    pub format_version: u32,
    /// The classes of the first selected head.
    pub labels: Vec<String>,
    /// Every head. The first is the default.
    pub heads: Vec<HeadConfig>,
    /// The number of words in its vocabulary.
    pub vocabulary_size: usize,
    /// The number of elements in its tensors.
    #[serde(rename = "parameters")]
    pub parameter_count: usize,
    /// The vector instructions that it uses on this CPU.
    pub instruction_set: &'static str,
    /// The calibration of the first selected head.
    pub calibration: Calibration,
    /// The layers of every node, in order.
    pub layers: Vec<LayerInfo>,
    /// How it was trained.
    pub recipe: Recipe,
}

/// One layer of a model.
#[derive(Clone, Debug, Serialize)]
pub struct LayerInfo {
    /// The name of its node.
    pub node: String,
    /// The nodes whose concatenated outputs it reads; empty unless it is the first layer of such a node.
    pub inputs: Vec<String>,
    /// Its type and settings.
    pub settings: LayerSpec,
    /// The shape of its output for a text of `n` tokens, such as `[n/2, 128]`.
    pub output_shape: String,
    /// The name and the shape of each of its tensors.
    pub tensors: Vec<TensorInfo>,
    /// The number of elements in those tensors.
    #[serde(rename = "parameters")]
    pub parameter_count: usize,
}

/// One tensor of a layer.
#[derive(Clone, Debug, Serialize)]
pub struct TensorInfo {
    /// Its name in the model file.
    pub name: String,
    /// Its dimensions.
    pub shape: Vec<usize>,
}

impl LayerInfo {
    /// The layer's type and settings, such as `max-pool size=4`. Settings that are off are omitted.
    pub fn format_settings(&self) -> String {
        // Through a string, so that 0.3 does not widen to 0.30000001192092896.
        let json = serde_json::to_string(&self.settings).expect("a layer's settings have string keys");
        let settings: Map<String, Value> =
            serde_json::from_str(&json).expect("a layer serializes as an object");
        let enabled_settings = settings.iter().filter(|(_, value)| **value != false && !value.is_null());
        let words = enabled_settings.map(|(key, value)| match value {
            Value::String(name) if key == "type" => name.clone(),
            Value::String(name) => format!("{key}={name}"),
            value => format!("{key}={value}"),
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

fn list_layers(network: &Network) -> Vec<LayerInfo> {
    let mut layers = Vec::new();
    for (node, shapes) in network.architecture().nodes.iter().zip(network.shapes()) {
        let mut inputs = node.inputs.clone();
        for (settings, shapes) in node.layers.iter().zip(&shapes.layers) {
            let tensors: Vec<TensorInfo> = (shapes.parameters.iter())
                .map(|spec| TensorInfo { name: spec.name.clone(), shape: spec.shape.clone() })
                .collect();
            layers.push(LayerInfo {
                node: node.name.clone(),
                inputs: std::mem::take(&mut inputs),
                settings: settings.clone(),
                output_shape: match shapes.output {
                    Shape::Tokens => "[n]".into(),
                    Shape::Sequence { width, stride: 1, .. } => format!("[n, {width}]"),
                    Shape::Sequence { width, stride, .. } => format!("[n/{stride}, {width}]"),
                    Shape::Vector { width } => format!("[{width}]"),
                },
                parameter_count: tensors.iter().map(|tensor| tensor.shape.iter().product::<usize>()).sum(),
                tensors,
            });
        }
    }
    layers
}

impl Info {
    pub(crate) fn new(model: &Model, recipe: &Recipe) -> Self {
        Self {
            format_version: model.parts().format_version,
            labels: model.labels().to_vec(),
            heads: model.heads().to_vec(),
            vocabulary_size: model.parts().tokenizer.vocabulary().word_count(),
            parameter_count: model
                .network()
                .parameters()
                .iter()
                .map(|parameter| parameter.element_count())
                .sum(),
            instruction_set: reelsense_nn::instruction_set(),
            calibration: model.calibration().clone(),
            layers: list_layers(model.network()),
            recipe: recipe.clone(),
        }
    }
}
