//! Rows in and out of CSV, plain lines, JSON, Excel, Parquet, archives and directories.
//!
//! [`Table::open`] detects a source's format and reads it a [`Batch`] at a time. [`extend_rows`] writes each
//! row with further, computed columns. An error that a setting would resolve carries that [`Setting`].
//!
//! ```
//! use reelsense_table::{ReadSettings, Source, Table};
//!
//! let bytes = b"city;population\r\nLyon;520000\r\nNice;350000\r\n".to_vec();
//! let source = Source::Bytes { name: "cities.csv".into(), bytes };
//! let mut table = Table::open(source, &ReadSettings::default())?;
//! assert_eq!(table.columns()[1].name, "population");
//! assert_eq!(table.next_batch()?.unwrap().cell(1, 0).text, "Nice");
//! # Ok::<(), reelsense_table::DataError>(())
//! ```

pub mod atomic;
mod batch;
mod clock;
mod error;
pub mod limits;
mod panics;
mod read;
mod settings;
mod terminal;
pub mod values;
mod write;

pub use batch::{Batch, Cell, Column, Kind, ListElement};
pub use error::{Cause, DataError, Remedy, Result, Setting, listed, quoted};
pub use panics::is_panic_caught;
pub use read::{NestedField, Table};
pub use settings::{HeaderHints, InputFormat, Part, Quoting, ReadSettings, SharedBytes, Source};
pub use terminal::{TerminalTable, terminal_safe};
pub use write::{Destination, Format, WriteSettings, extend_rows};
