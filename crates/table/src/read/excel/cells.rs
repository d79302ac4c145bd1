//! A spreadsheet's typed values as cells.

use calamine::{Data, ExcelDateTime};

use crate::batch::Kind;
use crate::{clock, values};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// The serial number of 10000-01-01, the first day that Excel does not show as a date.
const END_SERIAL: f64 = 2_958_466.0;

pub(super) fn convert_value(value: Data) -> (String, Kind) {
    let convert_number = |text: String| {
        let kind = if values::is_number(&text) { Kind::of_number(&text) } else { Kind::Text };
        (text, kind)
    };
    match value {
        Data::Empty => (String::new(), Kind::Null),
        Data::DurationIso(text) if let Some(seconds) = parse_iso_duration(&text) => {
            convert_seconds(seconds, false)
        }
        Data::String(text) | Data::DurationIso(text) => (text, Kind::Text),
        Data::Int(value) => convert_number(value.to_string()),
        Data::Float(value) => convert_number(value.to_string()),
        Data::Bool(value) => (value.to_string(), Kind::Bool),
        Data::DateTime(value) => convert_datetime(&value),
        Data::DateTimeIso(text) if text.contains('T') => (text, Kind::DateTime),
        Data::DateTimeIso(text) if text.contains(':') => (text, Kind::Time),
        Data::DateTimeIso(text) => (text, Kind::Date),
        Data::Error(error) => (error.to_string(), Kind::Text),
    }
}

/// Parses OpenDocument's `PT12H30M00S` into seconds.
fn parse_iso_duration(text: &str) -> Option<f64> {
    let clock_text = text.strip_prefix("PT")?.strip_suffix('S')?.replace(['H', 'M'], ":");
    clock::parse_seconds(&clock_text)
        .filter(|seconds| clock_text.matches(':').count() == 2 && *seconds >= 0.0)
}

fn convert_seconds(seconds: f64, is_duration: bool) -> (String, Kind) {
    let is_duration = is_duration || seconds >= SECONDS_PER_DAY - 0.0005;
    (clock::format_seconds(seconds), if is_duration { Kind::Duration } else { Kind::Time })
}

fn convert_datetime(value: &ExcelDateTime) -> (String, Kind) {
    let serial = value.as_f64();
    if !(0.0..END_SERIAL).contains(&serial) {
        return convert_value(Data::Float(serial));
    }
    if value.is_duration() || serial < 1.0 {
        return convert_seconds(serial * SECONDS_PER_DAY, value.is_duration());
    }
    let (year, month, day, hour, minute, second, millisecond) = value.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, millisecond) {
        (0, 0, 0, 0) => (date, Kind::Date),
        (.., 0) => (format!("{date}T{hour:02}:{minute:02}:{second:02}"), Kind::DateTime),
        _ => (format!("{date}T{hour:02}:{minute:02}:{second:02}.{millisecond:03}"), Kind::DateTime),
    }
}
