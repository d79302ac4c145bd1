//! The shapes of layers and of their parameters.

use std::fmt;

/// The most elements in one tensor, and in all tables together.
pub(crate) const MAX_ELEMENT_COUNT: usize = 1 << 30;

/// The input or output of a layer, for one text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Token ids.
    Tokens,
    /// One row for each position.
    Sequence {
        /// Values in a row.
        width: usize,
        /// Tokens for each row.
        stride: usize,
        /// The most rows that a text can have.
        max_length: Option<usize>,
    },
    /// One row for the whole text.
    Vector {
        /// Values in the row.
        width: usize,
    },
}

impl Shape {
    /// Values in a row; 0 for tokens.
    pub fn width(self) -> usize {
        match self {
            Self::Tokens => 0,
            Self::Sequence { width, .. } | Self::Vector { width } => width,
        }
    }

    /// Tokens for each row of a sequence; otherwise 1.
    pub(crate) fn stride(self) -> usize {
        if let Self::Sequence { stride, .. } = self { stride } else { 1 }
    }

    pub(crate) fn is_sequence(self) -> bool {
        matches!(self, Self::Sequence { .. })
    }

    /// The same rows with another width.
    pub(crate) fn with_width(self, width: usize) -> Self {
        match self {
            Self::Sequence { stride, max_length, .. } => Self::Sequence { width, stride, max_length },
            Self::Tokens | Self::Vector { .. } => Self::Vector { width },
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tokens => write!(formatter, "token ids"),
            Self::Sequence { width, stride: 1, .. } => write!(formatter, "a sequence of width {width}"),
            Self::Sequence { width, stride, .. } => {
                write!(formatter, "a sequence of width {width} and stride {stride}")
            }
            Self::Vector { width } => write!(formatter, "a vector of width {width}"),
        }
    }
}

/// How a layer processes a long text that is split into overlapping chunks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChunkRule {
    /// Each output row depends only on nearby input rows.
    Local {
        /// An upper bound on the distance, in input rows, beyond those that the output row pools.
        receptive_radius: usize,
    },
    /// State is carried from chunk to chunk.
    Recurrent {
        /// Whether it is also carried from the end of the text to the start.
        bidirectional: bool,
    },
    /// A sequence is reduced to a vector, and the chunks' vectors are merged.
    Merge(ChunkMerge),
    /// The layer reads the token ids of the whole text, and stores no row for each token.
    WholeText,
}

/// How the vectors of a text's chunks give the vector of the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChunkMerge {
    /// The element-wise maximum.
    Maximum,
    /// The mean, weighted by each chunk's row count or softmax denominator.
    WeightedMean,
    /// Each chunk fills its own part.
    Concatenation,
}

/// How a parameter is trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A dense tensor with L2 regularization.
    Weights,
    /// A dense tensor without L2 regularization.
    Bias,
    /// A table of word vectors. Only rows that have a gradient are updated.
    Embedding,
    /// A table of n-gram weights, updated by SGD at each element's own rate.
    NgramWeights,
    /// The table of an embedding bag. Only rows that have a gradient are updated.
    NgramEmbedding,
}

impl ParameterKind {
    pub(crate) fn is_table(self) -> bool {
        !matches!(self, Self::Weights | Self::Bias)
    }
}

/// A parameter's initial values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Initializer {
    Zeros,
    /// Uniform between minus and plus this limit.
    Uniform(f32),
    /// An LSTM's bias: 1 for the forget gate, so that cells keep their state from the first step.
    ForgetGateBias,
}

impl Initializer {
    /// Glorot and Bengio's range, which preserves the variance of both activations and gradients.
    pub fn glorot(fan_in: usize, fan_out: usize) -> Self {
        Self::Uniform((6.0 / fan_in.saturating_add(fan_out) as f32).sqrt())
    }
}

