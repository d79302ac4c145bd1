//! The HTTP API and web page behind `reelsense serve`. `docs/server.md` is the reference.
//!
//! ```
//! use reelsense::Model;
//! use reelsense_server::{Server, Settings};
//!
//! let server = Server::bind(Model::builtin(), Settings { port: 0, ..Settings::default() })?;
//! println!("listening on {}", server.address());
//! let stopper = server.stopper();
//! let thread = std::thread::spawn(|| server.run());
//! stopper.stop();
//! thread.join().unwrap();
//! # Ok::<(), reelsense_server::StartError>(())
//! ```

mod access;
mod app;
mod buffer;
mod cancellation;
mod capacity;
mod connection;
mod error;
mod json;
mod metrics;
mod routes;
mod server;
mod sessions;
mod settings;
mod upload;

pub use server::{Server, StartError, Stopper};
pub use settings::{Limits, Settings};
