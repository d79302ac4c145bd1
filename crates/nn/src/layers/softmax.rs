//! The softmax function as a layer.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance};
use crate::kernels::vector;
use crate::math::softmax;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkRule, Shape, ShapeContext};

/// Converts a vector of logits to probabilities, so that later layers can read a classifier's output as features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Softmax {}

impl LayerDefinition for Softmax {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        match context.input {
            Shape::Vector { .. } => Ok(context.input),
            input => Err(format!("softmax requires a vector input, but its input is {input}")),
        }
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Local { receptive_radius: 0 }
    }

    fn create_operator(&self, _: LayerInstance) -> Box<dyn Operator> {
        Box::new(SoftmaxLayer)
    }
}

struct SoftmaxLayer;

impl Operator for SoftmaxLayer {
    fn forward(&mut self, _: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        y.reshape(x.width, x.lengths());
        y.values.copy_from_slice(&x.values);
        y.values.chunks_exact_mut(x.width).for_each(softmax);
    }

    fn backward(
        &mut self,
        _: &ForwardContext,
        BackwardBuffers { y, dy, dx, .. }: BackwardBuffers,
        _: &mut GradientSink,
    ) {
        let rows = y.values.chunks_exact(y.width).zip(dy.chunks_exact(y.width));
        for (dx, (probabilities, dy)) in dx.chunks_exact_mut(y.width).zip(rows) {
            let mean_gradient = vector::dot(probabilities, dy);
            for ((dx, probability), dy) in dx.iter_mut().zip(probabilities).zip(dy) {
                *dx = probability * (dy - mean_gradient);
            }
        }
    }
}
