//! One thread's buffers, and the steps from texts to predictions.

use std::ops::Range;

use reelsense_nn::{Precision, Task, Workspace, argmax};

use crate::attribution::Attributions;
use crate::decline::find_decline_reason;
use crate::decode::Decoder;
use crate::head::HeadConfig;
use crate::isolated_logits::IsolatedLogitCache;
use crate::parts::ModelParts;
use crate::prediction::{Prediction, reasons};
use crate::tokenizer::{Encoding, TokenBatch};

/// An attribution's baseline is the mean vector of this many most frequent words.
const BASELINE_WORD_COUNT: usize = 32;

/// What one call reads.
#[derive(Clone, Copy)]
pub(crate) struct ScoringContext<'a> {
    pub parts: &'a ModelParts,
    pub decoder: &'a Decoder,
    pub precision: Precision,
    /// Another model, whose language check also applies.
    pub language_model: Option<&'a ModelParts>,
}

pub(crate) struct Scorer {
    encoding: Encoding,
    batch: TokenBatch,
    workspace: Workspace,
    isolated_logits: IsolatedLogitCache,
    /// The size of the longest text so far, for which the buffers have grown.
    pub max_text_bytes: usize,
}

impl Scorer {
    pub fn new(parts: &ModelParts) -> Self {
        Self {
            encoding: Encoding::default(),
            batch: TokenBatch::default(),
            workspace: Workspace::new(&parts.network),
            isolated_logits: IsolatedLogitCache::default(),
            max_text_bytes: 0,
        }
    }

    /// Fills `encoding`, and returns the reason if the text cannot be scored.
    fn encode_text(&mut self, context: ScoringContext, text: &str) -> Option<&'static str> {
        self.max_text_bytes = self.max_text_bytes.max(text.len());
        let mut encode = |parts: &ModelParts| {
            parts.tokenizer.encode(text, &mut self.encoding);
            find_decline_reason(text, &self.encoding, &parts.tokenizer, parts.english_only)
        };
        let language_reason = context.language_model.and_then(&mut encode);
        language_reason.filter(|&reason| reason == reasons::NOT_ENGLISH).or_else(|| encode(context.parts))
    }

    pub fn predict(
        &mut self,
        context: ScoringContext,
        texts: &mut dyn Iterator<Item = &str>,
    ) -> Vec<Prediction> {
        let ScoringContext { parts, decoder, precision, .. } = context;
        let needs_spans = decoder.selected_heads().iter().any(|&head| parts.heads[head].task.is_per_token());
        let mut token_spans: Vec<Vec<Range<usize>>> = Vec::new();
        let mut decline_reasons = Vec::with_capacity(texts.size_hint().0);
        self.batch.clear();
        for text in texts {
            let reason = self.encode_text(context, text);
            if reason.is_none() {
                self.batch.push(self.encoding.ids());
                token_spans.extend(needs_spans.then(|| self.encoding.spans().collect()));
            }
            decline_reasons.push(reason);
        }
        let ids: Vec<&[u32]> = self.batch.iter().collect();
        let logits = self.workspace.predict(&parts.network, precision, decoder.network_heads(), &ids);
        let mut scratch = Vec::new();
        let mut text_indices = 0..;
        let decode = |reason| match reason {
            Some(reason) => decoder.decline(reason),
            None => {
                let index = text_indices.next().expect("the range is unbounded");
                decoder.decode_text(
                    &parts.heads,
                    &logits,
                    index,
                    token_spans.get(index).map_or(&[], Vec::as_slice),
                    &mut scratch,
                )
            }
        };
        decline_reasons.into_iter().map(decode).collect()
    }

    /// Attributions are for the first selected head, toward `class` or else its likeliest class.
    pub fn compute_attributions(
        &mut self,
        context: ScoringContext,
        text: &str,
        class: Option<usize>,
    ) -> (Prediction, Attributions) {
        let prediction = self.predict(context, &mut std::iter::once(text)).remove(0);
        if prediction.scores.is_empty() {
            return (prediction, Attributions::default());
        }
        let ScoringContext { parts, decoder, precision, .. } = context;
        let head_index = decoder.selected_heads()[0];
        let class = class.unwrap_or_else(|| argmax(&prediction.scores));
        let logit_weights = compute_log_odds_weights(&parts.heads[head_index], &prediction.scores, class);
        let baseline_ids: Vec<u32> =
            parts.tokenizer.vocabulary().get_frequent_ids(BASELINE_WORD_COUNT).collect();
        let ids = self.encoding.ids();
        let gradients =
            self.workspace.explain(&parts.network, precision, head_index, ids, &logit_weights, &baseline_ids);
        let mut compute_log_odds = |ids: &[u32]| {
            let cache = &mut self.isolated_logits;
            cache.compute_log_odds(
                &mut self.workspace,
                &parts.network,
                precision,
                head_index,
                ids,
                &logit_weights,
            )
        };
        let baseline_log_odds =
            compute_log_odds(&baseline_ids).iter().sum::<f32>() / baseline_ids.len().max(1) as f32;
        let mut isolated_effects = compute_log_odds(ids);
        isolated_effects.iter_mut().for_each(|effect| *effect -= baseline_log_odds);
        (prediction, Attributions::new(&self.encoding, &gradients, &isolated_effects))
    }
}

/// The weights, `[output][class]`, under which the logits sum to the log-odds of `class` against the likeliest other
/// class; for a multi-label head, against its absence.
fn compute_log_odds_weights(head: &HeadConfig, scores: &[f32], class: usize) -> Vec<f32> {
    let mut signs = vec![0.0; scores.len()];
    signs[class] = 1.0;
    if head.task != Task::MultiLabel {
        let mut other_scores = scores.to_vec();
        other_scores[class] = f32::NEG_INFINITY;
        signs[argmax(&other_scores)] = -1.0;
    }
    head.calibration.weights.iter().flat_map(|weight| signs.iter().map(move |sign| sign * weight)).collect()
}
