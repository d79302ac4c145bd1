//! Binary cross-entropy of a sigmoid for each class, summed over the classes.

use super::loss::Loss;
use super::target::Target;
use crate::math::sigmoid;

pub(super) struct MultiLabel;

impl Loss for MultiLabel {
    const MIN_CLASS_COUNT: usize = 1;

    fn convert_to_probabilities(logits: &mut [f32]) {
        logits.iter_mut().for_each(|logit| *logit = sigmoid(*logit));
    }

    fn compute_loss_and_gradient(
        logits: &[f32],
        class_count: usize,
        target: Target,
        gradient: &mut [f32],
    ) -> f32 {
        target.assert_class_count(class_count);
        let mut loss = 0.0;
        for (class, (gradient, &logit)) in gradient.iter_mut().zip(logits).enumerate() {
            let expected = target.get_membership(class);
            // ln(1 + exp(logit)), in a form that cannot overflow.
            let softplus = logit.max(0.0) + (-logit.abs()).exp().ln_1p();
            loss += softplus - expected * logit;
            *gradient = sigmoid(logit) - expected;
        }
        loss
    }
}
