//! Word vectors: read from a file, or learned from plain text by GloVe or skip-gram.
//!
//! ```
//! use reelsense_train::vectors::{self, Corpus, Method, Settings};
//!
//! let words = ["film", "good", "bad"].map(String::from).to_vec();
//! let corpus = Corpus { words, tokens: vec![1, 0, 2, 0], ends: vec![2, 4] };
//! let vectors = vectors::train(&corpus, &Settings::new(Method::Glove, 8), &|_| ())?;
//! assert_eq!(vectors.get("good").map(<[f32]>::len), Some(8));
//! # Ok::<(), vectors::VectorsError>(())
//! ```

mod blocks;
mod corpus;
mod error;
mod glove;
mod settings;
mod skip_gram;
mod table;
mod text_format;
mod training;

pub use corpus::Corpus;
pub use error::VectorsError;
pub use settings::{Method, Settings};
pub use table::Vectors;
pub use training::train;
pub(crate) use training::train_from;
