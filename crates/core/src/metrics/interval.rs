//! Confidence intervals of proportions.

/// The 97.5th percentile of the standard normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// The 95% Wilson score interval of `success_count` in `trial_count`, as `[low, high]`. No trials give `[0, 1]`.
pub fn wilson_interval(success_count: usize, trial_count: usize) -> [f64; 2] {
    if trial_count == 0 {
        return [0.0, 1.0];
    }
    let successes = success_count as f64;
    let trials = trial_count as f64;
    let center = (successes + Z * Z / 2.0) / (trials + Z * Z);
    let half_width = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt() / (trials + Z * Z);
    // Rounding must not leave a proportion of exactly 0 or 1 outside its own interval.
    let low = if success_count == 0 { 0.0 } else { center - half_width };
    let high = if success_count == trial_count { 1.0 } else { center + half_width };
    [low, high]
}
