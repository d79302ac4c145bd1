use std::ops::ControlFlow;

use reelsense::data::Dataset;
use reelsense::recipe::{Optimizer, Schedule};
use reelsense::train::Event;
use reelsense::{Error, Precision, Recipe, Trainer};

use crate::support::{
    SENTIMENTS, create_small_recipe, generate_reviews, predict_label, run_with_threads, train, try_train,
};

#[test]
fn every_preset_learns() {
    for name in Recipe::presets() {
        let mut recipe = Recipe::preset(name).unwrap();
        recipe.training.batch = 8;
        let model = try_train(
            &Trainer { epochs: Some(5), ..Trainer::new(recipe) },
            &generate_reviews(300, &SENTIMENTS),
        )
        .unwrap()
        .model;
        assert!(
            model.evaluate(&generate_reviews(100, &SENTIMENTS)).unwrap().evaluation.accuracy > 0.9,
            "{name}"
        );
    }
}

#[test]
fn the_same_seed_and_threads_give_the_same_bytes() {
    let data = generate_reviews(200, &SENTIMENTS);
    let bytes = |seed| {
        run_with_threads(3, || {
            try_train(&Trainer { seed, ..Trainer::new(create_small_recipe()) }, &data)
                .unwrap()
                .model
                .to_bytes()
        })
    };
    assert!(bytes(1) == bytes(1));
    assert!(bytes(1) != bytes(2));
}

#[test]
fn label_order_in_the_file_does_not_change_the_prediction() {
    let mut classes = [("anger", "grr"), ("joy", "yay"), ("fear", "eek")];
    for _ in 0..3 {
        classes.rotate_left(1);
        let model = train(create_small_recipe(), &generate_reviews(240, &classes));
        assert_eq!(model.labels(), ["anger", "fear", "joy"]);
        classes.iter().for_each(|(label, keyword)| {
            assert_eq!(predict_label(&model, &format!("w1 {keyword} w2")), *label)
        });
    }
}

/// Gives each row a word of its own, or of its group's, which the vocabulary holds only if it was trained on.
fn find_held_out_rows(data: &mut Dataset, get_marker: impl Fn(usize) -> usize) -> (Vec<usize>, usize) {
    data.texts.iter_mut().enumerate().for_each(|(row, text)| *text += &format!(" mark{}", get_marker(row)));
    let trained =
        try_train(&Trainer { epochs: Some(1), ..Trainer::new(create_small_recipe()) }, data).unwrap();
    let unseen =
        (0..data.len()).filter(|&row| trained.model.encode(&format!("mark{}", get_marker(row))) == [0]);
    (unseen.collect(), trained.history.validation_rows)
}

#[test]
fn validation_is_a_stratified_tenth_that_the_vocabulary_never_sees() {
    let (rows, count) = find_held_out_rows(
        &mut generate_reviews(200, &[SENTIMENTS[0], SENTIMENTS[1], SENTIMENTS[1], SENTIMENTS[1]]),
        |row| row,
    );
    assert_eq!((rows.len(), count), (20, 20));
    assert_eq!(rows.iter().filter(|&row| row % 4 == 0).count(), 5);
}

#[test]
fn copies_and_groups_stay_on_one_side() {
    let mut copies =
        generate_reviews(100, &SENTIMENTS).select(&(0..200).map(|row| row / 2).collect::<Vec<_>>());
    let mut grouped = generate_reviews(200, &SENTIMENTS);
    grouped.groups = Some((0..200).map(|row| (row / 5).to_string()).collect());
    for (rows, count) in
        [find_held_out_rows(&mut copies, |row| row / 2), find_held_out_rows(&mut grouped, |row| row / 5)]
    {
        assert_eq!((rows.len(), count), (20, 20));
    }
}

#[test]
fn the_best_epoch_is_the_one_kept() {
    // Validation labels that are all wrong get worse as training goes on.
    let validation = generate_reviews(60, &[("positive", "dull"), ("negative", "fine")]);
    let mut recipe = create_small_recipe();
    recipe.branches.truncate(1);
    recipe.training.rate = 0.002;
    let trainer = Trainer { validation: Some(&validation), epochs: Some(12), ..Trainer::new(recipe) };
    let trained = try_train(&trainer, &generate_reviews(200, &SENTIMENTS)).unwrap();
    let accuracies: Vec<f32> =
        trained.history.epochs.iter().map(|epoch| epoch.validation_accuracy.unwrap()).collect();
    let best = accuracies.iter().copied().fold(0.0, f32::max);
    assert!(accuracies.len() == 12 && accuracies[11] < best, "{accuracies:?}");
    assert_eq!(accuracies[trained.history.best_epoch - 1], best);
    assert_eq!(trained.model.evaluate(&validation).unwrap().evaluation.accuracy as f32, best);
}

