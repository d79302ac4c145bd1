//! Parses the cells of a token-tag column.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use reelsense_core::targets::LabelledSpan;
use serde::Deserialize;

use crate::data::error::quoted;

#[derive(Deserialize)]
struct SpanRecord<'a> {
    start: Option<usize>,
    end: Option<usize>,
    term: Option<String>,
    #[serde(borrow)]
    label: Cow<'a, str>,
}

/// Non-overlapping spans, by start offset.
type SpanMap = BTreeMap<usize, LabelledSpan>;

/// Parses a JSON list of spans of `text` into text order. `intern_label` returns the class of a label.
pub fn parse_spans(
    cell: &str,
    text: &str,
    has_character_offsets: bool,
    mut intern_label: impl FnMut(&str) -> usize,
) -> Result<Box<[LabelledSpan]>, String> {
    let mut records: Vec<SpanRecord> = serde_json::from_str(cell).map_err(|error| {
        format!("{} is not a JSON list of {{start, end, label}} or {{term, label}}: {error}", quoted(cell))
    })?;
    // Explicit offsets go first, then longer terms, so that `battery` does not take part of `battery life`.
    records.sort_by_key(|record| {
        (record.start.is_none(), std::cmp::Reverse(record.term.as_ref().map(String::len)))
    });
    let byte_offsets: Option<Vec<usize>> = has_character_offsets
        .then(|| text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect());
    let mut spans = SpanMap::new();
    for record in records {
        let range = match (record.start, record.end, record.term.as_deref()) {
            (Some(start), Some(end), term) => check_offsets(text, start..end, byte_offsets.as_deref(), term)?,
            (None, None, Some(term)) => find_term(text, term.trim(), &spans)?,
            _ => return Err("a span needs both `start` and `end`, or a `term`".to_owned()),
        };
        if record.label.trim().is_empty() {
            return Err(format!("the span {} has an empty `label`", quoted(&text[range])));
        }
        let span = LabelledSpan { start: range.start, end: range.end, class: intern_label(&record.label) };
        if spans.get(&span.start) != Some(&span) && has_overlap(&spans, &range) {
            return Err(format!(
                "the span {} overlaps another span, and a token has one tag",
                quoted(&text[range])
            ));
        }
        spans.insert(span.start, span);
    }
    Ok(spans.into_values().collect())
}

fn has_overlap(spans: &SpanMap, range: &Range<usize>) -> bool {
    spans.range(..range.end).next_back().is_some_and(|(_, span)| span.end > range.start)
}

/// Returns the byte range of `offsets`, which index `byte_offsets` if it is given.
fn check_offsets(
    text: &str,
    offsets: Range<usize>,
    byte_offsets: Option<&[usize]>,
    term: Option<&str>,
) -> Result<Range<usize>, String> {
    let unit = if byte_offsets.is_some() { "character" } else { "byte" };
    let length = byte_offsets.map_or(text.len(), |table| table.len() - 1);
    if offsets.is_empty() || offsets.end > length {
        return Err(format!("the span {offsets:?} is empty or exceeds the text's {unit} length of {length}"));
    }
    let range = byte_offsets.map_or(offsets.clone(), |table| table[offsets.start]..table[offsets.end]);
    match (text.get(range.clone()), term) {
        (None, _) => Err(format!("the span {offsets:?} splits a character: offsets count UTF-8 bytes")),
        (Some(actual), Some(term)) if actual.to_lowercase() != term.to_lowercase() => Err(format!(
            "the span {offsets:?} is {}, but its `term` is {}: offsets count {unit}s",
            quoted(actual),
            quoted(term)
        )),
        _ => Ok(range),
    }
}

/// The first occurrence of `term` outside `spans`, ignoring ASCII case. Whole words take precedence.
fn find_term(text: &str, term: &str, spans: &SpanMap) -> Result<Range<usize>, String> {
    let lowercase_text = text.to_ascii_lowercase();
    let lowercase_term = term.to_ascii_lowercase();
    let mut occurrences = lowercase_text
        .match_indices(&lowercase_term)
        .map(|(start, _)| start..start + term.len())
        .filter(|range| !range.is_empty() && !has_overlap(spans, range));
    let is_whole_word = |range: &Range<usize>| {
        !text[..range.start].ends_with(char::is_alphanumeric)
            && !text[range.end..].starts_with(char::is_alphanumeric)
    };
    let occurrence = occurrences.clone().find(is_whole_word).or_else(|| occurrences.next());
    occurrence
        .ok_or_else(|| format!("the term {} does not occur in the text outside other spans", quoted(term)))
}
