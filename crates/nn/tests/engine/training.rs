//! Soft targets, frozen parameters, adversarial training and the optimizer's state.

use reelsense_nn::{
    Learner, Network, Optimizer, OptimizerMethod, OptimizerSettings, Precision, Target, Task, WeightedTarget,
    Workspace,
};
use serde_json::json;

use crate::support::*;

fn create_optimizer(network: &Network, method: OptimizerMethod, rate: f32) -> Optimizer {
    Optimizer::new(network, OptimizerSettings { method, rate, l2: 0.0, clip: None })
}

fn get_all_values(network: &Network) -> Vec<Vec<f32>> {
    network.parameters().iter().map(|parameter| parameter.values().into()).collect()
}

#[test]
fn probabilities_converge_to_a_soft_target() {
    let text: &[u32] = &[3, 9, 4];
    for (task, expected) in [
        (Task::SingleLabel, [0.7, 0.1, 0.2]),
        (Task::Ordinal, [0.7, 0.1, 0.2]),
        (Task::MultiLabel, [0.7, 0.9, 0.2]),
    ] {
        let mut architecture =
            build_chain(json!([{"type": "ngram-bag", "order": 2, "bits": 6, "dim": 4}, layer("dense")]));
        architecture.heads[0].task = task;
        let mut network = Network::new(architecture).unwrap();
        network.initialize(1);
        let mut learner = Learner::new(&network, 1);
        let mut optimizer = create_optimizer(&network, OptimizerMethod::Adam, 0.02);
        let target = WeightedTarget { target: Target::Distribution(&expected), weight: 1.0 };
        for step in 0..400 {
            learner.compute_gradients(&network, Precision::F32, step, &[text], |_, _| Some(target));
            optimizer.step(&mut network, &learner, 1.0);
        }
        let mut actual =
            Workspace::new(&network).predict(&network, Precision::F32, &[0], &[text]).remove(0).values;
        task.convert_to_probabilities(&mut actual);
        assert_close(&actual, &expected, 2e-3, &format!("{task:?} probabilities"));
        // The text has three unigrams and two bigrams.
        let used_count = network.parameters()[0].values().chunks(4).filter(|row| row != &[0.0; 4]).count();
        assert!((1..=5).contains(&used_count), "{used_count} buckets are nonzero");
    }
}

#[test]
fn freezing_parameters_changes_no_other_gradient() {
    let examples = generate_examples(&[9, 4, 0, 12], CLASS_COUNT);
    let recurrent = build_chain(
        json!([embedding(4), conv(5, 3, "none"), {"type": "lstm", "units": 3, "peepholes": true}, layer("dense")]),
    );
    for architecture in [build_multi_head_graph(4, "leaky-relu"), recurrent] {
        let network = create_random_network(architecture, 0.5);
        let mut learner = Learner::new(&network, 2);
        compute_gradients(&mut learner, &network, Precision::F32, &examples);
        let expected = get_all_gradients(&learner, &network);
        for frozen_range in (0..expected.len()).flat_map(|last| [last..=last, 0..=last]) {
            let mut frozen = network.clone();
            frozen.parameters_mut()[frozen_range.clone()]
                .iter_mut()
                .for_each(|parameter| parameter.rate = 0.0);
            compute_gradients(&mut learner, &frozen, Precision::F32, &examples);
            for (index, actual) in get_all_gradients(&learner, &frozen).iter().enumerate() {
                let expected =
                    if frozen_range.contains(&index) { &vec![0.0; actual.len()] } else { &expected[index] };
                assert_eq!(
                    actual,
                    expected,
                    "{} with {frozen_range:?} frozen",
                    network.parameters()[index].name
                );
            }
            create_optimizer(&frozen, OptimizerMethod::Adam, 0.1).step(&mut frozen, &learner, 1.0);
            for (index, (after, before)) in
                get_all_values(&frozen).iter().zip(get_all_values(&network)).enumerate()
            {
                assert_eq!(*after == before, frozen_range.contains(&index));
            }
        }
    }
}

