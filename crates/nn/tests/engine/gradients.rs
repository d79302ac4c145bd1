//! The gradient of every layer and loss against finite differences.

use reelsense_nn::{Architecture, Fusion, Learner, Precision, Target, Task};
use serde_json::{Value, json};

use crate::support::*;

const SHORT_LENGTHS: &[usize] = &[5, 0, 1, 8, 2];

fn check_gradients(architecture: Architecture, lengths: &[usize]) {
    const STEP: f32 = 4e-3;
    let examples = generate_examples(lengths, architecture.heads[0].class_count);
    let mut network = create_random_network(architecture, 0.9);
    let mut learner = Learner::new(&network, 2);
    let loss = compute_gradients(&mut learner, &network, Precision::F32, &examples);
    let gradients = get_all_gradients(&learner, &network);

    network.set_fusion(Fusion::Disabled);
    let mut unfused = Learner::new(&network, 2);
    compute_gradients(&mut unfused, &network, Precision::F32, &examples);
    let error = compute_relative_error(&get_all_gradients(&unfused, &network).concat(), &gradients.concat());
    assert!(error < 1e-4, "the unfused gradient has a relative error of {error}");

    // The most that rounding the loss can add to a slope.
    let noise = 4.0 * f32::EPSILON * loss / STEP;
    for (parameter, gradient) in gradients.into_iter().enumerate() {
        let name = network.parameters()[parameter].name.clone();
        assert!(
            gradient.iter().any(|value| value.abs() > 5.0 * noise),
            "{name} has too small a gradient to test"
        );
        for (index, gradient) in gradient.into_iter().enumerate() {
            let original = network.parameters()[parameter].values()[index];
            let [left, right] = [-STEP, STEP].map(|step| {
                network.parameters_mut()[parameter].values_mut()[index] = original + step;
                (compute_gradients(&mut learner, &network, Precision::F32, &examples) - loss) / step
            });
            network.parameters_mut()[parameter].values_mut()[index] = original;
            // A step may cross a kink of ReLU or pooling, and then only the other side's slope is right.
            let tolerance = noise + 0.005 * gradient.abs();
            let is_between = (left.min(right) - tolerance..=left.max(right) + tolerance).contains(&gradient);
            assert!(is_between, "{name}[{index}] is {gradient}, but the slopes are {left} and {right}");
        }
    }
}

/// Checks an embedding, then `hidden_layers`, then the dense layer that gives the logits.
fn check_layers(hidden_layers: Value, lengths: &[usize]) {
    let mut layers = vec![embedding(4)];
    layers.extend_from_slice(hidden_layers.as_array().unwrap());
    layers.push(layer("dense"));
    let max_length = lengths.iter().max().copied();
    check_gradients(Architecture { max_length, ..build_chain(layers.into()) }, lengths);
}

#[test]
fn embedding_alone() {
    check_layers(json!([layer("global-max-pool")]), SHORT_LENGTHS);
}

#[test]
fn convolution_folded_into_an_embedding() {
    for width in 1..=4 {
        check_layers(json!([conv(5, width, "leaky-relu"), layer("flatten")]), SHORT_LENGTHS);
    }
}

#[test]
fn convolution_with_a_dense_gradient() {
    for width in 1..=4 {
        check_layers(
            json!([conv(5, 3, "none"), conv(5, width, "leaky-relu"), layer("flatten")]),
            SHORT_LENGTHS,
        );
    }
}

#[test]
fn convolution_with_a_sparse_gradient() {
    let pool = layer("global-max-pool");
    // A layer in between prevents the fusion of a convolution with the pooling.
    let identity = json!({"type": "dropout", "share": 0.0});
    for width in [2, 3] {
        check_layers(json!([conv(5, 3, "relu"), conv(5, width, "relu"), pool]), &[40, 0, 1, 37]);
        check_layers(json!([conv(5, 3, "relu"), conv(5, width, "relu"), identity, pool]), &[40, 0, 1, 37]);
    }
}

