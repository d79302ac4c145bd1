//! Builds an ONNX graph node by node. Each `add_` method returns the name of the value that it adds.

use reelsense_nn::Parameter;

use super::proto::{
    AttributeProto, AttributeType, DataType, DimensionProto, GraphProto, NodeProto, TensorProto,
    TensorShapeProto, TensorTypeProto, TypeProto, ValueInfoProto,
};

/// The value of a node's attribute.
pub(super) enum Attribute<'a> {
    Int(i64),
    Ints(&'a [i64]),
    Float(f32),
    Text(&'a str),
    Subgraph(&'a Graph),
}

fn encode_attribute((name, value): &(&str, Attribute)) -> AttributeProto {
    let create = |kind: AttributeType| AttributeProto {
        name: (*name).into(),
        r#type: kind as i32,
        ..Default::default()
    };
    match *value {
        Attribute::Int(i) => AttributeProto { i: Some(i), ..create(AttributeType::Int) },
        Attribute::Ints(ints) => AttributeProto { ints: ints.into(), ..create(AttributeType::Ints) },
        Attribute::Float(f) => AttributeProto { f: Some(f), ..create(AttributeType::Float) },
        Attribute::Text(s) => AttributeProto { s: Some(s.into()), ..create(AttributeType::String) },
        Attribute::Subgraph(graph) => {
            AttributeProto { g: Some(graph.proto.clone()), ..create(AttributeType::Graph) }
        }
    }
}

/// Each size is a number, or the name of a dynamic dimension.
fn encode_value_info(name: &str, element: DataType, sizes: &[&str]) -> ValueInfoProto {
    let encode_dimension = |size: &&str| match size.parse() {
        Ok(size) => DimensionProto { dim_value: Some(size), dim_param: None },
        Err(_) => DimensionProto { dim_value: None, dim_param: Some((*size).into()) },
    };
    let shape = Some(TensorShapeProto { dim: sizes.iter().map(encode_dimension).collect() });
    let tensor_type = Some(TensorTypeProto { elem_type: element as i32, shape });
    ValueInfoProto { name: name.into(), r#type: Some(TypeProto { tensor_type }) }
}

pub(super) struct Graph {
    pub proto: GraphProto,
    name_count: usize,
}

impl Graph {
    pub fn new(name: &str) -> Self {
        Self { proto: GraphProto { name: name.into(), ..Default::default() }, name_count: 0 }
    }

    /// A name that is unique in this graph and in any that contains it.
    pub fn create_name(&mut self, role: &str) -> String {
        self.name_count += 1;
        format!("{}_{role}_{}", self.proto.name, self.name_count)
    }

    pub fn declare_input(&mut self, name: &str, element: DataType, sizes: &[&str]) {
        self.proto.input.push(encode_value_info(name, element, sizes));
    }

    pub fn declare_output(&mut self, name: &str, value: &str, sizes: &[&str]) {
        self.push_node("Identity", &[value], &[name.into()], &[]);
        self.proto.output.push(encode_value_info(name, DataType::Float, sizes));
    }

    fn add_constant(&mut self, element: DataType, shape: &[usize], raw_data: Vec<u8>) -> String {
        let name = self.create_name("constant");
        let dims = shape.iter().map(|&size| size as i64).collect();
        self.proto.initializer.push(TensorProto {
            name: name.clone(),
            dims,
            data_type: element as i32,
            raw_data,
        });
        name
    }

    pub fn add_floats(&mut self, shape: &[usize], values: &[f32]) -> String {
        self.add_constant(
            DataType::Float,
            shape,
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }

    pub fn add_parameter(&mut self, parameter: &Parameter) -> String {
        self.add_floats(&parameter.shape, &parameter.values())
    }

    pub fn add_scalar(&mut self, value: f32) -> String {
        self.add_floats(&[], &[value])
    }

    pub fn add_ints(&mut self, values: &[i64]) -> String {
        self.add_constant(
            DataType::Int64,
            &[values.len()],
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }

    fn push_node(&mut self, op: &str, inputs: &[&str], outputs: &[String], attributes: &[(&str, Attribute)]) {
        self.proto.node.push(NodeProto {
            op_type: op.into(),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: outputs.into(),
            attribute: attributes.iter().map(encode_attribute).collect(),
        });
    }

    /// Adds a node with `N` outputs.
    pub fn add_node<const N: usize>(
        &mut self,
        op: &str,
        inputs: &[&str],
        attributes: &[(&str, Attribute)],
    ) -> [String; N] {
        let outputs = std::array::from_fn(|_| self.create_name(op));
        self.push_node(op, inputs, &outputs, attributes);
        outputs
    }

    pub fn add_op_with(&mut self, op: &str, inputs: &[&str], attributes: &[(&str, Attribute)]) -> String {
        let [output] = self.add_node(op, inputs, attributes);
        output
    }

    pub fn add_op(&mut self, op: &str, inputs: &[&str]) -> String {
        self.add_op_with(op, inputs, &[])
    }

    /// For the operators whose second input is a list of axes or sizes.
    pub fn add_list_op(&mut self, op: &str, x: &str, list: &[i64]) -> String {
        let list = self.add_ints(list);
        self.add_op(op, &[x, &list])
    }

    /// For the operators whose second input is one number.
    pub fn add_scalar_op(&mut self, op: &str, x: &str, scalar: f32) -> String {
        let scalar = self.add_scalar(scalar);
        self.add_op(op, &[x, &scalar])
    }

    pub fn add_transpose(&mut self, x: &str, axes: &[i64]) -> String {
        self.add_op_with("Transpose", &[x], &[("perm", Attribute::Ints(axes))])
    }

    pub fn add_cast(&mut self, x: &str, to: DataType) -> String {
        self.add_op_with("Cast", &[x], &[("to", Attribute::Int(to as i64))])
    }

    /// `x` where `mask` is true, and `fill` elsewhere.
    pub fn add_masked_fill(&mut self, x: &str, mask: &str, fill: f32) -> String {
        let fill = self.add_scalar(fill);
        self.add_op("Where", &[mask, x, &fill])
    }

    /// Zeroes the finite `x` where `mask` is false. ONNX Runtime vectorizes `Mul`, and not `Where`.
    pub fn add_zeroed_padding(&mut self, x: &str, mask: &str) -> String {
        let factors = self.add_cast(mask, DataType::Float);
        self.add_op("Mul", &[x, &factors])
    }

    /// Lowers `x` to the least float where `mask` is false, so that no maximum selects it.
    pub fn add_lowest_padding(&mut self, x: &str, mask: &str) -> String {
        let greatest = self.add_scalar(f32::MAX);
        let limits = self.add_masked_fill(&greatest, mask, f32::MIN);
        self.add_op("Min", &[x, &limits])
    }

    /// The sum over `axis`, which is removed.
    pub fn add_sum(&mut self, x: &str, axis: i64) -> String {
        let axis = self.add_ints(&[axis]);
        self.add_op_with("ReduceSum", &[x, &axis], &[("keepdims", Attribute::Int(0))])
    }

    /// Every `step`th entry along `axis`, up to `end`.
    pub fn add_slice(&mut self, x: &str, axis: i64, end: i64, step: i64) -> String {
        let [start, end, axis, step] = [0, end, axis, step].map(|value| self.add_ints(&[value]));
        self.add_op("Slice", &[x, &start, &end, &axis, &step])
    }

    pub fn add_concat(&mut self, parts: &[String], axis: i64) -> String {
        let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
        self.add_op_with("Concat", &parts, &[("axis", Attribute::Int(axis))])
    }
}
