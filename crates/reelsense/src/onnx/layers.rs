//! Each layer as ONNX operators.

use reelsense_nn::layers::{Activation, Conv, Dense, Ngrams, WordBag};
use reelsense_nn::{LayerShapes, LayerSpec, Parameter, Shape};

use super::graph::Attribute::{Float, Int, Ints};
use super::graph::Graph;
use super::inputs::PADDING;
use super::lstm::add_lstm;
use super::proto::DataType;
use super::value::Value;

/// Adds `layer`, which reads `x`, and returns its output. `parameters` are the layer's own, in order.
pub(super) fn add_layer(
    graph: &mut Graph,
    layer: &LayerSpec,
    shapes: &LayerShapes,
    parameters: &[&Parameter],
    x: Value,
) -> Value {
    let output = match layer {
        LayerSpec::Embedding(_) => return add_lookup(graph, parameters[0], &x.name),
        LayerSpec::MaxPool(pool) => return add_max_pool(graph, pool.size as i64, &x),
        LayerSpec::Dropout(_) => return x,
        LayerSpec::Ngrams(_) => add_ngrams(graph, parameters[0], shapes.output.width(), &x.name),
        LayerSpec::NgramBag(_) => {
            let rows = add_lookup(graph, parameters[0], &x.name);
            add_global_average_pool(graph, &rows)
        }
        LayerSpec::WordBag(bag) => add_word_bag(graph, bag, parameters[0], &x.name),
        LayerSpec::Softmax(_) => graph.add_op("Softmax", &[&x.name]),
        LayerSpec::Conv(conv) => add_conv(graph, conv, parameters, &x),
        LayerSpec::GlobalMaxPool(pool) => add_global_max_pool(graph, pool.edge_rows, &x),
        LayerSpec::GlobalAveragePool(_) => add_global_average_pool(graph, &x),
        LayerSpec::AttentionPool(_) => add_attention_pool(graph, parameters[0], &x),
        LayerSpec::Flatten(_) => {
            add_flatten(graph, (shapes.output.width() / shapes.input.width()) as i64, &x)
        }
        LayerSpec::Lstm(lstm) => add_lstm(graph, lstm, parameters, &x),
        LayerSpec::Dense(dense) => add_dense(graph, dense, parameters, shapes.input, &x),
    };
    x.with_name(output)
}

fn add_lookup(graph: &mut Graph, table: &Parameter, indices: &str) -> Value {
    let table = graph.add_parameter(table);
    let is_token = graph.add_list_op("Greater", indices, &[PADDING]);
    let mask = graph.add_list_op("Unsqueeze", &is_token, &[1]);
    let indices = graph.add_op("Abs", &[indices]);
    let rows = graph.add_op("Gather", &[&table, &indices]);
    let sequence = graph.add_transpose(&rows, &[0, 2, 1]);
    Value { name: graph.add_zeroed_padding(&sequence, &mask), mask }
}

fn add_ngrams(graph: &mut Graph, table: &Parameter, width: usize, buckets: &str) -> String {
    let rows = add_lookup(graph, table, buckets);
    let sums = graph.add_sum(&rows.name, 2);
    let counts = rows.add_lengths(graph);
    // `Ngrams::scale` is `1 / sqrt(count + offset)`.
    let offset_counts = graph.add_scalar_op("Add", &counts, Ngrams::scale(0).powi(-2));
    let divisors = graph.add_op("Sqrt", &[&offset_counts]);
    let logits = graph.add_op("Div", &[&sums, &divisors]);
    // With two outputs, only the second has weights.
    graph.add_list_op("Pad", &logits, &[0, (width - table.width()) as i64, 0, 0])
}

fn add_word_bag(graph: &mut Graph, bag: &WordBag, table: &Parameter, distinct_ids: &str) -> String {
    let first_ids = bag.max_words.map(|count| graph.add_slice(distinct_ids, 1, count.get().into(), 1));
    let rows = add_lookup(graph, table, first_ids.as_deref().unwrap_or(distinct_ids));
    let sums = graph.add_sum(&rows.name, 2);
    let counts = rows.add_lengths(graph);
    let positive_counts = graph.add_scalar_op("Max", &counts, 1.0);
    let divisors = graph.add_op("Sqrt", &[&positive_counts]);
    graph.add_op("Div", &[&sums, &divisors])
}

fn add_activation(graph: &mut Graph, x: String, activation: Activation) -> String {
    match activation {
        Activation::None => x,
        Activation::Relu => graph.add_op("Relu", &[&x]),
        Activation::LeakyRelu => {
            graph.add_op_with("LeakyRelu", &[&x], &[("alpha", Float(activation.slope()))])
        }
    }
}

