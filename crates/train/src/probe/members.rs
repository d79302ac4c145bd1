//! The kinds of member, and their settings.

use std::num::NonZeroU16;

use super::matrix::FeatureMatrix;
use super::solver::LinearModel;

/// The number of distinct tokens that [`MemberKind::LeadingWords`] reads.
pub(super) const LEADING_WORD_COUNT: NonZeroU16 = NonZeroU16::new(2).unwrap();

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MemberKind {
    Characters,
    Ngrams,
    Vectors,
    Sentiment,
    /// The general vectors of a text's first words, which determine the type of a question or a command.
    LeadingWords,
}

impl MemberKind {
    /// The inverse of the regularization strength.
    pub fn get_cost(self) -> f32 {
        match self {
            Self::Characters | Self::Ngrams => 8.0,
            Self::Vectors | Self::LeadingWords => 4.0,
            Self::Sentiment => 0.5,
        }
    }

    /// Whether it adds layers of its own to the model, and so is kept only if it lowers the held-out loss.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Sentiment | Self::LeadingWords)
    }

    /// The factor on its logits that stacking starts from, in a stack of `kinds`.
    pub fn get_prior_factor(self, kinds: &[Self]) -> f32 {
        let has_vectors = kinds.contains(&Self::Vectors);
        let factor = match self {
            Self::Characters | Self::Ngrams if has_vectors => 0.4,
            Self::Characters => 0.55,
            Self::Ngrams => 1.1,
            Self::Vectors => 1.2,
            Self::Sentiment => return 1.4,
            Self::LeadingWords => return 0.8,
        };
        // Where an optional member helps at all, it usually explains much of what the others would.
        let is_shared = kinds.iter().any(|kind| kind.is_optional());
        if is_shared { 0.5 * factor } else { factor }
    }
}

pub(super) struct Member {
    pub kind: MemberKind,
    pub features: FeatureMatrix,
    /// Fitted on all rows. Once the stack is fitted, it is scaled by its factor there.
    pub model: LinearModel,
    /// `[held-out row][column]`, from the models of the folds.
    pub held_out_logits: Vec<f32>,
}
