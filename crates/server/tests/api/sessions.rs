//! Sessions. `tests/python/test_page.py` covers them through the page.

use std::time::Duration;

use reelsense_server::Limits;
use serde_json::json;

use crate::client::{NEGATIVE_TEXT, POSITIVE_TEXT, TestServer, wait_until};

fn create_csv() -> String {
    format!("movie;review\nHeat;{POSITIVE_TEXT}\nHeat;{POSITIVE_TEXT}\nCats;{NEGATIVE_TEXT}\n")
}

fn create_session(server: &TestServer, content: &str) -> String {
    format!("/sessions/{}", server.post("/sessions", content).json()["id"].as_str().unwrap())
}

fn has_metric(server: &TestServer, line: &str) -> bool {
    server.get("/metrics").text().contains(&format!("\nreelsense_{line}\n"))
}

#[test]
fn queries_match_the_summary_of_the_file() {
    let server = TestServer::new();
    let session = create_session(&server, &create_csv());
    let post = |path: &str, body| server.post(&format!("{session}/{path}"), body);
    post("reviews", json!({})).assert_error(422, "no analysis");
    assert_eq!(post("analysis", json!({})).json()["by"], json!([]));
    assert_eq!(post("analysis?detect=group", json!({})).json()["by"], json!(["movie"]));
    // The second analysis reused the scores of the first.
    assert!(has_metric(&server, "texts_total 3"));

    let summary = server.post("/file/summarize?by=movie", create_csv()).json();
    assert_eq!(post("groups", json!({ "descending": true })).json()["items"], summary["groups"]);
    let overview = post("overview", json!({ "filter": { "group": "Cats" } })).json();
    assert_eq!(overview["summary"]["classes"], summary["groups"][1]["classes"]);
    let page = post("reviews", json!({ "descending": true, "offset": 1, "limit": 1 })).json();
    assert_eq!(json!([page["count"], page["items"][0]["row"]]), json!([3, 3]));

    post("reviews", json!({ "limit": 101 })).assert_error(422, "at most 100");
    post("reviews", json!({ "filter": { "movie": "Cats" } })).assert_error(422, "unknown field");
    post("download/scored.csv", json!({ "filter": { "group": "Cats" } })).assert_error(422, "no filter");
    let report = post("download/report.html", json!({ "filter": { "group": "Cats" } }));
    assert!(report.text().contains("(group: Cats)"));
    post("download/other.csv", json!({})).assert_error(404, "nothing at this path");
}

#[test]
fn deletion_and_expiry_release_the_file() {
    let content = create_csv().repeat(200);
    let server = TestServer::new();
    let session = create_session(&server, &content);
    server.post(&format!("{session}/analysis"), "").json();
    assert!(!has_metric(&server, "held_bytes 0"));
    assert!(
        server.connect().send_headers(&format!("DELETE {session}"), &[], 0).read_response().status == 204
    );
    server.get(&session).assert_error(404, "no such session");
    wait_until(|| has_metric(&server, "held_bytes 0"));

    let server =
        TestServer::with_limits(Limits { session_timeout: Duration::from_millis(200), ..Limits::default() });
    let session = create_session(&server, &content);
    wait_until(|| has_metric(&server, "open_sessions 0") && has_metric(&server, "held_bytes 0"));
    server.get(&session).assert_error(404, "no such session");
}

#[test]
fn session_limits_are_enforced() {
    let server = TestServer::with_limits(Limits { open_sessions: 1, file_rows: 2, ..Limits::default() });
    let session = create_session(&server, &create_csv());
    server.post("/sessions", create_csv()).assert_error(429, "open sessions");
    server.post(&format!("{session}/analysis"), "").assert_error(413, "more than 2 rows");
}
