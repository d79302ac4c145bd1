//! Shapes and scores.

use reelsense::Model;
use serde_json::{Value, json};

use crate::client::{NEGATIVE_TEXT, POSITIVE_TEXT, TestServer, round_trip_json};

/// Returns the library's prediction in the API's shape.
fn predict_expected(text: &str) -> Value {
    let model = Model::builtin();
    let mut scores: Vec<_> = model.labels().iter().zip(model.predict(&[text]).remove(0).scores).collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    scores.iter().map(|(label, score)| json!({ "label": label, "score": round_trip_json(score) })).collect()
}

#[test]
fn response_shape_follows_input_shape() {
    let server = TestServer::new();
    let good = predict_expected(POSITIVE_TEXT);
    let bad = predict_expected(NEGATIVE_TEXT);
    assert_eq!([&good[0]["label"], &bad[0]["label"]], ["positive", "negative"]);
    for (path, inputs, response_body) in [
        ("/", json!(POSITIVE_TEXT), json!([good])),
        ("/", json!([POSITIVE_TEXT, NEGATIVE_TEXT]), json!([good, bad])),
        ("/", json!([[POSITIVE_TEXT], [NEGATIVE_TEXT]]), json!([good, bad])),
        ("/", json!([]), json!([])),
        ("/predict", json!(POSITIVE_TEXT), json!(good)),
        ("/predict", json!([POSITIVE_TEXT]), json!(good)),
        ("/predict", json!([[POSITIVE_TEXT]]), json!([good])),
        ("/predict", json!([[POSITIVE_TEXT], [NEGATIVE_TEXT]]), json!([good, bad])),
        ("/predict", json!([]), json!([])),
    ] {
        assert_eq!(
            server.post(path, json!({ "inputs": inputs, "truncate": true })).json(),
            response_body,
            "{inputs}"
        );
    }
}

