//! The targets and row weights that every member is fitted to.

use reelsense_core::targets::Target;
use reelsense_nn::Task;

use crate::examples::Examples;
use crate::weighting::compute_weights;

/// Below this many rows, all classes have the same total weight, or a rare one would hardly ever be predicted. From
/// there on, a class's weight grows with the square root of its size, as for the branches.
const FULL_BALANCE_ROW_COUNT: usize = 2500;
/// No row has more than this many times the weight of one in the largest class, so a mistyped label cannot dominate.
const MAX_WEIGHT_RATIO: f32 = 30.0;

pub(super) struct Problem {
    /// The link function: `SingleLabel` for a softmax, or `MultiLabel` for sigmoids. Two classes are one sigmoid.
    pub link: Task,
    pub is_multi_label: bool,
    pub column_count: usize,
    /// `[row][column]`.
    targets: Vec<f32>,
    /// With a mean of 1.
    pub row_weights: Vec<f32>,
    /// For each column, the constant that is added to a member's logit while it is fitted.
    pub offsets: Vec<f32>,
    /// For each column, a logit from the label frequencies alone, which is stacked like a member's. It cancels the bias
    /// toward large classes that weighting leaves where the training rows are separable.
    pub frequency_logits: Vec<f32>,
}

impl Problem {
    /// Row `i` of the problem is `rows[i]` of `examples`. No target may be a distribution or spans.
    pub fn new(examples: &Examples, rows: &[usize], task: Task, balance: bool) -> Self {
        let column = &examples.columns[0];
        let class_count = column.labels.len();
        let is_multi_label = task == Task::MultiLabel;
        let mut row_weights = compute_weights(examples, rows, false);
        let mut targets = vec![0.0; rows.len() * class_count];
        let mut counts = vec![0.0; class_count];
        for ((&row, weight), targets) in
            rows.iter().zip(&row_weights).zip(targets.chunks_exact_mut(class_count))
        {
            let classes = match &column.targets[row] {
                Target::Class(class) => std::slice::from_ref(class),
                Target::Classes(classes) => classes,
                Target::Missing | Target::Distribution(_) | Target::Spans(_) => &[],
            };
            for &class in classes {
                targets[class] = if is_multi_label { 1.0 } else { 1.0 / classes.len() as f32 };
                counts[class] += weight;
            }
        }
        if is_multi_label {
            let compute_log_odds =
                |count: &f32| ((count + 0.5) / (rows.len() as f32 - count + 0.5).max(0.5)).ln();
            let offsets: Vec<f32> = counts.iter().map(compute_log_odds).collect();
            let frequency_logits = offsets.clone();
            return Self {
                link: task,
                is_multi_label,
                column_count: class_count,
                targets,
                row_weights,
                offsets,
                frequency_logits,
            };
        }

        // Sizes count rows and ignore the user's weights, which would otherwise be undone.
        let sizes = examples.count_strata(rows);
        let max_size = sizes.iter().copied().max().unwrap_or(1) as f32;
        let exponent = if rows.len() < FULL_BALANCE_ROW_COUNT { -1.0 } else { -0.5 };
        let compute_class_weight = |&size: &usize| {
            let size = (size as f32).max(max_size / MAX_WEIGHT_RATIO);
            if balance { size.powf(exponent) } else { 1.0 }
        };
        let class_weights: Vec<f32> = sizes.iter().map(compute_class_weight).collect();
        row_weights
            .iter_mut()
            .zip(rows)
            .for_each(|(weight, &row)| *weight *= class_weights[examples.get_stratum(row)]);
        let mean_weight = row_weights.iter().sum::<f32>() / rows.len() as f32;
        row_weights.iter_mut().for_each(|weight| *weight /= mean_weight);
        let compute_logit =
            |class: usize| if sizes[class] == 0 { 0.0 } else { (class_weights[class] / mean_weight).ln() };
        let mut frequency_logits: Vec<f32> = (0..class_count).map(compute_logit).collect();
        let mut link = Task::SingleLabel;
        if let [first, second] = frequency_logits[..] {
            link = Task::MultiLabel;
            targets = targets.into_iter().skip(1).step_by(2).collect();
            frequency_logits = vec![second - first];
        }
        let column_count = frequency_logits.len();
        Self {
            link,
            is_multi_label,
            column_count,
            targets,
            row_weights,
            offsets: vec![0.0; column_count],
            frequency_logits,
        }
    }

    pub fn row_count(&self) -> usize {
        self.row_weights.len()
    }

    pub fn get_targets(&self, row: usize) -> &[f32] {
        &self.targets[row * self.column_count..][..self.column_count]
    }
}
