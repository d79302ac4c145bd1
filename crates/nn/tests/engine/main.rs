//! Whole networks, through the public interface.

mod architectures;
mod batches;
mod explanations;
mod gradients;
mod long_texts;
mod pytorch;
mod support;
mod training;
