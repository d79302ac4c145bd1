//! Runs every experiment of a paper, and reports each result beside the published one.
//!
//! Every run is a recipe for [`reelsense::Trainer`]. Finished runs and epochs are kept in the output
//! directory, so the same call resumes after an interruption. `docs/papers.md` is the reference.

mod cnn7;
mod cnn_blstm;
pub mod download;
mod error;
mod markdown;
mod output;
mod page;
mod plan;
mod reproduction;
mod results;
mod reviews;
mod runner;
mod tables;

pub use error::ReproduceError;
pub use markdown::render_markdown;
pub use reproduction::{Observer, Progress, Reproduction};
pub use results::{
    Layout, Metrics, Paper, Published, Results, Row, Run, Setting, SplitSizes, Statistic, Table,
};
