//! Flags and checks that several commands share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use reelsense::data::{Source, terminal_safe};
use reelsense::{Model, Precision, atomic};

#[derive(clap::Args)]
pub struct ModelOptions {
    /// The model file [default: the built-in model]
    #[arg(long, short, value_name = "MODEL")]
    pub model: Option<PathBuf>,
    /// The number format of matrix products
    #[arg(long, value_enum, default_value_t)]
    pub precision: PrecisionFlag,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum PrecisionFlag {
    /// The fastest that this CPU has: 8-bit integers, or else f32
    #[default]
    Auto,
    /// 32-bit floats throughout
    F32,
}

impl From<PrecisionFlag> for Precision {
    fn from(flag: PrecisionFlag) -> Self {
        match flag {
            PrecisionFlag::Auto => Self::Auto,
            PrecisionFlag::F32 => Self::F32,
        }
    }
}

#[derive(clap::Args)]
pub struct HeadOption {
    /// The model's head to use; the built-in model has polarity, sentiment and stars [default: its first]
    #[arg(long, value_name = "NAME")]
    head: Option<String>,
}

impl HeadOption {
    pub fn select(&self, model: &Model) -> Result<Model> {
        select_heads(model, self.head.as_slice())
    }
}

#[derive(clap::Args)]
pub struct HeadsOption {
    /// The model's head to use; repeat it for several. The built-in model has polarity, sentiment and stars
    /// [default: its first]
    #[arg(long = "head", value_name = "NAME")]
    heads: Vec<String>,
}

impl HeadsOption {
    pub fn select(&self, model: &Model) -> Result<Model> {
        select_heads(model, &self.heads)
    }
}

fn select_heads(model: &Model, names: &[String]) -> Result<Model> {
    model
        .with_heads(names)
        .map_err(|error| usage_error(format_args!("--head: {}", terminal_safe(&error.to_string()))))
}

impl ModelOptions {
    pub fn open(&self) -> Result<Model> {
        Ok(open_model(self.model.as_deref())?.with_precision(self.precision.into()))
    }
}

#[derive(clap::Args)]
pub struct ConfidenceOption {
    /// Give no prediction where the confidence, from 0 to 1, is lower than this
    #[arg(long, value_name = "P", value_parser = parse_probability, default_value_t = 0.0, hide_default_value = true)]
    pub min_confidence: f32,
}

#[derive(clap::Args)]
pub struct ReportOption {
    /// Also write a page with charts and details, to open in a browser
    #[arg(id = "report", long = "report", value_name = "FILE.html")]
    pub path: Option<PathBuf>,
}

/// `heading`, followed by the name of `data` without its directory.
pub fn format_title(heading: &str, data: &Path) -> String {
    format!("{heading} {}", Source::from(data.file_name().map_or(data, Path::new)).name())
}

/// [`atomic::write`], with an error that names `path`.
pub fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    atomic::write(path, fill).map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))
}

/// Loads a model file. No path, or `builtin`, is the built-in model.
pub fn open_model(path: Option<&Path>) -> Result<Model> {
    Ok(path.filter(|path| path.as_os_str() != "builtin").map_or_else(|| Ok(Model::builtin()), Model::load)?)
}

/// Refuses, before any work is done, an output that cannot be written or that would replace an input.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let name = output.display();
    let is_output = |input: &PathBuf| {
        atomic::same_file(if input.as_os_str() == "-" { Path::new("/dev/stdin") } else { input }, output)
    };
    let directory = output.parent().filter(|directory| !directory.as_os_str().is_empty());
    if output.as_os_str() == "-" {
        bail!("only the rows of `predict` can go to standard output: name a file instead of -");
    } else if inputs.into_iter().any(is_output) {
        bail!("{name}: this is also an input, and writing would destroy it: choose another name");
    } else if output.is_dir() || name.to_string().ends_with(std::path::is_separator) {
        bail!("{name}: this is a directory: name a file");
    } else if let Some(directory) = directory.filter(|directory| !directory.is_dir()) {
        bail!("{name}: there is no directory {}", directory.display());
    }
    atomic::check_writable(output).map_err(|cause| anyhow!("cannot write {name}: {cause}"))
}

/// [`check_output`] for each of `outputs`, which must also differ from each other.
pub fn check_outputs(outputs: &[&PathBuf], inputs: &[&PathBuf]) -> Result<()> {
    let resolve = |path: &Path| {
        let absolute = std::path::absolute(path).ok()?;
        Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
    };
    for (index, output) in outputs.iter().enumerate() {
        check_output(output, inputs.iter().copied())?;
        let is_same =
            |other: &&PathBuf| atomic::same_file(other, output) || resolve(other) == resolve(output);
        if (output.is_file() || !output.exists()) && outputs[..index].iter().any(is_same) {
            bail!("{}: two outputs have this name: choose another for one of them", output.display());
        }
    }
    Ok(())
}

/// An error in the command line, which exits with status 2.
pub fn usage_error(message: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).into()
}

fn parse_probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("it must be a number from 0 to 1")
}