#[test]
fn maximum_over_edge_rows() {
    let lengths = &[40, 0, 1, 6, 7, 37];
    check_layers(json!([edge_max_pool(3)]), lengths);
    check_layers(json!([conv(5, 3, "relu"), conv(5, 3, "relu"), edge_max_pool(3)]), lengths);
}

#[test]
fn dilated_and_residual_convolutions() {
    for (width, dilation) in [(1, 2), (2, 3), (3, 1), (3, 2), (4, 2), (3, 9)] {
        let dilated = json!({"type": "conv", "filters": 5, "width": width, "dilation": dilation});
        check_layers(json!([dilated, layer("flatten")]), SHORT_LENGTHS);
        let residual = residual_conv(4, width, dilation, "leaky-relu");
        check_layers(json!([residual, layer("flatten")]), SHORT_LENGTHS);
        check_layers(json!([residual, layer("global-max-pool")]), &[40, 0, 1, 37]);
    }
}

#[test]
fn max_pooling_with_a_partial_window() {
    let flatten = layer("flatten");
    // The first two are fused with the embedding, and the last runs alone.
    check_layers(json!([max_pool(3), flatten]), SHORT_LENGTHS);
    check_layers(json!([conv(5, 3, "leaky-relu"), max_pool(3), flatten]), SHORT_LENGTHS);
    check_layers(json!([conv(5, 3, "none"), conv(5, 2, "none"), max_pool(3), flatten]), SHORT_LENGTHS);
}

#[test]
fn average_pooling() {
    check_layers(json!([conv(5, 3, "leaky-relu"), layer("global-average-pool")]), SHORT_LENGTHS);
}

#[test]
fn attention_pooling() {
    for heads in [1, 3] {
        check_layers(
            json!([conv(5, 3, "none"), {"type": "attention-pool", "heads": heads}]),
            &[5, 0, 1, 19, 16],
        );
    }
}

#[test]
fn dense_layers_on_vectors_and_sequences() {
    let dense = |activation| json!({"type": "dense", "units": 6, "activation": activation});
    check_layers(json!([layer("flatten"), dense("leaky-relu"), dense("relu")]), SHORT_LENGTHS);
    check_layers(json!([dense("leaky-relu"), layer("flatten")]), SHORT_LENGTHS);
}

#[test]
fn lstm_with_every_option() {
    for options in 0..8 {
        let [bidirectional, peepholes, sequences] = [1, 2, 4].map(|bit| options & bit != 0);
        let lstm = json!({
            "type": "lstm", "units": 5, "bidirectional": bidirectional, "peepholes": peepholes, "sequences": sequences,
        });
        // The convolution gives the LSTM inputs that are large enough to change its cells.
        let mut layers = vec![conv(5, 2, "none"), lstm];
        layers.extend(sequences.then(|| layer("flatten")));
        check_layers(layers.into(), SHORT_LENGTHS);
    }
}

#[test]
fn dropout_of_words_positions_and_features() {
    let dropout = json!({"type": "dropout", "share": 0.3});
    let embedding = json!({"type": "embedding", "dim": 4, "word_dropout": 0.3});
    let layers =
        json!([embedding, conv(5, 3, "none"), dropout, layer("global-max-pool"), dropout, layer("dense")]);
    check_gradients(build_chain(layers), SHORT_LENGTHS);
}

#[test]
fn ngrams() {
    for (class_count, dropout) in [(2, 0.0), (3, 0.0), (3, 0.4)] {
        let mut architecture =
            build_chain(json!([{"type": "ngrams", "order": 3, "bits": 6, "dropout": dropout}]));
        architecture.heads[0].class_count = class_count;
        check_gradients(architecture, SHORT_LENGTHS);
    }
}

#[test]
fn ngram_bag() {
    for (dim, dropout) in [(1, 0.0), (2, 0.0), (17, 0.4)] {
        let bag = json!({"type": "ngram-bag", "order": 3, "bits": 6, "dim": dim, "dropout": dropout});
        check_gradients(build_chain(json!([bag, layer("dense")])), SHORT_LENGTHS);
    }
}

