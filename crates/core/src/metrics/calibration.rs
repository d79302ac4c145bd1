//! Reliability bins and the expected calibration error.

use super::counts::compute_ratio;

const BIN_COUNT: usize = 15;

/// The rows whose top score lies in one confidence range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CalibrationBin {
    /// The number of rows.
    pub count: usize,
    /// Their mean top score.
    pub confidence: f64,
    /// The share of them whose top score is that of the true class.
    pub accuracy: f64,
}

/// The index of the first maximum.
pub(super) fn argmax(scores: &[f32]) -> usize {
    (1..scores.len()).fold(0, |top, class| if scores[class] > scores[top] { class } else { top })
}

/// Assigns `rows`, each a true class and its scores, to bins of equal width. Empty bins are omitted.
pub(super) fn compute_bins(rows: &[(usize, &[f32])]) -> Vec<CalibrationBin> {
    let mut totals = [(0, 0.0, 0); BIN_COUNT];
    for &(actual, scores) in rows {
        let top_class = argmax(scores);
        let score = f64::from(scores[top_class]);
        let bin_index = ((score * BIN_COUNT as f64) as usize).min(BIN_COUNT - 1);
        let (count, score_sum, correct_count) = &mut totals[bin_index];
        *count += 1;
        *score_sum += score;
        *correct_count += usize::from(top_class == actual);
    }
    (totals.into_iter().filter(|&(count, ..)| count > 0))
        .map(|(count, score_sum, correct_count)| CalibrationBin {
            count,
            confidence: score_sum / count as f64,
            accuracy: compute_ratio(correct_count, count),
        })
        .collect()
}

/// The absolute difference between confidence and accuracy, averaged over the rows.
pub(super) fn compute_expected_error(bins: &[CalibrationBin]) -> Option<f64> {
    let row_count: usize = bins.iter().map(|bin| bin.count).sum();
    let error_sum: f64 =
        bins.iter().map(|bin| bin.count as f64 * (bin.confidence - bin.accuracy).abs()).sum();
    (row_count > 0).then(|| error_sum / row_count as f64)
}
