use std::sync::LazyLock;

use reelsense::data::{Dataset, Destination, Format, Output, ReadOptions, Reader, Source, TargetSpec};
use reelsense::{Model, Recipe, Trainer};
use serde_json::{Value, json};

use crate::support::{generate_reviews, predict_label, try_train};

const RECIPE: &str = r#"
    [[branch]]
    name = "tokens"
    layers = [
        { type = "embedding", dim = 16 },
        { type = "conv", filters = 16, width = 3, activation = "relu" },
        { type = "conv", filters = 16, width = 3, dilation = 2, residual = true, activation = "relu" },
    ]
    [[branch]]
    inputs = ["tokens"]
    layers = [{ type = "global-max-pool" }]
    [[branch]]
    inputs = ["tokens"]
    layers = [{ type = "attention-pool" }]

    [[heads]]
    name = "side"
    no_opinion = { head = "mood", label = "neutral", threshold = 0.5 }
    [[heads]]
    name = "mood"
    weight = 0.5
    [[heads]]
    name = "stars"
    task = "ordinal"
    [[heads]]
    name = "topics"
    task = "multi-label"
    [[heads]]
    name = "terms"
    task = "token-tags"
    inputs = ["tokens"]

    [training]
    rate = 0.02
    batch = 16
    epochs = 12
    calibrate = true
"#;

/// Each row lacks the target of one head, and a neutral row has no side.
fn generate_multi_head_data(trainer: &Trainer) -> Dataset {
    let opinions = [("awful", "negative", "1"), ("there", "neutral", "3"), ("superb", "positive", "5")];
    let subjects = [
        ("soup", json!(["food"])),
        ("front desk", json!(["staff"])),
        ("chef", json!(["food", "staff"])),
        ("view", json!([])),
    ];
    let mut texts = Vec::new();
    let mut cells: [Vec<String>; 5] = Default::default();
    for row in 0..600 {
        let (opinion, mood, stars) = opinions[row % 3];
        let (subject, topics) = &subjects[row % 4];
        texts.push(format!("w{} é {subject} {opinion} w{}", row % 7, row % 11));
        let side = if mood == "neutral" { "" } else { mood };
        let terms = json!([{"term": subject, "label": mood}]).to_string();
        for (head, target) in [side, mood, stars, &topics.to_string(), &terms].into_iter().enumerate() {
            cells[head].push(if row % 5 == head { String::new() } else { target.into() });
        }
    }
    let (names, specs) = trainer.list_target_columns();
    let columns: Vec<_> = names
        .iter()
        .zip(specs)
        .zip(&cells)
        .map(|((name, spec), cells)| (name.as_str(), spec, &cells[..]))
        .collect();
    Dataset::from_targets(texts, &columns).unwrap()
}

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let trainer = Trainer::new(Recipe::parse("heads", RECIPE).unwrap());
    let trained = try_train(&trainer, &generate_multi_head_data(&trainer)).unwrap();
    assert_eq!(trained.history.validation.len(), 5);
    assert!(
        trained.history.validation.iter().all(|head| head.accuracy > 0.95),
        "{:?}",
        trained.history.validation
    );
    Model::from_bytes(trained.model.to_bytes()).unwrap()
});

