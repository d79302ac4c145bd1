//! The LSTM as ONNX operators.
//!
//! In ONNX's own `LSTM`, the output gate's peephole reads the new cell state, and in ours the previous one. So a
//! layer with peepholes is written as a `Scan`.

use reelsense_nn::Parameter;
use reelsense_nn::layers::Lstm;

use super::graph::Attribute::{Int, Ints, Subgraph, Text};
use super::graph::Graph;
use super::proto::DataType;
use super::value::Value;

/// One direction's input weights, recurrent weights, bias and, if it has them, peepholes.
type Direction<'a> = &'a [&'a Parameter];

/// The outputs at every position, `[position][batch][width]`, and at the last, `[batch][width]`.
type Outputs = (String, String);

pub(super) fn add_lstm(graph: &mut Graph, lstm: &Lstm, parameters: &[&Parameter], x: &Value) -> String {
    let directions: Vec<Direction> = parameters.chunks(3 + usize::from(lstm.peepholes)).collect();
    let time_major = x.with_name(graph.add_transpose(&x.name, &[2, 0, 1]));
    let (sequence, last) = if lstm.peepholes {
        let add_direction = |(direction, is_reversed)| add_scan(graph, &time_major, direction, is_reversed);
        let (sequences, lasts): (Vec<_>, Vec<_>) = directions.into_iter().zip(0..).map(add_direction).unzip();
        (graph.add_concat(&sequences, 2), graph.add_concat(&lasts, 1))
    } else {
        add_lstm_operator(graph, &time_major, lstm, &directions)
    };
    if lstm.sequences {
        let y = graph.add_transpose(&sequence, &[1, 2, 0]);
        graph.add_masked_fill(&y, &x.mask, 0.0)
    } else {
        let is_non_empty = x.add_is_non_empty(graph);
        graph.add_masked_fill(&last, &is_non_empty, 0.0)
    }
}

fn add_lstm_operator(graph: &mut Graph, x: &Value, lstm: &Lstm, directions: &[Direction]) -> Outputs {
    let [input, recurrent, bias] = [0, 1, 2].map(|role| {
        let mut reordered = Vec::new();
        for direction in directions {
            let values = direction[role].values();
            let gates: Vec<&[f32]> = values.chunks(values.len() / 4).collect();
            // ONNX's gate order is input, output, forget, candidate.
            reordered.extend([0, 3, 1, 2].iter().flat_map(|&gate| gates[gate]));
        }
        graph.add_floats(&[&[directions.len()], &directions[0][role].shape[..]].concat(), &reordered)
    });
    // ONNX has a second bias, for the recurrent product.
    let bias = graph.add_list_op("Pad", &bias, &[0, 0, 0, 4 * lstm.units as i64]);
    // Runtimes disagree on a length of zero. Such a text's output is masked afterwards.
    let lengths = x.add_lengths(graph);
    let lengths = graph.add_scalar_op("Max", &lengths, 1.0);
    let lengths = graph.add_list_op("Squeeze", &lengths, &[1]);
    let lengths = graph.add_cast(&lengths, DataType::Int32);
    let direction = Text(if lstm.bidirectional { "bidirectional" } else { "forward" });
    let attributes = [("hidden_size", Int(lstm.units as i64)), ("direction", direction)];
    let [sequence, last] =
        graph.add_node("LSTM", &[&x.name, &input, &recurrent, &bias, &lengths], &attributes);
    let sequence = graph.add_transpose(&sequence, &[0, 2, 1, 3]);
    let last = graph.add_transpose(&last, &[1, 0, 2]);
    let width = (directions.len() * lstm.units) as i64;
    (
        graph.add_list_op("Reshape", &sequence, &[0, 0, width]),
        graph.add_list_op("Reshape", &last, &[0, width]),
    )
}

fn add_scan(graph: &mut Graph, x: &Value, direction: Direction, is_reversed: i64) -> Outputs {
    let unit_count = direction[3].width();
    let [input, bias] = [0, 2].map(|role| graph.add_parameter(direction[role]));
    let input = graph.add_transpose(&input, &[1, 0]);
    let products = graph.add_op("MatMul", &[&x.name, &input]);
    let sums = graph.add_op("Add", &[&products, &bias]);
    let mask = graph.add_transpose(&x.mask, &[2, 0, 1]);
    // Broadcasting against the lengths gives the initial state its batch size.
    let lengths = x.add_lengths(graph);
    let zeros = graph.add_floats(&[unit_count], &vec![0.0; unit_count]);
    let initial_state = graph.add_op("Mul", &[&lengths, &zeros]);
    let body = build_step_graph(&graph.create_name("step"), direction[1], direction[3]);
    let attributes = [
        ("num_scan_inputs", Int(2)),
        ("scan_input_directions", Ints(&[is_reversed; 2])),
        ("scan_output_directions", Ints(&[is_reversed])),
        ("body", Subgraph(&body)),
    ];
    let [last, _cell, sequence] =
        graph.add_node("Scan", &[&initial_state, &initial_state, &sums, &mask], &attributes);
    (sequence, last)
}

/// One time step with peepholes. At the padding, the hidden state and the cell state are unchanged.
fn build_step_graph(name: &str, recurrent: &Parameter, peepholes: &Parameter) -> Graph {
    let mut graph = Graph::new(name);
    let unit_count = peepholes.width();
    let mut declare_input = |element, width: usize| {
        let name = graph.create_name("input");
        graph.declare_input(&name, element, &["batch", &width.to_string()]);
        name
    };
    let [hidden, cell, sums] =
        [unit_count, unit_count, 4 * unit_count].map(|width| declare_input(DataType::Float, width));
    let mask = declare_input(DataType::Bool, 1);
    let recurrent = graph.add_parameter(recurrent);
    let sums = graph.add_op_with("Gemm", &[&hidden, &recurrent, &sums], &[("transB", Int(1))]);
    let [input, forget, candidate, output] = graph.add_node("Split", &[&sums], &[("axis", Int(1))]);
    let peepholes = peepholes.values();
    let [input, forget, output] = [(input, 0), (forget, 1), (output, 2)].map(|(sum, gate)| {
        let peephole = graph.add_floats(&[unit_count], &peepholes[gate * unit_count..][..unit_count]);
        let product = graph.add_op("Mul", &[&cell, &peephole]);
        let sum = graph.add_op("Add", &[&sum, &product]);
        graph.add_op("Sigmoid", &[&sum])
    });
    let candidate = graph.add_op("Tanh", &[&candidate]);
    let retained = graph.add_op("Mul", &[&forget, &cell]);
    let update = graph.add_op("Mul", &[&input, &candidate]);
    let new_cell = graph.add_op("Add", &[&retained, &update]);
    let activated_cell = graph.add_op("Tanh", &[&new_cell]);
    let new_hidden = graph.add_op("Mul", &[&output, &activated_cell]);
    let hidden = graph.add_op("Where", &[&mask, &new_hidden, &hidden]);
    let cell = graph.add_op("Where", &[&mask, &new_cell, &cell]);
    for value in [&hidden, &cell, &hidden] {
        let name = graph.create_name("output");
        graph.declare_output(&name, value, &["batch", &unit_count.to_string()]);
    }
    graph
}
