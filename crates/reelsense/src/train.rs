//! Trains a model from a [`Dataset`].
//!
//! ```
//! use reelsense::data::Dataset;
//! use reelsense::{Recipe, Trainer};
//!
//! let texts = ["a fine film", "a dull film", "fine acting", "dull acting"].map(String::from).to_vec();
//! let labels = ["good", "bad", "good", "bad"].map(String::from).to_vec();
//! let trainer = Trainer::new(Recipe::preset("default")?);
//! let model = trainer.train(&Dataset::new(texts, labels), &mut |_| std::ops::ControlFlow::Continue(()))?.model;
//! assert_eq!(model.labels()[model.predict(&["so dull"])[0].label.unwrap()], "bad");
//! # Ok::<(), reelsense::Error>(())
//! ```

use std::borrow::Cow;
use std::path::Path;

use reelsense_core::targets::{Target, TargetColumn};
use reelsense_core::{Precision, Task};
use reelsense_train::recipe::{HeadRecipe, Recipe};
pub use reelsense_train::{ClassRecall, Epoch, Event, HeadValidation, History, Observer, TrainError};
use reelsense_train::{Examples, TrainingOptions, create_fine_tuning_recipe, train_model};

use crate::data::labels::{self, Matching, count_labels, reindex_column};
use crate::data::{Dataset, TargetKind, TargetSpec};
use crate::error::{Error, Result};
use crate::model::Model;

/// Below this many rows, the default recipe would hold out fewer than 100, whose accuracy is uncertain by 8 points.
const MIN_HOLDOUT_DATASET_ROW_COUNT: usize = 2500;

/// What to train, and from what. It runs on the current rayon pool; the same seed and thread count give the
/// same model, byte for byte, on one kind of CPU.
#[derive(Clone)]
pub struct Trainer<'a> {
    /// The network and its settings. With `from`, its layers are used only if it declares heads.
    pub recipe: Recipe,
    /// Seeds the split, the weights, the order and dropout.
    pub seed: u64,
    /// Overrides the recipe's epoch count.
    pub epochs: Option<usize>,
    /// The number format of matrix products.
    pub precision: Precision,
    /// A file of word vectors to initialize the embeddings from.
    pub vectors: Option<&'a Path>,
    /// More text, without labels, to train word vectors on.
    pub unlabelled: &'a [String],
    /// Rows to validate on. Without them, some of the training rows are held out.
    pub validation: Option<&'a Dataset>,
    /// A model to fine-tune.
    pub from: Option<&'a Model>,
    /// Where to save the state after each epoch. The caller deletes it once the model is saved.
    pub checkpoint: Option<&'a Path>,
    /// Whether to continue from the checkpoint, if it exists.
    pub resume: bool,
}

/// The result of training.
#[derive(Debug)]
pub struct Trained {
    /// The best epoch's model.
    pub model: Model,
    /// The metrics of each epoch.
    pub history: History,
}

/// A trainer's settings after they are fitted to one dataset.
pub(crate) struct TrainingPlan<'a> {
    pub recipe: Recipe,
    /// With the label lists of the model's heads.
    pub columns: Cow<'a, [TargetColumn]>,
    /// With the head that is continued selected.
    pub base_model: Option<Model>,
}

