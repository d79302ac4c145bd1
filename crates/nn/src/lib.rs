//! Layers, losses, optimizers and CPU kernels for ragged batches of token ids.
//!
//! An [`Architecture`] is a graph of named nodes with named heads. A [`Network`] adds the weights, and is shared
//! between threads. Each thread predicts through its own [`Workspace`] of buffers, and a [`Learner`] spreads a
//! training batch over several threads. One forward pass serves prediction, training and explanation.

mod buffer;
#[allow(unsafe_code)]
mod kernels;
pub mod layers;
mod learner;
mod logits;
mod losses;
mod math;
mod network;
mod optimizer;
mod parameter;
mod plan;
mod projection;
mod runtime;
mod sparse_table;
mod spec;
mod workspace;

pub use buffer::{AlignedBuffer, SharedBytes};
pub use kernels::cpu::{Precision, instruction_set};
pub use kernels::linear;
pub use kernels::memory::{prefer_huge_pages, prefetch, prefetch_at};
pub use layers::registry::LayerSpec;
pub use learner::Learner;
pub use logits::{HeadLogits, LogitBlock};
pub use losses::target::{Target, WeightedTarget};
pub use losses::task::Task;
pub use math::{argmax, cross_entropy, sigmoid, softmax};
pub use network::{Fusion, Network};
pub use optimizer::state::{ElementType, StateTensor};
pub use optimizer::step::{Optimizer, OptimizerMethod, OptimizerSettings};
pub use parameter::{Encoding, Parameter, StoredTensor, TensorSizeError};
pub use sparse_table::SparseTable;
pub use spec::architecture::Architecture;
pub use spec::error::ArchitectureError;
pub use spec::graph::{Head, Node};
pub use spec::shape::{ChunkMerge, ChunkRule, LayerShapes, NodeShapes, ParameterKind, ParameterSpec, Shape};
pub use workspace::Workspace;