/// A parameter without its values.
#[derive(Clone, Debug, PartialEq)]
pub struct ParameterSpec {
    /// `{node}.{layer index}.{role}`.
    pub name: String,
    /// Row-major.
    pub shape: Vec<usize>,
    /// How it is trained.
    pub kind: ParameterKind,
    /// The layer's `rate`.
    pub rate: f32,
    pub(crate) initializer: Initializer,
}

/// The inferred properties of one layer.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerShapes {
    /// What it reads.
    pub input: Shape,
    /// What it writes.
    pub output: Shape,
    /// Its parameters.
    pub parameters: Vec<ParameterSpec>,
    /// How it processes a long text.
    pub chunk_rule: ChunkRule,
    /// Tokens at each cut edge of a chunk for which the input rows differ from those of the whole text.
    pub(crate) input_margin: usize,
}

/// The inferred properties of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeShapes {
    /// The indices of the nodes that it reads.
    pub inputs: Vec<usize>,
    /// One for each layer.
    pub layers: Vec<LayerShapes>,
}

/// What a layer reads and declares while its shape is inferred.
pub(crate) struct ShapeContext {
    pub input: Shape,
    pub vocabulary_size: usize,
    pub max_length: Option<usize>,
    /// `None` if the node serves heads with different class counts.
    pub class_count: Option<usize>,
    pub layer_type: &'static str,
    /// `{node}.{layer index}`.
    pub name_prefix: String,
    pub parameters: Vec<ParameterSpec>,
}

impl ShapeContext {
    pub fn declare_parameter(
        &mut self,
        role: &str,
        shape: &[usize],
        kind: ParameterKind,
        initializer: Initializer,
        rate: f32,
    ) -> Result<(), String> {
        let element_count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        if !(1..=MAX_ELEMENT_COUNT).contains(&element_count) {
            return Err(format!(
                "tensor `{role}` would have shape {shape:?}, expected from 1 to {MAX_ELEMENT_COUNT} elements"
            ));
        }
        check_non_negative("rate", rate)?;
        let name = format!("{}.{role}", self.name_prefix);
        self.parameters.push(ParameterSpec { name, shape: shape.into(), kind, rate, initializer });
        Ok(())
    }

    /// Returns `units`, or by default the class count of the node's heads.
    pub fn resolve_units(&self, units: Option<usize>) -> Result<usize, String> {
        let create_error = || {
            format!("{} needs `units`, because it serves heads with different class counts", self.layer_type)
        };
        units.or(self.class_count).ok_or_else(create_error)
    }

    pub fn require_tokens(&self) -> Result<(), String> {
        match self.input {
            Shape::Tokens => Ok(()),
            input => Err(format!(
                "{} must be the first layer that reads the tokens, but its input is {input}",
                self.layer_type
            )),
        }
    }

    /// Returns the width of the input, which must be a sequence or a vector.
    pub fn require_features(&self) -> Result<usize, String> {
        match self.input {
            Shape::Tokens => Err(format!(
                "{} cannot read token ids: start with embedding, ngrams, ngram-bag or word-bag",
                self.layer_type
            )),
            input => Ok(input.width()),
        }
    }

    /// Returns the width of the input, which must be a sequence.
    pub fn require_sequence(&self) -> Result<usize, String> {
        match self.input {
            Shape::Vector { .. } => {
                Err(format!("{} requires a sequence input, but its input is {}", self.layer_type, self.input))
            }
            _ => self.require_features(),
        }
    }

    /// The most rows that the input sequence can have.
    pub fn max_input_length(&self) -> Option<usize> {
        if let Shape::Sequence { max_length, .. } = self.input { max_length } else { None }
    }
}

pub(crate) fn check_probability(key: &str, value: f32) -> Result<(), String> {
    if (0.0..1.0).contains(&value) {
        Ok(())
    } else {
        Err(format!("`{key}` must be at least 0 and less than 1, but is {value}"))
    }
}

pub(crate) fn check_non_negative(key: &str, value: f32) -> Result<(), String> {
    if value.is_finite() && value >= 0.0 {
        Ok(())
    } else {
        Err(format!("`{key}` must be zero or more, but is {value}"))
    }
}
