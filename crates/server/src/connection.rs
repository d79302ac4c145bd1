//! One client connection. `axum::serve` has no timeouts, so hyper is driven directly.

use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;

use crate::error::ApiError;

const MAX_HEADER_BYTES: usize = 64 << 10;
/// How long `close` waits for more data from the client.
const LINGER_TIMEOUT: Duration = Duration::from_millis(250);

/// Serves requests until the client disconnects or times out or, after `stop` resolves, none is open.
pub(crate) async fn serve(stream: TcpStream, routes: Router, client_timeout: Duration, stop: impl Future) {
    // A failure only adds latency.
    drop(stream.set_nodelay(true));
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(client_timeout));
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(client_timeout)
        .max_header_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(routes));
    let result = tokio::select! {
        biased;
        result = &mut connection => result,
        _ = stop => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            (&mut connection).await
        }
    };
    let parts = connection.into_parts();
    // An idle connection hits the same timeout, but must get no response: it would be read as that of the next
    // request.
    let headers_timed_out = result.is_err_and(|error| error.is_timeout()) && !parts.read_buf.is_empty();
    drop(timeout(client_timeout, close(parts.io.into_inner(), headers_timed_out)).await);
}

/// Closing with unread bytes resets the connection, so a client still sending a rejected body would miss the
/// error response. The remaining input is therefore discarded first.
async fn close(mut stream: impl AsyncRead + AsyncWrite + Unpin, headers_timed_out: bool) -> io::Result<()> {
    if headers_timed_out {
        let body = ApiError::Timeout.to_json();
        let head = "HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-type: application/json";
        stream
            .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .await?;
    }
    stream.shutdown().await?;
    let mut discarded = vec![0; 16 << 10];
    while timeout(LINGER_TIMEOUT, stream.read(&mut discarded)).await?? > 0 {}
    Ok(())
}
