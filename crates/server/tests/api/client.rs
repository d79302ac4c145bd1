//! A server on a free port, and a raw TCP client that can send partial requests.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use reelsense::Model;
use reelsense_server::{Limits, Server, Settings, Stopper};
use serde_json::Value;

/// Only a broken server makes a test wait this long.
const TIMEOUT: Duration = Duration::from_secs(120);

pub const POSITIVE_TEXT: &str = "A wonderful, brilliant film. I loved it.";
pub const NEGATIVE_TEXT: &str = "A terrible, boring waste of time. The worst film I have seen.";

pub struct TestServer {
    pub address: SocketAddr,
    pub stopper: Stopper,
    pub thread: JoinHandle<()>,
}

impl TestServer {
    pub fn new() -> Self {
        Self::with_settings(Settings::default())
    }

    pub fn with_limits(limits: Limits) -> Self {
        Self::with_settings(Settings { limits, ..Settings::default() })
    }

    pub fn with_settings(settings: Settings) -> Self {
        Self::with_model(Model::builtin(), settings)
    }

    pub fn with_model(model: Model, settings: Settings) -> Self {
        let server = Server::bind(model, Settings { port: 0, threads: 1, ..settings }).unwrap();
        Self { address: server.address(), stopper: server.stopper(), thread: thread::spawn(|| server.run()) }
    }

    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        Connection(BufReader::new(stream))
    }

    /// `request_line` is a method and a path. Without a `Host` among the headers, it is `localhost`.
    pub fn request(&self, request_line: &str, headers: &[&str], body: &[u8]) -> Response {
        self.connect().send_headers(request_line, headers, body.len()).send(body).read_response()
    }

    pub fn get(&self, path: &str) -> Response {
        self.request(&format!("GET {path}"), &[], b"")
    }

    pub fn post(&self, path: &str, body: impl ToString) -> Response {
        self.request(&format!("POST {path}"), &[], body.to_string().as_bytes())
    }

    pub fn wait_for_open_requests(&self, count: usize) {
        let line = format!("\nreelsense_open_requests {count}\n");
        wait_until(|| self.get("/metrics").text().contains(&line));
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < TIMEOUT, "timed out waiting for the condition");
        thread::sleep(Duration::from_millis(10));
    }
}

pub struct Connection(pub BufReader<TcpStream>);

impl Connection {
    pub fn send_headers(&mut self, request_line: &str, headers: &[&str], length: usize) -> &mut Self {
        let has_host = headers.iter().any(|header| header.starts_with("Host:"));
        let headers = headers.iter().chain((!has_host).then_some(&"Host: localhost"));
        let headers: String = headers.flat_map(|header| [header, "\r\n"]).collect();
        self.send(format!("{request_line} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n"))
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn read_response(&mut self) -> Response {
        let mut lines = self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let status = lines.next().expect("no response").split(' ').nth(1).unwrap().parse().unwrap();
        let field = |line: String| line.split_once(": ").map(|(name, value)| (name.into(), value.into()));
        let headers: HashMap<String, String> = lines.filter_map(field).collect();
        let mut body = vec![0; if status == 204 { 0 } else { headers["content-length"].parse().unwrap() }];
        self.0.read_exact(&mut body).unwrap();
        Response { status, headers, body }
    }

    /// Asserts that the server closes the connection without sending more bytes.
    pub fn assert_closed(&mut self) {
        assert_eq!(self.0.read_to_end(&mut Vec::new()).unwrap(), 0);
    }
}

pub struct Response {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Response {
    /// The body of a success.
    #[track_caller]
    pub fn text(&self) -> &str {
        let text = str::from_utf8(&self.body).unwrap();
        assert_eq!(self.status, 200, "{text}");
        text
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.headers["content-type"], "application/json");
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn assert_error(&self, status: u16, expected_message: &str) {
        let body: Value = serde_json::from_slice(&self.body).unwrap();
        assert_eq!(self.status, status, "{body}");
        assert_eq!(self.headers["content-type"], "application/json");
        assert!(
            body["error"].as_str().unwrap().contains(expected_message) && body["error_type"].is_string(),
            "{body}"
        );
    }
}

/// Returns `value` after a round trip through JSON text, which shortens an `f32`'s digits.
pub fn round_trip_json(value: &impl serde::Serialize) -> Value {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}
