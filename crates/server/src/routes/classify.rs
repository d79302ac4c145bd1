//! Texts in JSON, in the shapes of Hugging Face's Inference API and of text-embeddings-inference.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use reelsense::{HeadConfig, Model, Prediction, Task};
use serde::{Deserialize, Serialize};

use super::texts::{check_sizes, handle_json_request, predict_texts};
use crate::app::{App, require_text_scores};
use crate::cancellation::CancellationToken;
use crate::error::{ApiError, Result};
use crate::json::{self, Inputs, Object};

#[derive(Deserialize)]
struct PipelineRequest<'a> {
    #[serde(borrow)]
    inputs: Inputs<'a>,
    parameters: Option<Object<Parameters>>,
}

#[derive(Default, Deserialize)]
struct Parameters {
    head: Option<String>,
    top_k: Option<NonZeroUsize>,
    function_to_apply: Option<ScoreFunction>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ScoreFunction {
    Softmax,
    Sigmoid,
    None,
}

#[derive(Deserialize)]
struct PredictRequest<'a> {
    #[serde(borrow)]
    inputs: Inputs<'a>,
    head: Option<String>,
    #[serde(default)]
    raw_scores: bool,
}

#[derive(Deserialize)]
struct ExplainRequest {
    inputs: String,
    head: Option<String>,
}

/// One label's score or, as the only entry of a declined text, the reason.
#[derive(Serialize)]
struct LabelScore<'a> {
    label: Option<&'a str>,
    score: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

/// `POST /`: a list for each text, even for one.
pub(super) async fn handle_pipeline(State(app): State<Arc<App>>, body: Body) -> Result<impl IntoResponse> {
    handle_json_request(app, body, |app, bytes, token| {
        let PipelineRequest { inputs, parameters } = json::parse(bytes.as_ref())?;
        let parameters = parameters.map(|Object(parameters)| parameters).unwrap_or_default();
        let model = app.select_heads(parameters.head.as_slice())?;
        json::serialize(&classify(app, &model, inputs.texts(), &parameters, token)?)
    })
    .await
}

/// `POST /predict`: one list for one text, and a list of them for a batch.
pub(super) async fn handle_predict(State(app): State<Arc<App>>, body: Body) -> Result<impl IntoResponse> {
    handle_json_request(app, body, |app, bytes, token| {
        let PredictRequest { inputs, head, raw_scores } = json::parse(bytes.as_ref())?;
        let parameters =
            Parameters { head, top_k: None, function_to_apply: raw_scores.then_some(ScoreFunction::None) };
        let model = app.select_heads(parameters.head.as_slice())?;
        match &inputs {
            Inputs::Batch(texts) => json::serialize(&classify(app, &model, texts, &parameters, token)?),
            // To text-embeddings-inference, a flat list is a pair of texts with one result.
            Inputs::List(texts) if texts.len() > 1 => Err(ApiError::Invalid(json::TEXT_PAIR_MESSAGE.into())),
            _ => json::serialize(&classify(app, &model, inputs.texts(), &parameters, token)?[0]),
        }
    })
    .await
}

/// `POST /explain`: what `reelsense explain --json` prints.
pub(super) async fn handle_explain(State(app): State<Arc<App>>, body: Body) -> Result<impl IntoResponse> {
    handle_json_request(app, body, |app, bytes, _| {
        let ExplainRequest { inputs, head } = json::parse(bytes.as_ref())?;
        check_sizes(&[&inputs], &app.limits)?;
        let model = app.select_heads(head.as_slice())?;
        require_text_scores(&model)?;
        let explanation = model.explain(&inputs);
        app.metrics.count_texts(1, explanation.reason.is_some().into());
        json::serialize(&explanation)
    })
    .await
}

fn classify<'a>(
    app: &App,
    model: &'a Model,
    texts: &[Cow<str>],
    parameters: &Parameters,
    token: &CancellationToken,
) -> Result<Vec<Vec<LabelScore<'a>>>> {
    require_text_scores(model)?;
    let predictions = predict_texts(app, model, texts, token)?;
    Ok(predictions.iter().map(|prediction| rank_labels(model.head(), prediction, parameters)).collect())
}

/// The labels in descending order of score.
fn rank_labels<'a>(
    head: &'a HeadConfig,
    prediction: &Prediction,
    parameters: &Parameters,
) -> Vec<LabelScore<'a>> {
    let compute_log = |probability: f32| probability.max(f32::MIN_POSITIVE).ln();
    let transform = |probability: f32| match parameters.function_to_apply {
        Some(ScoreFunction::None) if head.task == Task::MultiLabel => {
            compute_log(probability) - compute_log(1.0 - probability)
        }
        // A softmax's logits are defined up to a constant, and log-probabilities are one valid choice.
        Some(ScoreFunction::None) => compute_log(probability),
        // A sigmoid needs a logit with no free constant: the label's log-odds against all other labels,
        // ln(p / (1 - p)). Its sigmoid is p.
        Some(ScoreFunction::Softmax | ScoreFunction::Sigmoid) | None => probability,
    };
    if prediction.reason.is_some() {
        return vec![LabelScore {
            label: None,
            score: prediction.confidence.map(transform),
            reason: prediction.reason,
        }];
    }
    let scores = &prediction.scores;
    let mut order: Vec<usize> = (0..scores.len()).collect();
    // The sort is stable, so the predicted label is first among equal scores.
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order.truncate(parameters.top_k.map_or(usize::MAX, NonZeroUsize::get));
    let create_entry = |index: usize| LabelScore {
        label: Some(&head.labels[index]),
        score: Some(transform(scores[index])),
        reason: None,
    };
    order.into_iter().map(create_entry).collect()
}
