//! A text that is processed in chunks gives the results of the whole text.

use reelsense_nn::{
    Architecture, Fusion, Learner, Network, Precision, Target, Task, WeightedTarget, Workspace,
};
use serde_json::{Value, json};

use crate::support::*;

/// Three full chunks and a partial one, and one token more than a chunk.
const LENGTHS: [usize; 2] = [25_001, 8193];

/// Returns the network, and an equivalent one whose chunks are too long to split any of these texts.
fn create_chunked_and_whole(architecture: Architecture) -> [Network; 2] {
    let max_length = Some(LENGTHS[0]);
    let architecture = Architecture { max_length, ..architecture };
    // The chunk size is a multiple of every stride, including that of an unused head.
    let mut unsplit = architecture.clone();
    let nodes = json!([node(
        "unused",
        &[],
        json!([embedding(1), max_pool(1 << 15), layer("global-max-pool"), layer("dense")])
    )]);
    let unused = build_graph(nodes, &[(Task::SingleLabel, &["unused"])]);
    unsplit.nodes.extend(unused.nodes);
    unsplit.heads.extend(unused.heads);
    unsplit.heads.last_mut().unwrap().name = "unused".into();
    [architecture, unsplit].map(|architecture| create_random_network(architecture, 0.4))
}

fn build_lstm(bidirectional: bool, sequences: bool) -> Value {
    json!({"type": "lstm", "units": 3, "bidirectional": bidirectional, "sequences": sequences})
}

fn build_architectures() -> Vec<Architecture> {
    let build = |hidden_layers: &[Value]| {
        build_chain(
            [&[embedding(4), conv(5, 4, "leaky-relu")], hidden_layers, &[layer("dense")]].concat().into(),
        )
    };
    let mut tagger = build(&[build_lstm(true, true), residual_conv(6, 3, 4, "leaky-relu")]);
    tagger.heads[0].task = Task::TokenTags;
    vec![
        build_multi_head_graph(4, "leaky-relu"),
        build(&[max_pool(3), conv(6, 3, "relu"), layer("global-max-pool")]),
        build(&[max_pool(3), conv(6, 3, "relu"), edge_max_pool(2)]),
        // Each edge of the longer text spans two chunks.
        build(&[max_pool(2), edge_max_pool(4200)]),
        build(&[max_pool(2), layer("flatten")]),
        build(&[build_lstm(false, false)]),
        build(&[max_pool(4), build_lstm(true, false)]),
        build(&[build_lstm(true, true), max_pool(2), build_lstm(true, true), layer("global-average-pool")]),
        tagger,
    ]
}

#[test]
fn chunked_logits_equal_those_of_the_whole_text() {
    let examples = generate_examples(&[LENGTHS[0], 7, LENGTHS[1]], CLASS_COUNT);
    for (index, architecture) in build_architectures().into_iter().enumerate() {
        let heads: Vec<usize> = (0..architecture.heads.len()).collect();
        for fusion in [Fusion::Enabled, Fusion::Disabled] {
            let [actual, expected] = create_chunked_and_whole(architecture.clone()).map(|mut network| {
                network.set_fusion(fusion);
                // A forget gate near 1 makes the state depend on tokens far beyond a chunk's margin.
                for bias in network
                    .parameters_mut()
                    .iter_mut()
                    .filter(|parameter| parameter.name.ends_with("ward.bias"))
                {
                    bias.values_mut()[..3].fill(-6.0);
                    bias.values_mut()[3..6].fill(8.0);
                }
                Workspace::new(&network).predict(&network, Precision::F32, &heads, &get_texts(&examples))
            });
            for (actual, expected) in actual.iter().zip(&expected) {
                assert_close(
                    &actual.values,
                    &expected.values,
                    1e-4,
                    &format!("the logits of network {index}"),
                );
            }
        }
    }
}

#[test]
fn chunked_attributions_equal_those_of_the_whole_text() {
    for (index, architecture) in build_architectures().into_iter().enumerate() {
        for example in generate_examples(&LENGTHS, CLASS_COUNT) {
            for (head_index, head) in architecture.heads.iter().enumerate() {
                let logit_weights = [1.0, -0.5, 0.25].repeat(head.outputs.len());
                let [actual, expected] = create_chunked_and_whole(architecture.clone()).map(|network| {
                    Workspace::new(&network).explain(
                        &network,
                        Precision::F32,
                        head_index,
                        &example.text,
                        &logit_weights,
                        &[1, 2],
                    )
                });
                let error = compute_relative_error(&actual, &expected);
                assert!(error < 1e-3, "network {index}, head {head_index}: the relative error is {error}");
            }
        }
    }
}

#[test]
fn a_maximum_that_occurs_in_every_chunk_is_attributed_once() {
    let text: Vec<u32> = (0..LENGTHS[0] as u32).map(|index| index % 7).collect();
    let architecture =
        build_chain(json!([embedding(4), conv(5, 3, "none"), layer("global-max-pool"), layer("dense")]));
    let [actual, expected] = create_chunked_and_whole(architecture).map(|network| {
        Workspace::new(&network).explain(&network, Precision::F32, 0, &text, &[1.0, 0.0, 0.0], &[])
    });
    assert!(compute_relative_error(&actual, &expected) < 1e-5);
}

#[test]
fn token_tags_of_a_long_text_arrive_in_consecutive_blocks() {
    let text = &generate_examples(&LENGTHS[..1], CLASS_COUNT)[0].text;
    let block_counts = create_chunked_and_whole(build_multi_head_graph(4, "relu")).map(|network| {
        let mut block_count = 0;
        let mut row_count = 0;
        Workspace::new(&network).predict_blocks(&network, Precision::fastest(), &[3], &[text], |block| {
            assert_eq!(block.first_row, row_count);
            row_count += block.logits.len() / CLASS_COUNT;
            block_count += 1;
        });
        assert_eq!(row_count, text.len());
        block_count
    });
    assert_eq!(block_counts, [4, 1]);
}

#[test]
fn training_loss_of_a_long_text_equals_that_of_its_chunked_logits() {
    let text = &generate_examples(&LENGTHS[..1], CLASS_COUNT)[0].text;
    let [network, _] = create_chunked_and_whole(build_multi_head_graph(4, "relu"));
    assert!(network.max_training_length() >= text.len());
    let target = Target::Class(1);
    let get_target = |_, head| (head == 2).then_some(WeightedTarget { target, weight: 1.0 });
    let loss = Learner::new(&network, 1).compute_gradients(&network, Precision::F32, 1, &[text], get_target);
    let logits = Workspace::new(&network).predict(&network, Precision::F32, &[2], &[text]).remove(0).values;
    assert_close(&[loss], &[Task::Ordinal.compute_loss(&logits, CLASS_COUNT, target)], 1e-4, "the loss");
}
