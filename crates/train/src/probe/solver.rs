//! L2-regularized logistic regression by stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013).
//!
//! Each row has dual probabilities `q`, which start at its targets `y`, and the weights are the sum over the rows of
//! `cost * (y - q)` times their features. A step moves one row's `q` toward the model's probabilities. There is no
//! learning rate to tune, and a few epochs converge.

use reelsense_nn::Task;
use reelsense_nn::linear::{
    add_matrix_vector_product, add_outer_product, gather_rows, pad_row_width, scatter_rows,
};

use super::matrix::{FeatureMatrix, SparseMatrix};
use super::problem::Problem;
use crate::naive_bayes::compute_log_ratio;

const EPOCH_COUNT: usize = 6;
/// The pseudocount of the naive Bayes log-ratio, and the coefficient of its square in a feature's prior variance.
const LOG_RATIO_SMOOTHING: f32 = 0.3;
const LOG_RATIO_COEFFICIENT: f32 = 0.2;

/// The prior variance of a bias, relative to that of the logit that all the features give. Most sparse features of a
/// training row occur in no other text, so beside them a bias would be overweighted on unseen texts.
fn get_bias_variance(features: &FeatureMatrix) -> f32 {
    match features {
        FeatureMatrix::Dense(_) => 0.25,
        FeatureMatrix::Sparse(_) => 0.03,
    }
}

#[derive(Clone)]
pub(super) struct LinearModel {
    /// `[column][feature]` for dense features; for sparse ones `[feature][column]`, with the row width of `biases`.
    pub weights: Vec<f32>,
    /// Padded by [`pad_row_width`].
    pub biases: Vec<f32>,
}

impl LinearModel {
    /// Writes the logits of one row, padded like `biases`.
    pub fn compute_logits(&self, features: &FeatureMatrix, row: usize, logits: &mut [f32]) {
        logits.copy_from_slice(&self.biases);
        match features {
            FeatureMatrix::Dense(matrix) => {
                add_matrix_vector_product(&self.weights, matrix.get_row(row), logits)
            }
            FeatureMatrix::Sparse(matrix) => gather_rows(&self.weights, matrix.get_row(row), logits),
        }
    }

    /// Adds the row's features to each column, times that column's factor. `entries` replaces a sparse row.
    fn add_row(&mut self, features: &FeatureMatrix, row: usize, entries: &[(u32, f32)], factors: &[f32]) {
        let bias_variance = get_bias_variance(features);
        self.biases.iter_mut().zip(factors).for_each(|(bias, factor)| *bias += bias_variance * factor);
        match features {
            FeatureMatrix::Dense(matrix) => {
                add_outer_product(&mut self.weights, factors, matrix.get_row(row))
            }
            FeatureMatrix::Sparse(_) => scatter_rows(&mut self.weights, entries, factors),
        }
    }
}

/// Fits a model to `rows` of `problem`. `cost` is the inverse of the regularization strength.
pub(super) fn fit_linear_model(
    problem: &Problem,
    features: &FeatureMatrix,
    rows: &[usize],
    cost: f32,
    seed: u64,
) -> LinearModel {
    let column_count = problem.column_count;
    let padded_width = pad_row_width(column_count);
    let (weight_count, variances) = match features {
        FeatureMatrix::Dense(matrix) => (column_count * matrix.width(), Vec::new()),
        FeatureMatrix::Sparse(matrix) => {
            (matrix.width() * padded_width, compute_prior_variances(problem, matrix, rows))
        }
    };
    let compute_squared_norm = |&row: &usize| match features {
        FeatureMatrix::Dense(matrix) => matrix.get_row(row).iter().map(|value| value * value).sum(),
        FeatureMatrix::Sparse(matrix) => compute_weighted_square_sum(matrix.get_row(row), &variances),
    };
    let squared_norms: Vec<f32> = rows.iter().map(compute_squared_norm).collect();
    let mut duals: Vec<f32> = rows.iter().flat_map(|&row| problem.get_targets(row)).copied().collect();
    let mut model = LinearModel { weights: vec![0.0; weight_count], biases: vec![0.0; padded_width] };
    let mut order: Vec<usize> = (0..rows.len()).collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut factors = vec![0.0; padded_width];
    let mut entries = Vec::new();
    let mut average = None;
    for epoch in 1..=EPOCH_COUNT {
        // The result is the mean of the last epoch's iterates, which is far less noisy than the last one.
        average = (epoch == EPOCH_COUNT).then(|| model.clone());
        rng.shuffle(&mut order);
        for (step, &index) in order.iter().enumerate() {
            let row = rows[index];
            let row_cost = cost * problem.row_weights[row];
            model.compute_logits(features, row, &mut factors);
            let probabilities = &mut factors[..column_count];
            probabilities.iter_mut().zip(&problem.offsets).for_each(|(logit, offset)| *logit += offset);
            problem.link.convert_to_probabilities(probabilities);
            let duals = &mut duals[index * column_count..][..column_count];
            update_duals(
                problem.link,
                duals,
                probabilities,
                row_cost * (squared_norms[index] + get_bias_variance(features)),
            );
            factors.iter_mut().for_each(|factor| *factor *= -row_cost);
            if let FeatureMatrix::Sparse(matrix) = features {
                entries.clear();
                entries.extend(
                    matrix
                        .get_row(row)
                        .iter()
                        .map(|&(feature, value)| (feature, value * variances[feature as usize])),
                );
            }
            model.add_row(features, row, &entries, &factors);
            if let Some(average) = &mut average {
                let remaining_share = 1.0 - step as f32 / order.len() as f32;
                factors.iter_mut().for_each(|factor| *factor *= remaining_share);
                average.add_row(features, row, &entries, &factors);
            }
        }
    }
    average.unwrap_or(model)
}

