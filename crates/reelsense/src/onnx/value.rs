//! A layer's output in the exported graph.
//!
//! ONNX batches are padded, and ours are ragged. So a mask accompanies each sequence, and each layer leaves zeros at
//! the padding, which is what our convolutions read past the end of a text.

use super::graph::Graph;
use super::proto::DataType;

#[derive(Clone)]
pub(super) struct Value {
    /// `[batch][width][position]` for a sequence, and otherwise `[batch][width]`.
    pub name: String,
    /// The mask of the latest sequence: `[batch][1][position]`, false at the padding.
    pub mask: String,
}

impl Value {
    /// Another value with the same mask.
    pub fn with_name(&self, name: String) -> Self {
        Self { name, mask: self.mask.clone() }
    }

    /// `[batch][1]`: whether each text has a token.
    pub fn add_is_non_empty(&self, graph: &mut Graph) -> String {
        let first_position = graph.add_slice(&self.mask, 2, 1, 1);
        graph.add_list_op("Squeeze", &first_position, &[2])
    }

    /// `[batch][1]`: each text's position count, as a float.
    pub fn add_lengths(&self, graph: &mut Graph) -> String {
        let ones = graph.add_cast(&self.mask, DataType::Float);
        graph.add_sum(&ones, 2)
    }
}
