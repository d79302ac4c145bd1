//! Agreement with PyTorch, whose results `fixtures/generate.py` recorded.

use std::collections::HashMap;

use reelsense_nn::{
    Architecture, Learner, Network, Optimizer, OptimizerMethod, OptimizerSettings, Precision, Workspace,
};
use serde::Deserialize;
use serde_json::Value;

use crate::support::*;

const TOLERANCE: f32 = 1e-4;

#[derive(Deserialize)]
struct Fixture {
    layers: Value,
    vocabulary_size: usize,
    class_count: usize,
    method: OptimizerMethod,
    rate: f32,
    l2: f32,
    clip: Option<f32>,
    initial_values: HashMap<String, Vec<f32>>,
    /// Training cycles through these.
    batches: Vec<Vec<Example>>,
    /// This and `gradients` are those of the first batch, before the first step.
    logits: Vec<f32>,
    gradients: HashMap<String, Vec<f32>>,
    losses: Vec<f32>,
}

fn check_fixture(json: &str) {
    let fixture: Fixture = serde_json::from_str(json).unwrap();
    let Fixture { layers, vocabulary_size, method, rate, l2, clip, batches, .. } = fixture;
    let mut architecture = Architecture { vocabulary_size, max_length: None, ..build_chain(layers) };
    architecture.heads[0].class_count = fixture.class_count;
    let mut network = Network::new(architecture).unwrap();
    assert_eq!(network.parameters().len(), fixture.initial_values.len());
    for (name, values) in &fixture.initial_values {
        network.find_parameter_mut(name).unwrap().values_mut().copy_from_slice(values);
    }

    let logits =
        predict_all_heads(&mut Workspace::new(&network), &network, Precision::F32, &get_texts(&batches[0]));
    assert_close(&logits, &fixture.logits, TOLERANCE, "logits");

    let mut learner = Learner::new(&network, 2);
    compute_gradients(&mut learner, &network, Precision::F32, &batches[0]);
    for (gradient, parameter) in get_all_gradients(&learner, &network).iter().zip(network.parameters()) {
        let expected = &fixture.gradients[&parameter.name];
        assert!(
            expected.iter().any(|value| value.abs() > 5.0 * TOLERANCE),
            "{} has no gradient",
            parameter.name
        );
        assert_close(gradient, expected, TOLERANCE, &parameter.name);
    }

    let mut optimizer = Optimizer::new(&network, OptimizerSettings { method, rate, l2, clip });
    let train_step = |batch: &Vec<Example>| {
        let loss = compute_gradients(&mut learner, &network, Precision::F32, batch);
        optimizer.step(&mut network, &learner, 1.0);
        loss
    };
    let losses: Vec<f32> = batches.iter().cycle().take(10).map(train_step).collect();
    assert_close(&losses, &fixture.losses, TOLERANCE, "losses");
}

#[test]
fn cnn7_under_adam() {
    check_fixture(include_str!("fixtures/cnn7-adam.json"));
}

#[test]
fn cnn_blstm_under_rmsprop_with_l2_and_clipping() {
    check_fixture(include_str!("fixtures/cnn-blstm-rmsprop.json"));
}

#[test]
fn cnn_blstm_under_sgd() {
    check_fixture(include_str!("fixtures/cnn-blstm-sgd.json"));
}
