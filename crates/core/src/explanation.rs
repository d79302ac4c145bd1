//! A prediction with each token's contribution.

use serde::{Serialize, Serializer};

/// A prediction, with what each word added to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    /// The predicted label, unless the text was declined.
    pub prediction: Option<String>,
    /// The probability of the likeliest label, unless nothing was scored.
    pub confidence: Option<f32>,
    /// Why there is no prediction.
    pub reason: Option<&'static str>,
    /// The probability of each label.
    #[serde(serialize_with = "serialize_as_map")]
    pub scores: Vec<(String, f32)>,
    /// The label that positive contributions support: the likeliest, unless nothing was scored.
    pub toward: Option<String>,
    /// The tokens, in order.
    pub words: Vec<Word>,
}

fn serialize_as_map<S: Serializer>(scores: &[(String, f32)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(scores.iter().map(|(label, score)| (label, score)))
}

/// A token or a phrase of the source text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Word {
    /// As written.
    pub text: String,
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
    /// What it adds to the log-odds of one label against the likeliest of the others.
    pub contribution: f32,
}
