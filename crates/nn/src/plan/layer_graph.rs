//! A network as a graph of single layers, without the grouping into nodes.

use crate::layers::definition::LayerInstance;
use crate::layers::registry::LayerSpec;
use crate::network::Network;
use crate::spec::shape::Shape;

pub(super) struct Vertex<'a> {
    /// `None` for the concatenation of a node's inputs.
    pub layer: Option<(&'a LayerSpec, LayerInstance<'a>)>,
    pub output: Shape,
    /// The indices of the vertices that it reads, and of those that read it.
    pub inputs: Vec<usize>,
    pub consumers: Vec<usize>,
}

pub(super) struct LayerGraph<'a> {
    /// In topological order.
    pub vertices: Vec<Vertex<'a>>,
    /// The last vertex of each node.
    pub node_outputs: Vec<usize>,
}

impl<'a> LayerGraph<'a> {
    pub fn new(network: &'a Network) -> Self {
        let mut graph = Self { vertices: Vec::new(), node_outputs: Vec::new() };
        let mut first_parameter = 0;
        let mut cache = 0;
        for (node, node_shapes) in network.architecture().nodes.iter().zip(network.shapes()) {
            let mut inputs: Vec<usize> =
                node_shapes.inputs.iter().map(|&input| graph.node_outputs[input]).collect();
            if inputs.len() > 1 {
                inputs = vec![graph.add_vertex(None, node_shapes.layers[0].input, inputs)];
            }
            for (spec, shapes) in node.layers.iter().zip(&node_shapes.layers) {
                let instance = LayerInstance { shapes, first_parameter, cache };
                inputs = vec![graph.add_vertex(Some((spec, instance)), shapes.output, inputs)];
                first_parameter += shapes.parameters.len();
                cache += usize::from(matches!(spec, LayerSpec::Embedding(_)));
            }
            graph.node_outputs.push(inputs[0]);
        }
        graph
    }

    fn add_vertex(
        &mut self,
        layer: Option<(&'a LayerSpec, LayerInstance<'a>)>,
        output: Shape,
        inputs: Vec<usize>,
    ) -> usize {
        let index = self.vertices.len();
        inputs.iter().for_each(|&input| self.vertices[input].consumers.push(index));
        self.vertices.push(Vertex { layer, output, inputs, consumers: Vec::new() });
        index
    }

    /// Returns the index and settings of the only layer among `consumers`, if there is exactly one.
    pub fn get_sole_layer(&self, consumers: &[usize]) -> Option<(usize, &'a LayerSpec)> {
        let &[index] = consumers else { return None };
        self.vertices[index].layer.map(|(spec, _)| (index, spec))
    }
}
