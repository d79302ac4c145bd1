//! The sizes above which input is refused, so that a file cannot exhaust memory or time.

const MB: usize = 1 << 20;

/// Bytes in one text.
pub const TEXT_BYTES: usize = 16 * MB;
/// Bytes in one row, with all its columns.
pub const ROW_BYTES: usize = 32 * MB;
/// Columns in a table. Excel has the same limit.
pub const COLUMNS: usize = 16_384;
/// Levels of arrays and objects in one JSON value.
pub const JSON_DEPTH: usize = 64;
/// Uncompressed bytes of input that must be held in memory: a workbook or an archive.
pub const UNPACKED_BYTES: usize = 512 * MB;

/// The message for a `subject` that is larger than `limit_bytes`.
pub(crate) fn describe_excess(subject: &str, limit_bytes: usize) -> String {
    format!("{subject} is larger than the limit of {} MB", limit_bytes / MB)
}

pub(crate) fn describe_excess_columns() -> String {
    format!("there are more columns than the limit of {COLUMNS}")
}
