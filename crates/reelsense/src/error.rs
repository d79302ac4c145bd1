//! The library's error type.

use std::path::PathBuf;

use reelsense_core::UnknownHeadError;
use reelsense_train::TrainError;
use reelsense_train::vectors::VectorsError;

/// An error from loading, training or running a model. Its message names the file, the line or row, and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Rows could not be read or written.
    #[error(transparent)]
    Data(#[from] crate::data::DataError),
    /// Word vectors could not be read or learned.
    #[error(transparent)]
    Vectors(#[from] VectorsError),
    /// A head was selected that the model does not have.
    #[error(transparent)]
    UnknownHead(#[from] UnknownHeadError),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: std::io::Error,
    },
    /// A recipe is not valid.
    #[error("{}", TrainError::Recipe { name: name.clone(), line: *line, cause: cause.clone() })]
    Recipe {
        /// The recipe's file or name.
        name: String,
        /// The line, from 1.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// A model file or a checkpoint cannot be used.
    #[error("{name}: {cause}")]
    Model {
        /// The file.
        name: String,
        /// What is wrong.
        cause: String,
    },
    /// Nothing can be learned from these data with these settings.
    #[error("{name}: {cause}")]
    Untrainable {
        /// The data's file.
        name: String,
        /// What is wrong.
        cause: String,
    },
    /// The loss or the weights stopped being finite numbers.
    #[error("{}", TrainError::Diverged { epoch: *epoch })]
    Diverged {
        /// The epoch, from 1.
        epoch: usize,
    },
    /// The caller's observer or progress hook asked to stop.
    #[error("stopped at the caller's request")]
    Stopped,
}

impl Error {
    /// Wraps an I/O error on `path`, for `map_err`.
    pub fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<TrainError> for Error {
    fn from(error: TrainError) -> Self {
        match error {
            TrainError::Vectors(error) => Self::Vectors(error),
            TrainError::Io { path, cause } => Self::Io { path, cause },
            TrainError::Recipe { name, line, cause } => Self::Recipe { name, line, cause },
            TrainError::Checkpoint { path, cause } => Self::Model { name: path.display().to_string(), cause },
            TrainError::Untrainable { name, cause } => Self::Untrainable { name, cause },
            TrainError::Diverged { epoch } => Self::Diverged { epoch },
            TrainError::Stopped => Self::Stopped,
        }
    }
}

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
