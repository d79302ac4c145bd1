//! From examples to a model: the recipe's branches, its probe, or the ensemble of both.

use std::time::Instant;

use reelsense_core::format::{FORMAT_VERSION, quantize_tables};
use reelsense_core::tokenizer::Tokenizer;
use reelsense_core::{HeadConfig, Model, ModelParts};
use reelsense_nn::Network;

use crate::data_split::DataSplit;
use crate::dataset::PreparedDataset;
use crate::error::{Result, TrainError};
use crate::examples::Examples;
use crate::options::TrainingOptions;
use crate::probe::{TrainedBranches, assemble_model, fit_probe, is_english};
use crate::progress::{Epoch, History, Observer};
use crate::recipe::{ProbeSettings, Recipe, Storage, build_graph};
use crate::training_loop::train_network;
use crate::validation::Validator;

/// The branches' share of the ensemble's logits, before calibration, from `min_branch_rows` on.
const BRANCH_SHARE: f32 = 0.55;

/// A trained network with what a model needs beside it.
struct Outcome {
    recipe: Recipe,
    tokenizer: Tokenizer,
    network: Network,
    heads: Vec<HeadConfig>,
    history: History,
}

/// Trains a model on the current rayon pool, and returns that of the best epoch. The same seed and thread count give
/// the same model, byte for byte, on one kind of CPU.
pub fn train_model<'a>(
    options: &TrainingOptions<'a>,
    examples: Examples<'a>,
    observer: &mut Observer,
) -> Result<(Model, History)> {
    // Inside the pool, a step's parallel work starts without waking a sleeping thread.
    rayon::scope(|_| {
        let mut split = DataSplit::new(options, examples, observer)?;
        restrict_to_language(&mut split);
        let Outcome { recipe, tokenizer, mut network, heads, history } = match &split.recipe.probe {
            Some(settings) => train_with_probe(options, &split, settings, observer)?,
            None => train_branches(options, &split, observer)?,
        };
        if recipe.storage == Storage::Int8 {
            quantize_tables(&mut network);
        }
        let model = Model::new(ModelParts {
            tokenizer,
            english_only: recipe.text.english_only,
            network,
            heads,
            provenance: serde_json::value::to_raw_value(&recipe).expect("a recipe has string keys"),
            format_version: FORMAT_VERSION,
        });
        Ok((model.with_precision(options.precision), history))
    })
}

/// Turns off the pretrained features, which are English, unless the training texts are English too.
fn restrict_to_language(split: &mut DataSplit) {
    let recipe = &mut split.recipe;
    let probe_flags = recipe.probe.iter_mut().flat_map(|probe| [&mut probe.vectors, &mut probe.sentiment]);
    let flags: Vec<&mut bool> =
        probe_flags.chain([&mut recipe.vectors.general]).filter(|flag| **flag).collect();
    if !flags.is_empty()
        && !is_english(&Vec::from_iter(split.training.texts()), &recipe.text.to_tokenizer_config())
    {
        flags.into_iter().for_each(|flag| *flag = false);
    }
}

fn train_branches<'a>(
    options: &TrainingOptions<'a>,
    split: &DataSplit<'a>,
    observer: &mut Observer,
) -> Result<Outcome> {
    let dataset = PreparedDataset::new(options, split)?;
    let (network, record) = train_network(options, &dataset, observer)?;
    let PreparedDataset { recipe, tokenizer, mut heads, .. } = dataset;
    heads.iter_mut().zip(record.calibrations).for_each(|(head, calibration)| head.calibration = calibration);
    Ok(Outcome { recipe, tokenizer, network, heads, history: record.history })
}

fn train_with_probe<'a>(
    options: &TrainingOptions<'a>,
    split: &DataSplit<'a>,
    settings: &ProbeSettings,
    observer: &mut Observer,
) -> Result<Outcome> {
    let start_time = Instant::now();
    let recipe = split.recipe.clone();
    let row_count = split.training.rows.len();
    let probe = fit_probe(options, split, settings, observer)?;
    let loss = probe.loss;
    let trained =
        (!recipe.branches.is_empty()).then(|| train_branches(options, split, observer)).transpose()?;
    let branches = trained.as_ref().map(|trained| TrainedBranches {
        network: &trained.network,
        vocabulary: trained.tokenizer.vocabulary(),
        calibration: &trained.heads[0].calibration,
        share: BRANCH_SHARE * (row_count as f32 / settings.min_branch_rows as f32).min(1.0),
    });
    let mut head = build_graph(&[], None, &recipe.heads).heads.remove(0);
    head.labels.clone_from(&split.training.examples.columns[0].labels);
    let (tokenizer, network, head) =
        assemble_model(probe, branches, head).map_err(|error| TrainError::recipe(&recipe.name, error))?;
    let has_branches = trained.is_some();
    let history = trained.map_or_else(
        || History {
            training_rows: row_count,
            validation_rows: split.validation.rows.len(),
            best_epoch: 1,
            is_probe_only: true,
            ..History::default()
        },
        |trained| trained.history,
    );
    let mut outcome = Outcome { recipe, tokenizer, network, heads: vec![head], history };
    let mut epoch = Epoch { epoch: 1, loss, validation_loss: None, validation_accuracy: None, seconds: 0.0 };
    if !split.validation.rows.is_empty() {
        let Outcome { mut recipe, tokenizer, network, heads, mut history } = outcome;
        // The probe alone is already calibrated, on more rows.
        recipe.training.calibrate &= has_branches;
        let dataset = PreparedDataset::with_network(split, recipe, tokenizer, heads, network);
        let precision = options.precision.resolve();
        let validation = Validator::new(&dataset, &dataset.network, precision, rayon::current_num_threads())
            .validate(&dataset.network);
        epoch.validation_loss = validation.loss;
        epoch.validation_accuracy = validation.compute_accuracy();
        history.validation = validation.metrics;
        let PreparedDataset { recipe, tokenizer, network, mut heads, .. } = dataset;
        heads[0].calibration.clone_from(&validation.calibrations[0]);
        outcome = Outcome { recipe, tokenizer, network, heads, history };
    }
    if !has_branches {
        epoch.seconds = start_time.elapsed().as_secs_f32();
        outcome.history.epochs.push(epoch);
    }
    Ok(outcome)
}
