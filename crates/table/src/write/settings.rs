//! Destinations of rows, and the settings for writing them.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use crate::error::{Cause, DataError, Result, Setting};

/// An output format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Aligned columns for a terminal, with long texts truncated.
    Table,
    /// Comma-separated values.
    Csv,
    /// Tab-separated values.
    Tsv,
    /// One JSON object a line.
    Jsonl,
    /// One JSON array of objects.
    Json,
    /// An Excel workbook.
    Xlsx,
    /// Apache Parquet.
    Parquet,
}

impl Format {
    /// Whether the format is JSON or JSON Lines.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Jsonl | Self::Json)
    }
}

/// Where rows are written.
#[derive(Default)]
pub enum Destination<'a> {
    /// Standard output.
    #[default]
    Stdout,
    /// A file, which is replaced atomically.
    Path(PathBuf),
    /// Any other writer, such as a `Vec<u8>`.
    Writer(&'a mut (dyn Write + Send)),
}

impl From<PathBuf> for Destination<'_> {
    /// `-` is standard output.
    fn from(path: PathBuf) -> Self {
        if path.as_os_str() == "-" { Self::Stdout } else { Self::Path(path) }
    }
}

impl Destination<'_> {
    /// Returns `requested`, or else the format of a file's extension, a table on a terminal, and CSV elsewhere.
    pub fn resolve_format(&self, requested: Option<Format>) -> Result<Format> {
        let extension = match self {
            Self::Path(path) => path.extension().unwrap_or_default().to_string_lossy().to_lowercase(),
            _ => String::new(),
        };
        let cause = match (requested, extension.as_str()) {
            (Some(Format::Xlsx | Format::Parquet), _) if self.is_terminal() => {
                Cause::new("a binary format cannot be written to a terminal").with_setting(Setting::Output)
            }
            (Some(format), _) => return Ok(format),
            _ if self.is_terminal() => return Ok(Format::Table),
            (None, "csv" | "txt" | "") => return Ok(Format::Csv),
            (None, "tsv" | "tab") => return Ok(Format::Tsv),
            (None, "jsonl" | "ndjson") => return Ok(Format::Jsonl),
            (None, "json") => return Ok(Format::Json),
            (None, "xlsx") => return Ok(Format::Xlsx),
            (None, "parquet" | "pq") => return Ok(Format::Parquet),
            _ => {
                let known = ".csv, .tsv, .jsonl, .json, .xlsx or .parquet";
                Cause::new(format!("the extension .{extension} is not {known}")).with_setting(Setting::Format)
            }
        };
        Err(DataError::file(&self.name(), cause))
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Stdout => "standard output".to_owned(),
            Self::Path(path) => path.display().to_string(),
            Self::Writer(_) => "the output".to_owned(),
        }
    }

    pub(super) fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Path(path) if path.as_os_str() == "/dev/stdout" => io::stdout().is_terminal(),
            Self::Path(path) => path.as_os_str() == "/dev/tty",
            Self::Writer(_) => false,
        }
    }
}

/// Settings for writing rows.
pub struct WriteSettings<'a> {
    /// Where the rows are written.
    pub destination: Destination<'a>,
    /// The format; see [`Destination::resolve_format`].
    pub format: Format,
    /// In CSV, put an apostrophe before text that a spreadsheet would evaluate as a formula.
    pub escapes_formulas: bool,
    /// Start CSV with a byte-order mark, for Excel. Input that has one gives output with one regardless.
    pub has_bom: bool,
}
