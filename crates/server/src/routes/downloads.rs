//! The files that a session's page offers.

use std::io::Write;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use reelsense::data::{Destination, Format, Output};
use reelsense::report::{MAX_REPORT_GROUP_COUNT, render_summary};
use reelsense::summarize::{ReviewFilter, write_workbook};

use super::explore::{Query, handle_query};
use super::file::{CSV_MEDIA_TYPE, XLSX_MEDIA_TYPE, write_scored};
use crate::app::App;
use crate::buffer::Buffer;
use crate::error::{ApiError, Result};

#[derive(Clone, Copy)]
enum Download {
    ScoredRows(Format),
    Workbook,
    Report,
}

/// `POST /sessions/{id}/download/{file}`
pub(super) async fn handle_download(
    State(app): State<Arc<App>>,
    Path((id, file_name)): Path<(String, String)>,
    body: Body,
) -> Result<impl IntoResponse> {
    let (download, media_type) = match file_name.as_str() {
        "scored.csv" => (Download::ScoredRows(Format::Csv), CSV_MEDIA_TYPE),
        "scored.xlsx" => (Download::ScoredRows(Format::Xlsx), XLSX_MEDIA_TYPE),
        "summary.xlsx" => (Download::Workbook, XLSX_MEDIA_TYPE),
        "report.html" => (Download::Report, "text/html; charset=utf-8"),
        _ => return Err(ApiError::NotFound),
    };
    let response = handle_query(app, &id, body, move |app, session, result, query: Query, token| {
        let title = format_title(&result.upload.name, &query.filter);
        let mut content = Buffer::new();
        match download {
            Download::ScoredRows(_) if query.filter != ReviewFilter::default() => {
                return Err(ApiError::Invalid(
                    "scored rows are of the whole file, and take no filter".into(),
                ));
            }
            Download::ScoredRows(format) => {
                let model = app.select_heads(&result.upload.heads)?.with_summary_heads();
                let destination = Destination::Writer(&mut content);
                // Without a byte-order mark, Excel reads a CSV file in the system's legacy encoding.
                let output = Output { destination, format: Some(format), bom: true, ..Output::default() };
                write_scored(app, &model, result.upload.open_reader(&session.file)?, output, token)?;
            }
            Download::Workbook => {
                let selection = result.select_reviews(&query.filter)?;
                write_workbook(&selection, &title, &mut content, &|| token.get_control_flow())
                    .map_err(|cause| ApiError::Invalid(format!("cannot write the workbook: {cause}")))?;
            }
            Download::Report => {
                // The report's size is bounded, so a check between its stages suffices.
                let selection = result.select_reviews(&query.filter)?;
                token.unwind_if_cancelled();
                let summary = selection.build_bounded_summary(MAX_REPORT_GROUP_COUNT)?;
                token.unwind_if_cancelled();
                let report = render_summary(&title, &summary).map_err(|_| ApiError::Internal)?;
                content.write_all(report.as_bytes()).map_err(|_| ApiError::Internal)?;
            }
        }
        Ok(content)
    });
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, "attachment")], response.await?))
}

/// Names the filter, so that the summary of a selection is not taken for that of the whole file.
fn format_title(file_name: &str, filter: &ReviewFilter) -> String {
    match *filter == ReviewFilter::default() {
        true => format!("Summary of {file_name}"),
        false => format!("Summary of {file_name} ({filter})"),
    }
}
