//! Results in the shapes that `js/types.ts` declares.

use reelsense_core::{Explanation, HeadConfig, Model, OffsetConverter, OffsetUnit, Prediction, Span, Task};
use serde::{Serialize, Serializer};

pub fn serialize_result(result: Result<impl Serialize, String>) -> Vec<u8> {
    serde_json::to_vec(&result).expect("every map has string keys")
}

#[derive(Serialize)]
pub struct HeadDescription<'a> {
    name: &'a str,
    task: Task,
    labels: &'a [String],
}

impl<'a> From<&'a HeadConfig> for HeadDescription<'a> {
    fn from(head: &'a HeadConfig) -> Self {
        Self { name: &head.name, task: head.task, labels: &head.labels }
    }
}

/// Serializes as a map from the name of each selected head to its prediction for `text`.
pub struct HeadPredictions<'a> {
    pub model: &'a Model,
    pub text: &'a str,
    pub prediction: &'a Prediction,
}

impl Serialize for HeadPredictions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let predictions = std::iter::once(self.prediction).chain(&self.prediction.other_heads);
        let entries = self.model.selected_heads().zip(predictions).map(|(head, prediction)| {
            (&head.name, NamedPrediction::new(prediction, self.text, &head.labels))
        });
        serializer.collect_map(entries)
    }
}

#[derive(Serialize)]
struct NamedPrediction<'a> {
    prediction: Option<PredictedValue<'a>>,
    confidence: Option<f32>,
    reason: Option<&'a str>,
    scores: Option<Scores<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum PredictedValue<'a> {
    Label(&'a str),
    Labels(Vec<&'a String>),
    Spans(Vec<NamedSpan<'a>>),
}

#[derive(Serialize)]
struct NamedSpan<'a> {
    term: &'a str,
    start: usize,
    end: usize,
    label: &'a str,
    confidence: f32,
}

/// Serializes as a map from each label to its probability.
struct Scores<'a> {
    labels: &'a [String],
    probabilities: &'a [f32],
}

impl Serialize for Scores<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.labels.iter().zip(self.probabilities))
    }
}

impl<'a> NamedPrediction<'a> {
    fn new(prediction: &'a Prediction, text: &'a str, labels: &'a [String]) -> Self {
        let Prediction { label, label_set, spans, confidence, scores, reason, .. } = prediction;
        let value = if let Some(label_set) = label_set {
            Some(PredictedValue::Labels(label_set.iter().map(|&label| &labels[label]).collect()))
        } else if let Some(spans) = spans {
            Some(PredictedValue::Spans(convert_spans(spans, text, labels)))
        } else {
            label.map(|label| PredictedValue::Label(&labels[label]))
        };
        let scores = (!scores.is_empty()).then_some(Scores { labels, probabilities: scores });
        Self { prediction: value, confidence: *confidence, reason: *reason, scores }
    }
}

fn convert_spans<'a>(spans: &[Span], text: &'a str, labels: &'a [String]) -> Vec<NamedSpan<'a>> {
    let mut offsets = OffsetConverter::new(text, OffsetUnit::Utf16);
    let convert_span = |span: &Span| NamedSpan {
        term: &text[span.start..span.end],
        start: offsets.convert(span.start),
        end: offsets.convert(span.end),
        label: &labels[span.label],
        confidence: span.confidence,
    };
    spans.iter().map(convert_span).collect()
}

/// [`Model::explain`], with offsets in UTF-16 code units.
pub fn explain_text(model: &Model, text: &str) -> Explanation {
    let mut explanation = model.explain(text);
    let mut offsets = OffsetConverter::new(text, OffsetUnit::Utf16);
    for word in &mut explanation.words {
        word.start = offsets.convert(word.start);
        word.end = offsets.convert(word.end);
    }
    explanation
}
