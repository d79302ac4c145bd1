//! The probe: stacked linear classifiers over fixed features, which learn from a handful of labels.
//!
//! Each member is a logistic regression on one kind of feature. Their out-of-fold logits determine how they are
//! weighted. The members on word vectors and character n-grams are linear in a text's words, so the model stores only
//! their sum for each word. `docs/training.md` has the method and its figures.

mod assembly;
mod characters;
mod features;
mod fit;
mod general_vectors;
mod matrix;
mod members;
mod problem;
mod projection;
mod selection;
mod sentiment;
mod solver;
mod stacking;
mod vocabulary;

pub(crate) use assembly::{SCORES_NODE, TrainedBranches, assemble_model};
pub(crate) use fit::fit_probe;
pub(crate) use general_vectors::GENERAL_VECTORS;
pub(crate) use vocabulary::is_english;
