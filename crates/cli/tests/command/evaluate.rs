//! The `evaluate` and `summarize` commands.

use serde_json::json;

use crate::support::{CommandOutput, TestDirectory};

/// Runs `command` on a CSV file with `content`.
fn run_command(command: &str, content: &str, flags: &[&str]) -> CommandOutput {
    let directory = TestDirectory::new();
    directory.write("a.csv", content);
    directory.create_command(&format!("{command} a.csv")).args(flags).output().unwrap().into()
}

/// A negative and a positive review, with `values` in the column `name`.
fn create_csv(name: &str, values: [&str; 2]) -> String {
    format!(
        "text,{name}\nA terrible and boring film,{}\nAn excellent and moving film,{}\n",
        values[0], values[1]
    )
}

#[test]
fn labels_that_the_model_lacks_are_reported() {
    let content =
        create_csv("label", ["negative", "positive"]) + "It opens at nine,neutral\nA great offer,advert\n";
    let output = run_command("evaluate", &content, &["--json", "--report", "a.html"]);
    let metrics = output.parse_json();
    assert_eq!(metrics["accuracy"], 2.0 / 3.0);
    assert_eq!(metrics["skipped_neutral"], 1);
    assert_eq!(metrics["unknown_labels"], json!([{"label": "advert", "count": 1}]));
    for part in ["4 classes", "skipped 1 neutral row", "counted as wrong: 1 row"] {
        assert!(output.stderr.contains(part), "{}", output.stderr);
    }
}

#[test]
fn a_label_map_translates_labels() {
    let content = create_csv("label", ["-2", "Would buy"]);
    let output = run_command("evaluate", &content, &[]);
    assert!(output.status == 1 && output.stderr.contains("--label-map"), "{}", output.stderr);
    let flags = ["--json", "--label-map", "-2=negative", "--label-map", "would buy=positive"];
    assert_eq!(run_command("evaluate", &content, &flags).parse_json()["accuracy"], 1.0);
    assert_eq!(run_command("evaluate", &content, &["--label-map", "positive"]).status, 2);
}

#[test]
fn the_rating_scale_is_printed_and_can_be_stated() {
    let content = create_csv("grade", ["1", "2"]);
    let output = run_command("evaluate", &content, &[]);
    assert!(output.status == 1 && output.stderr.contains("--rating-column"), "{}", output.stderr);
    let output = run_command("evaluate", &content, &["--rating-column", "grade"]);
    assert!(output.stderr.contains("one class, \"negative\", on the scale 1 to 5"), "{}", output.stderr);
    let flags = ["--json", "--rating-column", "grade", "--rating-scale", "1-2"];
    assert_eq!(run_command("evaluate", &content, &flags).parse_json()["accuracy"], 1.0);
}

#[test]
fn the_summary_table_is_bounded() {
    let rows: String = (0..1005).map(|index| format!("Excellent,item-{index}\n")).collect();
    let output = run_command("summarize", &format!("text,item\n{rows}"), &["--by", "item"]);
    assert_eq!(output.stdout.rsplit_once("\n\n").unwrap().1.lines().count(), 1002);
    assert!(output.stdout.ends_with("omitted: 5 groups; --json has all\n"));
}
