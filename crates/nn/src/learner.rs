//! Computes the gradient of a batch on several threads.
//!
//! Each thread first fills the embedding caches for its own tokens. Then each runs some of the texts forward and
//! backward. Last, each computes the gradients of its own tokens. No thread's work depends on timing.

use rayon::prelude::*;

use crate::buffer::{AlignedBuffer, row_range, rows_range};
use crate::kernels::cpu::Precision;
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::vector;
use crate::losses::target::WeightedTarget;
use crate::network::Network;
use crate::parameter::Gradient;
use crate::plan::builder::{Plan, build_plan};
use crate::projection::cache::EmbeddingProjectionCache;
use crate::projection::row_gradients::SparseRowGradients;
use crate::runtime::context::{ForwardContext, GradientSink, Mode};
use crate::runtime::executor::{Executor, Scope, Step};
use crate::spec::graph::Head;

/// Smaller gradients of logits are zeroed, so that the backward pass meets no subnormal floats.
const MIN_LOGIT_GRADIENT: f32 = 1e-16;

/// Returns the target of a text and a head, both given by index.
type TargetSource<'a, 'b> = dyn Fn(usize, usize) -> Option<WeightedTarget<'a>> + Sync + 'b;

/// Buffers for training one architecture.
pub struct Learner {
    shards: Vec<Shard>,
    caches: Vec<EmbeddingProjectionCache>,
    /// `[head][output]`: the index of the step that gives the logits.
    head_outputs: Vec<Vec<usize>>,
    /// `[thread][parameter]`.
    gradients: Vec<Vec<Gradient>>,
}

/// One thread's part of a batch. The alignment prevents false sharing.
#[repr(align(128))]
struct Shard {
    executor: Executor,
    /// Indices in the batch, longest text first.
    text_indices: Vec<usize>,
    token_count: usize,
    /// `[cache][projection]`.
    row_gradients: Vec<Vec<SparseRowGradients>>,
    /// The gradient of one text's loss.
    logit_gradient: AlignedBuffer,
    zero_logits: AlignedBuffer,
    loss: f32,
}

/// What the loss of a batch is computed from.
struct Objective<'a, 'b> {
    heads: &'b [Head],
    /// The indices of the heads that have a target in this batch.
    active_heads: &'b [usize],
    head_outputs: &'b [Vec<usize>],
    get_target: &'b TargetSource<'a, 'b>,
}

fn create_defaults<T: Default>(count: usize) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}

impl Learner {
    /// Creates buffers that split each batch into `thread_count` tasks of the current rayon pool.
    pub fn new(network: &Network, thread_count: usize) -> Self {
        assert!(thread_count > 0, "thread_count must be at least 1");
        let Plan { cache_layouts, head_outputs, .. } = build_plan(network);
        let create_shard = |_| Shard {
            executor: build_plan(network).executor,
            text_indices: Vec::new(),
            token_count: 0,
            row_gradients: cache_layouts
                .iter()
                .map(|layout| create_defaults(layout.projections.len()))
                .collect(),
            logit_gradient: AlignedBuffer::default(),
            zero_logits: AlignedBuffer::default(),
            loss: 0.0,
        };
        Self {
            shards: (0..thread_count).map(create_shard).collect(),
            caches: cache_layouts
                .into_iter()
                .map(|layout| EmbeddingProjectionCache::new(layout, thread_count))
                .collect(),
            head_outputs,
            gradients: (0..thread_count).map(|_| create_defaults(network.parameters().len())).collect(),
        }
    }

