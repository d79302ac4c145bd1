//! The routes and their handlers.

mod aspects;
mod assets;
mod classify;
mod downloads;
mod explore;
mod file;
mod review;
mod router;
mod session;
mod status;
mod texts;

pub(crate) use router::create_router;
