//! The files of the page, and the API's description. All are part of the binary.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use crate::error::{ApiError, Result};

/// The page may contact only this server, run no inline code, and not be framed.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! include_assets {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const ASSETS: &[(&str, &str)] = include_assets![
    "api.js",
    "charts.css",
    "columns.js",
    "downloads.js",
    "file.js",
    "filters.js",
    "format.js",
    "groups.js",
    "icon.svg",
    "key.js",
    "layout.css",
    "lit-html.js",
    "main.js",
    "marks.js",
    "navigation.js",
    "overview.js",
    "review.js",
    "reviews.js",
    "session.js",
    "state.js",
    "table.js",
    "tables.css",
    "theme.css",
    "trend.js",
    "widgets.js",
];

pub(super) async fn get_page() -> impl IntoResponse {
    create_response("text/html; charset=utf-8", include_str!("../../page/index.html"))
}

pub(super) async fn get_openapi_document() -> impl IntoResponse {
    create_response("application/json", include_str!("../../openapi.json"))
}

pub(super) async fn get_asset(Path(name): Path<String>) -> Result<impl IntoResponse> {
    let (_, content) = ASSETS.iter().find(|(own_name, _)| *own_name == name).ok_or(ApiError::NotFound)?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(create_response(media_type, content))
}

fn create_response(media_type: &'static str, content: &'static str) -> impl IntoResponse {
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, content)
}
