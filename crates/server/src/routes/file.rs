//! A file as the body of a request, read as the command line reads it. Nothing is kept between requests.

use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{RawQuery, State};
use axum::http::header;
use axum::response::IntoResponse;
use reelsense::Model;
use reelsense::data::{Counts, Destination, Format, Output, Reader, ScoreColumns};

use crate::app::{App, Dispatch, require_text_scores};
use crate::buffer::Buffer;
use crate::cancellation::CancellationToken;
use crate::error::{ApiError, JSON_CONTENT_TYPE, Result};
use crate::json;
use crate::upload::{FileQuery, FileSize, Upload};

/// A group takes a few kilobytes of the response, which is held in memory.
const MAX_GROUP_COUNT: usize = 50_000;

pub(super) const CSV_MEDIA_TYPE: &str = "text/csv; charset=utf-8";
pub(super) const XLSX_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// `POST /file/count`: the file's columns, and how many rows get each label.
pub(super) async fn handle_count(
    State(app): State<Arc<App>>,
    query: RawQuery,
    body: Body,
) -> Result<impl IntoResponse> {
    let upload = FileQuery::parse(query)?.into_upload()?;
    let response = process_upload(app, upload, body, |app, model, reader, token| {
        require_text_scores(model)?;
        let columns: Vec<_> = reader.columns().iter().map(|column| column.name.clone()).collect();
        let destination = Destination::Writer(&mut io::sink());
        let output = Output { destination, format: Some(Format::Csv), ..Output::default() };
        let counts = write_scored(app, model, reader, output, token)?;
        let labels = model.labels().iter().zip(counts.labels);
        let labels: Vec<_> =
            labels.map(|(label, count)| serde_json::json!({ "label": label, "count": count })).collect();
        json::serialize(&serde_json::json!({
            "columns": columns, "count": counts.rows, "declined": counts.declined, "labels": labels,
        }))
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}

/// `POST /file/summarize`: what `reelsense summarize --json` prints.
pub(super) async fn handle_summarize(
    State(app): State<Arc<App>>,
    query: RawQuery,
    body: Body,
) -> Result<impl IntoResponse> {
    let mut query = FileQuery::parse(query)?;
    let options = query.take_summary_options()?;
    let mut upload = query.into_upload()?;
    upload.options = options.reserve_columns(upload.options);
    let response = process_upload(app, upload, body, move |app, model, reader, token| {
        let analysis = model.analyze_with_hook(reader, &options, &|_| token.get_control_flow())?;
        let summary = analysis.build_bounded_summary(MAX_GROUP_COUNT)?;
        app.metrics.count_texts(summary.overall.count as u64, summary.overall.declined as u64);
        if summary.group_count > MAX_GROUP_COUNT {
            let cause = format!(
                "there are {} groups, and this server's limit is {MAX_GROUP_COUNT}",
                summary.group_count
            );
            return Err(ApiError::TooLarge(format!("{cause}; use the command `reelsense summarize`")));
        }
        json::serialize(&summary)
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}

/// `POST /file/score`: what `reelsense predict -i` writes.
pub(super) async fn handle_score(
    State(app): State<Arc<App>>,
    query: RawQuery,
    body: Body,
) -> Result<impl IntoResponse> {
    let mut query = FileQuery::parse(query)?;
    let (format, media_type) = match query.format.take().as_deref() {
        None | Some("csv") => (Format::Csv, CSV_MEDIA_TYPE),
        Some("xlsx") => (Format::Xlsx, XLSX_MEDIA_TYPE),
        Some("jsonl") => (Format::Jsonl, "application/jsonl"),
        Some(_) => return Err(ApiError::Invalid("format must be jsonl, csv or xlsx".into())),
    };
    let aspects = query.aspects.take().unwrap_or_default();
    let explain = query.explain.take().unwrap_or_default();
    let scores =
        ScoreColumns { top_k: query.top_k.take(), has_all_scores: query.scores.take().unwrap_or_default() };
    let response = process_upload(app, query.into_upload()?, body, move |app, model, reader, token| {
        if explain || scores != ScoreColumns::default() {
            require_text_scores(model)?;
        }
        let mut scored = Buffer::new();
        let destination = Destination::Writer(&mut scored);
        let output =
            Output { destination, format: Some(format), aspects, explain, scores, ..Output::default() };
        write_scored(app, model, reader, output, token)?;
        Ok(scored)
    });
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, "attachment")], response.await?))
}

pub(super) fn write_scored(
    app: &App,
    model: &Model,
    reader: Reader,
    output: Output,
    token: &CancellationToken,
) -> Result<Counts> {
    Ok(model.score_rows_with_hook(reader, output, |predictions| {
        token.unwind_if_cancelled();
        app.count_predictions(predictions);
    })?)
}

/// Reads `body`, checks it against the limits, and passes the selected model and the rows to `work` on the worker pool.
async fn process_upload(
    app: Arc<App>,
    upload: Upload,
    body: Body,
    work: impl FnOnce(&App, &Model, Reader, &CancellationToken) -> Result<Buffer> + Send + 'static,
) -> Result<Body> {
    let limit = app.limits.file_bytes;
    app.handle_request(body, limit, Dispatch::AlwaysPool, move |app, file, token| {
        let model = app.select_heads(&upload.heads)?;
        let file = Arc::new(file);
        let mut reader = upload.open_reader(&file)?;
        let mut size = FileSize::default();
        while let Some(batch) = reader.next_batch()? {
            token.unwind_if_cancelled();
            size.add_batch(&batch, reader.name(), &app.limits)?;
        }
        drop(reader);
        let reader = upload.open_reader(&file)?;
        // The reader is then the only owner, so the file is freed as soon as it has been read.
        drop(file);
        work(app, &model, reader, token)
    })
    .await
}
