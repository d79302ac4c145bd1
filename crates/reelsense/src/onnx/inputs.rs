//! What an exported graph reads.

use reelsense_core::Model;
use reelsense_nn::LayerSpec;
use reelsense_nn::layers::{NgramBag, NgramHasher, Ngrams};

/// Pads a row to the length of its batch.
pub(super) const PADDING: i64 = -1;

/// One input of the graph.
#[derive(Clone, PartialEq)]
pub(super) struct Input {
    pub name: String,
    pub content: InputContent,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InputContent {
    TokenIds,
    DistinctTokenIds,
    NgramBuckets { order: usize, bits: u32 },
}

/// For each node of the network, whether a selected head needs it.
pub(super) fn find_exported_nodes(model: &Model) -> Vec<bool> {
    let architecture = model.network().architecture();
    let heads: Vec<usize> =
        model.selected_heads().filter_map(|head| architecture.find_head(&head.name)).collect();
    architecture.find_required_nodes(&heads)
}

/// For each node, the input that it reads, if it is exported and reads tokens. Embeddings share one input.
pub(super) fn find_node_inputs(model: &Model) -> Vec<Option<Input>> {
    let mut ngram_input_count = 0;
    let nodes = model.network().architecture().nodes.iter().zip(find_exported_nodes(model));
    let inputs = nodes.map(|(node, is_exported)| match *node.layers.first().filter(|_| is_exported)? {
        LayerSpec::Embedding(_) => Some(Input { name: "ids".into(), content: InputContent::TokenIds }),
        LayerSpec::WordBag(_) => {
            Some(Input { name: "distinct_ids".into(), content: InputContent::DistinctTokenIds })
        }
        LayerSpec::Ngrams(Ngrams { order, bits, .. }) | LayerSpec::NgramBag(NgramBag { order, bits, .. }) => {
            ngram_input_count += 1;
            let suffix = if ngram_input_count == 1 { String::new() } else { ngram_input_count.to_string() };
            Some(Input {
                name: format!("ngrams{suffix}"),
                content: InputContent::NgramBuckets { order, bits },
            })
        }
        _ => None,
    });
    inputs.collect()
}

/// The graph's inputs, each once.
pub(super) fn list_inputs(model: &Model) -> Vec<Input> {
    let mut inputs = Vec::new();
    for input in find_node_inputs(model).into_iter().flatten() {
        if !inputs.contains(&input) {
            inputs.push(input);
        }
    }
    inputs
}

/// The name and the values of each input for `text`.
pub(crate) fn encode_inputs(model: &Model, text: &str) -> Vec<(String, Vec<i64>)> {
    let ids = model.encode(text);
    let encode_input = |input: Input| {
        let mut values = Vec::new();
        match input.content {
            InputContent::TokenIds => values.extend(&ids),
            InputContent::DistinctTokenIds => {
                NgramHasher::for_token_ids(model.network().architecture().vocabulary_size)
                    .append_distinct_buckets(&ids, &mut values);
            }
            InputContent::NgramBuckets { order, bits } => {
                NgramHasher::new(order, bits).append_distinct_buckets(&ids, &mut values)
            }
        }
        // Runtimes refuse a length of zero.
        let padding = values.is_empty().then_some(PADDING);
        (input.name, values.iter().map(|&value| value.into()).chain(padding).collect())
    };
    list_inputs(model).into_iter().map(encode_input).collect()
}
