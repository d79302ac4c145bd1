//! AdaGrad on GloVe's loss, one cell at a time.

use fearless_simd::prelude::*;
use reelsense_nn::prefetch;

use super::counts::Cooccurrence;
use crate::vectors::blocks::{Block, CACHE_LINE_FLOATS, randomize};

/// A weight moves by `LEARNING_RATE · g / √(INITIAL_ACCUMULATOR + Σ g²)`. The rate is above the paper's 0.05,
/// because a small corpus gives each word few steps.
const LEARNING_RATE: f32 = 0.2;
const INITIAL_ACCUMULATOR: f32 = 1.0;

/// The prefetch distance, in co-occurrences.
const PREFETCH_DISTANCE: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Word,
    Context,
}

/// A word's weights are `[vector, bias, 1]` and a context's `[vector, 1, bias]`, so that one dot product
/// adds both biases. They are padded with zeros to whole cache lines, and followed by the sum of each
/// weight's squared gradients.
pub(super) struct Layout {
    dim: usize,
    /// For each side, the rate of each weight: zero for the constant and the padding.
    rates: [Vec<f32>; 2],
}

impl Layout {
    pub fn new(dim: usize) -> Self {
        let rates = [Side::Word, Side::Context].map(|side| {
            let mut rates = vec![0.0; (dim + 2).next_multiple_of(CACHE_LINE_FLOATS)];
            rates[..dim].fill(LEARNING_RATE);
            rates[dim + side as usize] = LEARNING_RATE;
            rates
        });
        Self { dim, rates }
    }

    /// A block of untrained rows.
    pub fn create_block(&self, side: Side, rows: usize, rng: &mut fastrand::Rng) -> Block {
        let width = self.rates[0].len();
        Block::new(rows, 2 * width, |row| {
            randomize(&mut row[..self.dim], rng);
            row[self.dim + 1 - side as usize] = 1.0;
            row[width..].fill(INITIAL_ACCUMULATOR);
        })
    }
}

/// Takes one step for each cell of a tile.
#[inline(always)]
pub(super) fn train_tile<S: Simd>(
    simd: S,
    layout: &Layout,
    cells: &[Cooccurrence],
    words: &mut Block,
    contexts: &mut Block,
) {
    let lanes = S::f32s::LEN;
    let width = layout.rates[0].len();
    let word_rates = &layout.rates[0][..width];
    let context_rates = &layout.rates[1][..width];
    for (index, cell) in cells.iter().enumerate() {
        if let Some(upcoming) = cells.get(index + PREFETCH_DISTANCE) {
            prefetch(words.row(upcoming.word.into()));
            prefetch(contexts.row(upcoming.context.into()));
        }
        let (word, word_squares) = words.row_mut(cell.word.into())[..2 * width].split_at_mut(width);
        let (context, context_squares) =
            contexts.row_mut(cell.context.into())[..2 * width].split_at_mut(width);

        let mut products = S::f32s::splat(simd, 0.0);
        for (word, context) in word.chunks_exact(lanes).zip(context.chunks_exact(lanes)) {
            products = S::f32s::from_slice(simd, word).mul_add(S::f32s::from_slice(simd, context), products);
        }
        let loss_gradient = cell.weight * (products.reduce_sum() - cell.log_count);

        let word = word.chunks_exact_mut(lanes).zip(word_squares.chunks_exact_mut(lanes));
        let context = context.chunks_exact_mut(lanes).zip(context_squares.chunks_exact_mut(lanes));
        let rates = word_rates.chunks_exact(lanes).zip(context_rates.chunks_exact(lanes));
        for (((word, word_squares), (context, context_squares)), rates) in word.zip(context).zip(rates) {
            let word_gradient = S::f32s::from_slice(simd, context) * loss_gradient;
            let context_gradient = S::f32s::from_slice(simd, word) * loss_gradient;
            apply_adagrad(simd, word, word_squares, rates.0, word_gradient);
            apply_adagrad(simd, context, context_squares, rates.1, context_gradient);
        }
    }
}

#[inline(always)]
fn apply_adagrad<S: Simd>(
    simd: S,
    weights: &mut [f32],
    squares: &mut [f32],
    rates: &[f32],
    gradient: S::f32s,
) {
    let sum = gradient.mul_add(gradient, S::f32s::from_slice(simd, squares));
    sum.store_slice(squares);
    let step = gradient * S::f32s::from_slice(simd, rates) / sum.sqrt();
    (S::f32s::from_slice(simd, weights) - step).store_slice(weights);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vectors::blocks::list_simd_levels;

    /// The published loss of one pair; each side is its vector and then its bias.
    fn compute_loss([word, context]: &[Vec<f64>; 2], cell: &Cooccurrence) -> f64 {
        let dim = word.len() - 1;
        let product: f64 = (0..dim).map(|k| word[k] * context[k]).sum();
        0.5 * f64::from(cell.weight)
            * (product + word[dim] + context[dim] - f64::from(cell.log_count)).powi(2)
    }

    fn extract_weights(blocks: &[Block; 2], dim: usize) -> [Vec<f64>; 2] {
        [0, 1]
            .map(|side| (0..dim).chain([dim + side]).map(|k| blocks[side].row(1 - side)[k].into()).collect())
    }

    #[test]
    fn steps_follow_adagrad_on_the_published_loss() {
        let cells = [300.0, 0.1, 7.5, 40.0, 40.0, 1.0, 40.0].map(|count| Cooccurrence::new(1, 0, count));
        for (level, dim) in
            list_simd_levels().into_iter().flat_map(|level| [1, 14, 15, 50].map(|dim| (level, dim)))
        {
            let layout = Layout::new(dim);
            let mut rng = fastrand::Rng::with_seed(2);
            let mut blocks = [Side::Word, Side::Context].map(|side| layout.create_block(side, 2, &mut rng));
            let start = extract_weights(&blocks, dim);

            let mut expected = start.clone();
            let mut squares = [0, 1].map(|_| vec![f64::from(INITIAL_ACCUMULATOR); dim + 1]);
            for cell in &cells {
                let before = expected.clone();
                for (side, k) in (0..2).flat_map(|side| (0..=dim).map(move |k| (side, k))) {
                    let perturbed_loss = |by: f64| {
                        let mut weights = before.clone();
                        weights[side][k] += by;
                        compute_loss(&weights, cell)
                    };
                    let gradient = (perturbed_loss(1e-4) - perturbed_loss(-1e-4)) / 2e-4;
                    squares[side][k] += gradient * gradient;
                    expected[side][k] -= f64::from(LEARNING_RATE) * gradient / squares[side][k].sqrt();
                }
            }

            let [words, contexts] = &mut blocks;
            fearless_simd::dispatch!(level, simd => train_tile(simd, &layout, &cells, words, contexts));
            let actual = extract_weights(&blocks, dim);
            for (actual, expected) in actual.iter().flatten().zip(expected.iter().flatten()) {
                assert!((actual - expected).abs() < 1e-5, "{level:?}, {dim}: {actual} for {expected}");
            }
            assert!(compute_loss(&actual, &cells[6]) < compute_loss(&start, &cells[6]));
        }
    }
}
