//! Requests that are too large, too many or too slow.

use std::io::Write;
use std::thread;
use std::time::Duration;

use reelsense_server::Limits;
use serde_json::json;

use crate::client::{POSITIVE_TEXT, TestServer, wait_until};

const BODY: &str = r#"{"inputs": "A great film"}"#;

fn pad_body(bytes: usize) -> String {
    BODY.to_owned() + &" ".repeat(bytes - BODY.len())
}

fn start_with_short_timeout() -> TestServer {
    TestServer::with_limits(Limits { client_timeout: Duration::from_secs(1), ..Limits::default() })
}

#[test]
fn body_limit_is_inclusive() {
    let server = TestServer::with_limits(Limits { body_bytes: 200, ..Limits::default() });
    for path in ["/", "/predict", "/explain"] {
        server.post(path, pad_body(200)).json();
        server.post(path, pad_body(201)).assert_error(413, "limit of 200 bytes");
    }
    server.connect().send_headers("POST /", &[], 1 << 30).read_response().assert_error(413, "limit");

    let chunked = |body: String| {
        let chunks: String = body.chars().map(|character| format!("1\r\n{character}\r\n")).collect();
        let head = "POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n";
        server.connect().send(format!("{head}{chunks}0\r\n\r\n")).read_response()
    };
    chunked(pad_body(200)).json();
    chunked(pad_body(201)).assert_error(413, "limit");
}

#[test]
fn error_is_delivered_after_oversized_body() {
    let server = TestServer::with_limits(Limits { body_bytes: 1 << 20, ..Limits::default() });
    server.post("/predict", pad_body(20 << 20)).assert_error(413, "limit of 1 MB");
}

#[test]
fn batch_limit_is_inclusive() {
    let server = TestServer::with_limits(Limits { batch_texts: 3, ..Limits::default() });
    for path in ["/", "/predict"] {
        server.post(path, json!({ "inputs": vec![[POSITIVE_TEXT]; 3] })).json();
        server
            .post(path, json!({ "inputs": vec![[POSITIVE_TEXT]; 4] }))
            .assert_error(413, "4 texts, and the limit is 3");
    }
}

#[test]
fn text_limit_is_inclusive() {
    let server = TestServer::with_limits(Limits { text_bytes: POSITIVE_TEXT.len(), ..Limits::default() });
    let longer = format!("{POSITIVE_TEXT}!");
    for path in ["/", "/predict", "/explain"] {
        server.post(path, json!({ "inputs": POSITIVE_TEXT })).json();
        server.post(path, json!({ "inputs": longer })).assert_error(413, "text 1 is larger");
    }
    server.post("/", json!({ "inputs": [POSITIVE_TEXT, longer] })).assert_error(413, "text 2 is larger");
}

#[test]
fn overloaded_server_returns_429_serves_health_and_recovers() {
    let server = TestServer::with_limits(Limits { open_requests: 2, ..Limits::default() });
    let [mut finishing, mut disconnecting] = [server.connect(), server.connect()];
    finishing.send_headers("POST /", &[], BODY.len());
    disconnecting.send_headers("POST /", &[], BODY.len());
    server.wait_for_open_requests(2);
    let refused = server.post("/", BODY);
    refused.assert_error(429, "open requests");
    assert_eq!(refused.headers["retry-after"], "1");
    server.get("/health").json();

    finishing.send(BODY).read_response().json();
    drop(disconnecting);
    server.wait_for_open_requests(0);
    server.post("/", BODY).json();
}

#[test]
fn memory_budget_applies_only_to_large_requests() {
    let server = TestServer::with_limits(Limits { held_bytes: 100_000, ..Limits::default() });
    let mut holding = server.connect();
    holding.send_headers("POST /", &[], 90_001).send(pad_body(90_000));
    wait_until(|| server.get("/metrics").text().contains("reelsense_held_bytes 89088"));
    server.post("/", pad_body(50_000)).assert_error(429, "memory");
    server.post("/", BODY).json();
    holding.send(" ").read_response().json();
    server.wait_for_open_requests(0);
    server.post("/", pad_body(50_000)).json();
}

