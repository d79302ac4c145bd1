//! Quick reproductions of both papers, on generated reviews.

mod fixtures;

use std::collections::HashSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use fixtures::{Fixture, HALF_ROW_COUNT};
use reelsense::data::Dataset;
use reelsense::train::Event;
use reelsense::{Error, Recipe, Trainer};
use reelsense_papers::{Paper, Progress, ReproduceError, Reproduction, Results, Run};
use serde_json::Value;

fn quick_reproduction<'a>(paper: Paper, data: &'a Path, output: &'a Path) -> Reproduction<'a> {
    Reproduction { paper, data, vectors: None, quick: true, seeds: 1, output }
}

fn run_to_end(reproduction: &Reproduction) -> Result<Results, ReproduceError> {
    reproduction.run(&mut |_| ControlFlow::Continue(()))
}

/// Stops after the splits are written.
fn run_until_first_run(reproduction: &Reproduction) -> ReproduceError {
    let at_first_run = &mut |progress: Progress| match progress {
        Progress::Run { .. } => ControlFlow::Break(()),
        Progress::Training(_) => ControlFlow::Continue(()),
    };
    reproduction.run(at_first_run).unwrap_err()
}

fn iter_runs(results: &Results) -> impl Iterator<Item = &Run> {
    results.tables.iter().flat_map(|table| &table.rows).flat_map(|row| &row.runs)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// The training, validation and test rows, from 0.
fn read_split(output: &Path, name: &str) -> [Vec<usize>; 3] {
    let split: Value = serde_json::from_str(&read(output.join(format!("split-{name}.json")))).unwrap();
    ["training", "validation", "test"].map(|part| {
        split[part].as_array().unwrap().iter().map(|row| row.as_u64().unwrap() as usize - 1).collect()
    })
}

fn read_predictions(output: &Path, run: &str) -> Vec<Value> {
    let lines = read(output.join("runs").join(run).join("predictions.jsonl"));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn cnn_blstm_reports_what_its_runs_predicted() {
    let fixture = Fixture::new();
    let data = fixture.write_tables();
    let vectors = fixture.write_vectors(50);
    let output = fixture.path("out");
    let results = run_to_end(&Reproduction {
        vectors: Some(&vectors),
        seeds: 2,
        ..quick_reproduction(Paper::CnnBlstm, &data, &output)
    })
    .unwrap();
    assert_eq!(results.tables.iter().map(|table| table.rows.len()).collect::<Vec<_>>(), [3, 2, 3, 3, 3, 4]);

    let headline = &results.tables[0].rows[0];
    let accuracy = |run: &Run| {
        let rows = read_predictions(&output, &run.name);
        rows.iter().filter(|row| row["label"] == row["prediction"]).count() as f64 / rows.len() as f64
    };
    let [first, second] = [0, 1].map(|seed| accuracy(&headline.runs[seed]));
    assert!((headline.metrics.accuracy.mean - (first + second) / 2.0).abs() < 1e-12);
    assert!(
        (headline.metrics.accuracy.deviation.unwrap() - (first - second).abs() / 2f64.sqrt()).abs() < 1e-12
    );
    assert_ne!(
        read_predictions(&output, &headline.runs[0].name),
        read_predictions(&output, &headline.runs[1].name)
    );

    let layers = |run: &str| read(output.join(format!("runs/{run}-seed0/recipe.toml")));
    assert_eq!(layers("cnn3-blstm-random").matches("\"max-pool\"").count(), 3);
    assert!(!layers("blstm-random").contains("conv") && !layers("cnn-learned").contains("lstm"));
    assert!(layers("peepholes-learned").contains("bidirectional = false\npeepholes = true"));
    assert!(read(output.join("results.md")).contains("| Mean | 84.50 |"));
    assert_eq!(read(output.join("report.html")).matches("<svg").count(), 2 * results.tables.len());
}

#[test]
fn cnn7_excludes_test_texts_from_vectors_and_runs_are_reproducible() {
    let fixture = Fixture::new();
    let data = fixture.write_tables();
    let output = fixture.path("out");
    let results = run_to_end(&quick_reproduction(Paper::Cnn7, &data, &output)).unwrap();
    assert_eq!(results.tables.iter().map(|table| table.rows.len()).collect::<Vec<_>>(), [4, 2, 8, 8, 2]);
    assert!(read(output.join("runs/six-seed0/recipe.toml")).contains("flatten"));

    let [training, validation, test] = read_split(&output, "I");
    assert!([&training, &validation, &test].into_iter().flatten().all(|&row| row < HALF_ROW_COUNT));
    assert_eq!(test.len(), HALF_ROW_COUNT / 4);
    // Every review has a word of its own, and a copy among the unlabelled ones.
    let vectors = read(output.join("vectors-I.txt"));
    let has_vector = |row: &usize| vectors.contains(&format!("\nown{row} "));
    assert!(training.iter().all(has_vector) && !validation.iter().chain(&test).any(has_vector));

    let all = Dataset::new(fixture.texts.clone(), fixture.labels.clone());
    let validation = all.select(&validation);
    let test = all.select(&test);
    let mut unlabelled = fixtures::create_unlabelled_texts(&fixture.texts);
    unlabelled.retain(|text| !test.texts.contains(text));
    let recipe = Recipe::read(output.join("runs/cnn7-tuned-I-seed0/recipe.toml")).unwrap();
    let vectors = output.join("vectors-I.txt");
    let trainer = Trainer {
        vectors: Some(&vectors),
        unlabelled: &unlabelled,
        validation: Some(&validation),
        ..Trainer::new(recipe)
    };
    let model = trainer.train(&all.select(&training), &mut |_| ControlFlow::Continue(())).unwrap().model;
    let saved_confidences = read_predictions(&output, "cnn7-tuned-I-seed0")
        .into_iter()
        .map(|row| row["confidence"].as_f64().map(|value| value as f32));
    assert!(model.predict(&test.texts).iter().map(|prediction| prediction.confidence).eq(saved_confidences));
}

#[test]
fn interrupted_reproduction_resumes_to_identical_results() {
    let fixture = Fixture::new();
    let data = fixture.write_single_table();
    let uninterrupted = fixture.path("whole");
    let interrupted = fixture.path("cut");
    let expected = run_to_end(&quick_reproduction(Paper::CnnBlstm, &data, &uninterrupted)).unwrap();
    assert!(expected.notes[0].contains("Stanford's GloVe are skipped"));
    assert!(iter_runs(&expected).all(|run| !run.name.contains("stanford")));

    let epochs_until = |last: usize| {
        let mut epochs = 0;
        let outcome = quick_reproduction(Paper::CnnBlstm, &data, &interrupted).run(&mut |progress| {
            epochs += usize::from(matches!(progress, Progress::Training(Event::Epoch(_))));
            if epochs == last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        (epochs, outcome)
    };
    // In the middle of the second run.
    assert!(matches!(epochs_until(3).1, Err(ReproduceError::Run(Error::Stopped))));
    let names: HashSet<&str> = iter_runs(&expected).map(|run| run.name.as_str()).collect();
    assert_eq!(epochs_until(usize::MAX).0, 2 * names.len() - 3);
    for name in names {
        assert_eq!(read_predictions(&interrupted, name), read_predictions(&uninterrupted, name), "{name}");
        assert!(!interrupted.join("runs").join(name).join("checkpoint").exists());
    }
    let report = read(interrupted.join("results.json"));
    assert_eq!(epochs_until(usize::MAX).0, 0);
    assert_eq!(read(interrupted.join("results.json")), report);
}

#[test]
fn every_form_of_the_data_gives_the_same_split() {
    let fixture = Fixture::new();
    let split_of = |data: &Path, name: &str| {
        let output = fixture.path(name);
        assert!(matches!(
            run_until_first_run(&quick_reproduction(Paper::Cnn7, data, &output)),
            ReproduceError::Run(Error::Stopped)
        ));
        read_split(&output, "II")
    };
    let expected = split_of(&fixture.write_tables(), "from-tables");
    assert_eq!(expected.each_ref().map(Vec::len), [85, 5, 30]);
    assert_eq!(split_of(&fixture.write_directory(), "from-folder"), expected);
    assert_eq!(split_of(&fixture.write_single_table(), "from-one-table"), expected);
}

#[test]
fn duplicate_texts_stay_in_one_split_part() {
    let mut fixture = Fixture::new();
    fixture.texts = (0..2 * HALF_ROW_COUNT).map(|row| fixture.texts[row / 7].clone()).collect();
    let output = fixture.path("out");
    run_until_first_run(&quick_reproduction(Paper::CnnBlstm, &fixture.write_single_table(), &output));
    let parts = read_split(&output, "all").map(|rows| rows.iter().map(|row| row / 7).collect::<HashSet<_>>());
    assert_eq!(parts.iter().map(HashSet::len).sum::<usize>(), (2 * HALF_ROW_COUNT).div_ceil(7));

    fixture.texts.fill("the same".into());
    let message =
        run_until_first_run(&quick_reproduction(Paper::CnnBlstm, &fixture.write_single_table(), &output))
            .to_string();
    assert!(message.contains("IMDB Dataset.csv: there are too few different reviews"), "{message}");
}

#[test]
fn results_of_other_settings_are_neither_reused_nor_overwritten() {
    let fixture = Fixture::new();
    let data = fixture.write_tables();
    let other_data = fixture.write_single_table();
    let output = fixture.path("out");
    let first = quick_reproduction(Paper::CnnBlstm, &data, &output);
    let one_epoch_from = |vectors: &Path| {
        let outcome =
            Reproduction { vectors: Some(vectors), ..first.clone() }.run(&mut |progress| match progress {
                Progress::Training(Event::Epoch(_)) => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            });
        outcome.unwrap_err().to_string()
    };
    assert!(one_epoch_from(&fixture.write_vectors(20)).contains("20 dimensions"));
    // The failed run wrote no results, so its setup can change.
    assert_eq!(one_epoch_from(&fixture.write_vectors(50)), "stopped at the caller's request");
    assert!(one_epoch_from(&fixture.write_vectors(20)).contains("another value of `vectors`"));

    for (other, setting) in [
        (Reproduction { quick: false, ..first.clone() }, "quick"),
        (Reproduction { paper: Paper::Cnn7, ..first.clone() }, "paper"),
        (Reproduction { data: &other_data, ..first.clone() }, "data"),
    ] {
        assert!(
            matches!(run_until_first_run(&other), ReproduceError::SettingMismatch { setting: actual, .. } if actual == setting)
        );
    }
}
