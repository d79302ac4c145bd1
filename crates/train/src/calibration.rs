//! Fits the weights with which a head combines its outputs.

use reelsense_core::Calibration;

/// The standard deviation of the prior on the logarithm of the factor that all weights share.
const SHARED_PRIOR_DEVIATION: f32 = 0.5;
/// The same for each weight's own factor. With these priors, a few validation rows change little.
const INDIVIDUAL_PRIOR_DEVIATION: f32 = 0.2;
const STEP_SIZES: [f32; 6] = [0.32, 0.16, 0.08, 0.04, 0.02, 0.01];
/// The maximum number of passes over the coordinates at one step size.
const MAX_SWEEP_COUNT: usize = 40;

/// The calibration near `prior` that minimizes `compute_loss`, a negative log-likelihood, by coordinate descent.
pub(crate) fn fit_calibration(
    prior: &Calibration,
    compute_loss: impl Fn(&Calibration) -> f32,
) -> Calibration {
    let output_count = prior.weights.len();
    // `log_factors` has one entry for each weight, and then the shared one.
    let apply_factors = |log_factors: &[f32]| Calibration {
        weights: (prior.weights.iter().zip(log_factors))
            .map(|(weight, log_factor)| weight * (log_factor + log_factors[output_count]).exp())
            .collect(),
    };
    let compute_cost = |log_factors: &[f32]| {
        let individual_penalty: f32 = log_factors[..output_count]
            .iter()
            .map(|log_factor| (log_factor / INDIVIDUAL_PRIOR_DEVIATION).powi(2))
            .sum();
        let shared_penalty = (log_factors[output_count] / SHARED_PRIOR_DEVIATION).powi(2);
        compute_loss(&apply_factors(log_factors)) + (individual_penalty + shared_penalty) / 2.0
    };
    let mut best_factors = vec![0.0; output_count + 1];
    let mut best_cost = compute_cost(&best_factors);
    for step_size in STEP_SIZES {
        for _ in 0..MAX_SWEEP_COUNT {
            let initial_cost = best_cost;
            for (axis, step) in
                (0..=output_count).rev().flat_map(|axis| [(axis, step_size), (axis, -step_size)])
            {
                let mut trial_factors = best_factors.clone();
                trial_factors[axis] += step;
                let cost = compute_cost(&trial_factors);
                if cost < best_cost {
                    best_cost = cost;
                    best_factors = trial_factors;
                }
            }
            if best_cost == initial_cost {
                break;
            }
        }
    }
    apply_factors(&best_factors)
}
