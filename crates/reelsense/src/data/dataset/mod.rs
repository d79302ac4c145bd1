//! Reads a table's columns into training and evaluation examples.

mod cells;
mod columns;
mod delimited;
mod description;
pub(super) mod examples;
mod label_column;
mod options;
mod ratings;
mod skipped;
mod spans;
mod targets;

pub(crate) use columns::parse_rating;
pub use columns::read_texts;
pub use description::describe_dataset;
pub use examples::Dataset;
pub use options::{LabelCardinality, LabelOptions, TargetKind, TargetSpec};
pub(crate) use ratings::Rating;
pub use ratings::{RatingLabels, RatingScale};
pub use skipped::Skipped;
