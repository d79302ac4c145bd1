//! Builds a network from the fitted members and any trained branches.

use rayon::prelude::*;
use reelsense_core::tokenizer::{Tokenizer, Vocabulary};
use reelsense_core::{Calibration, HeadConfig, build_architecture};
use reelsense_nn::layers::{Activation, Dense, Ngrams, WordBag};
use reelsense_nn::linear::{add_matrix_vector_product, gather_rows, pad_row_width};
use reelsense_nn::{ArchitectureError, LayerSpec, Network, Node};

use super::characters::visit_character_ngrams;
use super::fit::FittedProbe;
use super::general_vectors::GENERAL_VECTORS;
use super::matrix::{DenseMatrix, FeatureMatrix, SparseMatrix};
use super::members::{LEADING_WORD_COUNT, Member, MemberKind};
use super::sentiment::{self, SENTIMENT_MODEL};
use super::solver::LinearModel;

const WORDS_NODE: &str = "probe-words";
const LEADING_WORDS_NODE: &str = "probe-leading-words";
const NGRAMS_NODE: &str = "probe-ngrams";
pub(crate) const SCORES_NODE: &str = "probe";
/// Words in one parallel task.
const TASK_WORD_COUNT: usize = 2048;

/// Branches that were trained with a vocabulary of their own.
pub(crate) struct TrainedBranches<'a> {
    pub network: &'a Network,
    pub vocabulary: &'a Vocabulary,
    pub calibration: &'a Calibration,
    /// Their share of the ensemble's logits.
    pub share: f32,
}

/// The probe and `branches` as one network, and `head` with its outputs, calibration and thresholds.
pub(crate) fn assemble_model(
    probe: FittedProbe,
    branches: Option<TrainedBranches>,
    mut head: HeadConfig,
) -> Result<(Tokenizer, Network, HeadConfig), ArchitectureError> {
    let has_sentiment = probe.has_member(MemberKind::Sentiment);
    let (mut nodes, outputs) = create_nodes(&probe, has_sentiment);
    head.calibration.weights =
        vec![1.0 - branches.as_ref().map_or(0.0, |branches| branches.share); outputs.len()];
    head.outputs = outputs;
    head.thresholds.clone_from(&probe.thresholds);
    if let Some(TrainedBranches { network, calibration, share, .. }) = &branches {
        nodes.extend_from_slice(&network.architecture().nodes);
        head.outputs.extend_from_slice(&network.architecture().heads[0].outputs);
        head.calibration.weights.extend(calibration.weights.iter().map(|weight| share * weight));
    }
    let mut network = Network::new(build_architecture(nodes, std::slice::from_ref(&head), &probe.tokenizer))?;
    write_probe_weights(&mut network, &probe);
    let vocabulary = probe.tokenizer.vocabulary();
    if has_sentiment {
        let source_ids: Vec<_> =
            (0..vocabulary.id_count() as u32).map(|id| Some(sentiment::convert_token_id(id))).collect();
        copy_parameters(&mut network, SENTIMENT_MODEL.network(), sentiment::NODE_PREFIX, &source_ids);
    }
    if let Some(branches) = branches {
        // A word that the branches lack gets a zero vector, as under word dropout, which the file need not store.
        let word_ids = vocabulary.words().map(|word| branches.vocabulary.get_id(word.as_bytes()));
        copy_parameters(
            &mut network,
            branches.network,
            "",
            &std::iter::once(None).chain(word_ids).collect::<Vec<_>>(),
        );
    }
    Ok((probe.tokenizer, network, head))
}

/// The nodes, and the names of those that score the classes.
fn create_nodes(probe: &FittedProbe, has_sentiment: bool) -> (Vec<Node>, Vec<String>) {
    let rank = probe.projection.rank;
    let (mut nodes, sentiment_outputs) =
        if has_sentiment { sentiment::create_encoder_nodes() } else { Default::default() };
    let mut inputs = vec![WORDS_NODE.to_owned()];
    let mut outputs = vec![SCORES_NODE.to_owned()];
    let units = (!probe.projection.is_identity()).then_some(rank);
    if units.is_some() { &mut inputs } else { &mut outputs }.push(NGRAMS_NODE.into());
    let has_leading_words = probe.has_member(MemberKind::LeadingWords);
    inputs.extend(has_leading_words.then(|| LEADING_WORDS_NODE.into()));
    inputs.extend(sentiment_outputs);
    let mut add_node =
        |name: &str, inputs, layer| nodes.push(Node { name: name.into(), inputs, layers: vec![layer] });
    let create_word_bag = |max_words| LayerSpec::WordBag(WordBag { dim: rank, max_words, rate: 1.0 });
    add_node(WORDS_NODE, Vec::new(), create_word_bag(None));
    if has_leading_words {
        add_node(LEADING_WORDS_NODE, Vec::new(), create_word_bag(Some(LEADING_WORD_COUNT)));
    }
    add_node(NGRAMS_NODE, Vec::new(), LayerSpec::Ngrams(Ngrams { units, ..probe.ngrams }));
    add_node(
        SCORES_NODE,
        inputs,
        LayerSpec::Dense(Dense { units: None, activation: Activation::None, rate: 1.0 }),
    );
    (nodes, outputs)
}

fn get_values<'a>(network: &'a mut Network, node: &str, role: &str) -> &'a mut [f32] {
    network.find_parameter_mut(&format!("{node}.0.{role}")).expect("declared by `create_nodes`").values_mut()
}

