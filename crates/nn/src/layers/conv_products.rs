//! The matrix products of a convolution, forward and backward.

use std::ops::Range;

use crate::buffer::{AlignedBuffer, rows_range};
use crate::kernels::epilogue::Epilogue;
use crate::kernels::lhs::PackedLhs;
use crate::kernels::matmul::{OuterProduct, multiply};
use crate::kernels::rhs::PackedRhs;
use crate::kernels::vector::{SparseTerm, add_sparse_terms};
use crate::kernels::winograd;
use crate::runtime::filters::ConvFilters;
use crate::runtime::ragged::Ragged;
use crate::runtime::weights::{Cached, Weights};

/// One nonzero element of the gradient of a convolution's output.
pub(super) struct SparseGradient {
    pub row: usize,
    pub filter: usize,
    pub value: f32,
}

pub(super) struct ConvProducts {
    pub filters: ConvFilters,
    lhs: PackedLhs,
    forward_weights: Cached<PackedRhs>,
    backward_weights: Cached<PackedRhs>,
    terms: Vec<SparseTerm>,
    weight_scratch: AlignedBuffer,
    padded_x: AlignedBuffer,
    padded_dy: AlignedBuffer,
    outer_product: OuterProduct,
}

impl ConvProducts {
    pub fn new(filters: ConvFilters) -> Self {
        Self {
            filters,
            lhs: PackedLhs::default(),
            forward_weights: Cached::default(),
            backward_weights: Cached::default(),
            terms: Vec::new(),
            weight_scratch: AlignedBuffer::default(),
            padded_x: AlignedBuffer::default(),
            padded_dy: AlignedBuffer::default(),
            outer_product: OuterProduct::default(),
        }
    }

    /// Returns the two matrices whose product is the convolution of `x`.
    pub fn pack_operands(&mut self, weights: &Weights, x: &Ragged) -> (&mut PackedLhs, &PackedRhs) {
        let ConvFilters { weight, input_width, filter_count, window, .. } = self.filters;
        let rhs = self.forward_weights.get_or_update(weights, |rhs| {
            rhs.pack_transposed(weights.precision, weights.get_values(weight), filter_count, input_width);
        });
        self.lhs.pack_windows(weights.precision, &x.values, input_width, &x.texts, window);
        (&mut self.lhs, rhs)
    }

    /// The same for [`winograd`], whose product has an even number of rows for each text.
    pub fn pack_winograd_operands(&mut self, weights: &Weights, x: &Ragged) -> (&mut PackedLhs, &PackedRhs) {
        let ConvFilters { weight, input_width, filter_count, .. } = self.filters;
        let rhs = self.forward_weights.get_or_update(weights, |rhs| {
            winograd::pack_weights(
                rhs,
                weights.get_values(weight),
                filter_count,
                input_width,
                &mut self.weight_scratch,
            );
        });
        winograd::pack_inputs(&mut self.lhs, &x.values, input_width, &x.texts);
        (&mut self.lhs, rhs)
    }

    /// Backpropagates the few `gradients` of the rows `text` of `x`. It adds to `dx` and to `d_weight`.
    pub fn backward_sparse(
        &mut self,
        weights: &Weights,
        x: &Ragged,
        text: &Range<usize>,
        gradients: impl Iterator<Item = SparseGradient>,
        dx: &mut [f32],
        d_weight: Option<&mut [f32]>,
    ) {
        let ConvFilters { weight, input_width, filter_count, window, .. } = self.filters;
        let tap_count = window.tap_count();
        let leading_padding = window.taps_before * window.dilation;
        self.terms.clear();
        for SparseGradient { row, filter, value } in gradients {
            for tap in 0..tap_count {
                let input_row = (row + tap * window.dilation).wrapping_sub(leading_padding);
                if text.contains(&input_row) {
                    let source = (tap * filter_count + filter) * input_width;
                    self.terms.push(SparseTerm {
                        source,
                        destination: input_row * input_width,
                        scale: value,
                    });
                }
            }
        }
        add_sparse_terms(&self.terms, false, input_width, weights.get_values(weight), dx);
        if let Some(d_weight) = d_weight {
            add_sparse_terms(&self.terms, true, input_width, &x.values, d_weight);
        }
    }

    /// Writes the input's gradient to `dx` through `epilogue`. It is a convolution of `dy` with reversed taps.
    pub fn compute_input_gradient(
        &mut self,
        weights: &Weights,
        texts: &[Range<usize>],
        dy: &[f32],
        epilogue: Epilogue,
        dx: &mut [f32],
    ) {
        let ConvFilters { weight, input_width, filter_count, window, .. } = self.filters;
        let rhs = self.backward_weights.get_or_update(weights, |rhs| {
            let values = weights.get_values(weight);
            let tap_size = filter_count * input_width;
            let reversed = self.weight_scratch.resize(values.len());
            for (destination, source) in
                reversed.chunks_exact_mut(tap_size).zip(values.rchunks_exact(tap_size))
            {
                destination.copy_from_slice(source);
            }
            rhs.pack(weights.precision, reversed, input_width);
        });
        self.lhs.pack_windows(weights.precision, dy, filter_count, texts, window.reverse());
        multiply(&mut self.lhs, 0..dy.len() / filter_count, rhs, epilogue, dx);
    }

    pub fn accumulate_weight_gradient(
        &mut self,
        weights: &Weights,
        x: &Ragged,
        dy: &[f32],
        d_weight: &mut [f32],
    ) {
        let ConvFilters { input_width, filter_count, window, .. } = self.filters;
        if window.tap_count() == 1 {
            return self.outer_product.accumulate(weights.precision, dy, filter_count, &x.values, d_weight);
        }
        // With a gap of zero rows after each text, each tap's gradient is one product of shifted matrices.
        let leading_padding = window.taps_before * window.dilation;
        let gap = window.taps_after * window.dilation;
        let row_count = x.row_count() + (x.texts.len() - 1) * gap;
        let padded_x = self.padded_x.resize((leading_padding + row_count + gap) * input_width);
        let padded_dy = self.padded_dy.resize((row_count + gap) * filter_count);
        let (x_padding, x_rows) = padded_x.split_at_mut(leading_padding * input_width);
        x_padding.fill(0.0);
        copy_with_gaps(&x.values, input_width, &x.texts, gap, x_rows);
        copy_with_gaps(dy, filter_count, &x.texts, gap, padded_dy);
        let padded_dy = &padded_dy[..row_count * filter_count];
        self.outer_product.accumulate_taps(
            weights.precision,
            (padded_dy, filter_count),
            (padded_x, input_width),
            window.dilation,
            d_weight,
        );
    }
}

/// Copies each text's rows of `source` to `destination`, followed by `gap` rows of zeros.
fn copy_with_gaps(source: &[f32], width: usize, texts: &[Range<usize>], gap: usize, destination: &mut [f32]) {
    for (index, text) in texts.iter().enumerate() {
        let (rows, padding) =
            destination[(text.start + index * gap) * width..].split_at_mut(text.len() * width);
        rows.copy_from_slice(&source[rows_range(text, width)]);
        padding[..gap * width].fill(0.0);
    }
}
