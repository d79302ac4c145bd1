//! Reading and writing files, through the public API.

#[cfg(feature = "compression")]
mod archives;
mod atomic;
mod chunking;
mod columns;
mod dialects;
mod directories;
mod headers;
mod json;
mod limits;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod round_trip;
mod support;
mod text_formats;
#[cfg(feature = "excel")]
mod workbooks;
