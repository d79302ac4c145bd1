//! One thread's work on an embedding cache: the products of its tokens with the filters, and their gradients.

use super::layout::CacheLayout;
use super::row_gradients::SparseRowGradients;
use crate::buffer::{AlignedBuffer, row_range};
use crate::kernels::epilogue::Epilogue;
use crate::kernels::lhs::PackedLhs;
use crate::kernels::matmul::{OuterProduct, multiply};
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::projection::scatter_add_rows;
use crate::kernels::rhs::PackedRhs;
use crate::kernels::table::TableSliceMut;
use crate::kernels::vector;
use crate::parameter::{Gradient, GradientRow, Parameter};
use crate::runtime::weights::{Cached, Weights};

/// Tokens multiplied at a time, so that their products stay in the cache.
const BLOCK_TOKEN_COUNT: usize = 96;

/// The tokens of one shard, which are sorted and have consecutive slots.
#[derive(Clone, Copy)]
pub(super) struct ShardTokens<'a> {
    pub token_ids: &'a [u32],
    pub first_slot: u32,
}

/// Reads embedding vectors, with their adversarial perturbation.
#[derive(Default)]
struct VectorReader {
    /// The gradient from the last adversarial probe.
    direction: Gradient,
    /// The factor at which `direction` is added to the vectors.
    perturbation_scale: Option<f32>,
    vectors: AlignedBuffer,
}

