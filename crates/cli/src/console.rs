//! Terminal output: results go to standard output, progress and notes to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};
use reelsense::data::{Cause, Dataset, TerminalTable, describe_dataset, terminal_safe};
use reelsense::formatting::format_count;

use crate::reading::spell_flag;

#[derive(Clone, Copy)]
pub struct Console {
    pub quiet: bool,
}

impl Console {
    pub fn note(self, note: impl Display) {
        if !self.quiet {
            // A write error on standard error must not abort the command.
            let _ = writeln!(io::stderr(), "{note}");
        }
    }

    /// Prints one note with what was inferred while reading `data`, followed by `extra_lines`.
    pub fn note_dataset(self, data: &Dataset, extra_lines: &[Cause]) {
        let mut note = format!("{}: {}", terminal_safe(&data.name), format_count(data.len(), "row"));
        for line in describe_dataset(data).iter().chain(extra_lines) {
            note += "\n  ";
            note += &terminal_safe(&line.render(spell_flag));
        }
        self.note(note);
    }

    /// Creates a progress bar, shown only on a terminal. `suffix` is indicatif's template for what follows the bar.
    pub fn create_progress_bar(self, length: u64, suffix: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(&format!("{{prefix}} [{{bar:24}}] {suffix} {{eta}} left"));
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(length) };
        bar.with_style(style.expect("the templates are constants").progress_chars("=> "))
            .with_finish(indicatif::ProgressFinish::AndClear)
    }
}

/// Prints a result. Colors are stripped unless standard output is a terminal.
pub fn print(result: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(anstream::stdout(), "{result}")?)
}

pub fn print_json(result: &impl serde::Serialize) -> anyhow::Result<()> {
    // JSON escapes the C0 control codes, but not DEL and the C1 codes.
    Ok(writeln!(io::stdout(), "{}", terminal_safe(&serde_json::to_string(result)?))?)
}

/// Aligns the first `left_column_count` columns to the left, and the others to the right.
pub fn format_table(rows: &[Vec<String>], left_column_count: usize) -> String {
    TerminalTable::new(left_column_count).format_rows(rows)
}

pub fn format_percent(fraction: impl Into<f64>) -> String {
    format!("{:.2}%", 100.0 * fraction.into())
}
