//! The list of tasks, each with its loss.

use serde::{Deserialize, Serialize};

use super::loss::Loss;
use super::target::Target;

macro_rules! define_tasks {
    ($($module:ident::$name:ident: $description:literal,)*) => {
        /// What a head predicts, which determines its probabilities and its loss.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Task {
            $(#[doc = $description] $name,)*
        }

        impl Task {
            /// Whether there is a row of logits for each token, and not one for the text.
            pub fn is_per_token(self) -> bool {
                match self {
                    $(Self::$name => super::$module::$name::IS_PER_TOKEN,)*
                }
            }

            pub(crate) fn min_class_count(self) -> usize {
                match self {
                    $(Self::$name => super::$module::$name::MIN_CLASS_COUNT,)*
                }
            }

            /// Converts one row of logits, one for each class, to probabilities in place.
            pub fn convert_to_probabilities(self, logits: &mut [f32]) {
                match self {
                    $(Self::$name => super::$module::$name::convert_to_probabilities(logits),)*
                }
            }

            /// Returns the loss of one text's `logits`, `[row][class]`, and writes its gradient.
            ///
            /// # Panics
            /// If `target` does not match the task, `class_count` or the number of rows.
            pub fn compute_loss_and_gradient(
                self,
                logits: &[f32],
                class_count: usize,
                target: Target,
                gradient: &mut [f32],
            ) -> f32 {
                match self {
                    $(Self::$name => {
                        super::$module::$name::compute_loss_and_gradient(logits, class_count, target, gradient)
                    })*
                }
            }
        }
    };
}

define_tasks! {
    single_label::SingleLabel: "One class for each text: a softmax with cross-entropy.",
    multi_label::MultiLabel: "Any set of classes for each text: a sigmoid for each class.",
    ordinal::Ordinal: "One of ordered classes: a softmax whose loss also grows with the distance to the target.",
    token_tags::TokenTags: "One class for each token: a softmax for each, with the losses summed.",
}

impl Task {
    /// Like [`Task::compute_loss_and_gradient`], without the gradient.
    pub fn compute_loss(self, logits: &[f32], class_count: usize, target: Target) -> f32 {
        self.compute_loss_and_gradient(logits, class_count, target, &mut vec![0.0; logits.len()])
    }
}
