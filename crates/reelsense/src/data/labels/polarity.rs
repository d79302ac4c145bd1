//! Labels that denote a sentiment.

use super::normalize::compute_key;

/// Longer values are not sentiment labels; the limit avoids normalizing whole texts.
const MAX_LABEL_BYTES: usize = 32;

/// The sentiment that a label denotes, in class order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Polarity {
    /// `negative`, `false`, `no`, `bad`, `rotten`, `0` or `-1`.
    Negative,
    /// `neutral`, or `0` beside `-1`.
    Neutral,
    /// `positive`, `true`, `yes`, `good`, `fresh` or `1`.
    Positive,
    /// `mixed`.
    Mixed,
}

impl Polarity {
    /// The polarity of one label, without regard to the other labels of its column.
    pub fn from_label(label: &str) -> Option<Self> {
        match compute_key(label).as_str() {
            "negative" | "false" | "no" | "bad" | "rotten" | "0" | "-1" => Some(Self::Negative),
            "neutral" => Some(Self::Neutral),
            "positive" | "true" | "yes" | "good" | "fresh" | "1" => Some(Self::Positive),
            "mixed" => Some(Self::Mixed),
            _ => None,
        }
    }
}

/// The index of the class with `polarity`. Returns `None` unless every class has a polarity of its own, and both
/// negative and positive are among them.
pub fn find_polarity_class(classes: &[String], polarity: Polarity) -> Option<usize> {
    if classes.len() > 4 {
        return None;
    }
    let is_signed = classes.iter().any(|class| compute_key(class) == "-1");
    let mut polarities = Vec::new();
    for class in classes {
        let is_midpoint = is_signed && compute_key(class) == "0";
        let polarity = if is_midpoint { Polarity::Neutral } else { Polarity::from_label(class)? };
        if polarities.contains(&polarity) {
            return None;
        }
        polarities.push(polarity);
    }
    let has_both_ends = polarities.contains(&Polarity::Negative) && polarities.contains(&Polarity::Positive);
    polarities.iter().position(|&other| has_both_ends && other == polarity)
}

/// The index of the positive class, if the classes are sentiments.
pub fn find_positive_class(classes: &[String]) -> Option<usize> {
    find_polarity_class(classes, Polarity::Positive)
}

/// Whether `value` is a sentiment label in any spelling, including 0/1 and true/false. `Good!` is a text.
pub fn is_sentiment(value: &str) -> bool {
    let is_sentence = value.trim_end().ends_with(['.', '!']);
    value.len() <= MAX_LABEL_BYTES
        && (is_sentiment_word(value) || (!is_sentence && Polarity::from_label(value).is_some()))
}

/// Whether `value` is a spelling of `negative`, `neutral` or `positive`.
pub fn is_sentiment_word(value: &str) -> bool {
    value.len() <= MAX_LABEL_BYTES
        && ["negative", "neutral", "positive"].contains(&compute_key(value).as_str())
}
