//! Encodes any text with each tokenizer setting.

#![no_main]

use std::sync::LazyLock;

use reelsense_core::find_decline_reason;
use reelsense_core::tokenizer::{Cleaning, Encoding, Tokenizer, TokenizerConfig, Vocabulary};

static TOKENIZERS: LazyLock<[Tokenizer; 3]> = LazyLock::new(|| {
    let settings = [(Cleaning::Full, None), (Cleaning::Full, Some(5)), (Cleaning::Words, None)];
    settings.map(|(cleaning, max_tokens)| {
        let vocabulary = Vocabulary::from_lines("a\nso\ngood\nvery\n!\nterrible\ninternationally\n很\n".into());
        Tokenizer::new(TokenizerConfig { cleaning, max_tokens, max_corrected_tokens: Some(20), subwords: true }, vocabulary)
    })
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&selector, bytes)) = input.split_first() else { return };
    let tokenizer = &TOKENIZERS[usize::from(selector) % TOKENIZERS.len()];
    let text = String::from_utf8_lossy(bytes);
    let mut encoding = Encoding::default();
    tokenizer.encode(&text, &mut encoding);
    assert_eq!(encoding.ids().len(), encoding.spans().len());
    assert!(encoding.ids().len() <= tokenizer.config().max_tokens.unwrap_or(usize::MAX));
    assert!(encoding.ids().iter().all(|&id| (id as usize) < tokenizer.vocabulary().id_count()));
    assert!(encoding.spans().map(|span| span.start).is_sorted());
    assert!(encoding.spans().all(|span| text.get(span).is_some_and(|token| !token.is_empty())));
    assert!(encoding.tokens().all(|token| str::from_utf8(token).is_ok()));
    find_decline_reason(&text, &encoding, tokenizer, true);
});