impl VectorReader {
    /// Copies the vectors of the sorted `token_ids` to `self.vectors`.
    fn read_vectors(&mut self, embedding: &Parameter, token_ids: &[u32]) {
        let view = embedding.view();
        let dim = embedding.width();
        let vectors = self.vectors.resize(token_ids.len() * dim);
        for (&token_id, vector) in token_ids.iter().zip(vectors.chunks_exact_mut(dim)) {
            view.read_row(token_id as usize, vector);
        }
        let Some(scale) = self.perturbation_scale else { return };
        let first = self.direction.rows.partition_point(|row| row.table_row < token_ids[0]);
        let mut rows = self.direction.rows[first..].iter().peekable();
        for (&token_id, vector) in token_ids.iter().zip(vectors.chunks_exact_mut(dim)) {
            while let Some(row) = rows.next_if(|row| row.table_row <= token_id) {
                if row.table_row == token_id {
                    vector::add_scaled(
                        vector,
                        scale,
                        &self.direction.values[row_range(row.value_row as usize, dim)],
                    );
                }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct ProjectionShard {
    /// The packed filters of each projection.
    forward_weights: Vec<Cached<PackedRhs>>,
    backward_weights: Vec<Cached<PackedRhs>>,
    reader: VectorReader,
    /// The squared norm of the last adversarial probe's gradient.
    pub squared_probe_norm: f32,
    products: AlignedBuffer,
    /// The slots that have a gradient, and their tokens.
    active_slots: Vec<u32>,
    active_token_ids: Vec<u32>,
    row_pairs: Vec<[u32; 2]>,
    lhs: PackedLhs,
    outer_product: OuterProduct,
}

fn enqueue_vectors(embedding: &Parameter, token_ids: &[u32], queue: &mut PrefetchQueue) {
    let (bytes, row_size) = embedding.view().get_bytes(embedding.width());
    queue.enqueue_rows(bytes, row_size, token_ids);
}

impl ProjectionShard {
    pub fn new(layout: &CacheLayout) -> Self {
        let create_caches = || layout.projections.iter().map(|_| Cached::default()).collect();
        Self { forward_weights: create_caches(), backward_weights: create_caches(), ..Self::default() }
    }

    /// Writes the slots of the sorted `token_ids` to `tables`, which has one slice for each projection.
    pub fn fill_slots(
        &mut self,
        layout: &CacheLayout,
        weights: &Weights,
        token_ids: &[u32],
        perturbation_scale: Option<f32>,
        tables: &mut [TableSliceMut],
    ) {
        let embedding = &weights.parameters[layout.vectors];
        self.reader.perturbation_scale = perturbation_scale;
        let mut later_blocks = token_ids.chunks(BLOCK_TOKEN_COUNT).skip(1);
        for token_ids in token_ids.chunks(BLOCK_TOKEN_COUNT) {
            self.reader.read_vectors(embedding, token_ids);
            let vectors = &self.reader.vectors;
            self.lhs.pack_rows(weights.precision, vectors, embedding.width());
            let mut next_block = later_blocks.next();
            for ((projection, table), packed) in
                layout.projections.iter().zip(&mut *tables).zip(&mut self.forward_weights)
            {
                let value_count = token_ids.len() * projection.slot_size();
                let mut output = table.split_off(value_count);
                let Some(filters) = projection.filters else {
                    output.write_values(vectors);
                    continue;
                };
                PrefetchQueue::refill(|queue| {
                    output.enqueue_write(queue);
                    enqueue_vectors(embedding, next_block.take().unwrap_or_default(), queue);
                });
                let rhs = packed.get_or_update(weights, |rhs| {
                    let values = weights.get_values(filters.weight);
                    rhs.pack_transposed(
                        weights.precision,
                        values,
                        projection.slot_size(),
                        filters.input_width,
                    );
                });
                let rows = 0..token_ids.len();
                if let TableSliceMut::F32(output) = output {
                    multiply(&mut self.lhs, rows, rhs, Epilogue::Store, output);
                } else {
                    multiply(&mut self.lhs, rows, rhs, Epilogue::Store, self.products.resize(value_count));
                    output.write_values(&self.products);
                }
            }
        }
    }

    /// Computes the gradients of this shard's tokens, and adds their part to the filters' gradients.
    /// `row_gradients` is `[thread][projection]`. A probe only records the direction of the perturbation.
    pub fn backward(
        &mut self,
        layout: &CacheLayout,
        weights: &Weights,
        tokens: ShardTokens,
        is_probe: bool,
        row_gradients: &[&[SparseRowGradients]],
        gradients: &mut [Gradient],
    ) {
        let precision = weights.precision;
        let embedding = &weights.parameters[layout.vectors];
        let dim = embedding.width();
        self.find_active_slots(tokens, row_gradients);

        let mut gradient = std::mem::take(&mut gradients[layout.vectors]);
        if is_probe || embedding.is_trainable() {
            let rows = self.active_token_ids.iter().zip(0..);
            gradient.rows.extend(rows.map(|(&table_row, value_row)| GradientRow { table_row, value_row }));
        }
        let mut d_vector_blocks =
            gradient.values.resize(gradient.rows.len() * dim).chunks_mut(BLOCK_TOKEN_COUNT * dim);
        let blocks =
            self.active_slots.chunks(BLOCK_TOKEN_COUNT).zip(self.active_token_ids.chunks(BLOCK_TOKEN_COUNT));
        for (slots, token_ids) in blocks {
            let mut d_vectors = d_vector_blocks.next();
            let mut has_read_vectors = false;
            for (index, (projection, packed)) in
                layout.projections.iter().zip(&mut self.backward_weights).enumerate()
            {
                let d_products = self.products.resize_zeroed(slots.len() * projection.slot_size());
                for thread in row_gradients {
                    thread[index].list_row_pairs(slots, &mut self.row_pairs);
                    scatter_add_rows(
                        &self.row_pairs,
                        projection.width,
                        thread[index].rows.as_slice(),
                        d_products,
                    );
                }
                let Some(filters) = projection.filters else {
                    match &mut d_vectors {
                        Some(d_vectors) if index == 0 => d_vectors.copy_from_slice(d_products),
                        Some(d_vectors) => vector::add_scaled(d_vectors, 1.0, d_products),
                        None => {}
                    }
                    continue;
                };
                let trains_filters = !is_probe && weights.parameters[filters.weight].is_trainable();
                if trains_filters && !has_read_vectors {
                    PrefetchQueue::refill(|queue| enqueue_vectors(embedding, token_ids, queue));
                }
                if let Some(d_vectors) = &mut d_vectors {
                    let rhs = packed.get_or_update(weights, |rhs| {
                        rhs.pack(precision, weights.get_values(filters.weight), dim)
                    });
                    self.lhs.pack_rows(precision, d_products, projection.slot_size());
                    let epilogue = if index == 0 { Epilogue::Store } else { Epilogue::Add };
                    multiply(&mut self.lhs, 0..slots.len(), rhs, epilogue, d_vectors);
                }
                if trains_filters {
                    if !std::mem::replace(&mut has_read_vectors, true) {
                        self.reader.read_vectors(embedding, token_ids);
                    }
                    let d_filters = &mut gradients[filters.weight].values;
                    self.outer_product.accumulate(
                        precision,
                        d_products,
                        projection.slot_size(),
                        &self.reader.vectors,
                        d_filters,
                    );
                }
            }
        }
        if is_probe {
            self.squared_probe_norm = vector::dot(&gradient.values, &gradient.values);
            std::mem::swap(&mut self.reader.direction, &mut gradient);
        }
        gradients[layout.vectors] = gradient;
    }

    fn find_active_slots(&mut self, tokens: ShardTokens, row_gradients: &[&[SparseRowGradients]]) {
        self.active_slots.clear();
        self.active_token_ids.clear();
        for (&token_id, slot) in tokens.token_ids.iter().zip(tokens.first_slot..) {
            let read_count: usize =
                row_gradients.iter().copied().flatten().map(|rows| rows.get_positions(slot).len()).sum();
            if read_count > 0 {
                self.active_slots.push(slot);
                self.active_token_ids.push(token_id);
            }
        }
    }
}
