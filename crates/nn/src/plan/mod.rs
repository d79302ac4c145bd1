//! Lowers a network's layers to operators, and fuses adjacent ones.

pub(crate) mod builder;
mod layer_graph;
