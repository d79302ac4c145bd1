//! The left-hand operand as a tile reads it.

use crate::kernels::lhs::PackedRow;

/// Word `k` of a row is at `row.byte_offset + k * word_stride` in `bytes`.
#[derive(Clone, Copy)]
pub(in crate::kernels) struct LhsView<'a> {
    pub bytes: &'a [u8],
    pub rows: &'a [PackedRow],
    pub word_stride: usize,
}
