//! Sentiment analysis of reviews on a CPU.
//!
//! ```
//! let model = reelsense::Model::builtin();
//! let prediction = &model.predict(&["A wonderful film."])[0];
//! assert_eq!(prediction.label.map(|label| model.labels()[label].as_str()), Some("positive"));
//! ```
//!
//! [`Trainer`] makes a [`Model`] from a [`Recipe`] and a [`data::Dataset`].

pub mod cross_validation;
pub mod data;
mod error;
pub mod evaluate;
pub mod formatting;
mod info;
mod model;
#[cfg(feature = "onnx")]
mod onnx;
#[cfg(feature = "report")]
pub mod report;
pub mod summarize;
pub mod text;
pub mod train;

pub use error::{Error, Result};
pub use evaluate::Evaluated;
pub use info::{Info, LayerInfo, TensorInfo};
pub use model::Model;
pub use reelsense_core::{
    Calibration, Explanation, HeadConfig, Precision, Prediction, Span, Task, Word, reasons,
};
pub use reelsense_table::atomic;
pub use reelsense_train::recipe::{self, Recipe};
pub use reelsense_train::vectors;
pub use train::Trainer;
