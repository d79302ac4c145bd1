//! The terms that texts give an opinion on.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use reelsense::Prediction;
use reelsense::data::NamedSpan;
use serde::{Deserialize, Serialize};

use super::texts::{handle_json_request, predict_texts};
use crate::app::App;
use crate::error::{ApiError, Result};
use crate::json::{self, Inputs};

#[derive(Deserialize)]
struct AspectsRequest<'a> {
    #[serde(borrow)]
    inputs: Inputs<'a>,
    head: Option<String>,
}

/// One text's aspects, or the reason that it was declined.
#[derive(Serialize)]
struct TextAspects<'a> {
    aspects: Option<Vec<NamedSpan<'a>>>,
    reason: Option<&'a str>,
}

impl<'a> TextAspects<'a> {
    fn new(prediction: &Prediction, text: &'a str, labels: &'a [String]) -> Self {
        let spans = prediction.spans.as_ref();
        let aspects =
            spans.map(|spans| spans.iter().map(|span| NamedSpan::new(span, text, labels)).collect());
        Self { aspects, reason: prediction.reason }
    }
}

/// `POST /aspects`: one result for a string, and a list of them for a list.
pub(super) async fn handle_aspects(State(app): State<Arc<App>>, body: Body) -> Result<impl IntoResponse> {
    handle_json_request(app, body, |app, bytes, token| {
        let AspectsRequest { inputs, head } = json::parse(bytes.as_ref())?;
        let model = app.select_heads(head.as_slice())?;
        let tagger = match head {
            _ if model.head().task.is_per_token() => model.into_owned(),
            Some(head) => {
                return Err(ApiError::Invalid(format!("head {head:?} tags no tokens: use /predict")));
            }
            None => model.get_aspect_tagger(),
        };
        let predictions = predict_texts(app, &tagger, inputs.texts(), token)?;
        let rows = predictions.iter().zip(inputs.texts());
        let results: Vec<_> =
            rows.map(|(prediction, text)| TextAspects::new(prediction, text, tagger.labels())).collect();
        if matches!(inputs, Inputs::Text(_)) {
            json::serialize(&results[0])
        } else {
            json::serialize(&results)
        }
    })
    .await
}
