//! Label spellings, matching, validation and skipped rows.

use reelsense::data::labels::{self, Matching};
use reelsense::data::{Dataset, ReadOptions, Source};

use crate::support::{
    assert_error_contains, create_source, list_notes, read_labels, read_mapped_labels, to_strings,
};

#[test]
fn spellings_of_a_class_are_unified_whatever_the_order() {
    let mut spellings = vec!["POS", "pos", "Positive", "neg", "Neg", "pos"];
    assert_eq!(labels::list_classes(&read_labels(&spellings).labels), ["neg", "pos"]);
    spellings.reverse();
    assert_eq!(labels::list_classes(&read_labels(&spellings).labels), ["neg", "pos"]);
    assert_eq!(read_labels(&["1.0", "1", "2.00", "2.5"]).labels, ["1", "1", "2", "2.5"]);
}

#[test]
fn classes_run_from_negative_to_positive_and_numbers_upwards() {
    for order in [
        &["rotten", "fresh"][..],
        &["-1", "0", "1"],
        &["2", "10"],
        &["neg", "neutral", "Pos"],
        &["abbr", "DESC"],
    ] {
        assert_eq!(labels::list_classes(&to_strings(order).into_iter().rev().collect::<Vec<_>>()), order);
    }
    assert_eq!(labels::find_positive_class(&to_strings(&["true", "false"])), Some(0));
    assert_eq!(labels::find_positive_class(&to_strings(&["-1", "0", "1"])), Some(2));
    assert_eq!(labels::find_positive_class(&to_strings(&["1", "2"])), None);
}

#[test]
fn other_spellings_are_matched_and_never_swapped() {
    let pairs = [["negative", "positive"], ["0", "1"], ["-1", "1.0"], ["False", " TRUE "], ["NEG", "pos"]];
    for ([negative, positive], labels) in pairs.iter().flat_map(|a| pairs.iter().map(move |b| (a, b))) {
        assert_eq!(
            labels::get_class_indices(&to_strings(&[positive, negative]), &read_labels(labels)).unwrap(),
            [1, 0]
        );
    }
}

#[test]
fn another_scale_is_an_error() {
    let polar = to_strings(&["negative", "positive"]);
    assert_error_contains(
        labels::get_class_indices(&polar, &read_labels(&["1", "2"])),
        &["a.csv, row 2", "label_map", "\"2\"", "\"negative\""],
    );
    assert_error_contains(
        labels::get_class_indices(&polar, &read_labels(&["-1", "1", "0"])),
        &["row 2", "\"-1\", \"0\", \"1\""],
    );
    assert_eq!(labels::find_class(&to_strings(&["negative", "neutral", "positive"]), "1"), None);
    assert_eq!(labels::find_class(&to_strings(&["1", "2"]), "positive"), None);
}

#[test]
fn minus_one_is_a_class_only_on_a_signed_scale() {
    assert_eq!(read_labels(&["-1", "1"]).len(), 2);
    assert_eq!(read_labels(&["-1", "0", "1"]).len(), 3);
    assert_eq!(read_labels(&["-2", "-1", "2"]).len(), 3);
    assert_eq!(read_labels(&["-1", "0", "1", "2"]).labels, ["0", "1", "2"]);
    assert_eq!(read_labels(&["pos", "-1"]).labels, ["pos"]);
}

#[test]
fn skipped_rows_are_counted_by_reason() {
    let read_source = |source: Source| Dataset::read(source, &ReadOptions::default());
    let data = read_source(create_source(
        "a.csv",
        "text,label\nGood,pos\n ,neg\n,\nWho knows,\ntext,label\nBad,neg\n",
    ))
    .unwrap();
    assert_eq!(data.rows, [2, 7]);
    assert_eq!(
        data.skipped.to_string(),
        "skipped 4 rows: 1 repeating the header, 1 with no label, 2 with no text"
    );
    assert_error_contains(read_source(create_source("a.csv", "text,label\n")), &["a.csv", "no rows"]);
    assert_error_contains(read_source(create_source("a.csv", "")), &["no rows"]);
    assert_error_contains(read_source("no/such.csv".into()), &["cannot read no/such.csv"]);
}

#[test]
fn a_thousands_group_is_not_a_zero_fraction() {
    assert_eq!(
        read_labels(&["5", "5,000", "5,0", "5.000", "12,000,000"]).labels,
        ["5", "5,000", "5", "5.000", "12,000,000"]
    );
    assert_eq!(read_labels(&["0.000", "1.000"]).labels, ["0", "1"]);
}

#[test]
fn composition_spacing_and_trailing_punctuation_are_ignored() {
    assert_eq!(read_labels(&["de\u{301}c\u{327}u", "déçu", "DÉÇU"]).labels, ["déçu"; 3]);
    assert_eq!(read_labels(&["good", "ｇｏｏｄ", "good"]).labels, ["good"; 3]);
    assert_eq!(read_labels(&["very good", "very\u{a0} good", "very good"]).labels, ["very good"; 3]);
    let data = read_labels(&["Negative.", "positive!", "pos."]);
    assert_eq!(labels::get_class_indices(&to_strings(&["negative", "positive"]), &data).unwrap(), [0, 1, 1]);
    assert_eq!(labels::list_classes(&read_labels(&["C", "C#", "C++", "!", "?"]).labels).len(), 5);
}

