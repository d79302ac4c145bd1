//! Executes one run, or loads its saved result.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use reelsense::data::Dataset;
use reelsense::recipe::layers::LayerSpec;
use reelsense::train::{Event, Observer, Trained};
use reelsense::{Evaluated, Prediction, Recipe, Trainer, text, vectors};
use serde_json::json;

use crate::error::{ReproduceError, Result};
use crate::output;
use crate::plan::{EmbeddingInit, Job};
use crate::results::Run;
use crate::reviews::{Split, hash_bytes};

pub(crate) struct Runner<'a> {
    output: &'a Path,
    splits: &'a [Split],
    /// Stanford's file, and a hash of its content.
    stanford: Option<(&'a Path, String)>,
}

impl<'a> Runner<'a> {
    pub fn new(output: &'a Path, vectors: Option<&'a Path>, splits: &'a [Split]) -> Result<Self> {
        let hash_file = |path| std::fs::read(path).map(|bytes| (path, format!("{:016x}", hash_bytes(bytes))));
        let stanford = vectors.map(|path| hash_file(path).map_err(ReproduceError::io(path))).transpose()?;
        Ok(Self { output, splits, stanford })
    }

    pub fn run(&self, job: &Job, seed: u64, observer: &mut Observer) -> Result<Run> {
        let name = job.get_run_name(seed);
        let split = &self.splits[job.split];
        let run_directory = self.output.join("runs").join(&name);
        let recipe = toml::to_string(&job.recipe)
            .map_err(io::Error::other)
            .map_err(ReproduceError::io(&run_directory))?;
        let stanford = self.stanford.as_ref().filter(|_| job.embedding_init == EmbeddingInit::Stanford);
        let vectors = stanford.map(|(_, hash)| hash);
        output::initialize_directory(
            &run_directory,
            &json!({ "split": split.name, "seed": seed, "vectors": vectors, "recipe": recipe }),
        )?;
        let result_path = run_directory.join("result.json");
        let checkpoint = run_directory.join("checkpoint");
        if let Some(run) = output::read_json(&result_path)? {
            return Ok(run);
        }

        let learned_vectors = (job.embedding_init == EmbeddingInit::Learned)
            .then(|| self.load_or_train_vectors(split, &job.recipe, observer))
            .transpose()?;
        let trainer = Trainer {
            seed,
            vectors: learned_vectors.as_deref().or(stanford.map(|&(path, _)| path)),
            unlabelled: if learned_vectors.is_some() { &split.unlabelled } else { &[] },
            validation: Some(&split.validation),
            checkpoint: Some(&checkpoint),
            resume: checkpoint.exists(),
            ..Trainer::new(job.recipe.clone())
        };
        let Trained { model, history } = trainer.train(&split.training, observer)?;
        let evaluated = model.evaluate(&split.test)?;
        output::write(&run_directory.join("recipe.toml"), &recipe)?;
        output::write(
            &run_directory.join("predictions.jsonl"),
            &format_predictions(&split.test, &evaluated),
        )?;
        let threads = rayon::current_num_threads();
        let run = Run { name, split: split.name.into(), seed, threads, history, test: evaluated.evaluation };
        output::write_json(&result_path, &run)?;
        // A run of one epoch writes no checkpoint.
        std::fs::remove_file(checkpoint).ok();
        Ok(run)
    }

    /// The file of the split's word vectors, which are those that the trainer would learn with seed 0.
    fn load_or_train_vectors(
        &self,
        split: &Split,
        recipe: &Recipe,
        observer: &mut Observer,
    ) -> Result<PathBuf> {
        let path = self.output.join(format!("vectors-{}.txt", split.name));
        if let Some(LayerSpec::Embedding(embedding)) =
            recipe.branches[0].layers.first().filter(|_| !path.exists())
        {
            let texts: Vec<&str> =
                split.training.texts.iter().chain(&split.unlabelled).map(String::as_str).collect();
            let corpus = text::build_corpus(&texts, &recipe.text);
            let settings = recipe.vectors.to_settings(embedding.dim, 0);
            let observer = Mutex::new(observer);
            // Vector training is not cancellable: the trainer handles `Break` later, and the vectors are
            // saved.
            let progress =
                |fraction| drop(observer.lock().map(|mut observer| observer(Event::Vectors(fraction))));
            let learned_vectors = vectors::train(&corpus, &settings, &progress);
            learned_vectors.and_then(|vectors| vectors.write(&path)).map_err(reelsense::Error::from)?;
        }
        Ok(path)
    }
}

/// One line of JSON for each test row.
fn format_predictions(test: &Dataset, evaluated: &Evaluated) -> String {
    let labels = &evaluated.evaluation.labels;
    let line = |(index, prediction): (usize, &Prediction)| {
        let row = test.rows[index];
        let label = &labels[evaluated.truth[index]];
        let predicted_label = prediction.label.map(|class| &labels[class]);
        let confidence = prediction.confidence;
        let record =
            json!({ "row": row, "label": label, "prediction": predicted_label, "confidence": confidence });
        format!("{record}\n")
    };
    evaluated.predictions.iter().enumerate().map(line).collect()
}
