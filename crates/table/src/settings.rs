//! Sources of rows, and the settings for reading them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::values;

/// Bytes that several readers can read without a copy.
#[derive(Clone)]
pub struct SharedBytes(pub Arc<dyn AsRef<[u8]> + Send + Sync>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl From<Vec<u8>> for SharedBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(bytes))
    }
}

impl std::fmt::Debug for SharedBytes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} bytes", self.as_ref().len())
    }
}

/// Where rows come from.
#[derive(Debug, Clone)]
pub enum Source {
    /// A file or a directory.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// A file's content, such as an upload.
    Bytes {
        /// The file's name, for its extension and for messages.
        name: String,
        /// The content.
        bytes: Vec<u8>,
    },
    /// The same, for content that the caller keeps.
    SharedBytes {
        /// The file's name, for its extension and for messages.
        name: String,
        /// The content.
        bytes: SharedBytes,
    },
    /// Texts in memory, as one column named `text`.
    Texts(Vec<String>),
}

impl Source {
    /// The source's name in messages.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "standard input".to_owned(),
            Self::Bytes { name, .. } | Self::SharedBytes { name, .. } => name.clone(),
            Self::Texts(_) => "the texts given".to_owned(),
        }
    }
}

impl From<PathBuf> for Source {
    /// `-` is standard input.
    fn from(path: PathBuf) -> Self {
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path) }
    }
}

impl From<&Path> for Source {
    fn from(path: &Path) -> Self {
        path.to_owned().into()
    }
}

impl From<&PathBuf> for Source {
    fn from(path: &PathBuf) -> Self {
        path.clone().into()
    }
}

impl From<&str> for Source {
    fn from(path: &str) -> Self {
        Path::new(path).into()
    }
}

/// The part to read from a directory or archive with `train`, `test` and `unsup` subdirectories, as IMDb has.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The labelled training split.
    #[default]
    Train,
    /// The labelled test split.
    Test,
    /// The unlabelled texts.
    Unsup,
    /// The training split and the unlabelled texts.
    TrainAndUnsup,
}

/// A text format. Workbooks, Parquet, archives and compression are detected from their magic numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputFormat {
    /// Columns with any delimiter.
    Csv,
    /// JSON Lines, or a JSON array.
    Json,
    /// One text a line.
    Lines,
}

/// How delimited text writes a quote inside a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// As `""`, following RFC 4180.
    Double,
    /// As `\"`. A backslash is `\\` if every backslash in the file is escaped.
    Backslash,
    /// Quotes are ordinary characters.
    None,
}

/// What the caller expects of a table, which helps to tell its header from its data.
#[derive(Debug, Clone)]
pub struct HeaderHints {
    /// The columns that the user has named, the most important first.
    pub requested_names: Vec<String>,
    /// Whether a cell is, as a whole, a usual column name.
    pub is_known_name: fn(&str) -> bool,
    /// Whether a cell contains a usual column name.
    pub contains_known_name: fn(&str) -> bool,
    /// Whether a cell can be a categorical value, such as `yes`.
    pub is_category: fn(&str) -> bool,
    /// Whether a cell can be nothing but a categorical value.
    pub is_certain_category: fn(&str) -> bool,
}

impl Default for HeaderHints {
    fn default() -> Self {
        Self {
            requested_names: Vec::new(),
            is_known_name: |_| false,
            contains_known_name: |_| false,
            is_category: |_| false,
            is_certain_category: |_| false,
        }
    }
}

impl HeaderHints {
    /// Whether the user has named `cell` as a column. Column numbers do not count.
    pub(crate) fn is_requested_name(&self, cell: &str) -> bool {
        self.requested_names.iter().any(|name| !values::is_number(name) && values::matches_name(cell, name))
    }

    pub(crate) fn is_column_name(&self, cell: &str) -> bool {
        (self.is_known_name)(cell) || self.is_requested_name(cell)
    }

    /// Whether `cell` is a number or a category, and so neither free text nor a column name.
    pub(crate) fn is_value(&self, cell: &str) -> bool {
        values::is_number(cell) || (self.is_category)(cell)
    }
}

/// Settings for reading. Whatever is `None` is detected from the file.
#[derive(Debug, Default, Clone)]
pub struct ReadSettings {
    /// The label of the character encoding, such as `windows-1252`.
    pub encoding: Option<String>,
    /// The sheet of a workbook, the member of a zip archive or the key of a JSON array.
    pub sheet: Option<String>,
    /// The character between columns, or `tab`.
    pub delimiter: Option<String>,
    /// How a quote inside a field is escaped.
    pub quoting: Option<Quoting>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The number of rows above the table. When it is set, the table ends where a second one starts.
    pub skip_rows: Option<usize>,
    /// The format of a text file, overriding its name and content.
    pub input_format: Option<InputFormat>,
    /// The part of a directory or archive.
    pub part: Part,
    /// Evidence for header detection.
    pub hints: HeaderHints,
}
