//! Derives the recipe for fine-tuning a model.

use reelsense_core::targets::TargetColumn;
use reelsense_core::{HeadConfig, Model, Prediction, Task};
use reelsense_nn::{Encoding, LayerSpec, Node, argmax};

use crate::adapt::{LARGE_DATASET_ROW_COUNT, MIN_STEP_COUNT, compute_epoch_count};
use crate::examples::Examples;
use crate::recipe::{Branch, HeadRecipe, Recipe, Schedule, Storage, Training};

const MIN_FINE_TUNING_STEP_COUNT: usize = 100;
/// The base model's error rate at which fine-tuning runs at its full learning rate.
const FULL_RATE_ERROR: f32 = 0.35;
const NEW_HEAD_RATE_MULTIPLIER: f32 = 4.0;
/// Under other class names, a head keeps its weights if its mean recall on the new rows is at least this.
const MIN_RENAMED_HEAD_RECALL: f32 = 0.7;

/// The recipe that `model` was trained from. If its provenance is not a recipe of this release, the result has the
/// model's layers and default settings.
pub fn recover_recipe(model: &Model) -> Recipe {
    serde_json::from_str(model.parts().provenance.get()).unwrap_or_else(|_| {
        let mut recipe =
            Recipe { heads: model.heads().iter().map(convert_head).collect(), ..Recipe::default() };
        recipe.branches = model.network().architecture().nodes.iter().map(convert_node).collect();
        recipe
    })
}

/// A recipe with only training settings, conservative enough to keep what a model has learned.
pub fn create_fine_tuning_recipe() -> Recipe {
    let training = Training {
        rate: 0.0005,
        schedule: Schedule::Linear,
        batch: 16,
        epochs: 4,
        adapt: true,
        balance: true,
        calibrate: true,
        ..Training::default()
    };
    Recipe { training, ..Recipe::default() }
}

fn convert_node(node: &Node) -> Branch {
    let Node { name, inputs, layers } = node.clone();
    Branch { name: Some(name), inputs, layers, weight: 1.0, needs_unlabelled: false }
}

fn convert_head(head: &HeadConfig) -> HeadRecipe {
    HeadRecipe {
        name: head.name.clone(),
        task: head.task,
        inputs: Some(head.outputs.clone()),
        ..HeadRecipe::implicit()
    }
}

/// The recipe that fine-tunes `model` on `rows` as `requested`; and for each of its heads, the model's head whose
/// class-scoring weights and calibration it starts from.
pub(crate) fn plan_fine_tuning<'a>(
    model: &'a Model,
    requested: &Recipe,
    examples: &Examples,
    rows: &[usize],
) -> (Recipe, Vec<Option<&'a HeadConfig>>) {
    let base = recover_recipe(model);
    let mut recipe = inherit_text_settings(model, &base, requested);
    let mut base_accuracy = None;
    let base_heads = if let Some(task) = find_implicit_task(requested) {
        let (accuracy, mean_recall) = measure_agreement(model, examples, rows);
        let is_compatible = task != Task::MultiLabel || model.head().task == Task::MultiLabel;
        let has_same_labels = is_compatible && model.labels() == examples.columns[0].labels;
        let is_continued = has_same_labels || (is_compatible && mean_recall >= MIN_RENAMED_HEAD_RECALL);
        base_accuracy = is_continued.then_some(accuracy);
        inherit_selected_head(&mut recipe, model, &base, has_same_labels);
        if !has_same_labels {
            recipe.heads[0].task = task;
        }
        vec![is_continued.then(|| model.head())]
    } else {
        inherit_encoder(&mut recipe, model, &base, requested);
        let find_base_head = |(head, column): (&HeadRecipe, &TargetColumn)| {
            model
                .heads()
                .iter()
                .find(|base| base.name == head.name && base.task == head.task && base.labels == column.labels)
        };
        requested.heads.iter().zip(examples.columns).map(find_base_head).collect()
    };
    if std::mem::take(&mut recipe.training.adapt) {
        adapt_rate(&mut recipe, base_accuracy, rows.len());
    }
    (recipe, base_heads)
}

/// The task of the only head, if `recipe` defines no network and so takes the base model's.
fn find_implicit_task(recipe: &Recipe) -> Option<Task> {
    let multi_label_head = HeadRecipe { task: Task::MultiLabel, ..HeadRecipe::implicit() };
    match &recipe.heads[..] {
        [] => Some(Task::SingleLabel),
        [head] if *head == multi_label_head && recipe.branches.is_empty() => Some(Task::MultiLabel),
        _ => None,
    }
}

/// `requested`, with the model's tokenizer and storage format.
fn inherit_text_settings(model: &Model, base: &Recipe, requested: &Recipe) -> Recipe {
    let config = model.parts().tokenizer.config();
    let mut text = base.text.clone();
    text.cleaning = config.cleaning;
    text.max_tokens = config.max_tokens;
    text.max_corrected_tokens = config.max_corrected_tokens;
    text.subwords = config.subwords;
    text.english_only = model.parts().english_only;
    text.max_words = requested.text.max_words;
    text.min_count = text.min_count.min(2);
    let mut stored_tensors = model.network().parameters().iter().filter_map(|parameter| parameter.stored());
    let is_quantized = stored_tensors.any(|stored| matches!(stored.encoding, Encoding::I8(_)));
    let storage = if is_quantized { Storage::Int8 } else { Storage::F32 };
    Recipe { name: base.name.clone(), storage, text, vectors: base.vectors.clone(), ..requested.clone() }
}

