//! An embedding with the convolutions that read it folded in.
//!
//! Each *distinct* token is multiplied by the filters once, into a *slot* of a table, and a convolution is then one
//! row addition for each tap. In prediction, each thread has a cache that grows as it meets tokens. In training,
//! the threads share one for each batch, and each fills the slots, and computes the gradients, of its own tokens.

pub(crate) mod cache;
pub(crate) mod layout;
pub(crate) mod row_gradients;
mod shard;
