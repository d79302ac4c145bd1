//! Naive Bayes weighting of n-grams, after Wang and Manning (2012).
//!
//! Scaling a feature by its log-count ratio `r` and running SGD equals leaving the feature alone and running SGD at
//! `r` squared times the rate. So the ratios set the rates, and the model need not store them. Likewise, adding the
//! squared inverse document frequency equals adding TF-IDF features.

use reelsense_nn::layers::{NgramHasher, Ngrams};
use reelsense_nn::{AlignedBuffer, LayerSpec, Optimizer, Target, prefer_huge_pages};

use crate::dataset::PreparedDataset;

/// Added to each count.
const SMOOTHING: f32 = 1.0;
/// The maximum number of counts, over buckets and classes, for a table whose columns are not classes.
const MAX_COUNT_TABLE_SIZE: usize = 1 << 26;

/// Sets the per-weight rates of each `ngrams` layer, from the targets of the first head that it feeds.
pub(crate) fn set_ngram_rates(optimizer: &mut Optimizer, dataset: &PreparedDataset) {
    let architecture = dataset.network.architecture();
    for (node_index, (node, shapes)) in architecture.nodes.iter().zip(dataset.network.shapes()).enumerate() {
        let feeds_head = |&head_index: &usize| architecture.find_required_nodes(&[head_index])[node_index];
        if let Some(LayerSpec::Ngrams(layer)) = node.layers.first()
            && let Some(head_index) = (0..architecture.heads.len()).find(feeds_head)
        {
            let table = &shapes.layers[0].parameters[0];
            optimizer
                .set_element_rates(&table.name, compute_rates(layer, dataset, head_index, table.shape[1]));
        }
    }
}

/// The log-count ratio of a feature that `total_count` texts have, `class_count` of them in a class with the share
/// `prior` of all features. Smoothing in proportion to the priors gives an uninformative feature a log-ratio of zero.
pub(crate) fn compute_log_ratio(class_count: f32, total_count: f32, prior: f32, smoothing: f32) -> f32 {
    let inside = class_count / prior + 2.0 * smoothing;
    let outside = (total_count - class_count).max(0.0) / (1.0 - prior) + 2.0 * smoothing;
    (inside / outside).ln()
}

/// A rate for each weight, `[bucket][column]`, from the log-count ratio of each class against the rest.
fn compute_rates(
    layer: &Ngrams,
    dataset: &PreparedDataset,
    head_index: usize,
    column_count: usize,
) -> Vec<f32> {
    let (counts, class_totals) = count_ngrams(layer, dataset, head_index);
    let class_count = class_totals.len();
    let total: f64 = class_totals.iter().sum();
    let priors: Vec<f32> =
        class_totals.iter().map(|class_total| ((class_total + 1.0) / (total + 2.0)) as f32).collect();
    let text_count = dataset.training.tokens.len() as f32;
    let mut rates = vec![0.0; column_count << layer.bits];
    prefer_huge_pages(&rates);
    for (rates, counts) in rates.chunks_exact_mut(column_count).zip(counts.chunks_exact(class_count)) {
        let bucket_count: f32 = counts.iter().sum();
        if bucket_count == 0.0 || bucket_count + 0.5 < layer.min_texts as f32 {
            continue;
        }
        let rarity = (text_count / bucket_count).ln().clamp(0.0, text_count.ln()) / text_count.ln().max(1.0);
        let class_rates = counts.iter().zip(&priors).map(|(&count, &prior)| {
            compute_log_ratio(count, bucket_count, prior, SMOOTHING).powi(2) + layer.rarity * rarity * rarity
        });
        if layer.units.is_some() {
            // These columns are features, which belong to no class.
            rates.fill(class_rates.fold(0.0, f32::max));
        } else {
            rates.iter_mut().zip(class_rates).for_each(|(rate, class_rate)| *rate = class_rate);
        }
    }
    rates
}

