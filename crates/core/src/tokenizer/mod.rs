//! From text to token ids: normalize, pre-tokenize, look up, and correct or split unknown words.

mod batch;
mod config;
mod encoding;
mod normalizer;
mod pipeline;
mod pre_tokenizer;
mod spelling;
mod subwords;
mod vocabulary;
mod vocabulary_builder;
mod word_key;

pub use batch::TokenBatch;
pub use config::{Cleaning, TokenizerConfig};
pub use encoding::{Encoding, is_word};
pub use pipeline::Tokenizer;
pub use subwords::{CONTINUATION_PREFIX, MAX_SUBWORD_LENGTH, split_subwords};
pub use vocabulary::{UNKNOWN_ID, Vocabulary};
pub use vocabulary_builder::{VocabularyLimits, extend_vocabulary};

#[cfg(test)]
mod tests;