#[test]
fn a_resumed_run_gives_the_uninterrupted_runs_model() {
    let data = generate_reviews(200, &SENTIMENTS);
    let directory = tempfile::tempdir().unwrap();
    let checkpoint = directory.path().join("state");
    let unlabelled = generate_reviews(90, &SENTIMENTS).texts;
    let inverted = generate_reviews(60, &[("positive", "dull"), ("negative", "fine")]);
    for (optimizer, schedule, validation) in
        [(Optimizer::Adam, Schedule::Linear, None), (Optimizer::Rmsprop, Schedule::Constant, Some(&inverted))]
    {
        let mut recipe = create_small_recipe();
        recipe.training.optimizer = optimizer;
        recipe.training.schedule = schedule;
        recipe.vectors.rate = 0.5;
        let trainer = Trainer { unlabelled: &unlabelled, validation, ..Trainer::new(recipe) };
        let uninterrupted = try_train(&trainer, &data).unwrap().model.to_bytes();
        let trainer = Trainer { checkpoint: Some(&checkpoint), ..trainer };
        let stop = &mut |event: Event| {
            if matches!(event, Event::Step { epoch: 4, .. }) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        assert!(matches!(trainer.train(&data, stop), Err(Error::Stopped)));

        let resuming = Trainer { resume: true, ..trainer };
        let mut epochs = Vec::new();
        let resumed = resuming.train(&data, &mut |event| {
            if let Event::Epoch(metrics) = event {
                epochs.push(metrics.epoch);
            }
            ControlFlow::Continue(())
        });
        assert_eq!(epochs, [4]);
        assert!(resumed.unwrap().model.to_bytes() == uninterrupted);
        let other = try_train(&Trainer { seed: 9, ..resuming.clone() }, &data).unwrap_err().to_string();
        assert!(other.contains("other data or settings"), "{other}");
        let other_precision = Trainer { precision: Precision::F32, ..resuming.clone() };
        let message = try_train(&other_precision, &data).unwrap_err().to_string();
        assert!(message.contains("precision auto") && message.contains("precision f32"), "{message}");
        let thread_count = rayon::current_num_threads() + 1;
        let message = run_with_threads(thread_count, || try_train(&resuming, &data)).unwrap_err().to_string();
        assert!(message.contains(&format!("resuming with threads {thread_count},")), "{message}");
        let mut bytes = std::fs::read(&checkpoint).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(&checkpoint, bytes).unwrap();
        assert!(try_train(&resuming, &data).unwrap_err().to_string().contains("not a whole checkpoint"));
    }
}

#[test]
fn a_loss_that_is_not_a_number_is_an_error() {
    let mut recipe = create_small_recipe();
    recipe.training.optimizer = Optimizer::Sgd;
    recipe.training.rate = 1e30;
    assert!(matches!(
        try_train(&Trainer::new(recipe), &generate_reviews(200, &SENTIMENTS)),
        Err(Error::Diverged { epoch: 1 })
    ));
}

#[test]
fn untrainable_data_is_refused() {
    let refusal =
        |data: Dataset| try_train(&Trainer::new(create_small_recipe()), &data).unwrap_err().to_string();
    assert!(refusal(generate_reviews(9, &SENTIMENTS[..1])).contains("at least two classes"));
    assert!(refusal(generate_reviews(0, &SENTIMENTS)).contains("no rows"));
    assert!(
        refusal(Dataset::new(vec!["<br>".into(), "<p>".into()], vec!["a".into(), "b".into()]))
            .contains("no words")
    );
}

#[test]
fn ratings_soften_targets_and_weights_shift_predictions() {
    let mut data =
        generate_reviews(400, &[("bad", "awful"), ("bad", "meh"), ("good", "okay"), ("good", "superb")]);
    data.ratings = Some((0..400).map(|row| Some([1.0, 4.0, 7.0, 10.0][row % 4])).collect());
    let mut recipe = create_small_recipe();
    recipe.training.rating_share = 1.0;
    recipe.training.calibrate = false;
    recipe.training.epochs = 10;
    let scores = train(recipe, &data).predict(&["w1 awful w2", "w1 meh w2", "w1 okay w2", "w1 superb w2"]);
    let good: Vec<f32> = scores.iter().map(|prediction| prediction.scores[1]).collect();
    assert!(good.is_sorted() && good[1] > 0.1 && good[2] < 0.9, "{good:?}");

    let mut disputed = generate_reviews(300, &[("a", "same"), ("b", "same")]);
    for (weights, expected) in [([9.0, 1.0], "a"), ([1.0, 9.0], "b")] {
        disputed.weights = Some((0..300).map(|row| weights[row % 2]).collect());
        assert_eq!(predict_label(&train(create_small_recipe(), &disputed), "same"), expected);
    }
}

#[test]
fn vectors_initialize_the_embedding_and_their_coverage_is_reported() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("vectors.txt");
    std::fs::write(&path, "fine 1 2 3 4 5 6 7 8\nelse 0 0 0 0 0 0 0 1\n").unwrap();
    let mut recipe = create_small_recipe();
    let mut notes = Vec::new();
    recipe.vectors.rate = 0.0;
    let trained = Trainer { vectors: Some(&path), ..Trainer::new(recipe) }.train(
        &generate_reviews(100, &SENTIMENTS),
        &mut |event| {
            if let Event::Note(note) = event {
                notes.push(note);
            }
            ControlFlow::Continue(())
        },
    );
    let model = trained.unwrap().model;
    assert_eq!(notes, ["the vectors cover 1 of the vocabulary's 42 words (2.4%)"]);
    let row = 8 * model.encode("fine")[0] as usize;
    assert_eq!(
        model.network().parameters()[0].values()[row..row + 8],
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]
    );
}

