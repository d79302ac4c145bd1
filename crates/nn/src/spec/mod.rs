//! A network as data: nodes, heads and the inference of their shapes.

pub(crate) mod architecture;
pub(crate) mod budget;
pub(crate) mod error;
pub(crate) mod graph;
pub(crate) mod inference;
pub(crate) mod shape;