#[test]
fn long_job_blocks_neither_health_nor_single_reviews() {
    let server = TestServer::new();
    let body = json!({ "inputs": vec![POSITIVE_TEXT.repeat(20); 10_000] }).to_string();
    let mut long = server.connect();
    long.send_headers("POST /", &[], body.len() + 1).send(&body);
    let held = format!("reelsense_held_bytes {}", body.len() >> 10 << 10);
    wait_until(|| server.get("/metrics").text().contains(&held));
    long.send(" ");
    // Work on the serving thread, of which this server has one, would let a few requests by at most.
    let mut round_count = 0;
    while !server.get("/metrics").text().contains(r#"{route="/",status="200"}"#) {
        server.get("/health").json();
        server.post("/predict", BODY).json();
        round_count += 1;
    }
    assert!(round_count >= 5, "only {round_count} rounds were answered meanwhile");
    assert_eq!(long.read_response().json().as_array().unwrap().len(), 10_000);
}

#[test]
fn slow_clients_get_408_and_are_disconnected() {
    let server = start_with_short_timeout();
    let [mut idle, mut headers, mut body] = [server.connect(), server.connect(), server.connect()];
    headers.send("POST / HTTP/1.1\r\nHost: loc");
    body.send_headers("POST /", &[], 100).send("{");
    for slow in [&mut headers, &mut body] {
        slow.read_response().assert_error(408, "too slowly");
        slow.assert_closed();
    }
    idle.assert_closed();
}

#[test]
fn body_below_minimum_rate_times_out() {
    let server = start_with_short_timeout();
    let mut slow = server.connect();
    slow.send_headers("POST /", &[], 100_000);
    let mut stream = slow.0.get_ref().try_clone().unwrap();
    let trickle = thread::spawn(move || wait_until(|| stream.write_all(b" ").is_err()));
    slow.read_response().assert_error(408, "too slowly");
    trickle.join().unwrap();
}

#[test]
fn unread_response_times_out() {
    let server = start_with_short_timeout();
    let file = format!("review,note\n{}", format!("Great,{}\n", "x".repeat(1 << 20)).repeat(24));
    let mut stalled = server.connect();
    stalled.send_headers("POST /file/score?name=a.csv&text_column=review", &[], file.len()).send(&file);
    wait_until(|| server.get("/metrics").text().contains(r#"{route="/file/score",status="200"}"#));
    server.wait_for_open_requests(0);
}

#[test]
fn invalid_http_is_rejected_without_stopping_the_server() {
    let server = TestServer::new();
    assert_eq!(server.connect().send(b"\x16\x03\x01 hello\r\n\r\n").read_response().status, 400);
    assert_eq!(server.request("GET /health", &[&format!("Cookie: {}", "x".repeat(70_000))], b"").status, 431);
    server.get("/health").json();
}

#[test]
fn disconnect_cancels_scoring() {
    const TEXT_COUNT: usize = 400_000;
    let csv = format!("review\n{}", format!("\"{POSITIVE_TEXT}\"\n").repeat(TEXT_COUNT));
    let batch = json!({ "inputs": vec![POSITIVE_TEXT; TEXT_COUNT] }).to_string();
    for (path, body) in [("/", &batch), ("/file/count", &csv), ("/file/score?format=xlsx", &csv)] {
        let server = TestServer::with_limits(Limits { batch_texts: TEXT_COUNT, ..Limits::default() });
        let get_scored_count = || -> usize {
            let metrics = server.get("/metrics");
            metrics
                .text()
                .lines()
                .find_map(|line| line.strip_prefix("reelsense_texts_total "))
                .unwrap()
                .parse()
                .unwrap()
        };
        let mut connection = server.connect();
        connection.send_headers(&format!("POST {path}"), &[], body.len()).send(body);
        wait_until(|| get_scored_count() > 0);
        drop(connection);
        server.wait_for_open_requests(0);
        assert!(get_scored_count() < TEXT_COUNT, "{path}");
        server.post("/", BODY).json();
    }
}
