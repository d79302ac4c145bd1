//! Every format reads back what it writes.

use crate::support::*;

const FRAGMENTS: [&str; 26] = [
    ",",
    ";",
    "\t",
    "|",
    "\"",
    "\"\"",
    "\\",
    "\\\"",
    "\n",
    "\r\n",
    "\r",
    " ",
    "'",
    "=",
    "-",
    "007",
    "12",
    "good",
    "text",
    "é映🎬",
    "\u{feff}",
    "\u{1b}",
    "<b>&amp;",
    "_x000D_",
    "{",
    "]",
];

pub fn generate_rows(seed: u64, count: usize) -> Vec<Vec<String>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut cell = || (0..rng.usize(0..7)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect();
    (0..count).map(|_| vec![cell(), cell(), cell()]).collect()
}

pub fn write_rows(rows: &[Vec<String>], format: Format) -> Vec<u8> {
    let json: String = rows
        .iter()
        .map(|row| format!("{}\n", serde_json::json!({"a": row[0], "text": row[1], "b": row[2]})))
        .collect();
    let mut out = Vec::new();
    write_predictions(
        create_source("a.jsonl", json),
        Output { escape: false, ..create_output(&mut out, format) },
    )
    .unwrap();
    out
}

fn assert_round_trip(rows: &[Vec<String>], format: Format, seed: u64) {
    let read = read_table(create_source(&format!("out.{format:?}"), write_rows(rows, format)));
    assert_eq!(read[0][..5], ["a", "text", "b", "prediction", "confidence"], "{format:?}, seed {seed}");
    assert_eq!(read.len(), rows.len() + 1, "{format:?}, seed {seed}");
    for (read, row) in read[1..].iter().zip(rows) {
        assert_eq!(read[..3], row[..], "{format:?}, seed {seed}");
    }
}

#[test]
fn small_tables_with_special_characters_round_trip() {
    for seed in 0..40 {
        FORMATS
            .iter()
            .for_each(|&format| assert_round_trip(&generate_rows(seed, 1 + seed as usize % 8), format, seed));
    }
}

#[test]
fn tables_larger_than_buffers_and_batches_round_trip() {
    let mut rows = generate_rows(99, 2500);
    rows.iter_mut().for_each(|row| row[1] = row[1].repeat(30));
    FORMATS.iter().for_each(|&format| assert_round_trip(&rows, format, 99));
}

#[test]
fn any_bytes_give_rows_or_an_error_that_names_the_file() {
    let mut read = 0;
    for (index, row) in generate_rows(7, 2000).iter().enumerate() {
        let name = ["a.csv", "a.txt", "a.json"][index % 3];
        match read_table_with(create_source(name, row.join("\n")), &ReadOptions::default()) {
            Ok(_) => read += 1,
            Err(error) => assert!(error.to_string().starts_with(name), "{error}"),
        }
    }
    assert!(read > 500);
}
