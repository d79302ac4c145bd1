//! The operation that is fused into the end of a matrix product.

/// How a product is written to the output.
#[derive(Clone, Copy)]
pub(crate) enum Epilogue<'a> {
    /// It replaces the output.
    Store,
    /// It is added to the output.
    Add,
    /// `bias` is added to each row, then negative values are multiplied by `slope`.
    Activate { bias: &'a [f32], slope: f32 },
}
