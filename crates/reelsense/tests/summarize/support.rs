use std::ops::ControlFlow;

use reelsense::data::labels::Polarity;
use reelsense::data::{ReadOptions, Reader, Source};
use reelsense::summarize::{
    Analysis, Analyzer, Input, MemoryTable, Mention, OpinionCandidate, SummaryOptions, TextAnalysis,
    WordVectors,
};
use reelsense::{Result, Word, reasons};

/// Predicts the class that a text starts with, and tags each `[+term]`, `[-term]` and `[=term]`.
pub struct MockAnalyzer {
    pub classes: Vec<String>,
    pub vectors: Vec<(&'static str, [f32; 4])>,
}

impl Default for MockAnalyzer {
    fn default() -> Self {
        Self { classes: vec!["negative".into(), "positive".into()], vectors: Vec::new() }
    }
}

impl MockAnalyzer {
    fn analyze_text(&self, text: &str) -> TextAnalysis {
        let class = self.classes.iter().position(|class| text.starts_with(class));
        let parse_mention = |(start, _): (usize, &str)| Mention {
            span: start + 2..start + text[start..].find(']').unwrap(),
            sentiment: match text.as_bytes()[start + 1] {
                b'+' => Polarity::Positive,
                b'-' => Polarity::Negative,
                _ => Polarity::Neutral,
            },
            confidence: 0.9,
            opinion_candidates: (["really", "tiny"].into_iter().zip(0..))
                .filter_map(|(word, distance)| {
                    let word_start = start + text[start..].find(word)?;
                    Some(OpinionCandidate {
                        span: word_start..word_start + word.len(),
                        contribution: 0.1,
                        distance,
                    })
                })
                .collect(),
        };
        let build_phrase = |class: usize| {
            let text = self.classes[class].clone();
            Word { start: 0, end: text.len(), text, contribution: class as f32 - 0.5 }
        };
        TextAnalysis {
            classes: Vec::from_iter(class),
            confidence: Some(if text.contains("perhaps") { 0.6 } else { 0.99 }),
            reason: class.is_none().then_some(reasons::NO_OPINION),
            sentiment: Some(
                text.split(' ').next().and_then(Polarity::from_label).unwrap_or(Polarity::Neutral),
            ),
            stars: class.map(|class| 1.0 + 4.0 * class as f32),
            phrases: Vec::from_iter(class.map(build_phrase)),
            mentions: Some(text.match_indices('[').map(parse_mention).collect()),
        }
    }

    pub fn analyze<'a>(&self, input: impl Into<Input<'a>>, options: &SummaryOptions) -> Result<Analysis> {
        Analysis::compute(input, options, self, &|_| ControlFlow::Continue(()))
    }
}

impl Analyzer for MockAnalyzer {
    fn get_classes(&self) -> &[String] {
        &self.classes
    }

    fn has_sentiments(&self) -> bool {
        true
    }

    fn analyze_texts(&self, texts: &[&str]) -> Vec<TextAnalysis> {
        texts.iter().map(|text| self.analyze_text(text)).collect()
    }

    fn load_word_vectors(&self) -> WordVectors<'_> {
        // Opposite vectors keep the mean at zero.
        let words = self.vectors.iter().flat_map(|&(word, _)| [word, "opposite"]).collect();
        let values =
            self.vectors.iter().flat_map(|&(_, vector)| [vector, vector.map(|value| -value)]).flatten();
        WordVectors::new(words, values.collect())
    }
}

pub fn open_csv(content: &str, options: &SummaryOptions) -> Reader {
    let source = Source::Bytes { name: "a.csv".into(), bytes: content.into() };
    Reader::open(source, &options.reserve_columns(ReadOptions::default())).unwrap()
}

pub fn analyze_csv(content: &str, options: &SummaryOptions) -> Result<Analysis> {
    MockAnalyzer::default().analyze(open_csv(content, options), options)
}

pub fn build_table(texts: &[impl AsRef<str>]) -> MemoryTable<'_> {
    MemoryTable { texts: texts.iter().map(AsRef::as_ref).collect(), columns: Vec::new() }
}

pub fn group_by(columns: &[&str]) -> SummaryOptions {
    SummaryOptions { by: columns.iter().map(|&name| name.into()).collect(), ..SummaryOptions::default() }
}
