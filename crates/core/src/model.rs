//! A trained model, and prediction with it.

use std::sync::Arc;

use rayon::prelude::*;
use reelsense_nn::{Network, SharedBytes, argmax};

use crate::attribution::Attributions;
use crate::calibration::Calibration;
use crate::decode::Decoder;
use crate::explanation::{Explanation, Word};
use crate::format::{self, FormatError};
use crate::head::HeadConfig;
use crate::parts::ModelParts;
use crate::prediction::Prediction;
use crate::scorer::{Scorer, ScoringContext};
use crate::scorer_pool::ScorerPool;
use crate::tokenizer::Encoding;

/// Text for one parallel task of [`Model::predict`]: about two milliseconds of work.
const TASK_BYTES: usize = 128 << 10;
/// The fixed cost of a text, in bytes of text.
const TEXT_OVERHEAD_BYTES: usize = 64;
/// Phrases in [`Prediction::top_words`].
const TOP_PHRASE_COUNT: usize = 3;

/// The number format of matrix products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// The fastest that this CPU has: 8-bit integers, or else f32.
    #[default]
    Auto,
    /// 32-bit floats throughout.
    F32,
}

impl Precision {
    /// The format that this stands for on this CPU.
    pub fn resolve(self) -> reelsense_nn::Precision {
        match self {
            Self::Auto => reelsense_nn::Precision::fastest(),
            Self::F32 => reelsense_nn::Precision::F32,
        }
    }
}

/// A head was selected by a name that the model does not have.
#[derive(Debug, thiserror::Error)]
#[error("the model has no head {name:?}; its heads are {}", available.join(", "))]
pub struct UnknownHeadError {
    /// The requested name.
    pub name: String,
    /// The model's heads.
    pub available: Vec<String>,
}

/// A trained classifier. Clones share its weights, and any number of threads can use one at once.
#[derive(Clone)]
pub struct Model {
    parts: Arc<ModelParts>,
    scorers: Arc<ScorerPool>,
    decoder: Decoder,
    precision: Precision,
    /// See [`Model::with_language_check`].
    language_model: Option<Arc<ModelParts>>,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Model").field("head", self.head()).finish_non_exhaustive()
    }
}

impl Model {
    /// A model that predicts with its first head.
    pub fn new(parts: ModelParts) -> Self {
        let decoder = Decoder::new(&parts.heads, &[0], 0.0);
        Self {
            parts: Arc::new(parts),
            scorers: Arc::default(),
            decoder,
            precision: Precision::Auto,
            language_model: None,
        }
    }

    /// Opens the bytes of a model file, and reads its large tables in place.
    pub fn from_shared_bytes(bytes: SharedBytes) -> Result<Self, FormatError> {
        format::read_model(&bytes).map(Self::new)
    }

