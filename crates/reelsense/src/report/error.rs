//! Errors of report rendering.

/// Why a page could not be rendered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A template failed.
    #[error("cannot render the report: {0}")]
    Template(String),
    /// The rows are not those that were evaluated.
    #[error("the report needs a text, a true class and an outcome for each of the {0} evaluated rows")]
    RowCount(usize),
}
