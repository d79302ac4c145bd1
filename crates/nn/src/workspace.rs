//! Prediction and explanation on one thread.

use std::ops::Range;

use crate::buffer::rows_range;
use crate::kernels::cpu::Precision;
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::vector;
use crate::logits::{HeadLogits, LogitBlock};
use crate::network::Network;
use crate::plan::builder::{Plan, build_plan};
use crate::projection::cache::{EmbeddingProjectionCache, MAX_CACHE_WORD_COUNT};
use crate::runtime::batching::split_batch;
use crate::runtime::chunk::{Chunk, ChunkPhase};
use crate::runtime::context::{ForwardContext, GradientSink, Mode};
use crate::runtime::executor::{Executor, Scope};
use crate::runtime::ragged::Ragged;
use crate::runtime::weights::Weights;
use crate::spec::budget::Budget;

/// Tokens that are added to the caches together, so that the new ones fill whole matrix products.
const CACHE_FILL_TOKEN_COUNT: usize = 1 << 16;

/// The midpoints of one to four equal steps from the baseline to the text.
const INTERPOLATION_ALPHAS: [&[f32]; 4] =
    [&[0.5], &[0.25, 0.75], &[1.0 / 6.0, 0.5, 5.0 / 6.0], &[0.125, 0.375, 0.625, 0.875]];
/// An explanation takes as many steps as fit in this many tokens. A long text gains little from more than one.
const EXPLANATION_TOKEN_COUNT: usize = 256;

/// One thread's buffers for one architecture.
pub struct Workspace {
    executor: Executor,
    caches: Vec<EmbeddingProjectionCache>,
    /// `[head][output]`: the index of the step that gives the logits.
    head_outputs: Vec<Vec<usize>>,
    joined_outputs: Ragged,
}

/// A text that is longer than one chunk, and how to process it.
#[derive(Clone, Copy)]
struct LongText<'a> {
    tokens: &'a [u32],
    weights: Weights<'a>,
    mode: Mode<'a>,
    budget: &'a Budget,
}

impl Workspace {
    /// Creates buffers for `network`, or for any other network of its architecture.
    pub fn new(network: &Network) -> Self {
        let Plan { executor, cache_layouts, head_outputs } = build_plan(network);
        let caches =
            cache_layouts.into_iter().map(|layout| EmbeddingProjectionCache::new(layout, 1)).collect();
        Self { executor, caches, head_outputs, joined_outputs: Ragged::default() }
    }

    /// Returns the logits of each of `heads`, given by index. Only the nodes that those heads depend on are run.
    /// A text's logits do not depend on the other texts.
    ///
    /// # Panics
    /// If a token id or the length of a text is beyond the architecture's limit.
    pub fn predict(
        &mut self,
        network: &Network,
        precision: Precision,
        heads: &[usize],
        texts: &[&[u32]],
    ) -> Vec<HeadLogits> {
        let allocate_logits = |&head: &usize| {
            let head = &network.architecture().heads[head];
            let row_counts = texts.iter().map(|text| if head.task.is_per_token() { text.len() } else { 1 });
            HeadLogits::new(head.outputs.len() * head.class_count, row_counts)
        };
        let mut logits: Vec<_> = heads.iter().map(allocate_logits).collect();
        self.predict_blocks(network, precision, heads, texts, |block| {
            logits[block.head_index].write_block(block)
        });
        logits
    }

    /// Like [`Workspace::predict`], but passes the logits to `visit`, so that the token tags of a long text need not
    /// all be in memory. Texts come in any order, and the blocks of one text and head in row order.
    pub fn predict_blocks(
        &mut self,
        network: &Network,
        precision: Precision,
        heads: &[usize],
        texts: &[&[u32]],
        mut visit: impl FnMut(LogitBlock),
    ) {
        self.run_prediction(network, precision, heads, texts, &mut visit);
    }

