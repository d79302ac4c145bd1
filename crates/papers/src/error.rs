//! Errors of a reproduction.

use std::io;
use std::path::{Path, PathBuf};

use reelsense::report::ReportError;

/// Why a reproduction failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ReproduceError {
    /// Reading the data or training failed, or the observer returned `Break`.
    #[error(transparent)]
    Run(#[from] reelsense::Error),
    /// The report could not be rendered.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// One part of a split would be empty.
    #[error("{name}: there are too few different reviews for training, validation and test sets")]
    TooFewReviews { name: String },
    /// Continuing would mix new results with incompatible ones, or overwrite them.
    #[error(
        "{}: this directory holds results for another value of `{setting}`: delete it, or choose another output",
        directory.display()
    )]
    SettingMismatch { directory: PathBuf, setting: String },
}

impl ReproduceError {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

pub(crate) type Result<T, E = ReproduceError> = std::result::Result<T, E>;
