//! The weights that training starts from: random, pretrained, or word vectors.

use reelsense_nn::{Network, ParameterKind};

use crate::dataset::PreparedDataset;
use crate::error::Result;
use crate::options::TrainingOptions;
use crate::probe::GENERAL_VECTORS;
use crate::progress::{Observer, emit_note};
use crate::transfer::copy_pretrained_weights;
use crate::vectors::Vectors;
use crate::word_vectors::{copy_aligned_vectors, copy_vectors, load_or_train_vectors};

/// With fewer tokens, word vectors learn nothing from the labelled text that its labels would not teach.
const MIN_VECTOR_TOKEN_COUNT: usize = 1_000_000;

/// The network, with each parameter's rate. Where a checkpoint will overwrite the weights, no vectors are trained.
pub(crate) fn initialize_network(
    options: &TrainingOptions,
    dataset: &PreparedDataset,
    is_resuming: bool,
    observer: &mut Observer,
) -> Result<Network> {
    let settings = &dataset.recipe.vectors;
    let vocabulary = dataset.tokenizer.vocabulary();
    let mut network = dataset.network.clone();
    network.initialize(options.seed);
    if let Some(model) = options.from {
        copy_pretrained_weights(&mut network, model, dataset);
    }
    let has_enough_text = dataset.training.tokens.ids().len() >= MIN_VECTOR_TOKEN_COUNT;
    let trains_by_default = settings.always && has_enough_text && options.from.is_none();
    if options.vectors.is_none() && options.unlabelled.is_empty() && !trains_by_default {
        if dataset.recipe.probe.as_ref().is_some_and(|probe| probe.vectors) {
            copy_general_vectors(&mut network, dataset);
        }
        return Ok(network);
    }
    let mut cached_vectors: Option<Vectors> = None;
    for embedding in
        network.parameters_mut().iter_mut().filter(|parameter| parameter.kind == ParameterKind::Embedding)
    {
        let pretrained = options.from.and_then(|model| model.network().find_parameter(&embedding.name));
        let pretrained = pretrained.filter(|pretrained| pretrained.width() == embedding.width());
        if pretrained.is_none() {
            embedding.rate *= settings.rate;
        }
        if is_resuming {
            continue;
        }
        let vectors = match cached_vectors.take().filter(|vectors| vectors.dim() == embedding.width()) {
            Some(vectors) => vectors,
            None => load_or_train_vectors(options, dataset, embedding.width(), observer)?,
        };
        match pretrained {
            Some(pretrained) => {
                copy_aligned_vectors(embedding.values_mut(), &vectors, dataset, pretrained.shape[0])
            }
            None => copy_vectors(embedding.values_mut(), &vectors, vocabulary, settings.standard_deviation),
        }
        cached_vectors = Some(vectors);
    }
    if let Some(model) = options.from.filter(|_| cached_vectors.is_some()) {
        let new_word_count = vocabulary.word_count() - model.parts().tokenizer.vocabulary().word_count();
        emit_note(
            observer,
            format!("word vectors initialize the words that the model lacks: {new_word_count}"),
        )?;
    }
    Ok(network)
}

/// Initializes each embedding that is no wider than the general vectors from them.
fn copy_general_vectors(network: &mut Network, dataset: &PreparedDataset) {
    let vocabulary = dataset.tokenizer.vocabulary();
    for parameter in network.parameters_mut() {
        if parameter.kind == ParameterKind::Embedding && parameter.width() <= GENERAL_VECTORS.dim() {
            let vectors = GENERAL_VECTORS.select_vectors(vocabulary, parameter.width());
            copy_vectors(
                parameter.values_mut(),
                &vectors,
                vocabulary,
                dataset.recipe.vectors.standard_deviation,
            );
        }
    }
}
