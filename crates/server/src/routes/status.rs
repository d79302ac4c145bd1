//! Health, information and metrics.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use reelsense::Task;

use crate::app::App;
use crate::error::{ApiError, JSON_CONTENT_TYPE, Result};
use crate::settings::Limits;

pub(super) async fn get_health() -> impl IntoResponse {
    (JSON_CONTENT_TYPE, r#"{"status":"ok"}"#)
}

pub(super) async fn get_info(State(app): State<Arc<App>>) -> Result<impl IntoResponse> {
    #[derive(serde::Serialize)]
    struct Head<'a> {
        name: &'a str,
        task: Task,
        labels: &'a [String],
    }

    #[derive(serde::Serialize)]
    struct Info<'a> {
        version: &'a str,
        head: &'a str,
        labels: &'a [String],
        heads: Vec<Head<'a>>,
        limits: Limits,
        model: reelsense::Info,
    }

    let heads =
        app.model.heads().iter().map(|head| Head { name: &head.name, task: head.task, labels: &head.labels });
    let info = Info {
        version: env!("CARGO_PKG_VERSION"),
        head: &app.model.head().name,
        labels: app.model.labels(),
        heads: heads.collect(),
        limits: app.limits,
        model: app.model.info(),
    };
    Ok((JSON_CONTENT_TYPE, serde_json::to_vec(&info).map_err(|_| ApiError::Internal)?))
}

pub(super) async fn get_metrics(State(app): State<Arc<App>>) -> Result<impl IntoResponse> {
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, media_type)], app.metrics.render(&app.capacity, app.sessions.len())?))
}
