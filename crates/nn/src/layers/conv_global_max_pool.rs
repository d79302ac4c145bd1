//! A convolution fused with the global max pooling that follows it.
//!
//! The convolution's rows are pooled a block at a time and never stored. Only one row for each filter has a gradient.

use super::conv_products::{ConvProducts, SparseGradient};
use crate::buffer::{AlignedBuffer, row_range};
use crate::kernels::epilogue::Epilogue;
use crate::kernels::matmul::multiply;
use crate::kernels::max_pool::{ArgmaxIndex, update_maxima};
use crate::kernels::{vector, winograd};
use crate::runtime::chunked_maximum::ChunkedMaximum;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::filters::ConvFilters;
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::pooled_rows::PooledRows;
use crate::runtime::ragged::Ragged;

pub(crate) fn create_operator(filters: ConvFilters, pooled_rows: PooledRows) -> Box<dyn Operator> {
    let layer = ConvGlobalMaxPoolLayer {
        products: ConvProducts::new(filters),
        pooled_rows,
        block: AlignedBuffer::default(),
        argmax_indices: AlignedBuffer::default(),
    };
    Box::new(ChunkedMaximum::new(layer, pooled_rows))
}

struct ConvGlobalMaxPoolLayer {
    products: ConvProducts,
    pooled_rows: PooledRows,
    /// Some consecutive rows of the convolution.
    block: AlignedBuffer,
    /// The input row of each maximum, if a backward pass follows.
    argmax_indices: AlignedBuffer<ArgmaxIndex>,
}

impl Operator for ConvGlobalMaxPoolLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        let ConvFilters { bias, filter_count, window, slope, .. } = self.products.filters;
        y.reshape_to_vectors(filter_count, x.texts.len());
        y.values.fill(f32::NEG_INFINITY);
        let mut all_indices =
            context.mode.saves_activations().then(|| self.argmax_indices.resize_zeroed(y.values.len()));
        let uses_winograd = winograd::is_supported(context.weights.precision, window, x.width);
        let (lhs, rhs) = if uses_winograd {
            self.products.pack_winograd_operands(&context.weights, x)
        } else {
            self.products.pack_operands(&context.weights, x)
        };
        // The product pads each text to a multiple of this many rows.
        let row_multiple = if uses_winograd { 2 } else { 1 };
        let product_row_count = x.lengths().map(|length| length.next_multiple_of(row_multiple)).sum();
        let mut padding_row_count = 0;
        let mut block_rows = 0..0;
        for (text_index, text) in x.texts.iter().enumerate() {
            let output_range = row_range(text_index, filter_count);
            for mut rows in self.pooled_rows.select_ranges(context, text) {
                // A block runs on into the next texts only if this one is read whole.
                let row_limit = match rows == *text {
                    true => product_row_count,
                    false => (rows.end + padding_row_count).next_multiple_of(row_multiple),
                };
                while !rows.is_empty() {
                    let first_row = rows.start + padding_row_count;
                    if !block_rows.contains(&first_row) {
                        let start = first_row - first_row % row_multiple;
                        block_rows = start..(start + rhs.block_row_count()).min(row_limit);
                        let block = self.block.resize(block_rows.len() * filter_count);
                        multiply(lhs, block_rows.clone(), rhs, Epilogue::Store, block);
                    }
                    let row_count = rows.len().min(block_rows.end - first_row);
                    let products = &self.block[(first_row - block_rows.start) * filter_count..]
                        [..row_count * filter_count];
                    let indices = all_indices.as_mut().map(|indices| &mut indices[output_range.clone()]);
                    update_maxima(products, rows.start, &mut y.values[output_range.clone()], indices);
                    rows.start += row_count;
                }
            }
            padding_row_count += text.len() % row_multiple;
        }
        let bias = context.weights.get_values(bias);
        for (text, maxima) in x.texts.iter().zip(y.values.chunks_exact_mut(filter_count)) {
            if text.is_empty() { maxima.fill(0.0) } else { vector::add_scaled(maxima, 1.0, bias) }
        }
        vector::activate(&mut y.values, slope);
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { x, y, dy, dx }: BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let ConvFilters { weight, bias, filter_count, slope, .. } = self.products.filters;
        vector::activate_backward(dy, &y.values, slope);
        dx.fill(0.0);
        for (text_index, text) in x.texts.iter().enumerate().filter(|(_, text)| !text.is_empty()) {
            let dy = &dy[row_range(text_index, filter_count)];
            let indices = &self.argmax_indices[row_range(text_index, filter_count)];
            if let Some(d_bias) = sink.get_dense_gradient(context, bias) {
                vector::add_scaled(d_bias, 1.0, dy);
            }
            let gradients = (0..filter_count).filter(|&filter| dy[filter] != 0.0).map(|filter| {
                // The index of a maximum that is NaN stays 0, which may be before this text.
                SparseGradient { row: text.start.max(indices[filter].0 as usize), filter, value: dy[filter] }
            });
            self.products.backward_sparse(
                &context.weights,
                x,
                text,
                gradients,
                dx,
                sink.get_dense_gradient(context, weight),
            );
        }
    }
}
