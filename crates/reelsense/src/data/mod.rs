//! Finds the text and label columns of a table, and writes its rows back with their scores.
//!
//! Every command reads through [`Reader`] and writes through [`score_rows`]. `docs/files.md` is the
//! reference for formats and limits.
//!
//! ```
//! use reelsense::data::{Dataset, ReadOptions, Source};
//!
//! let bytes = b"Review Text;Sentiment\r\nSlow, but worth it;pos\r\nA mess;neg\r\n".to_vec();
//! let data = Dataset::read(Source::Bytes { name: "mine.csv".into(), bytes }, &ReadOptions::default())?;
//! assert_eq!(data.texts, ["Slow, but worth it", "A mess"]);
//! assert_eq!(data.labels, ["pos", "neg"]);
//! # Ok::<(), reelsense::data::DataError>(())
//! ```

mod dataset;
mod error;
mod inferred;
pub mod labels;
mod names;
mod options;
mod reader;
mod result_columns;
mod roles;
mod scoring;

pub use dataset::{
    Dataset, LabelCardinality, LabelOptions, RatingLabels, RatingScale, Skipped, TargetKind, TargetSpec,
    describe_dataset, read_texts,
};
pub(crate) use dataset::{Rating, parse_rating};
pub use error::{Cause, DataError, Remedy, Setting};
pub use inferred::InferredColumns;
pub use options::ReadOptions;
pub use reader::Reader;
pub use reelsense_core::Prediction as Scored;
pub use reelsense_table::{
    Batch, Cell, Column, Destination, Format, InputFormat, Kind, Part, Quoting, SharedBytes, Source,
    TerminalTable, is_panic_caught, limits, terminal_safe,
};
pub(crate) use result_columns::push_score;
pub use result_columns::{NamedSpan, ResultHead, ScoreColumns};
pub use scoring::{Counts, Output, score_rows, score_rows_with_heads};
