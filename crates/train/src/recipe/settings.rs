//! The tables of a recipe that hold no layers.

use reelsense_core::tokenizer::{Cleaning, TokenizerConfig, VocabularyLimits};
use reelsense_nn::OptimizerMethod;
use serde::{Deserialize, Serialize};

use crate::vectors;

/// A number format for a model's large tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    /// As trained.
    #[default]
    F32,
    /// A quarter of the size.
    Int8,
}

/// From text to tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Text {
    /// The cleaning rules.
    pub cleaning: Cleaning,
    /// The maximum size of the vocabulary.
    pub max_words: usize,
    /// The minimum number of occurrences of a word in the vocabulary.
    pub min_count: u32,
    /// Later tokens are truncated.
    pub max_tokens: Option<usize>,
    /// Unknown words are corrected in texts of at most this many tokens.
    pub max_corrected_tokens: Option<usize>,
    /// Whether unknown words are split into the vocabulary's subwords. The probe sets it, and fine-tuning inherits it.
    #[serde(skip)]
    pub subwords: bool,
    /// Whether text in other languages, and gibberish, is declined.
    pub english_only: bool,
}

impl Default for Text {
    fn default() -> Self {
        Self {
            cleaning: Cleaning::Full,
            max_words: 100_000,
            min_count: 1,
            max_tokens: None,
            max_corrected_tokens: None,
            subwords: false,
            english_only: false,
        }
    }
}

impl Text {
    /// The settings that the model stores.
    pub fn to_tokenizer_config(&self) -> TokenizerConfig {
        let Self { cleaning, max_tokens, max_corrected_tokens, subwords, .. } = *self;
        TokenizerConfig { cleaning, max_tokens, max_corrected_tokens, subwords }
    }

    pub(crate) fn to_vocabulary_limits(&self) -> VocabularyLimits {
        VocabularyLimits { max_words: self.max_words, min_count: self.min_count }
    }
}

/// Which pretrained features the probe may use, and how it shares the work with the branches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ProbeSettings {
    /// Whether it may use the general word vectors.
    pub vectors: bool,
    /// Whether it may use the built-in sentiment model's scores.
    pub sentiment: bool,
    /// With fewer rows, the branches are not trained.
    pub min_branch_rows: usize,
    /// With more text, only the branches are trained.
    pub max_bytes: usize,
}

impl Default for ProbeSettings {
    fn default() -> Self {
        Self { vectors: true, sentiment: true, min_branch_rows: 2500, max_bytes: 12_000_000 }
    }
}

/// How the learning rate changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// It does not.
    Constant,
    /// It decays linearly to zero.
    Linear,
}

/// How to train.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Training {
    /// The update rule.
    #[serde(rename = "optimiser", alias = "optimizer")]
    pub optimizer: OptimizerMethod,
    /// The learning rate.
    pub rate: f32,
    /// When fine-tuning, a factor on the rate of the copied layers that do not score classes. 0 freezes them.
    pub encoder_rate: f32,
    /// How the rate changes.
    pub schedule: Schedule,
    /// Texts in a step.
    pub batch: usize,
    /// Passes over the data.
    pub epochs: usize,
    /// Whether to fit the batch size, the epochs and the n-gram buckets to the amount of data.
    pub adapt: bool,
    /// The factor on half the squared weights in the loss.
    pub l2: f32,
    /// The maximum norm of a gradient.
    pub clip: Option<f32>,
    /// The share of rows held out for validation, a tenth at most.
    pub validation: f32,
    /// Whether rare classes get greater weights.
    pub balance: bool,
    /// Whether to fit each head's calibration on the validation rows.
    pub calibrate: bool,
    /// The share of a two-class target that comes from the rating, where there is one.
    pub rating_share: f32,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            optimizer: OptimizerMethod::Adam,
            rate: 0.001,
            encoder_rate: 1.0,
            schedule: Schedule::Constant,
            batch: 128,
            epochs: 10,
            adapt: false,
            l2: 0.0,
            clip: None,
            validation: 0.1,
            balance: false,
            calibrate: false,
            rating_share: 0.5,
        }
    }
}

/// How word vectors initialize the embeddings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct VectorInitialization {
    /// How they are trained.
    pub method: vectors::Method,
    /// Overrides the method's epoch count.
    pub epochs: Option<usize>,
    /// Overrides the method's context window.
    pub window: Option<usize>,
    /// Whether to train them even without unlabelled text.
    pub always: bool,
    /// Whether skip-gram on English labelled text alone starts from the general vectors.
    pub general: bool,
    /// The standard deviation to scale them to.
    #[serde(rename = "spread")]
    pub standard_deviation: Option<f32>,
    /// A further factor on the learning rate of an embedding that is initialized from them.
    pub rate: f32,
}

impl Default for VectorInitialization {
    fn default() -> Self {
        Self {
            method: vectors::Method::Glove,
            epochs: None,
            window: None,
            always: false,
            general: false,
            standard_deviation: None,
            rate: 1.0,
        }
    }
}

impl VectorInitialization {
    /// The settings for training vectors of length `dim`.
    pub fn to_settings(&self, dim: usize, seed: u64) -> vectors::Settings {
        let defaults = vectors::Settings::new(self.method, dim);
        vectors::Settings {
            epochs: self.epochs.unwrap_or(defaults.epochs),
            window: self.window.unwrap_or(defaults.window),
            seed,
            ..defaults
        }
    }
}
