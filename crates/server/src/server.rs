//! Binding, the accept loop and shutdown.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use reelsense::Model;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::access::AccessControl;
use crate::app::App;
use crate::settings::Settings;
use crate::{connection, routes};

/// The listen backlog. With the usual 128, the rest of a burst would wait a second for retransmission.
const BACKLOG: i32 = 4096;
/// `accept` fails while the process has no free file descriptor.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The address is in use, unknown or not local.
    #[error("cannot listen on {host}, port {port}: {cause}")]
    Listen {
        /// The host that was asked for.
        host: String,
        /// The port that was asked for.
        port: u16,
        /// The system's error.
        cause: io::Error,
    },
    /// The key is not a valid header value.
    #[error("the API key must be one or more ASCII letters, digits or punctuation marks, with no spaces")]
    ApiKey,
    /// The system refused a thread or a signal handler.
    #[error("cannot start the server: {0}")]
    System(io::Error),
}

/// A bound server, which handles requests once it is [run](Self::run).
pub struct Server {
    listener: TcpListener,
    runtime: Runtime,
    address: SocketAddr,
    app: Arc<App>,
    stopper: Stopper,
}

/// Stops a server from any thread.
#[derive(Clone)]
pub struct Stopper(watch::Sender<u8>);

impl Stopper {
    /// The first call closes the port and lets open requests finish. A second call aborts them.
    pub fn stop(&self) {
        self.0.send_modify(|stop_count| *stop_count = stop_count.saturating_add(1));
    }

    async fn wait_for_stop_count(self, min_count: u8) {
        // Waiting cannot fail while this sender lives.
        drop(self.0.subscribe().wait_for(|&stop_count| stop_count >= min_count).await);
    }
}

impl Server {
    /// Binds the port and starts the threads.
    pub fn bind(model: Model, settings: Settings) -> Result<Self, StartError> {
        let is_valid_key = |key: &String| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
        if !settings.api_key.iter().all(is_valid_key) {
            return Err(StartError::ApiKey);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build();
        let pool = pool.map_err(|error| StartError::System(io::Error::other(error)))?;
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(pool.current_num_threads())
            .enable_all()
            .build();
        let runtime = runtime.map_err(StartError::System)?;
        let host = settings.host.trim_matches(['[', ']']);
        let port = settings.port;
        let listen_error = |cause| StartError::Listen { host: host.to_owned(), port, cause };
        let listener = runtime.block_on(TcpListener::bind((host, port))).map_err(listen_error)?;
        socket2::SockRef::from(&listener).listen(BACKLOG).map_err(listen_error)?;
        let address = listener.local_addr().map_err(listen_error)?;
        let app =
            Arc::new(App::new(model, settings.limits, AccessControl::new(&settings, address.ip()), pool));
        Ok(Self { listener, runtime, address, app, stopper: Stopper(watch::Sender::new(0)) })
    }

    /// The bound address.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A handle that makes [`run`](Self::run) return.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Makes each Ctrl-C, and on Unix each SIGTERM, call [`Stopper::stop`].
    pub fn stop_on_signals(&self) -> Result<(), StartError> {
        let _runtime_context = self.runtime.enter();
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            [SignalKind::interrupt(), SignalKind::terminate()].map(signal)
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()];
        for signal in signals {
            let mut signal = signal.map_err(StartError::System)?;
            let stopper = self.stopper();
            tokio::spawn(async move {
                while signal.recv().await.is_some() {
                    stopper.stop();
                }
            });
        }
        Ok(())
    }

    /// Answers requests until it is stopped.
    pub fn run(self) {
        let Self { listener, runtime, app, stopper, .. } = self;
        let client_timeout = app.limits.client_timeout;
        let routes = routes::create_router(app);
        let wait_for_stop = |min_count| stopper.clone().wait_for_stop_count(min_count);
        runtime.block_on(async {
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    biased;
                    () = wait_for_stop(1) => break,
                    Some(_) = connections.join_next() => {}
                    accepted = listener.accept() => match accepted {
                        Ok((stream, _)) => {
                            connections.spawn(connection::serve(stream, routes.clone(), client_timeout, wait_for_stop(1)));
                        }
                        Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
                    },
                }
            }
            drop(listener);
            tokio::select! {
                () = async { while connections.join_next().await.is_some() {} } => {}
                () = wait_for_stop(2) => {}
            }
        });
    }
}
