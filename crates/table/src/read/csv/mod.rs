//! CSV, TSV and other delimited text. Each file is read in one dialect.

mod dialect;
mod layout;
mod parser;
mod rows;

pub(super) use layout::detect_layout;
pub(super) use rows::open;