fn add_conv(graph: &mut Graph, conv: &Conv, parameters: &[&Parameter], x: &Value) -> String {
    let [weight, bias] = [0, 1].map(|index| graph.add_parameter(parameters[index]));
    let weight = graph.add_transpose(&weight, &[1, 2, 0]);
    let (before, after) = conv.padding();
    let attributes = [
        ("kernel_shape", Ints(&[conv.width as i64])),
        ("dilations", Ints(&[conv.dilation as i64])),
        ("pads", Ints(&[before as i64, after as i64])),
    ];
    let sums = graph.add_op_with("Conv", &[&x.name, &weight, &bias], &attributes);
    let mut y = add_activation(graph, sums, conv.activation);
    if conv.residual {
        y = graph.add_op("Add", &[&x.name, &y]);
    }
    graph.add_zeroed_padding(&y, &x.mask)
}

fn add_max_pool(graph: &mut Graph, size: i64, x: &Value) -> Value {
    let filled = graph.add_lowest_padding(&x.name, &x.mask);
    // The padding keeps a partial last window.
    let attributes =
        [("kernel_shape", Ints(&[size])), ("strides", Ints(&[size])), ("pads", Ints(&[0, size - 1]))];
    let y = graph.add_op_with("MaxPool", &[&filled], &attributes);
    let mask = graph.add_slice(&x.mask, 2, i64::MAX, size);
    Value { name: graph.add_zeroed_padding(&y, &mask), mask }
}

/// The mask of the first and last `row_count` positions of each text.
fn add_edge_mask(graph: &mut Graph, row_count: usize, x: &Value) -> String {
    let ones = graph.add_cast(&x.mask, DataType::Float);
    let axis = graph.add_ints(&[2]);
    let axis = graph.add_op("Squeeze", &[&axis]);
    // Each position's number, from 1, counted from the start of its text and from the end.
    let [from_start, from_end] =
        [0, 1].map(|reverse| graph.add_op_with("CumSum", &[&ones, &axis], &[("reverse", Int(reverse))]));
    let distances = graph.add_op("Min", &[&from_start, &from_end]);
    let is_edge = graph.add_scalar_op("LessOrEqual", &distances, row_count as f32);
    graph.add_op("And", &[&is_edge, &x.mask])
}

fn add_global_max_pool(graph: &mut Graph, edge_rows: Option<usize>, x: &Value) -> String {
    let mask = edge_rows.map_or_else(|| x.mask.clone(), |row_count| add_edge_mask(graph, row_count, x));
    let filled = graph.add_lowest_padding(&x.name, &mask);
    let y = graph.add_op_with("ReduceMax", &[&filled], &[("axes", Ints(&[2])), ("keepdims", Int(0))]);
    let is_non_empty = x.add_is_non_empty(graph);
    graph.add_masked_fill(&y, &is_non_empty, 0.0)
}

fn add_global_average_pool(graph: &mut Graph, x: &Value) -> String {
    let sums = graph.add_sum(&x.name, 2);
    let lengths = x.add_lengths(graph);
    let divisors = graph.add_scalar_op("Max", &lengths, 1.0);
    graph.add_op("Div", &[&sums, &divisors])
}

fn add_attention_pool(graph: &mut Graph, weight: &Parameter, x: &Value) -> String {
    let weight = graph.add_parameter(weight);
    // `[batch][head][position]`
    let scores = graph.add_op("MatMul", &[&weight, &x.name]);
    let scores = graph.add_masked_fill(&scores, &x.mask, -1e30);
    let attention = graph.add_op("Softmax", &[&scores]);
    let rows = graph.add_transpose(&x.name, &[0, 2, 1]);
    let pooled = graph.add_op("MatMul", &[&attention, &rows]);
    graph.add_op("Flatten", &[&pooled])
}

fn add_flatten(graph: &mut Graph, length: i64, x: &Value) -> String {
    let padded = graph.add_list_op("Pad", &x.name, &[0, 0, 0, 0, 0, length]);
    let truncated = graph.add_slice(&padded, 2, length, 1);
    let rows = graph.add_transpose(&truncated, &[0, 2, 1]);
    graph.add_op("Flatten", &[&rows])
}

fn add_dense(graph: &mut Graph, dense: &Dense, parameters: &[&Parameter], input: Shape, x: &Value) -> String {
    let [weight, bias] = [0, 1].map(|index| graph.add_parameter(parameters[index]));
    if let Shape::Vector { .. } = input {
        let sums = graph.add_op_with("Gemm", &[&x.name, &weight, &bias], &[("transB", Int(1))]);
        return add_activation(graph, sums, dense.activation);
    }
    let products = graph.add_op("MatMul", &[&weight, &x.name]);
    let bias = graph.add_list_op("Unsqueeze", &bias, &[1]);
    let sums = graph.add_op("Add", &[&products, &bias]);
    let y = add_activation(graph, sums, dense.activation);
    graph.add_zeroed_padding(&y, &x.mask)
}
