//! What reviews praise and blame: for a whole file, its groups and its periods. See `docs/summaries.md`.
//!
//! ```
//! use reelsense::summarize::{MemoryTable, SummaryOptions};
//!
//! let rows = MemoryTable {
//!     texts: vec!["A wonderful hotel.", "A dirty room and rude staff.", "An excellent breakfast."],
//!     columns: vec![("city", vec!["Lyon", "Nice", "Lyon"])],
//! };
//! let options = SummaryOptions { by: vec!["city".into()], ..SummaryOptions::default() };
//! let summary = reelsense::Model::builtin().analyze(rows, &options)?.build_summary()?;
//! assert_eq!(summary.groups[0].name, "Lyon");
//! assert_eq!(summary.groups[0].share, Some(1.0));
//! # Ok::<(), reelsense::Error>(())
//! ```

mod aggregate;
mod analysis;
mod analyzer;
mod aspects;
mod containers;
mod dates;
mod detection;
mod distinctive;
mod excerpt;
mod export;
mod filter;
mod input;
mod merge;
mod metadata;
mod model_analyzer;
mod opinions;
mod options;
mod ordering;
mod period;
pub(crate) mod ranking;
mod scan;
mod store;
mod types;
mod word_vectors;

pub use analysis::Analysis;
pub use analyzer::{Analyzer, Mention, OpinionCandidate, TextAnalysis};
pub use dates::DateOrder;
pub use detection::{ColumnRole, DetectedColumns, detect_columns, format_column_key};
#[cfg(feature = "excel")]
pub use export::write_workbook;
pub use export::{SummaryFormat, write_summary};
pub use filter::ReviewFilter;
pub use input::{Input, MemoryTable};
pub(crate) use model_analyzer::{ModelAnalyzer, select_summary_heads};
pub use options::SummaryOptions;
pub use ordering::{GroupKey, GroupQuery, ReviewKey};
pub use period::Period;
pub use scan::ProgressHook;
pub use types::{
    Aspect, Contradiction, Finding, Group, Overview, Phrase, Quote, ReviewAspect, Scope, ScoredReview, Share,
    Side, Summary, TrendPoint, format_group_name,
};
pub use word_vectors::WordVectors;
