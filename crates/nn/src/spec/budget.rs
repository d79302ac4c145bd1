//! The memory that an architecture needs, and the chunks in which it reads a long text.

use super::shape::{ChunkRule, LayerShapes, MAX_ELEMENT_COUNT};

/// Tokens in a chunk of a long text, without its margins and before alignment.
pub(crate) const CHUNK_TOKEN_COUNT: usize = 8192;
/// The most texts in one forward pass.
pub(crate) const MAX_PASS_TEXT_COUNT: usize = 256;
/// Every thread has a gradient and packed copies of the dense weights, so their limit is lower than the tables'.
const MAX_DENSE_ELEMENT_COUNT: usize = 1 << 27;
/// The most activations in one forward pass.
const MAX_ACTIVATION_COUNT: usize = 1 << 28;
/// Rows beyond a chunk through which an explanation backpropagates in a recurrent layer.
const RECURRENT_MARGIN_ROW_COUNT: usize = 128;
/// A recurrent layer also saves its inputs, four gates and a cell for each output.
const RECURRENT_ACTIVATION_FACTOR: usize = 8;

/// Totals over the layers added so far.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    max_length: Option<usize>,
    dense_element_count: usize,
    table_element_count: usize,
    activations_per_token: usize,
    activations_per_text: usize,
    /// The least common multiple of all strides.
    alignment: usize,
    max_margin: usize,
    recurrent_layer_count: usize,
    has_bidirectional_layer: bool,
}

impl Budget {
    pub fn new(max_length: Option<usize>) -> Self {
        Self {
            max_length,
            dense_element_count: 0,
            table_element_count: 0,
            activations_per_token: 0,
            activations_per_text: 0,
            alignment: 1,
            max_margin: 0,
            recurrent_layer_count: 0,
            has_bidirectional_layer: false,
        }
    }

    /// Adds a layer, and returns the margin of its output in tokens.
    pub fn add_layer(&mut self, layer: &LayerShapes) -> Result<usize, String> {
        for parameter in &layer.parameters {
            let (total, limit, description) = if parameter.kind.is_table() {
                (&mut self.table_element_count, MAX_ELEMENT_COUNT, "table elements")
            } else {
                (&mut self.dense_element_count, MAX_DENSE_ELEMENT_COUNT, "dense weights")
            };
            *total += parameter.shape.iter().product::<usize>();
            if *total > limit {
                let shape = &parameter.shape;
                return Err(format!(
                    "a tensor of shape {shape:?} brings the network to {total} {description}; the limit is {limit}"
                ));
            }
        }

        let mut radius = 0;
        match layer.chunk_rule {
            ChunkRule::Local { receptive_radius } => radius = receptive_radius,
            ChunkRule::Recurrent { bidirectional } => {
                radius = RECURRENT_MARGIN_ROW_COUNT;
                self.recurrent_layer_count += 1;
                self.has_bidirectional_layer |= bidirectional;
                let saved_count = layer.output.width().saturating_mul(RECURRENT_ACTIVATION_FACTOR);
                self.add_row_activations(saved_count, layer.input.stride());
            }
            ChunkRule::Merge(_) | ChunkRule::WholeText => {}
        }
        let stride = layer.output.stride();
        let margin =
            round_up(layer.input_margin.saturating_add(radius.saturating_mul(layer.input.stride())), stride);
        self.max_margin = self.max_margin.max(margin);
        self.alignment = (self.alignment / compute_gcd(self.alignment, stride)).saturating_mul(stride);
        if layer.output.is_sequence() {
            self.add_row_activations(layer.output.width(), stride);
        } else {
            self.activations_per_text = self.activations_per_text.saturating_add(layer.output.width());
        }
        self.check_activation_count()?;
        Ok(margin)
    }

    /// Adds a sequence that has `width` values for every `stride` tokens.
    pub fn add_row_activations(&mut self, width: usize, stride: usize) {
        self.activations_per_token = self.activations_per_token.saturating_add(width.div_ceil(stride));
    }

    fn check_activation_count(&self) -> Result<(), String> {
        let window_size = self.chunk_size().saturating_add(self.chunk_margin().saturating_mul(2));
        // Short texts are batched, so a low `max_length` does not make a pass smaller than one chunk.
        let token_count = window_size.min(self.max_length.unwrap_or(usize::MAX).max(CHUNK_TOKEN_COUNT));
        let vector_count = self.activations_per_text.saturating_mul(MAX_PASS_TEXT_COUNT);
        let total = self.activations_per_token.saturating_mul(token_count).saturating_add(vector_count);
        if total > MAX_ACTIVATION_COUNT {
            return Err(format!(
                "with this layer, a pass over {token_count} tokens would hold {total} activations; the limit is \
                 {MAX_ACTIVATION_COUNT}"
            ));
        }
        Ok(())
    }

    /// Tokens in a chunk, without its margins. It is a multiple of every stride.
    pub fn chunk_size(&self) -> usize {
        round_up(CHUNK_TOKEN_COUNT, self.alignment)
    }

    /// Tokens of context at each side of a chunk. It is a multiple of every stride.
    pub fn chunk_margin(&self) -> usize {
        round_up(self.max_margin, self.alignment)
    }

    /// How many times the chunks must be visited backward and then forward before all recurrent states are
    /// exact. Each round trip completes at least one more layer.
    pub fn round_trip_count(&self) -> usize {
        if self.has_bidirectional_layer { self.recurrent_layer_count } else { 0 }
    }

    /// The length of a text whose activations and gradients take about 256 MB, but at least one chunk.
    pub fn max_training_length(&self) -> usize {
        /// The activation, its gradient, and padded or packed copies of both.
        const BYTES_PER_ACTIVATION: usize = 16;
        ((256 << 20) / BYTES_PER_ACTIVATION / self.activations_per_token.max(16)).max(CHUNK_TOKEN_COUNT)
    }
}

fn round_up(value: usize, multiple: usize) -> usize {
    value.checked_next_multiple_of(multiple).unwrap_or(usize::MAX)
}

fn compute_gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}