fn score_as_json(heads: &[&str], text: &str, aspects: bool) -> Value {
    let reader = Reader::open(Source::Texts(vec![text.into()]), &ReadOptions::default()).unwrap();
    let mut bytes = Vec::new();
    let output = Output {
        destination: Destination::Writer(&mut bytes),
        format: Some(Format::Jsonl),
        aspects,
        ..Output::default()
    };
    MODEL.with_heads(heads).unwrap().score_rows(reader, output).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
fn one_encoder_learns_all_four_tasks_from_partly_missing_targets() {
    let row = score_as_json(&["stars", "side", "topics", "terms"], "w1 é front desk awful w2", false);
    let keys: Vec<&String> = row.as_object().unwrap().keys().collect();
    let expected_keys = [
        "text",
        "prediction",
        "confidence",
        "reason",
        "scores",
        "side",
        "side_confidence",
        "topics",
        "topics_confidence",
        "terms",
    ];
    assert_eq!(keys, expected_keys);
    assert_eq!(json!([row["prediction"], row["side"], row["topics"]]), json!(["1", "negative", ["staff"]]));
    let [term] = &row["terms"].as_array().unwrap()[..] else { panic!("{row}") };
    assert_eq!(
        json!([term["term"], term["start"], term["end"], term["label"]]),
        json!(["front desk", 6, 16, "negative"])
    );
    assert_eq!(
        score_as_json(&["topics"], "w1 é chef superb w2", false)["prediction"],
        json!(["food", "staff"])
    );
    assert_eq!(score_as_json(&["topics"], "w1 é view superb w2", false)["prediction"], json!([]));
    assert_eq!(score_as_json(&[], "w1 é soup superb w2", true)["aspects"][0]["term"], "soup");
}

#[test]
fn a_head_gives_the_same_result_alone_as_with_others() {
    let texts = ["w1 é soup superb w2", "", "w3 é view there w4"];
    let together = MODEL.with_heads(&["mood", "terms", "side"]).unwrap().predict(&texts);
    for (index, name) in ["terms", "side"].into_iter().enumerate() {
        let expected: Vec<_> =
            together.iter().map(|prediction| prediction.other_heads[index].clone()).collect();
        assert_eq!(MODEL.with_heads(&[name]).unwrap().predict(&texts), expected);
    }
    let message = MODEL.with_heads(&["sidx"]).unwrap_err().to_string();
    assert_eq!(message, "the model has no head \"sidx\"; its heads are side, mood, stars, topics, terms");
}

#[test]
fn no_opinion_keeps_its_scores_and_is_dropped_by_fine_tuning() {
    let text = "w1 é soup there w2";
    let prediction = &MODEL.predict(&[text])[0];
    assert_eq!((prediction.label, prediction.reason, prediction.scores.len()), (None, Some("no opinion"), 2));
    let data = generate_reviews(40, &[("negative", "awful"), ("positive", "superb")]);
    let tuned = try_train(&Trainer::fine_tuning(&MODEL), &data).unwrap().model;
    assert_eq!((tuned.heads().len(), tuned.head().name.as_str()), (1, "side"));
    assert!(["negative", "positive"].contains(&predict_label(&tuned, text)));
}

#[test]
fn a_soft_target_trains_to_its_value() {
    let two_classes = [vec![0.7, 0.3], vec![0.4, 0.6]];
    let four_classes = [vec![0.7, 0.1, 0.15, 0.05], vec![0.1, 0.2, 0.3, 0.4]];
    for targets in [two_classes, four_classes] {
        let texts = generate_reviews(600, &[("", "first"), ("", "second")]).texts;
        let encode = |target: &Vec<f32>| {
            Value::from_iter(["a", "b", "c", "d"].into_iter().zip(target.clone())).to_string()
        };
        let cells: Vec<String> = targets.iter().map(encode).cycle().take(600).collect();
        let data = Dataset::from_targets(texts, &[("scores", TargetSpec::default(), &cells[..])]).unwrap();
        let model = try_train(&Trainer::new(Recipe::preset("default").unwrap()), &data).unwrap().model;
        let predictions = model.predict(&generate_reviews(602, &[("", "first"), ("", "second")]).texts);
        for (kind, target) in targets.iter().enumerate() {
            for (class, expected) in target.iter().enumerate() {
                let mean = predictions.iter().skip(kind).step_by(2).map(|row| row.scores[class]).sum::<f32>()
                    / 301.0;
                // The calibration is fitted on few held-out rows, which moves the mean by a few hundredths.
                assert!((mean - expected).abs() < 0.04, "{mean} for {expected} in {target:?}");
            }
        }
    }
}
