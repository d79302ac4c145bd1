//! One step's work on a range of one parameter's rows.

use std::ops::Range;

use super::state::ParameterState;
use crate::buffer::{row_range, rows_range};
use crate::kernels::memory::prefetch;
use crate::kernels::update::{UpdateRule, apply_update};
use crate::kernels::vector;
use crate::parameter::{Gradient, Parameter};
use crate::spec::shape::ParameterKind;

/// Elements of a dense parameter in one task.
const DENSE_TASK_SIZE: usize = 16 << 10;
/// Elements of a dense parameter whose gradient is summed over the threads at a time.
const DENSE_BLOCK_SIZE: usize = 1024;
/// How many table rows ahead an update prefetches.
const PREFETCH_DISTANCE: usize = 3;
/// An accumulated decay below this is zero, so that a decayed moment is never subnormal.
const MIN_ACCUMULATED_DECAY: f32 = 1e-12;

/// One thread's gradient for one n-gram bucket.
#[derive(Clone, Copy)]
struct BucketGradient {
    table_row: u32,
    thread: u32,
    value_row: u32,
}

/// A range of rows that no other task touches. The rows of a dense parameter are its elements.
pub(super) struct UpdateTask<'a> {
    pub kind: ParameterKind,
    pub rate: f32,
    width: usize,
    rows: Range<usize>,
    /// Each thread's gradient of the whole parameter.
    gradients: &'a [&'a Gradient],
    weights: &'a mut [f32],
    first_moments: Option<&'a mut [f32]>,
    second_moments: Option<&'a mut [f32]>,
    last_update_steps: Option<&'a mut [u32]>,
    element_rates: Option<&'a [f32]>,
    /// For an n-gram embedding: the gradients of `rows`, once they are sorted.
    bucket_gradients: Option<Vec<BucketGradient>>,
}

/// Splits a parameter into tasks of about equal work.
pub(super) fn split_into_tasks<'a>(
    parameter: &'a mut Parameter,
    state: &'a mut ParameterState,
    gradients: &'a [&'a Gradient],
    tasks: &mut Vec<UpdateTask<'a>>,
) {
    fn take_front<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
        rest.split_off_mut(..count).expect("tasks partition the parameter")
    }
    let kind = parameter.kind;
    let rate = parameter.rate;
    let width = if parameter.is_table() { parameter.width() } else { 1 };
    let mut weights = parameter.values_mut();
    let row_count = weights.len() / width;
    let mut first_moments = state.first_moments.as_deref_mut();
    let mut second_moments = state.second_moments.as_deref_mut();
    let mut last_update_steps = state.last_update_steps.as_deref_mut();
    // The rows of an embedding are assigned to threads round-robin, so one thread's are a sample of all.
    let sample = &gradients[0].rows;
    let task_count = match kind {
        ParameterKind::Embedding => (8 * gradients.len()).min(sample.len()).max(1),
        ParameterKind::NgramWeights | ParameterKind::NgramEmbedding => gradients.len(),
        ParameterKind::Weights | ParameterKind::Bias => row_count.div_ceil(DENSE_TASK_SIZE),
    };
    let mut start = 0;
    for task_number in 1..=task_count {
        let end = match kind {
            _ if task_number == task_count => row_count,
            ParameterKind::Embedding => sample[task_number * sample.len() / task_count].table_row as usize,
            ParameterKind::NgramWeights | ParameterKind::NgramEmbedding => {
                task_number * row_count / task_count
            }
            ParameterKind::Weights | ParameterKind::Bias => task_number * DENSE_TASK_SIZE,
        };
        let elements = rows_range(&(start..end), width);
        tasks.push(UpdateTask {
            kind,
            rate,
            width,
            rows: start..end,
            gradients,
            weights: take_front(&mut weights, elements.len()),
            first_moments: first_moments.as_mut().map(|rest| take_front(rest, elements.len())),
            second_moments: second_moments.as_mut().map(|rest| take_front(rest, elements.len())),
            last_update_steps: last_update_steps.as_mut().map(|rest| take_front(rest, end - start)),
            element_rates: state.element_rates.as_deref().map(|rates| &rates[elements]),
            bucket_gradients: None,
        });
        start = end;
    }
}

