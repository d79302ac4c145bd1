//! Standard metrics for single-label, multi-label and span predictions.
//!
//! ```
//! use reelsense_core::metrics::{Evaluation, Outcome};
//!
//! let labels = ["negative".to_owned(), "positive".to_owned()];
//! let outcomes =
//!     [Outcome { label: Some(0), scores: &[0.9, 0.1] }, Outcome { label: Some(0), scores: &[0.6, 0.4] }];
//! let evaluation = Evaluation::new(&labels, None, &[0, 1], &outcomes);
//! assert_eq!((evaluation.accuracy, evaluation.roc_auc), (0.5, Some(1.0)));
//! ```

mod calibration;
mod classification;
mod counts;
mod interval;
mod multi_label;
mod roc;
mod spans;

pub use calibration::CalibrationBin;
pub use classification::{ClassMetrics, ConfusedPair, Evaluation, Outcome};
pub use counts::MatchCounts;
pub use interval::wilson_interval;
pub use multi_label::{MultiLabelMetrics, compute_multi_label_metrics};
pub use spans::{SpanMetrics, compute_span_metrics};
