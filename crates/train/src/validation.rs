//! Calibrates and measures a network on held-out samples.

use rayon::prelude::*;
use reelsense_core::metrics::wilson_interval;
use reelsense_core::{Calibration, HeadConfig, Task};
use reelsense_nn::{HeadLogits, Network, Precision, Target, WeightedTarget, Workspace, argmax};

use crate::calibration::fit_calibration;
use crate::dataset::PreparedDataset;
use crate::progress::{ClassRecall, HeadValidation};
use crate::samples::SampleSet;

/// A target distribution has none of a class label's sampling noise, so calibration counts it as this many rows.
const SOFT_TARGET_ROW_COUNT: f32 = 1000.0;
/// The number of training samples that calibrate a head with soft targets and no validation rows.
const FALLBACK_SAMPLE_COUNT: usize = 2000;

/// The result for one set of weights.
pub(crate) struct Validation {
    /// One for each head.
    pub calibrations: Vec<Calibration>,
    /// One for each head that has validation rows.
    pub metrics: Vec<HeadValidation>,
    /// The mean over those heads, if there are any.
    pub loss: Option<f32>,
}

impl Validation {
    pub fn compute_accuracy(&self) -> Option<f32> {
        let sum = self.metrics.iter().map(|head| head.accuracy).reduce(|sum, accuracy| sum + accuracy)?;
        Some(sum / self.metrics.len() as f32)
    }
}

/// One sample's logits, `[row][output][class]`, and target for one head.
struct ScoredSample<'a> {
    index: usize,
    logits: &'a [f32],
    target: WeightedTarget<'a>,
}

pub(crate) struct Validator<'a> {
    dataset: &'a PreparedDataset<'a>,
    precision: Precision,
    /// One for each thread.
    workspaces: Vec<Workspace>,
}

impl<'a> Validator<'a> {
    pub fn new(
        dataset: &'a PreparedDataset,
        network: &Network,
        precision: Precision,
        thread_count: usize,
    ) -> Self {
        Self { dataset, precision, workspaces: (0..thread_count).map(|_| Workspace::new(network)).collect() }
    }

    pub fn validate(&mut self, network: &Network) -> Validation {
        let dataset = self.dataset;
        let logits = self.predict(network, &dataset.validation, 1);
        let mut validation = Validation { calibrations: Vec::new(), metrics: Vec::new(), loss: None };
        let mut loss_sum = 0.0;
        for (head_index, head) in dataset.heads.iter().enumerate() {
            let samples = collect_samples(&dataset.validation, 1, &logits, head_index);
            let calibration = self.calibrate_head(network, head_index, &samples);
            if !samples.is_empty() {
                let weight_sum: f32 = samples.iter().map(|sample| sample.target.weight).sum();
                loss_sum += compute_loss(head, &calibration, &samples) / weight_sum;
                let head = HeadConfig { calibration: calibration.clone(), ..head.clone() };
                validation.metrics.push(measure_head(&head, &samples, &dataset.is_declined));
                validation.loss = Some(loss_sum / validation.metrics.len() as f32);
            }
            validation.calibrations.push(calibration);
        }
        validation
    }

    fn calibrate_head(
        &mut self,
        network: &Network,
        head_index: usize,
        samples: &[ScoredSample],
    ) -> Calibration {
        let dataset = self.dataset;
        let head = &dataset.heads[head_index];
        let fit = |samples: &[ScoredSample]| {
            let is_soft =
                samples.iter().all(|sample| matches!(sample.target.target, Target::Distribution(_)));
            let loss_scale = if is_soft { SOFT_TARGET_ROW_COUNT } else { 1.0 };
            fit_calibration(&head.calibration, |calibration| {
                loss_scale * compute_loss(head, calibration, samples)
            })
        };
        // Each output is trained toward a soft target alone, so their sum needs calibration to reproduce it.
        let needs_calibration = dataset.has_soft_targets[head_index] && head.outputs.len() > 1;
        if samples.is_empty() && needs_calibration {
            let stride = dataset.training.samples.len().div_ceil(FALLBACK_SAMPLE_COUNT);
            let logits = self.predict(network, &dataset.training, stride);
            fit(&collect_samples(&dataset.training, stride, &logits, head_index))
        } else if !samples.is_empty() && (needs_calibration || dataset.recipe.training.calibrate) {
            fit(samples)
        } else {
            head.calibration.clone()
        }
    }

    /// For each thread's shard of every `stride`th sample: its size, and the logits of each head.
    fn predict(
        &mut self,
        network: &Network,
        set: &SampleSet,
        stride: usize,
    ) -> Vec<(usize, Vec<HeadLogits>)> {
        let texts: Vec<&[u32]> =
            set.samples.iter().step_by(stride).map(|sample| set.get_tokens(sample)).collect();
        let heads: Vec<usize> = (0..self.dataset.heads.len()).collect();
        let shard_size = texts.len().div_ceil(self.workspaces.len()).max(1);
        let precision = self.precision;
        let shards = self.workspaces.par_iter_mut().zip(texts.par_chunks(shard_size));
        shards
            .map(|(workspace, texts)| (texts.len(), workspace.predict(network, precision, &heads, texts)))
            .collect()
    }
}

