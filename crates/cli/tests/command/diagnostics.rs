//! Cross-validation, error files, reports, score columns and multi-label files.

use serde_json::{Value, json};

use crate::support::{TestDirectory, create_csv};

/// A linear model, which trains in milliseconds.
const RECIPE: &str = "branch = [{layers = [{type = 'ngram-bag', order = 1, bits = 12, dim = 8}, {type = 'dense'}]}]\n\
                      training = {rate = 0.05, batch = 8, epochs = 5}";
const TOPIC_ROWS: [&str; 3] = ["cold soup #,food", "rude waiter #,staff", "huge bill #,price"];

/// A directory with `linear.toml`, and `a.csv` with three topics in rows 2 to 91 and then `extra_rows`.
fn create_directory(extra_rows: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("linear.toml", RECIPE);
    directory.write("a.csv", create_csv("text,label", &TOPIC_ROWS, 90) + extra_rows);
    directory
}

fn read_text(directory: &TestDirectory, name: &str) -> String {
    String::from_utf8(directory.read(name)).unwrap()
}

fn read_json(directory: &TestDirectory, name: &str) -> Value {
    serde_json::from_slice(&directory.read(name)).unwrap()
}

#[test]
fn few_rows_are_all_trained_on_and_cross_validated() {
    let directory = create_directory("");
    let trained = directory.run_json("train a.csv -o m --epochs 3 --json");
    let result = &trained["cross_validation"];
    assert_eq!(
        json!([trained["training_rows"], result["folds"], result["count"], result["accuracy"]]),
        json!([90, 5, 90, 1.0])
    );
    let unmeasured = directory.run_json("train a.csv -o n --epochs 3 --json --cross-validate 0");
    assert_eq!(unmeasured["cross_validation"], Value::Null);
    assert!(directory.read("m") == directory.read("n"));
}

#[test]
fn epochs_are_reported_only_where_a_network_is_trained() {
    let directory = create_directory("");
    for (flags, has_epochs) in [("", false), (" --epochs 1", true)] {
        let command = format!("train a.csv -o m --cross-validate 0 --report r.html{flags}");
        let output = directory.run(&command, "");
        assert_eq!(output.status, 0, "{}", output.stderr);
        let texts = [output.stdout, output.stderr, read_text(&directory, "r.html")];
        assert_eq!(texts.map(|text| text.contains("epoch")), [has_epochs; 3], "{flags}");
        assert_eq!(directory.run_json(&format!("{command} --json"))["probe_only"], !has_epochs);
    }
}

#[test]
fn cross_validation_cannot_score_by_memorizing_duplicates_or_groups() {
    // Each of the 40 words has one label and occurs in no other group, so only a leak predicts it.
    let create_rows = |has_suffix: bool| -> String {
        let format_row = |row: usize| {
            let suffix = if has_suffix { format!(" copy{}", row / 40) } else { String::new() };
            format!("the word{}{suffix},{},{}\n", row % 40, ["a", "b"][row % 2], row % 40)
        };
        format!("text,label,item\n{}", (0..200).map(format_row).collect::<String>())
    };
    let directory = create_directory("");
    directory.write("copies.csv", create_rows(false));
    directory.write("groups.csv", create_rows(true));
    let measure = |arguments: &str| {
        let trained = directory
            .run_json(&format!("train {arguments} --recipe linear.toml -o m --cross-validate 4 --json"));
        trained["cross_validation"]["accuracy"].as_f64().unwrap()
    };
    assert!(measure("groups.csv") > 0.9);
    assert!(measure("groups.csv --group-column item") < 0.75);
    assert!(measure("copies.csv") < 0.75);
}

#[test]
fn too_few_rows_for_folds_still_give_a_model() {
    let directory = TestDirectory::new();
    directory.write("a.csv", "text,label\nfine film,good\ndull film,bad\n");
    let output = directory.run("train a.csv -o m", "");
    assert!(output.status == 0 && output.stderr.contains("cannot cross-validate a.csv"), "{}", output.stderr);
    let output = directory.run("train a.csv -o m --cross-validate 2", "");
    assert!(output.status == 1 && output.stderr.contains("saved m, but"), "{}", output.stderr);
}

