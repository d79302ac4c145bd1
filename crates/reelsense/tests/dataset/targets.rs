//! Target columns for multi-head training.

use reelsense::data::{DataError, Dataset, LabelOptions, ReadOptions, TargetKind, TargetSpec};
use reelsense_core::targets::{LabelledSpan, Target, TargetColumn};

use crate::support::{assert_error_contains, create_csv, create_source, to_strings};

const TEXT: &str = "Café tables, a table and the Battery life";

fn create_spec(kind: TargetKind) -> TargetSpec {
    TargetSpec { kind, ..TargetSpec::default() }
}

fn parse_cells(spec: TargetSpec, cells: &[&str]) -> Result<TargetColumn, DataError> {
    Ok(Dataset::from_targets(vec![TEXT.to_owned(); cells.len()], &[("y", spec, cells)])?.targets.remove(0))
}

#[test]
fn several_columns_are_read_without_a_label_column() {
    let lines = r#"{"text": "One", "label": "x", "scores": {"positive": 0.75, "negative": 0.25}, "topics": ["b", "A"]}
        {"text": "Two", "label": "y", "scores": null, "topics": null}
        {"text": "Three", "scores": "Neutral", "topics": []}
        {"text": "Four", "scores": {"POS": 1}, "topics": "a"}
        {"text": "Five", "topics": {"a": 0.5, "b": 1}}"#;
    let options = ReadOptions { target_columns: to_strings(&["scores", "topics"]), ..Default::default() };
    let target_specs = vec![TargetSpec::default(), create_spec(TargetKind::MultiLabel)];
    let label_options = LabelOptions { target_specs, ..LabelOptions::default() };
    let data = Dataset::read_with(create_source("a.jsonl", lines), &options, &label_options).unwrap();
    assert!(data.labels.is_empty());
    assert_eq!(data.rows, [1, 3, 4, 5]);
    assert_eq!(data.skipped.to_string(), "skipped 1 row: 1 with no target");
    assert_eq!(data.targets[0].labels, ["negative", "Neutral", "positive"]);
    assert_eq!(
        data.targets[0].targets,
        [
            Target::Distribution([0.25, 0.0, 0.75].into()),
            Target::Class(1),
            Target::Distribution([0.0, 0.0, 1.0].into()),
            Target::Missing
        ]
    );
    assert_eq!(data.targets[1].labels, ["a", "b"]);
    assert_eq!(
        data.targets[1].targets,
        [
            Target::Classes([0, 1].into()),
            Target::Classes([].into()),
            Target::Classes([0].into()),
            Target::Distribution([0.5, 1.0].into())
        ]
    );
    assert_eq!(data.select(&[3, 1]).targets[0].targets, [Target::Missing, Target::Class(1)]);
}

#[test]
fn csv_cells_may_hold_json_and_are_mapped() {
    let options = ReadOptions { target_columns: to_strings(&["scores"]), ..Default::default() };
    let label_options = LabelOptions { label_map: vec![("c".into(), "a".into())], ..LabelOptions::default() };
    let source = create_csv("scores", &[r#"{"c": 0.25, "b": 0.5, "a": 0.25}"#, ""]);
    let data = Dataset::read_with(source, &options, &label_options).unwrap();
    assert_eq!(data.targets[0].labels, ["a", "b"]);
    assert_eq!(data.targets[0].targets, [Target::Distribution([0.5, 0.5].into())]);
}

#[test]
fn fixed_labels_set_the_order() {
    let spec = TargetSpec { labels: Some(to_strings(&["low", "mid", "high"])), ..TargetSpec::default() };
    let column = parse_cells(spec.clone(), &["High", r#"{"high": 0.25, "low": 0.75}"#]).unwrap();
    assert_eq!(column.targets, [Target::Class(2), Target::Distribution([0.75, 0.0, 0.25].into())]);
    assert_error_contains(parse_cells(spec, &["low", "top"]), &["row 2", "\"top\"", "\"mid\""]);
}

#[test]
fn invalid_single_label_cells_name_the_row_and_the_column() {
    for (cell, cause) in [
        (r#"{"a": 0.7, "b": 0.7}"#, "sum to 1.4"),
        (r#"{"a": -0.5, "b": 1.5}"#, "-0.5"),
        (r#"{"a": "high"}"#, "not a JSON map"),
        (r#"{"a": 1"#, "not a JSON map"),
        (r#"["a", "b"]"#, "2 labels"),
    ] {
        assert_error_contains(
            parse_cells(TargetSpec::default(), &["a", cell]),
            &["row 2", "column \"y\"", cause],
        );
    }
}

#[test]
fn spans_come_from_offsets_or_terms_in_text_order() {
    let cell = r#"[{"term": "battery life", "label": "neg"}, {"term": "table", "label": "pos"},
        {"start": 0, "end": 5, "label": "pos"}]"#;
    let column = parse_cells(create_spec(TargetKind::TokenTags), &[cell, "[]"]).unwrap();
    let spans =
        [(0, 5, 1), (16, 21, 1), (30, 42, 0)].map(|(start, end, class)| LabelledSpan { start, end, class });
    assert_eq!(column.labels, ["neg", "pos"]);
    assert_eq!(column.targets, [Target::Spans(spans.into()), Target::Spans([].into())]);

    let spec = TargetSpec { has_character_offsets: true, ..create_spec(TargetKind::TokenTags) };
    let column = parse_cells(spec, &[r#"[{"start": 0, "end": 4, "label": "x"}]"#]).unwrap();
    assert_eq!(column.targets, [Target::Spans([LabelledSpan { start: 0, end: 5, class: 0 }].into())]);
}

#[test]
fn invalid_spans_are_errors() {
    for (cell, cause) in [
        (r#"[{"start": 0, "end": 4, "label": "x"}]"#, "splits a character"),
        (r#"[{"start": 0, "end": 99, "label": "x"}]"#, "length of 42"),
        (r#"[{"start": 3, "end": 2, "label": "x"}]"#, "empty"),
        (r#"[{"start": 5, "end": 11, "term": "tables", "label": "x"}]"#, "offsets count bytes"),
        (r#"[{"start": 0, "end": 3, "label": "x"}, {"start": 2, "end": 5, "label": "x"}]"#, "overlaps"),
        (r#"[{"term": "screen", "label": "x"}]"#, "does not occur"),
        (r#"[{"start": 0, "label": "x"}]"#, "needs both"),
        ("positive", "not a JSON list"),
    ] {
        assert_error_contains(parse_cells(create_spec(TargetKind::TokenTags), &[cell]), &["row 1", cause]);
    }
}
