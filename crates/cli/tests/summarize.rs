//! The `summarize` command.

use std::process::{Command, Output};

use tempfile::TempDir;

const EXAMPLE: &str = include_str!("../../../examples/hotel-reviews.csv");

/// Runs `summarize` in a new directory, on a file with `content`.
fn run_summarize(content: &str, flags: &str) -> (Output, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.csv"), content).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_reelsense"));
    command.args(["summarize", "a.csv"]).args(flags.split_whitespace()).current_dir(&directory);
    (command.output().unwrap(), directory)
}

fn get_stdout(output: &Output) -> &str {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    str::from_utf8(&output.stdout).unwrap()
}

#[test]
fn the_terminal_shows_every_section() {
    let (output, _) = run_summarize(EXAMPLE, "--by hotel --date-column date --rating-column rating");
    let stdout = get_stdout(&output);
    let first_words: Vec<_> =
        stdout.split("\n\n").map(|section| section.split(' ').next().unwrap()).collect();
    assert_eq!(first_words, ["325", "aspect", "most", "most", "hotel", "month", "row", "month", "hotel"]);
    assert!(stdout.lines().all(|line| line.chars().count() <= 130), "{stdout}");
}

#[test]
fn the_json_file_equals_standard_output_on_any_number_of_threads() {
    let (output, _) = run_summarize(EXAMPLE, "--json --threads 1");
    let (_, directory) = run_summarize(EXAMPLE, "-o s.json --threads 3");
    assert_eq!(get_stdout(&output), std::fs::read_to_string(directory.path().join("s.json")).unwrap());
    let summary: serde_json::Value = serde_json::from_str(get_stdout(&output)).unwrap();
    assert!(summary["by"].is_null() && summary["count"] == 325 && summary["groups"] == serde_json::json!([]));
}

#[test]
fn control_codes_do_not_reach_the_terminal() {
    for flags in ["--by shop", "--by shop --json"] {
        let (output, _) = run_summarize("shop,text\nA\u{9b}2J,The food was \u{1b}[2J delicious\n", flags);
        let stdout = get_stdout(&output);
        assert!(stdout.contains("A\\u009b2J") && !stdout.contains(['\u{1b}', '\u{9b}']), "{stdout}");
    }
}

#[test]
fn errors_name_their_cause_and_write_nothing() {
    let content = "date,text\n03/04/2024,A wonderful stay\n";
    let cases = [
        ("--date-column date -o s.xlsx", 1, "--date-order dmy or --date-order mdy"),
        ("--date-column day", 1, "\"day\""),
        ("--period week", 2, "--date-column"),
        ("--date-column date --period decade", 2, "day, week, month, quarter, year"),
        ("-o s.pdf", 1, ".csv, .json or .xlsx"),
        ("-o a.csv", 1, "also an input"),
        ("-o s.json --report ./s.json", 1, "two outputs"),
    ];
    for (flags, status, cause) in cases {
        let (output, directory) = run_summarize(content, flags);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && stderr.contains(cause), "{flags}: {stderr}");
        assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 1);
    }
    let (output, _) = run_summarize(content, "--date-column date --date-order dmy");
    assert!(get_stdout(&output).contains("2024-04-03"));
}

#[cfg(unix)]
#[test]
fn the_documented_commands_run() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("examples")).unwrap();
    std::fs::write(directory.path().join("examples/hotel-reviews.csv"), EXAMPLE).unwrap();
    let script =
        include_str!("../../../docs/summaries.md").split("```").nth(1).unwrap().trim_start_matches("sh");
    let script = script.replace("reelsense ", &format!("'{}' ", env!("CARGO_BIN_EXE_reelsense")));
    get_stdout(&Command::new("sh").args(["-ec", &script]).current_dir(&directory).output().unwrap());
    assert!(std::fs::read(directory.path().join("hotels.xlsx")).unwrap().starts_with(b"PK"));
    assert!(
        std::fs::read_to_string(directory.path().join("hotels.html")).unwrap().contains("Trend by month")
    );
}
