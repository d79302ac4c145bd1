//! SGD, RMSProp and Adam, with L2 regularization and gradient clipping.
//!
//! Only the embedding rows that have a gradient are updated. For Adam that is PyTorch's `SparseAdam`. For RMSProp
//! a row's skipped decay is applied at its next update, which is exact.

pub(crate) mod state;
pub(crate) mod step;
mod task;
