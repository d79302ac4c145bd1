//! The settings of one training run.

use std::path::Path;

use reelsense_core::{Model, Precision};

use crate::examples::Examples;
use crate::recipe::Recipe;

/// What to train, and from what.
#[derive(Clone, Copy)]
pub struct TrainingOptions<'a> {
    /// The network and its settings.
    pub recipe: &'a Recipe,
    /// Seeds the split, the weights, the order and dropout.
    pub seed: u64,
    /// Overrides the recipe's epoch count.
    pub epochs: Option<usize>,
    /// The number format of matrix products.
    pub precision: Precision,
    /// A file of word vectors to initialize the embeddings from.
    pub vectors: Option<&'a Path>,
    /// More text, to train word vectors on.
    pub unlabelled: &'a [String],
    /// Rows to validate on, with the training examples' label lists. Without them, training rows are held out.
    pub validation: Option<Examples<'a>>,
    /// A model to fine-tune. A recipe without heads continues that model's first selected head.
    pub from: Option<&'a Model>,
    /// Where to save the state after each epoch.
    pub checkpoint: Option<&'a Path>,
    /// Whether to continue from the checkpoint, if it exists.
    pub resume: bool,
}

#[cfg(test)]
impl<'a> TrainingOptions<'a> {
    /// Seed 0, and only a recipe.
    pub(crate) fn new(recipe: &'a Recipe) -> Self {
        Self {
            recipe,
            seed: 0,
            epochs: None,
            precision: Precision::Auto,
            vectors: None,
            unlabelled: &[],
            validation: None,
            from: None,
            checkpoint: None,
            resume: false,
        }
    }
}
