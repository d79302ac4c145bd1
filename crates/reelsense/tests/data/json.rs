//! JSON Lines and JSON arrays.

use crate::support::*;

#[test]
fn lines_and_arrays_are_the_same_table() {
    let rows = [["text", "label"], ["Café\n", "1"], ["Bad", "0"]];
    let lines = "{\"text\":\"Caf\\u00e9\\n\",\"label\":1}\r\n\r\n{\"label\":0,\"text\":\"Bad\"}";
    let array = "[\n  {\n    \"text\": \"Café\\n\",\n    \"label\": 1\n  },\n  {\"text\": \"Bad\", \"label\": 0}\n]\n";
    assert_eq!(read_table(create_source("a.jsonl", lines)), rows);
    assert_eq!(read_table(create_source("standard input", array)), rows);
    assert_eq!(read_table(create_source("a.json", "[\"Good\", null]")), [["text"], ["Good"], [""]]);
    assert_eq!(read_table(create_source("a.json", "[]")), [["text"]]);
}

#[test]
fn values_pass_through_as_written() {
    let input = r#"{"id":123456789012345678901234,"x":1.50,"tags":[ "a b", {"k": null} ],"no":null,"text":"=good"}
{"text":""}"#;
    let expected = r#"{"id":123456789012345678901234,"x":1.50,"tags":["a b",{"k":null}],"no":null,"text":"=good","prediction":"pos","confidence":0.75,"reason":null,"scores":{"neg":0.25,"pos":0.75}}
{"text":"","prediction":null,"confidence":null,"reason":"empty","scores":null}
"#;
    assert_eq!(predict_to_string(create_source("a.jsonl", input), Format::Jsonl), expected);
}

#[test]
fn key_that_first_occurs_in_a_late_row_gets_a_column() {
    let input = "{\"text\":\"Bad\"}\n".repeat(5000) + "{\"text\":\"Bad\",\"note\":\"late\"}\n";
    let csv = predict_to_string(create_source("a.jsonl", input), Format::Csv);
    assert!(csv.starts_with("text,note,prediction") && csv.ends_with("Bad,late,neg,0.75,\n"));
}

#[test]
fn invalid_json_error_names_the_row() {
    assert_refused(
        create_source("a.jsonl", "{\"text\":\"a\"}\n{\"text\":oops}\n"),
        &["a.jsonl, row 2", "JSON"],
    );
    assert_refused(create_source("a.json", "[{\"text\":\"a\"},"), &["not closed"]);
    assert_refused(create_source("a.jsonl", b"{\"text\":\"Caf\xe9\"}\n"), &["row 1", "--encoding"]);
    assert_refused(create_source("a.jsonl", "{\"text\":\"a\",\"text\":\"b\"}\n"), &["occurs twice"]);
    assert_refused(
        create_source("a.json", "{\"text\":{\"0\":\"a\"},\"label\":{\"0\":1}}"),
        &["orient=\"records\""],
    );
}

