//! What a summary needs from a model.

use std::ops::Range;

use reelsense_core::Word;

use super::word_vectors::WordVectors;
use crate::data::labels::Polarity;

/// The name of each [`Polarity`], by its discriminant.
pub(super) const SENTIMENT_NAMES: [&str; 4] = ["negative", "neutral", "positive", "mixed"];

pub(super) const MAX_OPINION_CANDIDATE_COUNT: usize = 3;

/// Scores texts for [`Analysis::compute`](super::Analysis::compute).
pub trait Analyzer: Sync {
    /// The names of the classes; at least one.
    fn get_classes(&self) -> &[String];

    /// Whether [`TextAnalysis::sentiment`] is given.
    fn has_sentiments(&self) -> bool;

    /// One result for each text. Several threads call it at once.
    fn analyze_texts(&self, texts: &[&str]) -> Vec<TextAnalysis>;

    /// The vectors by which near-synonyms are merged.
    fn load_word_vectors(&self) -> WordVectors<'_> {
        WordVectors::default()
    }
}

/// The index of the class whose share a summary gives: the positive one, or else the last.
pub(super) fn find_summarized_class(classes: &[String]) -> usize {
    crate::data::labels::find_positive_class(classes).unwrap_or(classes.len() - 1)
}

/// The results for one text.
#[derive(Clone, Debug, Default)]
pub struct TextAnalysis {
    /// The indices of the predicted classes.
    pub classes: Vec<usize>,
    /// The confidence of the prediction.
    pub confidence: Option<f32>,
    /// Why the text was declined; `None` if it got a prediction.
    pub reason: Option<&'static str>,
    /// Which of the four sentiments it has.
    pub sentiment: Option<Polarity>,
    /// The expected stars.
    pub stars: Option<f32>,
    /// The phrases that contributed most for the summarized class (positive) and against it (negative).
    pub phrases: Vec<Word>,
    /// The mentions of aspects, in text order; `None` if the text could not be tagged.
    pub mentions: Option<Vec<Mention>>,
}

/// A term that a text gives an opinion on.
#[derive(Clone, Debug)]
pub struct Mention {
    /// The term's byte range.
    pub span: Range<usize>,
    /// The sentiment toward it.
    pub sentiment: Polarity,
    /// The probability of that sentiment.
    pub confidence: f32,
    /// The words that may state the opinion. Only the first three are used.
    pub opinion_candidates: Vec<OpinionCandidate>,
}

/// A word near a term, with any negation before it.
#[derive(Clone, Debug)]
pub struct OpinionCandidate {
    /// Its byte range.
    pub span: Range<usize>,
    /// Its contribution to the log-odds of the mention's sentiment.
    pub contribution: f32,
    /// Its distance from the term, in tokens.
    pub distance: u8,
}
