//! Softmax cross-entropy.

use super::loss::Loss;
use super::target::Target;
use crate::math::apply_softmax;

pub(super) struct SingleLabel;

impl Loss for SingleLabel {
    fn compute_loss_and_gradient(
        logits: &[f32],
        class_count: usize,
        target: Target,
        gradient: &mut [f32],
    ) -> f32 {
        target.assert_class_count(class_count);
        gradient.copy_from_slice(logits);
        let (maximum, total) = apply_softmax(gradient);
        let log_total = total.ln();
        let mut loss = 0.0;
        for (class, (gradient, logit)) in gradient.iter_mut().zip(logits).enumerate() {
            let expected = target.get_probability(class);
            loss += expected * (maximum - logit + log_total);
            *gradient -= expected;
        }
        loss
    }
}
