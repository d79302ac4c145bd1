//! The model file: safetensors, with one JSON header as its metadata. `docs/architecture.md` specifies it.

mod container;
mod error;
mod file;
mod header;
mod header_v1;
mod parameters;

pub use container::{Container, TensorData, write_container};
pub use error::FormatError;
pub use file::{read_model, write_model};
pub use header::FORMAT_VERSION;
pub use parameters::quantize_tables;