fn write_probe_weights(network: &mut Network, probe: &FittedProbe) {
    let projection = &probe.projection;
    let column_count = projection.column_count;
    let mut biases = probe.biases.clone();
    let mut sentiment_weights = Vec::new();
    for Member { kind, features, model, .. } in &probe.members {
        biases.iter_mut().zip(&model.biases).for_each(|(sum, bias)| *sum += bias);
        match (kind, features) {
            (MemberKind::Ngrams, FeatureMatrix::Sparse(matrix)) => {
                let table = get_values(network, NGRAMS_NODE, "weights");
                for (&bucket, &feature) in &matrix.feature_indices {
                    let row = &mut table[bucket as usize * projection.rank..][..projection.rank];
                    projection.add_projected(&model.weights[feature as usize * model.biases.len()..], row);
                }
            }
            (_, FeatureMatrix::Sparse(matrix)) => {
                add_character_weights(get_values(network, WORDS_NODE, "vectors"), probe, matrix, model)
            }
            (MemberKind::Vectors | MemberKind::LeadingWords, FeatureMatrix::Dense(matrix)) => {
                let node = if *kind == MemberKind::Vectors { WORDS_NODE } else { LEADING_WORDS_NODE };
                let weights = projection.project_rows(&undo_standardization(matrix, model, &mut biases));
                add_vector_weights(get_values(network, node, "vectors"), probe, &weights);
            }
            (_, FeatureMatrix::Dense(matrix)) => {
                sentiment_weights = undo_standardization(matrix, model, &mut biases)
            }
        }
    }
    let sentiment_width = sentiment_weights.len() / column_count;
    let table_count =
        1 + usize::from(!projection.is_identity()) + usize::from(probe.has_member(MemberKind::LeadingWords));
    let mut weights = Vec::new();
    for column in 0..column_count {
        weights.extend((0..table_count).flat_map(|_| projection.get_inverse_row(column)));
        weights.extend(&sentiment_weights[column * sentiment_width..][..sentiment_width]);
    }
    for (role, values) in [("weight", weights), ("bias", biases)] {
        // Two classes have one column, which is the second class's.
        let parameter = get_values(network, SCORES_NODE, role);
        let start = parameter.len() - values.len();
        parameter[start..].copy_from_slice(&values);
    }
}

/// The weights, `[column][feature]`, on the features before standardization. Their means' effect is added to `biases`.
fn undo_standardization(matrix: &DenseMatrix, model: &LinearModel, biases: &mut [f32]) -> Vec<f32> {
    let weights: Vec<f32> = model
        .weights
        .iter()
        .zip(matrix.scales.iter().cycle())
        .map(|(weight, scale)| weight * scale)
        .collect();
    let negated_means: Vec<f32> = matrix.means.iter().map(|mean| -mean).collect();
    add_matrix_vector_product(&weights, &negated_means, biases);
    weights
}

/// Adds to each word's row of `table` the product of `weights`, `[rank][dim]`, and its general vector.
fn add_vector_weights(table: &mut [f32], probe: &FittedProbe, weights: &[f32]) {
    let create_buffer = || vec![0.0; GENERAL_VECTORS.dim()];
    let rows = table.par_chunks_mut(probe.projection.rank).enumerate().with_min_len(TASK_WORD_COUNT);
    rows.for_each_init(create_buffer, |vector, (id, row)| {
        vector.fill(0.0);
        GENERAL_VECTORS.add_vector(probe.general_ids.get(id), 1.0, vector);
        add_matrix_vector_product(weights, vector, row);
    });
}

/// Adds to each word's row of `table` the weights of its character n-grams.
fn add_character_weights(table: &mut [f32], probe: &FittedProbe, matrix: &SparseMatrix, model: &LinearModel) {
    let rank = probe.projection.rank;
    let padded_rank = pad_row_width(rank);
    let mut weights = vec![0.0; matrix.width() * padded_rank];
    let feature_rows = weights.par_chunks_mut(padded_rank).zip(model.weights.par_chunks(model.biases.len()));
    feature_rows.for_each(|(row, logits)| probe.projection.add_projected(logits, &mut row[..rank]));
    let words: Vec<&str> = probe.tokenizer.vocabulary().words().collect();
    let create_buffers = || (Vec::new(), vec![0.0; padded_rank]);
    let rows = table[rank..].par_chunks_mut(rank).zip(words).with_min_len(TASK_WORD_COUNT);
    rows.for_each_init(create_buffers, |(entries, sums), (row, word)| {
        entries.clear();
        visit_character_ngrams(word, |hash| {
            matrix.feature_indices.get(&hash).map(|&feature| entries.push((feature, 1.0))).is_some()
        });
        sums.fill(0.0);
        gather_rows(&weights, entries, sums);
        row.iter_mut().zip(&*sums).for_each(|(weight, sum)| *weight += sum);
    });
}

/// Copies each parameter of `source` to the one whose name has `prefix` before it. In a table with a row for each token,
/// row `id` is the source's row `source_ids[id]`, or zero.
fn copy_parameters(network: &mut Network, source: &Network, prefix: &str, source_ids: &[Option<u32>]) {
    let token_tables = source.list_token_tables();
    for (index, source) in source.parameters().iter().enumerate() {
        let parameter =
            network.find_parameter_mut(&format!("{prefix}{}", source.name)).expect("its node was copied");
        if token_tables.contains(&index) {
            let width = source.width();
            let values = source.values();
            for (row, source_id) in parameter.values_mut().chunks_exact_mut(width).zip(source_ids) {
                source_id.inspect(|&id| row.copy_from_slice(&values[id as usize * width..][..width]));
            }
        } else if let Some(stored) = source.stored() {
            parameter.load(stored.clone()).expect("the shapes are equal");
        } else {
            parameter.values_mut().copy_from_slice(&source.values());
        }
    }
}
