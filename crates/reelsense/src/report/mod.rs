//! Self-contained HTML pages without scripts.
//!
//! The `render_` functions return whole pages. [`Page`] builds others:
//!
//! ```
//! use reelsense::report::{Axis, LineChart, Page, Series, Stroke};
//!
//! let mut page = Page::new("Training");
//! page.heading("Learning curves").line_chart(&LineChart {
//!     title: "Validation accuracy".into(),
//!     x: Axis::number("Epoch"),
//!     y: Axis::percent("Accuracy"),
//!     series: vec![Series::new("cnn7", Stroke::Dotted, vec![[1.0, 0.81], [2.0, 0.88]])],
//! });
//! assert!(page.render()?.contains("<svg"));
//! # Ok::<(), reelsense::report::ReportError>(())
//! ```

mod aspect_chart;
mod axis;
mod bar_chart;
mod confusion;
mod coverage;
mod error;
mod evaluation;
mod group_card;
mod head_evaluation;
mod line_chart;
mod mistakes;
mod page;
mod percent;
mod share_bar;
mod summary;
mod summary_trend;
mod training;

pub use axis::Axis;
pub use bar_chart::Bar;
pub use error::ReportError;
pub use evaluation::render_predictions;
pub use head_evaluation::render_head_evaluation;
pub use line_chart::{LineChart, Series, Stroke};
pub use page::{Column, Figure, Page};
pub use summary::{MAX_REPORT_GROUP_COUNT, render_summary};
pub use training::{TrainingReport, render_training};
