//! Fits a recipe's settings to the amount of data.

use reelsense_core::targets::Target;
use reelsense_nn::{LayerSpec, Task};

use crate::examples::Examples;
use crate::options::TrainingOptions;
use crate::recipe::{Branch, Recipe, Training};

/// The number of steps that a randomly initialized network needs, however few rows there are.
pub(crate) const MIN_STEP_COUNT: usize = 2000;
const MAX_EPOCH_COUNT: usize = 40;
/// Above this many rows, more data replaces more epochs.
pub(crate) const LARGE_DATASET_ROW_COUNT: usize = 75_000;
/// Below this many rows, every word is kept and the adversarial perturbation is larger.
const MEDIUM_DATASET_ROW_COUNT: usize = 10_000;
/// Below this many rows, networks overfit, long n-grams are noise, and too few rows are held out to detect either.
const SMALL_DATASET_ROW_COUNT: usize = 4000;
const SMALL_DATASET_ADVERSARIAL_MULTIPLIER: f32 = 5.0;
/// From this many bytes of labelled text, the adversarial perturbation doubles a step's time for no measurable gain. A
/// network without it learns best at a higher rate.
const LARGE_TEXT_BYTE_COUNT: usize = 24_000_000;
const LARGE_TEXT_RATE_MULTIPLIER: f32 = 1.5;
/// The base-2 logarithm of the maximum number of n-gram weights, over all classes.
const MAX_NGRAM_BITS: u32 = 23;
/// The probe holds some hundreds of values for each row, and one more for each class, in memory.
const PROBE_ROW_WIDTH: usize = 400;
const MAX_PROBE_VALUE_COUNT: usize = 1 << 27;
/// With more classes than this, the branches add little to the probe, and much to the model's size.
const MAX_BRANCH_CLASS_COUNT: usize = 100;

/// Fits the recipe to the labelled training `texts`.
pub(crate) fn adapt_to_data(
    recipe: &mut Recipe,
    options: &TrainingOptions,
    texts: &[&str],
    class_count: usize,
) {
    let row_count = texts.len();
    let has_unlabelled = !options.unlabelled.is_empty();
    let training = &mut recipe.training;
    let compute_step_mass = |training: &Training| training.epochs as f32 / training.batch as f32;
    let original_step_mass = compute_step_mass(training);
    training.batch = training.batch.min((row_count / 64).max(8));
    let min_epoch_count = compute_epoch_count(MIN_STEP_COUNT, row_count, training.batch);
    training.epochs =
        options.epochs.unwrap_or(limit_epoch_count(training.epochs, row_count).max(min_epoch_count));
    recipe.vectors.epochs = recipe.vectors.epochs.map(|epoch_count| {
        // On the labelled text alone, word vectors converge in half the epochs.
        let epoch_count = if has_unlabelled { epoch_count } else { epoch_count.div_ceil(2) };
        limit_epoch_count(epoch_count, row_count + options.unlabelled.len())
    });
    if row_count < MEDIUM_DATASET_ROW_COUNT && !has_unlabelled {
        recipe.text.min_count = 1;
    }
    let byte_count: usize = texts.iter().map(|text| text.len()).sum();
    let network_weight = if options.vectors.is_some() || has_unlabelled {
        1.0
    } else {
        (row_count as f32 / SMALL_DATASET_ROW_COUNT as f32).min(1.0).sqrt()
    };
    // With an explicit epoch count or unlabelled text, the user has chosen accuracy over time.
    let skips_perturbation = byte_count >= LARGE_TEXT_BYTE_COUNT
        && row_count >= MEDIUM_DATASET_ROW_COUNT
        && options.epochs.is_none()
        && !has_unlabelled;
    let mut has_removed_perturbation = false;
    for branch in &mut recipe.branches {
        match branch.layers.first_mut() {
            Some(LayerSpec::Ngrams(ngrams)) => {
                if row_count < SMALL_DATASET_ROW_COUNT {
                    ngrams.order = ngrams.order.min(2);
                    ngrams.min_texts = 1;
                }
                let bits_for_data = (2 * byte_count * ngrams.order).max(1 << 12).ilog2();
                let bits_for_classes =
                    MAX_NGRAM_BITS.saturating_sub((class_count.max(2) - 1).ilog2()).max(12);
                ngrams.bits = ngrams.bits.min(bits_for_data).min(bits_for_classes);
                // The sum of one text's updates is what regularizes a linear model, so it is kept constant.
                ngrams.rate *= original_step_mass / compute_step_mass(training);
                branch.weight *= 3.0 - 2.0 * network_weight;
            }
            Some(LayerSpec::Embedding(embedding)) => {
                if row_count < MEDIUM_DATASET_ROW_COUNT {
                    embedding.adversarial *= SMALL_DATASET_ADVERSARIAL_MULTIPLIER;
                }
                if skips_perturbation {
                    has_removed_perturbation |= std::mem::take(&mut embedding.adversarial) > 0.0;
                }
                branch.weight *= network_weight;
            }
            _ => {}
        }
    }
    if has_removed_perturbation {
        training.rate *= LARGE_TEXT_RATE_MULTIPLIER;
    }
}