    /// The bytes of the model's file, with every head.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        format::write_model(&self.parts, &mut bytes).expect("writing to a vector cannot fail");
        bytes
    }

    /// The same model, computing in the given precision.
    #[must_use]
    pub fn with_precision(&self, precision: Precision) -> Self {
        Self { precision, ..self.clone() }
    }

    /// The same model, declining texts and dropping spans whose confidence is lower than this.
    #[must_use]
    pub fn with_min_confidence(&self, min_confidence: f32) -> Self {
        let mut model = self.clone();
        model.decoder.min_confidence = min_confidence;
        model
    }

    /// The same model, also declining the texts that `other` declines as not English.
    #[must_use]
    pub fn with_language_check(&self, other: &Self) -> Self {
        Self { language_model: Some(other.parts.clone()), ..self.clone() }
    }

    /// The same model, predicting with the named heads. The first fills a [`Prediction`], and the others its
    /// `other_heads`. A repeated name counts once, and no names keep the current selection.
    pub fn with_heads(&self, names: &[impl AsRef<str>]) -> Result<Self, UnknownHeadError> {
        let heads = self.heads();
        let mut selected = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            let index = heads.iter().position(|head| head.name == name).ok_or_else(|| UnknownHeadError {
                name: name.into(),
                available: heads.iter().map(|head| head.name.clone()).collect(),
            })?;
            if !selected.contains(&index) {
                selected.push(index);
            }
        }
        if selected.is_empty() {
            return Ok(self.clone());
        }
        Ok(Self { decoder: Decoder::new(heads, &selected, self.decoder.min_confidence), ..self.clone() })
    }

    /// The number format that it computes in.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The tokenizer, the network and the heads.
    pub fn parts(&self) -> &ModelParts {
        &self.parts
    }

    /// Every head. The first is the default.
    pub fn heads(&self) -> &[HeadConfig] {
        &self.parts.heads
    }

    /// The heads that predictions come from, in order.
    pub fn selected_heads(&self) -> impl ExactSizeIterator<Item = &HeadConfig> {
        self.decoder.selected_heads().iter().map(|&index| &self.parts.heads[index])
    }

    /// The first selected head.
    pub fn head(&self) -> &HeadConfig {
        &self.parts.heads[self.decoder.selected_heads()[0]]
    }

    /// The first selected head's classes, in the order of a prediction's scores.
    pub fn labels(&self) -> &[String] {
        &self.head().labels
    }

    /// How the first selected head combines its outputs.
    pub fn calibration(&self) -> &Calibration {
        &self.head().calibration
    }

    /// The vocabulary's words, from id 1. Id 0 is any other word.
    pub fn vocabulary(&self) -> impl Iterator<Item = &str> {
        self.parts.tokenizer.vocabulary().words()
    }

    /// The layers and their weights.
    pub fn network(&self) -> &Network {
        &self.parts.network
    }

    /// The token ids that the network reads for `text`.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut encoding = Encoding::default();
        self.parts.tokenizer.encode(text, &mut encoding);
        encoding.ids().to_vec()
    }

    /// Predicts each text. Large inputs are spread over the current rayon pool: to choose the threads, call this
    /// inside [`rayon::ThreadPool::install`]. A text's result depends on neither its batch nor the threads.
    pub fn predict(&self, texts: &[impl AsRef<str> + Sync]) -> Vec<Prediction> {
        let byte_count: usize = texts.iter().map(|text| text.as_ref().len() + TEXT_OVERHEAD_BYTES).sum();
        if byte_count <= TASK_BYTES {
            return self.predict_serial(texts);
        }
        let task_size = texts.len().div_ceil(byte_count.div_ceil(TASK_BYTES));
        texts
            .par_chunks(task_size)
            .with_max_len(1)
            .flat_map_iter(|texts| self.predict_serial(texts))
            .collect()
    }

    /// [`Model::predict`] on the calling thread alone.
    pub fn predict_serial(&self, texts: &[impl AsRef<str>]) -> Vec<Prediction> {
        self.run_scorer(|scorer, context| scorer.predict(context, &mut texts.iter().map(AsRef::as_ref)))
    }

    /// Predicts `text`, and fills [`Prediction::top_words`].
    pub fn predict_with_top_words(&self, text: &str) -> Prediction {
        let (prediction, attributions) = self.compute_attributions(text, None);
        let phrases = attributions.find_phrases(text, 1.0, TOP_PHRASE_COUNT);
        let top_words = phrases.into_iter().map(|phrase| phrase.text).collect::<Vec<_>>().join("; ");
        Prediction { top_words: prediction.confidence.map(|_| top_words), ..prediction }
    }

    /// Predicts `text` with the first selected head, and gives each token's contribution to its likeliest label.
    pub fn explain(&self, text: &str) -> Explanation {
        let (prediction, attributions) = self.compute_attributions(text, None);
        self.create_explanation(prediction, attributions.list_words(text))
    }

    /// Names the labels of a `prediction` from [`Model::compute_attributions`].
    pub fn create_explanation(&self, prediction: Prediction, words: Vec<Word>) -> Explanation {
        let likeliest = prediction.confidence.map(|_| self.labels()[argmax(&prediction.scores)].clone());
        let is_predicted =
            prediction.label.is_some() || prediction.label_set.is_some_and(|set| !set.is_empty());
        Explanation {
            prediction: likeliest.clone().filter(|_| is_predicted),
            confidence: prediction.confidence,
            reason: prediction.reason,
            toward: likeliest,
            scores: self.labels().iter().cloned().zip(prediction.scores).collect(),
            words,
        }
    }

    /// Predicts `text`, with each token's contribution toward `class` of the first selected head, or else toward
    /// its likeliest class. A text without scores has no contributions.
    pub fn compute_attributions(&self, text: &str, class: Option<usize>) -> (Prediction, Attributions) {
        self.run_scorer(|scorer, context| scorer.compute_attributions(context, text, class))
    }

    fn run_scorer<T>(&self, job: impl FnOnce(&mut Scorer, ScoringContext) -> T) -> T {
        let context = ScoringContext {
            parts: &self.parts,
            decoder: &self.decoder,
            precision: self.precision.resolve(),
            language_model: self.language_model.as_deref(),
        };
        self.scorers.run_with_scorer(&self.parts, |scorer| job(scorer, context))
    }
}
