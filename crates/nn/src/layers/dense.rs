//! The fully connected layer.

use serde::{Deserialize, Serialize};

use super::activation::Activation;
use super::conv::ConvLayer;
use super::definition::{LayerDefinition, LayerInstance, default_rate};
use crate::kernels::cpu::Precision;
use crate::kernels::epilogue::Epilogue;
use crate::kernels::lhs::{ConvWindow, PackedLhs};
use crate::kernels::matmul::{OuterProduct, multiply};
use crate::kernels::rhs::PackedRhs;
use crate::kernels::vector;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::filters::ConvFilters;
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::runtime::weights::Cached;
use crate::spec::shape::{ChunkRule, Initializer, ParameterKind, Shape, ShapeContext};

/// On a vector the layer runs once for each text, so quantization would cost accuracy and save little.
const VECTOR_PRECISION: Precision = Precision::F32;

/// A fully connected layer, applied to a vector or to each row of a sequence.
///
/// Its parameters are `weight`, `[units][input]`, and `bias`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dense {
    /// The output width. By default there is one logit for each class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub units: Option<usize>,
    /// Applied to the output.
    #[serde(default)]
    pub activation: Activation,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl LayerDefinition for Dense {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        let input_width = context.require_features()?;
        let units = context.resolve_units(self.units)?;
        let initializer = Initializer::glorot(input_width, units);
        context.declare_parameter(
            "weight",
            &[units, input_width],
            ParameterKind::Weights,
            initializer,
            self.rate,
        )?;
        context.declare_parameter("bias", &[units], ParameterKind::Bias, Initializer::Zeros, self.rate)?;
        Ok(context.input.with_width(units))
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Local { receptive_radius: 0 }
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        let weight = instance.first_parameter;
        let bias = weight + 1;
        let units = instance.shapes.output.width();
        let slope = self.activation.slope();
        if let Shape::Sequence { width: input_width, .. } = instance.shapes.input {
            // On a sequence it is a convolution of width 1.
            let window = ConvWindow { taps_before: 0, taps_after: 0, dilation: 1 };
            let filters = ConvFilters { weight, bias, input_width, filter_count: units, window, slope };
            return Box::new(ConvLayer::new(filters, false));
        }
        Box::new(DenseLayer { weight, bias, units, slope, ..DenseLayer::default() })
    }

    fn outputs_logits(&self, _reads_logits: bool) -> bool {
        self.units.is_none()
    }
}

#[derive(Default)]
struct DenseLayer {
    weight: usize,
    bias: usize,
    units: usize,
    slope: f32,
    lhs: PackedLhs,
    forward_weights: Cached<PackedRhs>,
    backward_weights: Cached<PackedRhs>,
    outer_product: OuterProduct,
}

impl Operator for DenseLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        let weights = &context.weights;
        let rhs = self.forward_weights.get_or_update(weights, |rhs| {
            rhs.pack_transposed(VECTOR_PRECISION, weights.get_values(self.weight), self.units, x.width);
        });
        y.reshape(self.units, x.lengths());
        self.lhs.pack_rows(VECTOR_PRECISION, &x.values, x.width);
        let epilogue = Epilogue::Activate { bias: weights.get_values(self.bias), slope: self.slope };
        multiply(&mut self.lhs, 0..x.row_count(), rhs, epilogue, &mut y.values);
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { x, y, dy, dx }: BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let weights = &context.weights;
        let rhs = self.backward_weights.get_or_update(weights, |rhs| {
            rhs.pack(VECTOR_PRECISION, weights.get_values(self.weight), x.width)
        });
        vector::activate_backward(dy, &y.values, self.slope);
        self.lhs.pack_rows(VECTOR_PRECISION, dy, self.units);
        multiply(&mut self.lhs, 0..x.row_count(), rhs, Epilogue::Store, dx);
        if let Some(d_bias) = sink.get_dense_gradient(context, self.bias) {
            vector::add_rows(d_bias, dy);
        }
        if let Some(d_weight) = sink.get_dense_gradient(context, self.weight) {
            self.outer_product.accumulate(VECTOR_PRECISION, dy, self.units, &x.values, d_weight);
        }
    }
}
