//! Max pooling over windows.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance};
use crate::buffer::rows_range;
use crate::kernels::max_pool::{max_pool_backward, max_pool_forward};
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkRule, Shape, ShapeContext};

/// Each channel's maximum over windows of positions. A partial last window is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MaxPool {
    /// Positions in a window.
    pub size: usize,
}

impl LayerDefinition for MaxPool {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        let width = context.require_sequence()?;
        if self.size == 0 {
            return Err("`size` must be at least 1".into());
        }
        let stride = context.input.stride().saturating_mul(self.size);
        let max_length = context.max_input_length().map(|length| length.div_ceil(self.size));
        Ok(Shape::Sequence { width, stride, max_length })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Local { receptive_radius: 0 }
    }

    fn create_operator(&self, _: LayerInstance) -> Box<dyn Operator> {
        Box::new(MaxPoolLayer { size: self.size })
    }
}

struct MaxPoolLayer {
    size: usize,
}

impl Operator for MaxPoolLayer {
    fn forward(&mut self, _: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        y.reshape(x.width, x.lengths().map(|length| length.div_ceil(self.size)));
        for (text, pooled) in x.texts.iter().zip(&y.texts).filter(|(text, _)| !text.is_empty()) {
            let window = self.size.min(text.len());
            max_pool_forward(x.get_rows(text), x.width, window, &mut y.values[rows_range(pooled, x.width)]);
        }
    }

    fn backward(
        &mut self,
        _: &ForwardContext,
        BackwardBuffers { x, y, dy, dx }: BackwardBuffers,
        _: &mut GradientSink,
    ) {
        for (text, pooled) in x.texts.iter().zip(&y.texts).filter(|(text, _)| !text.is_empty()) {
            let dy = &dy[rows_range(pooled, x.width)];
            let dx = &mut dx[rows_range(text, x.width)];
            max_pool_backward(
                x.get_rows(text),
                x.width,
                self.size.min(text.len()),
                y.get_rows(pooled),
                dy,
                dx,
            );
        }
    }
}
