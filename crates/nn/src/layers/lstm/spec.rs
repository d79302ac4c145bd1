//! The LSTM's settings and parameters.

use serde::{Deserialize, Serialize};

use super::operator::{DirectionParameters, LstmLayer};
use crate::layers::definition::{LayerDefinition, LayerInstance, default_rate};
use crate::runtime::operator::Operator;
use crate::spec::shape::{ChunkRule, Initializer, ParameterKind, Shape, ShapeContext};

/// A long short-term memory layer.
///
/// Its parameters, after `forward.` or `backward.`, are `input`, `[4 * units][input]`; `recurrent`,
/// `[4 * units][units]`; `bias`; and `peepholes`, `[3][units]`. The gates are in the order input, forget,
/// candidate, output; the candidate has no peephole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lstm {
    /// Cells in each direction.
    pub units: usize,
    /// Also reads the text in reverse, and concatenates the two outputs.
    #[serde(default)]
    pub bidirectional: bool,
    /// Lets the three gates read the previous cell, through one weight for each unit.
    #[serde(default)]
    pub peepholes: bool,
    /// Outputs every position, and not only the last.
    #[serde(default)]
    pub sequences: bool,
    /// Multiplies the learning rate.
    #[serde(default = "default_rate")]
    pub rate: f32,
}

impl Lstm {
    fn direction_names(&self) -> &'static [&'static str] {
        if self.bidirectional { &["forward", "backward"] } else { &["forward"] }
    }
}

impl LayerDefinition for Lstm {
    fn infer_shape(&self, context: &mut ShapeContext) -> Result<Shape, String> {
        let input_width = context.require_sequence()?;
        let gate_count = self.units.saturating_mul(4);
        for direction in self.direction_names() {
            let mut declare_parameter = |role: &str, shape: &[usize], kind, initializer| {
                context.declare_parameter(&format!("{direction}.{role}"), shape, kind, initializer, self.rate)
            };
            for (role, width) in [("input", input_width), ("recurrent", self.units)] {
                declare_parameter(
                    role,
                    &[gate_count, width],
                    ParameterKind::Weights,
                    Initializer::glorot(width, gate_count),
                )?;
            }
            declare_parameter("bias", &[gate_count], ParameterKind::Bias, Initializer::ForgetGateBias)?;
            if self.peepholes {
                declare_parameter("peepholes", &[3, self.units], ParameterKind::Weights, Initializer::Zeros)?;
            }
        }
        let width = self.units * self.direction_names().len();
        Ok(if self.sequences { context.input.with_width(width) } else { Shape::Vector { width } })
    }

    fn get_chunk_rule(&self) -> ChunkRule {
        ChunkRule::Recurrent { bidirectional: self.bidirectional }
    }

    fn create_operator(&self, instance: LayerInstance) -> Box<dyn Operator> {
        let directions = (0..self.direction_names().len()).map(|direction| {
            let first = instance.first_parameter + direction * (3 + usize::from(self.peepholes));
            DirectionParameters {
                input: first,
                recurrent: first + 1,
                bias: first + 2,
                peepholes: self.peepholes.then_some(first + 3),
            }
        });
        Box::new(LstmLayer::new(self.units, instance.shapes, directions))
    }
}