impl<'a> Trainer<'a> {
    /// A trainer with seed 0 and only a recipe.
    pub fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            seed: 0,
            epochs: None,
            precision: Precision::Auto,
            vectors: None,
            unlabelled: &[],
            validation: None,
            from: None,
            checkpoint: None,
            resume: false,
        }
    }

    /// A trainer that fine-tunes `model`, with settings conservative enough to keep what it has learned.
    pub fn fine_tuning(model: &'a Model) -> Self {
        Self { from: Some(model), ..Self::new(create_fine_tuning_recipe()) }
    }

    /// The column of each head that the recipe declares, and how to read it into [`Dataset::targets`].
    pub fn list_target_columns(&self) -> (Vec<String>, Vec<TargetSpec>) {
        let heads = self.recipe.heads.iter();
        heads
            .map(|head| {
                let column = head.column.as_ref().unwrap_or(&head.name).clone();
                (column, create_target_spec(head.task, head.labels.clone()))
            })
            .unzip()
    }

    /// Whether `data` has too few rows for a held-out part to measure a model, so that only a
    /// [`CrossValidator`](crate::cross_validation::CrossValidator) can. [`Trainer::train`] then learns from all of them,
    /// unless it fine-tunes or has soft targets.
    ///
    /// This is never so for a recipe without `adapt`, or with validation rows, unlabelled texts or word vectors.
    pub fn needs_cross_validation(&self, data: &Dataset) -> bool {
        let weights = data.weights.as_ref();
        let row_count =
            weights.map_or(data.len(), |weights| weights.iter().filter(|&&weight| weight > 0.0).count());
        let has_other_inputs =
            self.validation.is_some() || self.vectors.is_some() || !self.unlabelled.is_empty();
        self.recipe.training.adapt && !has_other_inputs && row_count < MIN_HOLDOUT_DATASET_ROW_COUNT
    }

    /// The recipe, the targets and the base model with which `data` is trained.
    pub(crate) fn plan<'data>(&self, data: &'data Dataset) -> Result<TrainingPlan<'data>> {
        let mut recipe = self.recipe.clone();
        let mut columns = convert_targets(data);
        let mut base_model = self.from.cloned();
        if let Some(model) = self.from.filter(|_| recipe.heads.is_empty())
            && let Some((head, indices)) = find_matching_head(model, &columns[0])
        {
            let selected = model.with_heads(&[head])?;
            columns = vec![reindex_column(&columns[0], selected.labels(), &indices)].into();
            base_model = Some(selected);
        }
        if recipe.heads.is_empty() && is_multi_label(&columns[0]) {
            recipe.heads.push(HeadRecipe { task: Task::MultiLabel, ..HeadRecipe::implicit() });
            if self.from.is_some() {
                // A recipe without heads supplies only its training settings.
                recipe.branches.clear();
            }
        }
        // A few held-out rows still calibrate soft targets, and stop fine-tuning from making a model worse.
        let has_soft_targets =
            columns[0].targets.iter().any(|target| matches!(target, Target::Distribution(_)));
        if self.needs_cross_validation(data) && self.from.is_none() && !has_soft_targets {
            recipe.training.validation = 0.0;
        }
        Ok(TrainingPlan { recipe, columns, base_model })
    }

    /// Trains a model on the `targets` of `data`, or if it has none, on its `labels`. A recipe without heads gets a
    /// multi-label head if the targets are sets of labels.
    pub fn train(&self, data: &Dataset, observer: &mut Observer) -> Result<Trained> {
        let TrainingPlan { recipe, columns, base_model } = self.plan(data)?;
        let validation_columns =
            self.validation.map(|validation| align_targets(validation, &columns)).transpose()?;
        let options = TrainingOptions {
            recipe: &recipe,
            seed: self.seed,
            epochs: self.epochs,
            precision: self.precision,
            vectors: self.vectors,
            unlabelled: self.unlabelled,
            validation: self
                .validation
                .zip(validation_columns.as_deref())
                .map(|(data, columns)| create_examples(data, columns)),
            from: base_model.as_deref(),
            checkpoint: self.checkpoint,
            resume: self.resume,
        };
        let (model, history) = train_model(&options, create_examples(data, &columns), observer)?;
        Ok(Trained { model: model.into(), history })
    }
}

