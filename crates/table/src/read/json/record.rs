//! One JSON row, parsed no deeper than its keys.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::framing::repair;
use crate::batch::Kind;
use crate::limits;

/// A row's keys, each with its value's JSON source, in order.
#[derive(Default)]
pub(super) struct Record<'a>(pub Vec<(Cow<'a, str>, &'a str)>);

/// A string that is borrowed if it has no escapes.
#[derive(serde::Deserialize)]
struct JsonString<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Record<'a> {
    /// Parses the row that `bytes` starts with and returns it with its length. A string is a row with the one
    /// key `text`, and `null` is a row without keys.
    pub fn parse(bytes: &'a [u8]) -> serde_json::Result<(Self, usize)> {
        fn parse_prefix<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> serde_json::Result<(T, usize)> {
            let mut values = serde_json::Deserializer::from_slice(bytes).into_iter();
            let value = values.next().unwrap_or_else(|| Err(Error::custom("expected a row")))?;
            Ok((value, values.byte_offset()))
        }
        match bytes {
            [b'"', ..] => {
                let text: &RawValue =
                    Deserialize::deserialize(&mut serde_json::Deserializer::from_slice(bytes))?;
                Ok((Self(vec![("text".into(), text.get())]), text.get().len()))
            }
            [b'n', b'u', b'l', b'l', ..] => Ok((Self::default(), 4)),
            _ => parse_prefix(bytes),
        }
    }
}

impl<'a> Deserialize<'a> for Record<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Record::default())
    }
}

impl<'a> Visitor<'a> for Record<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object or a string for each row")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((JsonString(key), value)) = map.next_entry::<JsonString, &RawValue>()? {
            if self.0.len() == limits::COLUMNS {
                return Err(Error::custom(limits::describe_excess_columns()));
            }
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}

/// The keys and values of a JSON object; none if `json` is anything else.
pub(in crate::read) fn parse_members(json: &str) -> Vec<(Cow<'_, str>, &str)> {
    serde_json::from_str::<Record>(json).unwrap_or_default().0
}

/// The kind of a valid JSON value.
pub(in crate::read) fn classify_value(json: &str) -> Kind {
    match json.as_bytes().first() {
        Some(b'"') => Kind::Text,
        Some(b'n') => Kind::Null,
        Some(b't' | b'f') => Kind::Bool,
        Some(b'[' | b'{') => Kind::Json,
        _ => Kind::of_number(json),
    }
}

/// Decodes a syntactically valid JSON string. A lone surrogate, as from a truncated emoji, becomes U+FFFD.
pub(in crate::read) fn decode_string(json: &str) -> Cow<'_, str> {
    match serde_json::from_str(json) {
        Ok(JsonString(text)) => text,
        Err(_) => serde_json::from_slice::<String>(&repair(json.as_bytes())).unwrap_or_default().into(),
    }
}