#[test]
fn text_pairs_are_rejected() {
    let server = TestServer::new();
    for (path, inputs) in [
        ("/predict", json!([POSITIVE_TEXT, NEGATIVE_TEXT])),
        ("/predict", json!([POSITIVE_TEXT, NEGATIVE_TEXT, POSITIVE_TEXT])),
        ("/predict", json!([[POSITIVE_TEXT], [POSITIVE_TEXT, NEGATIVE_TEXT]])),
        ("/", json!([[POSITIVE_TEXT, NEGATIVE_TEXT]])),
    ] {
        server.post(path, json!({ "inputs": inputs })).assert_error(422, r#"[["first"], ["second"]]"#);
    }
    server
        .post("/explain", json!({ "inputs": [POSITIVE_TEXT, NEGATIVE_TEXT] }))
        .assert_error(422, "expected a string");
    server.post("/predict", r#"{"inputs": "good", "inputs": "bad"}"#).assert_error(422, "duplicate");
}

#[test]
fn a_large_batch_keeps_its_order_and_its_declined_texts() {
    let quoted = "\"Superb\",\n they said \\ and it’s a great film 👍";
    let texts = [POSITIVE_TEXT, "", NEGATIVE_TEXT, quoted];
    let reason = Model::builtin().predict(&[""])[0].reason.unwrap();
    let declined = json!([{ "label": null, "score": null, "reason": reason }]);
    let results = [
        predict_expected(POSITIVE_TEXT),
        declined,
        predict_expected(NEGATIVE_TEXT),
        predict_expected(quoted),
    ];
    let inputs: Vec<_> = texts.iter().cycle().take(1000).map(|text| [text]).collect();
    let response_body = TestServer::new().post("/predict", json!({ "inputs": inputs })).json();
    assert_eq!(response_body, results.into_iter().cycle().take(1000).collect::<Value>());
}

#[test]
fn top_k_and_score_functions_are_applied() {
    let server = TestServer::new();
    let post_with =
        |parameters| server.post("/", json!({ "inputs": NEGATIVE_TEXT, "parameters": parameters }));
    assert_eq!(post_with(json!({ "top_k": 1 })).json(), json!([[predict_expected(NEGATIVE_TEXT)[0]]]));
    assert_eq!(
        post_with(json!({ "top_k": 9, "function_to_apply": "softmax" })).json(),
        json!([predict_expected(NEGATIVE_TEXT)])
    );
    post_with(json!({ "top_k": 0 })).assert_error(422, "nonzero");
    for function in [json!("sigmoid"), Value::Null] {
        assert_eq!(
            post_with(json!({ "function_to_apply": function })).json(),
            json!([predict_expected(NEGATIVE_TEXT)])
        );
    }
    post_with(json!({ "function_to_apply": "tanh" })).assert_error(422, "softmax");

    let raw = server.post("/predict", json!({ "inputs": NEGATIVE_TEXT, "raw_scores": true })).json();
    assert_eq!(post_with(json!({ "function_to_apply": "none" })).json()[0], raw);
    for rank in 0..2 {
        let score = |list: &Value| list[rank]["score"].as_f64().unwrap();
        assert!((score(&raw).exp() - score(&predict_expected(NEGATIVE_TEXT))).abs() < 1e-6);
    }
}

#[test]
fn explanations_match_the_library() {
    let server = TestServer::new();
    for text in [POSITIVE_TEXT, "", &NEGATIVE_TEXT.repeat(400)] {
        let response_body = server.post("/explain", json!({ "inputs": text })).json();
        assert_eq!(response_body, round_trip_json(&Model::builtin().explain(text)));
    }
}

#[test]
fn invalid_requests_get_status_and_cause() {
    let server = TestServer::new();
    let deep = format!(r#"{{"inputs": {}"#, "[".repeat(100_000));
    for (body, status, expected_message) in [
        (&b""[..], 400, "not JSON"),
        (b"inputs=good", 400, "not JSON"),
        (br#"{"inputs": "good"} {"inputs": "bad"}"#, 400, "trailing"),
        (b"{\"inputs\": \"caf\xe9\"}", 400, "UTF-8"),
        (br#"{"inputs": "\ud800"}"#, 400, "not JSON"),
        (deep.as_bytes(), 400, "recursion"),
        (br#"{"text": "good"}"#, 422, "missing field `inputs`"),
        (br#"["good"]"#, 422, "a JSON object"),
        (br#"{"inputs": [["good"], [null]]}"#, 422, "expected a text"),
        (br#"{"inputs": [["good"], "bad"]}"#, 422, "list of one text"),
        (br#"{"inputs": [[]]}"#, 422, "list of one text"),
    ] {
        server.request("POST /predict", &[], body).assert_error(status, expected_message);
    }
    server.get("/nowhere").assert_error(404, "/openapi.json");
    let response = server.get("/predict");
    response.assert_error(405, "method");
    assert_eq!(response.headers["allow"], "POST");
    assert_eq!(
        server.post("/predict", format!("\u{feff}{}", json!({ "inputs": POSITIVE_TEXT }))).json(),
        predict_expected(POSITIVE_TEXT)
    );
}

#[test]
fn status_routes_report_health_info_and_metrics() {
    let server = TestServer::new();
    assert_eq!(server.get("/health").json()["status"], "ok");
    let info = server.get("/info").json();
    assert_eq!(info["labels"], json!(Model::builtin().labels()));
    assert_eq!(info["model"], round_trip_json(&Model::builtin().info()));

    server.post("/", json!({ "inputs": [POSITIVE_TEXT, NEGATIVE_TEXT, ""] })).json();
    server.get("/private-words?and=more");
    let metrics = server.get("/metrics");
    for line in [
        r#"reelsense_requests_total{route="/",status="200"} 1"#,
        r#"reelsense_requests_total{route="other",status="404"} 1"#,
        r#"reelsense_request_duration_seconds_count{route="/"} 1"#,
        "reelsense_texts_total 3",
        "reelsense_declined_texts_total 1",
    ] {
        assert!(metrics.text().lines().any(|actual| actual == line), "{line} is not in {}", metrics.text());
    }
    assert!(!metrics.text().contains("private"));
}
