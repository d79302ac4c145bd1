//! Copies a base model's weights into the network that fine-tunes it.

use reelsense_core::Model;
use reelsense_nn::layers::{Dense, Ngrams};
use reelsense_nn::{LayerSpec, Network};

use crate::dataset::PreparedDataset;
use crate::probe::SCORES_NODE;

/// Copies each parameter that `model` has under the same name and shape, except those that score the classes of a new
/// head. The copied parameters that score no classes get the recipe's `encoder_rate`.
pub(crate) fn copy_pretrained_weights(network: &mut Network, model: &Model, dataset: &PreparedDataset) {
    let architecture = dataset.network.architecture();
    let new_heads: Vec<usize> =
        (0..dataset.heads.len()).filter(|&head| !dataset.is_continued[head]).collect();
    let feeds_new_head = architecture.find_required_nodes(&new_heads);
    for ((node, shapes), feeds_new_head) in
        architecture.nodes.iter().zip(dataset.network.shapes()).zip(feeds_new_head)
    {
        for (layer, layer_shapes) in node.layers.iter().zip(&shapes.layers) {
            let scores_classes = matches!(
                layer,
                LayerSpec::Dense(Dense { units: None, .. }) | LayerSpec::Ngrams(Ngrams { units: None, .. })
            );
            if scores_classes && feeds_new_head {
                if node.name == SCORES_NODE {
                    // This layer reads a few large logits. Random weights on them outlast a fine-tuning run.
                    for specification in &layer_shapes.parameters {
                        let parameter = network.find_parameter_mut(&specification.name);
                        parameter.expect("the architectures are equal").values_mut().fill(0.0);
                    }
                }
                continue;
            }
            let rate_multiplier = if scores_classes { 1.0 } else { dataset.recipe.training.encoder_rate };
            for specification in &layer_shapes.parameters {
                copy_parameter(network, &specification.name, model, dataset, rate_multiplier);
            }
        }
    }
}

fn copy_parameter(
    network: &mut Network,
    name: &str,
    model: &Model,
    dataset: &PreparedDataset,
    rate_multiplier: f32,
) {
    let has_token_rows =
        network.list_token_tables().iter().any(|&index| network.parameters()[index].name == name);
    let Some((parameter, source)) =
        network.find_parameter_mut(name).zip(model.network().find_parameter(name))
    else {
        return;
    };
    // An embedding has more rows where the vocabulary has grown.
    let first_axis = usize::from(has_token_rows);
    if parameter.kind != source.kind || parameter.shape[first_axis..] != source.shape[first_axis..] {
        return;
    }
    parameter.rate *= rate_multiplier;
    let values = source.values();
    let width = source.width();
    let (copied, added) = parameter.values_mut().split_at_mut(values.len());
    copied.copy_from_slice(&values);
    // A new word starts as what the base model read it as, usually the unknown word, so that scores do not change.
    let new_words =
        dataset.tokenizer.vocabulary().words().skip(model.parts().tokenizer.vocabulary().word_count());
    for (row, word) in added.chunks_exact_mut(width).zip(new_words) {
        let ids = model.encode(word);
        row.fill(0.0);
        for source_row in ids.iter().map(|&id| &values[id as usize * width..]) {
            row.iter_mut().zip(source_row).for_each(|(mean, value)| *mean += value / ids.len() as f32);
        }
    }
}
