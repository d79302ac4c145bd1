//! An embedding bag of a text's distinct tokens.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance, default_rate};
use super::ngram_hasher::NgramHasher;
use super::ngram_sum::{NgramSumLayer, NgramSumSettings, declare_bag_table};
use crate::runtime::operator::Operator;
use crate::spec::shape::{ChunkRule, Shape, ShapeContext};

/// Sums a vector for each distinct token id of the text, and multiplies the sum by [`WordBag::scale`].
///
/// Its parameter is `vectors`, `[token id][dim]`, which starts at zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordBag {
    /// The length of a vector.
    pub dim: usize,
    /// Only the first this many distinct tokens are summed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_words: Option<NonZeroU16>,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl WordBag {
    /// The factor on the sum of `distinct_count` vectors, under which its norm hardly depends on the text's length.
    pub fn scale(distinct_count: usize) -> f32 {
        (distinct_count.max(1) as f32).sqrt().recip()
    }
}

impl LayerDefinition for WordBag {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        context.require_tokens()?;
        declare_bag_table(context, context.vocabulary_size, self.dim, self.rate)
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::WholeText
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        let settings = NgramSumSettings {
            table: instance.first_parameter,
            output_width: self.dim,
            max_bucket_count: self.max_words.map(|count| count.get().into()),
            dropout: 0.0,
            compute_scale: Self::scale,
        };
        let vocabulary_size = instance.shapes.parameters[0].shape[0];
        Box::new(NgramSumLayer::new(NgramHasher::for_token_ids(vocabulary_size), settings))
    }
}
