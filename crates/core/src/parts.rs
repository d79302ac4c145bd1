//! What a model file holds.

use reelsense_nn::{Architecture, Head, Network, Node};
use serde_json::value::RawValue;

use crate::head::HeadConfig;
use crate::tokenizer::Tokenizer;

/// A tokenizer, a network of named nodes, and named heads.
pub struct ModelParts {
    /// From text to token ids.
    pub tokenizer: Tokenizer,
    /// Whether text in other languages, and gibberish, is declined.
    pub english_only: bool,
    /// Its architecture comes from [`build_architecture`].
    pub network: Network,
    /// At least one. The first is the default.
    pub heads: Vec<HeadConfig>,
    /// How the model was trained, as JSON. Loading and prediction ignore it.
    pub provenance: Box<RawValue>,
    /// The version of the file that it was read from, or else the current version.
    pub format_version: u32,
}

/// The architecture in which `nodes` read the ids of `tokenizer` and score the labels of `heads`.
pub fn build_architecture(nodes: Vec<Node>, heads: &[HeadConfig], tokenizer: &Tokenizer) -> Architecture {
    let convert_head = |head: &HeadConfig| Head {
        name: head.name.clone(),
        task: head.task,
        class_count: head.class_count(),
        outputs: head.outputs.clone(),
    };
    Architecture {
        nodes,
        heads: heads.iter().map(convert_head).collect(),
        vocabulary_size: tokenizer.vocabulary().id_count(),
        max_length: tokenizer.config().max_tokens,
    }
}
