//! Results do not depend on how texts are grouped or layers are fused, and depend little on the number format.

use reelsense_nn::{
    Fusion, Learner, Network, Optimizer, OptimizerMethod, OptimizerSettings, Precision, Task, Workspace,
    instruction_set,
};
use serde_json::json;

use crate::support::*;

/// Enough tokens for several passes, with empty and one-token texts at both ends and in the middle.
const LENGTHS: &[usize] = &[0, 1, 400, 7, 0, 0, 333, 2, 64, 1, 250, 17, 399, 3, 120, 1, 0];

fn create_networks() -> Vec<Network> {
    let embedding = embedding(19);
    let dense = layer("dense");
    let global_pool = layer("global-max-pool");
    let conv = |filters, width| conv(filters, width, "leaky-relu");
    let lstm = json!({"type": "lstm", "units": 18, "bidirectional": true, "peepholes": true});
    let ensemble = json!([
        node("cnn", &[], json!([embedding, conv(70, 3), conv(33, 4), global_pool, dense])),
        node("ngrams", &[], json!([{"type": "ngrams", "order": 3, "bits": 10}])),
    ]);
    let architectures = [
        // The second convolution uses Winograd's algorithm.
        build_chain(json!([embedding, conv(64, 5), max_pool(4), conv(70, 3), global_pool, dense])),
        build_graph(ensemble, &[(Task::SingleLabel, &["cnn", "ngrams"])]),
        build_chain(json!([embedding, conv(21, 5), max_pool(4), lstm, {"type": "dense", "units": 9}, dense])),
        build_chain(json!([embedding, conv(9, 2), max_pool(4), conv(6, 3), layer("flatten"), dense])),
        build_multi_head_graph(20, "leaky-relu"),
        build_chain(json!([embedding, conv(20, 5), max_pool(3), conv(9, 3), edge_max_pool(5), dense])),
    ];
    architectures.map(|architecture| create_random_network(architecture, 0.2)).into()
}

#[test]
fn logits_do_not_depend_on_the_batch() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    let texts = get_texts(&examples);
    for network in create_networks() {
        // One workspace serves both precisions, so it must also notice each change.
        let mut reused = Workspace::new(&network);
        for precision in [Precision::F32, Precision::fastest()] {
            let predict_alone =
                |text| predict_all_heads(&mut Workspace::new(&network), &network, precision, &[text]);
            let expected: Vec<f32> = texts.iter().copied().flat_map(predict_alone).collect();
            for batch_size in [texts.len(), 3] {
                let batches = texts.chunks(batch_size);
                let actual: Vec<f32> = batches
                    .flat_map(|texts| predict_all_heads(&mut reused, &network, precision, texts))
                    .collect();
                assert_close(&actual, &expected, 1e-5, &format!("{precision:?} logits"));
            }
            assert!(predict_all_heads(&mut reused, &network, precision, &[]).is_empty());
        }
    }
}

#[test]
fn unfused_logits_equal_fused_logits() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    for mut network in create_networks() {
        let [fused, unfused] = [Fusion::Enabled, Fusion::Disabled].map(|fusion| {
            network.set_fusion(fusion);
            predict_all_heads(&mut Workspace::new(&network), &network, Precision::F32, &get_texts(&examples))
        });
        assert_close(&unfused, &fused, 1e-5, "unfused logits");
    }
}

#[test]
fn a_head_needs_only_the_parameters_of_its_own_nodes() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    let texts = get_texts(&examples);
    let network = create_random_network(build_multi_head_graph(20, "relu"), 0.2);
    let architecture = network.architecture();
    let expected = Workspace::new(&network).predict(&network, Precision::F32, &[0, 1, 2, 3], &texts);
    for (head, expected) in expected.iter().enumerate() {
        // The other nodes' parameters have no values, so running one of them would panic.
        let mut partial = Network::new(architecture.clone()).unwrap();
        let required_nodes = network
            .shapes()
            .iter()
            .zip(architecture.find_required_nodes(&[head]))
            .filter(|(_, is_required)| *is_required);
        for spec in required_nodes.flat_map(|(node, _)| &node.layers).flat_map(|layer| &layer.parameters) {
            let values = network.find_parameter(&spec.name).unwrap().values();
            partial.find_parameter_mut(&spec.name).unwrap().values_mut().copy_from_slice(&values);
        }
        assert!(partial.parameters().iter().any(|parameter| parameter.values().is_empty()));
        assert_eq!(&Workspace::new(&partial).predict(&partial, Precision::F32, &[head], &texts)[0], expected);
    }
}

