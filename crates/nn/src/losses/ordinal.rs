//! Softmax cross-entropy plus the ranked probability score (Epstein, 1969): the squared differences between the
//! predicted and the target cumulative distribution, summed over the classes.
//!
//! The second term grows with the distance to the target class. Both are proper scoring rules, so the minimum is
//! at the target distribution.

use super::loss::Loss;
use super::single_label::SingleLabel;
use super::target::Target;

pub(super) struct Ordinal;

impl Loss for Ordinal {
    fn compute_loss_and_gradient(
        logits: &[f32],
        class_count: usize,
        target: Target,
        gradient: &mut [f32],
    ) -> f32 {
        // This leaves `probability - target` in `gradient`.
        let mut loss = SingleLabel::compute_loss_and_gradient(logits, class_count, target, gradient);

        // `slope` is the score's derivative by a class's probability, less a constant that the softmax cancels.
        let mut cumulative_error = 0.0;
        let mut slope = 0.0;
        let mut mean_slope = 0.0;
        for (class, &error) in gradient.iter().enumerate() {
            mean_slope += (error + target.get_probability(class)) * slope;
            cumulative_error += error;
            slope -= 2.0 * cumulative_error;
            loss += cumulative_error * cumulative_error;
        }

        let mut cumulative_error = 0.0;
        let mut slope = 0.0;
        for (class, gradient) in gradient.iter_mut().enumerate() {
            let error = *gradient;
            *gradient += (error + target.get_probability(class)) * (slope - mean_slope);
            cumulative_error += error;
            slope -= 2.0 * cumulative_error;
        }
        loss
    }
}
