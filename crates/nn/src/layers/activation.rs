//! Activation functions.

use serde::{Deserialize, Serialize};

/// The function applied to the output of a convolution or dense layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    /// The identity.
    #[default]
    None,
    /// Negative values become zero.
    Relu,
    /// Negative values are multiplied by 0.3, as in Keras.
    LeakyRelu,
}

impl Activation {
    /// The factor on negative values.
    pub fn slope(self) -> f32 {
        match self {
            Self::None => 1.0,
            Self::Relu => 0.0,
            Self::LeakyRelu => 0.3,
        }
    }
}
