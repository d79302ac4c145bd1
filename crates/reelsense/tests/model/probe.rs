use reelsense::data::{Dataset, TargetKind, TargetSpec};
use reelsense::{Model, Recipe, Task, Trainer};

use crate::support::{SENTIMENTS, generate_reviews, predict_label, run_with_threads, train, try_train};

fn get_default_recipe() -> Recipe {
    Recipe::preset("default").unwrap()
}

/// One row for each of a class's phrases, which replaces the `#` of `frame`.
fn create_dataset(frame: &str, classes: &[(&str, &str)]) -> Dataset {
    let rows = classes.iter().flat_map(|(label, phrases)| {
        phrases.split(", ").map(|phrase| (frame.replace('#', phrase), label.to_string()))
    });
    let (texts, labels) = rows.unzip();
    Dataset::new(texts, labels)
}

fn create_topics() -> Dataset {
    let classes = [
        ("animal", "dog, horse, rabbit, tiger, sheep, monkey"),
        ("music", "guitar, piano, drums, singer, melody, concert"),
        ("vehicle", "car, bus, train, bicycle, van, tractor"),
    ];
    create_dataset("a note about the #", &classes)
}

fn has_node(model: &Model, prefix: &str) -> bool {
    model.network().architecture().nodes.iter().any(|node| node.name.starts_with(prefix))
}

#[test]
fn general_vectors_classify_unseen_words_and_the_file_gives_the_same_scores() {
    let model = train(get_default_recipe(), &create_topics());
    let texts = ["one giraffe", "one violin", "one truck"];
    assert_eq!(texts.map(|text| predict_label(&model, text)), ["animal", "music", "vehicle"]);
    let reopened = Model::from_bytes(model.to_bytes()).unwrap();
    assert_eq!(reopened.predict(&texts)[0].scores, model.predict(&texts)[0].scores);
    let words = model.explain("the violin").words;
    assert!(words[1].contribution > words[0].contribution.abs(), "{words:?}");
}

#[test]
fn leading_words_are_used_only_where_they_determine_the_class() {
    // Both classes have the same words, and no word pair occurs twice.
    let format_row = |row: usize| {
        let (first, last) = if row.is_multiple_of(2) { ("please", "thanks") } else { ("thanks", "please") };
        (format!("{first} {} {last}", 100 + row), first.to_owned())
    };
    let (texts, labels) = (0..64).map(format_row).unzip();
    // The sentiment model also reads word order, and could separate these rows in place of the leading words.
    let mut recipe = get_default_recipe();
    recipe.probe.as_mut().unwrap().sentiment = false;
    let model = Model::from_bytes(train(recipe, &Dataset::new(texts, labels)).to_bytes()).unwrap();
    assert!(has_node(&model, "probe-leading-words"));
    // No word pair of these texts is in the training rows.
    let texts = ["please send a parcel thanks today", "thanks send a parcel please today"];
    assert_eq!(texts.map(|text| predict_label(&model, text)), ["please", "thanks"]);
    assert!(!has_node(&train(get_default_recipe(), &create_topics()), "probe-leading-words"));
}

#[test]
fn a_branch_beside_the_probe_starts_from_the_general_vectors() {
    let compute_similarities = |uses_vectors: bool| {
        let mut recipe = get_default_recipe();
        recipe.probe.as_mut().unwrap().vectors = uses_vectors;
        let trainer = Trainer { epochs: Some(1), ..Trainer::new(recipe) };
        let model = try_train(&trainer, &create_topics()).unwrap().model;
        let table = model.network().find_parameter("branch0.0.vectors").unwrap();
        let values = table.values();
        let get_vector = |word| &values[model.encode(word)[0] as usize * table.width()..][..table.width()];
        let dot =
            |left, right| -> f32 { get_vector(left).iter().zip(get_vector(right)).map(|(x, y)| x * y).sum() };
        ["concert", "tractor"]
            .map(|word| dot("singer", word) / (dot("singer", "singer") * dot(word, word)).sqrt())
    };
    let [related, unrelated] = compute_similarities(true);
    assert!(related > 0.3 && unrelated < 0.2, "{related}, {unrelated}");
    assert!(compute_similarities(false)[0] < 0.3);
}

#[test]
fn only_a_text_without_tokens_is_declined() {
    let model = train(get_default_recipe(), &create_topics());
    let predictions = model.predict(&["qzxv", "日本語", " "]);
    assert_eq!(Vec::from_iter(predictions.iter().map(|row| row.label.is_some())), [true, true, false]);
}

#[test]
fn a_rare_class_of_opinions_is_learned_through_the_sentiment_model() {
    let facts: Vec<String> = (0..150).map(|day| format!("booked for day {day}")).collect();
    let praise = "wonderful, excellent, lovely, superb, perfect, delightful";
    let model = train(
        get_default_recipe(),
        &create_dataset("the room was #", &[("other", &facts.join(", ")), ("praise", praise)]),
    );
    assert_eq!(predict_label(&model, "the room was fantastic"), "praise");
    assert_eq!(predict_label(&model, "the room was booked for day 200"), "other");

    let classes = [
        ("up", "good, not bad, great, never disappointing, excellent, not awful at all, wonderful, superb"),
        ("down", "bad, not good, awful, never great, disappointing, not wonderful at all, terrible, poor"),
    ];
    let model = train(get_default_recipe(), &create_dataset("the meal was #", &classes));
    assert!(has_node(&model, "builtin-"));
    assert_eq!(["I loved it", "I did not like it"].map(|text| predict_label(&model, text)), ["up", "down"]);
}

