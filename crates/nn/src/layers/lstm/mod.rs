//! The LSTM, unidirectional or bidirectional, with optional peepholes.

mod chunk_states;
mod operator;
mod schedule;
pub(super) mod spec;