    /// Not generic, so that it is compiled with this crate's optimization level.
    fn run_prediction(
        &mut self,
        network: &Network,
        precision: Precision,
        heads: &[usize],
        texts: &[&[u32]],
        visit: &mut dyn FnMut(LogitBlock),
    ) {
        let weights = network.get_weights(precision);
        let outputs = heads.iter().flat_map(|&head| self.head_outputs[head].iter().copied());
        self.executor.select_steps(outputs, false, |_| false);

        // Texts of similar length end together, which keeps a recurrent layer's products full.
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&text_index| texts[text_index].len());
        let sorted: Vec<&[u32]> = order.iter().map(|&text_index| texts[text_index]).collect();
        let short_count = sorted.partition_point(|text| text.len() <= network.budget().chunk_size());
        for group in split_batch(&sorted[..short_count], CACHE_FILL_TOKEN_COUNT) {
            let texts = &sorted[group.clone()];
            let order = &order[group];
            self.fill_caches(&weights, texts, MAX_CACHE_WORD_COUNT);
            for pass in self.executor.split_into_passes(texts) {
                let context = ForwardContext {
                    weights,
                    mode: Mode::Predict,
                    texts: &texts[pass.clone()],
                    caches: &self.caches,
                    chunk: None,
                };
                PrefetchQueue::refill(|queue| {
                    self.executor.enqueue_prefetches(&context, &texts[pass.end..], queue)
                });
                self.executor.forward(&context, Scope::All);
                for (head_index, &head) in heads.iter().enumerate() {
                    let output =
                        self.executor.join_outputs(&self.head_outputs[head], &mut self.joined_outputs);
                    for (&text_index, rows) in order[pass.clone()].iter().zip(&output.texts) {
                        visit(LogitBlock {
                            text_index,
                            head_index,
                            first_row: 0,
                            logits: output.get_rows(rows),
                        });
                    }
                }
            }
        }