#[test]
fn train_ranks_wrong_labels_first_and_reports_its_curves() {
    let directory = create_directory("cold soup <b>,staff\n=huge bill,food\n");
    let stdout =
        directory.run_successfully("train a.csv --recipe linear.toml -o m --errors e.json --report r.html");
    assert!(stdout.contains("most confused: food as price (1), staff as food (1)"), "{stdout}");
    let rows = read_json(&directory, "e.json");
    assert_eq!(rows.as_array().unwrap().len(), 92);
    let mut first_rows =
        [0, 1].map(|rank| json!([rows[rank]["row"], rows[rank]["label"], rows[rank]["prediction"]]));
    first_rows.sort_by_key(Value::to_string);
    assert_eq!(json!(first_rows), json!([[92, "staff", "food"], [93, "food", "price"]]));
    let page = read_text(&directory, "r.html");
    for part in [
        "Accuracy by training rows",
        "Loss by epoch",
        "Most confused pairs",
        "cold soup &lt;b&gt;",
        "ngram-bag",
    ] {
        assert!(page.contains(part), "{part}");
    }

    let metrics = directory.run_json("evaluate a.csv -m m --errors e.csv --json");
    let errors = read_text(&directory, "e.csv");
    assert!(errors.starts_with("row,text,label,prediction,confidence,reason,disagreement\n"), "{errors}");
    assert!(errors.contains("93,'=huge bill,food,price,"), "{errors}");
    assert_eq!(metrics["accuracy"], (93 - errors.lines().count()) as f64 / 92.0);
}

#[test]
fn outputs_may_replace_neither_an_input_nor_each_other() {
    let directory = create_directory("");
    for (line, status, part) in [
        ("train a.csv -o m --errors a.csv", 1, "also an input"),
        ("train a.csv -o m.json --errors ./m.json", 1, "two outputs"),
        ("train a.csv -o m --errors e.pdf", 1, "the extension must be"),
        ("train a.csv -o m --errors e.csv --cross-validate 0", 2, "--errors needs"),
        ("train a.csv -o m --cross-validate 1", 2, "from 2 to 1000"),
        ("evaluate a.csv --errors a.csv", 1, "also an input"),
        ("evaluate a.csv --multi-label", 2, "not multi-label"),
    ] {
        let output = directory.run(line, "");
        assert!(output.status == status && output.stderr.contains(part), "{line}: {}", output.stderr);
    }
}

#[test]
fn coverage_agrees_with_min_confidence() {
    let directory = TestDirectory::new();
    let metrics = directory.run_json("evaluate reviews.csv --head sentiment --json");
    let point = metrics["coverage"].as_array().unwrap().last().unwrap();
    let line = format!(
        "predict -i reviews.csv --head sentiment --format json --min-confidence {}",
        point["min_confidence"]
    );
    let mut rows = directory.run_json(&line).as_array().unwrap().clone();
    rows.retain(|row| !row["prediction"].is_null());
    let correct_count = rows.iter().filter(|row| row["prediction"] == row["label"]).count();
    assert!(rows.len() < 30);
    assert_eq!(
        json!([point["count"], point["accuracy"]]),
        json!([rows.len(), correct_count as f64 / rows.len() as f64])
    );
    assert!(directory.run_successfully("evaluate reviews.csv --head sentiment").contains("--min-confidence"));
}

