//! API key, host and origin checks.

use reelsense::Model;
use reelsense_server::{Server, Settings, StartError};

use crate::client::TestServer;

const BODY: &[u8] = br#"{"inputs": "A great film"}"#;
const FILE: &[u8] = b"movie,review\nHeat,A great film\n";

#[test]
fn api_key_is_required_except_on_public_routes() {
    let server =
        TestServer::with_settings(Settings { api_key: Some("sesame".into()), ..Settings::default() });
    let paths = server.get("/openapi.json").json()["paths"].take();
    for (path, operations) in paths.as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let post = |path: &str, body| {
                server.request(&format!("POST {path}"), &["Authorization: Bearer sesame"], body).json()
            };
            let mut target = path.replace("{file}", "scored.csv");
            if path.contains("{id}") {
                let id = post("/sessions", FILE)["id"].as_str().unwrap().to_owned();
                post(&format!("/sessions/{id}/analysis"), b"");
                target = target.replace("{id}", &id);
            }
            let request_line = format!("{} {target}", method.to_uppercase());
            let (query, body) = match path.as_str() {
                _ if method == "get" => ("", &b""[..]),
                "/file/summarize" => ("?by=movie", FILE),
                "/file/count" | "/file/score" | "/sessions" => ("", FILE),
                _ if path.starts_with("/sessions/") => ("", &b"{}"[..]),
                _ => ("", BODY),
            };
            let request_line = request_line + query;
            assert_eq!(
                server.request(&request_line, &["Authorization: Bearer sesame"], body).status,
                if method == "delete" { 204 } else { 200 },
                "{request_line}"
            );
            let public = operation["security"] == serde_json::json!([]);
            assert_eq!(
                server.request(&request_line, &[], body).status,
                if public { 200 } else { 401 },
                "{request_line}"
            );
        }
    }
    for credentials in ["Bearer sesam", "Bearer sesame2", "Bearer ", "Basic sesame", "sesame"] {
        let response = server.request("POST /", &[&format!("Authorization: {credentials}")], BODY);
        response.assert_error(401, "API key");
        assert_eq!(response.headers["www-authenticate"], "Bearer");
    }
    server.request("POST /", &["Authorization: bearer sesame"], BODY).json();
}

#[test]
fn invalid_api_key_fails_bind() {
    for key in ["", "two words", "clé"] {
        let settings = Settings { port: 0, api_key: Some(key.into()), ..Settings::default() };
        assert!(matches!(Server::bind(Model::builtin(), settings), Err(StartError::ApiKey)));
    }
}

#[test]
fn loopback_rejects_unknown_hosts() {
    let server = TestServer::with_settings(Settings {
        allowed_hosts: vec!["Proxy.test:443".into()],
        ..Settings::default()
    });
    let get_info = |host| server.request("GET /info", &[&format!("Host: {host}")], b"");
    for host in ["localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080", "proxy.test"] {
        get_info(host).json();
    }
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test:8080", ""] {
        get_info(host).assert_error(403, "--allow-host");
    }
}

#[test]
fn cross_origin_post_is_rejected() {
    let server = TestServer::new();
    let post = |headers| server.request("POST /predict", headers, BODY);
    post(&["Origin: http://localhost"]).json();
    post(&["Origin: https://proxy.test", "Sec-Fetch-Site: same-origin"]).json();
    for headers in [
        &["Origin: http://other.test"][..],
        &["Origin: http://localhost:3000"],
        &["Origin: null"],
        &["Sec-Fetch-Site: cross-site"],
        &["Sec-Fetch-Site: same-site"],
    ] {
        post(headers).assert_error(403, "other sites");
    }
    let linked = server.request("GET /", &["Sec-Fetch-Site: cross-site"], b"");
    assert!(linked.text().contains("<title>reelsense"));
    assert!(linked.headers["content-security-policy"].contains("frame-ancestors 'none'"));
    assert_eq!(linked.headers["x-content-type-options"], "nosniff");
}
