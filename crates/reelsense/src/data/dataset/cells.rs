//! Parses label cells that hold lists or maps.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::data::error::quoted;
use crate::data::names::is_missing;

/// Parses a list in JSON, or as pandas writes one to CSV: `['a', 'b']`. Returns `None` for any other cell, such as
/// the label `[removed]`.
pub fn parse_label_list(cell: &str) -> Result<Option<Vec<String>>, String> {
    let Some(content) = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return Ok(None);
    };
    let format_error = || format!("{} is not a JSON list of labels", quoted(cell));
    let parsed =
        serde_json::from_str::<Vec<Value>>(cell).or_else(|_| serde_json::from_str(&cell.replace('\'', "\"")));
    let Ok(values) = parsed else {
        return if content.starts_with(['\'', '"']) { Err(format_error()) } else { Ok(None) };
    };
    let mut labels = Vec::new();
    for value in values {
        let label = match value {
            Value::String(label) => label,
            Value::Array(_) | Value::Object(_) => return Err(format_error()),
            scalar => scalar.to_string(),
        };
        if !is_missing(&label) {
            labels.push(label);
        }
    }
    labels.dedup();
    Ok(Some(labels))
}

/// The label in a list for a single-label task; `None` if the list is empty.
pub fn get_only_label(mut labels: Vec<String>, cell: &str) -> Result<Option<String>, String> {
    if labels.len() > 1 {
        return Err(format!(
            "{} holds {} labels, but a single-label task takes one: keep one, or use a multi-label head",
            quoted(cell),
            labels.len()
        ));
    }
    Ok(labels.pop())
}

/// Whether `cell` has the form of a map.
pub fn is_map(cell: &str) -> bool {
    cell.starts_with('{') && (cell == "{}" || cell.contains(':'))
}

/// A map key that is borrowed from the cell unless it contains escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct EntryVisitor<F>(F);

impl<'de, F: FnMut(&str, f32)> Visitor<'de> for EntryVisitor<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((Key(label), probability)) = map.next_entry::<Key, Option<f32>>()? {
            if let Some(probability) = probability {
                self.0(&label, probability);
            }
        }
        Ok(())
    }
}

/// Calls `on_entry` with each label and non-null probability of a JSON map, without allocating.
pub fn parse_probabilities(cell: &str, on_entry: impl FnMut(&str, f32)) -> Result<(), String> {
    let mut deserializer = serde_json::Deserializer::from_str(cell);
    deserializer
        .deserialize_map(EntryVisitor(on_entry))
        .and_then(|()| deserializer.end())
        .map_err(|error| format!("{} is not a JSON map from label to probability: {error}", quoted(cell)))
}
