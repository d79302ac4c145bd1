//! Shape inference, its errors, and the functions that the newer layers compute.

use reelsense_nn::layers::NgramHasher;
use reelsense_nn::{Architecture, Network, Precision, Shape, Task, Workspace};
use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn assert_rejected(architecture: Architecture, expected_start: &str) {
    let message = Network::new(architecture).err().expect("an error").to_string();
    assert!(message.starts_with(expected_start), "{message}");
}

#[test]
fn shapes_and_parameter_names_are_inferred() {
    let nodes = json!([
        node(
            "cnn",
            &[],
            json!([embedding(4), conv(5, 3, "relu"), max_pool(3), {"type": "attention-pool", "heads": 2}])
        ),
        node("ngrams", &[], json!([{"type": "ngrams", "order": 2, "bits": 6}])),
        node("head", &["cnn", "ngrams"], json!([layer("dense")])),
    ]);
    let mut architecture = build_graph(nodes, &[(Task::SingleLabel, &["head"])]);
    architecture.heads[0].class_count = 2;
    let shapes = architecture.infer_shapes().unwrap();
    assert_eq!(shapes[0].layers[2].output, Shape::Sequence { width: 5, stride: 3, max_length: Some(134) });
    assert_eq!(shapes[2].inputs, [0, 1]);
    let network = Network::new(architecture).unwrap();
    let actual: Vec<_> = network
        .parameters()
        .iter()
        .map(|parameter| format!("{} {:?}", parameter.name, parameter.shape))
        .collect();
    let expected = [
        "cnn.0.vectors [24, 4]",
        "cnn.1.weight [3, 5, 4]",
        "cnn.1.bias [5]",
        "cnn.3.weight [2, 5]",
        "ngrams.0.weights [64, 1]",
        "head.0.weight [2, 12]",
        "head.0.bias [2]",
    ];
    assert_eq!(actual, expected);
}

#[test]
fn an_invalid_layer_is_named_with_the_cause() {
    let pool = layer("global-max-pool");
    let dense = layer("dense");
    let cases = [
        (json!([dense]), "layer 0: dense cannot read token ids"),
        (json!([embedding(4), embedding(4)]), "layer 1: embedding must be the first layer"),
        (
            json!([embedding(4), pool, conv(4, 3, "relu")]),
            "layer 2: conv requires a sequence input, but its input is a vector of width 4",
        ),
        (
            json!([embedding(4), residual_conv(5, 3, 1, "relu")]),
            "layer 1: with `residual`, `filters` must equal the input width, 4",
        ),
        (json!([embedding(4), residual_conv(4, 3, 0, "relu")]), "layer 1: `dilation` must be from 1 to 512"),
        (json!([embedding(4), conv(4, 0, "relu")]), "layer 1: tensor `weight` would have shape [0, 4, 4]"),
        (json!([embedding(4), edge_max_pool(0)]), "layer 1: `edge_rows` must be at least 1"),
        (json!([embedding(4), dense]), "layer 1: head \"head0\" needs a vector"),
        (json!([embedding(3), pool]), "layer 1: the last layer must score each class"),
        (
            json!([embedding(4096), conv(4096, 64, "relu"), pool, dense]),
            "layer 1: a tensor of shape [64, 4096, 4096] brings",
        ),
        (
            json!([embedding(1), conv(1 << 20, 1, "relu"), pool, dense]),
            "layer 1: with this layer, a pass over",
        ),
        (json!([embedding(4), max_pool(usize::MAX), pool, dense]), "layer 1: with this layer, a pass over"),
        (json!([embedding(4), layer("flatten"), dense]), "layer 1: flatten needs `max_tokens`"),
    ];
    for (layers, expected) in cases {
        assert_rejected(
            Architecture { max_length: None, ..build_chain(layers) },
            &format!("node \"branch0\", {expected}"),
        );
    }
}

#[test]
fn an_invalid_graph_is_named_with_the_cause() {
    let check_edit = |edit: fn(&mut Architecture), expected| {
        let mut architecture = build_multi_head_graph(4, "relu");
        edit(&mut architecture);
        assert_rejected(architecture, expected);
    };
    check_edit(|graph| graph.heads.clear(), "a network needs at least one node and one head");
    check_edit(|graph| graph.nodes[2].name = "narrow".into(), "node \"narrow\": node names must be unique");
    check_edit(|graph| graph.nodes[1].layers.clear(), "node \"narrow\": `layers` must have");
    check_edit(
        |graph| graph.nodes[1].inputs[0] = "wide".into(),
        "node \"narrow\": input \"wide\" is not the name of an earlier",
    );
    check_edit(
        |graph| graph.nodes[7].inputs.push("words".into()),
        "node \"mean\": inputs must be all vectors or all sequences",
    );
    check_edit(|graph| graph.heads.truncate(3), "node \"tags\": no head depends on this node");
    check_edit(
        |graph| graph.heads[1].outputs[0] = "absent".into(),
        "head \"head1\": output \"absent\" is not",
    );
    check_edit(
        |graph| graph.heads[0].class_count = 1,
        "head \"head0\": the class count is 1, expected at least 2",
    );
    check_edit(
        |graph| graph.heads[1].task = Task::TokenTags,
        "node \"labels\", layer 0: head \"head1\" needs one row for each token",
    );
    let share_output = |graph: &mut Architecture| {
        graph.heads[1].class_count = 5;
        graph.heads[1].outputs.push("ngrams".into());
    };
    check_edit(share_output, "node \"ngrams\", layer 0: ngrams needs `units`");
}

