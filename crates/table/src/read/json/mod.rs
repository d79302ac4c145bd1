//! JSON Lines and JSON arrays. Numbers and nested values pass through as they are written.

mod framing;
mod record;
mod rows;
mod wrapper;

pub(super) use framing::is_json;
pub(super) use record::{classify_value, decode_string, parse_members};
pub(super) use rows::open;
