//! The tables of one embedding, and the assignment of tokens to their slots.

use std::ops::Range;

use rayon::prelude::*;

use super::layout::CacheLayout;
use super::row_gradients::SparseRowGradients;
use super::shard::{ProjectionShard, ShardTokens};
use crate::buffer::AlignedBuffer;
use crate::kernels::projection::scatter_add_rows;
use crate::kernels::table::TableBuffer;
use crate::parameter::Gradient;
use crate::runtime::weights::{CacheVersion, Weights};

/// The default size, in 32-bit words, above which a cache is cleared. It bounds a thread's memory.
pub(crate) const MAX_CACHE_WORD_COUNT: usize = 16 << 20;

pub(crate) struct EmbeddingProjectionCache {
    pub layout: CacheLayout,
    version: CacheVersion,
    /// Slot 0 is the zero vector, and also marks a token that has no slot yet.
    slot_of_token: Vec<u32>,
    /// The token of each slot from 1.
    token_ids: Vec<u32>,
    /// One for each projection.
    tables: Vec<TableBuffer>,
    shards: Vec<ProjectionShard>,
    /// Each shard's range of the most recently added `token_ids`. Each range is sorted.
    shard_ranges: Vec<Range<usize>>,
    /// For each projection: the mean slot of `baseline_token_ids`, `[tap][width]`.
    baselines: Vec<AlignedBuffer>,
    baseline_token_ids: Vec<u32>,
    baseline_version: CacheVersion,
}

impl EmbeddingProjectionCache {
    pub fn new(layout: CacheLayout, shard_count: usize) -> Self {
        Self {
            version: CacheVersion::default(),
            slot_of_token: Vec::new(),
            token_ids: Vec::new(),
            tables: layout.projections.iter().map(|_| TableBuffer::default()).collect(),
            shards: (0..shard_count).map(|_| ProjectionShard::new(&layout)).collect(),
            shard_ranges: Vec::new(),
            baselines: layout.projections.iter().map(|_| AlignedBuffer::default()).collect(),
            baseline_token_ids: Vec::new(),
            baseline_version: CacheVersion::default(),
            layout,
        }
    }

    pub fn slot_of_token(&self) -> &[u32] {
        &self.slot_of_token
    }

    /// The number of slots, including slot 0.
    pub fn slot_count(&self) -> usize {
        self.token_ids.len() + 1
    }

    pub fn get_table(&self, projection: usize) -> &TableBuffer {
        &self.tables[projection]
    }

    pub fn get_baseline(&self, projection: usize) -> &[f32] {
        &self.baselines[projection]
    }

    /// Gives every token of `texts` a filled slot. The cache is cleared first if it is stale, or larger than
    /// `max_word_count`.
    pub fn add_tokens(&mut self, weights: &Weights, texts: &[&[u32]], max_word_count: usize) {
        let word_count: usize = self.tables.iter().map(TableBuffer::word_count).sum();
        if self.version.update_if_stale(weights) || word_count > max_word_count {
            self.clear(weights);
        }
        self.assign_slots(texts);
        self.fill_slots(weights, None);
    }

    /// Sets the baseline of explanations to the mean vector of `token_ids`.
    pub fn set_baseline(&mut self, weights: &Weights, token_ids: &[u32]) {
        if !self.baseline_version.update_if_stale(weights) && self.baseline_token_ids == token_ids {
            return;
        }
        self.baseline_token_ids = token_ids.into();
        self.add_tokens(weights, &[token_ids], MAX_CACHE_WORD_COUNT);
        let row_pairs: Vec<_> =
            token_ids.iter().map(|&token_id| [self.slot_of_token[token_id as usize], 0]).collect();
        for ((baseline, table), projection) in
            self.baselines.iter_mut().zip(&self.tables).zip(&self.layout.projections)
        {
            let baseline = baseline.resize_zeroed(projection.slot_size());
            scatter_add_rows(&row_pairs, projection.slot_size(), table.as_slice(), baseline);
            baseline.iter_mut().for_each(|sum| *sum /= token_ids.len().max(1) as f32);
        }
    }

