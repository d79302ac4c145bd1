//! Dropout.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance};
use crate::kernels::vector;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkRule, Shape, ShapeContext, check_probability};

/// In training, zeroes values at random and scales up the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dropout {
    /// The probability that a value is zeroed.
    pub share: f32,
}

impl LayerDefinition for Dropout {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        context.require_features()?;
        check_probability("share", self.share)?;
        Ok(context.input)
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Local { receptive_radius: 0 }
    }

    fn create_operator(&self, _: LayerInstance) -> Box<dyn Operator> {
        Box::new(DropoutLayer { probability: self.share })
    }

    fn outputs_logits(&self, reads_logits: bool) -> bool {
        reads_logits
    }
}

struct DropoutLayer {
    probability: f32,
}

impl DropoutLayer {
    fn apply_mask(&self, context: &ForwardContext, source: &[f32], destination: &mut [f32]) {
        match context.mode.dropout_seed() {
            Some(seed) => vector::apply_dropout(source, self.probability, seed as u32, destination),
            None => destination.copy_from_slice(source),
        }
    }
}

impl Operator for DropoutLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        y.reshape(x.width, x.lengths());
        self.apply_mask(context, &x.values, &mut y.values);
    }

    fn backward(&mut self, context: &ForwardContext, buffers: BackwardBuffers, _: &mut GradientSink) {
        self.apply_mask(context, buffers.dy, buffers.dx);
    }
}
