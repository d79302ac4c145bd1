//! Measures a training procedure on rows that it has not seen, without holding any out of the final model.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use reelsense::cross_validation::CrossValidator;
//! use reelsense::data::Dataset;
//! use reelsense::{Recipe, Trainer};
//!
//! let labels: Vec<String> = (0..40).map(|row| ["fine", "dull"][row % 2].to_owned()).collect();
//! let texts = labels.iter().enumerate().map(|(row, label)| format!("film {row} is {label}")).collect();
//! let data = Dataset::new(texts, labels);
//! let trainer = Trainer::new(Recipe::preset("default")?);
//! let result = CrossValidator::new(&trainer, &data, 2)?.run(&|_| ControlFlow::Continue(()))?;
//! assert_eq!(result.evaluation.get_main_metric(), ("accuracy", 1.0));
//! # Ok::<(), reelsense::Error>(())
//! ```

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use reelsense_core::targets::Target;
use reelsense_core::{HeadConfig, Prediction};
use reelsense_train::recipe::Recipe;
use reelsense_train::{Epoch, assign_folds};
use serde::Serialize;

use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::evaluate::HeadEvaluation;
use crate::model::Model;
use crate::train::{Trained, Trainer, TrainingPlan, create_examples};

/// The number of folds where the caller has no preference.
pub const DEFAULT_FOLD_COUNT: usize = 5;
/// Up to this much text, the folds train in parallel. Above it, one training run keeps the threads busy, and several
/// would multiply the memory.
const MAX_PARALLEL_TEXT_BYTES: usize = 1 << 20;
/// The learning curve also trains on one in this many rows.
const CURVE_DIVISORS: [usize; 3] = [8, 4, 2];

/// Gets the fraction of the work that is done, many times a second and from any thread. `Break` stops the work.
pub type ProgressHook<'a> = &'a (dyn Fn(f32) -> ControlFlow<()> + Sync);

/// The rows of a dataset, partitioned into folds.
pub struct CrossValidator<'a> {
    trainer: &'a Trainer<'a>,
    recipe: Recipe,
    base_model: Option<Model>,
    /// Its `targets` have the label lists of the final model.
    data: Dataset,
    folds: Vec<Vec<usize>>,
}

/// The result for the model's first head. Serializes as the field `cross_validation` of `train --json`.
#[derive(Clone, Debug, Serialize)]
pub struct CrossValidation {
    /// The number of folds.
    #[serde(rename = "folds")]
    pub fold_count: usize,
    /// The evaluation of every row's out-of-fold prediction.
    #[serde(flatten)]
    pub evaluation: HeadEvaluation,
}

/// How the result depends on the amount of data and of training.
#[derive(Clone, Debug, Serialize)]
pub struct LearningCurves {
    /// The mean number of training rows, with the cross-validated [main metric](HeadEvaluation::get_main_metric).
    pub by_row_count: Vec<(usize, f64)>,
    /// The epochs of a run that validates on the first fold and trains on the others.
    pub by_epoch: Vec<Epoch>,
}

impl<'a> CrossValidator<'a> {
    /// Partitions `data` into `fold_count` stratified folds. Copies of one text share a fold, as do the rows of one
    /// group, so there may be fewer. Returns an error unless there are at least two.
    pub fn new(trainer: &'a Trainer<'a>, data: &Dataset, fold_count: usize) -> Result<Self> {
        let TrainingPlan { recipe, columns, base_model } = trainer.plan(data)?;
        let folds = assign_folds(&create_examples(data, &columns), fold_count, trainer.seed);
        if folds.len() < 2 {
            let cause =
                "cross-validation needs at least two folds, and two distinct texts in different groups";
            return Err(Error::Untrainable { name: data.name.clone(), cause: cause.into() });
        }
        let data = Dataset { labels: Vec::new(), targets: columns.into_owned(), ..data.clone() };
        Ok(Self { trainer, recipe, base_model, data, folds })
    }

    /// Predicts each fold with a model that is trained on the others, on the current rayon pool.
    pub fn run(&self, report_progress: ProgressHook) -> Result<CrossValidation> {
        let (evaluation, _) = self.evaluate_folds(1, report_progress)?;
        Ok(CrossValidation { fold_count: self.folds.len(), evaluation })
    }