/// Moves `duals` toward `probabilities`, and replaces the latter by the change. `curvature` is the change of the row's
/// logits for a unit change of its duals. The step uses a lower bound on the entropy's curvature, so it never overshoots.
fn update_duals(link: Task, duals: &mut [f32], probabilities: &mut [f32], curvature: f32) {
    const EPSILON: f32 = 1e-12;
    let shared_step = (link == Task::SingleLabel).then(|| {
        let mut square_sum = 0.0;
        let mut entropy_curvature = EPSILON;
        for (&dual, &probability) in duals.iter().zip(&*probabilities) {
            let square = (probability - dual) * (probability - dual);
            square_sum += square;
            entropy_curvature += square / (probability.max(dual) + EPSILON);
        }
        entropy_curvature / (entropy_curvature + curvature * square_sum)
    });
    for (dual, probability) in duals.iter_mut().zip(probabilities) {
        let step = shared_step.unwrap_or_else(|| {
            let positive_bound = probability.max(*dual);
            let negative_bound = 1.0 - probability.min(*dual);
            1.0 / (1.0 + curvature * positive_bound * negative_bound / (positive_bound + negative_bound))
        });
        *probability = step * (*probability - *dual);
        *dual += *probability;
    }
}

fn compute_weighted_square_sum(entries: &[(u32, f32)], weights: &[f32]) -> f32 {
    entries.iter().map(|&(feature, value)| value * value * weights[feature as usize]).sum()
}

/// The prior variance of each feature's weights, which equals scaling the feature by its square root: the squared inverse
/// document frequency, plus with one column a multiple of the squared naive Bayes log-ratio.
/// The rows' mean squared norm becomes 1.
fn compute_prior_variances(problem: &Problem, matrix: &SparseMatrix, rows: &[usize]) -> Vec<f32> {
    // For each feature: the rows that have it, and those of them that are positive in the first column.
    let mut counts = vec![[0.0f32; 2]; matrix.width()];
    let mut totals = [0.0; 2];
    for &row in rows {
        let target = problem.get_targets(row)[0];
        for &(feature, _) in matrix.get_row(row) {
            counts[feature as usize][0] += 1.0;
            counts[feature as usize][1] += target;
        }
        totals[0] += matrix.get_row(row).len() as f32;
        totals[1] += matrix.get_row(row).len() as f32 * target;
    }
    let prior = (totals[1] + 1.0) / (totals[0] + 2.0);
    let row_count = rows.len() as f32;
    // Without a log-ratio, frequent features such as question words need more weight.
    let idf_offset = if problem.column_count == 1 { 1.0 } else { 4.0 };
    let compute_variance = |&[count, positive_count]: &[f32; 2]| {
        let rarity = (((row_count + 1.0) / (count + 1.0)).ln() + idf_offset) / (row_count + 1.0).ln();
        let log_ratio = if problem.column_count == 1 {
            compute_log_ratio(positive_count, count, prior, LOG_RATIO_SMOOTHING)
        } else {
            0.0
        };
        rarity * rarity + LOG_RATIO_COEFFICIENT * log_ratio * log_ratio
    };
    let mut variances: Vec<f32> = counts.iter().map(compute_variance).collect();
    let square_sum: f32 =
        rows.iter().map(|&row| compute_weighted_square_sum(matrix.get_row(row), &variances)).sum();
    variances.iter_mut().for_each(|variance| *variance *= row_count / square_sum.max(1e-6));
    variances
}
