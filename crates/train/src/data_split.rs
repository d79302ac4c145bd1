//! Checks the examples, splits them, and fits the recipe to them.

use rayon::prelude::*;
use reelsense_core::targets::Target;
use reelsense_core::tokenizer::{Encoding, Tokenizer};
use reelsense_core::{HeadConfig, Task, find_decline_reason};

use crate::adapt::{
    adapt_to_data, is_probe_applicable, remove_branches_for_probe, remove_unlabelled_branches,
};
use crate::error::{Result, TrainError};
use crate::examples::{Examples, get_likeliest_class};
use crate::fine_tuning::plan_fine_tuning;
use crate::options::TrainingOptions;
use crate::progress::{Observer, emit_note};
use crate::recipe::Recipe;
use crate::samples::SampleSet;
use crate::split::{create_exclusion_filter, split_rows};
use crate::weighting::compute_weights;

/// More classes than this more likely mean a wrong column than a task.
const MAX_CLASS_COUNT: usize = 1000;

pub(crate) struct DataSplit<'a> {
    /// With the settings that are really used.
    pub recipe: Recipe,
    /// For each head, the base model's head that it continues.
    pub base_heads: Vec<Option<&'a HeadConfig>>,
    pub training: Subset<'a>,
    pub validation: Subset<'a>,
}

/// Some rows of a set of examples.
pub(crate) struct Subset<'a> {
    pub examples: Examples<'a>,
    pub rows: Vec<usize>,
}

impl<'a> Subset<'a> {
    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(|&row| self.examples.texts[row].as_str())
    }

    pub fn find_declined_rows(&self, tokenizer: &Tokenizer, english_only: bool) -> Vec<bool> {
        let is_declined = |encoding: &mut Encoding, &row: &usize| {
            let text = &self.examples.texts[row];
            tokenizer.encode(text, encoding);
            find_decline_reason(text, encoding, tokenizer, english_only).is_some()
        };
        self.rows.par_iter().map_init(Encoding::default, is_declined).collect()
    }

    pub fn create_samples(&self, tokenizer: &Tokenizer, balance: bool, max_length: usize) -> SampleSet<'a> {
        let weights = compute_weights(&self.examples, &self.rows, balance);
        SampleSet::new(&self.examples, &self.rows, &weights, tokenizer, max_length)
    }
}

impl<'a> DataSplit<'a> {
    pub fn new(
        options: &TrainingOptions<'a>,
        examples: Examples<'a>,
        observer: &mut Observer,
    ) -> Result<Self> {
        options.recipe.check()?;
        let rows = examples.find_usable_rows();
        check_examples(options, &examples, &rows)
            .map_err(|cause| TrainError::untrainable(examples.name, cause))?;
        let (mut recipe, base_heads) = resolve_recipe(options, &examples, &rows)?;
        let (training, validation) = split_examples(options, Subset { examples, rows }, &recipe, observer)?;
        if recipe.training.adapt {
            let texts: Vec<&str> = training.texts().collect();
            adapt_to_data(&mut recipe, options, &texts, examples.columns[0].labels.len());
        }
        recipe.training.epochs = options.epochs.unwrap_or(recipe.training.epochs);
        Ok(Self { recipe, base_heads, training, validation })
    }
}

fn check_examples(
    options: &TrainingOptions,
    examples: &Examples,
    rows: &[usize],
) -> std::result::Result<(), String> {
    let heads = &options.recipe.heads;
    if examples.columns.len() != heads.len().max(1) {
        return Err(format!(
            "there are {} target columns, expected {}",
            examples.columns.len(),
            heads.len().max(1)
        ));
    } else if options.epochs == Some(0) {
        return Err("training needs at least one epoch".into());
    } else if examples.texts.is_empty() {
        return Err("there are no rows to train on".into());
    } else if rows.is_empty() {
        return Err("every row has a weight of zero or no target".into());
    }
    for (index, column) in examples.columns.iter().enumerate() {
        let prefix = heads.get(index).map(|head| format!("head {:?}: ", head.name)).unwrap_or_default();
        let targets =
            || rows.iter().map(|&row| &column.targets[row]).filter(|&target| *target != Target::Missing);
        let class_count = column.labels.len();
        let first_target = targets()
            .next()
            .filter(|_| class_count > 0)
            .ok_or_else(|| format!("{prefix}no row has a label"))?;
        let has_one_label =
            heads.get(index).is_none_or(|head| matches!(head.task, Task::SingleLabel | Task::Ordinal));
        let is_hard = matches!(first_target, Target::Class(_));
        if has_one_label && (class_count == 1 || is_hard && targets().all(|target| target == first_target)) {
            let label = &column.labels[get_likeliest_class(first_target).unwrap_or(0)];
            return Err(format!(
                "{prefix}every row has the label {label:?}, and training needs at least two classes"
            ));
        } else if class_count > MAX_CLASS_COUNT || (is_hard && class_count > 20 && class_count == rows.len())
        {
            return Err(format!(
                "{prefix}{class_count} different labels are too many (at most {MAX_CLASS_COUNT}, and fewer than the rows): \
                 is the label column the right one?"
            ));
        }
    }
    Ok(())
}

/// The recipe to train, and for each head the base model's head that it continues.
fn resolve_recipe<'a>(
    options: &TrainingOptions<'a>,
    examples: &Examples,
    rows: &[usize],
) -> Result<(Recipe, Vec<Option<&'a HeadConfig>>)> {
    let (mut recipe, base_heads) = match options.from {
        Some(model) => plan_fine_tuning(model, options.recipe, examples, rows),
        None => (options.recipe.clone(), vec![None; examples.columns.len()]),
    };
    if options.from.is_some() || !is_probe_applicable(&recipe, examples, rows) {
        recipe.probe = None;
    }
    if recipe.branches.is_empty() && recipe.probe.is_none() {
        return Err(TrainError::recipe(&options.recipe.name, "the recipe needs a [[branch]]"));
    }
    if options.unlabelled.is_empty() {
        remove_unlabelled_branches(&mut recipe);
    }
    remove_branches_for_probe(&mut recipe, options, examples, rows.len());
    if recipe.branches.is_empty() && recipe.probe.is_none() {
        let cause = "every branch has `needs_unlabelled`, and there is no unlabelled text";
        return Err(TrainError::recipe(&options.recipe.name, cause));
    }
    Ok((recipe, base_heads))
}

/// The training rows and the validation rows, which share no text.
fn split_examples<'a>(
    options: &TrainingOptions<'a>,
    mut training: Subset<'a>,
    recipe: &Recipe,
    observer: &mut Observer,
) -> Result<(Subset<'a>, Subset<'a>)> {
    let examples = training.examples;
    let Some(given) = options.validation else {
        let (rows, held_out_rows) =
            split_rows(&examples, &training.rows, recipe.training.validation, options.seed);
        return Ok((Subset { examples, rows }, Subset { examples, rows: held_out_rows }));
    };
    let validation = Subset { examples: given, rows: given.find_usable_rows() };
    let row_count = training.rows.len();
    {
        let is_not_held_out = create_exclusion_filter(validation.texts());
        training.rows.retain(|&row| is_not_held_out(&examples.texts[row]));
    }
    if training.rows.is_empty() {
        let cause = format!("every text is also in {}, which leaves none to train on", given.name);
        return Err(TrainError::untrainable(examples.name, cause));
    } else if training.rows.len() < row_count {
        let excluded_count = row_count - training.rows.len();
        emit_note(
            observer,
            format!("left out {excluded_count} training rows whose text is in {}", given.name),
        )?;
    }
    Ok((training, validation))
}
