//! Attention pooling of one text, `x`, `[row][width]`, by one attention head.

use super::simd::*;

/// Smaller softmax numerators are zeroed, so that no product with a gradient is subnormal.
const MIN_NUMERATOR: f32 = 1e-12;

/// The length of the `probabilities` of `row_count` rows, which are padded to whole vectors.
pub fn get_padded_length(row_count: usize) -> usize {
    row_count.next_multiple_of(LANES)
}

#[inline(always)]
fn dot_inline<S: Simd>(simd: S, x: &[f32], y: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for_each_group!(simd, y.len(), |cursor, N| {
        let x = cursor.load_group::<N>(x);
        let y = cursor.load_group::<N>(y);
        for index in 0..N {
            sum = x[index].mul_add(y[index], sum);
        }
    });
    sum.reduce_sum()
}

kernel! {
    /// Writes the softmax of `x * query` to `probabilities`, and the weighted sum of the rows to `y`. Returns the
    /// greatest score and the sum of `exp(score - greatest score)`. `x` has at least one row.
    pub fn attention_forward<simd>(x: &[f32], query: &[f32], probabilities: &mut [f32], y: &mut [f32]) -> (f32, f32) {
        let width = query.len();
        let vectors = probabilities.as_chunks_mut::<LANES>().0;
        let last_index = vectors.len() - 1;
        vectors[last_index] = [f32::NEG_INFINITY; LANES];
        let mut max_score = f32::NEG_INFINITY;
        for (row, score) in x.chunks_exact(width).zip(vectors.as_flattened_mut()) {
            *score = dot_inline(simd, row, query);
            max_score = if *score > max_score { *score } else { max_score };
        }
        let cursor = Cursor { simd, start: 0, len: LANES };
        let mut sums = cursor.splat(0.0);
        for vector in &mut *vectors {
            let exponents = (cursor.load(vector) - max_score) * std::f32::consts::LOG2_E;
            let numerators = cursor.flush_to_zero(cursor.exp2(exponents), MIN_NUMERATOR);
            sums += numerators;
            cursor.store(vector, numerators);
        }
        let denominator = sums.reduce_sum();
        for vector in vectors {
            let normalized = cursor.load(vector) * (1.0 / denominator);
            cursor.store(vector, normalized);
        }
        for_each_group!(simd, width, |cursor, N| {
            let mut sums = [cursor.splat(0.0); N];
            for (row, &probability) in x.chunks_exact(width).zip(&*probabilities) {
                let values = cursor.load_group::<N>(row);
                for index in 0..N {
                    sums[index] = values[index].mul_add(probability, sums[index]);
                }
            }
            cursor.store_group(y, sums);
        });
        (max_score, denominator)
    }
}

kernel! {
    /// Adds to `dx` and to `d_query`.
    pub fn attention_backward<simd>(
        x: &[f32],
        query: &[f32],
        probabilities: &[f32],
        y: &[f32],
        dy: &[f32],
        dx: &mut [f32],
        d_query: &mut [f32],
    ) {
        let width = query.len();
        let mean_projection = dot_inline(simd, y, dy);
        for ((row, dx), &probability) in x.chunks_exact(width).zip(dx.chunks_exact_mut(width)).zip(probabilities) {
            let d_score = probability * (dot_inline(simd, row, dy) - mean_projection);
            for_each_vector!(simd, width, |cursor| {
                let through_sum = cursor.load(dy).mul_add(probability, cursor.load(dx));
                cursor.store(dx, cursor.load(query).mul_add(d_score, through_sum));
                cursor.store(d_query, cursor.load(row).mul_add(d_score, cursor.load(d_query)));
            });
        }
    }
}
