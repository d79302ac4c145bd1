//! The route table and the middleware of every request.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::{aspects, assets, classify, downloads, explore, file, review, session, status};
use crate::access;
use crate::app::App;
use crate::error::{ApiError, Result};

/// The routes that need no API key. None of them exposes the model.
const PUBLIC_ROUTES: [&str; 4] = ["/", "/page/{name}", "/health", "/openapi.json"];

pub(crate) fn create_router(app: Arc<App>) -> Router {
    Router::new()
        .route("/", get(assets::get_page).post(classify::handle_pipeline))
        .route("/predict", post(classify::handle_predict))
        .route("/explain", post(classify::handle_explain))
        .route("/aspects", post(aspects::handle_aspects))
        .route("/review", post(review::handle_review))
        .route("/file/count", post(file::handle_count))
        .route("/file/summarize", post(file::handle_summarize))
        .route("/file/score", post(file::handle_score))
        .route("/sessions", post(session::handle_create))
        .route("/sessions/{id}", get(session::get_progress).delete(session::handle_delete))
        .route("/sessions/{id}/analysis", post(session::handle_analysis))
        .route("/sessions/{id}/overview", post(explore::handle_overview))
        .route("/sessions/{id}/reviews", post(explore::handle_reviews))
        .route("/sessions/{id}/groups", post(explore::handle_groups))
        .route("/sessions/{id}/download/{file}", post(downloads::handle_download))
        .route("/health", get(status::get_health))
        .route("/info", get(status::get_info))
        .route("/metrics", get(status::get_metrics))
        .route("/openapi.json", get(assets::get_openapi_document))
        .route("/page/{name}", get(assets::get_asset))
        .method_not_allowed_fallback(async || ApiError::Method)
        .fallback(async || ApiError::NotFound)
        .layer(from_fn_with_state(app.clone(), authorize_and_record))
        .with_state(app)
}

async fn authorize_and_record(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let start_time = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let mut response = match check_request(&app, route, &request) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    app.metrics.count_request(route, response.status(), start_time.elapsed());
    response
}

fn check_request(app: &App, route: &str, request: &Request) -> Result<()> {
    app.access_control.check_host(request.headers())?;
    access::check_origin(request.method(), request.headers())?;
    if request.method().is_safe() && PUBLIC_ROUTES.contains(&route) {
        return Ok(());
    }
    app.access_control.check_key(request.headers())?;
    reject_multipart(request)
}

/// The reader would parse multipart boundaries as rows.
fn reject_multipart(request: &Request) -> Result<()> {
    let media_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    if media_type.is_some_and(|value| value.starts_with("multipart/") && value.contains("boundary=")) {
        let cause = "send the content itself as the body, not a form: with curl, use --data-binary @FILE";
        return Err(ApiError::Invalid(cause.into()));
    }
    Ok(())
}
