//! Downloads the IMDb reviews and Stanford's GloVe vectors.
//!
//! An archive is fetched into a temporary file and verified against a pinned SHA-256 before it is used.

mod agent;
mod error;
mod resource;
#[cfg(test)]
mod tests;
mod transfer;

pub use error::DownloadError;
pub use resource::{Resource, fetch, find_cached, get_cache_directory};
