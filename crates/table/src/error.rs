//! Read and write errors, and the settings that resolve them.

use std::{fmt, io};

use crate::terminal::terminal_safe;

/// The result of reading or writing rows.
pub type Result<T, E = DataError> = std::result::Result<T, E>;

/// A setting that can resolve an error. Each front end has its own spelling for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// The column that holds the text.
    TextColumn,
    /// The column that holds the labels.
    LabelColumn,
    /// The column that holds the ratings.
    RatingColumn,
    /// The range of the ratings.
    RatingScale,
    /// The column that holds maps from label to probability.
    ScoresColumn,
    /// Replacements for labels.
    LabelMap,
    /// Whether a row may have several labels.
    MultiLabel,
    /// The order of day, month and year.
    DateOrder,
    /// The character encoding.
    Encoding,
    /// The table to read from a file that holds several.
    Sheet,
    /// The field delimiter.
    Delimiter,
    /// How a quote inside a field is escaped.
    Quoting,
    /// Whether there is a header row.
    Header,
    /// The number of rows above the table.
    SkipRows,
    /// The format of a text file.
    InputFormat,
    /// The output format.
    Format,
    /// The output path.
    Output,
}

impl Setting {
    /// The name in snake case, such as `text_column`.
    pub fn name(self) -> &'static str {
        match self {
            Self::TextColumn => "text_column",
            Self::LabelColumn => "label_column",
            Self::RatingColumn => "rating_column",
            Self::RatingScale => "rating_scale",
            Self::ScoresColumn => "scores_column",
            Self::LabelMap => "label_map",
            Self::MultiLabel => "multi_label",
            Self::DateOrder => "date_order",
            Self::Encoding => "encoding",
            Self::Sheet => "sheet",
            Self::Delimiter => "delimiter",
            Self::Quoting => "quoting",
            Self::Header => "header",
            Self::SkipRows => "skip_rows",
            Self::InputFormat => "input_format",
            Self::Format => "format",
            Self::Output => "output",
        }
    }
}

/// A setting to change, with a suggested value if there is one. Displays as `header=yes` or `text_column`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy {
    /// The setting.
    pub setting: Setting,
    /// The suggested value.
    pub value: Option<String>,
}

impl fmt::Display for Remedy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.setting.name())?;
        self.value.iter().try_for_each(|value| write!(formatter, "={value}"))
    }
}

/// What is wrong with a file, and the alternative settings that would resolve it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cause {
    /// The description, which names no setting.
    pub message: String,
    /// The alternatives; empty if only a change to the file helps.
    pub remedies: Vec<Remedy>,
}

impl Cause {
    /// A cause without remedies.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), remedies: Vec::new() }
    }

    /// Adds a setting whose value the user must choose.
    #[must_use]
    pub fn with_setting(mut self, setting: Setting) -> Self {
        self.remedies.push(Remedy { setting, value: None });
        self
    }

    /// Adds a setting with a suggested value.
    #[must_use]
    pub fn with_value(mut self, setting: Setting, value: impl ToString) -> Self {
        self.remedies.push(Remedy { setting, value: Some(value.to_string()) });
        self
    }

    /// The message and its remedies, as `spell_remedy` spells them.
    pub fn render(&self, spell_remedy: impl Fn(&Remedy) -> String) -> String {
        let remedies: Vec<String> = self.remedies.iter().map(spell_remedy).collect();
        match remedies.is_empty() {
            true => self.message.clone(),
            false => format!("{}; set {}", self.message, remedies.join(" or ")),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(Remedy::to_string))
    }
}

impl From<String> for Cause {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Cause {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

/// A file that cannot be read or written. The message names the file, the row and the cause.
///
/// `Display` spells settings as parameters (`header=yes`); [`DataError::render`] takes another spelling.
#[derive(Debug)]
#[non_exhaustive]
pub enum DataError {
    /// The operating system could not read the file.
    Read {
        /// The file.
        name: String,
        /// The I/O error.
        cause: io::Error,
    },
    /// The output could not be written.
    Write {
        /// The file.
        name: String,
        /// The I/O error, or why the format cannot hold the rows.
        cause: io::Error,
    },
    /// The file as a whole is invalid or ambiguous, or the settings do not match it.
    File {
        /// The file.
        name: String,
        /// The problem and its remedies.
        cause: Cause,
    },
    /// One row is invalid.
    Row {
        /// The file.
        name: String,
        /// The row as a spreadsheet numbers it: from 1, counting the header.
        row: u64,
        /// The problem and its remedies.
        cause: Cause,
    },
}

impl DataError {
    /// An I/O error in reading the file `name`.
    pub fn read(name: &str, cause: io::Error) -> Self {
        Self::Read { name: name.to_owned(), cause }
    }

    /// An error in the file `name` as a whole.
    pub fn file(name: &str, cause: impl Into<Cause>) -> Self {
        Self::File { name: name.to_owned(), cause: cause.into() }
    }

    /// An error in one row of the file `name`.
    pub fn row(name: &str, row: u64, cause: impl Into<Cause>) -> Self {
        Self::Row { name: name.to_owned(), row, cause: cause.into() }
    }

    /// Whether the reader of the output closed its pipe, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }

    /// The alternative settings that would resolve this error.
    pub fn remedies(&self) -> &[Remedy] {
        match self {
            Self::File { cause, .. } | Self::Row { cause, .. } => &cause.remedies,
            Self::Read { .. } | Self::Write { .. } => &[],
        }
    }

    /// The message, with each remedy spelled by `spell_remedy`. It holds no control characters.
    pub fn render(&self, spell_remedy: impl Fn(&Remedy) -> String) -> String {
        let message = match self {
            Self::Read { name, cause } => format!("cannot read {name}: {cause}"),
            Self::Write { name, cause } => format!("cannot write {name}: {cause}"),
            Self::File { name, cause } => format!("{name}: {}", cause.render(spell_remedy)),
            Self::Row { name, row, cause } => format!("{name}, row {row}: {}", cause.render(spell_remedy)),
        };
        terminal_safe(&message).into_owned()
    }
}

impl fmt::Display for DataError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(Remedy::to_string))
    }
}

impl std::error::Error for DataError {}

/// A value from a file, quoted and truncated to 40 characters for a message.
pub fn quoted(value: &str) -> String {
    match value.char_indices().nth(40) {
        Some((end, _)) => format!("\"{}…\"", &value[..end]),
        None => format!("\"{value}\""),
    }
}

/// The first 30 values of a list, quoted for a message.
pub fn listed(values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut values = values.into_iter();
    let shown = values.by_ref().take(30).map(|value| quoted(value.as_ref())).collect::<Vec<_>>().join(", ");
    match values.count() {
        0 => shown,
        omitted_count => format!("{shown} and {omitted_count} more"),
    }
}
