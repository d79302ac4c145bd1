//! Errors of word vectors.

use std::io;
use std::path::PathBuf;

/// Why word vectors could not be read, written or learned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum VectorsError {
    /// The file could not be opened or read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// The file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// A line, counted from 1, is not a word and its vector.
    #[error("{}, line {line}: {problem}", path.display())]
    Line { path: PathBuf, line: usize, problem: String },
    /// The file has no rows.
    #[error("{} holds no word vectors", path.display())]
    Empty { path: PathBuf },
    /// The number of rows differs from the header.
    #[error("{} has {actual} word vectors, but its first line declares {expected}", path.display())]
    RowCount { path: PathBuf, expected: usize, actual: usize },
    /// The word is empty or contains whitespace.
    #[error("cannot write the word {0:?}: the word2vec text format allows no empty word and no spaces")]
    UnwritableWord(String),
    /// A setting is out of range.
    #[error("the {name} of word vectors must be from 1 to {max}, not {value}")]
    Setting { name: &'static str, value: usize, max: usize },
    /// [`Corpus::ends`](super::Corpus::ends) does not fit the tokens.
    #[error("Corpus::ends must be sorted and end at the number of tokens")]
    TextEnds,
    /// Token positions would not fit in 32 bits.
    #[error("the corpus has over four billion tokens; learn word vectors from a part of it")]
    TooMuchText,
    /// No word has a neighbor.
    #[error("too little text to learn word vectors: no text has two words of the vocabulary")]
    TooLittleText,
    /// A number overflowed in training.
    #[error("the word vectors diverged in training: a value is NaN or infinite")]
    Diverged,
}