    /// Computes the gradient of the weighted loss, summed over texts, heads and outputs, and returns that loss.
    /// `get_target(text_index, head_index)` returns `None` for a missing target. `seed` determines dropout.
    ///
    /// Texts are not split into chunks: truncate them to [`Network::max_training_length`].
    pub fn compute_gradients<'a>(
        &mut self,
        network: &Network,
        precision: Precision,
        seed: u64,
        texts: &[&[u32]],
        get_target: impl Fn(usize, usize) -> Option<WeightedTarget<'a>> + Sync,
    ) -> f32 {
        self.run_batch(network, precision, seed, texts, &get_target)
    }

    /// Not generic, so that it is compiled with this crate's optimization level.
    fn run_batch(
        &mut self,
        network: &Network,
        precision: Precision,
        dropout_seed: u64,
        texts: &[&[u32]],
        get_target: &TargetSource,
    ) -> f32 {
        let weights = network.get_weights(precision);
        let heads = &network.architecture().heads;
        let has_target =
            |&head: &usize| (0..texts.len()).any(|text_index| get_target(text_index, head).is_some());
        let active_heads: Vec<usize> = (0..heads.len()).filter(has_target).collect();
        let is_trainable = |step: &Step| {
            step.parameters.iter().any(|&parameter| weights.parameters[parameter].is_trainable())
        };
        self.assign_shards(texts);

        self.select_steps(&active_heads, false, &is_trainable);
        let mut is_perturbed = vec![false; self.caches.len()];
        for (index, cache) in self.caches.iter_mut().enumerate() {
            if self.shards[0].executor.reads_cache(index) {
                // A limit of 0 clears the cache, so that every token of this batch belongs to a shard.
                cache.add_tokens(&weights, texts, 0);
                is_perturbed[index] = cache.layout.adversarial_norm > 0.0;
            }
        }
        if is_perturbed.contains(&true) {
            self.select_steps(&active_heads, true, &|step| {
                step.cache.is_some_and(|cache| is_perturbed[cache])
            });
            self.run_forward_backward(
                network,
                precision,
                Mode::AdversarialProbe { dropout_seed },
                texts,
                &active_heads,
                get_target,
            );
            for (cache, _) in
                self.caches.iter_mut().zip(&is_perturbed).filter(|(_, is_perturbed)| **is_perturbed)
            {
                cache.apply_adversarial_perturbation(&weights, texts.len());
            }
            self.select_steps(&active_heads, false, &is_trainable);
        }
        self.run_forward_backward(
            network,
            precision,
            Mode::Train { dropout_seed },
            texts,
            &active_heads,
            get_target,
        );
        self.shards.iter().map(|shard| shard.loss).sum()
    }

    fn select_steps(
        &mut self,
        heads: &[usize],
        requires_gradient: bool,
        is_gradient_source: &dyn Fn(&Step) -> bool,
    ) {
        for shard in &mut self.shards {
            let outputs = heads.iter().flat_map(|&head| self.head_outputs[head].iter().copied());
            shard.executor.select_steps(outputs, requires_gradient, is_gradient_source);
        }
    }

    /// Assigns the texts, longest first, each to the shard that has the fewest tokens.
    fn assign_shards(&mut self, texts: &[&[u32]]) {
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&text_index| std::cmp::Reverse(texts[text_index].len()));
        for shard in &mut self.shards {
            shard.text_indices.clear();
            shard.token_count = 0;
        }
        for text_index in order {
            let shard =
                self.shards.iter_mut().min_by_key(|shard| shard.token_count).expect("at least one shard");
            shard.text_indices.push(text_index);
            shard.token_count += texts[text_index].len() + 1;
        }
    }

    fn run_forward_backward(
        &mut self,
        network: &Network,
        precision: Precision,
        mode: Mode,
        texts: &[&[u32]],
        active_heads: &[usize],
        get_target: &TargetSource,
    ) {
        let weights = network.get_weights(precision);
        let context = ForwardContext { weights, mode, texts, caches: &self.caches, chunk: None };
        let objective = Objective {
            heads: &network.architecture().heads,
            active_heads,
            head_outputs: &self.head_outputs,
            get_target,
        };
        (&mut self.shards, &mut self.gradients).into_par_iter().enumerate().for_each(
            |(index, (shard, gradients))| {
                shard.run_forward_backward(&context.derive_seed(index), &objective, gradients);
            },
        );
        let is_probe = matches!(mode, Mode::AdversarialProbe { .. });
        for (index, cache) in self.caches.iter_mut().enumerate() {
            if self.shards[0].executor.backpropagates_to_cache(index) {
                let row_gradients: Vec<_> =
                    self.shards.iter().map(|shard| &shard.row_gradients[index][..]).collect();
                cache.backward(&weights, is_probe, &row_gradients, &mut self.gradients);
            }
        }
    }

    /// Each thread's part of one parameter's gradient.
    pub(crate) fn get_partial_gradients(&self, parameter_index: usize) -> Vec<&Gradient> {
        self.gradients.iter().map(|gradients| &gradients[parameter_index]).collect()
    }

    /// One parameter's gradient from the last [`Learner::compute_gradients`], as a dense tensor. It is zero for a
    /// frozen parameter.
    pub fn get_gradient(&self, network: &Network, parameter_index: usize) -> Vec<f32> {
        let parameter = &network.parameters()[parameter_index];
        let width = parameter.width();
        let mut sum = vec![0.0; parameter.element_count()];
        for Gradient { rows, values } in self.get_partial_gradients(parameter_index) {
            if !parameter.is_table() {
                vector::add_scaled(&mut sum, 1.0, values);
            }
            for row in rows {
                let destination = &mut sum[row_range(row.table_row as usize, width)];
                vector::add_scaled(destination, 1.0, &values[row_range(row.value_row as usize, width)]);
            }
        }
        sum
    }
}

