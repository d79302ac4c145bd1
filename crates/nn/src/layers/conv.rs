//! One-dimensional convolution.

use serde::{Deserialize, Serialize};

use super::activation::Activation;
use super::conv_products::{ConvProducts, SparseGradient};
use super::definition::{LayerDefinition, LayerInstance, default_count, default_rate, is_default_count};
use crate::buffer::AlignedBuffer;
use crate::kernels::cpu::Precision;
use crate::kernels::epilogue::Epilogue;
use crate::kernels::lhs::ConvWindow;
use crate::kernels::matmul::multiply;
use crate::kernels::vector;
use crate::runtime::context::{ForwardContext, GradientSink, Mode};
use crate::runtime::filters::ConvFilters;
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::runtime::weights::Weights;
use crate::spec::shape::{ChunkRule, Initializer, ParameterKind, Shape, ShapeContext};

/// The limit on `dilation * (width - 1)` in a dilated convolution. Training pads every text by about half of it.
const MAX_DILATED_SPAN: usize = 1024;
/// A gradient with at most one nonzero value in this many is backpropagated value by value.
const TRAINING_SPARSITY: usize = 16;
/// The same in an explanation, where the alternative is an `f32` product.
const EXPLANATION_SPARSITY: usize = 4;

/// A convolution over positions. Each text's edges are padded with zeros, so it keeps its length.
///
/// Its parameters are `weight`, `[width][filters][input]`, and `bias`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conv {
    /// Output channels.
    pub filters: usize,
    /// Positions that each filter reads.
    pub width: usize,
    /// The distance between those positions.
    #[serde(default = "default_count", skip_serializing_if = "is_default_count")]
    pub dilation: usize,
    /// Adds the input to the output, after the activation. `filters` must equal the input's width.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub residual: bool,
    /// Applied to the output.
    #[serde(default)]
    pub activation: Activation,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl Conv {
    /// The rows of zeros before and after a text.
    pub fn padding(&self) -> (usize, usize) {
        let window = self.window();
        (window.taps_before * window.dilation, window.taps_after * window.dilation)
    }

    fn window(&self) -> ConvWindow {
        let dilation = if self.width == 1 { 1 } else { self.dilation };
        ConvWindow { taps_before: (self.width - 1) / 2, taps_after: self.width / 2, dilation }
    }

    pub(crate) fn get_filters(&self, instance: LayerInstance) -> ConvFilters {
        ConvFilters {
            weight: instance.first_parameter,
            bias: instance.first_parameter + 1,
            input_width: instance.shapes.input.width(),
            filter_count: self.filters,
            window: self.window(),
            slope: self.activation.slope(),
        }
    }
}

impl LayerDefinition for Conv {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        let input_width = context.require_sequence()?;
        let shape = [self.width, self.filters, input_width];
        let initializer = Initializer::glorot(
            self.width.saturating_mul(input_width),
            self.width.saturating_mul(self.filters),
        );
        context.declare_parameter("weight", &shape, ParameterKind::Weights, initializer, self.rate)?;
        context.declare_parameter(
            "bias",
            &[self.filters],
            ParameterKind::Bias,
            Initializer::Zeros,
            self.rate,
        )?;
        let max_dilation = (MAX_DILATED_SPAN / (self.width - 1).max(1)).max(1);
        if !(1..=max_dilation).contains(&self.dilation) {
            return Err(format!(
                "`dilation` must be from 1 to {max_dilation} at this `width`, but is {}",
                self.dilation
            ));
        }
        if self.residual && self.filters != input_width {
            return Err(format!(
                "with `residual`, `filters` must equal the input width, {input_width}, but is {}",
                self.filters
            ));
        }
        Ok(context.input.with_width(self.filters))
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Local { receptive_radius: (self.width - 1) * self.dilation + 1 }
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        Box::new(ConvLayer::new(self.get_filters(instance), self.residual))
    }
}

pub(super) struct ConvLayer {
    products: ConvProducts,
    is_residual: bool,
    /// If residual: the output before the input was added, for the activation's gradient.
    activated: AlignedBuffer,
    nonzero_indices: Vec<usize>,
}

impl ConvLayer {
    pub fn new(filters: ConvFilters, is_residual: bool) -> Self {
        Self {
            products: ConvProducts::new(filters),
            is_residual,
            activated: AlignedBuffer::default(),
            nonzero_indices: Vec::new(),
        }
    }
}

impl Operator for ConvLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        let ConvFilters { bias, filter_count, slope, .. } = self.products.filters;
        y.reshape(filter_count, x.lengths());
        let (lhs, rhs) = self.products.pack_operands(&context.weights, x);
        let epilogue = Epilogue::Activate { bias: context.weights.get_values(bias), slope };
        if self.is_residual && context.mode.saves_activations() {
            multiply(lhs, 0..x.row_count(), rhs, epilogue, self.activated.resize(y.values.len()));
            return vector::add_vectors(&self.activated, &x.values, &mut y.values);
        }
        multiply(lhs, 0..x.row_count(), rhs, epilogue, &mut y.values);
        if self.is_residual {
            vector::add_scaled(&mut y.values, 1.0, &x.values);
        }
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { x, y, dy, dx }: BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let ConvFilters { weight, bias, filter_count, slope, .. } = self.products.filters;
        if self.is_residual {
            dx.copy_from_slice(dy);
        }
        vector::activate_backward(dy, if self.is_residual { &self.activated } else { &y.values }, slope);
        if let Some(d_bias) = sink.get_dense_gradient(context, bias) {
            vector::add_rows(d_bias, dy);
        }
        let mut d_weight = sink.get_dense_gradient(context, weight);
        // An explanation's gradient is never quantized, so both paths give the same attributions.
        let (weights, sparsity) = match context.mode {
            Mode::Explain { .. } => {
                (Weights { precision: Precision::F32, ..context.weights }, EXPLANATION_SPARSITY)
            }
            _ => (context.weights, TRAINING_SPARSITY),
        };
        if !vector::find_nonzero(dy, dy.len() / sparsity, &mut self.nonzero_indices) {
            let epilogue = if self.is_residual { Epilogue::Add } else { Epilogue::Store };
            self.products.compute_input_gradient(&weights, &x.texts, dy, epilogue, dx);
            if let Some(d_weight) = d_weight {
                self.products.accumulate_weight_gradient(&weights, x, dy, d_weight);
            }
            return;
        }
        if !self.is_residual {
            dx.fill(0.0);
        }
        let mut remaining = &self.nonzero_indices[..];
        for text in &x.texts {
            let count = remaining.partition_point(|&index| index < text.end * filter_count);
            let indices = remaining.split_off(..count).expect("a partition point is in bounds");
            let gradients = indices.iter().map(|&index| SparseGradient {
                row: index / filter_count,
                filter: index % filter_count,
                value: dy[index],
            });
            self.products.backward_sparse(&weights, x, text, gradients, dx, d_weight.as_deref_mut());
        }
    }
}
