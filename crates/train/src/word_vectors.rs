//! Loads or trains word vectors for a training run, and writes them into an embedding.

use std::path::Path;
use std::sync::Mutex;

use reelsense_core::tokenizer::Vocabulary;

use crate::corpus::convert_to_corpus;
use crate::dataset::PreparedDataset;
use crate::error::{Result, TrainError};
use crate::options::TrainingOptions;
use crate::probe::GENERAL_VECTORS;
use crate::progress::{Event, Observer, emit_event, emit_note};
use crate::vectors::{self, Method, Vectors, VectorsError};

/// The standard deviation of vectors is measured on this many frequent words; rare ones stay near their initial values.
const MEASURED_WORD_COUNT: usize = 10_000;
/// The ridge penalty of an alignment, in words.
const ALIGNMENT_PENALTY: f64 = 10.0;

pub(crate) fn load_or_train_vectors(
    options: &TrainingOptions,
    dataset: &PreparedDataset,
    dim: usize,
    observer: &mut Observer,
) -> Result<Vectors> {
    let vocabulary = dataset.tokenizer.vocabulary();
    if let Some(path) = options.vectors {
        return load_vectors(path, vocabulary, dim, observer);
    }
    let observer_state = Mutex::new((observer, Ok(())));
    let report_progress = |fraction| {
        if let Ok((observer, result @ Ok(()))) = observer_state.lock().as_deref_mut() {
            *result = emit_event(*observer, Event::Vectors(fraction));
        }
    };
    let corpus = convert_to_corpus(&[&dataset.training.tokens, &dataset.unlabelled], vocabulary);
    let settings = dataset.recipe.vectors.to_settings(dim, options.seed);
    let mut initial_vectors = Vectors::new(dim);
    if dataset.recipe.vectors.general
        && settings.method == Method::SkipGram
        && options.unlabelled.is_empty()
        && dim <= GENERAL_VECTORS.dim()
    {
        initial_vectors = GENERAL_VECTORS.select_vectors(vocabulary, dim);
    }
    let trained = vectors::train_from(&corpus, &settings, &initial_vectors, &report_progress);
    observer_state.into_inner().map_or(Err(TrainError::Stopped), |(_, result)| result)?;
    trained.map_err(|error| match error {
        VectorsError::TooLittleText => TrainError::untrainable(dataset.name, error),
        error => error.into(),
    })
}

fn load_vectors(
    path: &Path,
    vocabulary: &Vocabulary,
    dim: usize,
    observer: &mut Observer,
) -> Result<Vectors> {
    let vectors = Vectors::read(path, |word| vocabulary.get_id(word.as_bytes()).is_some())?;
    let name = path.display().to_string();
    if vectors.is_empty() {
        return Err(TrainError::untrainable(&name, "none of these words is in the training text"));
    } else if vectors.dim() != dim {
        let cause =
            format!("these vectors have {} dimensions, but the recipe's embedding has {dim}", vectors.dim());
        return Err(TrainError::untrainable(&name, cause));
    }
    let word_count = vocabulary.word_count();
    let percent = 100.0 * vectors.len() as f64 / word_count as f64;
    let note =
        format!("the vectors cover {} of the vocabulary's {word_count} words ({percent:.1}%)", vectors.len());
    emit_note(observer, note)?;
    Ok(vectors)
}

fn compute_root_mean_square<'a>(rows: impl Iterator<Item = &'a [f32]>) -> f32 {
    let squares = rows.take(MEASURED_WORD_COUNT).flatten().map(|&value| f64::from(value).powi(2));
    let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
    ((sum / count).sqrt() as f32).max(1e-6)
}

/// Copies each word's vector into `table`, `[id][dim]`, scaled to `standard_deviation` if that is given.
pub(crate) fn copy_vectors(
    table: &mut [f32],
    vectors: &Vectors,
    vocabulary: &Vocabulary,
    standard_deviation: Option<f32>,
) {
    let measured = compute_root_mean_square(vocabulary.words().filter_map(|word| vectors.get(word)));
    let scale = standard_deviation.map_or(1.0, |expected| expected / measured);
    for (word, row) in vocabulary.words().zip(table.chunks_exact_mut(vectors.dim()).skip(1)) {
        row.iter_mut()
            .zip(vectors.get(word).unwrap_or_default())
            .for_each(|(element, value)| *element = value * scale);
    }
}

/// Initializes the rows of `table` from id `first_new_id` on, and leaves the pretrained rows before it unchanged.
///
/// The vectors are in another space than those rows. A linear map between the two is fitted on the words that are in
/// both, by ridge regression toward a scaled identity, so that it is defined however few they are.
pub(crate) fn copy_aligned_vectors(
    table: &mut [f32],
    vectors: &Vectors,
    dataset: &PreparedDataset,
    first_new_id: usize,
) {
    let dim = vectors.dim();
    let vocabulary = dataset.tokenizer.vocabulary();
    let mut occurrence_counts = vec![0u32; vocabulary.id_count()];
    for &id in dataset.training.tokens.ids().iter().chain(dataset.unlabelled.ids()) {
        occurrence_counts[id as usize] += 1;
    }
    // A word that hardly occurs still has its random initial vector.
    let trained_words = || {
        let words = vocabulary.words().zip(1..).filter(|&(_, id)| occurrence_counts[id] >= 2);
        words.filter_map(|(word, id): (&str, usize)| Some((id, vectors.get(word)?)))
    };
    let source_scale = compute_root_mean_square(trained_words().map(|(_, vector)| vector));
    let target_scale = compute_root_mean_square(table[..first_new_id * dim].chunks_exact(dim));
    let penalty = ALIGNMENT_PENALTY * f64::from(source_scale).powi(2);
    // The augmented matrix `[XᵀX + λI | XᵀY + λsI]`.
    let mut system = vec![vec![0.0; 2 * dim]; dim];
    for (index, row) in system.iter_mut().enumerate() {
        row[index] = penalty;
        row[dim + index] = penalty * f64::from(target_scale / source_scale);
    }
    for (id, vector) in trained_words().filter(|&(id, _)| id < first_new_id).take(MEASURED_WORD_COUNT) {
        let pair: Vec<f64> = vector.iter().chain(&table[id * dim..][..dim]).copied().map(f64::from).collect();
        system.iter_mut().zip(&pair).for_each(|(row, &factor)| add_scaled(row, factor, &pair));
    }
    reduce_to_identity(&mut system);
    for (id, vector) in trained_words().filter(|&(id, _)| id >= first_new_id) {
        let mut aligned = vec![0.0; dim];
        system
            .iter()
            .zip(vector)
            .for_each(|(row, &factor)| add_scaled(&mut aligned, factor.into(), &row[dim..]));
        table[id * dim..].iter_mut().zip(aligned).for_each(|(element, value)| *element = value as f32);
    }
}

fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Gauss-Jordan elimination. The left block is positive definite, so it needs no pivoting.
fn reduce_to_identity(system: &mut [Vec<f64>]) {
    for index in 0..system.len() {
        let pivot_row: Vec<f64> = system[index].iter().map(|value| value / system[index][index]).collect();
        for row in system.iter_mut() {
            let factor = -row[index];
            add_scaled(row, factor, &pivot_row);
        }
        system[index] = pivot_row;
    }
}
