//! The interface of an executable layer.

use super::context::{ForwardContext, GradientSink};
use super::ragged::Ragged;
use crate::kernels::memory::PrefetchQueue;

/// An operator's input `x` and output `y`, and their gradients.
pub(crate) struct BackwardBuffers<'a> {
    pub x: &'a Ragged,
    pub y: &'a Ragged,
    /// The operator may overwrite it, unless it is reducing a chunk.
    pub dy: &'a mut [f32],
    /// The operator must fill it.
    pub dx: &'a mut [f32],
}

/// One thread's instance of one layer, or of several fused layers. It has buffers, but no weights.
pub(crate) trait Operator: Send + Sync {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged);

    fn backward(&mut self, context: &ForwardContext, buffers: BackwardBuffers, sink: &mut GradientSink);

    /// Enqueues the table rows that a later forward pass over `context.texts` will read.
    fn enqueue_prefetches(&mut self, _context: &ForwardContext, _queue: &mut PrefetchQueue) {}

    /// Writes any gradients that it has buffered, after a batch's last backward pass.
    fn flush_gradients(&mut self, _context: &ForwardContext, _sink: &mut GradientSink) {}

    /// Whether it is efficient only over many texts at once.
    fn prefers_large_passes(&self) -> bool {
        false
    }
}
