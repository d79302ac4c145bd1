//! Flattening.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance};
use crate::buffer::rows_range;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkMerge, ChunkRule, Shape, ShapeContext};

/// Concatenates all positions, followed by zeros up to the architecture's maximum length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flatten {}

impl LayerDefinition for Flatten {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        let input_width = context.require_sequence()?;
        let max_length = context.max_input_length().ok_or("flatten needs `max_tokens` under [text]")?;
        Ok(Shape::Vector { width: input_width.saturating_mul(max_length) })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Merge(ChunkMerge::Concatenation)
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        Box::new(FlattenLayer {
            width: instance.shapes.output.width(),
            stride: instance.shapes.input.stride(),
        })
    }
}

struct FlattenLayer {
    width: usize,
    stride: usize,
}

impl FlattenLayer {
    /// The index, within the whole text, of the first owned row.
    fn get_first_row(&self, context: &ForwardContext) -> usize {
        context.chunk.map_or(0, |chunk| chunk.owned_tokens().start / self.stride)
    }
}

impl Operator for FlattenLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        y.reshape_to_vectors(self.width, x.texts.len());
        let start = self.get_first_row(context) * x.width;
        let ends_text = context.chunk.is_none_or(|chunk| chunk.next().is_none());
        for (text, y) in x.texts.iter().zip(y.values.chunks_exact_mut(self.width)) {
            let values = x.get_rows(&context.get_owned_rows(text, self.stride));
            let (used, padding) = y[start..].split_at_mut(values.len());
            used.copy_from_slice(values);
            if ends_text {
                padding.fill(0.0);
            }
        }
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { x, dy, dx, .. }: BackwardBuffers,
        _: &mut GradientSink,
    ) {
        let start = self.get_first_row(context) * x.width;
        if context.chunk.is_some() {
            dx.fill(0.0);
        }
        for (text, dy) in x.texts.iter().zip(dy.chunks_exact(self.width)) {
            let dx = &mut dx[rows_range(&context.get_owned_rows(text, self.stride), x.width)];
            dx.copy_from_slice(&dy[start..][..dx.len()]);
        }
    }

    fn prefers_large_passes(&self) -> bool {
        true
    }
}
