//! The flags for reading a file.

use reelsense::data::{InputFormat, Quoting, ReadOptions, Remedy};

#[derive(Clone, Copy, clap::ValueEnum)]
enum InputFormatFlag {
    /// Columns with any delimiter
    Csv,
    /// JSON Lines, or a JSON array
    #[value(alias = "jsonl")]
    Json,
    /// One text a line
    Lines,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum QuotingFlag {
    /// As ""
    Double,
    /// As \"
    Backslash,
    /// Quotes are ordinary characters
    None,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Reading")]
pub struct ReadFlags {
    /// The column with the text, by name or number; repeat it to join a title and a body
    #[arg(long = "text-column", value_name = "NAME")]
    text_columns: Vec<String>,
    /// The column with the labels, by name or number
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook, the file in a zip archive, or the array in a JSON object
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The character between columns, or "tab"
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<String>,
    /// How a quote inside a field is escaped
    #[arg(long, value_name = "STYLE")]
    quoting: Option<QuotingFlag>,
    /// The number of rows above the table
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    header: Option<bool>,
    /// How to read a text file, whatever its name and content suggest
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<InputFormatFlag>,
}

impl ReadFlags {
    pub fn to_options(&self) -> ReadOptions {
        ReadOptions {
            text_columns: self.text_columns.clone(),
            label_column: self.label_column.clone(),
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            delimiter: self.delimiter.clone(),
            quoting: self.quoting.map(|quoting| match quoting {
                QuotingFlag::Double => Quoting::Double,
                QuotingFlag::Backslash => Quoting::Backslash,
                QuotingFlag::None => Quoting::None,
            }),
            header: self.header,
            skip_rows: self.skip_rows,
            input_format: self.input_format.map(|format| match format {
                InputFormatFlag::Csv => InputFormat::Csv,
                InputFormatFlag::Json => InputFormat::Json,
                InputFormatFlag::Lines => InputFormat::Lines,
            }),
            ..ReadOptions::default()
        }
    }
}

/// Spells a setting as its flag, such as `--header yes`.
pub fn spell_flag(remedy: &Remedy) -> String {
    let flag = format!("--{}", remedy.setting.name().replace('_', "-"));
    match &remedy.value {
        Some(value) => format!("{flag} {value}"),
        None => flag,
    }
}
