//! Projects logits to fewer dimensions, so that a model's tables stop growing with its classes.

use reelsense_nn::linear::{add_matrix_vector_product, add_outer_product, gather_rows};

/// The most weights that a table has for one word or n-gram.
const MAX_RANK: usize = 256;
const ITERATION_COUNT: usize = 3;

/// The width of the tables for logits of `column_count` columns.
pub(super) fn compute_rank(column_count: usize) -> usize {
    // An `ngrams` layer of width 2 has weights for one column only.
    if column_count == 2 { 3 } else { column_count.min(MAX_RANK) }
}

/// A linear map from `column_count` logits to `rank` values, which its transpose approximately inverts.
pub(super) struct Projection {
    pub column_count: usize,
    pub rank: usize,
    /// `[rank][column]`.
    basis: Vec<f32>,
}

impl Projection {
    /// Where the rank is less than the column count, projects to the principal subspace of `logits`, `[row][column]`.
    pub fn new(column_count: usize, logits: &[f32], seed: u64) -> Self {
        let rank = compute_rank(column_count);
        let mut basis = vec![0.0; rank * column_count];
        if rank >= column_count {
            basis.iter_mut().step_by(column_count + 1).take(column_count).for_each(|value| *value = 1.0);
            return Self { column_count, rank, basis };
        }
        // The identity keeps the matrix of full rank, however few the rows.
        let mut covariance = vec![0.0; column_count * column_count];
        covariance.iter_mut().step_by(column_count + 1).for_each(|value| *value = 1.0);
        logits.chunks_exact(column_count).for_each(|row| add_outer_product(&mut covariance, row, row));
        let mut rng = fastrand::Rng::with_seed(seed);
        basis.fill_with(|| rng.f32() - 0.5);
        for _ in 0..ITERATION_COUNT {
            let previous = std::mem::take(&mut basis);
            for direction in previous.chunks_exact(column_count) {
                let mut product = vec![0.0; column_count];
                add_matrix_vector_product(&covariance, direction, &mut product);
                append_orthonormalized(&mut basis, product);
            }
        }
        Self { column_count, rank, basis }
    }

    pub fn is_identity(&self) -> bool {
        self.rank == self.column_count
    }

    /// Adds the projection of the first `column_count` of `logits` to `sums`.
    pub fn add_projected(&self, logits: &[f32], sums: &mut [f32]) {
        if self.is_identity() {
            sums.iter_mut().zip(logits).for_each(|(sum, logit)| *sum += logit);
        } else {
            add_matrix_vector_product(&self.basis, &logits[..self.column_count], sums);
        }
    }

    /// Projects `weights`, `[column][feature]`, to `[rank][feature]`.
    pub fn project_rows(&self, weights: &[f32]) -> Vec<f32> {
        let width = weights.len() / self.column_count;
        let mut projected = vec![0.0; self.rank * width];
        for (sums, direction) in
            projected.chunks_exact_mut(width).zip(self.basis.chunks_exact(self.column_count))
        {
            let entries: Vec<(u32, f32)> = (0..).zip(direction.iter().copied()).collect();
            gather_rows(weights, &entries, sums);
        }
        projected
    }

    /// The weights with which one column's logit is restored from a projection.
    pub fn get_inverse_row(&self, column: usize) -> impl Iterator<Item = f32> {
        self.basis[column..].iter().step_by(self.column_count).copied()
    }
}

/// One step of Gram-Schmidt. The second pass removes the rounding errors of the first.
fn append_orthonormalized(basis: &mut Vec<f32>, mut vector: Vec<f32>) {
    for _ in 0..2 {
        let mut overlaps = vec![0.0; basis.len() / vector.len()];
        add_matrix_vector_product(basis, &vector, &mut overlaps);
        let entries: Vec<(u32, f32)> = (0..).zip(overlaps.iter().map(|overlap| -overlap)).collect();
        gather_rows(basis, &entries, &mut vector);
    }
    let norm = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    basis.extend(vector.iter().map(|value| value / norm));
}
