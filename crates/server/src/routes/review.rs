//! Everything that the page shows for one text.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use reelsense::Explanation;
use reelsense::summarize::{MemoryTable, ScoredReview, SummaryOptions};
use serde::{Deserialize, Serialize};

use super::texts::check_sizes;
use crate::app::{App, Dispatch, require_text_scores};
use crate::error::{JSON_CONTENT_TYPE, Result};
use crate::json;

#[derive(Deserialize)]
struct ReviewRequest {
    inputs: String,
}

#[derive(Serialize)]
struct ReviewResponse<'a> {
    review: ScoredReview<'a>,
    explanation: Explanation,
}

/// `POST /review`: the text as a row of a summary, and its explanation.
pub(super) async fn handle_review(State(app): State<Arc<App>>, body: Body) -> Result<impl IntoResponse> {
    let limit = app.limits.body_bytes;
    let response = app.handle_request(body, limit, Dispatch::AlwaysPool, |app, bytes, _| {
        let ReviewRequest { inputs } = json::parse(bytes.as_ref())?;
        check_sizes(&[&inputs], &app.limits)?;
        require_text_scores(&app.model)?;
        let table = MemoryTable { texts: vec![&inputs], columns: Vec::new() };
        let analysis = app.model.analyze(table, &SummaryOptions::default())?;
        let explanation = app.model.explain(&inputs);
        app.metrics.count_texts(1, explanation.reason.is_some().into());
        json::serialize(&ReviewResponse { review: analysis.read_review(0)?, explanation })
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}
