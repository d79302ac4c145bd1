//! The interface of a layer's settings.

use crate::runtime::operator::Operator;
use crate::spec::shape::{ChunkRule, LayerShapes, Shape, ShapeContext};

/// One layer's position in a validated network.
#[derive(Clone, Copy)]
pub(crate) struct LayerInstance<'a> {
    pub shapes: &'a LayerShapes,
    /// The index of its first parameter. The others follow in the order of their declaration.
    pub first_parameter: usize,
    /// For an embedding: the index of its cache.
    pub cache: usize,
}

pub(crate) trait LayerDefinition {
    /// Validates the settings and the input, declares the parameters, and returns the output's shape.
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String>;

    fn get_chunk_rule(&self) -> ChunkRule;

    /// Creates the unfused operator.
    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator>;

    /// Whether the output has one logit for each class.
    fn outputs_logits(&self, _reads_logits: bool) -> bool {
        false
    }
}

pub(super) fn default_rate() -> f32 {
    1.0
}

pub(super) fn default_count() -> usize {
    1
}

pub(super) fn is_default_count(count: &usize) -> bool {
    *count == default_count()
}
