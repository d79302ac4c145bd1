//! Label columns with several labels in a cell.

use reelsense::data::{DataError, Dataset, LabelCardinality, LabelOptions, ReadOptions, Source};
use reelsense_core::targets::Target;

use crate::support::{assert_error_contains, create_csv, create_source, list_notes, to_strings};

fn read(source: Source, cardinality: LabelCardinality, known_labels: &[&str]) -> Result<Dataset, DataError> {
    let options =
        LabelOptions { cardinality, known_labels: to_strings(known_labels), ..LabelOptions::default() };
    Dataset::read_with(source, &ReadOptions::default(), &options)
}

/// Each row's labels, joined by `+`.
fn format_label_sets(data: &Dataset) -> Vec<String> {
    let column = &data.targets[0];
    let format_target = |target: &Target| {
        let Target::Classes(classes) = target else { panic!("{target:?} is no label set") };
        classes.iter().map(|&class| column.labels[class].as_str()).collect::<Vec<_>>().join("+")
    };
    column.targets.iter().map(format_target).collect()
}

fn split_cells(cells: &[&str], known_labels: &[&str]) -> Vec<String> {
    format_label_sets(&read(create_csv("labels", cells), LabelCardinality::Multiple, known_labels).unwrap())
}

#[test]
fn one_list_of_several_labels_makes_the_column_multi_label() {
    let json = r#"{"text": "One", "labels": ["price"]}
        {"text": "Two", "labels": []}
        {"text": "Skipped", "labels": null}
        {"text": "Three", "labels": ["size", "Price", "price"]}"#;
    let data = read(create_source("a.jsonl", json), LabelCardinality::Detected, &[]).unwrap();
    assert_eq!(format_label_sets(&data), ["price", "", "price+size"]);
    assert_eq!(data.rows, [1, 2, 4]);
    let notes = list_notes(&data).join("\n");
    for part in
        ["label column \"labels\"", "1 row with several labels", "\"price\" 2, \"size\" 1", "1 with no label"]
    {
        assert!(notes.contains(part), "{part}: {notes}");
    }

    let fasttext = create_source("a.txt", "__label__price One\n__label__size __label__price\u{a0}Two\n");
    assert_eq!(
        format_label_sets(&read(fasttext, LabelCardinality::Detected, &[]).unwrap()),
        ["price", "price+size"]
    );
    let single = read(create_csv("label", &["['a']", "b"]), LabelCardinality::Detected, &[]).unwrap();
    assert_eq!(single.labels, ["a", "b"]);
}

#[test]
fn delimited_cells_need_the_setting() {
    let source = create_csv("label", &["price", "size", "price;size"]);
    assert_error_contains(read(source, LabelCardinality::Detected, &[]), &["row 4", "multi_label"]);
}

#[test]
fn every_usual_form_of_a_list_gives_the_same_labels() {
    let delimited =
        [",", ", ", ";", " | ", "\n", "、", "/", " & ", " "].map(|separator| format!("size{separator}price"));
    let bracketed = [
        "[size, price]",
        "{size,price}",
        "{'size', 'price'}",
        "('size', 'price')",
        "['size', 'price']",
        "size,price,",
    ];
    for cell in delimited.iter().map(String::as_str).chain(bracketed) {
        assert_eq!(
            split_cells(&["price", cell, "[]", "price"], &[]),
            ["price", "price+size", "", "price"],
            "{cell:?}"
        );
    }
}

#[test]
fn a_separator_inside_a_label_is_kept() {
    assert_eq!(split_cells(&["Toys, Games|Books", "Books"], &[]), ["Books+Toys, Games", "Books"]);
    assert_eq!(
        split_cells(&["food/drink,wait time", "food", "wait"], &[]),
        ["food/drink+wait time", "food", "wait"]
    );
    assert_eq!(split_cells(&["late delivery", "wrong item"], &[]), ["late delivery", "wrong item"]);
    assert_eq!(split_cells(&["Toys, Games", "Books"], &["toys, games"]), ["Toys, Games", "Books"]);
    assert_eq!(split_cells(&["a,b", "b;c", "a"], &[]), ["a+b", "b+c", "a"]);
}
