//! The optimizers' arithmetic.

use super::simd::*;

/// Smaller gradients are zeroed, so that a squared gradient times `1 - decay` is never subnormal.
const MIN_GRADIENT: f32 = 1e-16;
/// Smaller moments and weights are zeroed. Without a gradient they decay geometrically to subnormal values.
const MIN_STATE: f32 = 1e-24;

/// The coefficients of one step of SGD, RMSProp or Adam.
#[derive(Clone, Copy)]
pub struct UpdateRule {
    pub rate: f32,
    /// Multiplies the gradient, to clip it.
    pub gradient_scale: f32,
    pub l2: f32,
    pub first_moment_decay: f32,
    pub second_moment_decay: f32,
    /// Multiplies the old second moment: `second_moment_decay` to the power of the steps since its last update.
    pub accumulated_decay: f32,
    pub epsilon: f32,
}

kernel! {
    /// Updates `weights`. SGD has no moments, RMSProp has the second, and Adam has both.
    pub fn apply_update<simd>(
        rule: &UpdateRule,
        gradients: &[f32],
        weights: &mut [f32],
        first_moments: Option<&mut [f32]>,
        second_moments: Option<&mut [f32]>,
    ) {
        let mut first_moments = first_moments;
        let mut second_moments = second_moments;
        for_each_vector!(simd, weights.len(), |cursor| {
            let weight = cursor.flush_to_zero(cursor.load(weights), MIN_STATE);
            let gradient = cursor.load(gradients).mul_add(rule.gradient_scale, weight * rule.l2);
            let gradient = cursor.flush_to_zero(gradient, MIN_GRADIENT);
            let mut step = gradient;
            if let Some(moments) = &mut first_moments {
                let increment = gradient * (1.0 - rule.first_moment_decay);
                step = cursor.load(moments).mul_add(rule.first_moment_decay, increment);
                cursor.store(moments, cursor.flush_to_zero(step, MIN_STATE));
            }
            if let Some(moments) = &mut second_moments {
                let increment = gradient * gradient * (1.0 - rule.second_moment_decay);
                let moment = cursor.load(moments).mul_add(rule.accumulated_decay, increment);
                cursor.store(moments, cursor.flush_to_zero(moment, MIN_STATE));
                step /= moment.sqrt() + rule.epsilon;
            }
            cursor.store(weights, step.mul_add(-rule.rate, weight));
        });
    }
}
