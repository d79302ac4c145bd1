//! One module for each output format. `extend` is the entry point.

mod csv;
mod extend;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_copy;
mod pipeline;
mod settings;
mod sink;
mod terminal;
#[cfg(feature = "excel")]
mod xlsx;

pub use extend::extend_rows;
pub use settings::{Destination, Format, WriteSettings};
