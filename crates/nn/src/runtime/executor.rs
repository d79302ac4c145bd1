//! Runs a graph of operators forward and backward on one thread.

use std::ops::Range;

use super::batching::{LARGE_PASS_TOKEN_COUNT, PASS_TOKEN_COUNT, split_batch};
use super::context::{ForwardContext, GradientSink};
use super::operator::{BackwardBuffers, Operator};
use super::ragged::Ragged;
use crate::buffer::AlignedBuffer;
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::vector;
use crate::spec::budget::CHUNK_TOKEN_COUNT;

pub(crate) enum Operation {
    /// Reads one input, or the tokens.
    Layer(Box<dyn Operator>),
    /// Concatenates its inputs by feature.
    Concat,
}

/// Whether a step reads and writes sequences. No sequence depends on a vector.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// It outputs a sequence.
    Sequence,
    /// It reduces a sequence to a vector.
    Reduction,
    /// It computes a vector from vectors or from the tokens.
    Vector,
}

/// Which steps a pass runs.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    All,
    /// Those that run for each chunk of a long text.
    PerChunk,
    /// Those that run once for a long text, after its chunks.
    PerText,
}

impl Scope {
    fn includes(self, stage: Stage) -> bool {
        match self {
            Self::All => true,
            Self::PerChunk => stage != Stage::Vector,
            Self::PerText => stage == Stage::Vector,
        }
    }
}

pub(crate) struct Step {
    pub operation: Operation,
    /// The indices of earlier steps.
    pub inputs: Vec<usize>,
    pub stage: Stage,
    /// Selects the dropout seed. It does not depend on fusion.
    pub seed_index: usize,
    /// The indices of the parameters that it reads.
    pub parameters: Vec<usize>,
    /// The index of the embedding cache that it reads.
    pub cache: Option<usize>,
}

/// One thread's operators, with their latest outputs and gradients.
pub(crate) struct Executor {
    /// In topological order. The next four fields have an entry for each.
    steps: Vec<Step>,
    outputs: Vec<Ragged>,
    /// `None` stands for zero.
    gradients: Vec<Option<AlignedBuffer>>,
    is_selected: Vec<bool>,
    needs_gradient: Vec<bool>,
    /// A stack, so that the buffers that are reused are still in the cache.
    free_buffers: Vec<AlignedBuffer>,
    pass_token_count: usize,
}

impl Executor {
    pub fn new(steps: Vec<Step>) -> Self {
        Self {
            outputs: steps.iter().map(|_| Ragged::default()).collect(),
            gradients: steps.iter().map(|_| None).collect(),
            is_selected: vec![false; steps.len()],
            needs_gradient: vec![false; steps.len()],
            free_buffers: Vec::new(),
            pass_token_count: PASS_TOKEN_COUNT,
            steps,
        }
    }

    /// Restricts later passes to the steps that `outputs` depend on. Backward passes then reach only the steps for
    /// which `is_gradient_source` holds. An output that depends on none is not selected if `requires_gradient`.
    pub fn select_steps(
        &mut self,
        outputs: impl Iterator<Item = usize>,
        requires_gradient: bool,
        is_gradient_source: impl Fn(&Step) -> bool,
    ) {
        for (index, step) in self.steps.iter().enumerate() {
            self.needs_gradient[index] =
                is_gradient_source(step) || step.inputs.iter().any(|&input| self.needs_gradient[input]);
        }
        self.is_selected.fill(false);
        for output in outputs {
            self.is_selected[output] = self.needs_gradient[output] || !requires_gradient;
        }
        self.pass_token_count = PASS_TOKEN_COUNT;
        for (index, step) in self.steps.iter().enumerate().rev() {
            if !self.is_selected[index] {
                self.needs_gradient[index] = false;
                continue;
            }
            step.inputs.iter().for_each(|&input| self.is_selected[input] = true);
            if matches!(&step.operation, Operation::Layer(operator) if operator.prefers_large_passes()) {
                self.pass_token_count = LARGE_PASS_TOKEN_COUNT;
            }
        }
    }

    pub fn is_selected(&self, step: usize) -> bool {
        self.is_selected[step]
    }

    /// Whether a selected step reads this embedding cache.
    pub fn reads_cache(&self, cache: usize) -> bool {
        self.steps
            .iter()
            .zip(&self.is_selected)
            .any(|(step, &is_selected)| is_selected && step.cache == Some(cache))
    }

    /// Whether a backward pass can reach this embedding cache.
    pub fn backpropagates_to_cache(&self, cache: usize) -> bool {
        self.steps
            .iter()
            .zip(&self.needs_gradient)
            .any(|(step, &is_needed)| is_needed && step.cache == Some(cache))
    }

