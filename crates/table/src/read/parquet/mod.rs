//! Parquet.

mod cells;
mod row_size;
mod rows;
mod schema;

pub(super) use rows::{open, open_stream};
