//! The experiments of the seven-layer paper, as changes to its presets.

use reelsense::Recipe;
use reelsense::recipe::layers::{Flatten, LayerSpec};
use reelsense::text::count_tokens;

use crate::error::Result;
use crate::plan::{EmbeddingInit, Experiment, Job, Plan};
use crate::results::{Layout, Published, Setting};
use crate::reviews::{Reviews, Split};

/// Each dataset's name, vocabulary, and published accuracy, precision, recall and F1.
const DATASETS: [(&str, usize, [f64; 4]); 2] =
    [("I", 78_000, [0.9118, 0.9179, 0.9253, 0.9194]), ("II", 108_000, [0.9198, 0.9414, 0.8993, 0.9172])];
const DROPOUTS: [f32; 4] = [0.1, 0.3, 0.5, 0.7];
/// The epochs of each point of a sweep, and of the one run that the epochs sweep is read from.
const SWEEP_EPOCHS: usize = 3;
const LONG_EPOCHS: usize = 8;

pub(crate) fn create_plan(reviews: &Reviews) -> Result<Plan> {
    let splits = vec![reviews.split_half("I", 4)?, reviews.split_all("II", 4)?];
    let original = Recipe::preset("cnn7").map_err(reelsense::Error::from)?;
    let tuned = Recipe::preset("cnn7-tuned").map_err(reelsense::Error::from)?;
    let create_headline_job = |variant: &str, recipe: &Recipe, embedding_init, split: usize| {
        let (dataset, max_words, [accuracy, precision, recall, f1]) = DATASETS[split];
        let label = format!("Dataset {dataset}, {variant}");
        let name = format!("{}-{dataset}", recipe.name);
        let mut job = Job::new(&label, &name, recipe, embedding_init);
        job.recipe.text.max_words = max_words;
        let published =
            Published { accuracy, precision: Some(precision), recall: Some(recall), f1: Some(f1) };
        Job { split, headline: true, published: Some(published), ..job }
    };
    let headlines = [0, 1].map(|split| {
        [
            create_headline_job("as written", &original, EmbeddingInit::Random, split),
            create_headline_job("tuned", &tuned, EmbeddingInit::Learned, split),
        ]
    });

    let seven_layers = Job::new("Seven layers", "seven", &headlines[0][0].recipe, EmbeddingInit::Random);
    let mut six_layers = Job::new("Six layers", "six", &seven_layers.recipe, EmbeddingInit::Random);
    for layer in
        six_layers.layers_mut().iter_mut().filter(|layer| matches!(layer, LayerSpec::GlobalMaxPool(_)))
    {
        *layer = LayerSpec::Flatten(Flatten {});
    }
    let networks = [seven_layers, six_layers];
    let long_jobs = networks.clone().map(|job| job.with_epochs(LONG_EPOCHS));
    let lengths = measure_lengths(&splits[0], &original);

    let experiments = vec![
        Experiment { title: "Seven layers", note: "", layout: Layout::Rows, jobs: headlines.concat() },
        Experiment {
            title: "The six-layer baseline",
            note: "It flattens where the seventh layer pools. This table and the sweeps are on dataset I.",
            layout: Layout::Rows,
            jobs: vec![
                long_jobs[0].clone().with_published(DATASETS[0].2[0]),
                long_jobs[1].clone().with_published(0.537),
            ],
        },
        Experiment {
            title: "Input length",
            note: "The paper finds the shortest length worst, and the mean length best for its speed. \
                   Its six layers reach 55% at most.",
            layout: Layout::Sweep { of: "Tokens read" },
            jobs: networks
                .iter()
                .flat_map(|job| lengths.map(|length| create_length_job(job, length)))
                .collect(),
        },
        Experiment {
            title: "Dropout",
            note: "The paper finds 0.3 best. Its six layers reach 52.39% at most.",
            layout: Layout::Sweep { of: "Dropout" },
            jobs: networks
                .iter()
                .flat_map(|job| DROPOUTS.map(|rate| create_dropout_job(job, rate)))
                .collect(),
        },
        Experiment {
            title: "Epochs",
            note: "The paper finds that more epochs do better. Its six layers reach 55% at most. \
                   The rate is constant, so each row is what a run of that many epochs ends with.",
            layout: Layout::Epochs,
            jobs: long_jobs.into(),
        },
    ];
    let random_half_note =
        "The data do not say which reviews are the official training half, so dataset I is a random half.";
    Ok(Plan {
        title: "A seven-layer network for the sentiment of movie reviews",
        notes: (!reviews.has_halves()).then(|| random_half_note.into()).into_iter().collect(),
        splits,
        experiments,
    })
}

/// The lengths that the paper tries, measured on the training rows.
fn measure_lengths(split: &Split, recipe: &Recipe) -> [(&'static str, usize); 4] {
    let length = |text: &String| count_tokens(text, recipe.text.cleaning).max(1);
    let mut token_counts: Vec<usize> = split.training.texts.iter().map(length).collect();
    token_counts.sort_unstable();
    let mean = token_counts.iter().sum::<usize>() / token_counts.len();
    let longest = token_counts[token_counts.len() - 1];
    let token_limit = recipe.text.max_tokens.unwrap_or(longest);
    let mut lengths =
        [("shortest", token_counts[0]), ("mean", mean), ("the paper's", token_limit), ("longest", longest)];
    lengths.sort_by_key(|&(_, tokens)| tokens);
    lengths
}

fn create_length_job(network: &Job, (description, tokens): (&str, usize)) -> Job {
    let mut job = network.clone();
    job.recipe.text.max_tokens = Some(tokens);
    create_sweep_job(
        job,
        network,
        format!("length{tokens}"),
        format!("{tokens} tokens ({description})"),
        tokens as f32,
    )
}

fn create_dropout_job(network: &Job, rate: f32) -> Job {
    let mut job = network.clone();
    for layer in job.layers_mut() {
        if let LayerSpec::Dropout(dropout) = layer {
            dropout.share = rate;
        }
    }
    create_sweep_job(job, network, format!("dropout{rate}"), format!("dropout {rate}"), rate)
}

/// Both sweeps contain the unchanged network, which gets one name so that it runs once.
fn create_sweep_job(mut job: Job, network: &Job, change: String, name: String, value: f32) -> Job {
    let change = if job.recipe == network.recipe { "unchanged" } else { &change };
    job.recipe.name = format!("{}-{change}", network.recipe.name);
    Job { setting: Some(Setting { name, value }), ..job.with_epochs(SWEEP_EPOCHS) }
}
