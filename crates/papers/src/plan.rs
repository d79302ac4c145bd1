//! A paper's experiments, as tables of recipes.

use reelsense::Recipe;
use reelsense::recipe::layers::LayerSpec;

use crate::results::{Layout, Published, Setting};
use crate::reviews::Split;

pub(crate) struct Plan {
    pub title: &'static str,
    pub notes: Vec<String>,
    pub splits: Vec<Split>,
    pub experiments: Vec<Experiment>,
}

/// The rows of one table.
pub(crate) struct Experiment {
    pub title: &'static str,
    /// What the paper found, where the rows' published figures do not say it.
    pub note: &'static str,
    pub layout: Layout,
    pub jobs: Vec<Job>,
}

/// How the embedding is initialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EmbeddingInit {
    Random,
    Stanford,
    /// Vectors from the split's training and unlabelled text. All jobs on a split share the first one's.
    Learned,
}

/// One row. Jobs whose recipes have the same name are the same job, and share their runs.
#[derive(Clone)]
pub(crate) struct Job {
    pub label: String,
    pub recipe: Recipe,
    /// An index into the plan's splits.
    pub split: usize,
    pub embedding_init: EmbeddingInit,
    /// Whether it is run with several seeds.
    pub headline: bool,
    pub published: Option<Published>,
    pub setting: Option<Setting>,
}

impl Job {
    /// A row with one seed, on the first split.
    pub fn new(label: &str, name: &str, recipe: &Recipe, embedding_init: EmbeddingInit) -> Self {
        let recipe = Recipe { name: name.into(), ..recipe.clone() };
        Self {
            label: label.into(),
            recipe,
            split: 0,
            embedding_init,
            headline: false,
            published: None,
            setting: None,
        }
    }

    pub fn with_published(self, accuracy: f64) -> Self {
        Self { published: Some(Published { accuracy, ..Published::default() }), ..self }
    }

    pub fn with_epochs(mut self, epochs: usize) -> Self {
        self.recipe.training.epochs = epochs;
        self
    }

    pub fn layers_mut(&mut self) -> &mut Vec<LayerSpec> {
        &mut self.recipe.branches[0].layers
    }

    pub fn get_seeds(&self, headline_seeds: u64) -> std::ops::Range<u64> {
        0..if self.headline { headline_seeds.max(1) } else { 1 }
    }

    pub fn get_run_name(&self, seed: u64) -> String {
        format!("{}-seed{seed}", self.recipe.name)
    }
}

impl Plan {
    /// Returns whether there were any such rows.
    pub fn remove_jobs_with(&mut self, embedding_init: EmbeddingInit) -> bool {
        let mut removed_count = 0;
        for experiment in &mut self.experiments {
            removed_count +=
                experiment.jobs.extract_if(.., |job| job.embedding_init == embedding_init).count();
        }
        self.experiments.retain(|experiment| !experiment.jobs.is_empty());
        removed_count > 0
    }

    pub fn limit_epochs(&mut self, max_epochs: usize) {
        for job in self.experiments.iter_mut().flat_map(|experiment| &mut experiment.jobs) {
            job.recipe.training.epochs = job.recipe.training.epochs.min(max_epochs);
        }
    }

    /// Each run once, with its seed. The headline rows come first, so that a bad input is found early.
    pub fn list_runs(&self, headline_seeds: u64) -> Vec<(&Job, u64)> {
        let jobs = self.experiments.iter().flat_map(|experiment| &experiment.jobs);
        let mut runs: Vec<_> =
            jobs.flat_map(|job| job.get_seeds(headline_seeds).map(move |seed| (job, seed))).collect();
        runs.sort_by_key(|(job, _)| !job.headline);
        let mut seen = std::collections::HashSet::new();
        runs.retain(|&(job, seed)| seen.insert(job.get_run_name(seed)));
        runs
    }
}
