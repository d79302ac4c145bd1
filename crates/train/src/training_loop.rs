//! The training loop, for the branches of any recipe.

use std::time::Instant;

use rayon::prelude::*;
use reelsense_core::Precision;
use reelsense_nn::{Learner, Network, Optimizer, OptimizerSettings, WeightedTarget};

use crate::checkpoint::Checkpoint;
use crate::dataset::PreparedDataset;
use crate::error::{Result, TrainError};
use crate::initialization::initialize_network;
use crate::naive_bayes::set_ngram_rates;
use crate::options::TrainingOptions;
use crate::progress::{Epoch, Event, History, Observer, emit_event, emit_note};
use crate::recipe::{Schedule, Training};
use crate::state::{TrainingRecord, TrainingState};
use crate::validation::Validator;

/// A thread needs this many texts of a batch to offset the cost of its own gradient.
const MIN_SHARD_SIZE: usize = 4;

/// Trains the dataset's network, and returns the best epoch's weights.
pub(crate) fn train_network(
    options: &TrainingOptions,
    dataset: &PreparedDataset,
    observer: &mut Observer,
) -> Result<(Network, TrainingRecord)> {
    TrainingLoop::new(options, dataset, observer)?.run(observer)
}

struct TrainingLoop<'a> {
    options: &'a TrainingOptions<'a>,
    dataset: &'a PreparedDataset<'a>,
    learner: Learner,
    validator: Validator<'a>,
    state: TrainingState,
    checkpoint: Option<Checkpoint<'a>>,
    /// The base model's validation accuracy, below which no epoch is kept; otherwise 0.
    base_accuracy: f32,
    /// The epoch whose event waits for its checkpoint to reach the disk.
    unreported_epoch: Option<Epoch>,
}

impl<'a> TrainingLoop<'a> {
    fn new(
        options: &'a TrainingOptions,
        dataset: &'a PreparedDataset,
        observer: &mut Observer,
    ) -> Result<Self> {
        let Training { optimizer: method, rate, l2, clip, batch, .. } = dataset.recipe.training;
        let checkpoint = options.checkpoint.map(|path| Checkpoint::new(path, options, dataset));
        let resumed = checkpoint.as_ref().filter(|checkpoint| options.resume && checkpoint.exists());
        let network = initialize_network(options, dataset, resumed.is_some(), observer)?;
        let mut optimizer = Optimizer::new(&network, OptimizerSettings { method, rate, l2, clip });
        set_ngram_rates(&mut optimizer, dataset);
        let thread_count = rayon::current_num_threads().min(batch / MIN_SHARD_SIZE).max(1);
        let mut validator = Validator::new(dataset, &network, options.precision.resolve(), thread_count);
        let base_validation = (!dataset.is_continued.contains(&false)).then(|| validator.validate(&network));
        let base_accuracy =
            base_validation.as_ref().and_then(|validation| validation.compute_accuracy()).unwrap_or(0.0);
        let history = History {
            training_rows: dataset.training.tokens.len(),
            validation_rows: dataset.validation.tokens.len(),
            validation: base_validation.map(|validation| validation.metrics).unwrap_or_default(),
            ..History::default()
        };
        let calibrations = dataset.heads.iter().map(|head| head.calibration.clone()).collect();
        let learner = Learner::new(&network, thread_count);
        let record = TrainingRecord { best_accuracy: base_accuracy, calibrations, history };
        let mut state = TrainingState { network, optimizer, best_network: None, record };
        if let Some(checkpoint) = resumed {
            checkpoint.restore(&mut state)?;
            emit_note(observer, format!("resuming after epoch {}", state.record.history.epochs.len()))?;
        } else if options.resume {
            emit_note(
                observer,
                "there is no checkpoint to resume from, so training starts from the beginning",
            )?;
        }
        Ok(Self {
            options,
            dataset,
            learner,
            validator,
            state,
            checkpoint,
            base_accuracy,
            unreported_epoch: None,
        })
    }

    /// Trains the remaining epochs, and returns the best one's weights.
    fn run(mut self, observer: &mut Observer) -> Result<(Network, TrainingRecord)> {
        let epoch_count = self.dataset.recipe.training.epochs;
        for epoch in self.state.record.history.epochs.len() + 1..=epoch_count {
            let start_time = Instant::now();
            if self.state.best_network.is_none() && self.state.record.best_accuracy > 0.0 {
                self.state.best_network = Some(self.state.network.clone());
            }
            let loss = self.train_epoch(epoch, observer)?;
            let (validation_loss, validation_accuracy) = self.validate_epoch(epoch)?;
            let seconds = start_time.elapsed().as_secs_f32();
            let metrics = Epoch { epoch, loss, validation_loss, validation_accuracy, seconds };
            self.report_epoch(observer)?;
            self.state.record.history.epochs.push(metrics.clone());
            self.unreported_epoch = Some(metrics);
            if let Some(checkpoint) = self.checkpoint.as_mut().filter(|_| epoch < epoch_count) {
                checkpoint.save_if_due(&self.state)?;
            } else {
                self.report_epoch(observer)?;
            }
        }
        let TrainingState { network, best_network, record, .. } = self.state;
        let network = best_network.unwrap_or(network);
        if !has_finite_weights(&network) {
            return Err(TrainError::Diverged { epoch: record.history.best_epoch.max(1) });
        }
        Ok((network, record))
    }

