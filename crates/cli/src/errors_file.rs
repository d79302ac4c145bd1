//! The file of `--errors`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use reelsense::Task;
use reelsense::data::Destination;
use reelsense::evaluate::{RowComparison, write_comparisons};
use reelsense::formatting::format_count;

use crate::console::Console;

/// Refuses, before any work is done, a path whose extension names no format.
pub fn check_errors_format(path: &Option<PathBuf>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    // The library's message offers `--format`, which these commands lack.
    Destination::Path(path.clone()).resolve_format(None).map(drop).map_err(|_| {
        anyhow!("{}: the extension must be .csv, .tsv, .jsonl, .json, .xlsx or .parquet", path.display())
    })
}

/// `noun` is what the note calls a row.
pub fn write_errors(
    path: &Path,
    rows: &[RowComparison],
    task: Task,
    noun: &str,
    console: Console,
) -> Result<()> {
    write_comparisons(rows, task, Destination::Path(path.to_owned()))?;
    let count = format_count(rows.len(), noun);
    console.note(format_args!("wrote {count} to {}, greatest disagreement first", path.display()));
    Ok(())
}
