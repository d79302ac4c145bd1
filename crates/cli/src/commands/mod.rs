//! One file for each command.

mod completions;
mod download;
mod evaluate;
mod explain;
mod export;
mod info;
mod predict;
mod preset;
mod reproduce;
mod serve;
mod summarize;
mod train;
mod vectors;

use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Score texts, or every row of a file
    Predict(predict::Args),
    /// Train a model on labelled texts
    Train(Box<train::Args>),
    /// Measure a model on labelled texts
    Evaluate(evaluate::Args),
    /// Show which words decided a prediction
    Explain(explain::Args),
    /// Report what reviews praise and blame, by group and over time
    Summarize(summarize::Args),
    /// Learn word vectors from text
    Vectors(vectors::Args),
    /// Run every experiment of a paper, and report them beside the published figures
    Reproduce(reproduce::Args),
    /// Fetch the IMDb reviews or Stanford's GloVe vectors
    Download(download::Args),
    /// Write a model as an ONNX file
    Export(export::Args),
    /// Serve an HTTP API and a web page
    Serve(serve::Args),
    /// Describe a model and its layers
    Info(info::Args),
    /// Print a preset's TOML, to edit and pass to `train --recipe`
    Preset(preset::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, console: Console, define_command: fn() -> clap::Command) -> anyhow::Result<()> {
        match self {
            Self::Predict(args) => args.run(console),
            Self::Train(args) => args.run(console),
            Self::Evaluate(args) => args.run(console),
            Self::Explain(args) => args.run(),
            Self::Summarize(args) => args.run(console),
            Self::Vectors(args) => args.run(console),
            Self::Reproduce(args) => args.run(console),
            Self::Download(args) => args.run(console),
            Self::Export(args) => args.run(console),
            Self::Serve(args) => args.run(console),
            Self::Info(args) => args.run(),
            Self::Preset(args) => args.run(),
            Self::Completions(args) => args.run(define_command()),
        }
    }
}
