//! One module for each input format. `table` is the entry point, and `file` selects the format.

#[cfg(feature = "compression")]
mod archive;
#[cfg(feature = "compression")]
mod compression;
mod csv;
#[cfg(feature = "excel")]
mod excel;
mod file;
mod header;
mod input;
mod json;
mod lines;
mod nested;
#[cfg(feature = "parquet")]
mod parquet;
mod part_files;
mod rows;
mod signature;
mod surroundings;
mod table;
mod text_files;

pub use nested::NestedField;
pub use table::Table;
