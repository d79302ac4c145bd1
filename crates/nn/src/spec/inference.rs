//! Shape inference, which also validates every layer.

use super::budget::Budget;
use super::error::ArchitectureError;
use super::graph::{Head, Node, find_dependencies, find_node, resolve_inputs};
use super::shape::{LayerShapes, NodeShapes, Shape, ShapeContext};

/// The output of a node or layer.
#[derive(Clone, Copy)]
struct Value {
    shape: Shape,
    /// See [`LayerShapes::input_margin`].
    margin: usize,
    is_logits: bool,
}

pub(crate) fn infer_shapes(
    nodes: &[Node],
    heads: &[Head],
    vocabulary_size: usize,
    max_length: Option<usize>,
) -> Result<(Vec<NodeShapes>, Budget), ArchitectureError> {
    let node_inputs = resolve_inputs(nodes, heads)?;
    let class_counts = find_class_counts(nodes, heads);
    let mut budget = Budget::new(max_length);
    let mut outputs: Vec<Value> = Vec::new();
    let mut shapes = Vec::new();
    for ((node, inputs), class_count) in nodes.iter().zip(node_inputs).zip(class_counts) {
        let mut value = concatenate_inputs(nodes, &outputs, &inputs)?;
        if inputs.len() > 1 && value.shape.is_sequence() {
            budget.add_row_activations(value.shape.width(), value.shape.stride());
        }
        let mut layers = Vec::new();
        for (index, spec) in node.layers.iter().enumerate() {
            let create_error = |cause| ArchitectureError::in_layer(&node.name, index, cause);
            let mut context = ShapeContext {
                input: value.shape,
                vocabulary_size,
                max_length,
                class_count,
                layer_type: spec.type_name(),
                name_prefix: format!("{}.{index}", node.name),
                parameters: Vec::new(),
            };
            let definition = spec.as_definition();
            let layer = LayerShapes {
                input: value.shape,
                output: definition.infer_shape(&mut context).map_err(create_error)?,
                parameters: context.parameters,
                chunk_rule: definition.get_chunk_rule(),
                input_margin: value.margin,
            };
            value = Value {
                shape: layer.output,
                margin: budget.add_layer(&layer).map_err(create_error)?,
                is_logits: definition.outputs_logits(value.is_logits),
            };
            layers.push(layer);
        }
        for head in heads.iter().filter(|head| head.outputs.contains(&node.name)) {
            check_output(head, value).map_err(|cause| ArchitectureError {
                head: Some(head.name.clone()),
                ..ArchitectureError::in_layer(&node.name, node.layers.len() - 1, cause)
            })?;
        }
        outputs.push(value);
        shapes.push(NodeShapes { inputs, layers });
    }
    Ok((shapes, budget))
}

/// Returns for each node the class count of the heads that it is an output of, or else of those that depend on
/// it; `None` if they differ.
fn find_class_counts(nodes: &[Node], heads: &[Head]) -> Vec<Option<usize>> {
    let dependencies: Vec<_> =
        heads.iter().map(|head| find_dependencies(nodes, head.outputs.iter())).collect();
    let find_class_count = |index: usize| {
        let is_output_of =
            |head: &Head| head.outputs.iter().any(|name| find_node(nodes, name) == Some(index));
        let is_output = heads.iter().any(is_output_of);
        let mut counts = heads
            .iter()
            .zip(&dependencies)
            .filter(|(head, is_required)| if is_output { is_output_of(head) } else { is_required[index] })
            .map(|(head, _)| head.class_count);
        counts.next().filter(|&first| counts.all(|count| count == first))
    };
    (0..nodes.len()).map(find_class_count).collect()
}

/// Returns the input of the node that follows those whose `outputs` are known.
fn concatenate_inputs(
    nodes: &[Node],
    outputs: &[Value],
    inputs: &[usize],
) -> Result<Value, ArchitectureError> {
    let Some((&first, others)) = inputs.split_first() else {
        return Ok(Value { shape: Shape::Tokens, margin: 0, is_logits: false });
    };
    let mut joined = outputs[first];
    for &input in others {
        let value = outputs[input];
        if value.shape.with_width(0) != joined.shape.with_width(0) {
            let cause = format!(
                "inputs must be all vectors or all sequences of one stride, but {:?} is {} and {:?} is {}",
                nodes[first].name, outputs[first].shape, nodes[input].name, value.shape
            );
            return Err(ArchitectureError::in_node(&nodes[outputs.len()].name, cause));
        }
        joined = Value {
            shape: joined.shape.with_width(joined.shape.width().saturating_add(value.shape.width())),
            margin: joined.margin.max(value.margin),
            is_logits: false,
        };
    }
    Ok(joined)
}

fn check_output(head: &Head, Value { shape, is_logits, .. }: Value) -> Result<(), String> {
    let name = &head.name;
    if head.task.is_per_token() && !matches!(shape, Shape::Sequence { stride: 1, .. }) {
        return Err(format!("head {name:?} needs one row for each token, but this layer outputs {shape}"));
    }
    if !head.task.is_per_token() && shape.is_sequence() {
        return Err(format!(
            "head {name:?} needs a vector, but this layer outputs {shape}: reduce it first with global-max-pool, \
             global-average-pool, attention-pool, flatten or lstm"
        ));
    }
    if !is_logits || shape.width() != head.class_count {
        return Err(format!(
            "the last layer must score each class of head {name:?}: end with a dense layer that has no `units`"
        ));
    }
    Ok(())
}
