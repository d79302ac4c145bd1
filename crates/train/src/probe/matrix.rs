//! Feature matrices, with one row for each training text.

use std::cmp::Reverse;

use foldhash::HashMap;

/// Standardized rows: their mean is zero, and their mean squared norm is 1.
pub(super) struct DenseMatrix {
    /// `[row][feature]`.
    values: Vec<f32>,
    /// A value is `(raw - mean) * scale`, with one mean and one scale for each feature.
    pub means: Vec<f32>,
    pub scales: Vec<f32>,
}

impl DenseMatrix {
    /// Standardizes `values`, `[row][feature]`. `relative_scales` has a factor for each feature.
    pub fn new(mut values: Vec<f32>, relative_scales: &[f32]) -> Self {
        let width = relative_scales.len();
        let row_count = (values.len() / width) as f64;
        let mut sums = vec![0.0; width];
        let mut square_sums = vec![0.0; width];
        for row in values.chunks_exact(width) {
            for ((sum, square_sum), &value) in sums.iter_mut().zip(&mut square_sums).zip(row) {
                *sum += f64::from(value);
                *square_sum += f64::from(value) * f64::from(value);
            }
        }
        let compute_variance = |feature: usize| {
            let variance = square_sums[feature] / row_count - (sums[feature] / row_count).powi(2);
            variance * f64::from(relative_scales[feature]).powi(2)
        };
        // The lower bound keeps the rounding errors of constant features from being amplified.
        let deviation = (0..width).map(compute_variance).sum::<f64>().max(1e-2).sqrt() as f32;
        let means: Vec<f32> = sums.iter().map(|sum| (sum / row_count) as f32).collect();
        let scales: Vec<f32> = relative_scales.iter().map(|scale| scale / deviation).collect();
        for row in values.chunks_exact_mut(width) {
            row.iter_mut()
                .zip(&means)
                .zip(&scales)
                .for_each(|((value, mean), scale)| *value = (*value - mean) * scale);
        }
        Self { values, means, scales }
    }

    pub fn width(&self) -> usize {
        self.means.len()
    }

    pub fn get_row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width()..][..self.width()]
    }
}

/// Compressed sparse rows, whose features are identified by keys.
#[derive(Default)]
pub(super) struct SparseMatrix {
    /// Feature indices with their values. No row repeats a feature.
    entries: Vec<(u32, f32)>,
    /// Each row's end in `entries`.
    ends: Vec<usize>,
    pub feature_indices: HashMap<u64, u32>,
}

impl SparseMatrix {
    /// The index of the feature with this key, which is added if it is new.
    pub fn intern_feature(&mut self, key: u64) -> u32 {
        let next_index = self.feature_indices.len() as u32;
        *self.feature_indices.entry(key).or_insert(next_index)
    }

    pub fn push_row(&mut self, entries: impl Iterator<Item = (u32, f32)>) {
        self.entries.extend(entries);
        self.ends.push(self.entries.len());
    }

    pub fn width(&self) -> usize {
        self.feature_indices.len()
    }

    pub fn get_row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[row.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[row]]
    }

    /// Keeps the `max_count` most frequent of the features that occur in at least `min_row_count` rows. They are
    /// renumbered by frequency, so that the weights that are read most share cache lines.
    pub fn prune_features(&mut self, min_row_count: u32, max_count: usize) {
        let mut counts = vec![0; self.width()];
        self.entries.iter().for_each(|&(feature, _)| counts[feature as usize] += 1);
        let mut order: Vec<usize> =
            (0..self.width()).filter(|&feature| counts[feature] >= min_row_count).collect();
        order.sort_by_key(|&feature| Reverse(counts[feature]));
        let mut new_indices = vec![None; self.width()];
        order
            .into_iter()
            .take(max_count)
            .zip(0..)
            .for_each(|(feature, index)| new_indices[feature] = Some(index));
        self.feature_indices
            .retain(|_, feature| new_indices[*feature as usize].map(|index| *feature = index).is_some());
        let mut start = 0;
        let mut kept_count = 0;
        for end in &mut self.ends {
            for position in start..*end {
                let (feature, value) = self.entries[position];
                if let Some(index) = new_indices[feature as usize] {
                    self.entries[kept_count] = (index, value);
                    kept_count += 1;
                }
            }
            start = std::mem::replace(end, kept_count);
        }
        self.entries.truncate(kept_count);
    }
}

pub(super) enum FeatureMatrix {
    Dense(DenseMatrix),
    Sparse(SparseMatrix),
}