/// Returns a network of `layers` and a dense layer that is the identity, so that the logits are their output.
fn create_transparent_network(mut layers: Vec<Value>, task: Task) -> Network {
    layers.push(layer("dense"));
    let mut architecture = build_chain(layers.into());
    architecture.heads[0].task = task;
    let mut network = create_random_network(architecture, 0.9);
    let [.., weight, bias] = network.parameters_mut() else { unreachable!() };
    weight.values_mut().copy_from_slice(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    bias.values_mut().fill(0.0);
    network
}

#[track_caller]
fn assert_output(network: &Network, text: &[u32], expected: impl Iterator<Item = f32>) {
    let actual = predict_all_heads(&mut Workspace::new(network), network, Precision::F32, &[text]);
    assert_close(&actual, &expected.collect::<Vec<_>>(), 1e-5, "the output");
}

const TEXT: &[u32] = &[5, 1, 22, 5, 1, 9, 14];

fn get_element(network: &Network, parameter: usize, row: usize, column: usize) -> f32 {
    network.parameters()[parameter].values()[3 * row + column]
}

#[test]
fn residual_dilated_convolution_matches_its_definition() {
    let network =
        create_transparent_network(vec![embedding(3), residual_conv(3, 3, 2, "relu")], Task::TokenTags);
    let get_input = |row: usize, column| {
        TEXT.get(row).map_or(0.0, |&token| get_element(&network, 0, token as usize, column))
    };
    let compute_output = |index: usize| {
        let row = index / 3;
        let filter = index % 3;
        let mut sum = get_element(&network, 2, 0, filter);
        for (tap, column) in (0..3).flat_map(|tap| (0..3).map(move |column| (tap, column))) {
            sum += get_input((row + 2 * tap).wrapping_sub(2), column)
                * get_element(&network, 1, 3 * tap + filter, column);
        }
        get_input(row, filter) + sum.max(0.0)
    };
    assert_output(&network, TEXT, (0..3 * TEXT.len()).map(compute_output));
}

#[test]
fn edge_rows_restrict_the_maximum_to_both_ends() {
    for row_count in [1, 2, 3, 4, usize::MAX] {
        let network =
            create_transparent_network(vec![embedding(3), edge_max_pool(row_count)], Task::SingleLabel);
        let compute_maximum = |column| {
            let tokens = TEXT.iter().take(row_count).chain(TEXT.iter().rev().take(row_count));
            tokens.map(|&token| get_element(&network, 0, token as usize, column)).fold(f32::MIN, f32::max)
        };
        assert_output(&network, TEXT, (0..3).map(compute_maximum));
    }
}

#[test]
fn pooling_layers_and_the_ngram_bag_match_their_definitions() {
    let compute_mean = |network: &Network, rows: &[u32], get_weight: &dyn Fn(usize) -> f32| {
        let rows = || rows.iter().map(|&row| row as usize);
        let total: f32 = rows().map(get_weight).sum();
        [0, 1, 2].map(|column| {
            rows().map(|row| get_weight(row) * get_element(network, 0, row, column)).sum::<f32>() / total
        })
    };
    let average =
        create_transparent_network(vec![embedding(3), layer("global-average-pool")], Task::SingleLabel);
    assert_output(&average, TEXT, compute_mean(&average, TEXT, &|_| 1.0).into_iter());

    let attention =
        create_transparent_network(vec![embedding(3), layer("attention-pool")], Task::SingleLabel);
    let compute_score = |row| {
        (0..3)
            .map(|column| get_element(&attention, 0, row, column) * get_element(&attention, 1, 0, column))
            .sum::<f32>()
    };
    assert_output(
        &attention,
        TEXT,
        compute_mean(&attention, TEXT, &|row| compute_score(row).exp()).into_iter(),
    );

    let bag = create_transparent_network(
        vec![json!({"type": "ngram-bag", "order": 2, "bits": 12, "dim": 3})],
        Task::SingleLabel,
    );
    let mut buckets = Vec::new();
    NgramHasher::new(2, 12).append_distinct_buckets(TEXT, &mut buckets);
    assert_eq!(buckets.len(), 10, "five distinct tokens and five distinct bigrams");
    assert_output(&bag, TEXT, compute_mean(&bag, &buckets, &|_| 1.0).into_iter());

    for network in [average, attention, bag] {
        assert_output(&network, &[], [0.0; 3].into_iter());
    }
}
