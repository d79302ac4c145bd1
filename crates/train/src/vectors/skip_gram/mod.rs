//! Skip-gram with negative sampling and subsampling of frequent words (Mikolov et al., 2013).
//!
//! The text is taken in rounds. Each thread turns a chunk of it into pairs, sorted by tile; then the
//! tiles are trained. A pair's negative samples come from its context's block.

mod negatives;
mod pairs;
mod step;
mod training;

pub(super) use training::train;
