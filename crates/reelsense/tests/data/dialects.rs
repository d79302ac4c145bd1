//! Each delimited file is read in one dialect.

use reelsense::data::{InputFormat, Quoting};

use crate::support::*;

/// More rows than detection samples.
fn create_plain_rows() -> String {
    "0,\"Plain, and long enough\"\n".repeat(10_000)
}

#[test]
fn backslash_escapes_are_decoded_wherever_the_first_one_occurs() {
    let escaped = r#"1,"\"Up\""
2,"Say \"hi\", then \\"
3,"\\\""
4,C:\unquoted
5,""
"#;
    for prefix in [String::new(), create_plain_rows()] {
        let texts = read_texts(create_source("a.csv", format!("id,text\n{prefix}{escaped}")));
        assert_eq!(texts[texts.len() - 5..], ["\"Up\"", r#"Say "hi", then \"#, r#"\""#, r"C:\unquoted", ""]);
    }
}

#[test]
fn backslashes_are_text_in_standard_csv() {
    let csv = "id,text\n1,\"Ends with \\\"\n2,\"A \"\"b\"\" \\\\\"\n";
    assert_eq!(read_texts(create_source("a.csv", csv)), ["Ends with \\", "A \"b\" \\\\"]);
}

#[test]
fn mixed_escaping_is_refused() {
    let csv = format!("id,text\n1,\"A \"\"b\"\"\"\n{}2,\"A \\\"b\\\" c\"\n", create_plain_rows());
    assert_unreadable(create_source("a.csv", csv), &["row 10003", "--quoting"]);
}

#[test]
fn quoting_setting_overrides_detection() {
    let read = |quoting| {
        let options = ReadOptions { quoting: Some(quoting), ..Default::default() };
        read_texts_with(create_source("a.tsv", "id\ttext\n1\t\"a\\\\b\"\n"), &options).unwrap()
    };
    assert_eq!(read(Quoting::Double), [r"a\\b"]);
    assert_eq!(read(Quoting::Backslash), [r"a\b"]);
    assert_eq!(read(Quoting::None), [r#""a\\b""#]);
}

#[test]
fn delimiter_of_the_header_outranks_one_inside_cells() {
    let options = ReadOptions { header: Some(true), ..select_text_column("1") };
    for (delimiter, inner) in [(",", ";"), (",", "|"), (";", ","), ("\t", ";")] {
        let rows = [["note", "codes"], ["Fine", "1#2#3"], ["Poor", "4#5#6"], ["Fair", "7#8#9"]];
        let rows = rows.map(|row| row.map(|cell| cell.replace('#', inner)));
        let csv = rows.clone().map(|row| row.join(delimiter)).join("\n");
        assert_eq!(read_table_with(create_source("a.csv", csv), &options).unwrap(), rows);
    }
}

#[test]
fn spaces_after_delimiters_are_skipped() {
    let options = ReadOptions { header: Some(true), ..select_text_column("2") };
    let csv = "who, what they said\nann, so very nice\nbob,  \"slow, cold\"\n";
    let expected = [["who", "what they said"], ["ann", "so very nice"], ["bob", "slow, cold"]];
    assert_eq!(read_table_with(create_source("a.csv", csv), &options).unwrap(), expected);
    let csv = "Visitor; Remark\nAnn; The tour was long but good\nBob; The guide did not turn up\n";
    assert_eq!(read_table(create_source("a.csv", csv))[2], ["Bob", "The guide did not turn up"]);
    assert_eq!(read_texts(create_source("a.csv", "id,text\n1, Padded\n")), [" Padded"]);
}

#[test]
fn any_fasttext_token_with_the_prefix_is_a_label() {
    let lines =
        "It is good __label__a\n__label__a,b\tTwo  words\n__label__x mid __label__y end\nNo x__label__y\n";
    let expected = [
        ["label", "text"],
        ["a", "It is good"],
        ["a,b", "Two  words"],
        [r#"["x","y"]"#, "mid end"],
        ["", "No x__label__y"],
    ];
    assert_eq!(read_table(create_source("a.txt", lines)), expected);
    let csv = "label,text\n__label__a,It is good\n__label__b,It is bad\n";
    assert_eq!(read_texts(create_source("a.csv", csv)), ["It is good", "It is bad"]);
}

#[test]
fn files_that_hold_no_rows_are_refused_in_any_encoding() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..2000).map(|_| rng.u8(..)).collect();
    let files: [&[u8]; 6] = [
        b"%PDF-1.7\n1 0 obj\n",
        b"\xff\xd8\xff\xe0\0\x10JFIF",
        b"\x89PNG\r\n",
        b"<!DOCTYPE html>\n<p>Sign in</p>\n",
        b"```csv\ntext\nGood\n```\n",
        &noise,
    ];
    for bytes in files {
        for encoding in [None, Some("windows-1252".to_owned())] {
            let options = ReadOptions { encoding, ..Default::default() };
            assert_error_contains(
                read_texts_with(create_source("a.csv", bytes), &options),
                &["not a table or text file"],
            );
        }
    }
    assert_unreadable(create_source("a.parquet", ""), &["the file is empty"]);
    let options = ReadOptions { input_format: Some(InputFormat::Lines), ..Default::default() };
    assert_eq!(read_texts_with(create_source("a.html", "<html>"), &options).unwrap(), ["<html>"]);
}
