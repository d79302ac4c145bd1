//! Word vectors. The operator reads one projection of an embedding cache, so it also computes a convolution that
//! was folded into the cache, and a max pooling after that.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance, default_rate};
use crate::buffer::{AlignedBuffer, rows_range};
use crate::kernels::max_pool::{ArgmaxIndex, unpool_by_indices};
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::projection::{GatherSettings, accumulate_attributions, gather_conv};
use crate::kernels::vector;
use crate::projection::layout::Projection;
use crate::runtime::context::{ForwardContext, GradientSink};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{
    ChunkRule, Initializer, ParameterKind, Shape, ShapeContext, check_non_negative, check_probability,
};

/// Tokens that a backward pass takes at a time, so that their gradients stay in the cache.
const BACKWARD_TOKEN_COUNT: usize = 32;
/// Slots of lower token ids are not prefetched: if ids are sorted by frequency, those stay in the cache. It
/// affects only speed.
const FREQUENT_TOKEN_COUNT: u32 = 800;

/// Looks up a vector for each token. Its parameter is `vectors`, `[token id][dim]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Embedding {
    /// The length of a vector.
    pub dim: usize,
    /// The probability that a token's vector is zero in training.
    #[serde(default)]
    pub word_dropout: f32,
    /// In training, perturbs each text's vectors by about this norm in the direction that raises the loss most
    /// (Miyato et al., 2017). It takes a second pass.
    #[serde(default)]
    pub adversarial: f32,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl LayerDefinition for Embedding {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        context.require_tokens()?;
        check_probability("word_dropout", self.word_dropout)?;
        check_non_negative("adversarial", self.adversarial)?;
        let shape = [context.vocabulary_size, self.dim];
        context.declare_parameter(
            "vectors",
            &shape,
            ParameterKind::Embedding,
            Initializer::Uniform(0.05),
            self.rate,
        )?;
        Ok(Shape::Sequence { width: self.dim, stride: 1, max_length: context.max_length })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Local { receptive_radius: 0 }
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        self.create_fused_operator(instance.cache, 0, 1)
    }
}

impl Embedding {
    /// Creates an operator that reads the given projection of the given cache, and max-pools it by `pool_size`.
    pub(crate) fn create_fused_operator(
        &self,
        cache: usize,
        projection: usize,
        pool_size: usize,
    ) -> Box<dyn Operator> {
        Box::new(EmbeddingLayer {
            cache,
            projection,
            pool_size,
            word_dropout: self.word_dropout,
            ..EmbeddingLayer::default()
        })
    }
}

#[derive(Default)]
struct EmbeddingLayer {
    cache: usize,
    projection: usize,
    pool_size: usize,
    word_dropout: f32,
    /// The slot of each token of the pass, each text with its padding.
    slots: Vec<u32>,
    /// Has the shape of the output if there is pooling and a backward pass.
    argmax_indices: AlignedBuffer<ArgmaxIndex>,
    prefetch_slots: Vec<u32>,
    nonzero_rows: Vec<usize>,
    unpooled_dy: AlignedBuffer,
    /// For each of one text's `slots`.
    slot_attributions: AlignedBuffer,
    zero_bias: AlignedBuffer,
    interpolated_bias: AlignedBuffer,
}

fn count_leading_padding(projection: &Projection) -> usize {
    projection.filters.map_or(0, |filters| filters.window.taps_before)
}

