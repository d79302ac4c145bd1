//! Moves attribution from function words to the opinion words beside them.
//!
//! A network that reads several tokens at once spreads the integrated gradient of "was useless" over both words. What
//! each word does in isolation tells them apart, for any model and language.

/// The greatest distance, in tokens, over which attribution moves.
const RADIUS: usize = 3;
/// A token's isolated effect counts as at least this fraction of its gradient when it retains attribution, because a
/// negation has little effect in isolation.
const MIN_EFFECT_RATIO: f32 = 0.5;

/// Returns each token's contribution. `gradients` holds its integrated gradient, and `isolated_effects` the log-odds
/// of the token as a text of its own, less the baseline's.
///
/// Each gradient is divided between its token and the neighbors whose gradient and isolated effect both have its
/// sign, in proportion to the product of the two. The total and every token's sign are preserved.
pub(crate) fn redistribute_attributions(gradients: &[f32], isolated_effects: &[f32]) -> Vec<f32> {
    // Each step is a branch-free loop over all tokens, so that it vectorizes.
    let tokens = || gradients.iter().zip(isolated_effects);
    let weights: Vec<f32> = tokens().map(|(gradient, effect)| (gradient * effect).max(0.0)).collect();
    let compute_own_weight = |(gradient, effect): (&f32, &f32)| {
        (gradient.abs() * effect.abs().max(MIN_EFFECT_RATIO * gradient.abs())).max(f32::MIN_POSITIVE)
    };
    let own_weights: Vec<f32> = tokens().map(compute_own_weight).collect();
    // What each token gives for one unit of weight.
    let mut shares = sum_same_sign_neighbors(&weights, gradients);
    for ((share, gradient), own_weight) in shares.iter_mut().zip(gradients).zip(&own_weights) {
        *share = gradient.abs() / (own_weight + *share);
    }
    let mut contributions = sum_same_sign_neighbors(&shares, gradients);
    for (((contribution, gradient), weight), (share, own_weight)) in
        contributions.iter_mut().zip(gradients).zip(&weights).zip(shares.iter().zip(&own_weights))
    {
        *contribution = (*contribution * weight + share * own_weight).copysign(*gradient);
    }
    contributions
}

/// For each token, sums the `values` of the others within [`RADIUS`] whose gradient has its sign bit.
fn sum_same_sign_neighbors(values: &[f32], gradients: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0; values.len()];
    for distance in (1..=RADIUS).filter(|&distance| distance < values.len()) {
        for (target, source) in [(0, distance), (distance, 0)] {
            let targets = sums[target..].iter_mut().zip(&gradients[target..]);
            let sources = values[source..].iter().zip(&gradients[source..]);
            for ((sum, gradient), (&value, source_gradient)) in targets.zip(sources) {
                let has_same_sign = gradient.is_sign_negative() == source_gradient.is_sign_negative();
                *sum += if has_same_sign { value } else { 0.0 };
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::redistribute_attributions;

    #[test]
    fn the_total_and_each_sign_are_preserved() {
        let mut rng = fastrand::Rng::with_seed(1);
        for token_count in 0..40 {
            let mut generate_values =
                || (0..token_count).map(|_| f32::from(rng.i8(-8..=8)) / 4.0).collect::<Vec<_>>();
            let gradients = generate_values();
            let contributions = redistribute_attributions(&gradients, &generate_values());
            assert!((contributions.iter().sum::<f32>() - gradients.iter().sum::<f32>()).abs() < 1e-4);
            for (contribution, gradient) in contributions.iter().zip(&gradients) {
                assert_eq!(contribution.partial_cmp(&0.0), gradient.partial_cmp(&0.0));
            }
        }
    }

    #[test]
    fn attribution_moves_to_a_word_with_an_isolated_effect_within_the_radius() {
        let contributions = redistribute_attributions(&[0.5, 0.0, 0.0, 0.5, 2.0], &[0.0, 0.0, 0.0, 0.0, 3.0]);
        assert_eq!(contributions[0], 0.5);
        assert!(contributions[3] < 0.05 && contributions[4] > 2.45, "{contributions:?}");
    }
}
