//! The tokenizer's settings. Model files store them, so a change to a rule needs a new setting or variant.

use serde::{Deserialize, Serialize};

/// Which rules turn a text into tokens. Both drop HTML tags, decode HTML entities, and apply Unicode's
/// compatibility decomposition (NFKD) and lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cleaning {
    /// Each punctuation mark, symbol and emoji is a token. An apostrophe inside a word is dropped.
    #[default]
    Full,
    /// Only words and numbers of two characters or more are tokens.
    Words,
}

/// Everything but the vocabulary that determines a text's token ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenizerConfig {
    /// The normalization and splitting rules.
    pub cleaning: Cleaning,
    /// Later tokens are truncated.
    pub max_tokens: Option<usize>,
    /// Unknown words are corrected in texts of at most this many tokens. In a longer text one word seldom
    /// changes the prediction, and most unknown words are names.
    pub max_corrected_tokens: Option<usize>,
    /// Whether the words that remain unknown are split into the vocabulary's subwords.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subwords: bool,
}
