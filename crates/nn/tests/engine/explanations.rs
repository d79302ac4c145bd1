//! Attributions against the logits that they explain.

use reelsense_nn::{Network, ParameterKind, Precision, Task, Workspace};
use serde_json::json;

use crate::support::*;

const DIM: usize = 4;
/// Not the lowest ids, because no order of ids is assumed.
const BASELINE_TOKEN_IDS: &[u32] = &[21, 3, 17, 8];

fn compute_baseline(vectors: &[f32]) -> [f32; DIM] {
    let sum_column =
        |column| BASELINE_TOKEN_IDS.iter().map(|&id| vectors[id as usize * DIM + column]).sum::<f32>();
    std::array::from_fn(|column| sum_column(column) / BASELINE_TOKEN_IDS.len() as f32)
}

fn predict_second_logit(network: &Network, text: &[u32]) -> f32 {
    Workspace::new(network).predict(network, Precision::F32, &[0], &[text])[0].values[1]
}

fn sum_attributions(
    workspace: &mut Workspace,
    network: &Network,
    text: &[u32],
    baseline_token_ids: &[u32],
) -> f32 {
    workspace.explain(network, Precision::F32, 0, text, &[0.0, 1.0, 0.0], baseline_token_ids).iter().sum()
}

#[test]
fn attributions_sum_to_the_logit_of_a_network_without_biases() {
    let cnn = json!([
        embedding(DIM),
        conv(5, 3, "relu"),
        conv(5, 2, "relu"),
        layer("global-max-pool"),
        layer("dense")
    ]);
    let mut pooled = cnn.clone();
    pooled.as_array_mut().unwrap().insert(2, max_pool(4));
    let residual = json!([
        embedding(DIM),
        residual_conv(DIM, 3, 2, "relu"),
        layer("global-average-pool"),
        layer("dense")
    ]);
    for layers in [cnn, pooled, residual, json!([{"type": "ngrams", "order": 3, "bits": 6}])] {
        let mut network = create_random_network(build_chain(layers), 0.9);
        for parameter in network.parameters_mut() {
            if parameter.kind == ParameterKind::Bias {
                parameter.values_mut().fill(0.0);
            }
            // Centering the vectors makes the baseline zero.
            if parameter.kind == ParameterKind::Embedding {
                let vectors = parameter.values_mut();
                let baseline = compute_baseline(vectors);
                vectors.iter_mut().zip(baseline.iter().cycle()).for_each(|(value, mean)| *value -= mean);
            }
        }
        // Each length takes a different number of steps.
        for text in get_texts(&generate_examples(&[30, 80, 120, 300], CLASS_COUNT)) {
            let logit = predict_second_logit(&network, text);
            assert!(logit.abs() > 0.01);
            let mut workspace = Workspace::new(&network);
            // The workspace must not reuse this baseline.
            sum_attributions(&mut workspace, &network, text, &[1]);
            for baseline_token_ids in [BASELINE_TOKEN_IDS, &[]] {
                let sum = sum_attributions(&mut workspace, &network, text, baseline_token_ids);
                assert_close(&[sum], &[logit], 1e-4, "the sum of the attributions");
            }
        }
    }
}

#[test]
fn attributions_sum_to_the_mean_slope_on_the_path_from_the_baseline() {
    const STEP: f32 = 2e-3;
    // The first convolution reads no padding, which would get an attribution of its own.
    let nodes = json!([
        node("cnn", &[], json!([embedding(DIM), conv(5, 1, "relu"), max_pool(2), layer("global-max-pool")])),
        node("rnn", &[], json!([embedding(DIM), {"type": "lstm", "units": 3}])),
        node("ngrams", &[], json!([{"type": "ngrams", "order": 2, "bits": 6}])),
        node("attention", &[], json!([embedding(DIM), layer("attention-pool")])),
        node("bag", &[], json!([{"type": "ngram-bag", "order": 2, "bits": 6, "dim": 3}])),
        node(
            "merge",
            &["cnn", "rnn", "ngrams", "attention", "bag"],
            json!([{"type": "dense", "units": 8, "activation": "relu"}, layer("dense")])
        ),
    ]);
    let network = create_random_network(build_graph(nodes, &[(Task::SingleLabel, &["merge"])]), 0.9);
    for (length, step_count) in [(3, 4), (80, 3), (120, 2), (300, 1)] {
        let text = &generate_examples(&[length], CLASS_COUNT)[0].text;
        let predict_interpolated = |alpha: f32| {
            let mut interpolated = network.clone();
            for parameter in interpolated.parameters_mut().iter_mut().filter(|parameter| parameter.is_table())
            {
                let is_embedding = parameter.kind == ParameterKind::Embedding;
                let baseline =
                    if is_embedding { compute_baseline(parameter.values_mut()) } else { [0.0; DIM] };
                for (value, baseline) in parameter.values_mut().iter_mut().zip(baseline.iter().cycle()) {
                    *value = baseline + alpha * (*value - baseline);
                }
            }
            predict_second_logit(&interpolated, text)
        };
        let alphas = (0..step_count).map(|step| (step as f32 + 0.5) / step_count as f32);
        let compute_slope =
            |alpha| (predict_interpolated(alpha + STEP) - predict_interpolated(alpha - STEP)) / (2.0 * STEP);
        let slope_sum: f32 = alphas.map(compute_slope).sum();
        assert!(slope_sum.abs() > 0.05);
        let sum = sum_attributions(&mut Workspace::new(&network), &network, text, BASELINE_TOKEN_IDS);
        assert_close(&[sum], &[slope_sum / step_count as f32], 3e-3, "the sum of the attributions");
    }
}

#[test]
fn an_empty_text_has_no_attributions() {
    let network = create_random_network(build_multi_head_graph(4, "relu"), 0.5);
    let mut workspace = Workspace::new(&network);
    for head in 1..4 {
        assert!(
            workspace
                .explain(&network, Precision::fastest(), head, &[], &[1.0; CLASS_COUNT], &[1])
                .is_empty()
        );
    }
}