#[test]
fn top_k_and_scores_add_columns() {
    let directory = TestDirectory::new();
    let command = "predict --head stars The_worst_film_ever.";
    let scores = &directory.run_json(&format!("{command} --format jsonl"))["scores"];
    let limited = directory.run_json(&format!("{command} --format jsonl --top-k 2"));
    assert_eq!(limited["scores"].to_string(), json!({"1": scores["1"], "2": scores["2"]}).to_string());

    let csv = directory.run_successfully(&format!("{command} _ --top-k 2 --scores"));
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').skip(4).collect()).collect();
    assert_eq!(
        lines[0].join(" "),
        "top_1 top_1_score top_2 top_2_score score_1 score_2 score_3 score_4 score_5"
    );
    let expected = [1.0, scores["1"].as_f64().unwrap(), 2.0, scores["2"].as_f64().unwrap()];
    let expected = expected.into_iter().chain(scores.as_object().unwrap().values().filter_map(Value::as_f64));
    assert!(lines[1].iter().map(|cell| cell.parse::<f64>().unwrap()).eq(expected), "{csv}");
    assert_eq!(lines[2], [""; 9]);

    // The ranks are predictions too, so they are never taken for labels.
    directory.run_successfully("predict Wonderful Terrible --top-k 1 -o scored.csv");
    assert_eq!(directory.run("evaluate scored.csv", "").status, 1);
}

#[test]
fn every_form_of_multi_label_file_trains_the_same_model() {
    let directory = create_directory("");
    let create_file = |header: &str, rows: [&str; 3]| create_csv(header, &rows, 90).trim_start().to_owned();
    directory.write(
        "a.csv",
        create_file("text,labels", ["cold soup #,food", "rude chef #,food|staff", "rude host #,staff"]),
    );
    let fasttext = [
        "__label__food cold soup #",
        "__label__food __label__staff rude chef #",
        "__label__staff rude host #",
    ];
    directory.write("a.txt", create_file("", fasttext));
    assert!(directory.run("train a.csv -o m", "").stderr.contains("--multi-label"));
    let trained = directory.run_json("train a.csv --multi-label -o m --json --cross-validate 2");
    assert_eq!(trained["cross_validation"]["macro_f1"], 1.0);
    directory.run_successfully("train a.txt -o n --cross-validate 0");
    assert!(directory.read("m") == directory.read("n"));
    assert_eq!(
        directory.run_json("predict -m m --format jsonl rude_chef")["prediction"],
        json!(["food", "staff"])
    );

    directory.run_successfully("predict -m m -i a.txt -o scored.parquet");
    let metrics = directory.run_json("evaluate scored.parquet -m m --label-column prediction --json");
    assert_eq!(json!([metrics["count"], metrics["micro_f1"]]), json!([90, 1.0]));

    directory.write("b.csv", "text,labels\ncold soup,Food\nrude chef,food;staff;noise\n");
    let metrics = directory.run_json("evaluate b.csv -m m --json --errors e.json --report r.html");
    assert_eq!(json!([metrics["micro_f1"], metrics["macro_f1"]]), json!([6.0 / 7.0, 2.0 / 3.0]));
    let errors = read_json(&directory, "e.json");
    assert_eq!(
        json!([errors[0]["row"], errors[0]["label"], errors[1]]),
        json!([3, ["food", "staff", "noise"], null])
    );
    assert!(read_text(&directory, "r.html").contains("food, staff, noise"));
}

#[test]
fn a_printed_preset_is_a_recipe_and_info_accounts_for_every_parameter() {
    let directory = create_directory("");
    directory.write("default.toml", directory.run_successfully("preset default"));
    directory.run_successfully("train a.csv -o m --epochs 1 --cross-validate 0");
    directory.run_successfully("train a.csv -o n --epochs 1 --cross-validate 0 --recipe default.toml");
    assert!(directory.read("m") == directory.read("n"));

    directory.run_successfully("train a.csv -o m --recipe linear.toml");
    let info = directory.run_json("info m --json");
    let layers = info["layers"].as_array().unwrap();
    assert_eq!(json!([layers[1]["output_shape"], layers[1]["parameters"]]), json!(["[3]", 27]));
    assert_eq!(
        info["parameters"],
        layers.iter().filter_map(|layer| layer["parameters"].as_u64()).sum::<u64>()
    );
    assert!(directory.run_successfully("info m").trim_end().ends_with(" 27"));
}
