//! The `reelsense` command, as a library, so that the Python package can include it.

mod commands;
mod console;
mod errors_file;
mod evaluation_output;
mod label_flags;
mod options;
mod progress;
mod reading;
mod training_output;

use std::ffi::OsString;
use std::sync::Once;
use std::{io, panic};

use clap::Parser;
use reelsense::data::{DataError, is_panic_caught, terminal_safe};

use crate::console::Console;
use crate::reading::spell_flag;

/// Sentiment analysis of reviews: fast, accurate and offline.
#[derive(Parser)]
#[command(name = "reelsense", bin_name = "reelsense", version, max_term_width = 110)]
#[command(
    after_help = "Try: reelsense predict \"Not bad at all\"\nEach command lists its flags with --help."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    #[arg(help_heading = "General")]
    threads: Option<u16>,
    /// Print no progress and no notes
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
}

/// Runs the command line `args`, whose first item is the program's name, and returns the exit status: 0 for
/// success, 2 for a usage error and 1 for any other error.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    install_panic_hook();
    let Err(error) = Cli::try_parse_from(args).map_err(anyhow::Error::from).and_then(Cli::run) else {
        return 0;
    };
    if let Some(usage_error) = error.downcast_ref::<clap::Error>() {
        // A failure to print the message cannot be reported.
        let _ = usage_error.print();
        return if usage_error.use_stderr() { 2 } else { 0 };
    }
    if is_broken_pipe(&error) {
        return 0;
    }
    let message = as_data_error(&error).map_or_else(|| error.to_string(), |error| error.render(spell_flag));
    Console { quiet: false }.note(format_args!("error: {}", terminal_safe(&message)));
    1
}

impl Cli {
    fn run(self) -> anyhow::Result<()> {
        let command =
            || self.command.run(Console { quiet: self.quiet }, <Self as clap::CommandFactory>::command);
        match self.threads {
            Some(threads) => {
                rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build()?.install(command)
            }
            None => command(),
        }
    }
}

/// Suppresses the report of a panic that the Parquet reader converts into an error. All others are reported.
fn install_panic_hook() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let default_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !is_panic_caught() {
                default_hook(info);
            }
        }));
    });
}

fn as_data_error(error: &anyhow::Error) -> Option<&DataError> {
    match error.downcast_ref() {
        Some(reelsense::Error::Data(error)) => Some(error),
        _ => error.downcast_ref(),
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    as_data_error(error).is_some_and(DataError::is_broken_pipe)
        || error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
