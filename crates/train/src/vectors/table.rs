//! A table of word vectors, and its files.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use super::error::VectorsError;
use super::text_format::read_rows;

/// One vector for each of a list of words.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors {
    words: Vec<String>,
    dim: usize,
    /// `[word][dim]`
    values: Vec<f32>,
    rows: HashMap<String, usize>,
}

impl Vectors {
    pub(crate) fn new(dim: usize) -> Self {
        Self { words: Vec::new(), dim, values: Vec::new(), rows: HashMap::new() }
    }

    /// A word that is listed twice keeps its first vector.
    pub(crate) fn push(&mut self, word: &str, vector: &[f32]) {
        if !self.rows.contains_key(word) {
            self.rows.insert(word.to_owned(), self.words.len());
            self.words.push(word.to_owned());
            self.values.extend_from_slice(vector);
        }
    }

    /// The vector of `word`, if it has one.
    pub fn get(&self, word: &str) -> Option<&[f32]> {
        self.rows.get(word).map(|row| &self.values[row * self.dim..][..self.dim])
    }

    /// The length of each vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Each word with its vector, in the order of the file or corpus.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[f32])> {
        self.words.iter().map(String::as_str).zip(self.values.chunks_exact(self.dim))
    }

    /// Reads the words that pass `keep` from a file in GloVe's or word2vec's text format. With the feature
    /// `compression`, the file may be gzipped.
    ///
    /// Every row must have the right length, but only the numbers of kept words are parsed.
    pub fn read(path: impl AsRef<Path>, keep: impl Fn(&str) -> bool + Sync) -> Result<Self, VectorsError> {
        let mut vectors = Self::new(0);
        vectors.dim = read_rows(path.as_ref(), &keep, &mut |word, vector| vectors.push(word, vector))?;
        Ok(vectors)
    }

    /// Replaces the regular file at `path` atomically with the output of [`Vectors::write_to`].
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), VectorsError> {
        self.check_words()?;
        let path = path.as_ref();
        let result = AtomicWriteFile::open(path).and_then(|mut file| {
            self.write_to(&mut file)?;
            file.commit()
        });
        result.map_err(|cause| VectorsError::Write { path: path.into(), cause })
    }

    /// Writes word2vec's text format, which [`Vectors::read`] and gensim read back without loss.
    ///
    /// Fails before writing anything if a word is empty or contains whitespace.
    pub fn write_to(&self, writer: impl Write) -> io::Result<()> {
        self.check_words().map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        let mut writer = BufWriter::new(writer);
        writeln!(writer, "{} {}", self.len(), self.dim)?;
        for (word, vector) in self.iter() {
            writer.write_all(word.as_bytes())?;
            vector.iter().try_for_each(|value| write!(writer, " {value}"))?;
            writeln!(writer)?;
        }
        writer.flush()
    }

    fn check_words(&self) -> Result<(), VectorsError> {
        let is_unwritable =
            |word: &&String| word.is_empty() || word.bytes().any(|byte| byte.is_ascii_whitespace());
        self.words
            .iter()
            .find(is_unwritable)
            .map_or(Ok(()), |word| Err(VectorsError::UnwritableWord(word.clone())))
    }
}
