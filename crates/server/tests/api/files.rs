//! Uploads.

use reelsense::Model;
use reelsense::data::{Destination, Format, Output, ReadOptions, Reader, Source};
use reelsense_server::Limits;
use serde_json::json;

use crate::client::{NEGATIVE_TEXT, POSITIVE_TEXT, TestServer, round_trip_json};

fn create_csv() -> String {
    format!("movie;review\nHeat;{POSITIVE_TEXT}\nHeat;{POSITIVE_TEXT}\nCats;{NEGATIVE_TEXT}\n=1+1;\n")
}

fn open_reader() -> Reader {
    let source = Source::Bytes { name: "a.csv".into(), bytes: create_csv().into() };
    Reader::open(source, &ReadOptions::default()).unwrap()
}

#[test]
fn file_routes_match_the_library() {
    let server = TestServer::new();
    let model = Model::builtin();
    let labels = json!([{ "label": "negative", "count": 1 }, { "label": "positive", "count": 2 }]);
    let counts = json!({ "columns": ["movie", "review"], "count": 4, "declined": 1, "labels": labels });
    assert_eq!(server.post("/file/count", create_csv()).json(), counts);

    let summary = round_trip_json(&model.summarize(open_reader(), "movie").unwrap());
    assert_eq!(server.post("/file/summarize?by=movie", create_csv()).json(), summary);

    let mut csv = Vec::new();
    let output =
        Output { destination: Destination::Writer(&mut csv), format: Some(Format::Csv), ..Output::default() };
    model.score_rows(open_reader(), output).unwrap();
    let scored = server.post("/file/score?name=a.csv", create_csv());
    assert_eq!(scored.body, csv);
    assert!(scored.text().contains("\n'=1+1,"));

    let ranked = server.post("/file/score?top_k=1&scores=true", create_csv());
    assert!(ranked.text().contains(",reason,top_1,top_1_score,score_negative,score_positive\n"));

    let workbook = server.post("/file/score?format=xlsx", create_csv()).body;
    assert_eq!(server.request("POST /file/count?name=a.xlsx", &[], &workbook).json()["labels"], labels);
}

#[test]
fn query_sets_read_options() {
    let server = TestServer::new();
    let latin =
        b"first one|b\nA caf\xe9 of a film and a great one too|The worst film that I have ever seen\n";
    let count =
        |query: &str| server.request(&format!("POST /file/count?name=my+file.csv{query}"), &[], latin);
    count("").assert_error(422, "my file.csv, row 2");
    let query = "&encoding=windows-1252&delimiter=%7C&header=yes";
    count(query).assert_error(422, "`text_column`");
    assert_eq!(count(&format!("{query}&text_column=b")).json()["labels"][0]["count"], 1);
    assert_eq!(count(&format!("{query}&text_column=first+one&text_column=b")).json()["count"], 1);
    assert_eq!(count("&encoding=windows-1252&input_format=lines&header=no").json()["count"], 2);
    count("&text-column=b").assert_error(422, "unknown field `text-column`");
    count("&by=b").assert_error(422, "only /file/summarize");
    count("&name=other.csv").assert_error(422, "invalid query parameter name:");
    count("&header=true").assert_error(422, "yes or no");
    server.post("/file/summarize?period=decade", create_csv()).assert_error(422, "period: ");
    server.post("/file/summarize?by=film", create_csv()).assert_error(422, "\"movie\", \"review\"");
    server.post("/file/score?format=pdf", create_csv()).assert_error(422, "csv or xlsx");
}

#[test]
fn query_sets_quoting_and_skipped_rows() {
    let server = TestServer::new();
    let content = "exported,today\nid,review\n1,\"Wonderful\" is the word\n2,A terrible film\n";
    server.post("/file/count?skip_rows=1&quoting=double", content).assert_error(422, "`quoting`");
    let counts = server.post("/file/count?skip_rows=1&quoting=none&label_column=id", content).json();
    assert_eq!(counts["columns"], json!(["id", "review"]));
    assert_eq!(counts["count"], 2);
    server.post("/file/count?quoting=single", create_csv()).assert_error(422, "double, backslash or none");
}

#[test]
fn file_limits_are_enforced() {
    for (limits, expected_message) in [
        (Limits { file_bytes: 100, ..Limits::default() }, "limit of 100 bytes"),
        (Limits { file_cell_bytes: 100, ..Limits::default() }, "more than 100 bytes"),
        (Limits { text_bytes: POSITIVE_TEXT.len(), ..Limits::default() }, "the text in row 4"),
        (Limits { file_rows: 3, ..Limits::default() }, "more than 3 rows"),
    ] {
        let server = TestServer::with_limits(limits);
        for path in ["/file/count", "/file/summarize?by=movie", "/file/score"] {
            server.post(path, create_csv()).assert_error(413, expected_message);
        }
    }
}

#[test]
fn multipart_body_is_rejected() {
    let form =
        format!("--b\r\nContent-Disposition: form-data; name=file\r\n\r\n{}\r\n--b--\r\n", create_csv());
    let headers = ["Content-Type: multipart/form-data; boundary=b"];
    TestServer::new()
        .request("POST /file/count", &headers, form.as_bytes())
        .assert_error(422, "--data-binary");
}

#[test]
fn a_summary_takes_dates_and_ratings_and_needs_no_groups() {
    let server = TestServer::new();
    let csv = "day,stars,text\n01/02/2024,5,A wonderful room\n03/04/2024,2,A terrible room\n";
    let path = "/file/summarize?date_column=day&period=month&rating_column=stars";
    server.post(path, csv).assert_error(422, "date_order=dmy");
    let summary = server.post(&format!("{path}&date_order=dmy"), csv).json();
    assert_eq!(json!([summary["mean_rating"], summary["periods"][1]["name"]]), json!([3.5, "2024-04"]));
}
