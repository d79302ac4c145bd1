//! The description of a convolution that its fused and unfused operators share.

use crate::kernels::lhs::ConvWindow;

#[derive(Clone, Copy)]
pub(crate) struct ConvFilters {
    /// The index of the parameter `[tap][filter][input]`.
    pub weight: usize,
    /// The index of the parameter `[filter]`.
    pub bias: usize,
    pub input_width: usize,
    pub filter_count: usize,
    pub window: ConvWindow,
    /// The activation's factor on negative values.
    pub slope: f32,
}