impl Operator for EmbeddingLayer {
    fn forward(&mut self, context: &ForwardContext, _: &Ragged, y: &mut Ragged) {
        let cache = &context.caches[self.cache];
        let table = cache.get_table(self.projection).as_slice();
        let slot_of_token = cache.slot_of_token();
        let projection = &cache.layout.projections[self.projection];
        let Projection { filters, tap_count, width } = *projection;
        let leading_padding = count_leading_padding(projection);
        let pool_size = self.pool_size;
        let settings = match filters {
            Some(filters) => GatherSettings {
                tap_count,
                bias: context.weights.get_values(filters.bias),
                pool_size,
                slope: filters.slope,
            },
            None => {
                GatherSettings { tap_count, bias: self.zero_bias.resize_zeroed(width), pool_size, slope: 1.0 }
            }
        };
        y.reshape(width, context.texts.iter().map(|text| text.len().div_ceil(pool_size)));
        let saves_indices = context.mode.saves_activations() && pool_size > 1;
        let mut all_indices = saves_indices.then(|| self.argmax_indices.resize(y.values.len()));
        let mut rng =
            context.mode.dropout_seed().filter(|_| self.word_dropout > 0.0).map(fastrand::Rng::with_seed);
        self.slots.clear();
        for (text_index, (text, rows)) in context.texts.iter().zip(&y.texts).enumerate() {
            let start = self.slots.len();
            self.slots.extend(std::iter::repeat_n(0, leading_padding));
            self.slots.extend(text.iter().map(|&token_id| slot_of_token[token_id as usize]));
            if let Some(rng) = &mut rng {
                for slot in &mut self.slots[start + leading_padding..] {
                    *slot = std::hint::select_unpredictable(rng.f32() < self.word_dropout, 0, *slot);
                }
            }
            self.slots.extend(std::iter::repeat_n(0, tap_count - 1 - leading_padding));
            let slots = &self.slots[start..];
            let y = &mut y.values[rows_range(rows, width)];
            let indices = all_indices.as_mut().map(|indices| &mut indices[rows_range(rows, width)]);
            let Some(alpha) = context.mode.get_interpolation_alpha(text_index) else {
                gather_conv(table, slots, settings, y, indices);
                continue;
            };
            // Interpolation mixes the baseline into every slot, padding included, which adds a constant to each
            // row. Pooling and the activation commute with a positive factor, so the table need not change.
            let bias = self.interpolated_bias.resize_zeroed(width);
            vector::add_scaled(bias, 1.0 / alpha, settings.bias);
            for tap in cache.get_baseline(self.projection).chunks_exact(width) {
                vector::add_scaled(bias, 1.0 / alpha - 1.0, tap);
            }
            gather_conv(table, slots, GatherSettings { bias, ..settings }, y, indices);
            y.iter_mut().for_each(|value| *value *= alpha);
        }
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { y, dy, .. }: BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let cache = &context.caches[self.cache];
        let projection = &cache.layout.projections[self.projection];
        let Projection { filters, tap_count, width } = *projection;
        let pool_size = self.pool_size;
        let mut remaining_slots = &self.slots[..];
        for (text, rows) in context.texts.iter().zip(&y.texts) {
            let slots =
                remaining_slots.split_off(..text.len() + tap_count - 1).expect("saved by the forward pass");
            vector::find_nonzero_rows(&dy[rows_range(rows, width)], width, &mut self.nonzero_rows);
            let mut text_position = 0;
            match sink {
                GradientSink::Training { row_gradients, .. } => {
                    text_position = row_gradients[self.cache][self.projection].add_text(slots);
                }
                GradientSink::Attributions(_) => self.slot_attributions.resize(slots.len()).fill(0.0),
            }
            let blocks = self.nonzero_rows.chunks(BACKWARD_TOKEN_COUNT.div_ceil(pool_size));
            for consecutive_rows in blocks.flat_map(|rows| rows.chunk_by(|a, b| a + 1 == *b)) {
                let first_token = consecutive_rows[0] * pool_size;
                let token_count = (consecutive_rows.len() * pool_size).min(text.len() - first_token);
                let first_row = rows.start + consecutive_rows[0];
                let range = rows_range(&(first_row..first_row + consecutive_rows.len()), width);
                let mut dy = &mut dy[range.clone()];
                if let Some(filters) = filters {
                    vector::activate_backward(dy, &y.values[range.clone()], filters.slope);
                    if let Some(d_bias) = sink.get_dense_gradient(context, filters.bias) {
                        vector::add_rows(d_bias, dy);
                    }
                }
                if pool_size > 1 {
                    let unpooled = self.unpooled_dy.resize(token_count * width);
                    unpool_by_indices(dy, &self.argmax_indices[range], width, pool_size, unpooled);
                    dy = unpooled;
                }
                match sink {
                    GradientSink::Training { row_gradients, .. } => {
                        row_gradients[self.cache][self.projection].add_rows(text_position + first_token, dy);
                    }
                    GradientSink::Attributions(_) => accumulate_attributions(
                        cache.get_table(self.projection).as_slice(),
                        &slots[first_token..first_token + token_count + tap_count - 1],
                        cache.get_baseline(self.projection),
                        dy,
                        width,
                        &mut self.slot_attributions[first_token..],
                    ),
                }
            }
            if let GradientSink::Attributions(attributions) = sink {
                vector::add_scaled(
                    attributions,
                    1.0,
                    &self.slot_attributions[count_leading_padding(projection)..][..text.len()],
                );
            }
        }
    }

    fn enqueue_prefetches(&mut self, context: &ForwardContext, queue: &mut PrefetchQueue) {
        let cache = &context.caches[self.cache];
        let slot_of_token = cache.slot_of_token();
        let slots = &mut self.prefetch_slots;
        slots.resize(context.texts.iter().map(|text| text.len()).sum(), 0);
        let slots = &mut slots[..];
        let mut count = 0;
        for text in context.texts {
            for &token_id in *text {
                slots[count] = slot_of_token[token_id as usize];
                count += usize::from(token_id > FREQUENT_TOKEN_COUNT);
            }
        }
        cache.get_table(self.projection).enqueue_rows(&slots[..count], queue);
    }
}
