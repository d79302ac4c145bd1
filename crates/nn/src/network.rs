//! An architecture with its weights.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::kernels::cpu::Precision;
use crate::layers::registry::LayerSpec;
use crate::parameter::Parameter;
use crate::runtime::weights::Weights;
use crate::spec::architecture::Architecture;
use crate::spec::budget::Budget;
use crate::spec::error::ArchitectureError;
use crate::spec::inference::infer_shapes;
use crate::spec::shape::NodeShapes;

/// Whether adjacent layers run as fused operators. In `f32`, results differ only by rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fusion {
    /// The fast path.
    #[default]
    Enabled,
    /// One operator for each layer, as a reference for tests.
    Disabled,
}

/// An architecture and its weights.
#[derive(Clone)]
pub struct Network {
    architecture: Architecture,
    shapes: Vec<NodeShapes>,
    budget: Budget,
    parameters: Vec<Parameter>,
    fusion: Fusion,
    /// Unique to these parameter values within the process.
    version: u64,
}

fn allocate_version() -> u64 {
    static NEXT_VERSION: AtomicU64 = AtomicU64::new(0);
    NEXT_VERSION.fetch_add(1, Ordering::Relaxed)
}

impl Network {
    /// Validates the architecture. Parameters have no values, and take no memory, until each is loaded or
    /// [`Network::initialize`] is called.
    pub fn new(architecture: Architecture) -> Result<Self, ArchitectureError> {
        let Architecture { nodes, heads, vocabulary_size, max_length } = &architecture;
        let (shapes, budget) = infer_shapes(nodes, heads, *vocabulary_size, *max_length)?;
        let layers = shapes.iter().flat_map(|node| &node.layers);
        let parameters = layers.flat_map(|layer| &layer.parameters).map(Parameter::new).collect();
        Ok(Self {
            architecture,
            shapes,
            budget,
            parameters,
            fusion: Fusion::default(),
            version: allocate_version(),
        })
    }

    /// Gives every parameter its initial values.
    pub fn initialize(&mut self, seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        self.parameters_mut().iter_mut().for_each(|parameter| parameter.initialize(&mut rng.fork()));
    }

    /// The nodes and heads.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The shapes of each node's layers.
    pub fn shapes(&self) -> &[NodeShapes] {
        &self.shapes
    }

    /// The parameters, in the order of their nodes and layers.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The parameters, to modify. This invalidates what workspaces have cached.
    pub fn parameters_mut(&mut self) -> &mut [Parameter] {
        self.version = allocate_version();
        &mut self.parameters
    }

    /// The parameter with this name.
    pub fn find_parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// The parameter with this name, to modify.
    pub fn find_parameter_mut(&mut self, name: &str) -> Option<&mut Parameter> {
        self.parameters_mut().iter_mut().find(|parameter| parameter.name == name)
    }

    /// The indices of the parameters that have a row for each token id.
    pub fn list_token_tables(&self) -> Vec<usize> {
        let layers = self.architecture.nodes.iter().flat_map(|node| &node.layers);
        let layer_shapes = self.shapes.iter().flat_map(|node| &node.layers);
        let owners =
            layers.zip(layer_shapes).flat_map(|(layer, shapes)| shapes.parameters.iter().map(move |_| layer));
        let reads_ids = |layer: &LayerSpec| matches!(layer, LayerSpec::Embedding(_) | LayerSpec::WordBag(_));
        owners.enumerate().filter_map(|(index, layer)| reads_ids(layer).then_some(index)).collect()
    }

    /// Applies to the workspaces and learners that are created afterward.
    pub fn set_fusion(&mut self, fusion: Fusion) {
        self.fusion = fusion;
    }

    /// The number of tokens to truncate a training text to. Training does not split a text into chunks, and one of
    /// this length takes about 256 MB on its thread. It is at least 8192.
    pub fn max_training_length(&self) -> usize {
        self.budget.max_training_length()
    }

    pub(crate) fn fusion(&self) -> Fusion {
        self.fusion
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    pub(crate) fn get_weights(&self, precision: Precision) -> Weights<'_> {
        Weights { parameters: &self.parameters, version: self.version, precision }
    }
}