#[test]
fn the_default_recipe_has_more_networks_with_unlabelled_text() {
    let data = generate_reviews(40, &SENTIMENTS);
    let unlabelled = generate_reviews(50, &SENTIMENTS).texts;
    let trainer = Trainer { epochs: Some(1), ..Trainer::new(Recipe::preset("default").unwrap()) };
    let branches = |trainer: &Trainer| try_train(trainer, &data).unwrap().model.recipe().branches.len();
    // The probe replaces the two n-gram branches.
    assert_eq!(
        (branches(&trainer), branches(&Trainer { unlabelled: &unlabelled, ..trainer.clone() })),
        (1, 4)
    );
}

#[test]
fn rows_of_weight_zero_change_nothing() {
    let clean = generate_reviews(200, &SENTIMENTS);
    let noise = generate_reviews(300, &[("positive", "dull"), ("negative", "fine"), ("other", "novel")]);
    let mut padded =
        Dataset::new([&noise.texts[..], &clean.texts].concat(), [&noise.labels[..], &clean.labels].concat());
    padded.weights = Some((0..500).map(|row| f32::from(row >= 300)).collect());
    let [expected, actual] =
        [clean, padded].map(|data| try_train(&Trainer::new(create_small_recipe()), &data).unwrap());
    assert_eq!(actual.history.validation, expected.history.validation);
    assert!(actual.model.to_bytes() == expected.model.to_bytes());
}

#[test]
fn the_validation_accuracy_counts_declined_rows_as_evaluate_does() {
    let mut validation = generate_reviews(30, &SENTIMENTS);
    validation.texts[..10].iter_mut().for_each(|text| *text = "unseen".into());
    let trainer = Trainer { validation: Some(&validation), ..Trainer::new(create_small_recipe()) };
    let trained = try_train(&trainer, &generate_reviews(200, &SENTIMENTS)).unwrap();
    let evaluation = trained.model.evaluate(&validation).unwrap().evaluation;
    assert_eq!(evaluation.declined, 10);
    assert_eq!(trained.history.validation[0].accuracy, evaluation.accuracy as f32);
    assert_eq!(trained.history.validation[0].accuracy_interval, Some(evaluation.accuracy_interval));
}

#[test]
fn the_end_of_a_huge_training_text_is_learned() {
    let mut data = generate_reviews(40, &SENTIMENTS);
    let mut recipe = create_small_recipe();
    recipe.training.validation = 0.0;
    let max_length = train(recipe.clone(), &data).network().max_training_length();
    data.texts[1] = "w1 ".repeat(max_length) + "terminal";
    recipe.training.epochs = 1;
    let model = train(recipe, &data);
    let weights = model.network().find_parameter("branch1.0.weights").unwrap().values();
    let mut buckets = Vec::new();
    reelsense::recipe::layers::NgramHasher::new(1, 10)
        .append_distinct_buckets(&model.encode("terminal"), &mut buckets);
    assert_ne!(model.encode("terminal"), [0]);
    assert!(weights[buckets[0] as usize] > 0.0);
}