impl Shard {
    /// Runs this shard's texts, of the batch `batch.texts`, forward and backward.
    fn run_forward_backward(
        &mut self,
        batch: &ForwardContext,
        objective: &Objective,
        gradients: &mut [Gradient],
    ) {
        self.loss = 0.0;
        for (gradient, parameter) in gradients.iter_mut().zip(batch.weights.parameters) {
            let is_dense =
                matches!(batch.mode, Mode::Train { .. }) && parameter.is_trainable() && !parameter.is_table();
            gradient.rows.clear();
            gradient.values.resize_zeroed(if is_dense { parameter.element_count() } else { 0 });
        }
        let active_caches: Vec<usize> =
            (0..batch.caches.len()).filter(|&cache| self.executor.backpropagates_to_cache(cache)).collect();
        for &cache in &active_caches {
            for (rows, projection) in
                self.row_gradients[cache].iter_mut().zip(&batch.caches[cache].layout.projections)
            {
                rows.reset(projection, batch.weights.precision);
            }
        }

        let texts: Vec<&[u32]> =
            self.text_indices.iter().map(|&text_index| batch.texts[text_index]).collect();
        for pass in self.executor.split_into_passes(&texts) {
            let context = ForwardContext { texts: &texts[pass.clone()], ..batch.derive_seed(pass.start) };
            PrefetchQueue::refill(|queue| {
                self.executor.enqueue_prefetches(&context, &texts[pass.end..], queue);
                for &cache in &active_caches {
                    self.row_gradients[cache].iter_mut().for_each(|rows| rows.enqueue_prefetches(queue));
                }
            });
            self.executor.forward(&context, Scope::All);
            for &head in objective.active_heads {
                for (pass_index, shard_index) in pass.clone().enumerate() {
                    if let Some(target) = (objective.get_target)(self.text_indices[shard_index], head) {
                        self.add_loss(
                            batch.mode,
                            &objective.heads[head],
                            &objective.head_outputs[head],
                            pass_index,
                            target,
                        );
                    }
                }
            }
            let mut sink = GradientSink::Training { gradients, row_gradients: &mut self.row_gradients };
            self.executor.backward(&context, Scope::All, &mut sink);
        }

        self.executor.flush_gradients(
            batch,
            &mut GradientSink::Training { gradients, row_gradients: &mut self.row_gradients },
        );
        for &cache in &active_caches {
            self.row_gradients[cache]
                .iter_mut()
                .for_each(|rows| rows.sort_by_slot(batch.caches[cache].slot_count()));
        }
    }

    /// Adds the loss of the text at `pass_index` for each of a head's `outputs`, and seeds their gradients.
    fn add_loss(
        &mut self,
        mode: Mode,
        head: &Head,
        outputs: &[usize],
        pass_index: usize,
        target: WeightedTarget,
    ) {
        for &step in outputs {
            if !self.executor.is_selected(step) {
                continue;
            }
            let (output, total_gradient) = self.executor.get_output_and_gradient(step);
            let range = rows_range(&output.texts[pass_index], head.class_count);
            let gradient = self.logit_gradient.resize(range.len());
            let scale = if let Mode::AdversarialProbe { .. } = mode {
                // The normalized gradient at zero logits perturbs every text equally, however low its loss is.
                let logits = self.zero_logits.resize_zeroed(range.len());
                head.task.compute_loss_and_gradient(logits, head.class_count, target.target, gradient);
                1.0 / gradient.iter().map(|value| value.abs()).sum::<f32>().max(1e-6)
            } else {
                let logits = &output.values[range.clone()];
                self.loss += target.weight
                    * head.task.compute_loss_and_gradient(logits, head.class_count, target.target, gradient);
                target.weight
            };
            for (total, value) in total_gradient[range].iter_mut().zip(gradient) {
                let scaled = scale * *value;
                *total += if scaled.abs() < MIN_LOGIT_GRADIENT { 0.0 } else { scaled };
            }
        }
    }
}