/// The weighted number of texts, `[bucket][class]`, and each class's total over the buckets. Class indices are taken
/// modulo the number of totals.
fn count_ngrams(layer: &Ngrams, dataset: &PreparedDataset, head_index: usize) -> (AlignedBuffer, Vec<f64>) {
    let mut class_count = dataset.heads[head_index].class_count();
    if layer.units.is_some() {
        // Such a table uses only the largest ratio, so classes can share counts and memory need not grow with them.
        class_count = class_count.min((MAX_COUNT_TABLE_SIZE >> layer.bits).max(2));
    }
    let mut counts = AlignedBuffer::zeros(class_count << layer.bits);
    let mut class_totals = vec![0.0; class_count];
    let mut hasher = NgramHasher::new(layer.order, layer.bits);
    let mut buckets = Vec::new();
    for sample in &dataset.training.samples {
        let Some(target) = dataset.training.get_target(sample, head_index) else { continue };
        buckets.clear();
        hasher.append_distinct_buckets(dataset.training.get_tokens(sample), &mut buckets);
        let counts: &mut [f32] = &mut counts;
        let mut add_class = |class: usize, probability: f32| {
            let class = class % class_count;
            let weight = probability * sample.row_share * dataset.unbalanced_weights[sample.row];
            buckets.iter().for_each(|&bucket| counts[bucket as usize * class_count + class] += weight);
            class_totals[class] += f64::from(weight) * buckets.len() as f64;
        };
        match target.target {
            Target::Class(class) => add_class(class, 1.0),
            Target::Classes(classes) => {
                classes.iter().for_each(|&class| add_class(class, 1.0 / classes.len() as f32))
            }
            Target::Distribution(probabilities) => {
                probabilities
                    .iter()
                    .enumerate()
                    .for_each(|(class, &probability)| add_class(class, probability));
            }
            Target::Tags(_) => {}
        }
    }
    (counts, class_totals)
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::sync::Arc;

    use reelsense_core::Model;
    use reelsense_core::targets::{self, TargetColumn};

    use super::*;
    use crate::data_split::DataSplit;
    use crate::examples::Examples;
    use crate::fine_tuning::create_fine_tuning_recipe;
    use crate::options::TrainingOptions;

    #[test]
    fn counts_for_a_thousand_classes_on_the_built_in_encoder_fit_in_256_megabytes() {
        let model = Model::from_shared_bytes(Arc::new(reelsense_sentiment_data::MODEL)).unwrap();
        let texts: Vec<String> = (0..2000).map(|row| format!("order {row}")).collect();
        let columns = [TargetColumn {
            labels: (0..1000).map(|class| format!("class{class}")).collect(),
            targets: (0..2000).map(|row| targets::Target::Class(row % 1000)).collect(),
        }];
        let examples = Examples {
            name: "",
            texts: &texts,
            columns: &columns,
            groups: None,
            ratings: None,
            weights: None,
        };
        let recipe = create_fine_tuning_recipe();
        let options = TrainingOptions { from: Some(&model), ..TrainingOptions::new(&recipe) };
        let split = DataSplit::new(&options, examples, &mut |_| ControlFlow::Continue(())).unwrap();
        let dataset = PreparedDataset::new(&options, &split).unwrap();
        let mut layers = dataset.network.architecture().nodes.iter().flat_map(|node| &node.layers);
        let Some(LayerSpec::Ngrams(layer)) = layers.find(|layer| matches!(layer, LayerSpec::Ngrams(_)))
        else {
            panic!("the built-in encoder has no `ngrams` layer");
        };
        let (counts, class_totals) = count_ngrams(layer, &dataset, 0);
        assert!(size_of_val(&counts[..]) <= 256 << 20, "{} counts", counts.len());
        // Each text has two tokens and one pair, and no class is left out of the shared counts.
        let expected_total = 3.0 * dataset.training.tokens.len() as f64;
        assert!(class_totals.iter().sum::<f64>() >= 0.99 * expected_total, "{class_totals:?}");
    }
}
