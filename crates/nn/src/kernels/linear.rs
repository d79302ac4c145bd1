//! Products of one vector with a matrix, for solvers of linear models that take one row at a time.

use super::simd::*;

/// A factor below this adds nothing in [`add_outer_product`].
const MIN_FACTOR: f32 = 1e-6;

kernel! {
    /// `y += matrix · x`, where `matrix` is `[y.len()][x.len()]`.
    pub fn add_matrix_vector_product<simd>(matrix: &[f32], x: &[f32], y: &mut [f32]) {
        for (sum, row) in y.iter_mut().zip(matrix.chunks_exact(x.len())) {
            let mut totals = [f32x16::splat(simd, 0.0); 4];
            for_each_group!(simd, x.len(), |cursor, N| {
                let values = cursor.load_group::<N>(x);
                let weights = cursor.load_group::<N>(row);
                for index in 0..N {
                    totals[index] = values[index].mul_add(weights[index], totals[index]);
                }
            });
            *sum += ((totals[0] + totals[1]) + (totals[2] + totals[3])).reduce_sum();
        }
    }
}

kernel! {
    /// `matrix += factors ⊗ x`, where `matrix` is `[factors.len()][x.len()]`. Negligible factors are skipped.
    pub fn add_outer_product<simd>(matrix: &mut [f32], factors: &[f32], x: &[f32]) {
        for (&factor, row) in factors.iter().zip(matrix.chunks_exact_mut(x.len())) {
            if factor.abs() >= MIN_FACTOR {
                for_each_vector!(simd, x.len(), |cursor| {
                    cursor.store(row, cursor.load(x).mul_add(factor, cursor.load(row)));
                });
            }
        }
    }
}

/// The row width, at least `column_count`, at which [`gather_rows`] and [`scatter_rows`] are fastest.
pub fn pad_row_width(column_count: usize) -> usize {
    if column_count == 1 { 1 } else { column_count.next_multiple_of(LANES) }
}

kernel! {
    /// Adds to `sums` each listed row of `table`, `[row][sums.len()]`, times its factor.
    pub fn gather_rows<simd>(table: &[f32], entries: &[(u32, f32)], sums: &mut [f32]) {
        if let [sum] = sums {
            *sum += entries.iter().map(|&(row, factor)| table[row as usize] * factor).sum::<f32>();
            return;
        }
        let width = sums.len();
        for_each_group!(simd, width, |cursor, N| {
            let mut totals = cursor.load_group::<N>(sums);
            for &(row, factor) in entries {
                let values = cursor.offset(row as usize * width).load_group::<N>(table);
                for index in 0..N {
                    totals[index] = values[index].mul_add(factor, totals[index]);
                }
            }
            cursor.store_group(sums, totals);
        });
    }
}

kernel! {
    /// Adds `x`, times each entry's factor, to the listed rows of `table`, `[row][x.len()]`.
    pub fn scatter_rows<simd>(table: &mut [f32], entries: &[(u32, f32)], x: &[f32]) {
        if let [value] = x {
            entries.iter().for_each(|&(row, factor)| table[row as usize] += factor * value);
            return;
        }
        let width = x.len();
        for_each_group!(simd, width, |cursor, N| {
            let values = cursor.load_group::<N>(x);
            for &(row, factor) in entries {
                let cursor = cursor.offset(row as usize * width);
                let mut sums = cursor.load_group::<N>(table);
                for index in 0..N {
                    sums[index] = values[index].mul_add(factor, sums[index]);
                }
                cursor.store_group(table, sums);
            }
        });
    }
}

kernel! {
    /// Adds `scale * (code - 7.5)` to `sums` for each 4-bit code: the low nibbles of `codes` to its first half, and the
    /// high nibbles to its second half.
    pub fn add_nibbles<_simd>(codes: &[u8], scale: f32, sums: &mut [f32]) {
        let (low_sums, high_sums) = sums.split_at_mut(codes.len());
        for ((low, high), &code) in low_sums.iter_mut().zip(high_sums).zip(codes) {
            *low += scale * (f32::from(code & 15) - 7.5);
            *high += scale * (f32::from(code >> 4) - 7.5);
        }
    }
}
