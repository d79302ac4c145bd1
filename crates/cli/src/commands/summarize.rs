mod output;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reelsense::data::{RatingScale, Reader, terminal_safe};
use reelsense::formatting::format_count;
use reelsense::report;
use reelsense::summarize::{Analysis, DateOrder, Period, SummaryFormat, SummaryOptions, write_summary};
use serde::Serialize;
use serde_json::ser::Formatter;

use self::output::{MAX_GROUP_COUNT, format_summary};
use crate::console::{self, Console};
use crate::options::{HeadOption, ModelOptions, ReportOption, check_outputs, format_title, write_file};
use crate::reading::ReadFlags;

#[derive(clap::Args)]
pub struct Args {
    /// A file or directory of texts, or - for standard input
    data: PathBuf,
    /// The column that names each text's hotel, film or product; repeat it to group by several
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    /// The column with each text's date, for a trend
    #[arg(long, value_name = "NAME")]
    date_column: Option<String>,
    /// The step of the trend [default: by the range of the dates]
    #[arg(long, requires = "date_column")]
    #[arg(value_parser = PossibleValuesParser::new(Period::ALL.map(Period::as_str)).try_map(|name| name.parse::<Period>()))]
    period: Option<Period>,
    /// The order of day, month and year in a date such as 03/04/2024 [default: inferred from the column]
    #[arg(long, value_name = "dmy|mdy|ymd", requires = "date_column")]
    date_order: Option<DateOrder>,
    /// The column with each text's star rating
    #[arg(long, value_name = "NAME")]
    rating_column: Option<String>,
    /// The range of the rating column, such as 1-7 [default: inferred from the ratings]
    #[arg(long, value_name = "LOW-HIGH", requires = "rating_column", allow_hyphen_values = true)]
    rating_scale: Option<RatingScale>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    head: HeadOption,
    /// Also write the summary as .csv, .json or .xlsx
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Args {
    pub fn run(self, console: Console) -> anyhow::Result<()> {
        let outputs = Vec::from_iter(self.report.path.iter().chain(&self.output));
        check_outputs(&outputs, &Vec::from_iter(self.model.model.iter().chain([&self.data])))?;
        let format = self.output.as_deref().map(SummaryFormat::from_path).transpose()?;
        let options = SummaryOptions {
            by: self.by,
            date_column: self.date_column,
            period: self.period,
            date_order: self.date_order,
            rating_column: self.rating_column,
            rating_scale: self.rating_scale,
        };
        let model = self.head.select(&self.model.open()?)?;
        let reader = Reader::open(&self.data, &options.reserve_columns(self.reading.to_options()))?;
        let mut inferred = reader.inferred_columns();
        // A summary does not use the labels.
        inferred.label_column = None;
        let input_name = terminal_safe(reader.name()).into_owned();
        let counter = create_counter(console);
        let analysis = model.analyze_with_hook(reader, &options, &|text_count| {
            counter.set_position(text_count);
            ControlFlow::Continue(())
        })?;
        drop(counter);
        if !inferred.is_empty() {
            console.note(format_args!("{input_name}: {inferred}"));
        }

        let summary = analysis.build_bounded_summary(MAX_GROUP_COUNT.max(report::MAX_REPORT_GROUP_COUNT))?;
        if summary.overall.declined > 0 {
            let texts = format_count(summary.overall.declined, "text");
            console.note(format_args!("left out of the shares: {texts} with no prediction"));
        }
        if summary.undated > 0 {
            console.note(format_args!(
                "left out of the trend: {} with no date",
                format_count(summary.undated, "text")
            ));
        }
        let title = format_title("Summary of", &self.data);
        if let Some((path, format)) = self.output.as_ref().zip(format) {
            write_file(path, |file| write_summary(&analysis, format, &title, file))?;
            console.note(format_args!("wrote {}", terminal_safe(&path.display().to_string())));
        }
        if let Some(path) = &self.report.path {
            let page = report::render_summary(&title, &summary)?;
            write_file(path, |file| file.write_all(page.as_bytes()))?;
        }
        if self.json { Ok(print_json(&analysis)?) } else { console::print(format_summary(&summary)) }
    }
}

/// Counts texts on a terminal. Their total is not known in advance.
fn create_counter(console: Console) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{human_pos} texts, {elapsed}").expect("the template is a constant");
    let counter = if console.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
    counter.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Streams the JSON, which for a million groups would not fit in memory.
fn print_json(analysis: &Analysis) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout());
    analysis.serialize(&mut serde_json::Serializer::with_formatter(&mut output, TerminalSafeFormatter))?;
    writeln!(output)?;
    output.flush()
}

/// JSON escapes the C0 control codes, but not DEL and the C1 codes.
struct TerminalSafeFormatter;

impl Formatter for TerminalSafeFormatter {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        writer.write_all(terminal_safe(fragment).as_bytes())
    }
}
