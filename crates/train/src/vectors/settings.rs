//! Hyperparameters of word vector training.

use serde::{Deserialize, Serialize};

use super::error::VectorsError;

/// A training algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Fits the logarithms of co-occurrence counts (Pennington et al., 2014).
    Glove,
    /// Discriminates a word's neighbors from negative samples (Mikolov et al., 2013).
    SkipGram,
}

/// How to learn word vectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The algorithm.
    pub method: Method,
    /// The length of each vector.
    pub dim: usize,
    /// How many words on each side count as a word's neighbors.
    pub window: usize,
    /// Passes over the counts (GloVe) or the text (skip-gram).
    pub epochs: usize,
    /// The seed of all random choices.
    pub seed: u64,
}

impl Settings {
    /// The default settings of `method`, for vectors of length `dim`.
    pub fn new(method: Method, dim: usize) -> Self {
        let (window, epochs) = match method {
            Method::Glove => (10, 15),
            Method::SkipGram => (5, 5),
        };
        Self { method, dim, window, epochs, seed: 0 }
    }

    /// Returns an error unless `dim` is in 1..=4096, `window` in 1..=100 and `epochs` in 1..=100,000.
    pub(super) fn validate(&self) -> Result<(), VectorsError> {
        let limits =
            [("dimension", self.dim, 4096), ("window", self.window, 100), ("epochs", self.epochs, 100_000)];
        match limits.into_iter().find(|&(_, value, max)| !(1..=max).contains(&value)) {
            Some((name, value, max)) => Err(VectorsError::Setting { name, value, max }),
            None => Ok(()),
        }
    }
}
