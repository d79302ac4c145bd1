//! Errors of a download.

use std::io;
use std::path::{Path, PathBuf};

/// Why a resource could not be downloaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum DownloadError {
    /// The system defines no cache directory for this user.
    #[error("cannot find a cache directory: this user has no home directory")]
    NoCacheDirectory,
    /// A proxy variable is invalid. Its value is omitted, because it may contain a password.
    #[error("{variable} is not the URL of an HTTP or HTTPS proxy")]
    Proxy { variable: &'static str },
    /// A local file or directory could not be used.
    #[error("cannot save {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// The request failed, timed out or got an error status.
    #[error("cannot download {url}: {cause}")]
    Request { url: String, cause: String },
    /// The response is not the pinned archive, and was discarded.
    #[error("{url} sent a damaged or different file: its SHA-256 is {actual}, expected {expected}")]
    Checksum { url: String, expected: String, actual: String },
    /// Each of several URLs failed, with these errors.
    #[error("every source failed:{}", .0.iter().map(|error| format!("\n  {error}")).collect::<String>())]
    EverySource(Vec<DownloadError>),
}

impl DownloadError {
    pub(super) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}
