//! Which parameters an embedding cache multiplies, and the shapes of its tables.

use crate::kernels::cpu::Precision;
use crate::kernels::table::TableFormat;
use crate::runtime::filters::ConvFilters;

/// One table of a cache, `[slot][tap][width]`.
#[derive(Clone, Copy)]
pub(crate) struct Projection {
    /// `None` for the embedding vectors themselves.
    pub filters: Option<ConvFilters>,
    pub tap_count: usize,
    pub width: usize,
}

impl Projection {
    pub fn identity(dim: usize) -> Self {
        Self { filters: None, tap_count: 1, width: dim }
    }

    pub fn from_filters(filters: ConvFilters) -> Self {
        Self { filters: Some(filters), tap_count: filters.window.tap_count(), width: filters.filter_count }
    }

    /// Values in one slot.
    pub fn slot_size(&self) -> usize {
        self.tap_count * self.width
    }

    pub fn select_format(&self, precision: Precision) -> TableFormat {
        self.filters.map_or(TableFormat::F32, |_| TableFormat::select(precision, self.width))
    }
}

#[derive(Clone)]
pub(crate) struct CacheLayout {
    /// The index of the embedding's parameter.
    pub vectors: usize,
    /// The norm of the adversarial perturbation for each text; 0 for none.
    pub adversarial_norm: f32,
    pub projections: Vec<Projection>,
}
