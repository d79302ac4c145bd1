use reelsense::data::{ReadOptions, Reader, Source};
use reelsense::{Model, Precision, Recipe, Trainer};
use reelsense_nn::{Fusion, Workspace};

use crate::support::{
    SENTIMENTS, create_small_recipe, generate_reviews, predict_label, run_with_threads, train, try_train,
};

fn train_small_model() -> Model {
    train(create_small_recipe(), &generate_reviews(300, &SENTIMENTS))
}

#[test]
fn a_score_depends_on_neither_batch_nor_threads() {
    let mut texts = generate_reviews(3000, &[("a", "w1"), ("b", "the film")]).texts;
    texts.extend(["fine".into(), String::new(), "dull ".repeat(3000)]);
    for model in [train_small_model(), Model::builtin()] {
        for model in [Precision::Auto, Precision::F32].map(|precision| model.with_precision(precision)) {
            let together = [1, 3].map(|threads| run_with_threads(threads, || model.predict(&texts)));
            for row in (0..texts.len()).rev().take(60) {
                let alone = model.predict(&texts[row..=row]).remove(0);
                for batch in &together {
                    assert_eq!(
                        (alone.reason, alone.scores.len()),
                        (batch[row].reason, batch[row].scores.len())
                    );
                    assert!(
                        alone.scores.iter().zip(&batch[row].scores).all(|(a, b)| (a - b).abs() < 1e-5),
                        "{}",
                        texts[row]
                    );
                }
            }
        }
    }
}

#[test]
fn texts_with_nothing_to_score_get_a_reason() {
    let model = train_small_model();
    let cases = [
        ("fine", "positive"),
        ("", "empty text"),
        (" \n", "empty text"),
        ("<br />", "only markup"),
        ("zzz qqq", "unknown words"),
    ];
    cases.iter().for_each(|(text, expected)| assert_eq!(predict_label(&model, text), *expected));
    let unsure = &model.with_min_confidence(1.0).predict(&["w1 w2"])[0];
    assert_eq!(
        (unsure.label, unsure.reason, unsure.confidence.is_some()),
        (None, Some("low confidence"), true)
    );
}

#[test]
fn a_model_of_another_language_is_not_held_to_english() {
    let model = train(
        create_small_recipe(),
        &generate_reviews(200, &[("плохо", "скучный фильм"), ("хорошо", "отличный фильм")]),
    );
    assert_eq!(predict_label(&model, "Отличный фильм"), "хорошо");
}

#[test]
fn an_explanation_points_at_the_deciding_word_in_the_source() {
    let model = train_small_model();
    let text = "w1 é <b>w2</b> DULL w3";
    let explanation = model.explain(text);
    let top = explanation.words.iter().max_by(|a, b| a.contribution.total_cmp(&b.contribution)).unwrap();
    assert_eq!(
        (&text[top.start..top.end], top.text.as_str(), explanation.toward.as_deref()),
        ("DULL", "DULL", Some("negative"))
    );
    assert!((explanation.confidence.unwrap() - model.predict(&[text])[0].confidence.unwrap()).abs() < 1e-5);
    assert_eq!(model.explain("").reason, Some("empty text"));
}

#[test]
fn a_summary_counts_each_group_and_names_its_phrases() {
    let bytes = b"Film,text\nA,fine\nB,dull\nA,dull\nA,fine\nA,\n".to_vec();
    let reader =
        Reader::open(Source::Bytes { name: "x.csv".into(), bytes }, &ReadOptions::default()).unwrap();
    let summary = train_small_model().summarize(reader, "film").unwrap();
    let groups: Vec<_> = summary
        .groups
        .iter()
        .map(|group| (group.name.as_str(), group.count, group.declined, group.share))
        .collect();
    assert_eq!(groups, [("A", 4, 1, Some(2.0 / 3.0)), ("B", 1, 0, Some(0.0))]);
    let best = &summary.groups[0].phrases_for[0];
    let worst = &summary.groups[0].phrases_against[0];
    assert_eq!((best.text.as_str(), best.count, worst.text.as_str(), worst.count), ("fine", 2, "dull", 1));
}

#[test]
fn a_huge_text_scores_in_chunks_as_it_does_whole() {
    let source = r#"
        [[branch]]
        layers = [
            { type = "embedding", dim = 16 },
            { type = "conv", filters = 32, width = 5, activation = "relu" },
            { type = "max-pool", size = 2 },
            { type = "conv", filters = 32, width = 3, activation = "relu" },
            { type = "global-max-pool" },
            { type = "dense" },
        ]
        [[branch]]
        layers = [{ type = "ngrams", order = 3, bits = 12 }]
        [training]
        epochs = 1
    "#;
    let model = train(Recipe::parse("pooled", source).unwrap(), &generate_reviews(300, &SENTIMENTS));
    let model = model.with_precision(Precision::F32);
    let score = |before: usize, after: usize| {
        let text = format!("{}w2 dull fine {}", "w1 ".repeat(before), "w1 ".repeat(after));
        model.predict(&["w3", &text])[1].scores[1]
    };
    // Further pairs of the same word add no n-gram and no maximum.
    let shortened = |words: usize| words.min(40 + words % 2);
    for before in [0, 8187, 8189, 8190, 8191, 8192, 16_384, 16_999] {
        let after = 17_000 - before;
        let whole = score(shortened(before), shortened(after));
        let in_chunks = score(before, after);
        assert!((whole - in_chunks).abs() < 1e-5, "{before}: {whole} and {in_chunks}");
    }
}

#[test]
fn a_chunk_boundary_does_not_change_the_built_in_score() {
    let model = Model::builtin().with_precision(Precision::F32);
    let score = |before: usize| {
        let text = format!("{}not very good {}", "the ".repeat(before), "the ".repeat(17_000 - before));
        model.predict(&[text])[0].scores[1]
    };
    for before in [8187, 8189, 8190, 8191, 8192, 16_384] {
        let (expected, actual) = (score(100 + before % 2), score(before));
        assert!((expected - actual).abs() < 1e-4, "{before}: {expected} and {actual}");
    }
}

#[test]
fn every_preset_gives_the_same_logits_unfused() {
    let data = generate_reviews(60, &SENTIMENTS);
    let train_preset = |name| {
        let trainer = Trainer {
            epochs: Some(1),
            unlabelled: &data.texts,
            ..Trainer::new(Recipe::preset(name).unwrap())
        };
        try_train(&trainer, &data).unwrap().model
    };
    for model in
        Recipe::presets().map(train_preset).chain([Model::builtin(), Model::builtin().get_aspect_tagger()])
    {
        let texts = data
            .texts
            .iter()
            .take(12)
            .map(String::as_str)
            .chain(["The plot was not good, but I liked the cast."]);
        let ids: Vec<Vec<u32>> = texts.map(|text| model.encode(text)).collect();
        let ids: Vec<&[u32]> = ids.iter().map(Vec::as_slice).collect();
        let [fused, unfused] = [Fusion::Enabled, Fusion::Disabled].map(|fusion| {
            let mut network = model.network().clone();
            network.set_fusion(fusion);
            Workspace::new(&network)
                .predict(&network, reelsense_nn::Precision::F32, &[0], &ids)
                .remove(0)
                .values
        });
        assert_eq!(fused.len(), unfused.len());
        assert!(fused.iter().any(|logit| logit.abs() > 0.002), "{}", model.recipe().name);
        for (fused, unfused) in fused.iter().zip(unfused) {
            assert!((fused - unfused).abs() < 1e-4, "{}: {fused} and {unfused}", model.recipe().name);
        }
    }
}
