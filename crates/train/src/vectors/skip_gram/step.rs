//! Gradient descent on `−ln σ(w·c) − Σₙ ln σ(−w·n)`, for a word `w`, its context `c` and negatives `n`.
//!
//! A batch of pairs shares its negatives. They are then fetched from memory once, and stay in registers
//! while the batch's rows pass by.

use std::array::from_fn;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use reelsense_nn::prefetch;

use super::pairs::Pair;
use crate::vectors::blocks::{Block, CACHE_LINE_FLOATS};

const BATCH_SIZE: usize = 8;

/// Takes one step for each batch of `pairs`. `sample_negative` gives rows of `contexts` to serve as negatives.
/// A word's targets are its context, then the negatives.
#[inline(always)]
pub(super) fn train_tile<S: Simd, const NEGATIVE_COUNT: usize, const TARGET_COUNT: usize>(
    simd: S,
    pairs: &[Pair],
    sample_negative: &mut impl FnMut() -> u32,
    rate: f32,
    words: &mut Block,
    contexts: &mut Block,
) {
    // A batch's scores fill whole vectors on every instruction set.
    const {
        assert!(
            TARGET_COUNT == NEGATIVE_COUNT + 1
                && (BATCH_SIZE * TARGET_COUNT).is_multiple_of(CACHE_LINE_FLOATS)
        )
    };
    let mut scratch = Block::new(BATCH_SIZE * TARGET_COUNT, CACHE_LINE_FLOATS, |_| ());
    let scores = scratch.values_mut();
    let labels: [[f32; TARGET_COUNT]; BATCH_SIZE] =
        [from_fn(|target| if target == 0 { 1.0 } else { 0.0 }); _];
    let labels = labels.as_flattened();
    let mut upcoming: [u32; NEGATIVE_COUNT] = from_fn(|_| sample_negative());
    for (index, batch) in pairs.chunks(BATCH_SIZE).enumerate() {
        let negatives = std::mem::replace(&mut upcoming, from_fn(|_| sample_negative()));
        for (slot, (pair, sums)) in
            batch.iter().zip(scores.chunks_exact_mut(TARGET_COUNT * S::f32s::LEN)).enumerate()
        {
            // Prefetches of the next batch's rows are interleaved with the products.
            if let Some(pair) = pairs.get((index + 1) * BATCH_SIZE + slot) {
                prefetch(words.row(pair.word as usize));
                prefetch(contexts.row(pair.context as usize));
            }
            if let Some(&negative) = upcoming.get(slot) {
                prefetch(contexts.row(negative as usize));
            }
            compute_products::<S, NEGATIVE_COUNT, TARGET_COUNT>(
                simd, pair, &negatives, words, contexts, sums,
            );
        }
        add_lanes(simd, scores, labels.len());
        for (scores, labels) in scores.chunks_exact_mut(S::f32s::LEN).zip(labels.chunks_exact(S::f32s::LEN)) {
            let error = S::f32s::from_slice(simd, labels) - sigmoid(simd, S::f32s::from_slice(simd, scores));
            (error * rate).store_slice(scores);
        }
        apply_gradients::<S, NEGATIVE_COUNT, TARGET_COUNT>(
            simd,
            batch,
            &negatives,
            scores.as_chunks().0,
            words,
            contexts,
        );
    }
}

/// Stores a vector for each target, whose lanes add up to the target's product with the word.
#[inline(always)]
fn compute_products<S: Simd, const NEGATIVE_COUNT: usize, const TARGET_COUNT: usize>(
    simd: S,
    pair: &Pair,
    negatives: &[u32; NEGATIVE_COUNT],
    words: &Block,
    contexts: &Block,
    out: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    let word = words.row(pair.word as usize).as_chunks().0;
    let mut targets = [&contexts.row(pair.context as usize).as_chunks().0[..word.len()]; TARGET_COUNT];
    for (target, &negative) in targets[1..].iter_mut().zip(negatives) {
        *target = &contexts.row(negative as usize).as_chunks().0[..word.len()];
    }
    // A whole cache line at a time, so that narrow registers have several independent sums.
    let mut sums = [f32x16::splat(simd, 0.0); TARGET_COUNT];
    for (line, &word) in word.iter().enumerate() {
        let word = f32x16::load_array(simd, word);
        for (sum, target) in sums.iter_mut().zip(targets) {
            *sum = word.mul_add(f32x16::load_array(simd, target[line]), *sum);
        }
    }
    for (sum, out) in sums.iter().zip(out.chunks_exact_mut(lanes)) {
        let sum = sum.to_array();
        let mut folded = load(simd, &sum, 0);
        for vector in 1..CACHE_LINE_FLOATS / lanes {
            folded += load(simd, &sum, vector * lanes);
        }
        folded.store_slice(out);
    }
}

/// Turns `vector_count` vectors into as many numbers, by adding neighbors until one is left of each vector.
#[inline(always)]
fn add_lanes<S: Simd>(simd: S, values: &mut [f32], vector_count: usize) {
    let lanes = S::f32s::LEN;
    for pass in 1..=lanes.ilog2() {
        for index in (0..vector_count >> pass).map(|vector| vector * lanes) {
            let (even, odd) =
                load(simd, values, 2 * index).deinterleave(load(simd, values, 2 * index + lanes));
            (even + odd).store_slice(&mut values[index..index + lanes]);
        }
    }
}

