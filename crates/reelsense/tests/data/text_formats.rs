//! Delimited text and plain lines.

use reelsense::data::{InputFormat, labels};

use crate::support::*;

const TEXTS: [&str; 3] = ["Slow, but worth it", "A \"classic\" it is not", "Café scenes; lovely"];
const CLEAN: &str =
    "text,label\n\"Slow, but worth it\",pos\n\"A \"\"classic\"\" it is not\",neg\nCafé scenes; lovely,pos\n";
const TABS: &str = "Slow, but worth it\tpos\nA \"classic\" it is not\tneg\nCafé scenes; lovely\tpos\n";

fn encode_utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn all_encodings_and_dialects_give_the_same_rows() {
    let body = CLEAN.split_once('\n').unwrap().1;
    let semicolons = "text;label\nSlow, but worth it;pos\n\"A \"\"classic\"\" it is not\";neg\n\"Café scenes; lovely\";pos\n";
    let unicode_text = format!("\u{feff}review\tsentiment\n{TABS}").replace('\n', "\r\n");
    let variants: Vec<(&str, Vec<u8>)> = vec![
        ("clean", CLEAN.into()),
        ("byte-order mark", format!("\u{feff}{CLEAN}").into()),
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("no last line end", CLEAN.trim_end().into()),
        ("UTF-16LE", encode_utf16(&unicode_text, u16::to_le_bytes)),
        ("UTF-16BE", encode_utf16(&unicode_text, u16::to_be_bytes)),
        ("semicolons", semicolons.into()),
        ("sep line", format!("sep=;\r\n{semicolons}").into()),
        ("pipes", format!("text\tlabel\n{TABS}").replace('\t', "|").into()),
        ("title", format!("Reviews\n\n{CLEAN}").into()),
        ("padded title", format!("Film reviews of May,\n,\n{CLEAN},\n,\n").into()),
        ("title with a comma", format!("Exported Monday, 4 May\nBy:,Sam\n\n{CLEAN}").into()),
        ("empty lines", format!("\n\n{}", CLEAN.replace('\n', "\n\n")).into()),
        ("no header", body.into()),
        ("no header, tabs", TABS.into()),
        ("spaced header", format!(" Review Text , SENTIMENT \n{body}").into()),
        ("other usual names", format!("Comment,class\n{body}").into()),
        ("trailing delimiters", CLEAN.replace('\n', ",\n").into()),
        ("backslashes", CLEAN.replace("\"\"classic\"\"", "\\\"classic\\\"").into()),
        ("backslashes, unquoted", CLEAN.replace(r#""A ""classic"" it is not""#, r#"A \"classic\" it is not"#).into()),
        ("labels as numbers", CLEAN.replace("pos", "1.0").replace("neg", "0").into()),
        ("mixed labels", CLEAN.replacen("pos", " Positive ", 1).replace("neg", "FALSE").into()),
        ("space before quotes", "label, text\npos, \"Slow, but worth it\"\nneg, \"A \"\"classic\"\" it is not\"\npos, Café scenes; lovely".into()),
        ("fastText", "__label__pos Slow, but worth it\n__label__neg A \"classic\" it is not\n__label__pos Café scenes; lovely".into()),
    ];
    for (variant, bytes) in variants {
        for name in ["reviews.csv", "reviews.txt"] {
            let data = Dataset::read(create_source(name, &bytes), &ReadOptions::default());
            let data = data.unwrap_or_else(|error| panic!("{variant}: {error}"));
            assert_eq!(
                data.texts.iter().map(|text| text.trim()).collect::<Vec<_>>(),
                TEXTS,
                "{variant} in {name}"
            );
            assert_eq!(
                labels::get_class_indices(&to_strings(&["negative", "positive"]), &data).unwrap(),
                [1, 0, 1],
                "{variant}"
            );
        }
    }
}

#[test]
fn kaggles_tsv_keeps_its_quotes_and_backslashes() {
    let tsv = "id\tsentiment\treview\n\"5_8\"\t1\t\"\\\"Heat\\\" is 9\\10, \\\"\\\"\"\n\"7_3\"\t0\t\"It ends \\\"badly\\\"\"\n";
    assert_eq!(
        read_dataset(create_source("labeledTrainData.tsv", tsv)).texts,
        ["\"Heat\" is 9\\10, \"\"", "It ends \"badly\""]
    );
}

#[test]
fn stray_quotes_in_unquoted_tsv_are_text() {
    let texts = ["\"Unclosed from the start", "Plain", "It ends with one\"", "\"Great\" they said", "\"Last"];
    for row in [|text| format!("{text}\tpos\n"), |text| format!("pos\t{text}\n")] {
        let header = row("text").replace("pos", "label");
        assert_eq!(read_dataset(create_source("a.tsv", header + &texts.map(row).concat())).texts, texts);
    }
}

#[test]
fn line_breaks_stay_inside_their_field() {
    let data = read_dataset(create_source("a.csv", "text,label\r\n\"One\r\n\r\ntwo\",pos\r\nThree,neg\r\n"));
    assert_eq!((data.texts, data.rows), (to_strings(&["One\r\n\r\ntwo", "Three"]), vec![2, 3]));
}

#[test]
fn unclosed_quote_error_names_the_row() {
    assert_refused(
        create_source("a.csv", "label,text\npos,Fine\nneg,\"Awful\npos,Good\n"),
        &["a.csv, row 3", "quote"],
    );
    assert_refused(
        create_source("a.csv", "label,text\nneg,\"Awful\npos,\"Good, very\"\n"),
        &["row 2", "quote"],
    );
}

#[test]
fn one_column_keeps_its_commas_and_blank_lines() {
    let rows = [["review"], ["Slow, dull, long"], [""], ["Fun, \"mostly\""], ["Yes, good"]];
    assert_eq!(
        read_table(create_source("a.csv", "review\nSlow, dull, long\n\nFun, \"mostly\"\n\"Yes, good\"\n")),
        rows
    );
    assert_eq!(
        read_table(create_source("a.csv", "# Exported: 2024-01-31\n# By: Sam\ntext\n#1 film\n")),
        [["text"], ["#1 film"]]
    );
    let headless = read_table(create_source("a.csv", "Slow, but good\nFun, I think\n"));
    assert_eq!(headless, [["text"], ["Slow, but good"], ["Fun, I think"]]);
}

#[test]
fn plain_lines_are_not_mistaken_for_a_table() {
    let files: [&[&str]; 6] = [
        &["Weak plot, text, and acting", "Good, bad, and ugly"],
        &["Great", "", "review", "\"Quoted\""],
        &["[Spoilers] It ends well", "{sigh}"],
        &["Seen it 1,000 times", "Worth 2,500 more"],
        &["Loved it, 10", "Hated it, 1"],
        &["PAR1 is a strange name"],
    ];
    for lines in files {
        assert_eq!(read_table(create_source("standard input", lines.join("\n")))[1..].concat(), lines);
    }
}

#[test]
fn text_that_is_not_utf8_needs_its_encoding() {
    let bytes = b"text,label\nFine,pos\nCaf\xe9,neg\n";
    assert_refused(create_source("a.csv", bytes), &["a.csv, row 3", "--encoding"]);
    assert_refused(create_source("a.csv", encode_utf16(CLEAN, u16::to_le_bytes)), &["--encoding utf-16le"]);
    let read = |encoding: &str| {
        Dataset::read(
            create_source("a.csv", bytes),
            &ReadOptions { encoding: Some(encoding.into()), ..Default::default() },
        )
    };
    assert_eq!(read("latin-1").unwrap().texts, ["Fine", "Café"]);
    assert_error_contains(read("klingon"), &["klingon", "unknown"]);
}

#[test]
fn ambiguity_error_names_the_setting_and_the_columns() {
    assert_refused(
        create_source("a.csv", "review,comment,label\nGood one,Thanks a lot,pos\n"),
        &["--text-column", "\"review\", \"comment\", \"label\""],
    );
    assert_refused(
        create_source("a.csv", "text,label,sentiment\nGood,1,pos\n"),
        &["--label-column", "\"sentiment\""],
    );
    assert_refused(
        create_source("a.csv", "text,spoiler\nGood,true\nBad,false\n"),
        &["--label-column", "\"spoiler\""],
    );
    assert_refused(create_source("a.csv", "Wow\nWhat a film this is\n"), &["--header"]);
    assert_refused(
        create_source("a.csv", "text,label\nGood,pos\nSlow, dull,neg\n"),
        &["row 3", "3 fields", "2 columns"],
    );
}

#[test]
fn options_resolve_each_ambiguity() {
    let options = ReadOptions {
        text_columns: to_strings(&["TITLE", "3"]),
        label_column: Some("verdict".into()),
        ..Default::default()
    };
    let data =
        Dataset::read(create_source("a.csv", "Title,Verdict,Words\nWow,up,So good\n,down,Poor\n"), &options)
            .unwrap();
    assert_eq!(
        (data.texts, data.labels),
        (to_strings(&["Wow So good", "Poor"]), to_strings(&["up", "down"]))
    );
    assert_error_contains(
        read_table_with(create_source("a.csv", CLEAN), &options),
        &["no column \"TITLE\"", "\"text\", \"label\""],
    );

    let read = |content, options| read_table_with(create_source("a.csv", content), &options).unwrap();
    assert_eq!(
        read("Wow\nWhat a film\n", ReadOptions { header: Some(false), ..Default::default() }).len(),
        3
    );
    assert_eq!(read("Wow\nWhat a film\n", ReadOptions { header: Some(true), ..Default::default() }).len(), 2);
    assert_eq!(
        read("id~text\n1~a,b\n", ReadOptions { delimiter: Some("~".into()), ..Default::default() })[1],
        ["1", "a,b"]
    );
    assert_eq!(
        read(CLEAN, ReadOptions { input_format: Some(InputFormat::Lines), ..Default::default() })[1],
        ["text,label"]
    );
}

#[test]
fn columns_are_found_by_content_where_names_do_not_help() {
    let data = read_dataset(create_source(
        "a.csv",
        "Nr,What did you think?,Urteil\n1,It was the best of the year,positive\n2,Far too long for my taste,negative\n",
    ));
    assert_eq!((&*data.texts[1], &*data.labels[1]), ("Far too long for my taste", "negative"));
    let data = read_dataset(create_source(
        "a.csv",
        "review_id,review,review_text,label\n7,5,It was the best of the year,1\n",
    ));
    assert_eq!(data.texts, ["It was the best of the year"]);
}

#[test]
fn mismatched_option_is_named_as_the_cause() {
    let read = |options| {
        read_table_with(create_source("a.csv", "film,text\nHeat,A long and very fine film\n"), &options)
    };
    assert_error_contains(
        read(ReadOptions::default().grouped_by("text")),
        &["\"text\" is given for something else"],
    );
    let semicolons = ReadOptions { delimiter: Some(";".into()), ..Default::default() };
    assert_error_contains(read(semicolons), &["delimiter \";\" gives only one column", "--delimiter"]);
}
