//! Assembles the graph of a model's selected heads.

use std::collections::HashMap;
use std::io;

use prost::Message;
use reelsense_core::{HeadConfig, Model, Task};

use super::graph::Graph;
use super::inputs::{find_exported_nodes, find_node_inputs, list_inputs};
use super::layers::add_layer;
use super::metadata::{get_output_name, list_metadata};
use super::proto::{DataType, ModelProto, OperatorSetIdProto};
use super::value::Value;

/// Those of ONNX 1.8, which every current runtime supports.
const OPSET_VERSION: i64 = 13;
const IR_VERSION: i64 = 7;
/// The limit of Protocol Buffers.
const MAX_MESSAGE_BYTES: usize = i32::MAX as usize;

/// The bytes of the ONNX file.
pub(crate) fn encode_model(model: &Model) -> io::Result<Vec<u8>> {
    let mut graph = Graph::new("reelsense");
    for input in list_inputs(model) {
        graph.declare_input(&input.name, DataType::Int64, &["batch", &format!("{}_length", input.name)]);
    }
    let node_outputs = add_nodes(&mut graph, model);
    for (position, head) in model.selected_heads().enumerate() {
        add_head(&mut graph, head, &get_output_name(position, head), &node_outputs);
    }
    let message = ModelProto {
        ir_version: IR_VERSION,
        producer_name: "reelsense".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(graph.proto),
        opset_import: vec![OperatorSetIdProto { domain: Some(String::new()), version: OPSET_VERSION }],
        metadata_props: list_metadata(model),
    };
    if message.encoded_len() > MAX_MESSAGE_BYTES {
        return Err(io::Error::other("the model's weights exceed the 2 GB limit of an ONNX file"));
    }
    Ok(message.encode_to_vec())
}

/// Returns the output of each exported node, by name.
fn add_nodes<'a>(graph: &mut Graph, model: &'a Model) -> HashMap<&'a String, Value> {
    let network = model.network();
    let mut outputs = HashMap::<_, Value>::new();
    let nodes = network.architecture().nodes.iter().zip(network.shapes()).zip(find_node_inputs(model));
    for (((node, shapes), input), _) in
        nodes.zip(find_exported_nodes(model)).filter(|(_, is_exported)| *is_exported)
    {
        let mut value = match input {
            // The first layer derives the mask from the padding.
            Some(input) => Value { name: input.name, mask: String::new() },
            None => {
                let names: Vec<String> =
                    node.inputs.iter().map(|input| outputs[input].name.clone()).collect();
                outputs[&node.inputs[0]].with_name(graph.add_concat(&names, 1))
            }
        };
        for (layer, shapes) in node.layers.iter().zip(&shapes.layers) {
            let parameters: Vec<_> =
                shapes.parameters.iter().filter_map(|spec| network.find_parameter(&spec.name)).collect();
            value = add_layer(graph, layer, shapes, &parameters, value);
        }
        outputs.insert(&node.name, value);
    }
    outputs
}

fn add_head(graph: &mut Graph, head: &HeadConfig, output_name: &str, node_outputs: &HashMap<&String, Value>) {
    let mut logits = graph.add_scalar(0.0);
    for (output, &weight) in head.outputs.iter().zip(&head.calibration.weights) {
        let weighted = graph.add_scalar_op("Mul", &node_outputs[output].name, weight);
        logits = graph.add_op("Add", &[&logits, &weighted]);
    }
    let class_count = head.class_count().to_string();
    let mut sizes = vec!["batch", &class_count];
    if head.task.is_per_token() {
        logits = graph.add_transpose(&logits, &[0, 2, 1]);
        sizes.insert(1, "ids_length");
    }
    let probabilities =
        graph.add_op(if head.task == Task::MultiLabel { "Sigmoid" } else { "Softmax" }, &[&logits]);
    graph.declare_output(output_name, &probabilities, &sizes);
}
