//! Max pooling over the whole text, or over its two ends.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance};
use crate::buffer::{AlignedBuffer, row_range};
use crate::kernels::max_pool::{ArgmaxIndex, update_maxima};
use crate::runtime::chunked_maximum::ChunkedMaximum;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::pooled_rows::PooledRows;
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkMerge, ChunkRule, Shape, ShapeContext};

/// Each channel's maximum over the text. An empty text gives zeros.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalMaxPool {
    /// Pools only this many rows at each end of the text. A convolution that only this layer reads is then not
    /// computed for the other rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edge_rows: Option<usize>,
}

impl GlobalMaxPool {
    /// The rows that it reads of a sequence with `stride` tokens for each row.
    pub(crate) fn get_pooled_rows(&self, stride: usize) -> PooledRows {
        PooledRows { stride, edge_row_count: self.edge_rows }
    }
}

impl LayerDefinition for GlobalMaxPool {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        if self.edge_rows == Some(0) {
            return Err("`edge_rows` must be at least 1, but it is 0".into());
        }
        Ok(Shape::Vector { width: context.require_sequence()? })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Merge(ChunkMerge::Maximum)
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        let pooled_rows = self.get_pooled_rows(instance.shapes.input.stride());
        let layer = GlobalMaxPoolLayer { pooled_rows, argmax_indices: AlignedBuffer::default() };
        Box::new(ChunkedMaximum::new(layer, pooled_rows))
    }
}

struct GlobalMaxPoolLayer {
    pooled_rows: PooledRows,
    /// The input row of each maximum, if a backward pass follows.
    argmax_indices: AlignedBuffer<ArgmaxIndex>,
}

impl Operator for GlobalMaxPoolLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        y.reshape_to_vectors(x.width, x.texts.len());
        let mut all_indices =
            context.mode.saves_activations().then(|| self.argmax_indices.resize_zeroed(y.values.len()));
        for (text_index, (text, y)) in x.texts.iter().zip(y.values.chunks_exact_mut(x.width)).enumerate() {
            y.fill(if text.is_empty() { 0.0 } else { f32::NEG_INFINITY });
            for rows in self.pooled_rows.select_ranges(context, text) {
                let indices =
                    all_indices.as_mut().map(|indices| &mut indices[row_range(text_index, x.width)]);
                update_maxima(x.get_rows(&rows), rows.start, y, indices);
            }
        }
    }

    fn backward(
        &mut self,
        _: &ForwardContext,
        BackwardBuffers { x, dy, dx, .. }: BackwardBuffers,
        _: &mut GradientSink,
    ) {
        dx.fill(0.0);
        let outputs = self.argmax_indices.chunks_exact(x.width).zip(dy.chunks_exact(x.width));
        for (text, (indices, dy)) in x.texts.iter().zip(outputs).filter(|(text, _)| !text.is_empty()) {
            for (channel, (index, &gradient)) in indices.iter().zip(dy).enumerate() {
                // The index of a maximum that is NaN stays 0, which may be before this text.
                dx[text.start.max(index.0 as usize) * x.width + channel] = gradient;
            }
        }
    }
}