#[test]
fn a_list_of_one_label_is_that_label() {
    let lines = r#"{"text": "One", "label": ["spam"]}
        {"text": "Two", "label": []}
        {"text": "Three", "label": "ham"}"#;
    let data = Dataset::read(create_source("a.jsonl", lines), &ReadOptions::default()).unwrap();
    assert_eq!(data.labels, ["spam", "ham"]);
    assert_eq!(data.skipped.to_string(), "skipped 1 row: 1 with no label");
    assert_eq!(read_labels(&["['spam']", "[3]", "[removed]"]).labels, ["spam", "3", "[removed]"]);
}

#[test]
fn several_labels_in_a_cell_are_an_error() {
    for cell in [r#"["price", "size"]"#, "['price', 'size']", "price;size", "price | color", "size/price"] {
        assert_error_contains(
            read_mapped_labels(&["price", "size", cell], &[]),
            &["row 4", "multi-label head"],
        );
    }
    assert_error_contains(read_mapped_labels(&["a,b", "b,c"], &[]), &["several labels"]);
    assert_error_contains(read_mapped_labels(&["1", "2", "1,2", "1", "2", "2"], &[]), &["several labels"]);
    for names in
        [["Yes, often", "Yes, rarely", "No"], ["food/drink", "food", "Toys, Games"], ["4", "4,5", "5"]]
    {
        assert_eq!(read_labels(&names).labels, names);
    }
    assert_eq!(
        read_mapped_labels(&["No", "No, never"], &[("no, never", "never")]).unwrap().labels,
        ["No", "never"]
    );
}

#[test]
fn continuous_scores_are_not_classes() {
    let scores: Vec<String> =
        (0..600).map(|index| format!("{:.1}", f64::from(index % 40) / 10.0 + 1.0)).collect();
    let scores: Vec<&str> = scores.iter().map(String::as_str).collect();
    for cells in [&scores[..], &["0.91", "-0.2", "0.07"], &["0,91", "0,2", "0,07"]] {
        assert_error_contains(read_mapped_labels(cells, &[]), &["scores", "rating_column"]);
    }
    assert_error_contains(read_mapped_labels(&[r#"{"a": 0.5, "b": 0.5}"#], &[]), &["scores_column"]);
    assert_eq!(read_labels(&["1", "1.5", "2", "4.5"]).len(), 4);
}

#[test]
fn the_description_counts_classes_and_flags_typos() {
    let cells = [&["billing"; 9][..], &["tier 1"; 8], &["biling", "tier 2", ""]].concat();
    assert_eq!(
        list_notes(&read_labels(&cells)),
        [
            r#"text column "text", label column "label""#,
            r#"4 classes: "billing" 9, "tier 1" 8, "biling" 1, "tier 2" 1"#,
            "skipped 1 row: 1 with no label",
            r#"warning: 1 probable typo: "biling" for "billing"; set label_map=FROM=TO"#
        ]
    );
    let data =
        Dataset::new(vec![String::new(); 1000], (0..1000).map(|class| format!("class {class}")).collect());
    assert!(list_notes(&data).concat().ends_with("and 990 more"));
}

#[test]
fn a_label_map_applies_once_and_must_match() {
    let swapped = read_mapped_labels(&["0", "1.0", "2"], &[("0", "1"), ("1", "0")]);
    assert_eq!(swapped.unwrap().labels, ["1", "0", "2"]);
    assert_eq!(read_mapped_labels(&["Up", "up.", "down"], &[("UP", "down")]).unwrap().labels, ["down"; 3]);
    assert_eq!(
        read_mapped_labels(&["-1", "0", "1"], &[("0", "neutral")]).unwrap().labels,
        ["-1", "neutral", "1"]
    );
    assert_error_contains(read_mapped_labels(&["a", "b"], &[("c", "a")]), &["label map", "\"c\""]);
    assert_error_contains(read_mapped_labels(&["a", "b"], &[("a", "x"), ("A", "y")]), &["two replacements"]);
}

#[test]
fn strict_matching_accepts_only_spellings_of_one_word() {
    let classes = to_strings(&["negative", "positive"]);
    assert!(labels::has_same_classes(&classes, &to_strings(&["NEG", "Positive."]), Matching::Strict));
    for pair in [["0", "1"], ["no", "yes"], ["bad", "good"], ["false", "true"]] {
        assert!(!labels::has_same_classes(&classes, &to_strings(&pair), Matching::Strict), "{pair:?}");
        assert!(labels::has_same_classes(&classes, &to_strings(&pair), Matching::Lenient), "{pair:?}");
    }
}
