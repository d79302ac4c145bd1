//! The optimizer's settings and its step.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::{ParameterState, StateTensor};
use super::task::split_into_tasks;
use crate::buffer::AlignedBuffer;
use crate::kernels::update::UpdateRule;
use crate::learner::Learner;
use crate::network::Network;
use crate::parameter::Parameter;
use crate::spec::shape::ParameterKind;

const ADAM_FIRST_MOMENT_DECAY: f32 = 0.9;
const ADAM_SECOND_MOMENT_DECAY: f32 = 0.999;
const RMSPROP_DECAY: f32 = 0.9;
const EPSILON: f32 = 1e-7;

/// The update rule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OptimizerMethod {
    /// Plain gradient descent.
    Sgd,
    /// With Keras's decay of 0.9.
    Rmsprop,
    /// With decays of 0.9 and 0.999.
    Adam,
}

/// The settings that are constant from step to step.
#[derive(Clone, Copy, Debug)]
pub struct OptimizerSettings {
    /// The update rule.
    pub method: OptimizerMethod,
    /// The learning rate.
    pub rate: f32,
    /// Adds `l2 / 2` times the squared dense weights to the loss.
    pub l2: f32,
    /// The maximum norm of the gradient. [`ParameterKind::NgramWeights`] are neither counted nor clipped.
    pub clip: Option<f32>,
}

/// Updates a network from the gradients of a [`Learner`], on the current rayon pool.
pub struct Optimizer {
    settings: OptimizerSettings,
    /// One for each parameter.
    states: Vec<ParameterState>,
    /// The number of steps taken.
    pub step_count: u32,
}

impl Optimizer {
    /// Creates an optimizer that has taken no step.
    pub fn new(network: &Network, settings: OptimizerSettings) -> Self {
        let create_state = |parameter: &Parameter| {
            let method = if parameter.kind == ParameterKind::NgramWeights {
                OptimizerMethod::Sgd
            } else {
                settings.method
            };
            let allocate_moments = || AlignedBuffer::zeros(parameter.element_count());
            ParameterState {
                name: parameter.name.clone(),
                shape: parameter.shape.clone(),
                first_moments: (method == OptimizerMethod::Adam).then(allocate_moments),
                second_moments: (method != OptimizerMethod::Sgd).then(allocate_moments),
                last_update_steps: (method == OptimizerMethod::Rmsprop && parameter.is_table())
                    .then(|| vec![0; parameter.shape[0]]),
                element_rates: None,
            }
        };
        Self { settings, states: network.parameters().iter().map(create_state).collect(), step_count: 0 }
    }

    /// Sets a factor on the rate of each element of a [`ParameterKind::NgramWeights`] parameter.
    ///
    /// # Panics
    /// If there is no such parameter, or `rates` does not have its element count.
    pub fn set_element_rates(&mut self, parameter_name: &str, rates: Vec<f32>) {
        let state = self.states.iter_mut().find(|state| state.name == parameter_name);
        let state = state.unwrap_or_else(|| panic!("there is no parameter named {parameter_name}"));
        assert_eq!(
            rates.len(),
            state.shape.iter().product::<usize>(),
            "one rate for each element of {parameter_name}"
        );
        state.element_rates = Some(rates);
    }

    /// The tensors to save in a checkpoint, along with [`Optimizer::step_count`].
    pub fn state_tensors(&self) -> Vec<StateTensor<&[u8]>> {
        self.states.iter().flat_map(ParameterState::get_tensors).collect()
    }

    /// The same tensors, to restore.
    pub fn state_tensors_mut(&mut self) -> Vec<StateTensor<&mut [u8]>> {
        self.states.iter_mut().flat_map(ParameterState::get_tensors_mut).collect()
    }

    /// Takes one step along the learner's gradient, with every rate multiplied by `rate_multiplier`.
    pub fn step(&mut self, network: &mut Network, learner: &Learner, rate_multiplier: f32) {
        self.step_count += 1;
        let step = self.step_count;
        let OptimizerSettings { method, rate, l2, clip } = self.settings;
        let gradients: Vec<_> =
            (0..self.states.len()).map(|index| learner.get_partial_gradients(index)).collect();
        let mut tasks = Vec::new();
        for ((parameter, state), gradients) in
            network.parameters_mut().iter_mut().zip(&mut self.states).zip(&gradients)
        {
            if parameter.is_trainable() && gradients.iter().any(|gradient| !gradient.values.is_empty()) {
                split_into_tasks(parameter, state, gradients, &mut tasks);
            }
        }
        let gradient_scale = clip.map_or(1.0, |max_norm| {
            let squared_norms: Vec<f32> =
                tasks.par_iter_mut().map(|task| task.compute_squared_norm()).collect();
            (max_norm / (squared_norms.iter().sum::<f32>().sqrt() + 1e-6)).min(1.0)
        });
        let is_adam = method == OptimizerMethod::Adam;
        let second_moment_decay = if is_adam { ADAM_SECOND_MOMENT_DECAY } else { RMSPROP_DECAY };
        let compute_bias_correction =
            |decay: f32| if is_adam { 1.0 - f64::from(decay).powi(step as i32) } else { 1.0 };
        let first_correction = compute_bias_correction(ADAM_FIRST_MOMENT_DECAY) as f32;
        let second_correction = compute_bias_correction(second_moment_decay).sqrt() as f32;
        tasks.into_par_iter().with_max_len(1).for_each(|mut task| {
            if task.kind == ParameterKind::NgramWeights {
                return task.update_ngram_weights(rate_multiplier);
            }
            let rule = UpdateRule {
                rate: rate * rate_multiplier * task.rate * second_correction / first_correction,
                gradient_scale,
                l2: if task.kind == ParameterKind::Weights { l2 } else { 0.0 },
                first_moment_decay: ADAM_FIRST_MOMENT_DECAY,
                second_moment_decay,
                accumulated_decay: second_moment_decay,
                // This is the only difference between PyTorch's sparse and dense Adam.
                epsilon: if task.kind.is_table() { EPSILON } else { EPSILON * second_correction },
            };
            task.update_weights(rule, step);
        });
    }
}