    /// Refills the slots with each vector moved along the gradient of the last probe, over `text_count` texts.
    pub fn apply_adversarial_perturbation(&mut self, weights: &Weights, text_count: usize) {
        let squared_norm: f32 = self.shards.iter().map(|shard| shard.squared_probe_norm).sum();
        let scale = self.layout.adversarial_norm * (text_count as f32 / squared_norm.max(1e-20)).sqrt();
        self.fill_slots(weights, Some(scale));
    }

    /// Computes the gradients of the vectors and filters from `row_gradients`, `[thread][projection]`. Each shard
    /// writes to its own entry of `gradients`, `[shard][parameter]`.
    pub fn backward(
        &mut self,
        weights: &Weights,
        is_probe: bool,
        row_gradients: &[&[SparseRowGradients]],
        gradients: &mut [Vec<Gradient>],
    ) {
        (&mut self.shards, &self.shard_ranges, gradients).into_par_iter().for_each(
            |(shard, range, gradients)| {
                let tokens = ShardTokens {
                    token_ids: &self.token_ids[range.clone()],
                    first_slot: range.start as u32 + 1,
                };
                shard.backward(&self.layout, weights, tokens, is_probe, row_gradients, gradients);
            },
        );
    }

    fn clear(&mut self, weights: &Weights) {
        let vocabulary_size = weights.parameters[self.layout.vectors].shape[0];
        if self.slot_of_token.is_empty() {
            self.slot_of_token = vec![0; vocabulary_size];
        }
        self.token_ids.drain(..).for_each(|token_id| self.slot_of_token[token_id as usize] = 0);
        for (table, projection) in self.tables.iter_mut().zip(&self.layout.projections) {
            table.reset(projection.select_format(weights.precision), projection.slot_size());
            table.reserve_rows(vocabulary_size + 1, MAX_CACHE_WORD_COUNT + MAX_CACHE_WORD_COUNT / 8);
        }
    }

    fn assign_slots(&mut self, texts: &[&[u32]]) {
        const PENDING: u32 = u32::MAX;
        let known_count = self.token_ids.len();
        let slot_of_token = &mut self.slot_of_token[..];
        for text in texts {
            for &token_id in *text {
                if slot_of_token[token_id as usize] == 0 {
                    slot_of_token[token_id as usize] = PENDING;
                    self.token_ids.push(token_id);
                }
            }
        }
        let mut new_token_ids = self.token_ids.split_off(known_count);
        new_token_ids.sort_unstable();
        // Round-robin assignment balances the shards even if token ids are sorted by frequency.
        self.shard_ranges.clear();
        for shard in 0..self.shards.len() {
            let start = self.token_ids.len();
            self.token_ids.extend(new_token_ids.iter().skip(shard).step_by(self.shards.len()));
            self.shard_ranges.push(start..self.token_ids.len());
        }
        for (&token_id, slot) in self.token_ids[known_count..].iter().zip(known_count as u32 + 1..) {
            slot_of_token[token_id as usize] = slot;
        }
    }

    /// Fills the slots of the most recently added tokens.
    fn fill_slots(&mut self, weights: &Weights, perturbation_scale: Option<f32>) {
        let Self { layout, token_ids, tables, shards, shard_ranges, .. } = self;
        let first_slot = shard_ranges[0].start + 1;
        let slot_count = token_ids.len() + 1;
        if first_slot == slot_count {
            return;
        }
        let mut remaining: Vec<_> =
            tables.iter_mut().map(|table| table.resize_rows(first_slot, slot_count)).collect();
        if let [shard] = &mut shards[..] {
            return shard.fill_slots(
                layout,
                weights,
                &token_ids[first_slot - 1..],
                perturbation_scale,
                &mut remaining,
            );
        }
        let split_tables = |range: &Range<usize>| -> Vec<_> {
            let tables = remaining.iter_mut().zip(&layout.projections);
            tables.map(|(table, projection)| table.split_off(range.len() * projection.slot_size())).collect()
        };
        let shard_tables: Vec<_> = shard_ranges.iter().map(split_tables).collect();
        (shards, &*shard_ranges, shard_tables).into_par_iter().for_each(|(shard, range, mut tables)| {
            shard.fill_slots(layout, weights, &token_ids[range.clone()], perturbation_scale, &mut tables);
        });
    }
}
