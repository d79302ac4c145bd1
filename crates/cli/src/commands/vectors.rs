use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use reelsense::data::{Part, ReadOptions, read_texts};
use reelsense::recipe::VectorInitialization;
use reelsense::text::{self, Cleaning};
use reelsense::vectors::{self, Method};

use crate::console::{self, Console};
use crate::options::{check_output, write_file};
use crate::reading::ReadFlags;

#[derive(clap::Args)]
pub struct Args {
    /// Files or directories of text; of the IMDb archive, the training and unlabelled reviews are read
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// Write the vectors here, in word2vec's text format
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The length of each vector; `train --vectors` needs 128 for the default recipe
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=4096))]
    dim: u16,
    /// The training algorithm
    #[arg(long, value_parser = parse_method, default_value = "glove")]
    method: Method,
    /// Leave out words that occur less often than this
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_count: u32,
    /// Training epochs [default: 15 for GloVe, 5 for skip-gram]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=100_000))]
    epochs: Option<usize>,
    /// Words on each side that count as neighbours [default: 10 for GloVe, 5 for skip-gram]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=100))]
    window: Option<usize>,
    /// The seed of the initial vectors and the training order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Args {
    pub fn run(self, console: Console) -> anyhow::Result<()> {
        check_output(&self.output, &self.corpora)?;
        let mut texts = Vec::new();
        let reading = ReadOptions { part: Part::TrainAndUnsup, ..self.reading.to_options() };
        for path in &self.corpora {
            texts.extend(read_texts(path, &reading)?);
        }
        let corpus = text::corpus(&texts, Cleaning::Full, self.min_count);
        drop(texts);
        let overrides = VectorInitialization {
            method: self.method,
            epochs: self.epochs,
            window: self.window,
            ..Default::default()
        };
        let settings = overrides.to_settings(self.dim.into(), self.seed);
        let bar = console.create_progress_bar(1000, "{percent}%").with_prefix("word vectors");
        let vectors =
            vectors::train(&corpus, &settings, &|fraction| bar.set_position((fraction * 1000.0) as u64))?;
        drop(bar);
        write_file(&self.output, |file| vectors.write_to(file))?;
        console::print(format_args!(
            "saved {} words of {} dimensions to {}",
            vectors.len(),
            vectors.dim(),
            self.output.display()
        ))
    }
}

fn parse_method(name: &str) -> serde_json::Result<Method> {
    serde_json::from_value(name.into())
}
