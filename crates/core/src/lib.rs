//! The model: tokenizer, heads, file format, prediction, attribution and metrics.
//!
//! This crate uses no files and no clocks, and builds for WebAssembly.

mod attribution;
mod calibration;
mod decline;
mod decode;
mod explanation;
pub mod format;
mod head;
mod isolated_logits;
mod language;
pub mod metrics;
mod model;
mod offsets;
mod parts;
mod prediction;
mod redistribution;
mod scorer;
mod scorer_pool;
pub mod tags;
pub mod targets;
pub mod tokenizer;

pub use attribution::Attributions;
pub use calibration::Calibration;
pub use decline::find_decline_reason;
pub use explanation::{Explanation, Word};
pub use head::{HeadConfig, NoOpinionRule};
pub use model::{Model, Precision, UnknownHeadError};
pub use offsets::{OffsetConverter, OffsetUnit};
pub use parts::{ModelParts, build_architecture};
pub use prediction::{Prediction, Span, reasons};
pub use reelsense_nn::Task;
