//! Tokenization without a model.

pub use reelsense_core::tokenizer::Cleaning;
use reelsense_core::tokenizer::{Encoding, TokenizerConfig};
pub use reelsense_train::build_corpus;
use reelsense_train::recipe::Text;
use reelsense_train::vectors::Corpus;

/// Tokenizes texts for [`vectors::train`](crate::vectors::train), keeping the words that occur `min_count` times.
pub fn corpus(texts: &[impl AsRef<str>], cleaning: Cleaning, min_count: u32) -> Corpus {
    build_corpus(texts, &Text { cleaning, min_count, max_words: usize::MAX, ..Text::default() })
}

/// The number of tokens in `text`.
pub fn count_tokens(text: &str, cleaning: Cleaning) -> usize {
    let mut encoding = Encoding::default();
    encoding.split_text(text, &TokenizerConfig { cleaning, ..TokenizerConfig::default() });
    encoding.tokens().len()
}