/// Accurate to 1e-4. `e^−x` is the 64th power of a short series for `e^(−x/64)`.
#[inline(always)]
fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let small = x.max(-16.0).min(16.0) * (-1.0 / 64.0);
    let mut power = small.mul_add(small.mul_add(0.5, 1.0), 1.0);
    for _ in 0..6 {
        power = power * power;
    }
    S::f32s::splat(simd, 1.0) / (power + 1.0)
}

/// Adds `step · target` to each word and `step · word` to each target.
#[inline(always)]
fn apply_gradients<S: Simd, const NEGATIVE_COUNT: usize, const TARGET_COUNT: usize>(
    simd: S,
    batch: &[Pair],
    negatives: &[u32; NEGATIVE_COUNT],
    steps: &[[f32; TARGET_COUNT]],
    words: &mut Block,
    contexts: &mut Block,
) {
    let lines = words.width / CACHE_LINE_FLOATS;
    let words = words.values_mut().as_chunks_mut().0;
    let contexts = contexts.values_mut().as_chunks_mut().0;
    for line in 0..lines {
        let get_line_index = |row: u32| row as usize * lines + line;
        let mut negative_vectors = [f32x16::splat(simd, 0.0); NEGATIVE_COUNT];
        let mut negative_updates = negative_vectors;
        for (negative_vectors, &row) in negative_vectors.iter_mut().zip(negatives) {
            *negative_vectors = f32x16::load_array(simd, contexts[get_line_index(row)]);
        }
        for (pair, steps) in batch.iter().zip(steps) {
            let word_line = &mut words[get_line_index(pair.word)];
            let context_line = &mut contexts[get_line_index(pair.context)];
            let word = f32x16::load_array(simd, *word_line);
            let context = f32x16::load_array(simd, *context_line);
            word.mul_add(steps[0], context).store_array(context_line);
            let mut updated_word = context.mul_add(steps[0], word);
            for negative in 0..NEGATIVE_COUNT {
                updated_word = negative_vectors[negative].mul_add(steps[1 + negative], updated_word);
                negative_updates[negative] = word.mul_add(steps[1 + negative], negative_updates[negative]);
            }
            updated_word.store_array(word_line);
        }
        // Loaded again, because a negative may also be a context, or drawn twice.
        for (&negative_update, &row) in negative_updates.iter().zip(negatives) {
            let line = &mut contexts[get_line_index(row)];
            (f32x16::load_array(simd, *line) + negative_update).store_array(line);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], index: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[index..index + S::f32s::LEN])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vectors::blocks::list_simd_levels;

    #[test]
    fn batch_update_matches_reference_gradient() {
        check_batch_update::<1, 2>([25]);
        check_batch_update::<5, 6>([25, 31, 25, 27, 30]);
    }

    fn check_batch_update<const NEGATIVE_COUNT: usize, const TARGET_COUNT: usize>(
        negatives: [u32; NEGATIVE_COUNT],
    ) {
        const LEARNING_RATE: f32 = 0.1;
        let shapes = [(16, 0), (16, 1), (48, BATCH_SIZE - 1), (128, BATCH_SIZE)];
        for (level, (width, size)) in
            list_simd_levels().into_iter().flat_map(|level| shapes.map(|shape| (level, shape)))
        {
            let mut rng = fastrand::Rng::with_seed(5);
            let [mut words, mut contexts] =
                [0, 1].map(|_| Block::new(32, width, |row| row.fill_with(|| 2.0 * rng.f32() - 1.0)));
            let pairs: Vec<_> = (0..size as u32).map(|row| Pair { word: 20 - row, context: row }).collect();

            let mut expected = [words.values_mut().to_vec(), contexts.values_mut().to_vec()];
            for pair in &pairs {
                for (target, label) in
                    negatives.map(|row| (row, 0.0)).into_iter().chain([(pair.context, 1.0)])
                {
                    let word = pair.word as usize;
                    let target = target as usize;
                    let score: f32 =
                        words.row(word).iter().zip(contexts.row(target)).map(|(a, b)| a * b).sum();
                    let step = LEARNING_RATE * (label - 1.0 / (1.0 + (-score).exp()));
                    for k in 0..width {
                        expected[0][word * width + k] += step * contexts.row(target)[k];
                        expected[1][target * width + k] += step * words.row(word)[k];
                    }
                }
            }

            let mut negatives = negatives.into_iter().cycle();
            let mut sample_negative = || negatives.next().unwrap();
            fearless_simd::dispatch!(level, simd => train_tile::<_, NEGATIVE_COUNT, TARGET_COUNT>(simd, &pairs, &mut sample_negative, LEARNING_RATE, &mut words, &mut contexts));
            let actual = words.values_mut().iter().chain(&*contexts.values_mut());
            for (actual, expected) in actual.zip(expected.iter().flatten()) {
                assert!((actual - expected).abs() < 1e-4, "{level:?}, {width}: {actual} for {expected}");
            }
        }
    }
}