#[test]
fn quantized_logits_are_close_to_f32() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    // Winograd rounds the inputs more coarsely, and AVX2 the weights. Only the first network uses Winograd.
    let winograd_limit = if instruction_set() == "AVX2" { 0.03 } else { 0.02 };
    for (index, network) in create_networks().into_iter().enumerate() {
        let predict = |precision| {
            predict_all_heads(&mut Workspace::new(&network), &network, precision, &get_texts(&examples))
        };
        let error = compute_relative_error(&predict(Precision::fastest()), &predict(Precision::F32));
        let limit = if index == 0 { winograd_limit } else { 0.02 };
        assert!(error < limit, "the logits of network {index} have a relative error of {error}");
    }
}

#[test]
fn winograd_computes_the_edge_rows_of_texts_of_odd_and_even_length() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    let layers =
        json!([embedding(19), conv(64, 5, "none"), conv(70, 3, "none"), edge_max_pool(3), layer("dense")]);
    let network = create_random_network(build_chain(layers), 0.2);
    let predict = |precision| {
        predict_all_heads(&mut Workspace::new(&network), &network, precision, &get_texts(&examples))
    };
    let error = compute_relative_error(&predict(Precision::fastest()), &predict(Precision::F32));
    assert!(error < 0.03, "the logits have a relative error of {error}");
}

#[test]
fn quantized_gradients_are_close_to_f32() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    // These have no ReLU and no max pooling, where rounding can decide a near tie the other way.
    let lstm = json!({"type": "lstm", "units": 18, "bidirectional": true, "peepholes": true});
    let second_conv = conv(9, 4, "none");
    // A table of 64 filters is stored in bf16.
    let cases = [
        (70, &second_conv, lstm.clone()),
        (64, &second_conv, lstm),
        (70, &second_conv, layer("flatten")),
        (96, &residual_conv(96, 3, 4, "none"), layer("attention-pool")),
    ];
    for (filters, second_conv, reduction) in cases {
        let layers = json!([embedding(19), conv(filters, 3, "none"), second_conv, reduction, layer("dense")]);
        let network = create_random_network(build_chain(layers), 0.1);
        let [quantized, exact] = [Precision::fastest(), Precision::F32].map(|precision| {
            let mut learner = Learner::new(&network, 2);
            compute_gradients(&mut learner, &network, precision, &examples);
            get_all_gradients(&learner, &network)
        });
        for ((quantized, exact), parameter) in quantized.iter().zip(&exact).zip(network.parameters()) {
            let error = compute_relative_error(quantized, exact);
            // A bias's gradient is a few sums, whose terms mostly cancel.
            let limit = if parameter.name.ends_with("bias") { 0.1 } else { 0.05 };
            assert!(error < limit, "the gradient of {} has a relative error of {error}", parameter.name);
        }
    }
}

#[test]
fn updates_do_not_depend_on_the_thread_count() {
    let examples = generate_examples(LENGTHS, CLASS_COUNT);
    for initial in create_networks() {
        for method in [OptimizerMethod::Sgd, OptimizerMethod::Rmsprop, OptimizerMethod::Adam] {
            let compute_updates = |thread_count| -> Vec<Vec<f32>> {
                let mut network = initial.clone();
                let mut optimizer = Optimizer::new(
                    &network,
                    OptimizerSettings { method, rate: 0.002, l2: 0.01, clip: Some(2.0) },
                );
                let mut learner = Learner::new(&network, thread_count);
                for _ in 0..2 {
                    compute_gradients(&mut learner, &network, Precision::F32, &examples);
                    optimizer.step(&mut network, &learner, 1.0);
                }
                let parameters = network.parameters().iter().zip(initial.parameters());
                parameters
                    .map(|(after, before)| {
                        after.values().iter().zip(&*before.values()).map(|(a, b)| a - b).collect()
                    })
                    .collect()
            };
            let expected = compute_updates(1);
            // The last has more threads than there are texts or tokens.
            for thread_count in [2, 3, VOCABULARY_SIZE + 1] {
                for ((actual, expected), parameter) in
                    compute_updates(thread_count).iter().zip(&expected).zip(initial.parameters())
                {
                    let error = compute_relative_error(actual, expected);
                    assert!(
                        error < 2e-3,
                        "under {method:?}, the update of {} has a relative error of {error}",
                        parameter.name
                    );
                }
            }
        }
    }
}
