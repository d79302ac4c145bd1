//! Selects the format of a summary file, and writes it.

use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use reelsense_table::{ReadSettings, Table, WriteSettings, extend_rows};
use tempfile::SpooledTempFile;

use super::rows::{Row, build_figure_row};
use crate::data::{DataError, Destination, Format};
use crate::summarize::analysis::Analysis;
use crate::summarize::types::Group;

/// Encoded output beyond this size moves to a temporary file.
const MAX_SPOOL_MEMORY_BYTES: usize = 16 << 20;

/// The format of a summary file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SummaryFormat {
    /// One row for the file, each group and each period. It starts with a byte-order mark only if it is not ASCII.
    Csv,
    /// The whole summary.
    Json,
    /// A workbook with charts and every scored review.
    #[cfg(feature = "excel")]
    Xlsx,
}

impl SummaryFormat {
    /// The format that the extension of `path` names.
    pub fn from_path(path: &Path) -> Result<Self, DataError> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            #[cfg(feature = "excel")]
            "xlsx" => Ok(Self::Xlsx),
            _ => Err(DataError::file(
                &path.display().to_string(),
                "a summary's extension must be .csv, .json or .xlsx",
            )),
        }
    }
}

/// Writes `analysis` in memory that does not grow with its groups or reviews. A workbook is headed by `title`.
#[cfg_attr(not(feature = "excel"), expect(unused_variables))]
pub fn write_summary(
    analysis: &Analysis,
    format: SummaryFormat,
    title: &str,
    output: &mut dyn Write,
) -> io::Result<()> {
    // The CSV and workbook encoders need a writer that is `Send`.
    let mut encoded = SpooledTempFile::new(MAX_SPOOL_MEMORY_BYTES);
    match format {
        SummaryFormat::Json => {
            serde_json::to_writer(&mut *output, analysis)?;
            return writeln!(output);
        }
        SummaryFormat::Csv => write_csv(analysis, &mut encoded)?,
        #[cfg(feature = "excel")]
        SummaryFormat::Xlsx => super::workbook::write_workbook(analysis, title, &mut encoded, &|| {
            std::ops::ControlFlow::Continue(())
        })?,
    }
    encoded.rewind()?;
    io::copy(&mut encoded, output).map(drop)
}

/// The rows pass through JSON Lines into the table crate, which quotes fields and escapes formulas.
fn write_csv(analysis: &Analysis, output: &mut (dyn Write + Send)) -> io::Result<()> {
    let summary = analysis.build_bounded_summary(0).map_err(io::Error::other)?;
    let mut lines = BufWriter::new(SpooledTempFile::new(MAX_SPOOL_MEMORY_BYTES));
    let mut is_ascii = true;
    let mut write_row = |scope: &str, group: &Group| {
        let mut row = Row::default();
        row.push_text("scope", scope).push_text("name", &group.name);
        if analysis.get_group_columns().len() > 1 {
            row.push_group_values(analysis.get_group_columns(), &group.values);
        }
        let line = build_figure_row(row, &summary, group).to_json();
        is_ascii &= line.is_ascii();
        writeln!(lines, "{line}")
    };
    write_row("file", &summary.overall)?;
    analysis.iter_groups().try_for_each(|group| write_row("group", &group.map_err(io::Error::other)?))?;
    summary.periods.iter().try_for_each(|period| write_row("period", period))?;

    let mut lines = lines.into_inner().map_err(io::IntoInnerError::into_error)?;
    lines.rewind()?;
    let table = Table::from_reader("summary.jsonl", lines, false, &ReadSettings::default())
        .map_err(io::Error::other)?;
    let settings = WriteSettings {
        destination: Destination::Writer(output),
        format: Format::Csv,
        escapes_formulas: true,
        has_bom: !is_ascii,
    };
    extend_rows(table, settings, &[], |batch| batch.map_rows([].into(), |_, _| ()))
        .map(drop)
        .map_err(io::Error::other)
}
