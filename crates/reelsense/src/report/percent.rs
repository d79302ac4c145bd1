//! Formats fractions as percentages.

pub(super) fn format_percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

pub(super) fn format_percent_range([low, high]: [f64; 2]) -> String {
    format!("{:.1}–{}", 100.0 * low, format_percent(high))
}
