//! The inner loops. Each is written once and compiled for every instruction set.

#[macro_use]
mod simd;

pub(crate) mod attention;
pub(crate) mod cpu;
pub(crate) mod epilogue;
pub(crate) mod lhs;
pub mod linear;
pub(crate) mod lstm_gates;
pub(crate) mod matmul;
pub(crate) mod max_pool;
pub(crate) mod memory;
pub(crate) mod projection;
pub(crate) mod rhs;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod tile;
pub(crate) mod update;
pub(crate) mod vector;
pub(crate) mod winograd;
