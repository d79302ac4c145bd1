//! The weights as a pass reads them.

use crate::kernels::cpu::Precision;
use crate::parameter::Parameter;

#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub parameters: &'a [Parameter],
    /// Changes whenever the values do.
    pub version: u64,
    pub precision: Precision,
}

impl<'a> Weights<'a> {
    /// The values of a dense parameter.
    pub fn get_values(&self, parameter: usize) -> &'a [f32] {
        &self.parameters[parameter].values
    }
}

/// The version and precision of the weights that a cached value was derived from.
#[derive(Default)]
pub(crate) struct CacheVersion(Option<(u64, Precision)>);

impl CacheVersion {
    /// Records the version of `weights`, and returns whether it differs from the last one recorded.
    pub fn update_if_stale(&mut self, weights: &Weights) -> bool {
        let current = (weights.version, weights.precision);
        self.0.replace(current) != Some(current)
    }
}

/// A value that is derived from the weights, such as a packed matrix.
#[derive(Default)]
pub(crate) struct Cached<T> {
    version: CacheVersion,
    value: T,
}

impl<T> Cached<T> {
    /// Returns the value, after calling `update` if it is stale.
    pub fn get_or_update(&mut self, weights: &Weights, update: impl FnOnce(&mut T)) -> &T {
        if self.version.update_if_stale(weights) {
            update(&mut self.value);
        }
        &self.value
    }
}