impl UpdateTask<'_> {
    /// Calls `visit(task, first_row, gradient, upcoming_row)` for each run of rows that has a gradient, summed over
    /// the threads. `upcoming_row` is a table row that a later call will get. Rows are relative to the task.
    fn visit_gradients(&mut self, mut visit: impl FnMut(&mut Self, usize, &[f32], Option<usize>)) {
        let width = self.width;
        let rows = self.rows.clone();
        let gradients = self.gradients;
        match self.kind {
            ParameterKind::Weights | ParameterKind::Bias => {
                let mut block = [0.0; DENSE_BLOCK_SIZE];
                for start in rows.clone().step_by(DENSE_BLOCK_SIZE) {
                    let sum = &mut block[..(rows.end - start).min(DENSE_BLOCK_SIZE)];
                    sum.fill(0.0);
                    for gradient in gradients {
                        vector::add_scaled(sum, 1.0, &gradient.values[start..][..sum.len()]);
                    }
                    visit(self, start - rows.start, sum, None);
                }
            }
            ParameterKind::Embedding => {
                for gradient in gradients {
                    let [first, end] = [rows.start, rows.end]
                        .map(|bound| gradient.rows.partition_point(|row| (row.table_row as usize) < bound));
                    let own_rows = &gradient.rows[first..end];
                    for (index, row) in own_rows.iter().enumerate() {
                        let upcoming_row = own_rows
                            .get(index + PREFETCH_DISTANCE)
                            .map(|row| row.table_row as usize - rows.start);
                        let values = &gradient.values[row_range(row.value_row as usize, width)];
                        visit(self, row.table_row as usize - rows.start, values, upcoming_row);
                    }
                }
            }
            ParameterKind::NgramWeights | ParameterKind::NgramEmbedding => {
                let sorted = self.bucket_gradients.take().unwrap_or_else(|| self.sort_bucket_gradients());
                let get_buckets = || sorted.chunk_by(|a, b| a.table_row == b.table_row);
                // These rows are narrow, so the same latency takes more of them.
                let mut upcoming_buckets = get_buckets().skip(4 * PREFETCH_DISTANCE);
                let mut sum = vec![0.0; width];
                for terms in get_buckets() {
                    let get_values = |term: &BucketGradient| {
                        &gradients[term.thread as usize].values[row_range(term.value_row as usize, width)]
                    };
                    let mut values = get_values(&terms[0]);
                    if terms.len() > 1 {
                        sum.copy_from_slice(values);
                        terms[1..]
                            .iter()
                            .for_each(|term| vector::add_scaled(&mut sum, 1.0, get_values(term)));
                        values = &sum;
                    }
                    let upcoming_row =
                        upcoming_buckets.next().map(|terms| terms[0].table_row as usize - rows.start);
                    visit(self, terms[0].table_row as usize - rows.start, values, upcoming_row);
                }
                self.bucket_gradients = Some(sorted);
            }
        }
    }

    fn sort_bucket_gradients(&self) -> Vec<BucketGradient> {
        let mut terms = Vec::new();
        for (gradient, thread) in self.gradients.iter().zip(0..) {
            let own_rows = gradient.rows.iter().filter(|row| self.rows.contains(&(row.table_row as usize)));
            terms.extend(own_rows.map(|row| BucketGradient {
                table_row: row.table_row,
                thread,
                value_row: row.value_row,
            }));
        }
        terms.sort_unstable_by_key(|term| term.table_row);
        terms
    }

    /// The squared norm of the gradient that counts for clipping.
    pub fn compute_squared_norm(&mut self) -> f32 {
        let mut total = 0.0;
        if self.kind != ParameterKind::NgramWeights {
            self.visit_gradients(|_, _, gradient, _| total += vector::dot(gradient, gradient));
        }
        total
    }

    pub fn update_weights(&mut self, mut rule: UpdateRule, step: u32) {
        self.visit_gradients(|task, first_row, gradient, upcoming_row| {
            if let Some(row) = upcoming_row {
                let buffers =
                    [Some(&*task.weights), task.first_moments.as_deref(), task.second_moments.as_deref()];
                buffers
                    .into_iter()
                    .flatten()
                    .for_each(|buffer| prefetch(&buffer[row_range(row, task.width)]));
            }
            if let Some(last_update_steps) = &mut task.last_update_steps {
                let elapsed_steps = step - std::mem::replace(&mut last_update_steps[first_row], step);
                let decay = rule.second_moment_decay.powi(elapsed_steps.min(512) as i32);
                rule.accumulated_decay = if decay < MIN_ACCUMULATED_DECAY { 0.0 } else { decay };
            }
            let range = first_row * task.width..first_row * task.width + gradient.len();
            let first_moments = task.first_moments.as_mut().map(|moments| &mut moments[range.clone()]);
            let second_moments = task.second_moments.as_mut().map(|moments| &mut moments[range.clone()]);
            apply_update(&rule, gradient, &mut task.weights[range], first_moments, second_moments);
        });
    }

    /// SGD is linear in the gradient, so each text's term is applied without summing by bucket.
    pub fn update_ngram_weights(&mut self, rate_multiplier: f32) {
        const BLOCK_SIZE: usize = 256;
        let rate = self.rate * rate_multiplier;
        let width = self.width;
        for gradient in self.gradients {
            for block in gradient.rows.chunks(BLOCK_SIZE) {
                // This task's rows are selected without a branch, and prefetched before any is updated.
                let mut own_rows = [(0, 0); BLOCK_SIZE];
                let mut count = 0;
                for row in block {
                    own_rows[count] =
                        ((row.table_row as usize).wrapping_sub(self.rows.start), row.value_row as usize);
                    count += usize::from(own_rows[count].0 < self.rows.len());
                }
                for &(row, _) in &own_rows[..count] {
                    prefetch(&self.weights[row_range(row, width)]);
                    if let Some(rates) = self.element_rates {
                        prefetch(&rates[row_range(row, width)]);
                    }
                }
                for &(row, value_row) in &own_rows[..count] {
                    let terms = self.weights[row_range(row, width)]
                        .iter_mut()
                        .zip(&gradient.values[row_range(value_row, width)]);
                    match self.element_rates {
                        Some(rates) => terms.zip(&rates[row_range(row, width)]).for_each(
                            |((weight, gradient), element_rate)| *weight -= rate * element_rate * gradient,
                        ),
                        None => terms.for_each(|(weight, gradient)| *weight -= rate * gradient),
                    }
                }
            }
        }
    }
}
