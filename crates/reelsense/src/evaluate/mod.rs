//! Compares predictions with the labels or targets of a dataset.

mod comparison;
mod comparison_output;
mod coverage;
mod head;
mod sets;
mod single_label;

pub use comparison::RowComparison;
pub use comparison_output::write_comparisons;
pub use coverage::CoveragePoint;
pub use head::HeadEvaluation;
pub use reelsense_core::metrics::*;
pub(crate) use sets::evaluate_sets;
pub use sets::{SetEvaluation, SetMetrics};
pub use single_label::{Evaluated, evaluate_classifier};
