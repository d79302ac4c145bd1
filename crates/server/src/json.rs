//! JSON in and out. Texts are borrowed from the request unless they hold an escape.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::buffer::Buffer;
use crate::error::{ApiError, Result};

/// Reads a body that is one JSON object.
pub(crate) fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T> {
    // Windows tools save JSON with a byte-order mark.
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    match serde_json::from_slice(body) {
        Ok(Object(request)) => Ok(request),
        Err(error) if error.is_data() => Err(ApiError::Invalid(error.to_string())),
        Err(error) => Err(ApiError::Malformed(format!("the body is not JSON in UTF-8: {error}"))),
    }
}

pub(crate) fn serialize(value: &impl Serialize) -> Result<Buffer> {
    let mut buffer = Buffer::new();
    serde_json::to_writer(&mut buffer, value).map_err(|_| ApiError::Internal)?;
    Ok(buffer)
}

/// A struct that must be a JSON object: serde's derive would also accept an array.
pub(crate) struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ObjectVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(ObjectVisitor(PhantomData)).map(Self)
    }
}

/// The field `inputs`, in the shapes that Hugging Face's servers tell apart.
pub(crate) enum Inputs<'a> {
    /// `"a"`
    Text(Cow<'a, str>),
    /// `["a", "b"]`
    List(Vec<Cow<'a, str>>),
    /// `[["a"], ["b"]]`, or `[]`
    Batch(Vec<Cow<'a, str>>),
}

impl<'a> Inputs<'a> {
    pub fn texts(&self) -> &[Cow<'a, str>] {
        match self {
            Self::Text(text) => std::slice::from_ref(text),
            Self::List(texts) | Self::Batch(texts) => texts,
        }
    }
}

pub(crate) const TEXT_PAIR_MESSAGE: &str = "this model reads one text at a time, not a pair: \
                                   send a batch as [[\"first\"], [\"second\"]]";

impl<'de: 'a, 'a> Deserialize<'de> for Inputs<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(InputsVisitor)
    }
}

struct InputsVisitor;

impl<'de> Visitor<'de> for InputsVisitor {
    type Value = Inputs<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a text, or a batch such as [[\"first\"], [\"second\"]]")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Inputs::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Inputs::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut flat = Vec::new();
        let mut nested = Vec::new();
        while let Some(item) = items.next_element()? {
            match item {
                Inputs::Text(text) if nested.is_empty() => flat.push(text),
                Inputs::List(mut texts) if flat.is_empty() && texts.len() == 1 => nested.append(&mut texts),
                Inputs::List(texts) if texts.len() > 1 => return Err(A::Error::custom(TEXT_PAIR_MESSAGE)),
                _ => return Err(A::Error::custom("each item of a batch must be a list of one text")),
            }
        }
        Ok(if flat.is_empty() { Inputs::Batch(nested) } else { Inputs::List(flat) })
    }
}