/// How to read the targets of a head with this task and, if they are fixed, these labels.
pub fn create_target_spec(task: Task, labels: Option<Vec<String>>) -> TargetSpec {
    let kind = match task {
        Task::SingleLabel | Task::Ordinal => TargetKind::SingleLabel,
        Task::MultiLabel => TargetKind::MultiLabel,
        Task::TokenTags => TargetKind::TokenTags,
    };
    TargetSpec { kind, labels, has_character_offsets: false }
}

pub(crate) fn create_examples<'a>(data: &'a Dataset, columns: &'a [TargetColumn]) -> Examples<'a> {
    Examples {
        name: &data.name,
        texts: &data.texts,
        columns,
        groups: data.groups.as_deref(),
        ratings: data.ratings.as_deref(),
        weights: data.weights.as_deref(),
    }
}

/// The target columns of `data`, or its labels as one. A label that only rows of weight 0 have is no class.
fn convert_targets(data: &Dataset) -> Cow<'_, [TargetColumn]> {
    if !data.targets.is_empty() {
        return Cow::Borrowed(&data.targets);
    }
    let is_weighted = |row: usize| data.weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
    let weighted_labels: Vec<String> =
        (0..data.len()).filter(|&row| is_weighted(row)).map(|row| data.labels[row].clone()).collect();
    let classes = labels::list_classes(&weighted_labels);
    let indices: foldhash::HashMap<&String, usize> = classes.iter().zip(0..).collect();
    let targets = data
        .labels
        .iter()
        .map(|label| indices.get(label).map_or(Target::Missing, |&class| Target::Class(class)))
        .collect();
    vec![TargetColumn { labels: classes, targets }].into()
}

/// Whether the targets are sets of labels, or independent probabilities.
fn is_multi_label(column: &TargetColumn) -> bool {
    column.targets.iter().any(|target| match target {
        Target::Classes(_) => true,
        Target::Distribution(probabilities) => (probabilities.iter().sum::<f32>() - 1.0).abs() > 1e-3,
        Target::Missing | Target::Class(_) | Target::Spans(_) => false,
    })
}

/// The head whose classes are the labels of `column`, in any spelling, and each one's index in it. The model's selected head may
/// have more classes; any other must have exactly these.
fn find_matching_head<'a>(model: &'a Model, column: &TargetColumn) -> Option<(&'a str, Vec<usize>)> {
    let label_counts = count_labels(column);
    let tasks: &[Task] =
        if is_multi_label(column) { &[Task::MultiLabel] } else { &[Task::SingleLabel, Task::Ordinal] };
    let other_heads = model.heads().iter().filter(|head| head.labels.len() == column.labels.len());
    let mut candidates = std::iter::once(model.head()).chain(other_heads);
    candidates.find_map(|head| {
        let indices = labels::match_labels(&head.labels, &label_counts, Matching::Strict)
            .into_iter()
            .collect::<Option<_>>()?;
        tasks.contains(&head.task).then_some((head.name.as_str(), indices))
    })
}

/// The targets of `validation`, with the label lists of the training `columns`.
fn align_targets(validation: &Dataset, columns: &[TargetColumn]) -> Result<Vec<TargetColumn>> {
    let create_error = |cause: String| Error::Untrainable { name: validation.name.clone(), cause };
    let own_columns = convert_targets(validation);
    if own_columns.len() != columns.len() {
        return Err(create_error(format!(
            "there are {} target columns, expected {}",
            own_columns.len(),
            columns.len()
        )));
    }
    let align_column = |(own, training): (&TargetColumn, &TargetColumn)| {
        let matches = labels::match_labels(&training.labels, &count_labels(own), Matching::Lenient);
        let require_match = |(index, label): (Option<usize>, &String)| {
            index.ok_or_else(|| create_error(format!("the label {label:?} is not in the training rows")))
        };
        let indices: Vec<usize> =
            matches.into_iter().zip(&own.labels).map(require_match).collect::<Result<_>>()?;
        Ok(reindex_column(own, &training.labels, &indices))
    };
    own_columns.iter().zip(columns).map(align_column).collect()
}
