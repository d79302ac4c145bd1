//! The schema of `results.json`. Metrics are fractions.

use reelsense::evaluate::Evaluation;
use reelsense::train::History;
use serde::{Deserialize, Serialize};

/// A paper whose experiments can be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Paper {
    /// Convolution, pooling and a bidirectional LSTM, from GloVe vectors
    CnnBlstm,
    /// Seven layers, with two convolutions and global max pooling
    Cnn7,
}

/// All the tables of one paper.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The paper.
    pub paper: Paper,
    /// The heading of the reports.
    pub title: &'static str,
    /// Whether this was a quick reproduction.
    pub quick: bool,
    /// How these runs differ from a complete reproduction.
    pub notes: Vec<String>,
    /// The splits that the runs used.
    pub splits: Vec<SplitSizes>,
    /// The headline rows, then each experiment.
    pub tables: Vec<Table>,
}

/// How many reviews each part of a split has.
#[derive(Clone, Debug, Serialize)]
pub struct SplitSizes {
    /// The split's name.
    pub name: &'static str,
    /// Training rows.
    pub training: usize,
    /// Validation rows, which select the epoch.
    pub validation: usize,
    /// Test rows, scored once at the end of each run.
    pub test: usize,
    /// Unlabelled texts available for training word vectors.
    pub unlabelled: usize,
}

/// One experiment.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// Its heading.
    pub title: &'static str,
    /// How it was run or what the paper found; may be empty.
    pub note: &'static str,
    /// How its rows are shown.
    pub layout: Layout,
    /// One for each network or setting.
    pub rows: Vec<Row>,
}

/// How a table's rows are shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Layout {
    /// Side by side.
    Rows,
    /// Side by side, and then their mean accuracy.
    RowsAndMean {
        /// The paper's mean.
        published: f64,
    },
    /// Against the value of one setting.
    Sweep {
        /// The setting.
        of: &'static str,
    },
    /// Epoch by epoch.
    Epochs,
}

/// One recipe's figures, over its seeds.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// What was trained.
    pub name: String,
    /// Its setting, if it is part of a sweep.
    pub setting: Option<Setting>,
    /// The paper's figures, where it gives any.
    pub published: Option<Published>,
    /// The measured metrics.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// One for each seed.
    pub runs: Vec<Run>,
}

/// One point of a sweep.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    /// The display name.
    pub name: String,
    /// The numeric value.
    pub value: f32,
}

/// A paper's figures for one row.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Published {
    /// On its test rows.
    pub accuracy: f64,
    /// Of the positive class.
    pub precision: Option<f64>,
    /// Of the positive class.
    pub recall: Option<f64>,
    /// Of the positive class.
    pub f1: Option<f64>,
}

/// The measured metrics of one row.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Metrics {
    /// On the test rows.
    pub accuracy: Statistic,
    /// Of the positive class, on the test rows.
    pub precision: Statistic,
    /// Of the positive class, on the test rows.
    pub recall: Statistic,
    /// Of the positive class, on the test rows.
    pub f1: Statistic,
    /// On the validation rows, in the epoch that was kept.
    pub validation_accuracy: Statistic,
    /// The wall-clock time of a run's epochs.
    pub seconds: Statistic,
}

/// The mean and standard deviation of a metric over seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistic {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation; `None` with one seed.
    pub deviation: Option<f64>,
}

/// One recipe trained with one seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Its directory under `runs`.
    pub name: String,
    /// The name of its split.
    pub split: String,
    /// The seed of its weights, order and dropout.
    pub seed: u64,
    /// How many threads it had.
    pub threads: usize,
    /// Its epochs.
    pub history: History,
    /// The kept epoch's figures on the test rows.
    pub test: Evaluation,
}

impl Metrics {
    pub(crate) fn compute(runs: &[Run]) -> Self {
        let compute_statistic =
            |figure: fn(&Run) -> f64| Statistic::compute(&runs.iter().map(figure).collect::<Vec<_>>());
        Self {
            accuracy: compute_statistic(|run| run.test.accuracy),
            precision: compute_statistic(|run| run.test.precision),
            recall: compute_statistic(|run| run.test.recall),
            f1: compute_statistic(|run| run.test.f1),
            validation_accuracy: compute_statistic(|run| {
                let best_epoch =
                    run.history.epochs.iter().find(|epoch| epoch.epoch == run.history.best_epoch);
                best_epoch.and_then(|epoch| epoch.validation_accuracy).map_or(f64::NAN, f64::from)
            }),
            seconds: compute_statistic(|run| {
                run.history.epochs.iter().map(|epoch| f64::from(epoch.seconds)).sum()
            }),
        }
    }
}

impl Statistic {
    pub(crate) fn compute(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { mean, deviation: (values.len() > 1).then(|| (squares / (count - 1.0)).sqrt()) }
    }
}
