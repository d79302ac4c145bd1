//! The summary workbook.

use std::io::{self, Write};
use std::ops::ControlFlow;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::detail_rows::{build_aspect_row, build_finding_row, build_review_row};
use super::overview_sheet::{CHART_GROUP_COUNT, build_overview_sheet};
use super::rows::{Row, build_figure_row};
use super::sheet::{Formats, TableWriter};
use crate::error::Error;
use crate::summarize::analysis::Analysis;
use crate::summarize::types::Group;

/// With more reviews, the sheets that grow with them are written through temporary files.
const MAX_MEMORY_REVIEW_COUNT: usize = 10_000;
/// On prose, twice as fast as the default of 6, for 10% more bytes.
const COMPRESSION_LEVEL: u8 = 2;
/// A sheet of more than 4 GB needs ZIP64, which some readers lack, so only a file this long uses it.
const MAX_ZIP32_REVIEW_COUNT: usize = 500_000;

type CancellationHook<'a> = &'a (dyn Fn() -> ControlFlow<()> + Sync);

/// Writes `analysis` as [`SummaryFormat::Xlsx`](super::SummaryFormat::Xlsx). `poll_cancellation` is called for each
/// group, review and compressed block; `Break` ends the job with an error, and leaves `output` incomplete.
pub fn write_workbook(
    analysis: &Analysis,
    title: &str,
    output: &mut (dyn Write + Send),
    poll_cancellation: CancellationHook,
) -> io::Result<()> {
    let output = CancellableWriter { output, poll_cancellation, has_failed: false };
    let workbook = build_workbook(analysis, title, poll_cancellation);
    workbook.and_then(|mut workbook| workbook.save_to_writer(output)).map_err(|error| match error {
        XlsxError::IoError(cause) => cause,
        error => io::Error::other(error),
    })
}

fn check_cancellation(poll_cancellation: CancellationHook) -> io::Result<()> {
    if poll_cancellation().is_break() { Err(io::Error::other(Error::Stopped)) } else { Ok(()) }
}

struct CancellableWriter<'a> {
    output: &'a mut (dyn Write + Send),
    poll_cancellation: CancellationHook<'a>,
    /// Only one write fails: a dropped `ZipWriter` finalizes its archive, and prints any error to stderr.
    has_failed: bool,
}

impl Write for CancellableWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_failed {
            return Ok(bytes.len());
        }
        check_cancellation(self.poll_cancellation).inspect_err(|_| self.has_failed = true)?;
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

fn build_workbook(
    analysis: &Analysis,
    title: &str,
    poll_cancellation: CancellationHook,
) -> Result<Workbook, XlsxError> {
    let convert_error = |error| XlsxError::IoError(io::Error::other::<Error>(error));
    let summary = analysis.build_bounded_summary(CHART_GROUP_COUNT).map_err(convert_error)?;
    let group_columns = analysis.get_group_columns();
    let is_large = analysis.get_review_count() > MAX_MEMORY_REVIEW_COUNT;
    let formats = Formats::new();
    let mut workbook = Workbook::new();
    workbook.set_zip_compression_level(COMPRESSION_LEVEL);
    workbook.use_zip_large_file(analysis.get_review_count() > MAX_ZIP32_REVIEW_COUNT);
    // A fixed creation time makes the file reproducible.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    workbook.push_worksheet(build_overview_sheet(&summary, title, &formats)?);

    let mut groups = TableWriter::new("Groups", &formats, is_large);
    let mut trends = TableWriter::new("Trends", &formats, false);
    let mut aspects = TableWriter::new("Aspects", &formats, is_large);
    let mut findings = TableWriter::new("Distinctive", &formats, is_large);
    let mut reviews = TableWriter::new("Reviews", &formats, is_large);
    let mut write_aspects = |workbook: &mut Workbook, scope: &str, group: &Group| {
        group.aspects.iter().try_for_each(|aspect| {
            let mut row = Row::default();
            row.push_text("name", &group.name).push_text("scope", scope);
            aspects.write_row(workbook, &build_aspect_row(row, aspect))
        })
    };
    write_aspects(&mut workbook, "file", &summary.overall)?;
    for group in analysis.iter_groups() {
        check_cancellation(poll_cancellation)?;
        let group = group.map_err(convert_error)?;
        let mut row = Row::default();
        row.push_group_values(group_columns, &group.values);
        groups.write_row(&mut workbook, &build_figure_row(row, &summary, &group))?;
        write_aspects(&mut workbook, "group", &group)?;
    }
    for period in &summary.periods {
        let mut row = Row::default();
        row.push_text("period", &period.name);
        trends.write_row(&mut workbook, &build_figure_row(row, &summary, period))?;
        write_aspects(&mut workbook, "period", period)?;
    }
    for finding in analysis.iter_findings() {
        findings.write_row(&mut workbook, &build_finding_row(&finding))?;
    }
    for review in analysis.iter_reviews() {
        check_cancellation(poll_cancellation)?;
        reviews.write_row(
            &mut workbook,
            &build_review_row(&summary, group_columns, review.map_err(convert_error)?),
        )?;
    }
    [groups, trends, aspects, findings, reviews]
        .into_iter()
        .try_for_each(|table| table.finish(&mut workbook))?;
    Ok(workbook)
}
