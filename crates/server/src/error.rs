//! An error response. Its JSON has the two fields that text-embeddings-inference uses.

use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use reelsense::data::DataError;

pub(crate) const JSON_CONTENT_TYPE: [(HeaderName, HeaderValue); 1] =
    [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))];

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ApiError {
    #[error("{0}")]
    Malformed(String),
    #[error("this server needs its API key, in the header `Authorization: Bearer KEY`")]
    Unauthorized,
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("there is nothing at this path; /openapi.json lists the paths")]
    NotFound,
    #[error("there is no such session: it was deleted or has expired")]
    UnknownSession,
    #[error("this path does not take that method; see the Allow header")]
    Method,
    #[error("the request arrived too slowly")]
    Timeout,
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{message}")]
    AmbiguousText { message: String, columns: Vec<String> },
    #[error("the server is at its limit of {0}; try again shortly")]
    Overloaded(&'static str),
    #[error("the server failed on this request")]
    Internal,
}

impl ApiError {
    fn get_status_and_type(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Malformed(_) => (StatusCode::BAD_REQUEST, "malformed"),
            Self::Unauthorized => (StatusCode::UNAUTHORIZED, "unauthorized"),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, "forbidden"),
            Self::NotFound | Self::UnknownSession => (StatusCode::NOT_FOUND, "not_found"),
            Self::Method => (StatusCode::METHOD_NOT_ALLOWED, "method"),
            Self::Timeout => (StatusCode::REQUEST_TIMEOUT, "timeout"),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::Invalid(_) | Self::AmbiguousText { .. } => (StatusCode::UNPROCESSABLE_ENTITY, "validation"),
            Self::Overloaded(_) => (StatusCode::TOO_MANY_REQUESTS, "overloaded"),
            Self::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        }
    }

    pub fn to_json(&self) -> String {
        let mut body =
            serde_json::json!({ "error": self.to_string(), "error_type": self.get_status_and_type().1 });
        if let Self::AmbiguousText { columns, .. } = self {
            body["columns"] = columns.as_slice().into();
        }
        body.to_string()
    }
}

impl From<DataError> for ApiError {
    fn from(error: DataError) -> Self {
        // Each setting is a query parameter of the same name. The page finds them by their backquotes.
        Self::Invalid(error.render(|remedy| format!("`{remedy}`")))
    }
}

impl From<reelsense::Error> for ApiError {
    fn from(error: reelsense::Error) -> Self {
        match error {
            reelsense::Error::Data(error) => error.into(),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let extra_header = match self {
            Self::Unauthorized => Some([(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))]),
            Self::Timeout => Some([(header::CONNECTION, HeaderValue::from_static("close"))]),
            Self::Overloaded(_) => Some([(header::RETRY_AFTER, HeaderValue::from_static("1"))]),
            _ => None,
        };
        (self.get_status_and_type().0, extra_header, JSON_CONTENT_TYPE, self.to_json()).into_response()
    }
}