/// Gives `recipe` the model's first selected head as its only one, with the nodes that it needs. The other heads are
/// dropped, because they would not follow the encoder's changes.
fn inherit_selected_head(recipe: &mut Recipe, model: &Model, base: &Recipe, keeps_name: bool) {
    let architecture = model.network().architecture();
    let head = model.head();
    let is_required = architecture.find_required_nodes(architecture.find_head(&head.name).as_slice());
    let nodes = architecture
        .nodes
        .iter()
        .zip(is_required)
        .filter_map(|(node, is_required)| is_required.then_some(node));
    recipe.branches = inherit_branches(nodes, base, &recipe.training);
    recipe.merge = None;
    for (output, &weight) in head.outputs.iter().zip(&head.calibration.weights) {
        let branches = recipe.branches.iter_mut().filter(|branch| branch.name.as_ref() == Some(output));
        branches.for_each(|branch| branch.weight = weight);
    }
    let renamed_head = HeadRecipe { inputs: Some(head.outputs.clone()), ..HeadRecipe::implicit() };
    recipe.heads = vec![if keeps_name { convert_head(head) } else { renamed_head }];
}

/// Gives a recipe without branches the model's nodes that are not the output of a head.
fn inherit_encoder(recipe: &mut Recipe, model: &Model, base: &Recipe, requested: &Recipe) {
    if requested.branches.is_empty() {
        let is_encoder = |node: &&Node| model.heads().iter().all(|head| !head.outputs.contains(&node.name));
        let nodes = model.network().architecture().nodes.iter().filter(is_encoder);
        recipe.branches = inherit_branches(nodes, base, &recipe.training);
    }
}

/// N-gram layers have a learning rate of their own, which here follows the change in the others'.
fn inherit_branches<'a>(
    nodes: impl Iterator<Item = &'a Node>,
    base: &Recipe,
    training: &Training,
) -> Vec<Branch> {
    let compute_scale = |training: &Training| training.rate * training.batch as f32;
    let mut branches: Vec<Branch> = nodes.map(convert_node).collect();
    for branch in &mut branches {
        if let Some(LayerSpec::Ngrams(ngrams)) = branch.layers.first_mut() {
            ngrams.rate *= compute_scale(training) / compute_scale(&base.training);
            ngrams.min_texts = ngrams.min_texts.min(2);
        }
    }
    branches
}

/// The model's accuracy and mean recall on `rows` by its likeliest class, if its classes and theirs are matched by
/// index. Both are 0 where the class counts differ.
fn measure_agreement(model: &Model, examples: &Examples, rows: &[usize]) -> (f32, f32) {
    let class_count = examples.columns[0].labels.len();
    if model.labels().len() != class_count || !matches!(model.head().task, Task::SingleLabel | Task::Ordinal)
    {
        return (0.0, 0.0);
    }
    let texts: Vec<&str> = rows.iter().map(|&row| examples.texts[row].as_str()).collect();
    let is_correct = |&(&row, ref prediction): &(&usize, Prediction)| {
        !prediction.scores.is_empty() && examples.get_class(row) == Some(argmax(&prediction.scores))
    };
    let correct_rows: Vec<usize> =
        rows.iter().zip(model.predict(&texts)).filter(is_correct).map(|(&row, _)| row).collect();
    let counts = examples.count_strata(&correct_rows).into_iter().zip(examples.count_strata(rows));
    let recall_sum: f32 =
        counts.map(|(correct_count, count)| correct_count as f32 / count.max(1) as f32).sum();
    (correct_rows.len() as f32 / rows.len() as f32, recall_sum / class_count as f32)
}

/// Scales the rate and the epoch count by how much there is to learn. `base_accuracy` is `None` for a new head.
fn adapt_rate(recipe: &mut Recipe, base_accuracy: Option<f32>, row_count: usize) {
    // Where the model is mostly right, its errors are mostly label noise, and a few rows of them would undo more than
    // they teach.
    let compute_multiplier = |accuracy: f32| {
        (((1.0 - accuracy) / FULL_RATE_ERROR).powi(2) + row_count as f32 / LARGE_DATASET_ROW_COUNT as f32)
            .min(1.0)
    };
    let multiplier = base_accuracy.map_or(NEW_HEAD_RATE_MULTIPLIER, compute_multiplier);
    let step_count = if base_accuracy.is_some() { MIN_FINE_TUNING_STEP_COUNT } else { MIN_STEP_COUNT };
    let training = &mut recipe.training;
    training.rate *= multiplier;
    training.calibrate &= multiplier > 0.25;
    training.epochs = training.epochs.max(compute_epoch_count(step_count, row_count, training.batch));
    for branch in &mut recipe.branches {
        if let Some(LayerSpec::Ngrams(ngrams)) = branch.layers.first_mut() {
            ngrams.rate *= multiplier;
        }
    }
}
