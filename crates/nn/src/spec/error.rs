//! The error of an invalid architecture.

use std::fmt;

/// Why an architecture is invalid, and where.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct ArchitectureError {
    /// The name of the node at fault.
    pub node: Option<String>,
    /// The index of the layer at fault, within `node`.
    pub layer: Option<usize>,
    /// The name of the head at fault.
    pub head: Option<String>,
    /// What is wrong.
    pub cause: String,
}

impl ArchitectureError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { node: None, layer: None, head: None, cause: cause.into() }
    }

    pub(crate) fn in_node(node: &str, cause: impl Into<String>) -> Self {
        Self { node: Some(node.into()), ..Self::new(cause) }
    }

    pub(crate) fn in_layer(node: &str, layer: usize, cause: impl Into<String>) -> Self {
        Self { layer: Some(layer), ..Self::in_node(node, cause) }
    }

    pub(crate) fn in_head(head: &str, cause: impl Into<String>) -> Self {
        Self { head: Some(head.into()), ..Self::new(cause) }
    }
}

impl fmt::Display for ArchitectureError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.node, self.layer, &self.head) {
            (Some(node), Some(layer), _) => write!(formatter, "node {node:?}, layer {layer}: ")?,
            (Some(node), None, _) => write!(formatter, "node {node:?}: ")?,
            (None, _, Some(head)) => write!(formatter, "head {head:?}: ")?,
            (None, _, None) => {}
        }
        formatter.write_str(&self.cause)
    }
}
