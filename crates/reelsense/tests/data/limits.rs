//! Input past a limit is refused, and input just inside one is read.

use reelsense::data::limits::{COLUMNS, JSON_DEPTH, ROW_BYTES, TEXT_BYTES};

use crate::support::*;

#[test]
fn text_size_is_limited() {
    let csv = |bytes| create_source("a.csv", format!("label,text\npos,\"{}\"\n", "a".repeat(bytes)));
    assert_eq!(read_dataset(csv(TEXT_BYTES)).texts[0].len(), TEXT_BYTES);
    assert_refused(csv(TEXT_BYTES + 1), &["row 2", "limit of 16 MB"]);
}

#[test]
fn row_size_is_limited() {
    let json = format!("{{\"text\":\"{}", "a".repeat(ROW_BYTES));
    assert_refused(create_source("a.jsonl", json), &["row 1", "limit of 32 MB"]);
}

#[test]
fn column_count_is_limited() {
    let csv = |columns: usize| create_source("a.csv", format!("text{}\nGood\n", ",x".repeat(columns - 1)));
    assert_eq!(read_table(csv(COLUMNS))[1].len(), COLUMNS);
    assert_refused(csv(COLUMNS + 1), &["more columns than the limit"]);
    assert_refused(csv(20 * COLUMNS), &["more columns than the limit"]);
}

#[test]
fn json_depth_is_limited() {
    let json = |depth| {
        create_source(
            "a.jsonl",
            format!("{{\"text\":\"a\",\"x\":{}{}}}", "[".repeat(depth), "]".repeat(depth)),
        )
    };
    assert_eq!(read_table(json(JSON_DEPTH)).len(), 2);
    assert_refused(json(100_000), &["row 1", "nested deeper"]);
}
