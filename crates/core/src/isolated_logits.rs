//! The logits of each token as a text of its own.

use reelsense_nn::{Network, Precision, Workspace};

/// Tokens that are looked up, and predicted where missing, together.
const BATCH_TOKEN_COUNT: usize = 1024;
/// A cache with more logits is cleared before the next batch.
const MAX_LOGIT_COUNT: usize = 1 << 20;

/// One thread's cache for one network.
#[derive(Default)]
pub(crate) struct IsolatedLogitCache {
    /// The head index and the precision of the cached logits.
    key: Option<(usize, Precision)>,
    /// For each token id, one more than its row in `logits`, or 0 if it has none.
    row_ends: Vec<u32>,
    /// `[row][output][class]`.
    logits: Vec<f32>,
}

impl IsolatedLogitCache {
    /// Returns, for each of `ids` alone, the sum of the logits of `head` under `logit_weights`, `[output][class]`.
    pub fn compute_log_odds(
        &mut self,
        workspace: &mut Workspace,
        network: &Network,
        precision: Precision,
        head: usize,
        ids: &[u32],
        logit_weights: &[f32],
    ) -> Vec<f32> {
        let mut log_odds = Vec::with_capacity(ids.len());
        for ids in ids.chunks(BATCH_TOKEN_COUNT) {
            if self.key != Some((head, precision)) || self.logits.len() > MAX_LOGIT_COUNT {
                let row_ends = vec![0; network.architecture().vocabulary_size];
                *self = Self { key: Some((head, precision)), row_ends, logits: Vec::new() };
            }
            let row_count = self.logits.len() / logit_weights.len();
            let mut missing_texts = Vec::new();
            for id in ids {
                if self.row_ends[*id as usize] == 0 {
                    missing_texts.push(std::slice::from_ref(id));
                    self.row_ends[*id as usize] = (row_count + missing_texts.len()) as u32;
                }
            }
            if !missing_texts.is_empty() {
                let logits = workspace.predict(network, precision, &[head], &missing_texts).remove(0);
                self.logits.extend((0..missing_texts.len()).flat_map(|index| logits.get_text(index)));
            }
            log_odds.extend(ids.iter().map(|&id| {
                let logits = &self.logits[(self.row_ends[id as usize] as usize - 1) * logit_weights.len()..];
                logits.iter().zip(logit_weights).map(|(logit, weight)| logit * weight).sum::<f32>()
            }));
        }
        log_odds
    }
}
