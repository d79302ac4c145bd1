//! Element-wise operations and reductions.

use super::simd::*;

kernel! {
    /// `y += scale * x`.
    pub fn add_scaled<simd>(y: &mut [f32], scale: f32, x: &[f32]) {
        for_each_vector!(simd, x.len(), |cursor| {
            cursor.store(y, cursor.load(x).mul_add(scale, cursor.load(y)));
        });
    }
}

kernel! {
    /// `y = scale * x` for every row of `y`.
    pub fn broadcast_scaled<simd>(y: &mut [f32], scale: f32, x: &[f32]) {
        for row in y.chunks_exact_mut(x.len()) {
            for_each_vector!(simd, x.len(), |cursor| {
                cursor.store(row, cursor.load(x) * scale);
            });
        }
    }
}

kernel! {
    /// `sum = x + y`.
    pub fn add_vectors<simd>(x: &[f32], y: &[f32], sum: &mut [f32]) {
        for_each_vector!(simd, x.len(), |cursor| {
            cursor.store(sum, cursor.load(x) + cursor.load(y));
        });
    }
}

kernel! {
    pub fn dot<simd>(x: &[f32], y: &[f32]) -> f32 {
        let mut sum = f32x16::splat(simd, 0.0);
        for_each_vector!(simd, x.len(), |cursor| {
            sum = cursor.load(x).mul_add(cursor.load(y), sum);
        });
        sum.reduce_sum()
    }
}

kernel! {
    /// Adds every row of `x` to `sums`.
    pub fn add_rows<simd>(sums: &mut [f32], x: &[f32]) {
        let width = sums.len();
        for_each_group!(simd, width, |cursor, N| {
            let mut totals = cursor.load_group::<N>(sums);
            for row in x.chunks_exact(width) {
                let values = cursor.load_group::<N>(row);
                for index in 0..N {
                    totals[index] += values[index];
                }
            }
            cursor.store_group(sums, totals);
        });
    }
}

kernel! {
    /// Multiplies the negative values by `slope`, which is in 0..=1.
    pub fn activate<simd>(x: &mut [f32], slope: f32) {
        for_each_vector!(simd, x.len(), |cursor| {
            let value = cursor.load(x);
            cursor.store(x, value.max(value * slope));
        });
    }
}

kernel! {
    /// Adds `bias` to every row of `x`, then applies [`activate`]. A plain loop, because a head's rows are much
    /// shorter than a vector.
    pub fn add_bias_and_activate<_simd>(x: &mut [f32], bias: &[f32], slope: f32) {
        for row in x.chunks_exact_mut(bias.len()) {
            for (value, bias) in row.iter_mut().zip(bias) {
                let sum = *value + bias;
                *value = if sum > sum * slope { sum } else { sum * slope };
            }
        }
    }
}

kernel! {
    /// Backpropagates `dy` in place through the activation whose output was `y`.
    pub fn activate_backward<simd>(dy: &mut [f32], y: &[f32], slope: f32) {
        if slope == 1.0 {
            return;
        }
        for_each_vector!(simd, y.len(), |cursor| {
            let gradient = cursor.load(dy);
            cursor.store(dy, cursor.load(y).simd_gt(0.0).select(gradient, gradient * slope));
        });
    }
}

kernel! {
    /// Zeroes each value with the given `probability` and scales up the rest. The mask is a hash of `seed` and
    /// the index, so the backward pass recomputes it.
    pub fn apply_dropout<simd>(x: &[f32], probability: f32, seed: u32, y: &mut [f32]) {
        let threshold = (f64::from(probability) * f64::from(u32::MAX)) as u32;
        let lane_indices = u32x16::from_fn(simd, |lane| lane as u32);
        let scale = 1.0 / (1.0 - probability);
        for_each_vector!(simd, x.len(), |cursor| {
            let mut hash = (lane_indices + seed.wrapping_add(cursor.start as u32)) * 0x9E37_79B1;
            hash = (hash ^ (hash >> 16)) * 0x85EB_CA6B;
            hash = (hash ^ (hash >> 13)) * 0xC2B2_AE35;
            cursor.store(y, hash.simd_ge(threshold).select(cursor.load(x) * scale, cursor.splat(0.0)));
        });
    }
}

