//! Attention pooling over the whole text.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance, default_count, default_rate, is_default_count};
use crate::buffer::{AlignedBuffer, row_range, rows_range};
use crate::kernels::attention::{attention_backward, attention_forward, get_padded_length};
use crate::kernels::vector;
use crate::runtime::chunk::{Chunk, ChunkPhase};
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{ChunkMerge, ChunkRule, Initializer, ParameterKind, Shape, ShapeContext};

const MAX_HEAD_COUNT: usize = 64;

/// A weighted mean over the whole text, whose weights are the softmax of a learned linear score of each position.
/// An empty text gives zeros.
///
/// Its parameter is `weight`, `[heads][input]`. The output is `[heads][input]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AttentionPool {
    /// The number of independent weighted means.
    #[serde(default = "default_count", skip_serializing_if = "is_default_count")]
    pub heads: usize,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl LayerDefinition for AttentionPool {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        let input_width = context.require_sequence()?;
        if !(1..=MAX_HEAD_COUNT).contains(&self.heads) {
            return Err(format!("`heads` must be from 1 to {MAX_HEAD_COUNT}, but is {}", self.heads));
        }
        let initializer = Initializer::glorot(input_width, self.heads);
        context.declare_parameter(
            "weight",
            &[self.heads, input_width],
            ParameterKind::Weights,
            initializer,
            self.rate,
        )?;
        Ok(Shape::Vector { width: self.heads * input_width })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Merge(ChunkMerge::WeightedMean)
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        Box::new(AttentionPoolLayer {
            weight: instance.first_parameter,
            stride: instance.shapes.input.stride(),
            log_denominators: vec![0.0; self.heads],
            ..AttentionPoolLayer::default()
        })
    }
}

#[derive(Default)]
struct AttentionPoolLayer {
    weight: usize,
    stride: usize,
    /// `[text][head][owned row]`, with the last dimension padded.
    probabilities: AlignedBuffer,
    /// For each head: the logarithm of the softmax denominator over the chunks merged so far.
    log_denominators: Vec<f64>,
    chunk_mean: AlignedBuffer,
    /// Receives the gradient of `weight` when the pass does not need it.
    unused_gradient: AlignedBuffer,
}

impl AttentionPoolLayer {
    fn forward_chunk(&mut self, chunk: &Chunk, queries: &[f32], x: &Ragged, y: &mut [f32]) {
        let rows = chunk.get_owned_rows(self.stride);
        let padded_length = get_padded_length(rows.len());
        let all_probabilities = self.probabilities.resize(self.log_denominators.len() * padded_length);
        let chunk_mean = self.chunk_mean.resize(x.width);
        for (head, merged) in self.log_denominators.iter_mut().enumerate() {
            let probabilities = &mut all_probabilities[row_range(head, padded_length)];
            let query = &queries[row_range(head, x.width)];
            let y = &mut y[row_range(head, x.width)];
            let (max_score, denominator) =
                attention_forward(x.get_rows(&rows), query, probabilities, chunk_mean);
            let log_denominator = f64::from(max_score) + f64::from(denominator).ln();
            match chunk.phase {
                ChunkPhase::Merge if chunk.index == 0 => {
                    *merged = log_denominator;
                    y.copy_from_slice(chunk_mean);
                }
                ChunkPhase::Merge => {
                    *merged =
                        merged.max(log_denominator) + (-(*merged - log_denominator).abs()).exp().ln_1p();
                    let chunk_weight = (log_denominator - *merged).exp() as f32;
                    y.iter_mut().for_each(|mean| *mean *= 1.0 - chunk_weight);
                    vector::add_scaled(y, chunk_weight, chunk_mean);
                }
                ChunkPhase::Recompute => {
                    let chunk_weight = (log_denominator - *merged).exp() as f32;
                    probabilities.iter_mut().for_each(|probability| *probability *= chunk_weight);
                }
            }
        }
    }
}

impl Operator for AttentionPoolLayer {
    fn forward(&mut self, context: &ForwardContext, x: &Ragged, y: &mut Ragged) {
        let queries = context.weights.get_values(self.weight);
        y.reshape_to_vectors(queries.len(), x.texts.len());
        if let Some(chunk) = context.chunk {
            return self.forward_chunk(chunk, queries, x, &mut y.values);
        }
        let head_count = self.log_denominators.len();
        let mut remaining =
            self.probabilities.resize(head_count * x.lengths().map(get_padded_length).sum::<usize>());
        for (text, y) in x.texts.iter().zip(y.values.chunks_exact_mut(queries.len())) {
            if text.is_empty() {
                y.fill(0.0);
                continue;
            }
            for (query, y) in queries.chunks_exact(x.width).zip(y.chunks_exact_mut(x.width)) {
                let probabilities =
                    remaining.split_off_mut(..get_padded_length(text.len())).expect("sized above");
                attention_forward(x.get_rows(text), query, probabilities, y);
            }
        }
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { x, y, dy, dx }: BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let queries = context.weights.get_values(self.weight);
        let d_queries = sink
            .get_dense_gradient(context, self.weight)
            .unwrap_or_else(|| self.unused_gradient.resize_zeroed(queries.len()));
        dx.fill(0.0);
        let mut remaining = &self.probabilities[..];
        for (text, (y, dy)) in
            x.texts.iter().zip(y.values.chunks_exact(y.width).zip(dy.chunks_exact(y.width)))
        {
            let rows = context.get_owned_rows(text, self.stride);
            let dx = &mut dx[rows_range(&rows, x.width)];
            for (head, (query, d_query)) in
                queries.chunks_exact(x.width).zip(d_queries.chunks_exact_mut(x.width)).enumerate()
            {
                let probabilities =
                    remaining.split_off(..get_padded_length(rows.len())).expect("saved by the forward pass");
                let range = row_range(head, x.width);
                attention_backward(
                    x.get_rows(&rows),
                    query,
                    probabilities,
                    &y[range.clone()],
                    &dy[range],
                    dx,
                    d_query,
                );
            }
        }
    }
}
