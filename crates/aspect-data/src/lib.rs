//! The built-in aspect model of reelsense.

/// The bytes of its model file.
pub static MODEL: &[u8] = include_bytes!("../model.safetensors");
