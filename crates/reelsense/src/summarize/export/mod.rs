//! Writes a summary as a table, as JSON or as a workbook.

#[cfg(feature = "excel")]
mod detail_rows;
mod output;
#[cfg(feature = "excel")]
mod overview_sheet;
mod rows;
#[cfg(feature = "excel")]
mod sheet;
#[cfg(feature = "excel")]
mod workbook;

pub use output::{SummaryFormat, write_summary};
#[cfg(feature = "excel")]
pub use workbook::write_workbook;
