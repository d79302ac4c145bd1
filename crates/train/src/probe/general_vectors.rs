//! The general English word vectors that come with the library.

use std::sync::LazyLock;

use reelsense_core::tokenizer::{TokenBatch, Vocabulary, split_subwords};
use reelsense_nn::linear::add_nibbles;
use safetensors::SafeTensors;

use crate::vectors::Vectors;

/// Decoded on first use, so that prediction never reads the data.
pub(crate) static GENERAL_VECTORS: LazyLock<GeneralVectors> = LazyLock::new(GeneralVectors::decode);

/// 4-bit vectors. An element is `(code - 7.5) * row_scale * column_scale`.
pub(crate) struct GeneralVectors {
    /// Word pieces first, and then further words by frequency. Id `i` has row `i - 1`.
    pub vocabulary: Vocabulary,
    pub column_scales: Vec<f32>,
    row_scales: Vec<f32>,
    codes: &'static [u8],
}

impl GeneralVectors {
    fn decode() -> Self {
        const INVARIANT: &str = "a test decodes the built-in vectors";
        let file = SafeTensors::deserialize(reelsense_vector_data::VECTORS).expect(INVARIANT);
        let get_bytes = |name| file.tensor(name).expect(INVARIANT).data();
        let read_floats =
            |name| get_bytes(name).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        Self {
            vocabulary: Vocabulary::from_lines(str::from_utf8(get_bytes("words")).expect(INVARIANT).into()),
            column_scales: read_floats("column_scales"),
            row_scales: read_floats("row_scales"),
            codes: get_bytes("codes"),
        }
    }

    pub fn dim(&self) -> usize {
        self.column_scales.len()
    }

    /// For each token id of `vocabulary`, the id of its word here, or else those of its subwords.
    pub fn map_vocabulary(&self, vocabulary: &Vocabulary) -> TokenBatch {
        let mut mapping = TokenBatch::default();
        mapping.push(&[]);
        let mut ids = Vec::new();
        for word in vocabulary.words().map(str::as_bytes) {
            ids.clear();
            match self.vocabulary.get_id(word) {
                Some(id) => ids.push(id),
                None => ids.extend(split_subwords(&self.vocabulary, word).map(|(_, id)| id)),
            }
            mapping.push(&ids);
        }
        mapping
    }

    /// The first `dim` elements, which have the most variance, of the vector of each word of `vocabulary` that has one.
    /// `dim` must be at most [`GeneralVectors::dim`].
    pub fn select_vectors(&self, vocabulary: &Vocabulary, dim: usize) -> Vectors {
        let mut vectors = Vectors::new(dim);
        let mut vector = vec![0.0; self.dim()];
        let mapping = self.map_vocabulary(vocabulary);
        for (word, ids) in vocabulary.words().zip(mapping.iter().skip(1)).filter(|(_, ids)| !ids.is_empty()) {
            vector.fill(0.0);
            self.add_vector(ids, 1.0, &mut vector);
            vector.iter_mut().zip(&self.column_scales).for_each(|(value, scale)| *value *= scale);
            vectors.push(word, &vector[..dim]);
        }
        vectors
    }

    /// Adds `scale` times the vector of the word whose subwords are `ids` to `sums`, without the column scales.
    pub fn add_vector(&self, ids: &[u32], scale: f32, sums: &mut [f32]) {
        let row_size = self.dim() / 2;
        let scale = scale / (ids.len() as f32).sqrt();
        for row in ids.iter().map(|&id| id as usize - 1) {
            add_nibbles(&self.codes[row * row_size..][..row_size], scale * self.row_scales[row], sums);
        }
    }
}
