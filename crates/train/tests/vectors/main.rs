//! Reading, writing and learning word vectors.

mod files;
mod training;
