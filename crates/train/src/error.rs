//! Why training failed.

use std::path::PathBuf;

use crate::vectors::VectorsError;

/// An error from reading a recipe or from training.
#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    /// Word vectors could not be read or trained.
    #[error(transparent)]
    Vectors(#[from] VectorsError),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: std::io::Error,
    },
    /// A recipe is not valid.
    #[error("{name}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Recipe {
        /// The recipe's file or name.
        name: String,
        /// The line, from 1.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// A checkpoint cannot be resumed.
    #[error("{}: {cause}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// Nothing can be learned from these examples with these settings.
    #[error("{name}: {cause}")]
    Untrainable {
        /// The examples' source.
        name: String,
        /// What is wrong.
        cause: String,
    },
    /// The loss or the weights are no longer finite.
    #[error(
        "training diverged in epoch {epoch}: the loss is NaN or infinite; lower the recipe's `rate`, or set `clip`"
    )]
    Diverged {
        /// The epoch, from 1.
        epoch: usize,
    },
    /// The observer asked training to stop.
    #[error("training was stopped")]
    Stopped,
}

impl TrainError {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn recipe(name: &str, cause: impl ToString) -> Self {
        Self::Recipe { name: name.into(), line: None, cause: cause.to_string() }
    }

    pub(crate) fn no_words(name: &str) -> Self {
        Self::untrainable(name, "the texts hold no words to learn from: is the text column the right one?")
    }

    pub(crate) fn untrainable(name: &str, cause: impl ToString) -> Self {
        Self::Untrainable { name: name.into(), cause: cause.to_string() }
    }
}

pub(crate) type Result<T> = std::result::Result<T, TrainError>;
