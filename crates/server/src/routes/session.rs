//! The life cycle of a session: upload, analysis with progress, and deletion.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use reelsense::data::{DataError, Reader, Setting};
use reelsense::summarize::{ColumnRole, ReviewFilter, SummaryOptions, detect_columns, format_column_key};
use serde_json::{Value, json};

use crate::app::{App, Dispatch};
use crate::cancellation::CancellationToken;
use crate::capacity::WORKING_COPY_COUNT;
use crate::error::{ApiError, JSON_CONTENT_TYPE, Result};
use crate::json;
use crate::sessions::{AnalyzedFile, Session};
use crate::upload::{FileQuery, FileSize, Upload};

/// An analysis keeps at most this much text in memory, and the rest in a temporary file.
const MAX_RESIDENT_TEXT_BYTES: usize = 64 << 20;
/// An estimate of a row's results and indices, without its mentions and phrases.
const RESULT_BYTES_PER_ROW: usize = 120;

/// `POST /sessions`: stores the body, which is a file.
pub(super) async fn handle_create(State(app): State<Arc<App>>, body: Body) -> Result<impl IntoResponse> {
    let (file, permit) = app.capacity.read_body(body, app.limits.file_bytes).await?;
    let id = app.sessions.create_session(file, permit.memory)?;
    Ok((JSON_CONTENT_TYPE, json!({ "id": id }).to_string()))
}

/// `GET /sessions/{id}`: the progress of the latest analysis. Like any request, it keeps the session alive.
pub(super) async fn get_progress(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse> {
    let progress = app.sessions.renew_session(&id)?.get_progress();
    Ok((JSON_CONTENT_TYPE, [(header::CACHE_CONTROL, "no-store")], json!(progress).to_string()))
}

/// `DELETE /sessions/{id}`
pub(super) async fn handle_delete(State(app): State<Arc<App>>, Path(id): Path<String>) -> Result<StatusCode> {
    app.sessions.delete_session(&id).map(|()| StatusCode::NO_CONTENT)
}

/// `POST /sessions/{id}/analysis`: analyzes the file, and describes its columns.
pub(super) async fn handle_analysis(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    query: RawQuery,
    body: Body,
) -> Result<impl IntoResponse> {
    let session = app.sessions.renew_session(&id)?;
    let mut query = FileQuery::parse(query)?;
    let job = AnalysisJob {
        options: query.take_summary_options()?,
        detected_roles: std::mem::take(&mut query.detect),
        upload: query.into_upload()?,
        revision: session.start_revision(),
        session,
    };
    let limit = app.limits.body_bytes;
    let response = app.handle_request(body, limit, Dispatch::AlwaysPool, move |app, _, token| {
        let description = job.run(app, token)?;
        // The client gets a full timeout for its first query. The session may have been deleted meanwhile.
        drop(app.sessions.renew_session(&id));
        json::serialize(&description)
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}

struct AnalysisJob {
    session: Arc<Session>,
    revision: u64,
    upload: Upload,
    options: SummaryOptions,
    detected_roles: Vec<ColumnRole>,
}

impl AnalysisJob {
    fn run(self, app: &App, token: &CancellationToken) -> Result<Value> {
        let Self { session, revision, upload, options, detected_roles } = self;
        let model = app.select_heads(&upload.heads)?;
        // The scores depend only on `upload`. Any others are released before new ones take memory.
        let reusable = session.get_result().ok().filter(|result| result.upload == upload);
        if reusable.is_none() {
            session.set_result(revision, None)?;
        }
        // Opening a workbook or a zip archive copies the file and unpacks it. Text formats are streamed.
        let opening_memory = app.capacity.acquire_memory(WORKING_COPY_COUNT * session.file.len())?;
        let reader = upload.open_reader(&session.file);
        let reader = reader.map_err(|error| add_column_choices(error, &upload, &session))?;
        let name = reader.name().to_owned();
        let columns = list_column_keys(&reader);
        let text_columns: Vec<_> = reader.text_columns().iter().map(|&index| &columns[index]).collect();
        let inferred = reader.inferred_columns();

        let mut size = FileSize::default();
        let detected = detect_columns(reader, options, &detected_roles, |batch| {
            token.unwind_if_cancelled();
            session.update_progress(revision, |progress| progress.read_rows += batch.len());
            size.add_batch(batch, &name, &app.limits)
        })?;
        if size.row_count == 0 {
            let is_empty = (*session.file).as_ref().trim_ascii().is_empty();
            let cause = if is_empty { "the file is empty" } else { "the file has no rows of reviews" };
            return Err(DataError::file(&name, cause).into());
        }

        let options = detected.to_valid_options();
        let reader = upload.open_reader(&session.file)?;
        drop(opening_memory);
        let _reader_memory = app.capacity.acquire_memory(session.file.len())?;
        let result = if let Some(reusable) = reusable {
            AnalyzedFile::new(
                upload,
                reusable.analysis.with_options(reader, &options)?,
                reusable.memory.clone(),
            )
        } else {
            let memory = app.capacity.acquire_memory(estimate_analysis_bytes(&size))?;
            session.update_progress(revision, |progress| progress.total_rows = Some(size.row_count));
            let analysis = model.analyze_with_hook(reader, &options, &|text_count| {
                session.update_progress(revision, |progress| {
                    progress.scored_rows = progress.scored_rows.max(text_count as usize);
                });
                token.get_control_flow()
            })?;
            let declined =
                analysis.filter_reviews(&ReviewFilter { declined: true, ..ReviewFilter::default() })?;
            app.metrics.count_texts(size.row_count as u64, declined.get_review_count() as u64);
            AnalyzedFile::new(upload, analysis, Arc::new(memory))
        };
        session.set_result(revision, Some(result))?;

        let describe_error = |(role, error): (ColumnRole, DataError)| json!({ "role": role, "error": ApiError::from(error).to_string() });
        Ok(json!({
            "count": size.row_count,
            "columns": columns,
            "text_column": text_columns,
            "by": detected.options.by,
            "date_column": detected.options.date_column,
            "rating_column": detected.options.rating_column,
            "unused_title_column": inferred.unused_title_column,
            "skipped_rows": inferred.skipped_row_count,
            "column_errors": Vec::from_iter(detected.errors.into_iter().map(describe_error)),
        }))
    }
}

/// Mentions and phrases take about half as many bytes as the texts.
fn estimate_analysis_bytes(size: &FileSize) -> usize {
    size.cell_bytes.min(MAX_RESIDENT_TEXT_BYTES) + size.cell_bytes / 2 + RESULT_BYTES_PER_ROW * size.row_count
}

fn list_column_keys(reader: &Reader) -> Vec<String> {
    (0..reader.columns().len()).map(|index| format_column_key(reader.columns(), index)).collect()
}

/// If `error` asks for a text column, adds the columns to choose from.
fn add_column_choices(error: DataError, upload: &Upload, session: &Session) -> ApiError {
    if error.remedies().iter().all(|remedy| remedy.setting != Setting::TextColumn) {
        return error.into();
    }
    let mut upload = upload.clone();
    upload.options.text_columns = vec!["1".into()];
    let columns =
        upload.open_reader(&session.file).map(|reader| list_column_keys(&reader)).unwrap_or_default();
    ApiError::AmbiguousText { message: ApiError::from(error).to_string(), columns }
}
