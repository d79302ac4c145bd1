//! Builders of networks and examples, and assertions.

use reelsense_nn::{
    Architecture, Head, Learner, Network, Precision, Target, Task, WeightedTarget, Workspace,
};
use serde::Deserialize;
use serde_json::{Value, json};

pub const VOCABULARY_SIZE: usize = 24;
pub const CLASS_COUNT: usize = 3;

/// One training text.
#[derive(Deserialize)]
pub struct Example {
    pub text: Vec<u32>,
    pub target: Vec<f32>,
    pub weight: f32,
    #[serde(default)]
    pub tags: Vec<Option<u16>>,
}

/// Returns random texts of the given lengths, with soft targets, some missing tags and unequal weights.
pub fn generate_examples(lengths: &[usize], class_count: usize) -> Vec<Example> {
    let mut rng = fastrand::Rng::with_seed(7);
    let generate_example = |(index, &length)| {
        let mut target = vec![0.1 / class_count as f32; class_count];
        target[index % class_count] += 0.9;
        let text: Vec<u32> = (0..length).map(|_| rng.u32(..VOCABULARY_SIZE as u32)).collect();
        let tags =
            text.iter().map(|&token| (token % 5 != 0).then_some(token as u16 % class_count as u16)).collect();
        Example { text, target, weight: 0.5 + rng.f32(), tags }
    };
    lengths.iter().enumerate().map(generate_example).collect()
}

pub fn get_texts(examples: &[Example]) -> Vec<&[u32]> {
    examples.iter().map(|example| &example.text[..]).collect()
}

pub fn embedding(dim: usize) -> Value {
    json!({"type": "embedding", "dim": dim})
}

pub fn conv(filters: usize, width: usize, activation: &str) -> Value {
    json!({"type": "conv", "filters": filters, "width": width, "activation": activation})
}

pub fn residual_conv(filters: usize, width: usize, dilation: usize, activation: &str) -> Value {
    json!({"type": "conv", "filters": filters, "width": width, "dilation": dilation, "residual": true, "activation": activation})
}

pub fn max_pool(size: usize) -> Value {
    json!({"type": "max-pool", "size": size})
}

pub fn edge_max_pool(row_count: usize) -> Value {
    json!({"type": "global-max-pool", "edge_rows": row_count})
}

/// A layer with default settings.
pub fn layer(type_name: &str) -> Value {
    json!({"type": type_name})
}

pub fn node(name: &str, inputs: &[&str], layers: Value) -> Value {
    json!({"name": name, "inputs": inputs, "layers": layers})
}

/// Builds an architecture that has one head for each task and its output nodes.
pub fn build_graph(nodes: Value, heads: &[(Task, &[&str])]) -> Architecture {
    let build_head = |(index, &(task, outputs)): (usize, &(Task, &[&str]))| Head {
        name: format!("head{index}"),
        task,
        class_count: CLASS_COUNT,
        outputs: outputs.iter().map(|&name| name.into()).collect(),
    };
    Architecture {
        nodes: serde_json::from_value(nodes).unwrap(),
        heads: heads.iter().enumerate().map(build_head).collect(),
        vocabulary_size: VOCABULARY_SIZE,
        max_length: Some(400),
    }
}

/// Builds a single-label architecture of one node.
pub fn build_chain(layers: Value) -> Architecture {
    build_graph(json!([node("branch0", &[], layers)]), &[(Task::SingleLabel, &["branch0"])])
}

/// Builds a graph that uses every task, shared nodes, and every layer type but `flatten` and `lstm`.
pub fn build_multi_head_graph(width: usize, activation: &str) -> Architecture {
    let dense = layer("dense");
    let nodes = json!([
        node("words", &[], json!([embedding(width)])),
        node("narrow", &["words"], json!([conv(width, 2, activation)])),
        node("wide", &["words"], json!([conv(width, 5, activation)])),
        node(
            "context",
            &["narrow", "words", "wide"],
            json!([conv(width, 1, "none"), residual_conv(width, 3, 2, activation)])
        ),
        node("tags", &["context"], json!([dense])),
        node("pooled", &["context"], json!([max_pool(2)])),
        node("maximum", &["pooled"], json!([layer("global-max-pool")])),
        node("mean", &["pooled"], json!([layer("global-average-pool")])),
        node("attention", &["context"], json!([{"type": "attention-pool", "heads": 2}])),
        node("bag", &[], json!([{"type": "ngram-bag", "order": 2, "bits": 6, "dim": 3}])),
        node("features", &["maximum", "mean", "attention", "bag"], json!([{"type": "dense", "units": 4}])),
        node("label", &["features"], json!([dense])),
        node("ngrams", &[], json!([{"type": "ngrams", "order": 2, "bits": 6}])),
        node("labels", &["features"], json!([dense])),
        node("stars", &["features"], json!([dense])),
    ]);
    let heads: [(Task, &[&str]); 4] = [
        (Task::SingleLabel, &["label", "ngrams"]),
        (Task::MultiLabel, &["labels"]),
        (Task::Ordinal, &["stars"]),
        (Task::TokenTags, &["tags"]),
    ];
    build_graph(nodes, &heads)
}

/// Creates a network with every weight, biases and peepholes included, drawn from `-limit..limit`.
pub fn create_random_network(architecture: Architecture, limit: f32) -> Network {
    let mut network = Network::new(architecture).unwrap();
    let mut rng = fastrand::Rng::with_seed(3);
    for parameter in network.parameters_mut() {
        parameter.values_mut().fill_with(|| (2.0 * rng.f32() - 1.0) * limit);
    }
    network
}

/// Returns the loss. The seed is fixed, so dropout always drops the same values. Heads after the first lack the
/// targets of some texts.
pub fn compute_gradients(
    learner: &mut Learner,
    network: &Network,
    precision: Precision,
    examples: &[Example],
) -> f32 {
    let get_target = |text_index: usize, head_index: usize| {
        let example = &examples[text_index];
        let is_per_token = network.architecture().heads[head_index].task.is_per_token();
        let target =
            if is_per_token { Target::Tags(&example.tags) } else { Target::Distribution(&example.target) };
        (head_index == 0 || text_index % 4 != head_index - 1)
            .then_some(WeightedTarget { target, weight: example.weight })
    };
    learner.compute_gradients(network, precision, 11, &get_texts(examples), get_target)
}

pub fn get_all_gradients(learner: &Learner, network: &Network) -> Vec<Vec<f32>> {
    (0..network.parameters().len()).map(|index| learner.get_gradient(network, index)).collect()
}

/// Returns the logits of all heads, `[text][head][row][output][class]`.
pub fn predict_all_heads(
    workspace: &mut Workspace,
    network: &Network,
    precision: Precision,
    texts: &[&[u32]],
) -> Vec<f32> {
    let heads: Vec<usize> = (0..network.architecture().heads.len()).collect();
    let logits = workspace.predict(network, precision, &heads, texts);
    (0..texts.len())
        .flat_map(|text_index| logits.iter().flat_map(move |head| head.get_text(text_index)))
        .copied()
        .collect()
}

/// Returns the norm of the difference, divided by the norm of `expected`.
pub fn compute_relative_error(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let squared_error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (squared_error / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, description: &str) {
    assert_eq!(actual.len(), expected.len(), "{description}");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "{description}[{index}] is {actual}, expected {expected}"
        );
    }
}
