//! What a model outputs for one text.

/// The values of [`Prediction::reason`].
pub mod reasons {
    /// The text is empty or white space.
    pub const EMPTY_TEXT: &str = "empty text";
    /// The text holds only HTML.
    pub const ONLY_MARKUP: &str = "only markup";
    /// The text holds only punctuation.
    pub const NO_WORDS: &str = "no words";
    /// Too few of the words are in the vocabulary.
    pub const UNKNOWN_WORDS: &str = "unknown words";
    /// The model is for English, and the text is in another language.
    pub const NOT_ENGLISH: &str = "not English";
    /// The text is neither for nor against. Its scores are kept.
    pub const NO_OPINION: &str = "no opinion";
    /// The confidence is below the caller's minimum. Its scores are kept.
    pub const LOW_CONFIDENCE: &str = "low confidence";
    /// The scores are not finite.
    pub const DAMAGED_MODEL: &str = "the model's weights are damaged";
}

/// A head's prediction for one text. Labels are indices into the head's labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// The label from a single-label or ordinal head, unless the text was declined.
    pub label: Option<usize>,
    /// The labels from a multi-label head, unless the text was declined.
    pub label_set: Option<Vec<usize>>,
    /// The spans from a token-tag head, unless the text was declined.
    pub spans: Option<Vec<Span>>,
    /// The probability of the likeliest label; for a multi-label head, of its least certain decision. `None` if
    /// `scores` is empty.
    pub confidence: Option<f32>,
    /// The probability of each label. Empty if nothing was scored, and for a token-tag head.
    pub scores: Vec<f32>,
    /// Why the text was declined: one of [`reasons`].
    pub reason: Option<&'static str>,
    /// The phrases that contributed most, where they were requested.
    pub top_words: Option<String>,
    /// The predictions of the selected heads after the first, in order.
    pub other_heads: Vec<Prediction>,
}

impl Prediction {
    /// The prediction for a text that was not scored.
    pub fn declined(reason: &'static str) -> Self {
        Self { reason: Some(reason), ..Self::default() }
    }

    /// The `count` likeliest labels, in descending order of score. Among equal scores, the predicted label is first.
    pub fn rank_labels(&self, count: usize) -> Vec<usize> {
        let compare = |a: &usize, b: &usize| self.scores[*b].total_cmp(&self.scores[*a]).then(a.cmp(b));
        let mut labels: Vec<usize> = (0..self.scores.len()).collect();
        if count < labels.len() {
            labels.select_nth_unstable_by(count, compare);
            labels.truncate(count);
        }
        labels.sort_unstable_by(compare);
        labels
    }
}

/// A labelled byte range of a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last byte.
    pub end: usize,
    /// An index into the head's labels.
    pub label: usize,
    /// The mean probability of that label over the span's tokens.
    pub confidence: f32,
}
