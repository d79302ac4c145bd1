//! Similarity of words.

use foldhash::HashMap;

/// Words with unit-length vectors.
#[derive(Default)]
pub struct WordVectors<'a> {
    words: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
    /// `[word][dimension]`
    values: Vec<f32>,
    dimension_count: usize,
}

impl<'a> WordVectors<'a> {
    /// Centers and normalizes `values`, which has the shape `[word][dimension]`.
    pub fn new(words: Vec<&'a str>, mut values: Vec<f32>) -> Self {
        if words.is_empty() || values.len() < words.len() {
            return Self::default();
        }
        let dimension_count = values.len() / words.len();
        // Trained vectors share a common direction, which would inflate every similarity.
        let mut mean = vec![0.0; dimension_count];
        for vector in values.chunks_exact(dimension_count) {
            mean.iter_mut().zip(vector).for_each(|(mean, value)| *mean += value / words.len() as f32);
        }
        for vector in values.chunks_exact_mut(dimension_count) {
            vector.iter_mut().zip(&mean).for_each(|(value, mean)| *value -= mean);
            let norm = compute_dot_product(vector, vector).sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value /= norm);
        }
        let indices = words.iter().copied().zip(0..).collect();
        Self { words, indices, values, dimension_count }
    }

    pub(super) fn contains(&self, word: &str) -> bool {
        self.indices.contains_key(word)
    }

    fn get_vector(&self, word: &str) -> Option<&[f32]> {
        Some(&self.values[self.indices.get(word)? * self.dimension_count..][..self.dimension_count])
    }

    /// The cosine similarity; `None` if either word has no vector.
    pub(super) fn compute_similarity(&self, first: &str, second: &str) -> Option<f32> {
        Some(compute_dot_product(self.get_vector(first)?, self.get_vector(second)?))
    }

    /// The words whose similarity to `word` exceeds `threshold`.
    pub(super) fn find_neighbors(&self, word: &str, threshold: f32) -> Vec<&'a str> {
        let Some(vector) = self.get_vector(word) else { return Vec::new() };
        let candidates = self.words.iter().zip(self.values.chunks_exact(self.dimension_count));
        candidates
            .filter(|(_, other)| compute_dot_product(vector, other) > threshold)
            .map(|(word, _)| *word)
            .collect()
    }
}

fn compute_dot_product(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}
