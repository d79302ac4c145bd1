//! Merges the chunks of a long text for an operator that ends in a global maximum.

use super::chunk::ChunkPhase;
use super::context::{ForwardContext, GradientSink};
use super::operator::{BackwardBuffers, Operator};
use super::pooled_rows::PooledRows;
use super::ragged::Ragged;
use crate::buffer::AlignedBuffer;

/// Wraps an operator that computes the maximum over the `pooled_rows` of each text.
pub(crate) struct ChunkedMaximum<Inner> {
    inner: Inner,
    pooled_rows: PooledRows,
    chunk_y: Ragged,
    chunk_dy: AlignedBuffer,
}

impl<Inner> ChunkedMaximum<Inner> {
    pub fn new(inner: Inner, pooled_rows: PooledRows) -> Self {
        Self { inner, pooled_rows, chunk_y: Ragged::default(), chunk_dy: AlignedBuffer::default() }
    }

    /// Never true of the first chunk, which starts the merge.
    fn skips_chunk(&self, context: &ForwardContext, x: &Ragged) -> bool {
        self.pooled_rows.select_ranges(context, &x.texts[0]).next().is_none()
    }
}

impl<Inner: Operator> Operator for ChunkedMaximum<Inner> {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        let Some(chunk) = context.chunk else { return self.inner.forward(context, x, y) };
        if self.skips_chunk(context, x) {
            return;
        }
        self.inner.forward(context, x, &mut self.chunk_y);
        if chunk.phase == ChunkPhase::Merge {
            y.reshape_to_vectors(self.chunk_y.width, 1);
            for (merged, &value) in y.values.iter_mut().zip(&*self.chunk_y.values) {
                *merged = if chunk.index == 0 { value } else { value.max(*merged) };
            }
        }
    }

    fn backward(&mut self, context: &ForwardContext, buffers: BackwardBuffers, sink: &mut GradientSink) {
        if context.chunk.is_none() {
            return self.inner.backward(context, buffers, sink);
        }
        if self.skips_chunk(context, buffers.x) {
            return buffers.dx.fill(0.0);
        }
        // The first chunk that reaches a channel's maximum takes its gradient, and leaves zero for later ties.
        let chunk_dy = self.chunk_dy.resize_zeroed(buffers.dy.len());
        for (channel, gradient) in buffers.dy.iter_mut().enumerate() {
            if self.chunk_y.values[channel] == buffers.y.values[channel] {
                chunk_dy[channel] = std::mem::take(gradient);
            }
        }
        self.inner.backward(context, BackwardBuffers { y: &self.chunk_y, dy: chunk_dy, ..buffers }, sink);
    }
}
