//! Which texts get a reason instead of being scored.

use crate::language::check_english;
use crate::prediction::reasons;
use crate::tokenizer::{Encoding, Tokenizer, TokenizerConfig, UNKNOWN_ID};

/// Why `text`, which `tokenizer` has encoded into `encoding`, cannot be scored.
pub fn find_decline_reason(
    text: &str,
    encoding: &Encoding,
    tokenizer: &Tokenizer,
    english_only: bool,
) -> Option<&'static str> {
    if encoding.ids().is_empty() {
        Some(describe_empty_text(text))
    } else if english_only {
        check_english_without_addresses(text, encoding, tokenizer)
    } else if tokenizer.config().subwords {
        None
    } else {
        encoding.ids().iter().all(|&id| id == UNKNOWN_ID).then_some(reasons::UNKNOWN_WORDS)
    }
}

/// Handles, email addresses and URLs belong to no language, and state no opinion.
fn check_english_without_addresses(
    text: &str,
    encoding: &Encoding,
    tokenizer: &Tokenizer,
) -> Option<&'static str> {
    if text.split_whitespace().all(is_address) {
        return Some(reasons::NO_WORDS);
    }
    let reason = check_english(text, encoding, tokenizer.vocabulary())?;
    if !text.split_whitespace().any(is_address) {
        return Some(reason);
    }
    let prose: String =
        text.split_whitespace().filter(|part| !is_address(part)).flat_map(|part| [part, " "]).collect();
    let mut encoding = Encoding::default();
    tokenizer.encode(&prose, &mut encoding);
    check_english(&prose, &encoding, tokenizer.vocabulary())
}

/// Whether `part`, which has no white space, is a handle, an email address or a URL.
fn is_address(part: &str) -> bool {
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    let (name, suffix) = part.split_at(part.bytes().take_while(|&byte| is_name_byte(byte)).count());
    match suffix.strip_prefix('@') {
        Some(domain) => {
            let domain = domain.trim_end_matches(['.', ',', ':', '!', '?']);
            domain.bytes().all(is_name_byte) && (name.is_empty() || domain.contains('.'))
        }
        None => name.starts_with("www.") || suffix.starts_with("://") && !name.contains('.'),
    }
}

fn describe_empty_text(text: &str) -> &'static str {
    // The default cleaning keeps punctuation, which the model's own may have dropped.
    let mut encoding = Encoding::default();
    encoding.split_text(text, &TokenizerConfig::default());
    if encoding.tokens().len() == 0 && text.contains(['<', '&']) {
        reasons::ONLY_MARKUP
    } else if text.trim().is_empty() {
        reasons::EMPTY_TEXT
    } else {
        reasons::NO_WORDS
    }
}
