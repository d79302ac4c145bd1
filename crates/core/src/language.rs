//! Decides whether an English-only model can score a text.
//!
//! Each word adds to a score that approximates the log-odds of English. The language detector takes as long as
//! several predictions, so it runs only where it can change the result.

use std::hint::select_unpredictable;

use whatlang::{Detector, Lang};

use crate::prediction::reasons::{NO_WORDS, NOT_ENGLISH, UNKNOWN_WORDS};
use crate::tokenizer::{Encoding, UNKNOWN_ID, Vocabulary, is_word};

/// A text is English if more than four fifths of its words are among this many most frequent ones.
const COMMON_WORD_COUNT: usize = 3000;
/// From this length, that share is first taken of all token ids, which vectorizes.
const MIN_LONG_TEXT_TOKEN_COUNT: usize = 20;

const INITIAL_SCORE: i64 = 6;
/// A known word scores this for each letter, less the base-2 logarithm of its frequency rank: the longer and the more
/// frequent it is, the less likely it is to occur in another language.
const LETTER_SCORE: i64 = 4;
const MAX_SCORED_LETTER_COUNT: usize = 7;
/// Foreign words are as often one edit away from an English word as misspellings are.
const CORRECTED_WORD_SCORE: i64 = -1;
const UNKNOWN_WORD_SCORE: i64 = -8;
/// Added once for any known emoji.
const EMOJI_SCORE: i64 = 4;
/// Subtracted in proportion to the detector's confidence in another language.
const MAX_DETECTOR_PENALTY: i64 = 24;

/// Fewer ASCII words with a negative score are declined as [`UNKNOWN_WORDS`].
const MIN_FOREIGN_WORD_COUNT: usize = 3;

const MAX_DETECTED_WORD_COUNT: usize = 40;
const MAX_DETECTED_WORD_BYTES: usize = 64;
/// The detector's time is proportional to their number. Other languages in Latin script resemble one of these more
/// than English, and other scripts need no candidate.
const CANDIDATE_LANGUAGES: [Lang; 12] = {
    use Lang::{Deu, Eng, Fra, Ind, Ita, Nld, Pol, Por, Spa, Swe, Tgl, Tur};
    [Eng, Deu, Fra, Ind, Ita, Nld, Pol, Por, Spa, Swe, Tgl, Tur]
};

#[derive(Default)]
struct WordStatistics {
    word_count: usize,
    common_count: usize,
    unknown_count: usize,
    corrected_count: usize,
    max_word_bytes: usize,
    has_emoji: bool,
    /// Counts only unknown words.
    has_non_ascii_word: bool,
    score: i64,
}

/// Why `text` is not English that `vocabulary` covers.
pub(crate) fn check_english(
    text: &str,
    encoding: &Encoding,
    vocabulary: &Vocabulary,
) -> Option<&'static str> {
    let ids = encoding.ids();
    let corrected_count = encoding.corrected_indices().len();
    let common_ids = vocabulary.get_frequent_ids(COMMON_WORD_COUNT);
    if ids.len() >= MIN_LONG_TEXT_TOKEN_COUNT
        && 5 * ids.iter().filter(|id| common_ids.contains(id)).count() > 4 * ids.len() + 5 * corrected_count
        && encoding.tokens().any(|token| token.len() > 1 && is_alphabetic(token))
    {
        return None;
    }

    if corrected_count == 0 && !is_placeholder(text, encoding) && has_conclusive_score(encoding) {
        return None;
    }

    let statistics = compute_word_statistics(encoding, vocabulary);
    let WordStatistics { word_count, common_count, unknown_count, score, .. } = statistics;
    if statistics.max_word_bytes < 2 {
        // Single letters with punctuation are a placeholder, such as "N/A".
        return (!statistics.has_emoji && !has_number_or_emoticon(encoding)).then_some(NO_WORDS);
    }
    if is_placeholder(text, encoding) {
        return Some(NO_WORDS);
    }
    if score >= MAX_DETECTOR_PENALTY || 5 * common_count > 4 * word_count {
        return None;
    }
    // One misspelled word or one hashtag, which may have been split into several tokens.
    if unknown_count == 0 && !text.trim().contains(char::is_whitespace) {
        return None;
    }
    if score < 0 {
        // The detector could only lower the score.
        let is_foreign = word_count >= MIN_FOREIGN_WORD_COUNT || statistics.has_non_ascii_word;
        return Some(if is_foreign { NOT_ENGLISH } else { UNKNOWN_WORDS });
    }
    // On one ASCII word the detector is little better than chance.
    if word_count == 1 && !statistics.has_non_ascii_word {
        return None;
    }
    let penalty = compute_foreign_confidence(text, encoding) * MAX_DETECTOR_PENALTY as f64;
    ((score as f64) < penalty).then_some(NOT_ENGLISH)
}

