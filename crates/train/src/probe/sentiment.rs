//! The built-in sentiment model as a source of features: the probabilities of all its heads.

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use reelsense_core::Model;
use reelsense_core::tokenizer::{TokenBatch, UNKNOWN_ID, Vocabulary};
use reelsense_nn::layers::{Dense, Ngrams, Softmax};
use reelsense_nn::{LayerSpec, Node, NodeShapes, Precision, Workspace, softmax};

/// Starts the names of its nodes in a model that contains them.
pub(super) const NODE_PREFIX: &str = "builtin-";
/// Tokens in one parallel task. Each task fills an embedding cache of its own.
const TASK_TOKEN_COUNT: usize = 1 << 17;

pub(super) static SENTIMENT_MODEL: LazyLock<Model> = LazyLock::new(|| {
    Model::from_shared_bytes(Arc::new(reelsense_sentiment_data::MODEL))
        .expect("a test opens each built-in model")
});

/// The model's own id for an id of a vocabulary that extends its vocabulary.
pub(super) fn convert_token_id(id: u32) -> u32 {
    if (id as usize) < get_vocabulary().id_count() { id } else { UNKNOWN_ID }
}

pub(super) fn get_vocabulary() -> &'static Vocabulary {
    SENTIMENT_MODEL.parts().tokenizer.vocabulary()
}

/// `[text][head][output][class]`.
pub(super) fn compute_probabilities(tokens: &TokenBatch, precision: Precision) -> Vec<f32> {
    let network = SENTIMENT_MODEL.network();
    let heads = &network.architecture().heads;
    let head_indices: Vec<usize> = (0..heads.len()).collect();
    let texts: Vec<Vec<u32>> =
        tokens.iter().map(|ids| ids.iter().copied().map(convert_token_id).collect()).collect();
    let predict_task = |texts: &[Vec<u32>]| {
        let texts: Vec<&[u32]> = texts.iter().map(Vec::as_slice).collect();
        let logits = Workspace::new(network).predict(network, precision, &head_indices, &texts);
        let mut probabilities = Vec::new();
        for text_index in 0..texts.len() {
            for (head, logits) in heads.iter().zip(&logits) {
                let start = probabilities.len();
                probabilities.extend(logits.get_text(text_index));
                probabilities[start..].chunks_exact_mut(head.class_count).for_each(softmax);
            }
        }
        probabilities
    };
    let task_size = texts.len().div_ceil(tokens.ids().len() / TASK_TOKEN_COUNT + 1);
    texts.par_chunks(task_size).flat_map_iter(predict_task).collect()
}

/// The model's nodes as an encoder, and the names of those that output [`compute_probabilities`], in its order.
pub(super) fn create_encoder_nodes() -> (Vec<Node>, Vec<String>) {
    let network = SENTIMENT_MODEL.network();
    let add_prefix = |name: &String| format!("{NODE_PREFIX}{name}");
    let outputs: Vec<&String> = network.architecture().heads.iter().flat_map(|head| &head.outputs).collect();
    let convert_node = |(node, shapes): (&Node, &NodeShapes)| {
        let mut layers = node.layers.clone();
        for (layer, shapes) in layers.iter_mut().zip(&shapes.layers) {
            // Without `units`, the layer would take the class count of the new head.
            if let LayerSpec::Dense(Dense { units, .. }) | LayerSpec::Ngrams(Ngrams { units, .. }) = layer {
                *units = Some(shapes.output.width());
            }
        }
        layers.extend(outputs.contains(&&node.name).then_some(LayerSpec::Softmax(Softmax {})));
        Node { name: add_prefix(&node.name), inputs: node.inputs.iter().map(add_prefix).collect(), layers }
    };
    let nodes = network.architecture().nodes.iter().zip(network.shapes()).map(convert_node).collect();
    (nodes, outputs.into_iter().map(add_prefix).collect())
}
