//! Converts predictions into the cells that scoring adds to each row.

use std::num::NonZeroUsize;
use std::sync::Arc;

use reelsense_core::{HeadConfig, Prediction, Span, Task};
use reelsense_table::{Batch, Column, Format, Kind, ListElement};
use serde::Serialize;

/// What the result columns need to know of a head.
#[derive(Clone, Copy)]
pub struct ResultHead<'a> {
    /// Names the columns of any head but the first.
    pub name: &'a str,
    /// Determines whether a prediction is a label or a JSON list.
    pub task: Task,
    /// The classes that predictions refer to.
    pub labels: &'a [String],
}

impl<'a> From<&'a HeadConfig> for ResultHead<'a> {
    fn from(head: &'a HeadConfig) -> Self {
        Self { name: &head.name, task: head.task, labels: &head.labels }
    }
}

impl ResultHead<'_> {
    /// The column of the head's predictions.
    pub(crate) fn create_column(&self, name: &str) -> Column {
        match self.task {
            Task::SingleLabel | Task::Ordinal => Column::new(name, Kind::Text),
            Task::MultiLabel => Column::new_list(name, ListElement::Text),
            Task::TokenTags => Column::new_list(name, ListElement::Record(&SPAN_FIELDS)),
        }
    }
}

/// The fields of a [`NamedSpan`].
const SPAN_FIELDS: [(&str, Kind); 5] = [
    ("term", Kind::Text),
    ("start", Kind::Integer),
    ("end", Kind::Integer),
    ("label", Kind::Text),
    ("confidence", Kind::Float),
];

/// Which of the first head's scores a table gets as columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScoreColumns {
    /// Adds `top_1`, `top_1_score` and so on, for this many of the likeliest labels. In JSON it limits `scores`
    /// instead, and sorts it in descending order.
    pub top_k: Option<NonZeroUsize>,
    /// Adds `score_LABEL` for each label. JSON has `scores` instead.
    pub has_all_scores: bool,
}

impl ScoreColumns {
    /// The names of the label column and the score column of each rank, for a head with `label_count` labels.
    pub fn list_rank_names(self, label_count: usize) -> impl Iterator<Item = (String, String)> {
        let rank_count = self.top_k.map_or(0, NonZeroUsize::get).min(label_count);
        (1..=rank_count).map(|rank| (format!("top_{rank}"), format!("top_{rank}_score")))
    }

    /// The name of the score column of each of `labels`; none without `has_all_scores`.
    pub fn list_score_names(self, labels: &[String]) -> impl Iterator<Item = String> {
        labels.iter().filter(move |_| self.has_all_scores).map(|label| format!("score_{label}"))
    }
}

/// A span as JSON output shows it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NamedSpan<'a> {
    /// The span's text.
    pub term: &'a str,
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
    /// Its label.
    pub label: &'a str,
    /// The probability of that label.
    pub confidence: f32,
}

impl<'a> NamedSpan<'a> {
    /// `span` is from a prediction for `text` by a head with these `labels`.
    pub fn new(span: &Span, text: &'a str, labels: &'a [String]) -> Self {
        let &Span { start, end, label, confidence } = span;
        Self { term: &text[start..end], start, end, label: &labels[label], confidence }
    }
}

pub(super) struct ResultEncoder<'a> {
    pub columns: Arc<[Column]>,
    heads: &'a [ResultHead<'a>],
    /// Each label of the first head as a JSON string, if the format has the column `scores`.
    score_keys: Option<Vec<String>>,
    top_k: Option<NonZeroUsize>,
    /// The number of `top_N` columns.
    rank_count: usize,
    /// The number of `score_LABEL` columns.
    score_count: usize,
    has_top_words: bool,
}

