//! The general English word vectors of reelsense. `NOTICE` credits their source.

/// The bytes of a safetensors file, which `builtin/general_vectors.py` makes and describes.
pub static VECTORS: &[u8] = include_bytes!("../vectors.safetensors");