/// Whether the text is one word in square brackets, which a site leaves where it has removed a review.
fn is_placeholder(text: &str, encoding: &Encoding) -> bool {
    encoding.ids().len() == 3 && text.trim_start().starts_with('[') && text.trim_end().ends_with(']')
}

fn score_known_word(id: u32, byte_count: usize) -> i64 {
    // Ids are in descending order of frequency.
    LETTER_SCORE * byte_count.min(MAX_SCORED_LETTER_COUNT) as i64 - i64::from((id | 1).ilog2())
}

/// Whether a text without corrections has a word and a score that the detector cannot reverse. Most short texts do,
/// so this lower bound on their score has no branch for each token.
fn has_conclusive_score(encoding: &Encoding) -> bool {
    let mut score = INITIAL_SCORE;
    let mut has_word = false;
    for ((first_byte, byte_count), &id) in encoding.summarize_tokens().zip(encoding.ids()) {
        let word_score =
            select_unpredictable(id == UNKNOWN_ID, UNKNOWN_WORD_SCORE, score_known_word(id, byte_count));
        let is_ascii_word = first_byte.is_ascii_lowercase();
        // A token that is not ASCII may be a word, so it can only lower the bound.
        let is_counted = is_ascii_word | !first_byte.is_ascii() & (word_score < 0);
        score += word_score * i64::from(is_counted);
        has_word |= is_ascii_word & (byte_count > 1);
    }
    has_word && score >= MAX_DETECTOR_PENALTY
}

fn is_alphabetic(token: &[u8]) -> bool {
    is_word(token) && !token[0].is_ascii_digit()
}

fn compute_word_statistics(encoding: &Encoding, vocabulary: &Vocabulary) -> WordStatistics {
    let common_ids = vocabulary.get_frequent_ids(COMMON_WORD_COUNT);
    let mut corrected_indices = encoding.corrected_indices().iter().peekable();
    let mut statistics = WordStatistics { score: INITIAL_SCORE, ..WordStatistics::default() };
    for (index, (token, &id)) in encoding.tokens().zip(encoding.ids()).enumerate() {
        let is_corrected = corrected_indices.next_if_eq(&&index).is_some();
        if !is_alphabetic(token) {
            statistics.has_emoji |= id != UNKNOWN_ID && !token[0].is_ascii();
            continue;
        }
        statistics.word_count += 1;
        statistics.max_word_bytes = statistics.max_word_bytes.max(token.len());
        statistics.score += if id == UNKNOWN_ID {
            statistics.unknown_count += 1;
            statistics.has_non_ascii_word |= !token.is_ascii();
            UNKNOWN_WORD_SCORE
        } else if is_corrected {
            statistics.corrected_count += 1;
            CORRECTED_WORD_SCORE
        } else {
            statistics.common_count += usize::from(common_ids.contains(&id));
            score_known_word(id, token.len())
        };
    }
    // Where known words are the minority, a correction beside an unknown word is likelier to be foreign too.
    if 2 * (statistics.unknown_count + statistics.corrected_count) > statistics.word_count {
        let doubtful_count = statistics.corrected_count.min(statistics.unknown_count);
        statistics.score += doubtful_count as i64 * (UNKNOWN_WORD_SCORE - CORRECTED_WORD_SCORE);
    }
    statistics.score += EMOJI_SCORE * i64::from(statistics.has_emoji);
    statistics
}

/// Whether there is a known number, as in "9/10", or the eyes of an emoticon or the sign of a grade ("A+") beside
/// another character.
fn has_number_or_emoticon(encoding: &Encoding) -> bool {
    let is_mark = |token: &[u8]| matches!(token, b":" | b";" | b"=" | b"^" | b"+");
    let has_emoticon = encoding.tokens().any(is_mark) && !encoding.tokens().all(is_mark);
    has_emoticon
        || encoding
            .tokens()
            .zip(encoding.ids())
            .any(|(token, &id)| id != UNKNOWN_ID && token[0].is_ascii_digit())
}

/// The detector's confidence, from 0 to 1, in the likeliest language against English.
fn compute_foreign_confidence(text: &str, encoding: &Encoding) -> f64 {
    // The source keeps its accents composed, as the detector expects.
    let words = encoding.spans().zip(encoding.tokens()).filter(|(_, token)| is_alphabetic(token));
    let words = words.map(|(span, _)| &text[span]).take(MAX_DETECTED_WORD_COUNT);
    let words: Vec<&str> =
        words.map(|word| &word[..word.floor_char_boundary(MAX_DETECTED_WORD_BYTES)]).collect();
    let sample = words.join(" ");
    let detect_language = |languages: &[Lang]| Detector::with_allowlist(languages.to_vec()).detect(&sample);
    match detect_language(&CANDIDATE_LANGUAGES).map(|info| info.lang()) {
        Some(Lang::Eng) => 0.0,
        Some(language) => detect_language(&[Lang::Eng, language]).map_or(1.0, |info| info.confidence()),
        // No candidate is written in this script.
        None => 1.0,
    }
}
