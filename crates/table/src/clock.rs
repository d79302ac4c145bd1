//! Times of day and durations in the form `HH:MM:SS[.ffffff]`. Only Excel and Parquet have such types.
#![cfg(any(feature = "excel", feature = "parquet"))]

/// Parses `HH:MM:SS[.ffffff]` into seconds. The hours may exceed 23.
pub(crate) fn parse_seconds(text: &str) -> Option<f64> {
    text.split(':').try_fold(0.0, |total, part| Some(60.0 * total + part.parse::<f64>().ok()?))
}

/// Formats a non-negative number of seconds, rounded to milliseconds, which is Excel's precision.
#[cfg(feature = "excel")]
pub(crate) fn format_seconds(seconds: f64) -> String {
    let milliseconds = (seconds * 1000.0).round() as u64;
    let seconds = milliseconds / 1000;
    let text = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    match milliseconds % 1000 {
        0 => text,
        fraction => format!("{text}.{fraction:03}"),
    }
}