#[test]
fn missing_targets_give_no_loss_and_no_gradient() {
    let examples = generate_examples(&[9, 4], CLASS_COUNT);
    let network = create_random_network(build_multi_head_graph(4, "relu"), 0.5);
    let mut learner = Learner::new(&network, 2);
    assert!(compute_gradients(&mut learner, &network, Precision::F32, &examples) > 0.0);
    assert_eq!(
        learner.compute_gradients(&network, Precision::F32, 1, &get_texts(&examples), |_, _| None),
        0.0
    );
    assert!(get_all_gradients(&learner, &network).concat().iter().all(|&gradient| gradient == 0.0));
}

#[test]
fn adversarial_perturbation_raises_the_loss_and_is_not_kept() {
    let create_network = |norm: f32| {
        let pool = layer("global-max-pool");
        let nodes = json!([
            node("words", &[], json!([{"type": "embedding", "dim": 6, "adversarial": norm}])),
            node("narrow", &["words"], json!([conv(5, 3, "none"), pool])),
            node("wide", &["words"], json!([conv(5, 4, "none"), pool])),
            node("cnn", &["narrow", "wide"], json!([layer("dense")])),
            node("unperturbed", &[], json!([embedding(4), pool, layer("dense")])),
        ]);
        create_random_network(build_graph(nodes, &[(Task::SingleLabel, &["cnn", "unperturbed"])]), 0.5)
    };
    let plain = create_network(0.0);
    let perturbed = create_network(0.05);
    let examples = generate_examples(&[9, 4, 1], CLASS_COUNT);
    let compute_loss =
        |learner: &mut Learner, network| compute_gradients(learner, network, Precision::F32, &examples);
    let mut learner = Learner::new(&perturbed, 1);
    let loss = compute_loss(&mut learner, &perturbed);
    assert!(loss > compute_loss(&mut Learner::new(&plain, 1), &plain));
    assert_eq!(compute_loss(&mut learner, &perturbed), loss);
    assert_close(
        &[compute_loss(&mut Learner::new(&perturbed, 3), &perturbed)],
        &[loss],
        1e-5,
        "the loss on three threads",
    );
}

#[test]
fn restored_optimizer_state_resumes_exactly() {
    let examples = generate_examples(&[9, 4, 2, 12], CLASS_COUNT);
    let train = |network: &mut Network, optimizer: &mut Optimizer| {
        let mut learner = Learner::new(network, 2);
        for batch in examples.chunks(2) {
            compute_gradients(&mut learner, network, Precision::fastest(), batch);
            optimizer.step(network, &learner, 1.0);
        }
    };
    for method in [OptimizerMethod::Rmsprop, OptimizerMethod::Adam] {
        let mut network = create_random_network(build_multi_head_graph(4, "relu"), 0.5);
        let mut optimizer = create_optimizer(&network, method, 0.01);
        train(&mut network, &mut optimizer);
        let mut resumed_network = network.clone();
        let mut resumed = create_optimizer(&network, method, 0.01);
        resumed.step_count = optimizer.step_count;
        for (destination, source) in resumed.state_tensors_mut().into_iter().zip(optimizer.state_tensors()) {
            assert_eq!(source.bytes.len(), 4 * source.shape.iter().product::<usize>(), "{}", source.name);
            destination.bytes.copy_from_slice(source.bytes);
        }
        train(&mut network, &mut optimizer);
        train(&mut resumed_network, &mut resumed);
        assert_eq!(get_all_values(&resumed_network), get_all_values(&network));
    }
}

#[test]
fn element_rates_scale_the_updates_of_ngram_weights() {
    let examples = generate_examples(&[9, 4], CLASS_COUNT);
    let mut network =
        Network::new(build_chain(json!([{"type": "ngrams", "order": 2, "bits": 6, "rate": 3.0}]))).unwrap();
    network.initialize(1);
    let mut learner = Learner::new(&network, 2);
    compute_gradients(&mut learner, &network, Precision::F32, &examples);
    let rates: Vec<f32> = (0..64 * CLASS_COUNT).map(|index| (index % 5) as f32).collect();
    let expected: Vec<f32> = learner
        .get_gradient(&network, 0)
        .iter()
        .zip(&rates)
        .map(|(gradient, rate)| -1.5 * rate * gradient)
        .collect();
    let mut optimizer = create_optimizer(&network, OptimizerMethod::Adam, 0.1);
    optimizer.set_element_rates("branch0.0.weights", rates);
    optimizer.step(&mut network, &learner, 0.5);
    assert!(compute_relative_error(&network.parameters()[0].values(), &expected) < 1e-6);
}
