//! Excel and OpenDocument workbooks.

mod cells;
mod grid;
mod validation;
mod workbook;

pub(super) use workbook::open;
