//! What a reader inferred about a file, for a note to the user.

use std::fmt;

use reelsense_table::{quoted, terminal_safe};

/// The choices that no setting made. Displays as `text column "review", label column "sentiment"`.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InferredColumns {
    /// The text column, if it was chosen among several.
    pub text_column: Option<String>,
    /// The label column, if it was found without being named.
    pub label_column: Option<String>,
    /// A title column that is not part of the inferred text.
    pub unused_title_column: Option<String>,
    /// The key of the JSON array that holds the rows, if an object wraps it.
    pub records_key: Option<String>,
    /// The number of titles, remarks and secondary header rows that were skipped.
    pub skipped_row_count: usize,
}

impl InferredColumns {
    /// Whether nothing was inferred.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for InferredColumns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |name: &Option<String>, prefix: &str, suffix: &str| {
            name.as_ref().map(|name| format!("{prefix} {}{suffix}", terminal_safe(&quoted(name))))
        };
        let skipped_rows = match self.skipped_row_count {
            0 => None,
            1 => Some("1 row above the data skipped".to_owned()),
            row_count => Some(format!("{row_count} rows above the data skipped")),
        };
        let parts = [
            describe(&self.records_key, "rows from the array", ""),
            describe(&self.text_column, "text column", ""),
            describe(&self.label_column, "label column", ""),
            describe(&self.unused_title_column, "title column", " not used"),
            skipped_rows,
        ];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
