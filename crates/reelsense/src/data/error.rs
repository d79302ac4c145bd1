//! The errors of reading and writing rows, and the helpers that word them.

pub use reelsense_table::{Cause, DataError, Remedy, Setting};
pub(crate) use reelsense_table::{listed, quoted};
