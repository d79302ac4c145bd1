//! Runs a paper's plan and writes the reports.

use std::ops::ControlFlow;
use std::path::Path;

use reelsense::{Error, train};

use crate::error::Result;
use crate::markdown::render_markdown;
use crate::plan::{EmbeddingInit, Job, Plan};
use crate::results::{Metrics, Paper, Results, Row, Run, SplitSizes, Table};
use crate::reviews::Reviews;
use crate::runner::Runner;
use crate::{cnn_blstm, cnn7, output, page};

/// The maximum epoch count of a run in a quick reproduction.
const QUICK_EPOCHS: usize = 2;

/// The inputs and settings of a reproduction.
#[derive(Clone, Debug)]
pub struct Reproduction<'a> {
    /// The paper whose experiments are run.
    pub paper: Paper,
    /// The IMDb archive, its directory, a directory with `imdb-{train,test,unsup}.csv`, or one labelled file.
    pub data: &'a Path,
    /// Stanford's 50-dimensional GloVe vectors. Without them, the rows that start from them are skipped.
    pub vectors: Option<&'a Path>,
    /// Use a small sample of the reviews and few epochs.
    pub quick: bool,
    /// How many seeds the headline rows get. The others get one.
    pub seeds: u64,
    /// The directory for runs and reports. It is created if it is missing.
    pub output: &'a Path,
}

/// A progress event.
#[derive(Clone, Debug)]
pub enum Progress<'a> {
    /// A run starts.
    Run {
        /// The name of its directory.
        name: &'a str,
        /// Its position among the runs, from 1.
        number: usize,
        /// The number of runs.
        total: usize,
    },
    /// An event of the current run, or a note on the reproduction.
    Training(train::Event<'a>),
}

/// Receives progress events. Returning `Break` stops the reproduction.
pub type Observer<'a> = dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a;

impl Reproduction<'_> {
    /// Executes the runs that the output directory lacks, on the current rayon pool, then writes
    /// `results.json`, `results.md` and `report.html` there.
    pub fn run(&self, observer: &mut Observer) -> Result<Results> {
        let reviews = Reviews::read(self.data, self.quick)?;
        let mut plan = match self.paper {
            Paper::CnnBlstm => cnn_blstm::create_plan(&reviews)?,
            Paper::Cnn7 => cnn7::create_plan(&reviews)?,
        };
        if self.vectors.is_none() && plan.remove_jobs_with(EmbeddingInit::Stanford) {
            plan.notes.push(
                "The rows with Stanford's GloVe are skipped, because no GloVe vectors were given or downloaded."
                    .into(),
            );
        }
        if reviews.unlabelled.is_empty() {
            plan.notes.push(
                "The data hold no unlabelled reviews, so word vectors are learned from the training rows alone."
                    .into(),
            );
        }
        if self.quick {
            plan.limit_epochs(QUICK_EPOCHS);
            plan.notes.push(
                "This is a quick run, on few reviews and epochs: its figures say nothing about the paper's."
                    .into(),
            );
        }
        for note in &plan.notes {
            emit_progress(observer, Progress::Training(train::Event::Note(note.clone())))?;
        }

        let fingerprint = reviews.compute_fingerprint();
        let setup = serde_json::json!({ "paper": self.paper, "quick": self.quick, "data": fingerprint });
        let runner = Runner::new(self.output, self.vectors, &plan.splits)?;
        output::initialize_directory(self.output, &setup)?;
        for split in &plan.splits {
            output::write(
                &self.output.join(format!("split-{}.json", split.name)),
                &split.list_rows().to_string(),
            )?;
        }
        let jobs = plan.list_runs(self.seeds);
        let mut runs = Vec::new();
        for (index, &(job, seed)) in jobs.iter().enumerate() {
            emit_progress(
                observer,
                Progress::Run { name: &job.get_run_name(seed), number: index + 1, total: jobs.len() },
            )?;
            runs.push(runner.run(job, seed, &mut |event| observer(Progress::Training(event)))?);
        }

        let results = collect_results(self, &plan, &runs);
        output::write_json(&self.output.join("results.json"), &results)?;
        output::write(&self.output.join("results.md"), &render_markdown(&results))?;
        output::write(&self.output.join("report.html"), &page::render(&results)?)?;
        Ok(results)
    }
}

fn emit_progress(observer: &mut Observer, progress: Progress) -> Result<()> {
    if observer(progress).is_break() { Err(Error::Stopped.into()) } else { Ok(()) }
}

fn collect_results(reproduction: &Reproduction, plan: &Plan, runs: &[Run]) -> Results {
    let create_row = |job: &Job| {
        let find_run = |seed| runs.iter().find(|run| run.name == job.get_run_name(seed)).cloned();
        let runs: Vec<Run> = job.get_seeds(reproduction.seeds).filter_map(find_run).collect();
        let name = job.label.clone();
        let setting = job.setting.clone();
        Row { name, setting, published: job.published, metrics: Metrics::compute(&runs), runs }
    };
    let tables = plan.experiments.iter().map(|experiment| Table {
        title: experiment.title,
        note: experiment.note,
        layout: experiment.layout,
        rows: experiment.jobs.iter().map(create_row).collect(),
    });
    let splits = plan.splits.iter().map(|split| SplitSizes {
        name: split.name,
        training: split.training.len(),
        validation: split.validation.len(),
        test: split.test.len(),
        unlabelled: split.unlabelled.len(),
    });
    Results {
        paper: reproduction.paper,
        title: plan.title,
        quick: reproduction.quick,
        notes: plan.notes.clone(),
        splits: splits.collect(),
        tables: tables.collect(),
    }
}
