//! Which texts an English-only model declines.

use reelsense_core::tokenizer::{Encoding, Tokenizer, TokenizerConfig, Vocabulary};
use reelsense_core::{find_decline_reason, reasons};

const COMMON_WORDS: &str = "the . , a and is was it not / : ) ( - + # @ n d 10 film war service room worst ever \
    great excellent loved wonderful 👍";
const RARE_WORDS: &str = "turgid interminable der und zu la es muy";

/// Placeholder words separate the common words from the rare ones, as in a real vocabulary.
fn create_tokenizer() -> Tokenizer {
    let placeholders = (0..20_000).map(|index| format!("w{index}"));
    let split_words = |words: &'static str| words.split_whitespace().map(String::from);
    let words = split_words(COMMON_WORDS).chain(placeholders).chain(split_words(RARE_WORDS));
    let config = TokenizerConfig { max_corrected_tokens: Some(80), ..TokenizerConfig::default() };
    Tokenizer::new(config, Vocabulary::from_lines(words.map(|word| word + "\n").collect()))
}

#[track_caller]
fn assert_reason(expected: Option<&str>, texts: &[&str]) {
    let tokenizer = create_tokenizer();
    let mut encoding = Encoding::default();
    for text in texts {
        tokenizer.encode(text, &mut encoding);
        assert_eq!(find_decline_reason(text, &encoding, &tokenizer, true), expected, "{text}");
    }
}

#[test]
fn english_with_names_or_rare_words_is_scored() {
    let long_text = "The room was great, and the service was excellent. ".repeat(20);
    assert_reason(
        None,
        &["Great", "Loved Kurosawa", "Turgid, interminable", "Amélie is wonderful", &long_text],
    );
}

#[test]
fn a_single_misspelling_or_hashtag_is_scored() {
    assert_reason(None, &["excelent", "wonderfull!", "#worstserviceever"]);
}

#[test]
fn scores_emoji_and_emoticons_are_scored() {
    assert_reason(None, &["10/10", "👍", ":)", ":-(", ":D", "A+"]);
}

#[test]
fn other_languages_are_declined() {
    let long_text = "Der Film war leider nicht sehenswert und viel zu laut. ".repeat(20);
    let texts = ["La habitación es muy pequeña", "Отличный сервис", "服务很好", &long_text];
    assert_reason(Some(reasons::NOT_ENGLISH), &texts);
}

#[test]
fn gibberish_is_declined() {
    assert_reason(Some(reasons::UNKNOWN_WORDS), &["qzxv", "hjklmnbv"]);
}

#[test]
fn placeholders_and_addresses_have_no_words() {
    assert_reason(Some(reasons::NO_WORDS), &["N/A", "n.a.", "-", "...", "()", ":", "[removed]"]);
    let addresses =
        ["@great", "@the_room @film", "https://example.com/great", "www.film.org", "a.n@film.org"];
    assert_reason(Some(reasons::NO_WORDS), &addresses);
}

#[test]
fn addresses_do_not_count_as_unknown_words() {
    assert_reason(None, &["@qzxv_hjkl @mnbv_77 @xkq great https://zq.xv/hjk", "@qzxv :)"]);
}
