use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use reelsense_papers::download::{self, Resource};
use reelsense_papers::{Paper, Progress, Reproduction, render_markdown};

use crate::console::{self, Console};
use crate::progress::create_progress_observer;

#[derive(Clone, Copy, clap::ValueEnum)]
enum PaperName {
    /// Convolution, pooling and a bidirectional LSTM, from GloVe vectors
    CnnBlstm,
    /// Seven layers, with two convolutions and global max pooling
    Cnn7,
}

#[derive(clap::Args)]
pub struct Args {
    /// The paper whose experiments to run
    paper: PaperName,
    /// Write the runs and the reports into this directory; the same command resumes after an interruption
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// The IMDb archive, its directory, a directory with imdb-{train,test,unsup}.csv, or one labelled file
    /// [default: what `download imdb` fetched]
    #[arg(long, value_name = "PATH")]
    data: Option<PathBuf>,
    /// Stanford's glove.6B.50d.txt, for cnn-blstm [default: what `download glove` fetched]
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Try everything on 2,000 reviews, for two epochs
    #[arg(long)]
    quick: bool,
    /// Runs of each headline result, with different seeds; other results get one
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=100))]
    seeds: u64,
}

impl Args {
    pub fn run(self, console: Console) -> Result<()> {
        let paper = match self.paper {
            PaperName::CnnBlstm => Paper::CnnBlstm,
            PaperName::Cnn7 => Paper::Cnn7,
        };
        let vectors = match (paper, self.vectors) {
            (Paper::CnnBlstm, path) => path.or_else(|| download::find_cached(Resource::Glove)),
            (Paper::Cnn7, None) => None,
            (Paper::Cnn7, Some(_)) => {
                return Err(crate::options::usage_error(
                    "no experiment of cnn7 starts from a file of vectors: leave out --vectors",
                ));
            }
        };
        ensure!(!self.output.is_file(), "{}: this is a file: name a directory", self.output.display());
        let data = (self.data.or_else(|| download::find_cached(Resource::Imdb)))
            .context("there are no reviews to train on: run `reelsense download imdb`, or give --data")?;
        let reproduction = Reproduction {
            paper,
            data: &data,
            vectors: vectors.as_deref(),
            quick: self.quick,
            seeds: self.seeds,
            output: &self.output,
        };
        let mut show = create_progress_observer(console);
        let results = reproduction.run(&mut |progress| match progress {
            Progress::Training(event) => show(event),
            Progress::Run { name, number, total } => {
                show = create_progress_observer(console);
                console.note(format_args!("run {number} of {total}: {name}"));
                ControlFlow::Continue(())
            }
        })?;
        drop(show);
        console.note(format_args!(
            "saved report.html, results.md and results.json in {}",
            self.output.display()
        ));
        console::print(render_markdown(&results))
    }
}