        for &text_index in &order[short_count..] {
            let text = LongText {
                tokens: texts[text_index],
                weights,
                mode: Mode::Predict,
                budget: network.budget(),
            };
            let mut visit_heads = |workspace: &mut Self, chunk: Option<&Chunk>| {
                for (head_index, &head) in heads.iter().enumerate() {
                    if network.architecture().heads[head].task.is_per_token() == chunk.is_some() {
                        let output = workspace
                            .executor
                            .join_outputs(&workspace.head_outputs[head], &mut workspace.joined_outputs);
                        let logits = output.get_rows(&chunk.map_or(0..1, |chunk| chunk.get_owned_rows(1)));
                        let first_row = chunk.map_or(0, |chunk| chunk.owned_tokens().start);
                        visit(LogitBlock { text_index, head_index, first_row, logits });
                    }
                }
            };
            self.forward_long_text(text, &mut |workspace, chunk| visit_heads(workspace, Some(chunk)));
            visit_heads(self, None);
        }
    }

    /// Returns each token's attribution to a weighted sum of the logits of `head`. `logit_weights` is
    /// `[output][class]`, and for token tags applies to every token.
    ///
    /// The method is integrated gradients (Sundararajan et al., 2017): a token's vector less the baseline, times its
    /// mean gradient on the path from the baseline to the text. The gradient at the text alone would miss a token
    /// that has saturated its units. The baseline has no n-grams, and every vector in it is the mean of those of
    /// `baseline_token_ids`. With a zero baseline, frequent words would get attributions just for being present.
    ///
    /// In a text of several chunks, a recurrent layer's gradient is truncated at the margin of each chunk.
    pub fn explain(
        &mut self,
        network: &Network,
        precision: Precision,
        head: usize,
        text: &[u32],
        logit_weights: &[f32],
        baseline_token_ids: &[u32],
    ) -> Vec<f32> {
        let head_spec = &network.architecture().heads[head];
        assert_eq!(
            logit_weights.len(),
            head_spec.outputs.len() * head_spec.class_count,
            "one weight for each logit"
        );
        let weights = network.get_weights(precision);
        let step_count = (EXPLANATION_TOKEN_COUNT / text.len().max(1)).clamp(1, INTERPOLATION_ALPHAS.len());
        let mode = Mode::Explain { interpolation_alphas: INTERPOLATION_ALPHAS[step_count - 1] };
        self.executor.select_steps(self.head_outputs[head].iter().copied(), false, |_| true);
        for (index, cache) in self.caches.iter_mut().enumerate() {
            if self.executor.reads_cache(index) {
                cache.set_baseline(&weights, baseline_token_ids);
            }
        }
        let mut attributions = vec![0.0; text.len()];
        let copies = [text; INTERPOLATION_ALPHAS.len()];
        let texts = &copies[..step_count];

        if text.len() <= network.budget().chunk_size() {
            self.fill_caches(&weights, &[text], MAX_CACHE_WORD_COUNT);
            let context = ForwardContext { weights, mode, texts, caches: &self.caches, chunk: None };
            self.executor.forward(&context, Scope::All);
            let row_count = step_count * if head_spec.task.is_per_token() { text.len() } else { 1 };
            seed_gradients(
                &mut self.executor,
                &self.head_outputs[head],
                0..row_count,
                logit_weights,
                1.0 / step_count as f32,
            );
            self.executor.backward(&context, Scope::All, &mut GradientSink::Attributions(&mut attributions));
            return attributions;
        }

        let long_text = LongText { tokens: text, weights, mode, budget: network.budget() };
        self.forward_long_text(long_text, &mut |_, _| ());
        if !head_spec.task.is_per_token() {
            seed_gradients(&mut self.executor, &self.head_outputs[head], 0..1, logit_weights, 1.0);
            let context = ForwardContext { weights, mode, texts, caches: &self.caches, chunk: None };
            self.executor.backward(
                &context,
                Scope::PerText,
                &mut GradientSink::Attributions(&mut attributions),
            );
        }
        for chunk in Chunk::split_text(text.len(), network.budget(), ChunkPhase::Recompute) {
            self.forward_chunk(long_text, &chunk);
            if head_spec.task.is_per_token() {
                seed_gradients(
                    &mut self.executor,
                    &self.head_outputs[head],
                    chunk.get_owned_rows(1),
                    logit_weights,
                    1.0,
                );
            }
            let context = ForwardContext {
                weights,
                mode,
                texts: &[&text[chunk.window()]],
                caches: &self.caches,
                chunk: Some(&chunk),
            };
            self.executor.backward(
                &context,
                Scope::PerChunk,
                &mut GradientSink::Attributions(&mut attributions[chunk.window()]),
            );
        }
        self.executor.clear_gradients();
        attributions
    }

    fn fill_caches(&mut self, weights: &Weights, texts: &[&[u32]], max_word_count: usize) {
        for (index, cache) in self.caches.iter_mut().enumerate() {
            if self.executor.reads_cache(index) {
                cache.add_tokens(weights, texts, max_word_count);
            }
        }
    }

    /// Runs the selected steps over a long text, and calls `visit` after the final pass over each chunk.
    fn forward_long_text(&mut self, text: LongText, visit: &mut dyn FnMut(&mut Self, &Chunk)) {
        let get_chunks = || Chunk::split_text(text.tokens.len(), text.budget, ChunkPhase::Merge);
        for round_trip in 0..text.budget.round_trip_count() {
            if round_trip > 0 {
                get_chunks().for_each(|chunk| self.forward_chunk(text, &chunk));
            }
            get_chunks().rev().for_each(|chunk| self.forward_chunk(text, &chunk));
        }
        for chunk in get_chunks() {
            self.forward_chunk(text, &chunk);
            visit(self, &chunk);
        }
        let LongText { tokens, weights, mode, .. } = text;
        let context = ForwardContext { weights, mode, texts: &[tokens], caches: &self.caches, chunk: None };
        self.executor.forward(&context, Scope::PerText);
    }

    fn forward_chunk(&mut self, LongText { tokens, weights, mode, .. }: LongText, chunk: &Chunk) {
        let texts = &[&tokens[chunk.window()]];
        // One text can contain the whole vocabulary, so the caches share one limit.
        self.fill_caches(&weights, texts, MAX_CACHE_WORD_COUNT / self.caches.len().max(1));
        let context = ForwardContext { weights, mode, texts, caches: &self.caches, chunk: Some(chunk) };
        self.executor.forward(&context, Scope::PerChunk);
    }
}

/// Adds `scale * logit_weights`, `[output][class]`, to the given rows of the gradient of each of the `outputs`.
fn seed_gradients(
    executor: &mut Executor,
    outputs: &[usize],
    rows: Range<usize>,
    logit_weights: &[f32],
    scale: f32,
) {
    let class_count = logit_weights.len() / outputs.len();
    for (&step, class_weights) in outputs.iter().zip(logit_weights.chunks_exact(class_count)) {
        let (_, gradient) = executor.get_output_and_gradient(step);
        for row in gradient[rows_range(&rows, class_count)].chunks_exact_mut(class_count) {
            vector::add_scaled(row, scale, class_weights);
        }
    }
}
