//! The interface of a loss.

use super::target::Target;
use crate::math::softmax;

pub(super) trait Loss {
    /// Whether there is a row of logits for each token, and not one for the text.
    const IS_PER_TOKEN: bool = false;
    const MIN_CLASS_COUNT: usize = 2;

    /// Converts one row of logits in place.
    fn convert_to_probabilities(logits: &mut [f32]) {
        softmax(logits);
    }

    /// Returns the loss of one text's `logits`, `[row][class]`, and writes its gradient.
    fn compute_loss_and_gradient(
        logits: &[f32],
        class_count: usize,
        target: Target,
        gradient: &mut [f32],
    ) -> f32;
}
