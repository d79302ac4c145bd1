//! Turns a recipe's tables of layers into nodes and heads.

use reelsense_core::{Calibration, HeadConfig};
use reelsense_nn::Node;

use super::stacks::{Branch, HeadRecipe, MergeStack};

/// The name of the node that `[head]` becomes.
pub(super) const MERGE_NODE_NAME: &str = "head";

/// A network's nodes, and its heads before their labels are known.
pub(crate) struct Graph {
    /// The branches in order, then the merge stack, then the heads' own layers.
    pub nodes: Vec<Node>,
    /// Their `labels` are empty.
    pub heads: Vec<HeadConfig>,
}

pub(crate) fn build_graph(branches: &[Branch], merge: Option<&MergeStack>, heads: &[HeadRecipe]) -> Graph {
    let convert_branch = |(index, branch): (usize, &Branch)| Node {
        name: branch.name.clone().unwrap_or_else(|| format!("branch{index}")),
        inputs: branch.inputs.clone(),
        layers: branch.layers.clone(),
    };
    let mut nodes: Vec<Node> = branches.iter().enumerate().map(convert_branch).collect();
    let is_unread = |name: &String| branches.iter().all(|branch| !branch.inputs.contains(name));
    let mut default_inputs: Vec<String> =
        nodes.iter().map(|node| node.name.clone()).filter(is_unread).collect();
    if let Some(merge) = merge.filter(|merge| !merge.layers.is_empty()) {
        let inputs = std::mem::replace(&mut default_inputs, vec![MERGE_NODE_NAME.into()]);
        nodes.push(Node { name: MERGE_NODE_NAME.into(), inputs, layers: merge.layers.clone() });
    }
    let convert_head = |head: &HeadRecipe| {
        let mut outputs = head.inputs.clone().unwrap_or_else(|| default_inputs.clone());
        if !head.layers.is_empty() {
            let inputs = std::mem::replace(&mut outputs, vec![head.name.clone()]);
            nodes.push(Node { name: head.name.clone(), inputs, layers: head.layers.clone() });
        }
        let get_weight = |output: &String| {
            branches
                .iter()
                .zip(&nodes)
                .find(|(_, node)| node.name == *output)
                .map_or(1.0, |(branch, _)| branch.weight)
        };
        HeadConfig {
            name: head.name.clone(),
            task: head.task,
            labels: Vec::new(),
            calibration: Calibration { weights: outputs.iter().map(get_weight).collect() },
            outputs,
            thresholds: None,
            no_opinion: head.no_opinion.clone(),
        }
    };
    let implicit_heads = [HeadRecipe::implicit()];
    let heads = if heads.is_empty() { &implicit_heads } else { heads }.iter().map(convert_head).collect();
    Graph { nodes, heads }
}
