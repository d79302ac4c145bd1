//! Softmax cross-entropy for each token, summed over the tokens that have a tag.

use super::loss::Loss;
use super::single_label::SingleLabel;
use super::target::Target;

pub(super) struct TokenTags;

impl Loss for TokenTags {
    const IS_PER_TOKEN: bool = true;

    fn compute_loss_and_gradient(
        logits: &[f32],
        class_count: usize,
        target: Target,
        gradient: &mut [f32],
    ) -> f32 {
        let Target::Tags(tags) = target else { panic!("token tags need Target::Tags, not {target:?}") };
        assert_eq!(tags.len(), logits.len() / class_count, "the numbers of tags and of tokens differ");
        let rows = logits.chunks_exact(class_count).zip(gradient.chunks_exact_mut(class_count));
        let mut loss = 0.0;
        for ((logits, gradient), &tag) in rows.zip(tags) {
            match tag.map(|class| Target::Class(class.into())) {
                Some(target) => {
                    loss += SingleLabel::compute_loss_and_gradient(logits, class_count, target, gradient)
                }
                None => gradient.fill(0.0),
            }
        }
        loss
    }
}
