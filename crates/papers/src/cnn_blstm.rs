//! The experiments of "Sentiment Analysis of Movie Reviews Based on CNN-BLSTM", as changes to its preset.

use reelsense::Recipe;
use reelsense::recipe::layers::{GlobalMaxPool, LayerSpec, Lstm};

use crate::error::Result;
use crate::plan::{EmbeddingInit, Experiment, Job, Plan};
use crate::results::Layout;
use crate::reviews::Reviews;

/// Validation accuracy peaks by then. One row keeps the paper's ten.
const EPOCHS: usize = 3;
/// Where the preset's convolution and its pooling are among the layers.
const CONV_BLOCK_RANGE: std::ops::Range<usize> = 1..3;
/// Table 2's accuracies from GloVe, with one, two and three blocks.
const GLOVE_ACCURACIES: [f64; 3] = [0.897, 0.862, 0.777];

pub(crate) fn create_plan(reviews: &Reviews) -> Result<Plan> {
    let preset = Recipe::preset("cnn-blstm").map_err(reelsense::Error::from)?;
    let job = |label: &str, name: &str, embedding_init| {
        Job::new(label, name, &preset, embedding_init).with_epochs(EPOCHS)
    };
    let create_conv_job = |count: usize, embedding_init: EmbeddingInit| {
        let name = format!("cnn{count}-blstm-{embedding_init:?}").to_lowercase();
        let mut job = job(["One block", "Two blocks", "Three blocks"][count - 1], &name, embedding_init);
        let block = job.layers_mut()[CONV_BLOCK_RANGE].to_vec();
        job.layers_mut().splice(CONV_BLOCK_RANGE, std::iter::repeat_n(block, count).flatten());
        job
    };
    let relabel = |label: &str, job: Job| Job { label: label.into(), ..job };
    let create_headline_job = |label, embedding_init| {
        Job { headline: true, ..relabel(label, create_conv_job(1, embedding_init)) }
            .with_published(GLOVE_ACCURACIES[0])
    };
    let create_depth_jobs = |embedding_init| {
        (1..=3)
            .map(|count| create_conv_job(count, embedding_init).with_published(GLOVE_ACCURACIES[count - 1]))
            .collect()
    };
    let create_lstm_job = |label, name, embedding_init, bidirectional, peepholes| {
        let mut job = job(label, name, embedding_init);
        job.layers_mut().drain(CONV_BLOCK_RANGE);
        replace_lstm(&mut job, |lstm| LayerSpec::Lstm(Lstm { bidirectional, peepholes, ..lstm }));
        job
    };
    let mut cnn = job("CNN alone", "cnn-learned", EmbeddingInit::Learned);
    replace_lstm(&mut cnn, |_| LayerSpec::GlobalMaxPool(GlobalMaxPool::default()));
    let ten_epochs =
        Job::new("Our GloVe, the paper's ten epochs", "ten-epochs-learned", &preset, EmbeddingInit::Learned);

    let experiments = vec![
        Experiment {
            title: "CNN-BLSTM",
            note: "",
            layout: Layout::Rows,
            jobs: vec![
                create_headline_job("Stanford's GloVe", EmbeddingInit::Stanford),
                create_headline_job("Our GloVe", EmbeddingInit::Learned),
                ten_epochs.with_published(GLOVE_ACCURACIES[0]),
            ],
        },
        Experiment {
            title: "Experiment 1: BLSTM against CNN-BLSTM",
            note: "Both start from random vectors.",
            layout: Layout::Rows,
            jobs: vec![
                create_lstm_job("BLSTM alone", "blstm-random", EmbeddingInit::Random, true, false)
                    .with_published(0.825),
                relabel("CNN-BLSTM", create_conv_job(1, EmbeddingInit::Random)).with_published(0.853),
            ],
        },
        Experiment {
            title: "Experiment 2: convolution blocks, from Stanford's GloVe",
            note: "",
            layout: Layout::RowsAndMean { published: 0.845 },
            jobs: create_depth_jobs(EmbeddingInit::Stanford),
        },
        Experiment {
            title: "Experiment 2: convolution blocks, from our GloVe",
            note: "",
            layout: Layout::RowsAndMean { published: 0.845 },
            jobs: create_depth_jobs(EmbeddingInit::Learned),
        },
        Experiment {
            title: "Experiment 2: convolution blocks, from random vectors",
            note: "",
            layout: Layout::RowsAndMean { published: 0.820 },
            jobs: (1..=3).map(|count| create_conv_job(count, EmbeddingInit::Random)).collect(),
        },
        Experiment {
            title: "A single CNN and a single LSTM",
            note: "All start from our GloVe. The paper's abstract calls CNN-BLSTM much better than either, \
                   and gives no figures.",
            layout: Layout::Rows,
            jobs: vec![
                relabel("CNN-BLSTM", create_conv_job(1, EmbeddingInit::Learned))
                    .with_published(GLOVE_ACCURACIES[0]),
                cnn,
                create_lstm_job("LSTM alone", "lstm-learned", EmbeddingInit::Learned, false, false),
                create_lstm_job(
                    "LSTM with peepholes",
                    "peepholes-learned",
                    EmbeddingInit::Learned,
                    false,
                    true,
                ),
            ],
        },
    ];
    Ok(Plan {
        title: "Sentiment Analysis of Movie Reviews Based on CNN-BLSTM",
        notes: Vec::new(),
        splits: vec![reviews.split_all("all", 5)?],
        experiments,
    })
}

fn replace_lstm(job: &mut Job, create_layer: impl Fn(Lstm) -> LayerSpec) {
    for layer in job.layers_mut() {
        if let LayerSpec::Lstm(lstm) = layer {
            *layer = create_layer(lstm.clone());
        }
    }
}
