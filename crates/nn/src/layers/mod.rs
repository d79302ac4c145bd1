//! The layers. Each file has one layer's settings as recipes write them, its shape inference, and its forward and
//! backward pass. A new layer is one file that implements `LayerDefinition`, and its entry in `registry.rs`.

mod activation;
mod attention_pool;
pub(crate) mod conv;
pub(crate) mod conv_global_max_pool;
mod conv_products;
pub(crate) mod definition;
mod dense;
mod dropout;
pub(crate) mod embedding;
mod flatten;
mod global_average_pool;
mod global_max_pool;
mod lstm;
mod max_pool;
mod ngram_bag;
mod ngram_hasher;
mod ngram_sum;
mod ngrams;
pub(crate) mod registry;
mod softmax;
mod word_bag;

pub use activation::Activation;
pub use attention_pool::AttentionPool;
pub use conv::Conv;
pub use dense::Dense;
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use flatten::Flatten;
pub use global_average_pool::GlobalAveragePool;
pub use global_max_pool::GlobalMaxPool;
pub use lstm::spec::Lstm;
pub use max_pool::MaxPool;
pub use ngram_bag::NgramBag;
pub use ngram_hasher::NgramHasher;
pub use ngrams::Ngrams;
pub use registry::LayerSpec;
pub use softmax::Softmax;
pub use word_bag::WordBag;