/// The number of epochs that make at least `step_count` steps.
pub(crate) fn compute_epoch_count(step_count: usize, row_count: usize, batch_size: usize) -> usize {
    step_count.div_ceil(row_count.div_ceil(batch_size)).min(MAX_EPOCH_COUNT)
}

fn limit_epoch_count(epoch_count: usize, row_count: usize) -> usize {
    epoch_count.min(epoch_count.saturating_mul(LARGE_DATASET_ROW_COUNT).div_ceil(row_count).max(2))
}

/// Removes the branches that need unlabelled text, and gives their weight to the other networks.
pub(crate) fn remove_unlabelled_branches(recipe: &mut Recipe) {
    let is_network = |branch: &Branch| matches!(branch.layers.first(), Some(LayerSpec::Embedding(_)));
    let sum_weights = |branches: &[Branch]| {
        branches.iter().filter(|branch| is_network(branch)).map(|branch| branch.weight).sum::<f32>()
    };
    let original_weight = sum_weights(&recipe.branches);
    // Other tables may refer to a branch by its default name, which removing an earlier one would change.
    let has_references =
        !recipe.heads.is_empty() || recipe.branches.iter().any(|branch| !branch.inputs.is_empty());
    for (index, branch) in recipe.branches.iter_mut().enumerate().filter(|_| has_references) {
        branch.name.get_or_insert_with(|| format!("branch{index}"));
    }
    recipe.branches.retain(|branch| !branch.needs_unlabelled);
    let factor = original_weight / sum_weights(&recipe.branches);
    recipe.branches.iter_mut().filter(|branch| is_network(branch)).for_each(|branch| branch.weight *= factor);
}

/// Whether the recipe has a probe that can learn `rows`: one head of classes that the branches score themselves.
pub(crate) fn is_probe_applicable(recipe: &Recipe, examples: &Examples, rows: &[usize]) -> bool {
    let Some(settings) = &recipe.probe else { return false };
    let has_plain_head = match &recipe.heads[..] {
        [] => true,
        [head] => {
            matches!(head.task, Task::SingleLabel | Task::MultiLabel)
                && head.layers.is_empty()
                && head.inputs.is_none()
        }
        _ => false,
    };
    let column = &examples.columns[0];
    has_plain_head
        && recipe.merge.is_none()
        && recipe.branches.iter().all(|branch| branch.inputs.is_empty())
        && rows.iter().all(|&row| matches!(column.targets[row], Target::Class(_) | Target::Classes(_)))
        && rows.iter().map(|&row| examples.texts[row].len()).sum::<usize>() <= settings.max_bytes
        && rows.len() * (PROBE_ROW_WIDTH + column.labels.len()) <= MAX_PROBE_VALUE_COUNT
}

/// Where the recipe has a probe, removes the branches over hashed n-grams, which the probe has too; and all of them if
/// they would add little and no option asks for them.
pub(crate) fn remove_branches_for_probe(
    recipe: &mut Recipe,
    options: &TrainingOptions,
    examples: &Examples,
    row_count: usize,
) {
    let Some(settings) = &recipe.probe else { return };
    let is_requested =
        options.epochs.is_some() || options.vectors.is_some() || !options.unlabelled.is_empty();
    let is_useful =
        row_count >= settings.min_branch_rows && examples.columns[0].labels.len() <= MAX_BRANCH_CLASS_COUNT;
    recipe.branches.retain(|branch| {
        (is_requested || is_useful) && matches!(branch.layers.first(), Some(LayerSpec::Embedding(_)))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_much_text_without_options_removes_the_perturbation() {
        let preset = Recipe::preset("default").unwrap();
        let text = "x".repeat(1000);
        let unlabelled = [text.clone()];
        let defaults = TrainingOptions::new(&preset);
        for (row_count, options, expected) in [
            (24_000, defaults, (0.0, 0.003)),
            (23_999, defaults, (0.06, 0.002)),
            (24_000, TrainingOptions { epochs: Some(4), ..defaults }, (0.06, 0.002)),
            (24_000, TrainingOptions { unlabelled: &unlabelled, ..defaults }, (0.06, 0.002)),
        ] {
            let mut recipe = preset.clone();
            adapt_to_data(&mut recipe, &options, &vec![text.as_str(); row_count], 2);
            let LayerSpec::Embedding(embedding) = &recipe.branches[0].layers[0] else {
                panic!("no embedding")
            };
            assert_eq!((embedding.adversarial, recipe.training.rate), expected, "{row_count} rows");
        }
    }
}
