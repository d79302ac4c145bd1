//! A linear model over hashed n-grams.

use serde::{Deserialize, Serialize};

use super::definition::{LayerDefinition, LayerInstance, default_rate};
use super::ngram_hasher::{NgramHasher, check_hasher_settings};
use super::ngram_sum::{NgramSumLayer, NgramSumSettings};
use crate::runtime::operator::Operator;
use crate::spec::shape::{ChunkRule, Initializer, ParameterKind, Shape, ShapeContext, check_probability};

/// Sums a row of weights for each distinct n-gram of the text, and multiplies the sum by [`Ngrams::scale`].
///
/// Its parameter is `weights`, `[2^bits][columns]`. For an output of width 2 there is one column, the second
/// output, and the first output is zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ngrams {
    /// The longest n-gram, in tokens.
    pub order: usize,
    /// There are `2^bits` hash buckets.
    pub bits: u32,
    /// The output width. By default there is one logit for each class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub units: Option<usize>,
    /// A bucket that occurs in fewer training texts keeps a weight of zero.
    #[serde(default)]
    pub min_texts: u32,
    /// The probability that an n-gram is left out in training.
    #[serde(default)]
    pub dropout: f32,
    /// The coefficient of an n-gram's squared inverse document frequency, scaled to 0..=1, in its rate factor.
    #[serde(default)]
    pub rarity: f32,
    /// The SGD rate, which is multiplied by each weight's own factor: its squared naive Bayes log-ratio.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl Ngrams {
    /// The factor on the sum of `distinct_count` n-grams. It keeps the logits of long texts from dominating those
    /// of other nodes.
    pub fn scale(distinct_count: usize) -> f32 {
        (distinct_count as f32 + 100.0).sqrt().recip()
    }
}

impl LayerDefinition for Ngrams {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        context.require_tokens()?;
        check_probability("dropout", self.dropout)?;
        check_hasher_settings(self.order, self.bits)?;
        let width = context.resolve_units(self.units)?;
        let shape = [1 << self.bits, if width == 2 { 1 } else { width }];
        context.declare_parameter(
            "weights",
            &shape,
            ParameterKind::NgramWeights,
            Initializer::Zeros,
            self.rate,
        )?;
        Ok(Shape::Vector { width })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::WholeText
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        let settings = NgramSumSettings {
            table: instance.first_parameter,
            output_width: instance.shapes.output.width(),
            max_bucket_count: None,
            dropout: self.dropout,
            compute_scale: Self::scale,
        };
        Box::new(NgramSumLayer::new(NgramHasher::new(self.order, self.bits), settings))
    }

    fn outputs_logits(&self, _reads_logits: bool) -> bool {
        self.units.is_none()
    }
}
