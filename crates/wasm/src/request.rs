//! A call from JavaScript.

use reelsense_core::{Model, Precision};
use serde::Deserialize;

use crate::response::{HeadPredictions, explain_text, serialize_result};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    Predict,
    Explain,
}

#[derive(Deserialize)]
#[serde(remote = "Precision", rename_all = "lowercase")]
enum PrecisionName {
    Auto,
    F32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    method: Method,
    heads: Vec<String>,
    min_confidence: f32,
    #[serde(with = "PrecisionName")]
    precision: Precision,
    texts: Vec<String>,
}

impl Request {
    /// Returns the JSON of a result that has an element for each text.
    pub fn run(&self, model: &Model) -> Vec<u8> {
        let model = match self.configure_model(model) {
            Ok(model) => model,
            Err(message) => return serialize_result(Err::<(), _>(message)),
        };
        let texts = self.texts.iter();
        match self.method {
            Method::Predict => {
                let predictions = model.predict_serial(&self.texts);
                let rows = texts.zip(&predictions);
                let rows = rows.map(|(text, prediction)| HeadPredictions { model: &model, text, prediction });
                serialize_result(Ok(rows.collect::<Vec<_>>()))
            }
            Method::Explain => {
                serialize_result(Ok(texts.map(|text| explain_text(&model, text)).collect::<Vec<_>>()))
            }
        }
    }

    fn configure_model(&self, model: &Model) -> Result<Model, String> {
        let model = model.with_heads(&self.heads).map_err(|error| error.to_string())?;
        let head = model.head();
        if matches!(self.method, Method::Explain) && head.task.is_per_token() {
            return Err(format!("head {:?} tags tokens, so it has no explanation: use predict", head.name));
        }
        Ok(model.with_min_confidence(self.min_confidence).with_precision(self.precision))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::{Value, json};

    use super::*;

    fn run_request(method: &str, heads: &[&str], text: &str) -> Value {
        let model = Model::from_shared_bytes(Arc::new(reelsense_sentiment_data::MODEL)).unwrap();
        let request = json!({"method": method, "heads": heads, "minConfidence": 0, "precision": "auto", "texts": [text]});
        serde_json::from_slice(&Request::deserialize(request).unwrap().run(&model)).unwrap()
    }

    #[test]
    fn each_selected_head_has_a_prediction() {
        let response = run_request("predict", &["stars", "polarity"], "Terrible. The worst hotel ever.");
        assert_eq!(response["Ok"][0]["stars"]["prediction"], "1");
        assert_eq!(response["Ok"][0]["polarity"]["prediction"], "negative");
    }

    #[test]
    fn explanations_have_utf16_offsets() {
        let word = &run_request("explain", &[], "😀 wonderful")["Ok"][0]["words"][1];
        assert_eq!(
            [&word["text"], &word["start"], &word["end"]],
            [&json!("wonderful"), &json!(3), &json!(12)]
        );
    }
}
