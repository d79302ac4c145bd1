//! The server's address, access control and limits.

use std::time::Duration;

use serde::{Serialize, Serializer};

const MB: usize = 1 << 20;

/// The server's configuration. The default is loopback, port 8080, with no API key.
#[derive(Clone)]
pub struct Settings {
    /// The address or name to listen on.
    pub host: String,
    /// The port; 0 takes any that is free.
    pub port: u16,
    /// The bearer token that requests must carry.
    pub api_key: Option<String>,
    /// Additional `Host` names to accept on a loopback address, such as that of a reverse proxy.
    pub allowed_hosts: Vec<String>,
    /// The number of connection threads, and of pool threads for large requests; 0 is one for each core.
    pub threads: usize,
    /// The resource limits.
    pub limits: Limits,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            host: "127.0.0.1".to_owned(),
            port: 8080,
            api_key: None,
            allowed_hosts: Vec::new(),
            threads: 0,
            limits: Limits::default(),
        }
    }
}

/// The sizes and times past which a request is refused.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Limits {
    /// Bytes in a request in JSON.
    pub body_bytes: usize,
    /// Texts in one request.
    pub batch_texts: usize,
    /// Bytes in one text. Scoring it can take some hundred times as much memory.
    pub text_bytes: usize,
    /// Bytes in an uploaded file.
    pub file_bytes: usize,
    /// Bytes in the cells of an uploaded file, once it is unpacked.
    pub file_cell_bytes: usize,
    /// Rows in an uploaded file.
    pub file_rows: usize,
    /// Requests for the model that are being read, scored or answered.
    pub open_requests: usize,
    /// Bytes of large requests and answers that are held at one time.
    pub held_bytes: usize,
    /// How long a client may take to send its headers, or stall while it sends or reads a body.
    #[serde(rename = "client_timeout_seconds", serialize_with = "serialize_seconds")]
    pub client_timeout: Duration,
    /// Files that pages are exploring.
    pub open_sessions: usize,
    /// How long a session outlives its last request.
    #[serde(rename = "session_timeout_seconds", serialize_with = "serialize_seconds")]
    pub session_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 32 * MB,
            batch_texts: 10_000,
            text_bytes: MB,
            file_bytes: 128 * MB,
            file_cell_bytes: 256 * MB,
            file_rows: 1_000_000,
            open_requests: 512,
            held_bytes: 512 * MB,
            client_timeout: Duration::from_secs(30),
            open_sessions: 64,
            // Browsers run the timers of a background tab once a minute.
            session_timeout: Duration::from_secs(90),
        }
    }
}

fn serialize_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

/// A limit in bytes, for a message.
pub(crate) fn format_size(bytes: usize) -> String {
    if bytes.is_multiple_of(MB) { format!("{} MB", bytes / MB) } else { format!("{bytes} bytes") }
}
