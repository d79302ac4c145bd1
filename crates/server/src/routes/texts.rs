//! What the routes for texts in JSON share: their dispatch, size limits and batch prediction.

use std::borrow::Cow;
use std::sync::Arc;

use axum::body::Body;
use axum::response::IntoResponse;
use rayon::prelude::*;
use reelsense::{Model, Prediction};

use crate::app::{App, Dispatch};
use crate::buffer::Buffer;
use crate::cancellation::CancellationToken;
use crate::capacity::MAX_INLINE_BYTES;
use crate::error::{ApiError, JSON_CONTENT_TYPE, Result};
use crate::settings::{Limits, format_size};

/// The text scored between two checks for cancellation: about two milliseconds of work.
const TASK_BYTES: usize = 128 << 10;

pub(super) async fn handle_json_request(
    app: Arc<App>,
    body: Body,
    work: fn(&App, Buffer, &CancellationToken) -> Result<Buffer>,
) -> Result<impl IntoResponse> {
    let limit = app.limits.body_bytes;
    Ok((JSON_CONTENT_TYPE, app.handle_request(body, limit, Dispatch::BySize, work).await?))
}

pub(super) fn check_sizes(texts: &[impl AsRef<str>], limits: &Limits) -> Result<()> {
    let cause = if texts.len() > limits.batch_texts {
        format!("the batch has {} texts, and the limit is {}", texts.len(), limits.batch_texts)
    } else if let Some(index) = texts.iter().position(|text| text.as_ref().len() > limits.text_bytes) {
        format!("text {} is larger than the limit of {}", index + 1, format_size(limits.text_bytes))
    } else {
        return Ok(());
    };
    Err(ApiError::TooLarge(cause))
}

/// Checks `texts` against the limits, scores them with `model` and counts them in the metrics.
pub(super) fn predict_texts(
    app: &App,
    model: &Model,
    texts: &[Cow<str>],
    token: &CancellationToken,
) -> Result<Vec<Prediction>> {
    check_sizes(texts, &app.limits)?;
    let predict = |texts: &[Cow<str>]| {
        token.unwind_if_cancelled();
        let predictions = model.predict_serial(texts);
        app.count_predictions(&predictions);
        predictions
    };
    // Small requests run on a connection thread, which must not block on a pool.
    let byte_count: usize = texts.iter().map(|text| text.len()).sum();
    if byte_count <= MAX_INLINE_BYTES {
        return Ok(predict(texts));
    }
    let task_text_count = texts.len().div_ceil(byte_count.div_ceil(TASK_BYTES));
    Ok(texts.par_chunks(task_text_count).with_max_len(1).flat_map_iter(predict).collect())
}
