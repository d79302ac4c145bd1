//! The API, through real connections to a server in this process.

mod access;
mod classify;
mod client;
mod files;
mod heads;
mod lifecycle;
mod limits;
mod sessions;