    fn report_epoch(&mut self, observer: &mut Observer) -> Result<()> {
        let Some(epoch) = self.unreported_epoch.take() else { return Ok(()) };
        self.checkpoint.as_mut().map(Checkpoint::wait_for_commit).transpose()?;
        emit_event(observer, Event::Epoch(&epoch))
    }

    /// Returns the epoch's mean loss.
    fn train_epoch(&mut self, epoch: usize, observer: &mut Observer) -> Result<f32> {
        let PreparedDataset { recipe, training: set, heads, .. } = self.dataset;
        let Training { batch: batch_size, epochs, schedule, .. } = recipe.training;
        let head_weights: Vec<f32> =
            (0..heads.len()).map(|head| recipe.heads.get(head).map_or(1.0, |head| head.weight)).collect();
        let output_weight: f32 =
            heads.iter().zip(&head_weights).map(|(head, weight)| head.outputs.len() as f32 * weight).sum();
        let first_index = (epoch - 1) * set.samples.len();
        let total = epochs * set.samples.len();
        let mut order: Vec<_> = set.samples.iter().collect();
        let mut rng = fastrand::Rng::with_seed(self.options.seed ^ (epoch as u64) << 40);
        rng.shuffle(&mut order);

        // Most tokens have a tiny gradient and a few a large one. In int8 the former round to zero, and training diverges.
        let has_token_tags = heads.iter().any(|head| head.task.is_per_token());
        let precision = if has_token_tags { Precision::F32 } else { self.options.precision }.resolve();
        let mut loss_sum = 0.0;
        let mut sample_count = 0;
        for batch in order.chunks(batch_size) {
            let texts: Vec<&[u32]> = batch.iter().map(|sample| set.get_tokens(sample)).collect();
            let get_target = |index: usize, head: usize| {
                let WeightedTarget { target, weight } = set.get_target(batch[index], head)?;
                Some(WeightedTarget { target, weight: weight * head_weights[head] / batch.len() as f32 })
            };
            let loss = self.learner.compute_gradients(
                &self.state.network,
                precision,
                rng.u64(..),
                &texts,
                get_target,
            );
            if !loss.is_finite() {
                return Err(TrainError::Diverged { epoch });
            }
            let rate_multiplier = match schedule {
                Schedule::Constant => 1.0,
                Schedule::Linear => 1.0 - (first_index + sample_count) as f32 / total as f32,
            };
            self.state.optimizer.step(&mut self.state.network, &self.learner, rate_multiplier);
            loss_sum += f64::from(loss / output_weight * batch.len() as f32);
            sample_count += batch.len();
            if self.checkpoint.as_ref().is_some_and(Checkpoint::is_committed) {
                self.report_epoch(observer)?;
            }
            let loss = (loss_sum / sample_count as f64) as f32;
            emit_event(
                observer,
                Event::Step { epoch, epochs, done: first_index + sample_count, total, loss },
            )?;
        }
        Ok((loss_sum / sample_count as f64) as f32)
    }

    /// Makes this epoch the best if it validates well enough, and returns its validation loss and accuracy.
    fn validate_epoch(&mut self, epoch: usize) -> Result<(Option<f32>, Option<f32>)> {
        let validation = self.validator.validate(&self.state.network);
        if validation.loss.is_some_and(|loss| !loss.is_finite()) {
            return Err(TrainError::Diverged { epoch });
        }
        let accuracy = validation.compute_accuracy();
        let min_accuracy = self.state.record.best_accuracy - self.compute_tolerance();
        if accuracy.is_none_or(|accuracy| accuracy >= min_accuracy.max(self.base_accuracy)) {
            let record = &mut self.state.record;
            self.state.best_network = None;
            record.best_accuracy = record.best_accuracy.max(accuracy.unwrap_or(0.0));
            record.calibrations = validation.calibrations;
            record.history.best_epoch = epoch;
            record.history.validation = validation.metrics;
        }
        Ok((validation.loss, accuracy))
    }

    /// How far below the best accuracy a later epoch may be and still be kept. Under a decaying rate, later epochs are
    /// usually better, so a difference within one standard error is treated as noise.
    fn compute_tolerance(&self) -> f32 {
        let accuracy = self.state.record.best_accuracy;
        let row_count = self.dataset.validation.tokens.len() as f32;
        match self.dataset.recipe.training.schedule {
            Schedule::Constant => 0.0,
            Schedule::Linear => {
                ((accuracy * (1.0 - accuracy) * row_count + 1.0).sqrt() / row_count.max(1.0)).min(1.0)
            }
        }
    }
}

fn has_finite_weights(network: &Network) -> bool {
    // A fold without short-circuiting vectorizes.
    let is_finite =
        |values: &[f32]| values.iter().fold(true, |is_finite, value| is_finite & value.is_finite());
    network.parameters().iter().all(|parameter| parameter.values().par_chunks(1 << 16).all(is_finite))
}