#[test]
fn python_extensions_are_read() {
    let input = r#"{"text":"NaN \ud83d\ude00","x":NaN,"y":[NaN,-Infinity]}
{"text":"Cut \ud83d","x":Infinity,"y":"\\ud83d"}
{"text":"\ude00\ud83d\u0041","k\ud83d":1}
NaN
"\udc00"
"#;
    let expected = [
        ["text", "x", "y", "k\u{fffd}"],
        ["NaN 😀", "", r#"[null,"-Infinity"]"#, ""],
        ["Cut \u{fffd}", "Infinity", r"\ud83d", ""],
        ["\u{fffd}\u{fffd}A", "", "", "1"],
        ["", "", "", ""],
        ["\u{fffd}", "", "", ""],
    ];
    assert_eq!(read_table(create_source("a.jsonl", input)), expected);
}

#[test]
fn javascript_assignment_of_an_array_is_read() {
    for input in
        ["window.YTD.like.part0 = [ {\"text\":\"Good\"} ]", "export const rows=[\n{\"text\":\"Good\"}];\n"]
    {
        assert_eq!(read_texts(create_source("a.js", input)), ["Good"]);
    }
    assert_eq!(read_texts(create_source("a.js", "window.YTD.like.part0 = [ ]")), [""; 0]);
    assert_unreadable(
        create_source("a.js", "function f() {\n  return 1;\n}\n"),
        &["not a table or text file"],
    );
}

#[test]
fn nested_fields_are_inferred_or_selected() {
    let row = r#"{"id":1,"post":{"author":{"name":"Ann Lee"},"body":"So \"good\"","label":"pos","quoted":{"text":"Bad"}}}"#;
    let source = create_source("a.jsonl", format!("{row}\n").repeat(3000) + "{\"id\":2,\"post\":null}");
    let texts = read_texts(source.clone());
    assert_eq!(texts[2998..], ["So \"good\"", "So \"good\"", ""]);
    assert_eq!(read_dataset(source.clone()).labels, ["pos"; 3000]);
    assert_eq!(
        read_texts_with(source.clone(), &select_text_column("post.quoted.text")).unwrap()[2999],
        "Bad"
    );
    let grouped =
        read_table_with(source.clone(), &ReadOptions::default().grouped_by("post.author.name")).unwrap();
    assert_eq!(grouped[0], ["id", "post", "post.body", "post.label", "post.author.name"]);
    assert_eq!(grouped[3000][4], "Ann Lee");
    assert_error_contains(read_texts_with(source, &select_text_column("post.nope")), &["\"post.body\""]);
}

#[test]
fn wrapped_records_are_read() {
    let records = r#"[{"review":"Good"}, {"review":"Bad"}]"#;
    for input in [
        format!(r#"{{"status":1,"message":"OK","items":{records},"next":{{"page":[2]}}}}"#),
        format!(
            "{{\n \"links\": [{{\"rel\": \"self\"}}],\n \"data\": {{\"total\": 2.5, \"items\": {records}}}\n}}\n"
        ),
        "{\"items\":[{\"review\":\"Good\"}]}\n{\"items\":[]}\n{\"items\":[{\"review\":\"Bad\"}]}\n"
            .to_owned(),
        r#"{"items":[{"node":{"body":"Good"}},{"node":{"body":"Bad"}}]}"#.to_owned(),
    ] {
        assert_eq!(read_texts(create_source("a.json", &input)), ["Good", "Bad"], "{input}");
    }
    let large =
        format!("{{\"rows\":[{}]}}", vec![format!("{{\"text\":\"{}\"}}", "a".repeat(1 << 20)); 34].join(","));
    assert_eq!(read_texts(create_source("a.json", large)).len(), 34);
}

#[test]
fn row_with_an_array_of_objects_is_not_unwrapped() {
    let row = r#"{"text":"Good","replies":[{"text":"Agreed"}]}"#;
    assert_eq!(read_texts(create_source("a.jsonl", format!("{row}\n{row}\n"))), ["Good", "Good"]);
    assert_eq!(read_texts(create_source("a.jsonl", r#"{"text":"Good","spans":[{"start":0}]}"#)), ["Good"]);
    assert_unreadable(create_source("a.json", row), &["--sheet replies", "--text-column"]);
    assert_eq!(read_texts_with(create_source("a.json", row), &select_text_column("text")).unwrap(), ["Good"]);
}

#[test]
fn ambiguous_or_incomplete_wrapper_is_refused() {
    let source = create_source("a.json", r#"{"train":[{"text":"Good"}],"test":[{"text":"Bad"}]}"#);
    assert_unreadable(source.clone(), &["\"train\", \"test\"", "--sheet"]);
    assert_eq!(
        read_texts_with(source, &ReadOptions { sheet: Some("test".into()), ..Default::default() }).unwrap(),
        ["Bad"]
    );
    let titled = r#"{"title":"All that our guests have said","items":[{"said":"It was a very good stay"}]}"#;
    assert_unreadable(create_source("a.json", titled), &["--sheet items"]);
    assert_unreadable(create_source("a.json", r#"{"rows":[{"text":"Good"}"#), &["not closed"]);
    assert_unreadable(
        create_source("a.jsonl", "{\"rows\":[{\"text\":\"a\"}]}\n{\"text\":\"b\"}"),
        &["lacks the array"],
    );
}