#[test]
fn word_bag_and_softmax() {
    for (dim, max_words) in [(2, None), (17, None), (3, Some(2))] {
        let bag = json!({"type": "word-bag", "dim": dim, "max_words": max_words});
        check_gradients(build_chain(json!([bag, layer("dense")])), SHORT_LENGTHS);
        check_gradients(build_chain(json!([bag, layer("softmax"), layer("dense")])), SHORT_LENGTHS);
    }
}

#[test]
fn merged_nodes_and_ensembles() {
    let pool = layer("global-max-pool");
    let ngrams = node("ngrams", &[], json!([{"type": "ngrams", "order": 2, "bits": 6}]));
    let merged = json!([
        node("cnn", &[], json!([embedding(4), conv(5, 3, "none"), pool])),
        node("rnn", &[], json!([embedding(4), {"type": "lstm", "units": 2}])),
        ngrams,
        node("merge", &["cnn", "rnn", "ngrams"], json!([{"type": "dense", "units": 4}, layer("dense")])),
    ]);
    check_gradients(build_graph(merged, &[(Task::SingleLabel, &["merge"])]), SHORT_LENGTHS);
    let ensemble = json!([node("cnn", &[], json!([embedding(4), pool, layer("dense")])), ngrams]);
    check_gradients(build_graph(ensemble, &[(Task::SingleLabel, &["cnn", "ngrams"])]), SHORT_LENGTHS);
}

#[test]
fn several_filter_widths_share_one_word_dropout_mask() {
    let pool = layer("global-max-pool");
    let nodes = json!([
        node("words", &[], json!([{"type": "embedding", "dim": 4, "word_dropout": 0.3}])),
        node("narrow", &["words"], json!([conv(3, 2, "leaky-relu"), pool])),
        node("wide", &["words"], json!([conv(5, 5, "leaky-relu"), max_pool(2), pool])),
        node("merge", &["narrow", "wide"], json!([layer("dense")])),
    ]);
    check_gradients(build_graph(nodes, &[(Task::SingleLabel, &["merge"])]), SHORT_LENGTHS);
}

#[test]
fn heads_of_every_task_on_shared_nodes() {
    check_gradients(build_multi_head_graph(3, "none"), SHORT_LENGTHS);
}

#[test]
fn losses_with_every_target() {
    const STEP: f32 = 1e-2;
    let logits = [0.3, -1.2, 2.0, 0.7, -0.4, 1.1];
    let distribution = [0.1, 0.0, 0.2, 0.4, 0.05, 0.25];
    let mut cases = vec![(Task::TokenTags, 2, Target::Tags(&[Some(1), None, Some(0)]))];
    for task in [Task::SingleLabel, Task::MultiLabel, Task::Ordinal] {
        let targets = [Target::Class(4), Target::Classes(&[0, 3]), Target::Distribution(&distribution)];
        cases.extend(targets.map(|target| (task, logits.len(), target)));
    }
    for (task, class_count, target) in cases {
        let mut gradient = [f32::NAN; 6];
        task.compute_loss_and_gradient(&logits, class_count, target, &mut gradient);
        let slopes: [f32; 6] = std::array::from_fn(|index| {
            let [low, high] = [-STEP, STEP].map(|step| {
                let mut moved = logits;
                moved[index] += step;
                task.compute_loss(&moved, class_count, target)
            });
            (high - low) / (2.0 * STEP)
        });
        assert_close(&gradient, &slopes, 2e-4, &format!("the gradient of {task:?} for {target:?}"));
    }
}

#[test]
fn ordinal_loss_grows_with_the_distance_to_the_target() {
    let losses = [1, 2, 4].map(|predicted| {
        let logits: [f32; 5] = std::array::from_fn(|class| if class == predicted { 3.0 } else { 0.0 });
        Task::Ordinal.compute_loss(&logits, 5, Target::Class(0))
    });
    assert!(losses[0] + 0.1 < losses[1] && losses[1] + 0.1 < losses[2], "{losses:?}");
}
