//! Synthetic data and a small recipe.

use std::ops::ControlFlow;

use reelsense::data::Dataset;
use reelsense::train::Trained;
use reelsense::{Recipe, Trainer};

/// Texts of random words around one keyword that determines the class.
pub fn generate_reviews(count: usize, classes: &[(&str, &str)]) -> Dataset {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    let row = |row: usize| {
        let (label, keyword) = classes[row % classes.len()];
        let mut words: Vec<String> = (0..rng.usize(2..20)).map(|_| format!("w{}", rng.u8(..40))).collect();
        words.insert(rng.usize(..words.len()), keyword.into());
        (words.join(" "), label.to_owned())
    };
    let (texts, labels) = (0..count).map(row).unzip();
    Dataset::new(texts, labels)
}

pub const SENTIMENTS: [(&str, &str); 2] = [("negative", "dull"), ("positive", "fine")];

/// A quick recipe with most kinds of layer.
pub fn create_small_recipe() -> Recipe {
    let source = r#"
        [[branch]]
        layers = [
            { type = "embedding", dim = 8, word_dropout = 0.05 },
            { type = "conv", filters = 16, width = 3, activation = "relu" },
            { type = "max-pool", size = 2 },
            { type = "lstm", units = 8, bidirectional = true, sequences = true },
            { type = "conv", filters = 8, width = 2 },
            { type = "global-max-pool" },
            { type = "dropout", share = 0.1 },
            { type = "dense" },
        ]
        [[branch]]
        layers = [{ type = "ngrams", order = 2, bits = 10, rate = 20 }]
        [training]
        rate = 0.01
        batch = 16
        epochs = 4
        calibrate = true
    "#;
    Recipe::parse("small", source).unwrap()
}

pub fn try_train(trainer: &Trainer, data: &Dataset) -> reelsense::Result<Trained> {
    trainer.train(data, &mut |_| ControlFlow::Continue(()))
}

pub fn train(recipe: Recipe, data: &Dataset) -> reelsense::Model {
    try_train(&Trainer::new(recipe), data).unwrap().model
}

pub fn run_with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub fn predict_label<'a>(model: &'a reelsense::Model, text: &str) -> &'a str {
    let prediction = &model.predict(&[text])[0];
    prediction.label.map_or_else(|| prediction.reason.unwrap(), |label| &model.labels()[label])
}
