//! Counts, lists and names of bounded length, for messages and reports.

use std::fmt::Display;

/// Formats `count` with `noun` in its regular singular or plural form: `1 row`, `2 rows`, `3 classes`.
pub fn format_count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let suffix = match count.as_str() {
        "1" => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{suffix}")
}

/// Joins the first ten `items` with commas, and counts the others.
pub fn format_list(mut items: impl ExactSizeIterator<Item = String>) -> String {
    let list = items.by_ref().take(10).collect::<Vec<_>>().join(", ");
    match items.len() {
        0 => list,
        omitted_count => format!("{list} and {omitted_count} more"),
    }
}

/// Shortens a label or name of over 60 characters.
pub fn truncate_name(name: &str) -> String {
    truncate_text(name, 60)
}

/// The first `max_character_count` characters of `text`, followed by an ellipsis if it has more.
pub fn truncate_text(text: &str, max_character_count: usize) -> String {
    let end = text.char_indices().nth(max_character_count);
    end.map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