/// The samples that have a target for the head.
fn collect_samples<'a>(
    set: &'a SampleSet,
    stride: usize,
    shards: &'a [(usize, Vec<HeadLogits>)],
    head_index: usize,
) -> Vec<ScoredSample<'a>> {
    let logits =
        shards.iter().flat_map(|(size, heads)| (0..*size).map(|text| heads[head_index].get_text(text)));
    let samples = set.samples.iter().enumerate().step_by(stride).zip(logits);
    samples
        .filter_map(|((index, sample), logits)| {
            Some(ScoredSample { index, logits, target: set.get_target(sample, head_index)? })
        })
        .collect()
}

/// The weighted sum of the samples' negative log-likelihoods.
fn compute_loss(head: &HeadConfig, calibration: &Calibration, samples: &[ScoredSample]) -> f32 {
    // The ordinal loss has a distance term, which is no likelihood.
    let task = if head.task == Task::Ordinal { Task::SingleLabel } else { head.task };
    let class_count = head.class_count();
    let mut combined = Vec::new();
    let compute_sample_loss = |ScoredSample { logits, target, .. }: &ScoredSample| {
        combined.resize(logits.len() / head.outputs.len(), 0.0);
        for (combined, logits) in
            combined.chunks_exact_mut(class_count).zip(logits.chunks_exact(head.logit_count()))
        {
            calibration.combine_logits(logits, combined);
        }
        f64::from(target.weight * task.compute_loss(&combined, class_count, target.target))
    };
    samples.iter().map(compute_sample_loss).sum::<f64>() as f32
}

fn measure_head(head: &HeadConfig, samples: &[ScoredSample], is_declined: &[bool]) -> HeadValidation {
    let has_one_label = matches!(head.task, Task::SingleLabel | Task::Ordinal);
    let labels = head.labels.iter().filter(|_| has_one_label);
    let mut classes: Vec<ClassRecall> =
        labels.map(|label| ClassRecall { label: label.clone(), count: 0, correct: 0 }).collect();
    let mut match_weight = 0.0;
    let mut total_weight = 0.0;
    for sample in samples {
        let expected = list_expected(head, sample.target.target);
        let mut predicted = list_decisions(head, &head.compute_probabilities(sample.logits));
        let predicted_count = predicted.len();
        predicted.retain(|decision| !is_declined[sample.index] && expected.binary_search(decision).is_ok());
        // This is F1, which equals accuracy where each sample has one label.
        match_weight += f64::from(sample.target.weight) * 2.0 * predicted.len() as f64;
        total_weight += f64::from(sample.target.weight) * (predicted_count + expected.len()) as f64;
        if let Some(class) = expected.first().and_then(|&class| classes.get_mut(class)) {
            class.count += 1;
            class.correct += predicted.len();
        }
    }
    let accuracy = if total_weight > 0.0 { match_weight / total_weight } else { 1.0 };
    let rows = samples.len();
    let accuracy_interval =
        has_one_label.then(|| wilson_interval((accuracy * rows as f64).round() as usize, rows));
    HeadValidation { head: head.name.clone(), rows, accuracy: accuracy as f32, accuracy_interval, classes }
}

/// The ascending indices into `probabilities`, `[row][class]`, of the chosen classes. The outside tag is no choice.
fn list_decisions(head: &HeadConfig, probabilities: &[f32]) -> Vec<usize> {
    match head.task {
        Task::SingleLabel | Task::Ordinal => vec![argmax(probabilities)],
        Task::MultiLabel => (0..probabilities.len())
            .filter(|&class| probabilities[class] >= head.get_threshold(class))
            .collect(),
        Task::TokenTags => index_tags(head, probabilities.chunks_exact(head.class_count()).map(argmax)),
    }
}

/// The same indices for a target.
fn list_expected(head: &HeadConfig, target: Target) -> Vec<usize> {
    match target {
        Target::Class(class) => vec![class],
        Target::Classes(classes) => (0..head.class_count()).filter(|class| classes.contains(class)).collect(),
        Target::Distribution(probabilities) => list_decisions(head, probabilities),
        Target::Tags(tags) => index_tags(head, tags.iter().map(|tag| tag.map_or(0, usize::from))),
    }
}

fn index_tags(head: &HeadConfig, tags: impl Iterator<Item = usize>) -> Vec<usize> {
    tags.enumerate()
        .filter(|&(_, tag)| tag != 0)
        .map(|(token, tag)| token * head.class_count() + tag)
        .collect()
}