kernel! {
    /// Lists the indices of the nonzero values of `x`. Returns false as soon as there are more than `max_count`.
    pub fn find_nonzero<simd>(x: &[f32], max_count: usize, indices: &mut Vec<usize>) -> bool {
        indices.clear();
        for_each_vector!(simd, x.len(), |cursor| {
            let mut bits = cursor.load(x).simd_ne(0.0).to_bitmask();
            while bits != 0 {
                indices.push(cursor.start + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
            if indices.len() > max_count {
                return false;
            }
        });
        true
    }
}

kernel! {
    /// Lists the rows of `x`, `[row][width]`, that are not all zero.
    pub fn find_nonzero_rows<simd>(x: &[f32], width: usize, rows: &mut Vec<usize>) {
        rows.resize(x.len() / width, 0);
        let mut count = 0;
        for (index, row) in x.chunks_exact(width).enumerate() {
            let mut magnitude = f32x16::splat(simd, 0.0);
            for_each_vector!(simd, width, |cursor| {
                magnitude += cursor.load(row).abs();
            });
            rows[count] = index;
            count += usize::from(magnitude.simd_ne(0.0).any_true());
        }
        rows.truncate(count);
    }
}

/// One term of a sparse product: the offsets of two rows, and a factor.
#[derive(Clone, Copy)]
pub struct SparseTerm {
    pub source: usize,
    pub destination: usize,
    pub scale: f32,
}

kernel! {
    /// For each term, adds `scale` times the row of `x` at `source` to the row of `y` at `destination`. If
    /// `is_transposed`, the two offsets are swapped.
    pub fn add_sparse_terms<simd>(terms: &[SparseTerm], is_transposed: bool, width: usize, x: &[f32], y: &mut [f32]) {
        for &SparseTerm { source, destination, scale } in terms {
            let (source, destination) = if is_transposed { (destination, source) } else { (source, destination) };
            let x = &x[source..source + width];
            let y = &mut y[destination..destination + width];
            for_each_group!(simd, width, |cursor, N| {
                let values = cursor.load_group::<N>(x);
                let mut sums = cursor.load_group::<N>(y);
                for index in 0..N {
                    sums[index] = values[index].mul_add(scale, sums[index]);
                }
                cursor.store_group(y, sums);
            });
        }
    }
}

kernel! {
    /// `y = x * matrix`, where `matrix` is `[x.len()][y.len()]`. The product is bound by memory, so it does not read
    /// the rows whose factor is zero, as many are after a ReLU.
    pub fn multiply_row<simd>(x: &[f32], matrix: &[f32], y: &mut [f32]) {
        let width = y.len();
        y.fill(0.0);
        for (factors, rows) in x.chunks(64).zip(matrix.chunks(64 * width)) {
            let mut nonzero_bits = 0;
            for_each_vector!(simd, factors.len(), |cursor| {
                nonzero_bits |= cursor.load(factors).simd_ne(0.0).to_bitmask() << cursor.start;
            });
            for_each_group!(simd, width, |cursor, N| {
                let mut sums = cursor.load_group::<N>(y);
                let mut bits = nonzero_bits;
                while bits != 0 {
                    let row = bits.trailing_zeros() as usize;
                    let values = cursor.offset(row * width).load_group::<N>(rows);
                    for index in 0..N {
                        sums[index] = values[index].mul_add(factors[row], sums[index]);
                    }
                    bits &= bits - 1;
                }
                cursor.store_group(y, sums);
            });
        }
    }
}

kernel! {
    /// Writes the transpose of `x`, `[row_count][column_count]`, to `y`.
    pub fn transpose<simd>(x: &[f32], row_count: usize, column_count: usize, y: &mut [f32]) {
        for_each_vector!(simd, row_count, |rows| {
            for_each_vector!(simd, column_count, |columns| {
                let mut block = [rows.splat(0.0); LANES];
                for (row, vector) in block[..rows.len].iter_mut().enumerate() {
                    *vector = columns.offset((rows.start + row) * column_count).load(x);
                }
                // Four perfect shuffles rotate the 4 + 4 bits of an element's index by 4.
                for _ in 0..4 {
                    let previous = block;
                    for row in 0..LANES / 2 {
                        (block[2 * row], block[2 * row + 1]) = previous[row].interleave(previous[row + LANES / 2]);
                    }
                }
                for (column, vector) in block[..columns.len].iter().enumerate() {
                    rows.offset((columns.start + column) * row_count).store(y, *vector);
                }
            });
        });
    }
}

kernel! {
    /// Extends each n-gram's hash by one token, and writes the top `bits` of the result to `buckets`. Model
    /// files depend on this arithmetic.
    pub fn extend_hashes<_simd>(hashes: &mut [u32], tokens: &[u32], bits: u32, buckets: &mut [u32]) {
        for ((hash, &token), bucket) in hashes.iter_mut().zip(tokens).zip(buckets) {
            let mixed = hash.wrapping_add(token).wrapping_add(1).wrapping_mul(0x9E37_79B1);
            *hash = (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B);
            *bucket = *hash >> (32 - bits);
        }
    }
}

kernel! {
    /// Adds the listed rows of `table`, little-endian floats, to `sums`.
    pub fn add_f32_table_rows<_simd>(table: &[[u8; 4]], rows: &[u32], sums: &mut [f32]) {
        let width = sums.len();
        for &row in rows {
            for (sum, &bytes) in sums.iter_mut().zip(&table[row as usize * width..][..width]) {
                *sum += f32::from_le_bytes(bytes);
            }
        }
    }
}

kernel! {
    /// Adds the listed rows of `table` to `sums`. There is one scale for each row, or one for all.
    pub fn add_i8_table_rows<simd>(table: &[i8], scales: &[f32], rows: &[u32], sums: &mut [f32]) {
        let width = sums.len();
        for_each_vector!(simd, width, |cursor| {
            let mut total = cursor.load(sums);
            for &row in rows {
                let mut lanes = [0.0; LANES];
                let integers = &table[row as usize * width + cursor.start..][..cursor.len];
                lanes.iter_mut().zip(integers).for_each(|(lane, &integer)| *lane = f32::from(integer));
                total += f32x16::load_array(simd, lanes) * scales[(row as usize).min(scales.len() - 1)];
            }
            cursor.store(sums, total);
        });
    }
}
