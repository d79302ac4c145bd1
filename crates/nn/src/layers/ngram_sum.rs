//! The operator of `ngrams`, `ngram-bag` and `word-bag`: a scaled sum of one table row for each distinct bucket.

use std::ops::Range;

use super::ngram_hasher::NgramHasher;
use crate::buffer::AlignedBuffer;
use crate::kernels::memory::{CACHE_LINE_SIZE, prefetch, prefetch_at};
use crate::parameter::{GradientRow, RowBuffer};
use crate::runtime::context::{ForwardContext, GradientSink, Mode};
use crate::runtime::operator::{BackwardBuffers, Operator};
use crate::runtime::ragged::Ragged;
use crate::spec::shape::{Initializer, ParameterKind, Shape, ShapeContext};

/// Declares the table of an embedding bag, `vectors`, `[row_count][dim]`, and returns the shape of the bag's output.
pub(super) fn declare_bag_table(
    context: &mut ShapeContext,
    row_count: usize,
    dim: usize,
    rate: f32,
) -> Result<Shape, String> {
    let kind = ParameterKind::NgramEmbedding;
    context.declare_parameter("vectors", &[row_count, dim], kind, Initializer::Zeros, rate)?;
    Ok(Shape::Vector { width: dim })
}

pub(super) struct NgramSumSettings {
    /// The index of the parameter.
    pub table: usize,
    /// If the table is narrower, the output starts with zeros.
    pub output_width: usize,
    /// A text's later distinct buckets are ignored.
    pub max_bucket_count: Option<usize>,
    pub dropout: f32,
    /// Returns the factor on the sum, given the number of distinct buckets.
    pub compute_scale: fn(usize) -> f32,
}

pub(super) struct NgramSumLayer {
    settings: NgramSumSettings,
    hasher: NgramHasher,
    buckets: Vec<u32>,
    /// Each text's range of `buckets`, and the factor on its sum.
    texts: Vec<(Range<usize>, f32)>,
    row_buffer: RowBuffer,
    /// The attribution of each of one text's `buckets`.
    bucket_attributions: AlignedBuffer,
}

impl NgramSumLayer {
    pub fn new(hasher: NgramHasher, settings: NgramSumSettings) -> Self {
        Self {
            settings,
            hasher,
            buckets: Vec::new(),
            texts: Vec::new(),
            row_buffer: RowBuffer::default(),
            bucket_attributions: AlignedBuffer::default(),
        }
    }
}

impl Operator for NgramSumLayer {
    fn forward(&mut self, context: &ForwardContext, _: &Ragged, y: &mut Ragged) {
        let NgramSumSettings { table, output_width, max_bucket_count, dropout, compute_scale } =
            self.settings;
        y.reshape_to_vectors(output_width, context.texts.len());
        y.values.fill(0.0);
        // N-grams cannot be perturbed, so a probe leaves them out.
        if matches!(context.mode, Mode::AdversarialProbe { .. }) {
            return;
        }
        let parameter = &context.weights.parameters[table];
        let column_count = parameter.width();
        let (bytes, row_size) =
            parameter.try_view().map(|view| view.get_bytes(column_count)).unwrap_or_default();
        let mut rng = context.mode.dropout_seed().filter(|_| dropout > 0.0).map(fastrand::Rng::with_seed);
        self.buckets.clear();
        self.texts.clear();
        for text in context.texts {
            let start = self.buckets.len();
            if row_size <= CACHE_LINE_SIZE {
                self.hasher.append_and_visit_buckets(text, &mut self.buckets, move |bucket| {
                    prefetch_at(bytes, bucket * row_size)
                });
            } else {
                let prefetch_row = move |bucket| prefetch(&bytes[bucket * row_size..][..row_size]);
                self.hasher.append_and_visit_buckets(text, &mut self.buckets, prefetch_row);
            }
            if let Some(count) = max_bucket_count {
                self.buckets.truncate(start + count);
            }
            let mut scale = compute_scale(self.buckets.len() - start);
            if let Some(rng) = &mut rng {
                let mut end = start;
                for index in start..self.buckets.len() {
                    self.buckets[end] = self.buckets[index];
                    end += usize::from(rng.f32() >= dropout);
                }
                self.buckets.truncate(end);
                scale /= 1.0 - dropout;
            }
            self.texts.push((start..self.buckets.len(), scale));
        }
        // A separate loop, so that the prefetches of a short text have time to complete.
        let (view, rows) = parameter.select_rows(&self.buckets, &mut self.row_buffer);
        for (text_index, ((range, scale), y)) in
            self.texts.iter().zip(y.values.chunks_exact_mut(output_width)).enumerate()
        {
            let sums = &mut y[output_width - column_count..];
            view.add_rows(&rows[range.clone()], sums);
            // The baseline of an explanation has no n-grams.
            let alpha = context.mode.get_interpolation_alpha(text_index).unwrap_or(1.0);
            sums.iter_mut().for_each(|sum| *sum *= scale * alpha);
        }
    }

    fn backward(
        &mut self,
        context: &ForwardContext,
        BackwardBuffers { dy, .. }: BackwardBuffers,
        sink: &mut GradientSink,
    ) {
        let NgramSumSettings { table, output_width, .. } = self.settings;
        let parameter = &context.weights.parameters[table];
        let column_count = parameter.width();
        for ((text, (range, scale)), dy) in
            context.texts.iter().zip(&self.texts).zip(dy.chunks_exact_mut(output_width))
        {
            let buckets = &self.buckets[range.clone()];
            let dy = &mut dy[output_width - column_count..];
            if dy.iter().all(|&gradient| gradient == 0.0) {
                continue;
            }
            dy.iter_mut().for_each(|gradient| *gradient *= scale);
            match sink {
                GradientSink::Training { gradients, .. } => {
                    let gradient = &mut gradients[table];
                    let start = gradient.values.len();
                    gradient.values.resize(start + column_count)[start..].copy_from_slice(dy);
                    let value_row = (start / column_count) as u32;
                    gradient
                        .rows
                        .extend(buckets.iter().map(|&table_row| GradientRow { table_row, value_row }));
                }
                GradientSink::Attributions(attributions) => {
                    let (view, rows) = parameter.select_rows(buckets, &mut self.row_buffer);
                    let bucket_attributions = self.bucket_attributions.resize(buckets.len());
                    view.multiply_rows(rows, dy, bucket_attributions);
                    self.hasher.distribute_to_tokens(text, buckets, bucket_attributions, attributions);
                }
            }
        }
    }
}
