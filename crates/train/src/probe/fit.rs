//! Fits the members, on folds and on all rows, and stacks them.

use rayon::prelude::*;
use reelsense_core::tokenizer::{TokenBatch, Tokenizer, TokenizerConfig, Vocabulary};
use reelsense_nn::Task;
use reelsense_nn::layers::{NgramHasher, Ngrams};
use reelsense_nn::linear::pad_row_width;

use super::features::{
    compute_character_features, compute_ngram_features, compute_vector_features, list_distinct_buckets,
};
use super::general_vectors::GENERAL_VECTORS;
use super::matrix::{DenseMatrix, FeatureMatrix};
use super::members::{LEADING_WORD_COUNT, Member, MemberKind};
use super::problem::Problem;
use super::projection::{Projection, compute_rank};
use super::selection::select_members;
use super::sentiment;
use super::solver::{LinearModel, fit_linear_model};
use super::stacking::Stack;
use super::vocabulary::build_vocabulary;
use crate::data_split::{DataSplit, Subset};
use crate::error::{Result, TrainError};
use crate::folds::assign_folds;
use crate::options::TrainingOptions;
use crate::progress::{Event, Observer, emit_event};
use crate::recipe::ProbeSettings;
use crate::thresholds::fit_thresholds;

const NGRAM_ORDER: usize = 2;
const FOLD_COUNT: usize = 5;
/// No more folds are fitted once this many rows have been held out. Thresholds need more, because labels can be rare.
const HELD_OUT_ROW_COUNT: usize = 1500;
const MULTI_LABEL_HELD_OUT_ROW_COUNT: usize = 15_000;
/// With more classes, the optional members cannot pay for their size and time.
const MAX_OPTIONAL_MEMBER_CLASS_COUNT: usize = 32;
/// The most weights of a member with sparse features while it is fitted, and the most n-gram weights in the model.
const MAX_SPARSE_WEIGHT_COUNT: usize = 1 << 24;
const MAX_NGRAM_WEIGHT_COUNT: usize = 2_000_000;
/// The most buckets of the n-gram table, and the most elements.
const MAX_NGRAM_BITS: u32 = 22;
const MAX_NGRAM_TABLE_SIZE: usize = 1 << 24;
/// From this many rows, the features that occur in only one are dropped.
const PRUNING_ROW_COUNT: usize = 10_000;

pub(crate) struct FittedProbe {
    pub(super) tokenizer: Tokenizer,
    /// For each token id, its ids in the general vectors. Empty if they are not used.
    pub(super) general_ids: TokenBatch,
    pub(super) ngrams: Ngrams,
    pub(super) members: Vec<Member>,
    /// Added to the members' logits.
    pub(super) biases: Vec<f32>,
    pub(super) projection: Projection,
    pub(super) thresholds: Option<Vec<f32>>,
    /// The mean out-of-fold loss.
    pub loss: f32,
}

impl FittedProbe {
    pub(super) fn has_member(&self, kind: MemberKind) -> bool {
        self.members.iter().any(|member| member.kind == kind)
    }
}

/// The rows, as indices into the problem, that one fit learns from and that it predicts.
struct Fold {
    training_rows: Vec<usize>,
    held_out_rows: Vec<usize>,
}

