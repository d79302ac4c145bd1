//! Why bytes are not a usable model.

use std::fmt::Display;

/// Why a model file was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The bytes do not start like a safetensors file.
    #[error("not a reelsense model: it is not a safetensors file")]
    NotSafetensors,
    /// The file has no reelsense header.
    #[error("not a reelsense model: it is a safetensors file from another program")]
    ForeignFile,
    /// The file is shorter or longer than its header says.
    #[error("the model file is truncated or corrupt: its size does not match its header")]
    SizeMismatch,
    /// A later release wrote the file.
    #[error("the model has format {found}, newer than this program's {supported}: upgrade reelsense")]
    NewerVersion {
        /// The file's version.
        found: u32,
        /// The latest version that this program reads.
        supported: u32,
    },
    /// The contents are inconsistent.
    #[error("the model file is corrupt: {0}")]
    Corrupt(String),
}

impl FormatError {
    pub(super) fn corrupt(cause: impl Display) -> Self {
        Self::Corrupt(cause.to_string())
    }
}
