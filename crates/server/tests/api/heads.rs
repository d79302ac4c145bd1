//! Head selection, the four tasks, `no opinion` and aspects.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use reelsense::data::Dataset;
use reelsense::{Model, Recipe, Trainer};
use reelsense_server::Settings;
use serde_json::{Value, json};

use crate::client::{TestServer, round_trip_json};

const RECIPE: &str = r#"
    training = { rate = 0.02, batch = 16, epochs = 12 }
    heads = [
        { name = "side", no_opinion = { head = "mood", label = "neutral", threshold = 0.5 } },
        { name = "mood" },
        { name = "topics", task = "multi-label" },
        { name = "terms", task = "token-tags", inputs = ["tokens"] },
    ]
    [[branch]]
    name = "tokens"
    layers = [{ type = "embedding", dim = 16 }, { type = "conv", filters = 16, width = 3, activation = "relu" }]
    [[branch]]
    inputs = ["tokens"]
    layers = [{ type = "global-max-pool" }]
"#;

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let opinions = [("awful", "negative"), ("there", "neutral"), ("superb", "positive")];
    let subjects =
        [("soup", r#"["food"]"#), ("desk", r#"["staff"]"#), ("chef", r#"["food","staff"]"#), ("view", "[]")];
    let mut texts = Vec::new();
    let mut cells: [Vec<String>; 4] = Default::default();
    for row in 0..480 {
        let (opinion, mood) = opinions[row % 3];
        let (subject, topics) = subjects[row % 4];
        texts.push(format!("é {subject} {opinion} w{}", row % 41));
        let side = if mood == "neutral" { "" } else { mood };
        let terms = json!([{ "term": subject, "label": mood }]).to_string();
        cells
            .iter_mut()
            .zip([side, mood, topics, &terms])
            .for_each(|(column, cell)| column.push(cell.into()));
    }
    let trainer = Trainer::new(Recipe::parse("heads", RECIPE).unwrap());
    let (names, specs) = trainer.list_target_columns();
    let columns = names.iter().zip(specs).zip(&cells);
    let columns: Vec<_> = columns.map(|((name, spec), cells)| (name.as_str(), spec, &cells[..])).collect();
    let data = Dataset::from_targets(texts, &columns).unwrap();
    trainer.train(&data, &mut |_| ControlFlow::Continue(())).unwrap().model
});

const CSV: &str = "id,text\n1,é chef superb w1\n2,é view there w1\n";

fn start_server(heads: &[&str]) -> TestServer {
    TestServer::with_model(MODEL.with_heads(heads).unwrap(), Settings::default())
}

fn list_field(entries: &Value, field: &str) -> Value {
    entries.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[test]
fn a_request_overrides_the_selected_head() {
    let server = start_server(&["mood"]);
    let text = "é soup there w1";
    assert_eq!(server.post("/predict", json!({ "inputs": text })).json()[0]["label"], "neutral");

    let confidence = round_trip_json(&MODEL.predict(&[text])[0].confidence.unwrap());
    let declined = json!([{ "label": null, "score": confidence, "reason": "no opinion" }]);
    assert_eq!(server.post("/predict", json!({ "inputs": text, "head": "side" })).json(), declined);
    assert_eq!(
        server.post("/", json!({ "inputs": text, "parameters": { "head": "side" } })).json()[0],
        declined
    );
    let explanation = server.post("/explain", json!({ "inputs": text, "head": "side" })).json();
    assert_eq!(explanation, round_trip_json(&MODEL.explain(text)));

    let info = server.get("/info").json();
    assert_eq!(info["head"], "mood");
    assert_eq!(list_field(&info["heads"], "name"), json!(["side", "mood", "topics", "terms"]));
    assert_eq!(
        info["heads"][2],
        json!({ "name": "topics", "task": "multi-label", "labels": ["food", "staff"] })
    );
}

#[test]
fn a_multi_label_head_scores_every_label_and_is_not_declined() {
    let server = start_server(&["topics"]);
    let rankings = server.post("/", json!({ "inputs": ["é chef superb w1", "é view superb w1"] })).json();
    let get_score = |row: usize, rank: usize| rankings[row][rank]["score"].as_f64().unwrap();
    assert!(get_score(0, 1) > 0.5 && get_score(1, 0) < 0.5, "{rankings}");

    let raw = server.post("/predict", json!({ "inputs": "é view superb w1", "raw_scores": true })).json();
    let logit = raw[0]["score"].as_f64().unwrap();
    assert!((1.0 / (1.0 + (-logit).exp()) / get_score(1, 0) - 1.0).abs() < 1e-5);

    server.post("/explain", json!({ "inputs": "é view superb w1" })).json();
    let counts = server.post("/file/count", CSV).json();
    assert_eq!(list_field(&counts["labels"], "count"), json!([1, 1]));
    assert!(server.get("/metrics").text().contains("\nreelsense_declined_texts_total 0\n"));
}

#[test]
fn aspects_have_byte_offsets() {
    let server = start_server(&[]);
    let result = server.post("/aspects", json!({ "inputs": "é soup awful w1" })).json();
    let confidence = &result["aspects"][0]["confidence"];
    assert!(confidence.as_f64().unwrap() > 0.5);
    let span = json!({ "term": "soup", "start": 3, "end": 7, "label": "negative", "confidence": confidence });
    assert_eq!(result, json!({ "aspects": [span], "reason": null }));
    let batch = server.post("/aspects", json!({ "inputs": ["", "é soup awful w1"], "head": "terms" })).json();
    assert_eq!(batch, json!([{ "aspects": null, "reason": "empty text" }, result]));
}

#[test]
fn file_routes_take_heads_and_aspects() {
    let server = start_server(&[]);
    assert_eq!(server.post("/file/count", CSV).json()["declined"], 1);
    assert_eq!(
        list_field(&server.post("/file/count?head=mood", CSV).json()["labels"], "count"),
        json!([0, 1, 1])
    );
    assert_eq!(server.post("/file/summarize?by=id&head=topics", CSV).json()["label"], "staff");
    let scored = server.post("/file/score?head=mood&head=topics&aspects=true&format=jsonl", CSV);
    let row: Value = serde_json::from_str(scored.text().lines().next().unwrap()).unwrap();
    assert_eq!(row["prediction"], "positive");
    assert_eq!(row["topics"], json!(["food", "staff"]));
    assert_eq!(list_field(&row["aspects"], "term"), json!(["chef"]));
    server.post("/file/count?aspects=true", CSV).assert_error(422, "only /file/score");
}

#[test]
fn an_unknown_or_unsuitable_head_is_rejected() {
    let server = start_server(&[]);
    let post_with_head = |path, head| server.post(path, json!({ "inputs": "soup", "head": head }));
    for path in ["/predict", "/explain", "/aspects"] {
        post_with_head(path, "sidx").assert_error(422, "its heads are side, mood, topics, terms");
    }
    server.post("/file/score?head=sidx", CSV).assert_error(422, "no head \"sidx\"");
    post_with_head("/predict", "terms").assert_error(422, "/aspects");
    post_with_head("/explain", "terms").assert_error(422, "/aspects");
    server.post("/file/count?head=terms", CSV).assert_error(422, "/aspects");
    post_with_head("/aspects", "mood").assert_error(422, "/predict");
}
