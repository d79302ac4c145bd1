//! The settings for reading texts and labels.

use reelsense_table::{HeaderHints, InputFormat, Part, Quoting, ReadSettings};

use super::{labels, names};

/// Settings for reading. By default, everything is detected from the file.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct ReadOptions {
    /// The text columns, by name or number. Several, such as a title and a body, are joined by a space.
    pub text_columns: Vec<String>,
    /// The label column, by name or number.
    pub label_column: Option<String>,
    /// The column whose values group the rows, such as the movie.
    pub group_column: Option<String>,
    /// The column with star ratings, from which labels are derived if there is no label column.
    pub rating_column: Option<String>,
    /// The column with each row's weight in training.
    pub weight_column: Option<String>,
    /// Further columns that hold training targets. With any, the label column is optional.
    pub target_columns: Vec<String>,
    /// The encoding of text that is not UTF-8, such as `windows-1252`.
    pub encoding: Option<String>,
    /// The sheet of a workbook, by name or number; the member of a zip archive; or the key of a JSON array.
    pub sheet: Option<String>,
    /// The character between columns, or `tab`.
    pub delimiter: Option<String>,
    /// How a quote inside a field is escaped.
    pub quoting: Option<Quoting>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The number of rows above the table.
    pub skip_rows: Option<usize>,
    /// The format of a text file, overriding its name and content.
    pub input_format: Option<InputFormat>,
    /// The part to read from the whole IMDb archive or directory.
    pub part: Part,
}

impl ReadOptions {
    /// Sets `group_column`, which helps to find the header and is never inferred to be the text.
    #[must_use]
    pub fn grouped_by(self, column: &str) -> Self {
        Self { group_column: Some(column.to_owned()), ..self }
    }

    /// Every column that the caller has named, the text columns first.
    pub(super) fn named_columns(&self) -> impl Iterator<Item = &String> {
        let others = [&self.label_column, &self.group_column, &self.rating_column, &self.weight_column];
        self.text_columns.iter().chain(&self.target_columns).chain(others.into_iter().flatten())
    }

    pub(super) fn to_read_settings(&self) -> ReadSettings {
        ReadSettings {
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            delimiter: self.delimiter.clone(),
            quoting: self.quoting,
            header: self.header,
            skip_rows: self.skip_rows,
            input_format: self.input_format,
            part: self.part,
            hints: HeaderHints {
                requested_names: self.named_columns().cloned().collect(),
                is_known_name: names::is_known_name,
                contains_known_name: names::contains_known_name,
                is_category: labels::is_sentiment,
                is_certain_category: labels::is_sentiment_word,
            },
        }
    }
}
