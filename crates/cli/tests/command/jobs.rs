use serde_json::json;

use crate::support::TestDirectory;

#[test]
fn train_evaluate_predict_and_describe() {
    let directory = TestDirectory::new();
    let trained = directory.run_json("train reviews.csv -o m.safetensors --epochs 7 --json");
    assert_eq!(trained["epochs"].as_array().unwrap().len(), 7);
    assert!(!directory.path().join("m.safetensors.checkpoint").exists());

    let metrics = directory.run_json("evaluate reviews.csv -m m.safetensors --json --report page.html");
    assert!(metrics["count"] == 30 && metrics["accuracy"].as_f64().unwrap() > 0.85, "{metrics}");
    for field in ["precision", "recall", "f1", "roc_auc", "ece", "confusion", "per_class"] {
        assert!(!metrics[field].is_null(), "{field}");
    }
    assert!(directory.read("page.html").starts_with(b"<!"));
    assert!(directory.run_successfully("evaluate reviews.csv -m m.safetensors").contains("95% interval"));
    assert_eq!(
        directory.run_json("predict -m m.safetensors --format jsonl terrible_boring_mess")["prediction"],
        "negative"
    );
    assert!(directory.run_successfully("info m.safetensors").contains("negative, positive"));
}

#[test]
fn the_imdb_directory_trains_on_one_half_and_evaluates_on_the_other() {
    let directory = TestDirectory::new();
    for (subdirectory, count, text) in [
        ("train/pos", 6, "fine"),
        ("train/neg", 6, "dull"),
        ("train/unsup", 3, "meh"),
        ("test/pos", 2, "fine"),
        ("test/neg", 1, "dull"),
    ] {
        (0..count).for_each(|id| {
            directory.write(&format!("aclImdb/{subdirectory}/{id}_1.txt"), format!("{text} film {id}"))
        });
    }
    let trained = directory.run_json("train aclImdb --preset cnn7 -o m --json");
    assert_eq!(
        (trained["training_rows"].as_u64(), trained["labels"].as_array().unwrap().len()),
        (Some(12), 2)
    );
    assert_eq!(directory.run_json("evaluate aclImdb -m m --json")["count"], 3);
}

#[test]
fn predict_keeps_every_row_and_column() {
    let directory = TestDirectory::new();
    let lines = directory.run("predict --format jsonl", "A wonderful film.\n\nA terrible film.\n").stdout;
    let rows: Vec<serde_json::Value> =
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let predictions: Vec<_> = rows
        .iter()
        .map(|row| json!([row["prediction"], row["reason"], row["confidence"].is_null()]))
        .collect();
    assert_eq!(
        predictions,
        [
            json!(["positive", null, false]),
            json!([null, "empty text", true]),
            json!(["negative", null, false])
        ]
    );

    directory.run_successfully("predict -i reviews.csv -o scored.csv --explain");
    let scored = String::from_utf8(directory.read("scored.csv")).unwrap();
    assert_eq!(
        (scored.lines().next(), scored.lines().count()),
        (Some("film,label,text,prediction,confidence,reason,top_words"), 31)
    );
}

#[test]
fn explain_summarize_vectors_and_completions() {
    let directory = TestDirectory::new();
    let word = &directory.run_json("explain A_wonderful_film --json")["words"][1];
    assert!(
        word["text"] == "wonderful"
            && word["start"] == 2
            && word["end"] == 11
            && word["contribution"].as_f64().unwrap() > 0.0
    );
    assert!(!directory.run_successfully("explain A_wonderful_\u{1b}[2J_film").contains('\u{1b}'));

    let summary = directory.run_json("summarize reviews.csv --by film --json --report page.html");
    assert!(summary["groups"].as_array().unwrap().iter().all(|group| group["count"] == 10));
    let stdout = directory.run_successfully("summarize reviews.csv --by film");
    assert_eq!(stdout.rsplit_once("\n\n").unwrap().1.lines().count(), 4);

    directory.run_successfully("vectors reviews.csv -o v.txt --min-count 2");
    assert!(
        directory
            .run("train reviews.csv --preset cnn-blstm --vectors v.txt --epochs 1 -o m", "")
            .stderr
            .contains("the vectors cover")
    );
    assert!(directory.run_successfully("completions bash").contains("--min-confidence"));
}

#[test]
fn stars_alone_can_be_the_labels() {
    let directory = TestDirectory::new();
    directory
        .write("stars.csv", "stars,review\n5,fine film\n1,dull film\n3,so so\n4,fine cast\n2,dull cast\n");
    let trained = directory.run_json("train stars.csv --rating-column stars -o m --json");
    assert_eq!(json!([trained["labels"], trained["skipped_rows"]]), json!([["negative", "positive"], 1]));
}

#[test]
fn a_first_line_that_could_be_mistaken_is_read_as_meant() {
    let directory = TestDirectory::new();
    let review = "I have read the book twice, text, comment, and all the rest of it, and this film gets it right, from the first scene to the last.";
    directory.write("long.txt", review);
    assert_eq!(directory.run_json("predict -i long.txt --format jsonl")["text"], review);
    directory.write("huge.txt", "so good, bad, ".repeat(40_000));
    assert_eq!(directory.run_successfully("predict -i huge.txt --format jsonl").lines().count(), 1);
    directory.write("shares.csv", "text,positive\nA fine film,0.9\n");
    assert_eq!(directory.run_json("predict -i shares.csv --format jsonl")["text"], "A fine film");
}

#[test]
fn the_report_gives_an_error_the_row_that_a_spreadsheet_shows() {
    let directory = TestDirectory::new();
    let blank = ",positive\n".repeat(40);
    let output = directory
        .run("evaluate - --report page.html", &format!("text,label\n{blank}A terrible film,positive\n"));
    assert_eq!(output.status, 0, "{}", output.stderr);
    let page = String::from_utf8(directory.read("page.html")).unwrap();
    assert!(page.contains("Evaluation on standard input"));
    assert!(page.split_once("Most confident mistakes").unwrap().1.contains(">42<"), "{page}");
}

#[test]
fn tables_line_up_wide_characters_and_notes_count_in_the_singular() {
    let directory = TestDirectory::new();
    directory.write("wide.csv", "film,text\n七人の侍,A wonderful film\n,\"...\"\n");
    let output = directory.run("summarize wide.csv --by film", "");
    let lines: Vec<_> = output.stdout.rsplit_once("\n\n").unwrap().1.lines().collect();
    assert!(lines[0].starts_with("film      texts"), "{}", output.stdout);
    assert!(lines[1].starts_with("(blank)   1") && lines[2].starts_with("七人の侍  1"), "{}", output.stdout);
    assert_eq!(
        output.stderr,
        "wide.csv: text column \"text\"\nleft out of the shares: 1 text with no prediction\n"
    );
    assert_eq!(directory.run("predict superb -o one.csv", "").stderr, "wrote 1 row to one.csv\n");
    assert!(directory.run_successfully("predict superb -o -").starts_with("text,prediction"));
}
