//! Chooses the operators of a network. The fusions, which may cross nodes, are:
//!
//! - an embedding with each plain convolution that reads it, and a max pooling after either;
//! - a plain convolution with the global max pooling that alone reads it.
//!
//! A head's output is a dense or n-gram layer, so no fusion removes a value that a head reads.

use super::layer_graph::LayerGraph;
use crate::layers::conv_global_max_pool;
use crate::layers::definition::{LayerDefinition, LayerInstance};
use crate::layers::embedding::Embedding;
use crate::layers::registry::LayerSpec;
use crate::network::{Fusion, Network};
use crate::projection::layout::{CacheLayout, Projection};
use crate::runtime::executor::{Executor, Operation, Stage, Step};
use crate::runtime::filters::ConvFilters;

/// A convolution with more products for each token is not folded into its embedding, to bound the cache's size.
const MAX_SLOT_SIZE: usize = 8192;

/// One thread's operators for a network.
pub(crate) struct Plan {
    pub executor: Executor,
    /// One for each embedding.
    pub cache_layouts: Vec<CacheLayout>,
    /// `[head][output]`: the index of the step that gives the logits.
    pub head_outputs: Vec<Vec<usize>>,
}

pub(crate) fn build_plan(network: &Network) -> Plan {
    let graph = LayerGraph::new(network);
    let mut builder = PlanBuilder {
        graph: &graph,
        fusion: network.fusion(),
        steps: Vec::new(),
        step_of_vertex: vec![None; graph.vertices.len()],
        cache_layouts: Vec::new(),
    };
    for vertex in 0..graph.vertices.len() {
        if builder.step_of_vertex[vertex].is_none() {
            builder.lower_vertex(vertex);
        }
    }
    let architecture = network.architecture();
    let find_step = |name: &String| {
        let node = architecture.find_node(name).expect("validated by Network::new");
        builder.get_step(graph.node_outputs[node])
    };
    let head_outputs =
        architecture.heads.iter().map(|head| head.outputs.iter().map(find_step).collect()).collect();
    Plan { executor: Executor::new(builder.steps), cache_layouts: builder.cache_layouts, head_outputs }
}

struct PlanBuilder<'a> {
    graph: &'a LayerGraph<'a>,
    fusion: Fusion,
    steps: Vec<Step>,
    step_of_vertex: Vec<Option<usize>>,
    cache_layouts: Vec<CacheLayout>,
}

impl PlanBuilder<'_> {
    fn get_step(&self, vertex: usize) -> usize {
        self.step_of_vertex[vertex].expect("vertices are lowered in topological order")
    }

    fn lower_vertex(&mut self, vertex: usize) {
        let Some((spec, instance)) = self.graph.vertices[vertex].layer else {
            return self.add_step(Operation::Concat, &[vertex]);
        };
        if let LayerSpec::Embedding(embedding) = spec {
            return self.lower_embedding(vertex, embedding, instance);
        }
        if let Some(filters) = self.get_fusable_filters(vertex)
            && let Some((pool, LayerSpec::GlobalMaxPool(max_pool))) =
                self.graph.get_sole_layer(&self.graph.vertices[vertex].consumers)
        {
            let pooled_rows = max_pool.get_pooled_rows(instance.shapes.input.stride());
            let operator = conv_global_max_pool::create_operator(filters, pooled_rows);
            return self.add_step(Operation::Layer(operator), &[vertex, pool]);
        }
        self.add_step(Operation::Layer(spec.as_definition().create_operator(instance)), &[vertex]);
    }

    /// Returns the filters of `vertex` if fusion is enabled and it is a convolution without dilation or residual.
    fn get_fusable_filters(&self, vertex: usize) -> Option<ConvFilters> {
        match self.graph.vertices[vertex].layer {
            Some((LayerSpec::Conv(conv), instance))
                if self.fusion == Fusion::Enabled && conv.dilation == 1 && !conv.residual =>
            {
                Some(conv.get_filters(instance))
            }
            _ => None,
        }
    }

    /// Adds a step for each folded convolution, and one for the vectors themselves if any other layer reads them.
    fn lower_embedding(&mut self, vertex: usize, embedding: &Embedding, instance: LayerInstance) {
        let graph = self.graph;
        let mut other_consumers = Vec::new();
        // Each has a projection, the vertices that it computes, and the vertices that read the result.
        let mut branches = Vec::new();
        for &consumer in &graph.vertices[vertex].consumers {
            let projection = self.get_fusable_filters(consumer).map(Projection::from_filters);
            match projection.filter(|projection| projection.slot_size() <= MAX_SLOT_SIZE) {
                Some(projection) => {
                    branches.push((projection, vec![vertex, consumer], &graph.vertices[consumer].consumers))
                }
                None => other_consumers.push(consumer),
            }
        }
        if !other_consumers.is_empty() {
            // It comes last, so that `vertex` maps to its step.
            branches.push((Projection::identity(embedding.dim), vec![vertex], &other_consumers));
        }
        let mut projections = Vec::new();
        for (projection, mut vertices, consumers) in branches {
            let mut pool_size = 1;
            if self.fusion == Fusion::Enabled
                && let Some((pool, LayerSpec::MaxPool(max_pool))) = graph.get_sole_layer(consumers)
            {
                pool_size = max_pool.size;
                vertices.push(pool);
            }
            let operator = match self.fusion {
                Fusion::Enabled => {
                    embedding.create_fused_operator(instance.cache, projections.len(), pool_size)
                }
                Fusion::Disabled => embedding.create_operator(instance),
            };
            self.add_step(Operation::Layer(operator), &vertices);
            projections.push(projection);
        }
        self.cache_layouts.push(CacheLayout {
            vectors: instance.first_parameter,
            adversarial_norm: embedding.adversarial,
            projections,
        });
    }

    /// Adds a step that computes the chain of `vertices`.
    fn add_step(&mut self, operation: Operation, vertices: &[usize]) {
        let all_vertices = &self.graph.vertices;
        let first = &all_vertices[vertices[0]];
        let stage = if all_vertices[vertices[vertices.len() - 1]].output.is_sequence() {
            Stage::Sequence
        } else if first.inputs.iter().any(|&input| all_vertices[input].output.is_sequence()) {
            Stage::Reduction
        } else {
            Stage::Vector
        };
        let instances =
            vertices.iter().filter_map(|&vertex| all_vertices[vertex].layer).map(|(_, instance)| instance);
        let parameters = instances
            .flat_map(|instance| (instance.first_parameter..).take(instance.shapes.parameters.len()))
            .collect();
        let cache = match first.layer {
            Some((LayerSpec::Embedding(_), instance)) => Some(instance.cache),
            _ => None,
        };
        let inputs = first.inputs.iter().map(|&input| self.get_step(input)).collect();
        vertices.iter().for_each(|&vertex| self.step_of_vertex[vertex] = Some(self.steps.len()));
        self.steps.push(Step { operation, inputs, stage, seed_index: vertices[0], parameters, cache });
    }
}
