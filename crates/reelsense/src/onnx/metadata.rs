//! What a program needs to feed the graph and read its output, without this library.

use reelsense_core::tokenizer::Cleaning;
use reelsense_core::{HeadConfig, Model, Task};
use serde_json::{Value, json};

use super::inputs::{InputContent, list_inputs};
use super::proto::StringStringEntryProto;

const COMMON_RULES: [&str; 5] = [
    "Replace each HTML tag by a space, and decode HTML entities.",
    "Read curly and modifier apostrophes, ` and ´ as ', curly and angled quotes as \", and dashes as -.",
    "Drop soft hyphens, zero-width and direction marks, variation selectors and skin tones.",
    "Apply Unicode's compatibility decomposition (NFKD), then lower case.",
    "A word is a run of letters, digits and combining marks. Each Thai, Lao, kana or Han character is a word.",
];
const FULL_RULES: [&str; 3] = [
    "Drop an apostrophe that follows a word's character and precedes a letter; any other is a space.",
    "Each word is a token, and so is each other character that is no space or control code.",
    "In a word that the vocabulary lacks, shorten each run of three or more of an ASCII letter to one or two \
     (after the fourth run, to one), and take the least id among those spellings.",
];
const WORDS_RULES: [&str; 1] =
    ["Each word of two characters or more is a token. Everything else, apostrophes included, is a space."];
const LAST_RULES: [&str; 2] = [
    "Keep the first max_tokens tokens, unless that is null.",
    "A token's id is its index in the vocabulary, from 0. Any token that is not there has id 0.",
];
const CORRECTION_RULES: [&str; 3] = [
    "In a text of at most max_corrected_tokens tokens, correct each token of id 0 that has at most 40 letters, all from \
     a to z, and then apply max_tokens again. Candidates are the words with ids 1 to 12000; among equal matches, take \
     the least id.",
    "If the token has 5 letters or more, compare it with the candidates of 5 to 40 such letters, with each run of one \
     letter reduced to one in both. A deletion removes any one letter but the first. Take a candidate that equals it; \
     else one with a deletion that equals it; else one that equals a deletion of it, or shares a deletion with it.",
    "Otherwise split it into the fewest candidates, each as long as possible from the left, where those of 1 or 2 \
     letters need an id of at most 200. Use these tokens if their mean length is 3 or more.",
];
const SUBWORD_RULES: [&str; 2] = [
    "Split each token of id 0 that has at most 64 bytes: from the left, take the longest run of at most 16 bytes that is \
     in the vocabulary, with ## before it unless it starts the token. Skip a character that starts no such run.",
    "Those runs replace the token, if there are any. Then apply max_tokens again.",
];
const NGRAM_HASH: &str = "For each run of 1 to `order` ids, start with h = 0, and for each id, modulo 2^32: \
    m = (h + id + 1) * 0x9E3779B1; h = (m ^ (m >> 15)) * 0x85EBCA6B. Its bucket is h >> (32 - bits). \
    List each bucket once, in any order.";

/// The name of the graph's output for the head at `position` of the selection.
pub(super) fn get_output_name(position: usize, head: &HeadConfig) -> String {
    if position == 0 { "probabilities".into() } else { format!("{}_probabilities", head.name) }
}

/// Each value is JSON.
pub(super) fn list_metadata(model: &Model) -> Vec<StringStringEntryProto> {
    let config = model.parts().tokenizer.config();
    let cleaning_rules = match config.cleaning {
        Cleaning::Full => &FULL_RULES[..],
        Cleaning::Words => &WORDS_RULES,
    };
    let correction_rules = if config.max_corrected_tokens.is_some() { &CORRECTION_RULES[..] } else { &[] };
    let subword_rules = if config.subwords { &SUBWORD_RULES[..] } else { &[] };
    let cleaning = json!({
        "name": config.cleaning,
        "max_tokens": config.max_tokens,
        "max_corrected_tokens": config.max_corrected_tokens,
        "rules": ([&COMMON_RULES, cleaning_rules, &LAST_RULES, correction_rules, subword_rules].concat()),
    });
    let ngrams = list_inputs(model).into_iter().filter_map(|input| {
        let InputContent::NgramBuckets { order, bits } = input.content else { return None };
        Some((input.name, json!({"order": order, "bits": bits, "hash": NGRAM_HASH})))
    });
    let outputs = model.selected_heads().enumerate().map(|(position, head)| {
        let mut output = json!({"head": head.name, "task": head.task, "labels": head.labels});
        if head.task == Task::MultiLabel {
            output["thresholds"] = (0..head.labels.len()).map(|label| head.get_threshold(label)).collect();
        }
        (get_output_name(position, head), output)
    });
    let entries = [
        ("labels", json!(model.labels())),
        ("outputs", Value::Object(outputs.collect())),
        ("vocabulary", std::iter::once("").chain(model.vocabulary()).collect()),
        ("cleaning", cleaning),
        ("ngrams", Value::Object(ngrams.collect())),
    ];
    entries.map(|(key, value)| StringStringEntryProto { key: key.into(), value: value.to_string() }).into()
}
