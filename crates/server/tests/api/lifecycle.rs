//! Starting and stopping.

use reelsense::Model;
use reelsense_server::{Server, Settings};

use crate::client::{TestServer, wait_until};

const BODY: &str = r#"{"inputs": "A great film"}"#;

#[test]
fn default_is_loopback_and_bind_error_names_the_port() {
    let first = TestServer::new();
    assert!(first.address.ip().is_loopback());
    let port = first.address.port();
    let error = Server::bind(Model::builtin(), Settings { port, ..Settings::default() }).err().unwrap();
    assert!(error.to_string().starts_with(&format!("cannot listen on 127.0.0.1, port {port}: ")), "{error}");
}

#[test]
fn stopping_finishes_open_requests_and_closes_idle_connections() {
    let server = TestServer::new();
    let [mut idle, mut open] = [server.connect(), server.connect()];
    idle.send_headers("GET /health", &[], 0).read_response().json();
    open.send_headers("POST /", &[], BODY.len());
    server.wait_for_open_requests(1);

    server.stopper.stop();
    idle.assert_closed();
    assert!(!server.thread.is_finished());
    assert_eq!(open.send(BODY).read_response().json()[0][0]["label"], "positive");
    wait_until(|| server.thread.is_finished());
}

#[test]
fn second_stop_aborts_open_requests() {
    let server = TestServer::new();
    let mut open = server.connect();
    open.send_headers("POST /", &[], BODY.len());
    server.wait_for_open_requests(1);
    server.stopper.stop();
    server.stopper.stop();
    open.assert_closed();
    wait_until(|| server.thread.is_finished());
}
