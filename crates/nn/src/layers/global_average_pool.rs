//! Average pooling over the whole text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance};
use crate::buffer::{AlignedBuffer, rows_range};
use crate::kernels::vector;
use crate::runtime::chunk::ChunkPhase;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkMerge, ChunkRule, Shape, ShapeContext};

/// Each channel's mean over the whole text. An empty text gives zeros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalAveragePool {}

impl LayerDefinition for GlobalAveragePool {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        Ok(Shape::Vector { width: context.require_sequence()? })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Merge(ChunkMerge::WeightedMean)
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        Box::new(GlobalAveragePoolLayer {
            stride: instance.shapes.input.stride(),
            sums: AlignedBuffer::default(),
        })
    }
}

struct GlobalAveragePoolLayer {
    stride: usize,
    sums: AlignedBuffer,
}

impl GlobalAveragePoolLayer {
    /// One over the row count of the whole text.
    fn get_row_weight(&self, context: &ForwardContext, text: &Range<usize>) -> f32 {
        let row_count = context.count_text_rows(text, self.stride);
        1.0 / row_count.max(1) as f32
    }
}

impl Operator for GlobalAveragePoolLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        if context.chunk.is_some_and(|chunk| chunk.phase == ChunkPhase::Recompute) {
            return;
        }
        y.reshape_to_vectors(x.width, x.texts.len());
        if context.chunk.is_none_or(|chunk| chunk.index == 0) {
            y.values.fill(0.0);
        }
        for (text, y) in x.texts.iter().zip(y.values.chunks_exact_mut(x.width)) {
            vector::add_rows(
                self.sums.resize_zeroed(x.width),
                x.get_rows(&context.get_owned_rows(text, self.stride)),
            );
            vector::add_scaled(y, self.get_row_weight(context, text), &self.sums);
        }
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { x, dy, dx, .. }: BackwardBuffers,
        _: &mut GradientSink,
    ) {
        if context.chunk.is_some() {
            dx.fill(0.0);
        }
        for (text, dy) in x.texts.iter().zip(dy.chunks_exact(x.width)) {
            let dx = &mut dx[rows_range(&context.get_owned_rows(text, self.stride), x.width)];
            vector::broadcast_scaled(dx, self.get_row_weight(context, text), dy);
        }
    }
}
