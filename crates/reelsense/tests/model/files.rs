use reelsense::recipe::Storage;
use reelsense::{Model, Precision, Recipe};

use crate::support::{SENTIMENTS, create_small_recipe, generate_reviews, train};

const FORMAT_1: &[u8] = include_bytes!("fixtures/format-1.safetensors");

#[test]
fn a_model_of_format_1_gives_its_recorded_scores() {
    let model = Model::from_bytes(FORMAT_1).unwrap().with_precision(Precision::F32);
    assert_eq!((model.info().format_version, model.recipe().training.batch), (1, 4));
    let resaved = Model::from_bytes(model.to_bytes()).unwrap().with_precision(Precision::F32);
    assert_eq!(resaved.info().format_version, 2);
    let recorded: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("fixtures/format-1.json")).unwrap();
    assert_eq!(recorded.len(), 4);
    for row in recorded {
        let texts = [row["text"].as_str().unwrap()];
        assert_eq!(resaved.predict(&texts), model.predict(&texts));
        let score = model.predict(&texts)[0].scores[1];
        assert!((f64::from(score) - row["scores"]["positive"].as_f64().unwrap()).abs() < 1e-4, "{row}");
    }
}

#[test]
fn saving_then_loading_changes_no_score_and_no_byte() {
    let data = generate_reviews(100, &SENTIMENTS);
    let directory = tempfile::tempdir().unwrap();
    for storage in [Storage::F32, Storage::Int8] {
        let model = train(Recipe { storage, ..create_small_recipe() }, &data);
        let path = directory.path().join("m");
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        // The loaded model must not depend on its file.
        std::fs::write(&path, vec![0; model.to_bytes().len()]).unwrap();
        assert_eq!(loaded.predict(&data.texts), model.predict(&data.texts));
        assert!(loaded.to_bytes() == model.to_bytes());
    }
}

fn replace_bytes(from: &str, to: &str) -> Vec<u8> {
    let at = FORMAT_1.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
    [&FORMAT_1[..at], to.as_bytes(), &FORMAT_1[at + to.len()..]].concat()
}

#[test]
fn a_file_that_is_not_a_whole_model_is_refused() {
    let cases = [
        (FORMAT_1[..FORMAT_1.len() - 1].to_vec(), "truncated"),
        (FORMAT_1[..40].to_vec(), "truncated"),
        (Vec::new(), "not a reelsense model"),
        (b"text,label\ngood,positive\n".to_vec(), "not a reelsense model"),
        (replace_bytes("reelsense", "elsewhere"), "another program"),
        (replace_bytes(r#"format_version\":1"#, r#"format_version\":3"#), "upgrade reelsense"),
        (replace_bytes(r#"bits\":10"#, r#"bits\":26"#), "has shape [1024, 1], expected [67108864, 1]"),
        (replace_bytes("vocabulary", "vocabularx"), "no tensor vocabulary"),
    ];
    for (bytes, cause) in cases {
        let message = Model::from_bytes(bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn mutated_files_never_panic() {
    let mut rng = fastrand::Rng::with_seed(5);
    let header = 8 + u64::from_le_bytes(FORMAT_1[..8].try_into().unwrap()) as usize;
    let opened = (0..1500).filter(|round| {
        let mut bytes = FORMAT_1.to_vec();
        match round % 2 {
            0 => bytes[rng.usize(..header)] = b"0123456789-e"[rng.usize(..12)],
            _ => bytes[rng.usize(header..FORMAT_1.len())] = rng.u8(..),
        }
        Model::from_bytes(bytes)
            .map(|model| (model.predict(&["a great, dull film"]), model.explain("not bad")))
            .is_ok()
    });
    assert!((100..1400).contains(&opened.count()));
}

#[test]
fn any_flipped_bit_is_refused() {
    let original = Model::from_bytes(FORMAT_1).unwrap().to_bytes();
    let mut rng = fastrand::Rng::with_seed(2);
    for index in 0..original.len() {
        let mut bytes = original.clone();
        bytes[index] ^= 1 << rng.u8(..8);
        assert!(Model::from_bytes(bytes).is_err(), "byte {index}");
    }
}

#[test]
fn unused_ngram_buckets_take_no_space() {
    let data = generate_reviews(100, &SENTIMENTS);
    let source =
        "[[branch]]\nlayers = [{ type = 'ngrams', order = 1, bits = 22, rate = 20 }]\n[training]\nepochs = 1";
    let model = train(Recipe::parse("sparse", source).unwrap(), &data);
    assert!(model.to_bytes().len() < 20_000, "{} bytes", model.to_bytes().len());
    assert_eq!(Model::from_bytes(model.to_bytes()).unwrap().predict(&data.texts), model.predict(&data.texts));
}

#[test]
fn loading_ignores_the_provenance() {
    let unknown_key = replace_bytes(r#"schedule\":"#, r#"schedulx\":"#);
    let model = Model::from_bytes(unknown_key).unwrap();
    assert_eq!(
        model.predict(&["a dull film"]),
        Model::from_bytes(FORMAT_1).unwrap().predict(&["a dull film"])
    );
    assert_eq!(model.recipe().branches.len(), 3);
}

#[test]
fn a_model_of_format_2_gives_its_recorded_predictions() {
    let model = Model::from_bytes(*include_bytes!("fixtures/format-2.safetensors")).unwrap();
    let heads = ["side", "mood", "stars", "topics", "terms"];
    let model = model.with_heads(&heads).unwrap().with_precision(Precision::F32);
    let recorded: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("fixtures/format-2.json")).unwrap();
    assert_eq!(recorded.len(), 3);
    for row in recorded {
        let prediction = model.predict(&[row["text"].as_str().unwrap()]).remove(0);
        let [mood, stars, topics, terms] = &prediction.other_heads[..] else { panic!("{prediction:?}") };
        assert_eq!(prediction.reason, row["reason"].as_str());
        let span_confidence = terms.spans.as_ref().unwrap()[0].confidence;
        let confidences = [
            (prediction.scores[1], &row["scores"]["positive"]),
            (mood.confidence.unwrap(), &row["mood_confidence"]),
            (stars.confidence.unwrap(), &row["stars_confidence"]),
            (topics.confidence.unwrap(), &row["topics_confidence"]),
            (span_confidence, &row["terms"][0]["confidence"]),
        ];
        for (actual, expected) in confidences {
            assert!((f64::from(actual) - expected.as_f64().unwrap()).abs() < 1e-4, "{actual} in {row}");
        }
    }
}
