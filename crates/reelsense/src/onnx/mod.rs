//! Exports a model as an ONNX graph. `docs/onnx.md` describes the file.

mod export;
mod graph;
mod inputs;
mod layers;
mod lstm;
mod metadata;
mod proto;
mod value;

pub(crate) use export::encode_model;
pub(crate) use inputs::encode_inputs;