    /// Repeats the cross-validation that gave `result` on fewer training rows. An amount that is too small to train on
    /// is omitted.
    pub fn compute_learning_curves(
        &self,
        result: &CrossValidation,
        report_progress: ProgressHook,
    ) -> Result<LearningCurves> {
        let mut by_row_count = Vec::new();
        for divisor in CURVE_DIVISORS {
            // The runs take about 1/8, 1/4 and 1/2 of the time.
            match self.evaluate_folds(divisor, &|fraction| report_progress((1.0 + fraction) / divisor as f32))
            {
                Ok((evaluation, row_count)) => by_row_count.push((row_count, evaluation.get_main_metric().1)),
                Err(Error::Untrainable { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let row_count: usize = self.folds.iter().map(Vec::len).sum();
        by_row_count.push((row_count - row_count / self.folds.len(), result.evaluation.get_main_metric().1));
        let validation = self.data.select(&self.folds[0]);
        let trained = self.train_fold(0, 1, Some(&validation), &|| report_progress(1.0))?;
        Ok(LearningCurves { by_row_count, by_epoch: trained.history.epochs })
    }

    /// Trains each fold's model on one in `divisor` of the other rows. Also returns the mean number of those.
    fn evaluate_folds(
        &self,
        divisor: usize,
        report_progress: ProgressHook,
    ) -> Result<(HeadEvaluation, usize)> {
        let fold_count = self.folds.len();
        let finished_count = AtomicUsize::new(0);
        let poll = || report_progress(finished_count.load(Ordering::Relaxed) as f32 / fold_count as f32);
        let predict_fold = |fold: usize| -> Result<FoldResult> {
            let Trained { model, history } =
                self.train_fold(fold, divisor, self.trainer.validation, &poll)?;
            let mut rows = self.folds[fold].clone();
            rows.retain(|&row| self.data.targets[0].targets[row] != Target::Missing);
            let predictions =
                model.predict(&rows.iter().map(|&row| &self.data.texts[row]).collect::<Vec<_>>());
            finished_count.fetch_add(1, Ordering::Relaxed);
            Ok(FoldResult {
                head: model.head().clone(),
                training_row_count: history.training_rows + history.validation_rows,
                predictions: rows.into_iter().zip(predictions).collect(),
            })
        };
        let byte_count: usize = self.data.texts.iter().chain(self.trainer.unlabelled).map(String::len).sum();
        let results: Vec<FoldResult> =
            if byte_count <= MAX_PARALLEL_TEXT_BYTES && self.trainer.vectors.is_none() {
                (0..fold_count).into_par_iter().with_max_len(1).map(predict_fold).collect::<Result<_>>()?
            } else {
                (0..fold_count).map(predict_fold).collect::<Result<_>>()?
            };

        let head = results[0].head.clone();
        let training_row_count =
            results.iter().map(|fold| fold.training_row_count).sum::<usize>() / fold_count;
        let mut predictions: Vec<_> = results.into_iter().flat_map(|fold| fold.predictions).collect();
        predictions.sort_by_key(|&(row, _)| row);
        let (rows, predictions): (Vec<usize>, Vec<Prediction>) = predictions.into_iter().unzip();
        let mut evaluation = HeadEvaluation::compute(&head, &self.data.select(&rows), |_| predictions)?;
        evaluation.remap_rows(&rows);
        Ok((evaluation, training_row_count))
    }

    fn train_fold(
        &self,
        fold: usize,
        divisor: usize,
        validation: Option<&Dataset>,
        poll: &(dyn Fn() -> ControlFlow<()> + Sync),
    ) -> Result<Trained> {
        let other_folds = self.folds.iter().enumerate().filter(|&(other, _)| other != fold);
        let mut rows: Vec<usize> = other_folds.flat_map(|(_, rows)| rows).copied().collect();
        rows.sort_unstable();
        let mut data = self.data.select(&rows);
        data.name = format!("{} without fold {} of {}", data.name, fold + 1, self.folds.len());
        if divisor > 1 {
            data = data
                .select(&assign_folds(&create_examples(&data, &data.targets), divisor, self.trainer.seed)[0]);
        }
        let held_out_texts: foldhash::HashSet<&str> =
            self.folds[fold].iter().map(|&row| self.data.texts[row].trim()).collect();
        let unlabelled = self.trainer.unlabelled.iter().filter(|text| !held_out_texts.contains(text.trim()));
        let trainer = Trainer {
            recipe: self.recipe.clone(),
            unlabelled: &unlabelled.cloned().collect::<Vec<_>>(),
            validation,
            from: self.base_model.as_ref(),
            checkpoint: None,
            resume: false,
            ..*self.trainer
        };
        trainer.train(&data, &mut |_| poll())
    }
}

struct FoldResult {
    head: HeadConfig,
    training_row_count: usize,
    /// Each held-out row's index, with its prediction.
    predictions: Vec<(usize, Prediction)>,
}