#[test]
fn another_language_is_read_by_subwords_without_english_features() {
    let classes = [
        ("gut", "begeistert, begeisternd, hervorragend, hervorragende, wunderbar, wunderbare"),
        ("schlecht", "enttäuscht, enttäuschend, schrecklich, schreckliche, langweilig, langweilige"),
    ];
    let model = train(get_default_recipe(), &create_dataset("Lieferung wirklich #", &classes));
    assert_eq!(["Begeisterung", "Enttäuschung"].map(|text| predict_label(&model, text)), ["gut", "schlecht"]);
    assert!(!has_node(&model, "builtin-") && model.to_bytes().len() < 100_000);
}

#[test]
fn the_probe_does_not_depend_on_the_thread_count() {
    let data = generate_reviews(60, &SENTIMENTS);
    let [single, multiple] =
        [1, 3].map(|count| run_with_threads(count, || train(get_default_recipe(), &data).to_bytes()));
    assert!(single == multiple);
}

#[test]
fn branches_join_the_probe_from_min_branch_rows_and_replace_it_above_max_bytes() {
    let data = generate_reviews(100, &SENTIMENTS);
    for (min_branch_rows, max_bytes, expected) in
        [(101, 1 << 20, [true, false]), (100, 1 << 20, [true, true]), (101, 10, [false, true])]
    {
        let mut recipe = get_default_recipe();
        let probe = recipe.probe.as_mut().unwrap();
        probe.min_branch_rows = min_branch_rows;
        probe.max_bytes = max_bytes;
        let model = Model::from_bytes(train(recipe, &data).to_bytes()).unwrap();
        assert_eq!(["probe", "branch"].map(|prefix| has_node(&model, prefix)), expected);
        assert_eq!(["w1 dull", "w1 fine"].map(|text| predict_label(&model, text)), ["negative", "positive"]);
    }
}

#[test]
fn a_multi_label_head_applies_a_threshold_to_each_label() {
    // A third of the texts with "maybe" have the label "rare", so only a threshold below 0.5 predicts it.
    let texts = generate_reviews(360, &[("", "maybe"), ("", "sure"), ("", "never"), ("", "never")]).texts;
    let get_cell = |row: usize| match row % 12 {
        0 => r#"["rare"]"#,
        1 | 5 | 9 => r#"["common"]"#,
        _ => "[]",
    };
    let cells: Vec<String> = (0..texts.len()).map(|row| get_cell(row).into()).collect();
    let spec = TargetSpec { kind: TargetKind::MultiLabel, ..TargetSpec::default() };
    let data = Dataset::from_targets(texts, &[("labels", spec, &cells[..])]).unwrap();
    let model = Model::from_bytes(train(get_default_recipe(), &data).to_bytes()).unwrap();
    assert_eq!(model.labels(), ["common", "rare"]);
    let evaluation = model.predict(&data.texts);
    let count_rows = |kind: usize, label: usize| {
        let rows = evaluation.iter().skip(kind).step_by(4);
        rows.filter(|row| row.label_set.as_ref().unwrap().contains(&label)).count()
    };
    assert!(model.head().get_threshold(1) < 0.4);
    assert!(count_rows(0, 1) > 60 && count_rows(2, 1) < 10 && count_rows(1, 0) > 85);
}

#[test]
fn tables_stop_growing_with_the_classes() {
    let texts: Vec<String> = (0..600).map(|row| format!("w{} k{}", row % 7, row % 300)).collect();
    let labels = (0..600).map(|row| format!("class{}", row % 300)).collect();
    let data = Dataset::new(texts, labels);
    let model = train(get_default_recipe(), &data);
    assert!(
        model
            .network()
            .parameters()
            .iter()
            .all(|parameter| !parameter.is_table() || parameter.width() == 256)
    );
    let accuracy = model.evaluate(&data).unwrap().evaluation.accuracy;
    assert!(accuracy > 0.95, "{accuracy}");
}

#[test]
fn a_probe_can_be_fine_tuned_on_new_words_and_classes() {
    let model = train(get_default_recipe(), &generate_reviews(60, &SENTIMENTS));
    let data = generate_reviews(150, &[("x", "dull"), ("y", "fine"), ("z", "novel")]);
    let tuned = try_train(&Trainer::fine_tuning(&model), &data).unwrap().model;
    assert_eq!(["w1 dull", "w1 fine", "w1 novel"].map(|text| predict_label(&tuned, text)), ["x", "y", "z"]);
}

#[test]
fn multi_label_rows_fine_tune_a_multi_label_or_single_label_model() {
    let reviews = generate_reviews(150, &[("x", "dull"), ("y", "fine"), ("z", "novel")]);
    let cells: Vec<String> =
        (0..150).map(|row| [r#"["a"]"#, r#"["b"]"#, r#"["a", "b"]"#][row % 3].to_owned()).collect();
    let spec = TargetSpec { kind: TargetKind::MultiLabel, ..TargetSpec::default() };
    let data = Dataset::from_targets(reviews.texts.clone(), &[("labels", spec, &cells[..])]).unwrap();
    for base_data in [&data, &reviews] {
        let model = train(get_default_recipe(), base_data);
        let tuned = try_train(&Trainer::fine_tuning(&model), &data).unwrap().model;
        assert_eq!(tuned.head().task, Task::MultiLabel);
        assert_eq!(tuned.labels(), ["a", "b"]);
        assert_eq!(tuned.head().thresholds, model.head().thresholds);
        assert!(tuned.predict(&["w1 dull"])[0].scores[0] > tuned.predict(&["w1 fine"])[0].scores[0]);
    }
}
