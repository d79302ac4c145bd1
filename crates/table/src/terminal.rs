//! Untrusted text on a terminal, in messages and in aligned tables.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

/// Returns text that cannot move the cursor, change colors or reorder the line that it is printed on.
///
/// Line breaks and tabs become spaces. Other control characters are escaped as in JSON: `\u001b`.
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => escaped.push(' '),
            _ if is_control(c) => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    Cow::Owned(escaped)
}

/// Aligns cells in columns. A column never narrows, so rows can be formatted in several calls.
pub struct TerminalTable {
    left_aligned_count: usize,
    column_widths: Vec<usize>,
}

impl TerminalTable {
    /// The first `left_aligned_count` columns are aligned to the left, and the others to the right.
    pub fn new(left_aligned_count: usize) -> Self {
        Self { left_aligned_count, column_widths: Vec::new() }
    }

    /// Returns one line for each row, without a final line break. Cells pass through [`terminal_safe`].
    pub fn format_rows(&mut self, rows: &[Vec<String>]) -> String {
        for row in rows {
            self.column_widths.resize(self.column_widths.len().max(row.len()), 0);
            for (cell, width) in row.iter().zip(&mut self.column_widths) {
                *width = terminal_safe(cell).width().max(*width);
            }
        }
        rows.iter().map(|row| self.format_row(row)).collect::<Vec<_>>().join("\n")
    }

    fn format_row(&self, row: &[String]) -> String {
        let mut line = String::new();
        for (index, (cell, width)) in row.iter().zip(&self.column_widths).enumerate() {
            let cell = terminal_safe(cell);
            let padding = " ".repeat(width - cell.width());
            match index < self.left_aligned_count {
                true => line.extend([&*cell, &padding, "  "]),
                false => line.extend([&padding, &*cell, "  "]),
            }
        }
        line.trim_end_matches(' ').to_owned()
    }
}