pub(crate) fn fit_probe(
    options: &TrainingOptions,
    split: &DataSplit,
    settings: &ProbeSettings,
    observer: &mut Observer,
) -> Result<FittedProbe> {
    let DataSplit { recipe, training, .. } = split;
    let task = recipe.heads.first().map_or(Task::SingleLabel, |head| head.task);
    let problem = Problem::new(&training.examples, &training.rows, task, recipe.training.balance);
    let column_count = problem.column_count;
    let rank = compute_rank(column_count);
    let texts: Vec<&str> = training.texts().collect();
    let config =
        TokenizerConfig { subwords: true, max_corrected_tokens: None, ..recipe.text.to_tokenizer_config() };
    let has_vectors = settings.vectors;
    let has_optional_members = column_count <= MAX_OPTIONAL_MEMBER_CLASS_COUNT;
    let has_sentiment = has_optional_members && settings.sentiment;
    let empty = Vocabulary::default();
    let base = if has_sentiment { sentiment::get_vocabulary() } else { &empty };
    let vocabulary =
        build_vocabulary(base, &texts, &config, recipe.text.to_vocabulary_limits(), rank, has_vectors);
    let general_ids =
        if has_vectors { GENERAL_VECTORS.map_vocabulary(&vocabulary) } else { TokenBatch::default() };
    let tokenizer = Tokenizer::new(config, vocabulary);
    let tokens = tokenizer.encode_batch(&texts);
    if tokens.ids().is_empty() {
        return Err(TrainError::no_words(training.examples.name));
    }
    let distinct_ids =
        list_distinct_buckets(&tokens, NgramHasher::for_token_ids(tokenizer.vocabulary().id_count()));
    let ngrams = create_ngram_layer(tokens.ids().len(), rank);
    let min_row_count = if texts.len() < PRUNING_ROW_COUNT { 1 } else { 2 };
    let compute_features = |kind| match kind {
        MemberKind::Characters => {
            let mut matrix = compute_character_features(&distinct_ids, tokenizer.vocabulary());
            matrix.prune_features(min_row_count, MAX_SPARSE_WEIGHT_COUNT / pad_row_width(column_count));
            FeatureMatrix::Sparse(matrix)
        }
        MemberKind::Ngrams => {
            let mut matrix = compute_ngram_features(&tokens, &ngrams);
            matrix.prune_features(min_row_count, MAX_NGRAM_WEIGHT_COUNT / rank);
            FeatureMatrix::Sparse(matrix)
        }
        MemberKind::Vectors => {
            FeatureMatrix::Dense(compute_vector_features(&distinct_ids, &general_ids, None))
        }
        MemberKind::LeadingWords => FeatureMatrix::Dense(compute_vector_features(
            &distinct_ids,
            &general_ids,
            Some(LEADING_WORD_COUNT),
        )),
        MemberKind::Sentiment => {
            let probabilities = sentiment::compute_probabilities(&tokens, options.precision.resolve());
            let scales = vec![1.0; probabilities.len() / texts.len()];
            FeatureMatrix::Dense(DenseMatrix::new(probabilities, &scales))
        }
    };

    let mut kinds = vec![MemberKind::Characters, MemberKind::Ngrams];
    kinds.extend(has_vectors.then_some(MemberKind::Vectors));
    kinds.extend(has_sentiment.then_some(MemberKind::Sentiment));
    kinds.extend((has_optional_members && has_vectors).then_some(MemberKind::LeadingWords));
    let folds = create_folds(training, &problem, options.seed);
    let mut members = Vec::new();
    for &kind in &kinds {
        emit_event(observer, Event::Probe(members.len() as f32 / kinds.len() as f32))?;
        let features = compute_features(kind);
        let (model, held_out_logits) = fit_member(&problem, &features, &folds, kind.get_cost(), options.seed);
        members.push(Member { kind, features, model, held_out_logits });
    }

    let held_out_rows: Vec<usize> = folds.iter().flat_map(|fold| &fold.held_out_rows).copied().collect();
    let (mut members, Stack { factors, logits, loss }) = select_members(&problem, &held_out_rows, members);
    for (Member { model, .. }, factor) in members.iter_mut().zip(&factors[1..]) {
        model.weights.iter_mut().chain(&mut model.biases).for_each(|weight| *weight *= factor);
    }
    let targets: Vec<f32> = held_out_rows.iter().flat_map(|&row| problem.get_targets(row)).copied().collect();
    Ok(FittedProbe {
        tokenizer,
        general_ids,
        ngrams,
        members,
        biases: problem.frequency_logits.iter().map(|logit| factors[0] * logit).collect(),
        projection: Projection::new(column_count, &logits, options.seed),
        thresholds: problem.is_multi_label.then(|| fit_thresholds(&logits, &targets, column_count)),
        loss: (loss / held_out_rows.len().max(1) as f64) as f32,
    })
}

/// The settings other than `order` and `bits` apply only if the model is fine-tuned later.
fn create_ngram_layer(token_count: usize, rank: usize) -> Ngrams {
    // With this many buckets, few unseen n-grams collide with seen ones.
    let bucket_count = (32 * NGRAM_ORDER * token_count).clamp(1 << 12, MAX_NGRAM_TABLE_SIZE / rank);
    Ngrams {
        order: NGRAM_ORDER,
        bits: bucket_count.ilog2().min(MAX_NGRAM_BITS),
        units: None,
        min_texts: 1,
        dropout: 0.5,
        rarity: 1.0,
        rate: 400.0,
    }
}

fn create_folds(training: &Subset, problem: &Problem, seed: u64) -> Vec<Fold> {
    let max_row_count =
        if problem.is_multi_label { MULTI_LABEL_HELD_OUT_ROW_COUNT } else { HELD_OUT_ROW_COUNT };
    let get_stratum = |row: usize| training.examples.get_stratum(training.rows[row]);
    let mut folds: Vec<Fold> = Vec::new();
    for fold_rows in assign_folds(&training.examples, FOLD_COUNT, seed) {
        let is_in_fold = |&row: &usize| fold_rows.binary_search(&training.rows[row]).is_ok();
        let (mut held_out_rows, training_rows): (Vec<_>, Vec<_>) =
            (0..problem.row_count()).partition(is_in_fold);
        // A row whose class the fit never saw says nothing about the members.
        let mut is_seen = vec![false; training.examples.columns[0].labels.len() + 1];
        training_rows.iter().for_each(|&row| is_seen[get_stratum(row)] = true);
        held_out_rows.retain(|&row| is_seen[get_stratum(row)]);
        if !held_out_rows.is_empty()
            && folds.iter().map(|fold| fold.held_out_rows.len()).sum::<usize>() < max_row_count
        {
            folds.push(Fold { training_rows, held_out_rows });
        }
    }
    folds
}

/// The model of all rows, and the logits, `[row][column]`, of each fold's held-out rows in turn.
fn fit_member(
    problem: &Problem,
    features: &FeatureMatrix,
    folds: &[Fold],
    cost: f32,
    seed: u64,
) -> (LinearModel, Vec<f32>) {
    let predict_fold = |fold: &Fold| {
        let model = fit_linear_model(problem, features, &fold.training_rows, cost, seed);
        let mut row_logits = model.biases.clone();
        let mut logits = Vec::new();
        for &row in &fold.held_out_rows {
            model.compute_logits(features, row, &mut row_logits);
            logits.extend(&row_logits[..problem.column_count]);
        }
        logits
    };
    let all_rows: Vec<usize> = (0..problem.row_count()).collect();
    rayon::join(
        || fit_linear_model(problem, features, &all_rows, cost, seed),
        || folds.par_iter().flat_map_iter(predict_fold).collect(),
    )
}
