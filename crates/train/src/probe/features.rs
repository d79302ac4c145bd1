//! Computes each member's features, scaled as the layer that will hold its weights scales them.

use std::num::NonZeroU16;

use rayon::prelude::*;
use reelsense_core::tokenizer::{TokenBatch, Vocabulary};
use reelsense_nn::layers::{NgramHasher, Ngrams, WordBag};

use super::characters::visit_character_ngrams;
use super::general_vectors::GENERAL_VECTORS;
use super::matrix::{DenseMatrix, SparseMatrix};

/// Each text's distinct buckets.
pub(super) fn list_distinct_buckets(tokens: &TokenBatch, mut hasher: NgramHasher) -> TokenBatch {
    let mut batch = TokenBatch::default();
    let mut buckets = Vec::new();
    for ids in tokens.iter() {
        buckets.clear();
        hasher.append_distinct_buckets(ids, &mut buckets);
        batch.push(&buckets);
    }
    batch
}

/// The sum of the general vectors of each text's `distinct_ids`, or of the first `max_words`. `general_ids` maps a token
/// id to theirs.
pub(super) fn compute_vector_features(
    distinct_ids: &TokenBatch,
    general_ids: &TokenBatch,
    max_words: Option<NonZeroU16>,
) -> DenseMatrix {
    let vectors = &*GENERAL_VECTORS;
    let mut values = vec![0.0; distinct_ids.len() * vectors.dim()];
    values.par_chunks_mut(vectors.dim()).enumerate().for_each(|(row, sums)| {
        let ids = distinct_ids.get(row);
        let ids = max_words.and_then(|count| ids.get(..count.get().into())).unwrap_or(ids);
        for &id in ids {
            vectors.add_vector(general_ids.get(id as usize), WordBag::scale(ids.len()), sums);
        }
    });
    DenseMatrix::new(values, &vectors.column_scales)
}

/// The counts of the character n-grams of each text's `distinct_ids`. A feature's key is its hash.
pub(super) fn compute_character_features(distinct_ids: &TokenBatch, vocabulary: &Vocabulary) -> SparseMatrix {
    let mut matrix = SparseMatrix::default();
    let mut is_used = vec![false; vocabulary.id_count()];
    distinct_ids.ids().iter().for_each(|&id| is_used[id as usize] = true);
    let mut word_features = TokenBatch::default();
    word_features.push(&[]);
    let mut features = Vec::new();
    for (word, &is_used) in vocabulary.words().zip(&is_used[1..]) {
        if is_used {
            visit_character_ngrams(word, |hash| {
                features.push(matrix.intern_feature(hash));
                true
            });
        }
        word_features.push(&features);
        features.clear();
    }
    let mut values = vec![0.0; matrix.width()];
    for ids in distinct_ids.iter() {
        let scale = WordBag::scale(ids.len());
        for &feature in ids.iter().flat_map(|&id| word_features.get(id as usize)) {
            if values[feature as usize] == 0.0 {
                features.push(feature);
            }
            values[feature as usize] += scale;
        }
        matrix.push_row(
            features.drain(..).map(|feature| (feature, std::mem::take(&mut values[feature as usize]))),
        );
    }
    matrix
}

/// The distinct buckets of each text's word n-grams. A feature's key is its bucket.
pub(super) fn compute_ngram_features(tokens: &TokenBatch, layer: &Ngrams) -> SparseMatrix {
    let mut matrix = SparseMatrix::default();
    let mut features = Vec::new();
    for buckets in list_distinct_buckets(tokens, NgramHasher::new(layer.order, layer.bits)).iter() {
        let scale = Ngrams::scale(buckets.len());
        features.extend(buckets.iter().map(|&bucket| (matrix.intern_feature(bucket.into()), scale)));
        matrix.push_row(features.drain(..));
    }
    matrix
}
