//! What an operator reads during a pass, and where its backward pass writes.

use std::ops::Range;

use super::chunk::Chunk;
use super::weights::Weights;
use crate::parameter::Gradient;
use crate::projection::cache::EmbeddingProjectionCache;
use crate::projection::row_gradients::SparseRowGradients;

/// The purpose of a pass.
#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    Predict,
    /// Computes the gradients of the parameters.
    Train {
        dropout_seed: u64,
    },
    /// Computes only the direction in which the next training pass perturbs the embeddings.
    AdversarialProbe {
        dropout_seed: u64,
    },
    /// Computes attributions. The texts are copies of one, each interpolated between the baseline (alpha 0)
    /// and itself (alpha 1). No alpha is 0.
    Explain {
        interpolation_alphas: &'a [f32],
    },
}

impl Mode<'_> {
    /// Whether a backward pass follows.
    pub fn saves_activations(self) -> bool {
        !matches!(self, Self::Predict)
    }

    pub fn dropout_seed(self) -> Option<u64> {
        match self {
            Self::Train { dropout_seed } | Self::AdversarialProbe { dropout_seed } => Some(dropout_seed),
            Self::Predict | Self::Explain { .. } => None,
        }
    }

    pub fn get_interpolation_alpha(self, text_index: usize) -> Option<f32> {
        if let Self::Explain { interpolation_alphas } = self {
            Some(interpolation_alphas[text_index])
        } else {
            None
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ForwardContext<'a> {
    pub weights: Weights<'a>,
    pub mode: Mode<'a>,
    pub texts: &'a [&'a [u32]],
    /// One for each embedding. Those in use have a slot for every token of `texts`.
    pub caches: &'a [EmbeddingProjectionCache],
    /// Set if the only text is the window of this chunk.
    pub chunk: Option<&'a Chunk>,
}

impl ForwardContext<'_> {
    /// Returns the context with an independent dropout seed for each `index`.
    pub fn derive_seed(&self, index: usize) -> Self {
        let mut derived = *self;
        if let Mode::Train { dropout_seed } | Mode::AdversarialProbe { dropout_seed } = &mut derived.mode {
            *dropout_seed = fastrand::Rng::with_seed(dropout_seed.wrapping_add(index as u64)).u64(..);
        }
        derived
    }

    /// The row count of `text`, or in a chunk that of the whole text.
    pub fn count_text_rows(&self, text: &Range<usize>, stride: usize) -> usize {
        self.chunk.map_or(text.len(), |chunk| chunk.text_length.div_ceil(stride))
    }

    /// The rows of `text` that a reduction reads: all, or in a chunk those that it owns.
    pub fn get_owned_rows(&self, text: &Range<usize>, stride: usize) -> Range<usize> {
        self.chunk.map_or(text.clone(), |chunk| chunk.get_owned_rows(stride))
    }
}

/// Receives the results of a backward pass.
pub(crate) enum GradientSink<'a> {
    Training {
        /// One for each parameter.
        gradients: &'a mut [Gradient],
        /// `[cache][projection]`.
        row_gradients: &'a mut [Vec<SparseRowGradients>],
    },
    /// For each token: its input less the baseline, times that input's gradient.
    Attributions(&'a mut [f32]),
}

impl GradientSink<'_> {
    /// The gradient to add to, or `None` if this pass computes none for the dense `parameter`.
    pub fn get_dense_gradient(&mut self, context: &ForwardContext, parameter: usize) -> Option<&mut [f32]> {
        let is_required = matches!(context.mode, Mode::Train { .. })
            && context.weights.parameters[parameter].is_trainable();
        match self {
            Self::Training { gradients, .. } if is_required => Some(&mut gradients[parameter].values),
            _ => None,
        }
    }
}
