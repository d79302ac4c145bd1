//! Finds the line of an invalid value in TOML source.

use reelsense_nn::LayerSpec;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::de::{DeTable, DeValue};

/// The line, from 1, that holds the byte at `offset`.
pub(super) fn get_line_number(source: &str, offset: usize) -> usize {
    1 + source.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The offset of the value at the dotted `path`, or of its nearest ancestor that exists.
pub(super) fn find_value_offset(source: &str, path: &str) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(source).ok()?.into_inner());
    let mut value = &root;
    let mut offset = None;
    for key in path.split('.') {
        let Some(child) = key.parse::<usize>().map_or_else(|_| value.get(key), |index| value.get(index))
        else {
            break;
        };
        value = child.get_ref();
        offset = Some(child.span().start);
    }
    offset
}

/// The offset of the first invalid layer. Serde buffers an internally tagged enum, so its own error has the span of
/// the whole list.
pub(super) fn find_invalid_layer_offset(source: &str) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(source).ok()?.into_inner());
    let get_tables =
        |key: &str| root.get(key).and_then(|tables| tables.get_ref().as_array()).into_iter().flatten();
    let stacks = get_tables("branch").chain(root.get("head")).chain(get_tables("heads"));
    let mut layers = stacks.filter_map(|stack| stack.get_ref().get("layers")?.get_ref().as_array()).flatten();
    let invalid_layer =
        layers.find(|&layer| LayerSpec::deserialize(layer.clone().into_deserializer()).is_err());
    invalid_layer.map(|layer| layer.span().start)
}
