//! Scalar functions of logits.

/// Converts logits to probabilities in place.
pub fn softmax(logits: &mut [f32]) {
    apply_softmax(logits);
}

/// Like [`softmax`], and returns the maximum logit and the sum of `exp(logit - maximum)`.
pub(crate) fn apply_softmax(logits: &mut [f32]) -> (f32, f32) {
    let maximum = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - maximum).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|value| *value /= total);
    (maximum, total)
}

/// The logistic function.
pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// The index of the first greatest value, or 0 if `values` is empty.
pub fn argmax(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// The cross-entropy of `softmax(logits)` against `distribution`.
pub fn cross_entropy(logits: &[f32], distribution: &[f32]) -> f32 {
    let maximum = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let log_total = logits.iter().map(|logit| (logit - maximum).exp()).sum::<f32>().ln();
    logits
        .iter()
        .zip(distribution)
        .map(|(logit, probability)| probability * (maximum - logit + log_total))
        .sum()
}
