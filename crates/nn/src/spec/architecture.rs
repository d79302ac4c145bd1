//! The description of a whole network.

use serde::{Deserialize, Serialize};

use super::error::ArchitectureError;
use super::graph::{Head, Node, find_dependencies, find_node};
use super::inference::infer_shapes;
use super::shape::NodeShapes;

/// A directed acyclic graph of nodes, and the heads that read their outputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    /// In topological order.
    pub nodes: Vec<Node>,
    /// The prediction tasks.
    pub heads: Vec<Head>,
    /// Every token id is less than this.
    pub vocabulary_size: usize,
    /// No text has more tokens than this.
    pub max_length: Option<usize>,
}

impl Architecture {
    /// Validates the architecture, and returns the shapes of each node's layers.
    pub fn infer_shapes(&self) -> Result<Vec<NodeShapes>, ArchitectureError> {
        Ok(infer_shapes(&self.nodes, &self.heads, self.vocabulary_size, self.max_length)?.0)
    }

    /// The index of the head with this name.
    pub fn find_head(&self, name: &str) -> Option<usize> {
        self.heads.iter().position(|head| head.name == name)
    }

    /// The index of the node with this name.
    pub fn find_node(&self, name: &str) -> Option<usize> {
        find_node(&self.nodes, name)
    }

    /// Returns for each node whether one of the `heads`, given by index, depends on it.
    pub fn find_required_nodes(&self, heads: &[usize]) -> Vec<bool> {
        find_dependencies(&self.nodes, heads.iter().flat_map(|&head| &self.heads[head].outputs))
    }
}
