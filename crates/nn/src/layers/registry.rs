//! The list of layer types.

use serde::{Deserialize, Serialize};

use super::definition::LayerDefinition;

macro_rules! define_layers {
    ($($type_name:literal => $variant:ident($spec:ty),)*) => {
        /// The settings of one layer.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "type")]
        pub enum LayerSpec {
            $(
                #[doc = concat!("`type = \"", $type_name, "\"`.")]
                #[serde(rename = $type_name)]
                $variant($spec),
            )*
        }

        impl LayerSpec {
            /// The value of the `type` key.
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $type_name,)*
                }
            }

            pub(crate) fn as_definition(&self) -> &dyn LayerDefinition {
                match self {
                    $(Self::$variant(layer) => layer,)*
                }
            }
        }
    };
}

define_layers! {
    "embedding" => Embedding(super::embedding::Embedding),
    "ngrams" => Ngrams(super::ngrams::Ngrams),
    "ngram-bag" => NgramBag(super::ngram_bag::NgramBag),
    "word-bag" => WordBag(super::word_bag::WordBag),
    "conv" => Conv(super::conv::Conv),
    "max-pool" => MaxPool(super::max_pool::MaxPool),
    "global-max-pool" => GlobalMaxPool(super::global_max_pool::GlobalMaxPool),
    "global-average-pool" => GlobalAveragePool(super::global_average_pool::GlobalAveragePool),
    "attention-pool" => AttentionPool(super::attention_pool::AttentionPool),
    "flatten" => Flatten(super::flatten::Flatten),
    "dropout" => Dropout(super::dropout::Dropout),
    "lstm" => Lstm(super::lstm::spec::Lstm),
    "dense" => Dense(super::dense::Dense),
    "softmax" => Softmax(super::softmax::Softmax),
}
