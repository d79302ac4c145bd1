use reelsense::data::Dataset;
use reelsense::{Model, Recipe, Trainer};

use crate::support::{SENTIMENTS, create_small_recipe, generate_reviews, predict_label, train, try_train};

fn train_base_model() -> Model {
    train(create_small_recipe(), &generate_reviews(200, &SENTIMENTS))
}

fn fine_tune(model: &Model, data: &Dataset) -> Model {
    try_train(&Trainer::fine_tuning(model), data).unwrap().model
}

fn get_values(model: &Model, name: &str) -> Vec<f32> {
    model.network().find_parameter(name).unwrap().values().into_owned()
}

#[test]
fn fine_tuning_learns_new_words_and_new_classes() {
    let model = train_base_model();
    let tuned = fine_tune(&model, &generate_reviews(400, &[("NEG", "mid"), ("pos", "bussin")]));
    for (text, label) in
        [("w1 mid", "negative"), ("w1 bussin", "positive"), ("w1 dull", "negative"), ("w1 fine", "positive")]
    {
        assert_eq!(predict_label(&tuned, text), label, "{text}");
    }
    let three_classes = generate_reviews(600, &[("x", "dull"), ("y", "fine"), ("z", "odd")]);
    assert_eq!(predict_label(&fine_tune(&model, &three_classes), "w3 odd w4"), "z");
}

#[test]
fn max_words_limits_the_words_that_fine_tuning_adds() {
    let model = train_base_model();
    let mut trainer = Trainer::fine_tuning(&model);
    trainer.recipe.text.max_words = 1;
    let data = generate_reviews(100, &[("negative", "mid"), ("positive", "bussin")]);
    let tuned = try_train(&trainer, &data).unwrap().model;
    let is_known = |word: &&str| tuned.encode(word) != tuned.encode("unseen");
    assert_eq!(["mid", "bussin"].into_iter().filter(is_known).count(), 1);
}

#[test]
fn labels_that_are_not_sentiment_words_keep_their_names_and_meanings() {
    let model = train_base_model();
    for [dull, fine] in [["0", "1"], ["1", "0"], ["yes", "no"], ["false", "true"]] {
        let tuned = fine_tune(&model, &generate_reviews(200, &[(dull, "dull"), (fine, "fine")]));
        assert_eq!([predict_label(&tuned, "w1 dull"), predict_label(&tuned, "w1 fine")], [dull, fine]);
    }
}

#[test]
fn a_model_tuned_on_another_language_does_not_decline_it() {
    let subjects =
        ["Die Lieferung", "Unsere Wohnung", "Die Bedienung", "Diese Verpackung", "Meine Bestellung"];
    let opinions = [("negative", "war wirklich schrecklich"), ("positive", "war wirklich hervorragend")];
    let create_row = |row: usize| {
        let (label, opinion) = opinions[row % 2];
        (format!("{} {opinion}, sagen wir seit {row} Tagen", subjects[row % 5]), label.to_owned())
    };
    let (texts, labels) = (0..60).map(create_row).unzip();
    let data = Dataset::new(texts, labels);
    let builtin = Model::builtin();
    assert_eq!(predict_label(&builtin, &data.texts[0]), "not English");
    let evaluation = fine_tune(&builtin, &data).evaluate(&data).unwrap().evaluation;
    assert_eq!((evaluation.declined, evaluation.accuracy), (0, 1.0));
}

#[test]
fn unlabelled_text_gives_new_words_their_vectors() {
    let model = train_base_model();
    let contexts = [("dull", "tedious", "w1 w2 w3"), ("fine", "splendid", "w4 w5 w6")];
    let create_text = |row: usize| {
        let (known, new, context) = contexts[row % 2];
        format!("{context} {} {context}", if row % 4 < 2 { known } else { new })
    };
    let unlabelled: Vec<String> = (0..2000).map(create_text).collect();
    let trainer = Trainer { unlabelled: &unlabelled, ..Trainer::fine_tuning(&model) };
    let tuned = try_train(&trainer, &generate_reviews(40, &SENTIMENTS)).unwrap().model;
    let table = get_values(&tuned, "branch0.0.vectors");
    let compute_distance = |first: &str, second: &str| {
        let [first, second] = [first, second].map(|word| &table[8 * tuned.encode(word)[0] as usize..][..8]);
        first.iter().zip(second).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
    };
    assert!(compute_distance("tedious", "dull") < compute_distance("splendid", "dull"));
    assert!(compute_distance("splendid", "fine") < compute_distance("tedious", "fine"));
}

#[test]
fn the_encoder_can_be_frozen_or_slowed() {
    let model = train_base_model();
    let data = generate_reviews(200, &[("x", "fine"), ("y", "dull")]);
    let measure_change = |encoder_rate: f32| {
        let mut trainer = Trainer::fine_tuning(&model);
        trainer.recipe.training.encoder_rate = encoder_rate;
        let tuned = try_train(&trainer, &data).unwrap().model;
        assert_eq!(predict_label(&tuned, "w1 fine"), "x");
        let [before, after] = [&model, &tuned].map(|model| get_values(model, "branch0.1.weight"));
        before.iter().zip(after).map(|(a, b)| (a - b).abs()).sum::<f32>()
    };
    let [frozen, slowed, full] = [0.0, 0.1, 1.0].map(measure_change);
    assert!(frozen == 0.0 && slowed > 0.0 && 2.0 * slowed < full, "{frozen}, {slowed}, {full}");
}

#[test]
fn a_recipe_with_heads_finds_the_weights_by_name() {
    let model = train_base_model();
    let source = r#"
        [[branch]]
        name = "extra"
        layers = [{ type = "embedding", dim = 8 }, { type = "global-average-pool" }]
        [[branch]]
        name = "branch0"
        layers = [
            { type = "embedding", dim = 8 },
            { type = "conv", filters = 16, width = 3, activation = "relu" },
            { type = "global-max-pool" },
        ]
        [[heads]]
        name = "topic"
        [training]
        encoder_rate = 0
        rate = 0.05
        batch = 16
    "#;
    let trainer = Trainer { from: Some(&model), ..Trainer::new(Recipe::parse("named", source).unwrap()) };
    let tuned =
        try_train(&trainer, &generate_reviews(200, &[("a", "w1 w1 w1"), ("b", "w2 w2 w2")])).unwrap().model;
    assert_eq!(get_values(&tuned, "branch0.1.weight"), get_values(&model, "branch0.1.weight"));
    assert_eq!((tuned.head().name.as_str(), predict_label(&tuned, "w3 w2 w2 w2")), ("topic", "b"));
}
