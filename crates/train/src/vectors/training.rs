//! The entry point of training, for both methods.

use super::corpus::Corpus;
use super::error::VectorsError;
use super::settings::{Method, Settings};
use super::table::Vectors;
use super::{glove, skip_gram};

/// Learns a vector for every word of `corpus`, on the current rayon pool.
///
/// `progress` is called periodically with the fraction done, and last with 1. On one machine, the same
/// settings and thread count give the same vectors, bit for bit.
pub fn train(
    corpus: &Corpus,
    settings: &Settings,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Vectors, VectorsError> {
    train_from(corpus, settings, &Vectors::new(settings.dim), progress)
}

/// [`train`], where skip-gram starts each word that `initial_vectors` has in the direction of that vector.
pub(crate) fn train_from(
    corpus: &Corpus,
    settings: &Settings,
    initial_vectors: &Vectors,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Vectors, VectorsError> {
    settings.validate()?;
    let text = corpus.rank_words()?;
    let initial_rows = (corpus.words.iter().zip(&text.ranks))
        .filter_map(|(word, &rank)| Some((rank as usize, initial_vectors.get(word)?)));
    let values = match settings.method {
        Method::Glove => glove::train(&text, settings, progress),
        Method::SkipGram => skip_gram::train(&text, settings, initial_rows, progress),
    };
    if !values.iter().all(|value| value.is_finite()) {
        return Err(VectorsError::Diverged);
    }
    let mut vectors = Vectors::new(settings.dim);
    for (word, &rank) in corpus.words.iter().zip(&text.ranks) {
        vectors.push(word, &values[rank as usize * settings.dim..][..settings.dim]);
    }
    progress(1.0);
    Ok(vectors)
}