impl<'a> ResultEncoder<'a> {
    pub fn new(heads: &'a [ResultHead], format: Format, scores: ScoreColumns, has_top_words: bool) -> Self {
        let labels = heads[0].labels;
        let flat_scores = if format.is_json() { ScoreColumns::default() } else { scores };
        let mut columns = vec![
            heads[0].create_column("prediction"),
            Column::new("confidence", Kind::Float),
            Column::new("reason", Kind::Text),
        ];
        columns.extend(format.is_json().then(|| Column::new("scores", Kind::Json)));
        for (label_name, score_name) in flat_scores.list_rank_names(labels.len()) {
            columns.extend([Column::new(label_name, Kind::Text), Column::new(score_name, Kind::Float)]);
        }
        columns.extend(flat_scores.list_score_names(labels).map(|name| Column::new(name, Kind::Float)));
        columns.extend(has_top_words.then(|| Column::new("top_words", Kind::Text)));
        for head in &heads[1..] {
            columns.push(head.create_column(head.name));
            // Each span has a confidence of its own.
            if !head.task.is_per_token() {
                columns.push(Column::new(format!("{}_confidence", head.name), Kind::Float));
            }
        }
        Self {
            columns: columns.into(),
            heads,
            score_keys: format.is_json().then(|| labels.iter().map(encode_json).collect()),
            top_k: scores.top_k,
            rank_count: flat_scores.list_rank_names(labels.len()).count(),
            score_count: flat_scores.list_score_names(labels).count(),
            has_top_words,
        }
    }

    pub fn encode_batch(&self, texts: &[&str], predictions: &[Prediction]) -> Batch {
        let mut batch = Batch::new(self.columns.clone());
        let mut buffer = String::new();
        for (text, prediction) in texts.iter().zip(predictions) {
            push_prediction(&mut batch, &self.heads[0], text, prediction);
            push_score(&mut batch, prediction.confidence, &mut buffer);
            batch.push_or_null(prediction.reason, Kind::Text);
            self.push_scores(&mut batch, prediction, &mut buffer);
            if self.has_top_words {
                batch.push_or_null(prediction.top_words.as_deref(), Kind::Text);
            }
            for (head, prediction) in self.heads[1..].iter().zip(&prediction.other_heads) {
                push_prediction(&mut batch, head, text, prediction);
                if !head.task.is_per_token() {
                    push_score(&mut batch, prediction.confidence, &mut buffer);
                }
            }
            batch.end_row(0);
        }
        batch
    }

    /// Appends `scores`, or the columns of [`ScoreColumns`].
    fn push_scores(&self, batch: &mut Batch, prediction: &Prediction, buffer: &mut String) {
        let scores = &prediction.scores;
        let top_labels = self.top_k.map(|count| prediction.rank_labels(count.get()));
        if let Some(keys) = &self.score_keys {
            buffer.clear();
            let mut push_entry = |label: usize| {
                buffer.extend([if buffer.is_empty() { "{" } else { "," }, &keys[label], ":"]);
                push_probability(buffer, scores[label]);
            };
            match &top_labels {
                Some(labels) => labels.iter().copied().for_each(push_entry),
                None => (0..scores.len()).for_each(&mut push_entry),
            }
            buffer.push('}');
            batch.push_or_null((!scores.is_empty()).then_some(buffer), Kind::Json);
        }
        for rank in 0..self.rank_count {
            let label = top_labels.as_ref().and_then(|labels| labels.get(rank));
            batch.push_or_null(label.map(|&label| self.heads[0].labels[label].as_str()), Kind::Text);
            push_score(batch, label.map(|&label| scores[label]), buffer);
        }
        (0..self.score_count).for_each(|label| push_score(batch, scores.get(label).copied(), buffer));
    }
}

/// Appends the label, the label list or the span list.
fn push_prediction(batch: &mut Batch, head: &ResultHead, text: &str, prediction: &Prediction) {
    if let Some(label_set) = &prediction.label_set {
        let labels: Vec<&String> = label_set.iter().map(|&label| &head.labels[label]).collect();
        batch.push_or_null(Some(&encode_json(labels)), Kind::Json);
    } else if let Some(spans) = &prediction.spans {
        let spans: Vec<NamedSpan> =
            spans.iter().map(|span| NamedSpan::new(span, text, head.labels)).collect();
        batch.push_or_null(Some(&encode_json(spans)), Kind::Json);
    } else {
        batch.push_or_null(prediction.label.map(|label| head.labels[label].as_str()), Kind::Text);
    }
}

pub(crate) fn push_score(batch: &mut Batch, score: Option<f32>, buffer: &mut String) {
    buffer.clear();
    let score = score.inspect(|&score| push_probability(buffer, score));
    batch.push_or_null(score.map(|_| buffer.as_str()), Kind::Float);
}

fn encode_json(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("labels and spans are serializable")
}

/// Appends the shortest digits that parse as the same number, with a decimal point even in `1.0`.
fn push_probability(text: &mut String, probability: f32) {
    text.push_str(zmij::Buffer::new().format(probability));
}
