//! An embedding bag of hashed n-grams, as in fastText (Joulin et al., 2017).

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance, default_rate};
use super::ngram_hasher::{NgramHasher, check_hasher_settings};
use super::ngram_sum::{NgramSumLayer, NgramSumSettings, declare_bag_table};
use crate::runtime::operator::Operator;
use crate::spec::shape::{ChunkRule, Shape, ShapeContext, check_probability};

/// The mean of a vector for each distinct n-gram bucket of the text. An empty text gives zeros.
///
/// Its parameter is `vectors`, `[2^bits][dim]`. It starts at zero, so a bucket that no training text reaches stays zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NgramBag {
    /// The longest n-gram, in tokens.
    pub order: usize,
    /// There are `2^bits` hash buckets.
    pub bits: u32,
    /// The length of a vector.
    pub dim: usize,
    /// The probability that an n-gram is left out in training.
    #[serde(default)]
    pub dropout: f32,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl LayerDefinition for NgramBag {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        context.require_tokens()?;
        check_probability("dropout", self.dropout)?;
        check_hasher_settings(self.order, self.bits)?;
        declare_bag_table(context, 1 << self.bits, self.dim, self.rate)
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::WholeText
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        let settings = NgramSumSettings {
            table: instance.first_parameter,
            output_width: self.dim,
            max_bucket_count: None,
            dropout: self.dropout,
            compute_scale: |distinct_count| 1.0 / distinct_count.max(1) as f32,
        };
        Box::new(NgramSumLayer::new(NgramHasher::new(self.order, self.bits), settings))
    }
}
