//! The [`Analyzer`] of a classifier and an aspect tagger.

use std::ops::Range;

use reelsense_core::{Model, Prediction, Span};
use reelsense_nn::ParameterKind;

use super::analyzer::{Analyzer, Mention, TextAnalysis, find_summarized_class};
use super::opinions::fill_opinion_candidates;
use super::word_vectors::WordVectors;
use crate::data::labels::{Polarity, find_positive_class};

/// The number of phrases that one text contributes on each side.
const PHRASES_PER_TEXT: usize = 3;
/// This many of the tagger's most frequent words may be function words.
const FREQUENT_WORD_COUNT: usize = 100;
/// The longest part of a word, such as the "in" of "check-in", that completes a term.
const MAX_PARTICLE_BYTES: usize = 4;

pub(crate) struct ModelAnalyzer {
    /// Predicts with the summarized head, and with `sentiment` and `stars` in the same pass.
    classifier: Model,
    summarized_class: usize,
    /// The position of the `sentiment` head among the selected heads, and the meaning of its labels.
    sentiment_head: Option<(usize, Vec<Polarity>)>,
    /// The position of the `stars` head among the selected heads, and the values of its labels.
    stars_head: Option<(usize, Vec<f32>)>,
    tagger: Model,
    tag_sentiments: Vec<Polarity>,
    frequent_words: Vec<String>,
    /// Finds opinion words if the classifier's classes are not sentiments.
    opinion_model: Option<Model>,
}

impl ModelAnalyzer {
    pub fn new(model: &Model, tagger: &Model, load_sentiment_model: impl FnOnce() -> Model) -> Self {
        let classifier = select_summary_heads(model);
        let parse_tag = |label: &String| Polarity::from_label(label).unwrap_or(Polarity::Neutral);
        Self {
            summarized_class: find_summarized_class(model.labels()),
            sentiment_head: find_head(&classifier, "sentiment", Polarity::from_label),
            stars_head: find_head(&classifier, "stars", |label| label.parse().ok()),
            classifier,
            tagger: tagger.clone(),
            frequent_words: tagger.vocabulary().take(FREQUENT_WORD_COUNT).map(String::from).collect(),
            tag_sentiments: tagger.labels().iter().map(parse_tag).collect(),
            opinion_model: find_positive_class(model.labels()).is_none().then(load_sentiment_model),
        }
    }

    fn analyze_text(&self, text: &str, spans: Option<Vec<Span>>) -> TextAnalysis {
        let (prediction, attributions) =
            self.classifier.compute_attributions(text, Some(self.summarized_class));
        let to_mention = |span: Span| Mention {
            span: complete_hyphenated_word(text, span.start..span.end),
            sentiment: self.tag_sentiments[span.label],
            confidence: span.confidence,
            opinion_candidates: Vec::new(),
        };
        let mut mentions: Option<Vec<Mention>> =
            spans.map(|spans| spans.into_iter().map(to_mention).collect());
        if let Some(mentions) = mentions.as_mut().filter(|mentions| !mentions.is_empty()) {
            let explain =
                |model: &Model| model.compute_attributions(text, find_positive_class(model.labels())).1;
            let opinion_attributions = self.opinion_model.as_ref().map(explain);
            let attributions = opinion_attributions.as_ref().unwrap_or(&attributions);
            fill_opinion_candidates(text, attributions, &self.frequent_words, mentions);
        }
        let get_head = |position: usize| -> &Prediction {
            position.checked_sub(1).map_or(&prediction, |index| &prediction.other_heads[index])
        };
        let compute_stars = |(position, values): &(usize, Vec<f32>)| {
            let products = get_head(*position).scores.iter().zip(values).map(|(score, value)| score * value);
            products.reduce(|sum, product| sum + product)
        };
        let signs = [1.0, -1.0].into_iter().filter(|_| prediction.reason.is_none());
        TextAnalysis {
            classes: prediction.label.iter().chain(prediction.label_set.iter().flatten()).copied().collect(),
            confidence: prediction.confidence,
            reason: prediction.reason,
            sentiment: (self.sentiment_head.as_ref())
                .and_then(|(position, sentiments)| Some(sentiments[get_head(*position).label?])),
            stars: self.stars_head.as_ref().and_then(compute_stars),
            phrases: signs.flat_map(|sign| attributions.find_phrases(text, sign, PHRASES_PER_TEXT)).collect(),
            mentions,
        }
    }
}

/// `model` with its first selected head, followed by `sentiment` and `stars` if it has them.
pub(crate) fn select_summary_heads(model: &Model) -> Model {
    let has_head =
        |name: &&str| model.heads().iter().any(|head| head.name == *name && !head.task.is_per_token());
    let mut names = vec![model.head().name.as_str()];
    names.extend(["sentiment", "stars"].into_iter().filter(has_head));
    model.with_heads(&names).expect("the heads are the model's own")
}

/// A hyphen is a token of its own, so a span can end inside a word: "check-" for "check-in".
fn complete_hyphenated_word(text: &str, span: Range<usize>) -> Range<usize> {
    let term = text[span.clone()].trim_start_matches(['-', '/', '"', ' ']);
    let start = span.end - term.len();
    let end = start + term.trim_end_matches(['-', '/', '"', ' ']).len();
    let measure_word =
        |rest: &str| rest.bytes().take(MAX_PARTICLE_BYTES + 1).take_while(u8::is_ascii_alphabetic).count();
    match text[end..].strip_prefix('-').map(measure_word) {
        Some(length @ 1..=MAX_PARTICLE_BYTES) => start..end + 1 + length,
        _ => start..end,
    }
}

/// The position of a selected head and its parsed labels, if all of them parse.
fn find_head<T>(model: &Model, name: &str, parse: impl Fn(&str) -> Option<T>) -> Option<(usize, Vec<T>)> {
    let (position, head) = model.selected_heads().enumerate().find(|(_, head)| head.name == name)?;
    Some((position, head.labels.iter().map(|label| parse(label)).collect::<Option<_>>()?))
}

impl Analyzer for ModelAnalyzer {
    fn get_classes(&self) -> &[String] {
        self.classifier.labels()
    }

    fn has_sentiments(&self) -> bool {
        self.sentiment_head.is_some()
    }

    fn analyze_texts(&self, texts: &[&str]) -> Vec<TextAnalysis> {
        let tags = self.tagger.predict_serial(texts);
        texts.iter().zip(tags).map(|(text, tags)| self.analyze_text(text, tags.spans)).collect()
    }

    fn load_word_vectors(&self) -> WordVectors<'_> {
        let mut parameters = self.tagger.network().parameters().iter();
        let Some(table) = parameters.find(|parameter| parameter.kind == ParameterKind::Embedding) else {
            return WordVectors::default();
        };
        let words: Vec<&str> = self.tagger.vocabulary().collect();
        // Row 0 stands for unknown words.
        let values = table.values()[table.width()..][..words.len() * table.width()].to_vec();
        WordVectors::new(words, values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_covers_whole_hyphenated_words() {
        let text = "check-in, room-although, /pool -";
        let terms = [0..5, 0..6, 0..8, 10..15, 25..32, 31..32]
            .map(|span| &text[complete_hyphenated_word(text, span)]);
        assert_eq!(terms, ["check-in", "check-in", "check-in", "room", "pool", ""]);
    }
}
