//! The interface of operators, and their execution.

pub(crate) mod batching;
pub(crate) mod chunk;
pub(crate) mod chunked_maximum;
pub(crate) mod context;
pub(crate) mod executor;
pub(crate) mod filters;
pub(crate) mod operator;
pub(crate) mod pooled_rows;
pub(crate) mod ragged;
pub(crate) mod weights;
