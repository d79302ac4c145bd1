//! Fits the decision thresholds of a multi-label head.

use reelsense_nn::sigmoid;

/// The theoretical threshold counts as much as the empirical one of this many positive rows.
const PRIOR_ROW_COUNT: f32 = 30.0;
/// The range of the theoretical threshold. Below it, a label that cannot be learned would be predicted everywhere.
const MIN_THRESHOLD: f32 = 0.1;
const MAX_THRESHOLD: f32 = 0.5;

/// Each label's threshold that maximizes its F1, from held-out `logits` and `targets`, both `[row][label]`.
///
/// For calibrated probabilities the optimum is half the greatest F1 (Lipton et al., 2014). That is far less noisy than
/// the best threshold on the rows themselves, so it decides for rare labels.
pub(crate) fn fit_thresholds(logits: &[f32], targets: &[f32], label_count: usize) -> Vec<f32> {
    let fit_label = |label: usize| {
        let pairs = logits.iter().zip(targets).skip(label).step_by(label_count);
        let mut rows: Vec<(f32, f32)> = pairs.map(|(&logit, &target)| (sigmoid(logit), target)).collect();
        rows.sort_by(|left, right| right.0.total_cmp(&left.0));
        let positive_count: f32 = rows.iter().map(|&(_, target)| target).sum();
        if positive_count == 0.0 {
            return MAX_THRESHOLD;
        }
        let mut match_count = 0.0;
        let mut best_f1 = 0.0;
        let mut empirical = MAX_THRESHOLD;
        for (index, &(probability, target)) in rows.iter().enumerate() {
            match_count += target;
            let f1 = 2.0 * match_count / (positive_count + index as f32 + 1.0);
            let next_probability = rows.get(index + 1).map_or(0.0, |row| row.0);
            if f1 > best_f1 && next_probability < probability {
                best_f1 = f1;
                empirical = (probability + next_probability) / 2.0;
            }
        }
        let theoretical = (best_f1 / 2.0).clamp(MIN_THRESHOLD, MAX_THRESHOLD);
        (positive_count * empirical + PRIOR_ROW_COUNT * theoretical) / (positive_count + PRIOR_ROW_COUNT)
    };
    (0..label_count).map(fit_label).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_maximize_f1_and_default_without_positive_rows() {
        // Label 0 has calibrated probabilities of 0.3 and 0.02, label 1 is separable, and label 2 never occurs.
        let mut logits = Vec::new();
        let mut targets = Vec::new();
        for row in 0..1000 {
            let is_likely = row < 100;
            logits.extend([if is_likely { -0.85 } else { -3.9 }, if is_likely { 5.0 } else { -5.0 }, -5.0]);
            targets.extend([!(30..982).contains(&row), is_likely, false].map(f32::from));
        }
        let thresholds = fit_thresholds(&logits, &targets, 3);
        assert!((0.1..0.3).contains(&thresholds[0]), "{thresholds:?}");
        assert!((thresholds[1] - 0.5).abs() < 1e-3, "{thresholds:?}");
        assert_eq!(thresholds[2], 0.5);
    }
}
