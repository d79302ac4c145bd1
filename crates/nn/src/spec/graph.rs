//! Nodes and heads, and the resolution of the names that connect them.

use serde::{Deserialize, Serialize};

use super::error::ArchitectureError;
use crate::layers::registry::LayerSpec;
use crate::losses::task::Task;

/// A named list of layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    /// The prefix of its parameters' names.
    pub name: String,
    /// The earlier nodes whose outputs it reads, concatenated by feature. Without inputs it reads the tokens.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// The layers, in order.
    pub layers: Vec<LayerSpec>,
}

/// A named prediction task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Head {
    /// Unique among the heads.
    pub name: String,
    /// What it predicts.
    pub task: Task,
    /// The number of classes.
    pub class_count: usize,
    /// The nodes that give its logits. Each has its own loss, so several form an ensemble.
    pub outputs: Vec<String>,
}

pub(crate) fn find_node(nodes: &[Node], name: &str) -> Option<usize> {
    nodes.iter().position(|node| node.name == name)
}

/// Returns for each node whether one of the named `outputs` depends on it.
pub(crate) fn find_dependencies<'a>(nodes: &[Node], outputs: impl Iterator<Item = &'a String>) -> Vec<bool> {
    let mut is_required = vec![false; nodes.len()];
    for index in outputs.filter_map(|name| find_node(nodes, name)) {
        is_required[index] = true;
    }
    for (index, node) in nodes.iter().enumerate().rev() {
        if is_required[index] {
            for input in node.inputs.iter().filter_map(|name| find_node(&nodes[..index], name)) {
                is_required[input] = true;
            }
        }
    }
    is_required
}

/// Checks every name, and returns the indices of each node's inputs.
pub(crate) fn resolve_inputs(nodes: &[Node], heads: &[Head]) -> Result<Vec<Vec<usize>>, ArchitectureError> {
    if nodes.is_empty() || heads.is_empty() {
        return Err(ArchitectureError::new("a network needs at least one node and one head"));
    }
    let mut inputs = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let create_error = |cause: String| ArchitectureError::in_node(&node.name, cause);
        if node.name.is_empty() || find_node(&nodes[..index], &node.name).is_some() {
            return Err(create_error("node names must be unique and not empty".into()));
        }
        if node.layers.is_empty() {
            return Err(create_error("`layers` must have at least one layer".into()));
        }
        let resolve_input = |name: &String| {
            find_node(&nodes[..index], name)
                .ok_or_else(|| create_error(format!("input {name:?} is not the name of an earlier node")))
        };
        inputs.push(node.inputs.iter().map(resolve_input).collect::<Result<_, _>>()?);
    }
    for (index, head) in heads.iter().enumerate() {
        check_head(head, &heads[..index], nodes)
            .map_err(|cause| ArchitectureError::in_head(&head.name, cause))?;
    }
    let is_required = find_dependencies(nodes, heads.iter().flat_map(|head| &head.outputs));
    match is_required.iter().position(|is_required| !is_required) {
        Some(index) => Err(ArchitectureError::in_node(&nodes[index].name, "no head depends on this node")),
        None => Ok(inputs),
    }
}

fn check_head(head: &Head, earlier_heads: &[Head], nodes: &[Node]) -> Result<(), String> {
    if head.name.is_empty() || earlier_heads.iter().any(|other| other.name == head.name) {
        return Err("head names must be unique and not empty".into());
    }
    let min_class_count = head.task.min_class_count();
    if head.class_count < min_class_count {
        return Err(format!("the class count is {}, expected at least {min_class_count}", head.class_count));
    }
    if head.outputs.is_empty() {
        return Err("`outputs` must name at least one node".into());
    }
    match head.outputs.iter().find(|name| find_node(nodes, name).is_none()) {
        Some(name) => Err(format!("output {name:?} is not the name of a node")),
        None => Ok(()),
    }
}
