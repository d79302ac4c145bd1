//! Tokenized text as the corpus that word vectors are trained on.

use reelsense_core::tokenizer::{TokenBatch, Tokenizer, Vocabulary, extend_vocabulary};

use crate::recipe::Text;
use crate::vectors::Corpus;

/// Tokenizes `texts` for [`vectors::train`](crate::vectors::train), with a vocabulary of their own.
pub fn build_corpus(texts: &[impl AsRef<str>], settings: &Text) -> Corpus {
    let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
    let config = settings.to_tokenizer_config();
    let vocabulary =
        extend_vocabulary(&Vocabulary::default(), &texts, &config, settings.to_vocabulary_limits());
    let tokenizer = Tokenizer::new(config, vocabulary);
    convert_to_corpus(&[&tokenizer.encode_batch(&texts)], tokenizer.vocabulary())
}

pub(crate) fn convert_to_corpus(batches: &[&TokenBatch], vocabulary: &Vocabulary) -> Corpus {
    let mut corpus = Corpus { words: vocabulary.words().map(str::to_owned).collect(), ..Corpus::default() };
    for batch in batches {
        corpus.ends.extend(batch.ends().iter().map(|end| end + corpus.tokens.len()));
        // A corpus numbers its words from 0, and skips ids that are out of range, as the unknown id then is.
        corpus.tokens.extend(batch.ids().iter().map(|id| id.wrapping_sub(1)));
    }
    corpus
}
