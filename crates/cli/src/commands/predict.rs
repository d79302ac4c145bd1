use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use reelsense::data::{Counts, Destination, Format, Output, Reader, ScoreColumns, Source, terminal_safe};
use reelsense::formatting::format_count;

use crate::console::Console;
use crate::options::{ConfidenceOption, HeadsOption, ModelOptions, check_output, usage_error};
use crate::reading::ReadFlags;

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatFlag {
    /// Aligned columns for reading, with long texts truncated
    Table,
    /// Comma-separated values
    Csv,
    /// Tab-separated values
    Tsv,
    /// One JSON object a line
    Jsonl,
    /// One JSON array of objects
    Json,
    /// An Excel workbook
    Xlsx,
    /// Apache Parquet
    Parquet,
}

impl From<FormatFlag> for Format {
    fn from(flag: FormatFlag) -> Self {
        match flag {
            FormatFlag::Table => Self::Table,
            FormatFlag::Csv => Self::Csv,
            FormatFlag::Tsv => Self::Tsv,
            FormatFlag::Jsonl => Self::Jsonl,
            FormatFlag::Json => Self::Json,
            FormatFlag::Xlsx => Self::Xlsx,
            FormatFlag::Parquet => Self::Parquet,
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// Texts to score, each in quotes; without any, -i or standard input is read
    #[arg(value_name = "TEXT", conflicts_with = "input")]
    texts: Vec<String>,
    /// A file or directory of texts, or - for standard input
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    heads: HeadsOption,
    /// Write the rows here [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output's format [default: by extension; a table on a terminal; otherwise CSV]
    #[arg(long, value_enum)]
    format: Option<FormatFlag>,
    #[command(flatten)]
    confidence: ConfidenceOption,
    /// Add the N likeliest labels with their scores; in JSON, limit `scores` to them
    #[arg(long, value_name = "N")]
    top_k: Option<NonZeroUsize>,
    /// Add a column of scores for each label; JSON always has them
    #[arg(long)]
    scores: bool,
    /// Add a column of the words that contributed most
    #[arg(long)]
    explain: bool,
    /// Add a column of the things that each text gives an opinion on, with their sentiments
    #[arg(long)]
    aspects: bool,
    /// In CSV, put no apostrophe before text that a spreadsheet would evaluate as a formula
    #[arg(long)]
    no_escape: bool,
    /// Start CSV with a byte-order mark, for Excel
    #[arg(long)]
    bom: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Args {
    pub fn run(self, console: Console) -> anyhow::Result<()> {
        if self.texts.is_empty() && self.input.is_none() && std::io::stdin().is_terminal() {
            return Err(usage_error("give a text to score, or a file with -i"));
        }
        if let Some(name) = self.texts.iter().find(|text| text.contains('.') && Path::new(text).is_file()) {
            console.note(format_args!("scoring the text {name:?}; to score the rows of that file, use -i"));
        }
        let input = self.texts.is_empty().then(|| self.input.unwrap_or_else(|| "-".into()));
        let output_path = self.output.filter(|path| path.as_os_str() != "-");
        if let Some(path) = &output_path {
            check_output(path, input.iter().chain(&self.model.model))?;
        }
        let destination = output_path.clone().map_or(Destination::Stdout, Destination::Path);
        let format = destination.resolve_format(self.format.map(Format::from))?;
        let model =
            self.heads.select(&self.model.open()?)?.with_min_confidence(self.confidence.min_confidence);
        let source = input.map_or(Source::Texts(self.texts), Source::from);
        let reader = Reader::open(source, &self.reading.to_options())?;
        let input_name = terminal_safe(reader.name()).into_owned();
        let mut inferred = reader.inferred_columns();
        // Prediction does not use the labels.
        inferred.label_column = None;
        if !inferred.is_empty() {
            console.note(format_args!("{input_name}: {inferred}"));
        }
        let output = Output {
            destination,
            format: Some(format),
            escape: !self.no_escape,
            bom: self.bom,
            scores: ScoreColumns { top_k: self.top_k, has_all_scores: self.scores },
            explain: self.explain,
            aspects: self.aspects,
        };
        let counts = model.score_rows(reader, output)?;
        note_counts(console, &counts, &input_name, output_path.as_deref());
        Ok(())
    }
}

fn note_counts(console: Console, counts: &Counts, input_name: &str, output_path: Option<&Path>) {
    if counts.rows == 0 {
        console.note(format_args!("{input_name}: there are no rows"));
    }
    if counts.escaped_cells > 0 {
        console.note(format_args!(
            "put an apostrophe before {} that a spreadsheet would evaluate as a formula; --no-escape turns this off",
            format_count(counts.escaped_cells, "cell")
        ));
    }
    if let Some(path) = output_path {
        let declined = match counts.declined {
            0 => String::new(),
            row_count => format!(", {row_count} with no prediction"),
        };
        console.note(format_args!(
            "wrote {} to {}{declined}",
            format_count(counts.rows, "row"),
            path.display()
        ));
    }
}
