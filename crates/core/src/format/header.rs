//! The JSON header of the current format.

use reelsense_nn::Node;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::head::HeadConfig;
use crate::tokenizer::TokenizerConfig;

/// The version of the files that this program writes.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Header {
    pub format_version: u32,
    pub tokenizer: TokenizerConfig,
    pub english_only: bool,
    pub nodes: Vec<Node>,
    pub heads: Vec<HeadConfig>,
    pub provenance: Box<RawValue>,
}

/// The field that every version has.
#[derive(Deserialize)]
pub(super) struct VersionHeader {
    pub format_version: u32,
}
