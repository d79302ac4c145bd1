//! Summaries. Only `builtin` uses a model; the others use the mock analyzer of `support`.

mod aspects;
mod builtin;
mod dates;
mod distinctive;
mod exploration;
mod export;
mod figures;
mod support;
