//! Targets and losses. A new loss is one file that implements `Loss`, and its entry in `task.rs`.

mod loss;
mod multi_label;
mod ordinal;
mod single_label;
pub(crate) mod target;
pub(crate) mod task;
mod token_tags;