    /// Splits `texts` into the ranges that one pass takes.
    pub fn split_into_passes<'a>(
        &self,
        texts: &'a [&'a [u32]],
    ) -> impl Iterator<Item = Range<usize>> + use<'a> {
        split_batch(texts, self.pass_token_count)
    }

    fn selected_operators(&mut self) -> impl Iterator<Item = &mut Box<dyn Operator>> {
        self.steps.iter_mut().zip(&self.is_selected).filter_map(|(step, is_selected)| {
            match &mut step.operation {
                Operation::Layer(operator) if *is_selected => Some(operator),
                _ => None,
            }
        })
    }

    /// Enqueues what the first of `later_texts`, which follow those of this pass, will read.
    pub fn enqueue_prefetches(
        &mut self,
        context: &ForwardContext,
        later_texts: &[&[u32]],
        queue: &mut PrefetchQueue,
    ) {
        let Some(next_pass) = split_batch(later_texts, PASS_TOKEN_COUNT).next() else { return };
        if later_texts[0].len() <= CHUNK_TOKEN_COUNT {
            let context = ForwardContext { texts: &later_texts[next_pass], ..*context };
            self.selected_operators().for_each(|operator| operator.enqueue_prefetches(&context, queue));
        }
    }

    pub fn forward(&mut self, context: &ForwardContext, scope: Scope) {
        let no_input = Ragged::default();
        for (index, step) in self.steps.iter_mut().enumerate() {
            if !self.is_selected[index] || !scope.includes(step.stage) {
                continue;
            }
            let (earlier, rest) = self.outputs.split_at_mut(index);
            match &mut step.operation {
                Operation::Layer(operator) => {
                    let x = step.inputs.first().map_or(&no_input, |&input| &earlier[input]);
                    operator.forward(&context.derive_seed(step.seed_index), x, &mut rest[0]);
                }
                Operation::Concat => concatenate_features(earlier, &step.inputs, &mut rest[0]),
            }
        }
    }

    /// Returns the outputs of `steps`, concatenated by feature in `scratch` if there are several.
    pub fn join_outputs<'a>(&'a self, steps: &[usize], scratch: &'a mut Ragged) -> &'a Ragged {
        if let [step] = steps {
            return &self.outputs[*step];
        }
        concatenate_features(&self.outputs, steps, scratch);
        scratch
    }

    /// Returns a step's output, and the gradient to add to before [`Executor::backward`].
    pub fn get_output_and_gradient(&mut self, step: usize) -> (&Ragged, &mut [f32]) {
        let output = &self.outputs[step];
        let gradient = self.gradients[step].get_or_insert_with(|| {
            let mut buffer = self.free_buffers.pop().unwrap_or_default();
            buffer.resize_zeroed(output.values.len());
            buffer
        });
        (output, gradient)
    }

    /// Consumes the gradients of the steps in `scope`. Under [`Scope::PerChunk`], the gradients of reductions are
    /// kept for the next chunk, until [`Executor::clear_gradients`].
    pub fn backward(&mut self, context: &ForwardContext, scope: Scope, sink: &mut GradientSink) {
        let no_input = Ragged::default();
        let Self { steps, outputs, gradients, needs_gradient, free_buffers, .. } = self;
        for (index, step) in steps.iter_mut().enumerate().rev() {
            if !scope.includes(step.stage) {
                continue;
            }
            let Some(mut dy) = gradients[index].take() else { continue };
            let y = &outputs[index];
            match &mut step.operation {
                _ if !needs_gradient[index] => {}
                Operation::Layer(operator) => {
                    let context = context.derive_seed(step.seed_index);
                    if let Some(&input) = step.inputs.first() {
                        let x = &outputs[input];
                        let mut dx = free_buffers.pop().unwrap_or_default();
                        operator.backward(
                            &context,
                            BackwardBuffers { x, y, dy: &mut dy, dx: dx.resize(x.values.len()) },
                            sink,
                        );
                        accumulate_gradient(&mut gradients[input], dx, free_buffers);
                    } else {
                        operator.backward(
                            &context,
                            BackwardBuffers { x: &no_input, y, dy: &mut dy, dx: &mut [] },
                            sink,
                        );
                    }
                }
                Operation::Concat => {
                    let mut column = 0;
                    for &input in &step.inputs {
                        let x = &outputs[input];
                        let mut dx = free_buffers.pop().unwrap_or_default();
                        for (dx, dy) in
                            dx.resize(x.values.len()).chunks_exact_mut(x.width).zip(dy.chunks_exact(y.width))
                        {
                            dx.copy_from_slice(&dy[column..][..x.width]);
                        }
                        accumulate_gradient(&mut gradients[input], dx, free_buffers);
                        column += x.width;
                    }
                }
            }
            if matches!(scope, Scope::PerChunk) && step.stage == Stage::Reduction {
                gradients[index] = Some(dy);
            } else {
                free_buffers.push(dy);
            }
        }
    }

    pub fn clear_gradients(&mut self) {
        self.free_buffers.extend(self.gradients.iter_mut().filter_map(Option::take));
    }

    /// Completes the parameters' gradients after a batch's last backward pass.
    pub fn flush_gradients(&mut self, context: &ForwardContext, sink: &mut GradientSink) {
        self.selected_operators().for_each(|operator| operator.flush_gradients(context, sink));
    }
}

fn accumulate_gradient(
    total: &mut Option<AlignedBuffer>,
    term: AlignedBuffer,
    free_buffers: &mut Vec<AlignedBuffer>,
) {
    match total {
        Some(total) => {
            vector::add_scaled(total, 1.0, &term);
            free_buffers.push(term);
        }
        None => *total = Some(term),
    }
}

/// Concatenates the listed `outputs`, which have the same rows, by feature.
fn concatenate_features(outputs: &[Ragged], inputs: &[usize], y: &mut Ragged) {
    y.reshape(inputs.iter().map(|&input| outputs[input].width).sum(), outputs[inputs[0]].lengths());
    let mut column = 0;
    for x in inputs.iter().map(|&input| &outputs[input]) {
        for (joined, features) in y.values.chunks_exact_mut(y.width).zip(x.values.chunks_exact(x.width)) {
            joined[column..][..x.width].copy_from_slice(features);
        }
        column += x.width;
    }
}
