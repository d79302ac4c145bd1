//! Lists the words near each term that may state its opinion.

use std::ops::Range;

use reelsense_core::Attributions;

use super::analyzer::{MAX_OPINION_CANDIDATE_COUNT, Mention, OpinionCandidate};
use crate::data::labels::Polarity;

/// The number of tokens that are searched on each side of a term.
const WINDOW_TOKEN_COUNT: usize = 5;
/// This many of the most frequent words are always function words.
const FUNCTION_WORD_COUNT: usize = 20;
/// Any other frequent word is a function word unless it contributes this much to the log-odds, as "good" does.
const MIN_FREQUENT_WORD_CONTRIBUTION: f32 = 0.5;
/// Added to the distance of a word that precedes another content word, and so may only modify it: "a bit small".
const MODIFIER_PENALTY_TOKEN_COUNT: usize = 6;
/// The evidence that a word is expected to gain from the rest of the file.
const PRIOR_EVIDENCE: f32 = 0.7;
/// The greatest distance in tokens from a negation to the word that it negates.
const NEGATION_TOKEN_COUNT: usize = 3;

/// A token's byte range and its contribution toward the positive class.
type Token = (Range<usize>, f32);

/// Fills the `opinion_candidates` of each positive or negative mention from its clause.
pub(super) fn fill_opinion_candidates(
    text: &str,
    attributions: &Attributions,
    frequent_words: &[String],
    mentions: &mut [Mention],
) {
    let tokens: Vec<Token> = attributions.iter_tokens().collect();
    let find_token = |offset: usize| tokens.partition_point(|(span, _)| span.start < offset);
    let is_in_clause = |(span, _): &&Token| {
        !text[span.clone()].starts_with(['.', ',', ';', '!', '?', '(', ')', '\n', '—', '–', '…'])
    };
    let is_content_word = |(span, contribution): &Token| {
        let word = &text[span.clone()];
        let rank = frequent_words.iter().position(|frequent| frequent.eq_ignore_ascii_case(word));
        let is_function_word = rank.is_some_and(|rank| {
            rank < FUNCTION_WORD_COUNT || contribution.abs() < MIN_FREQUENT_WORD_CONTRIBUTION
        });
        !is_function_word && word.len() >= 3 && word.starts_with(char::is_alphabetic) && !is_negation(word)
    };
    for index in 0..mentions.len() {
        let sign = match mentions[index].sentiment {
            Polarity::Positive => 1.0,
            Polarity::Negative => -1.0,
            Polarity::Neutral | Polarity::Mixed => continue,
        };
        // The window ends at the neighboring terms.
        let lower_bound = index.checked_sub(1).map_or(0, |previous| find_token(mentions[previous].span.end));
        let upper_bound = mentions.get(index + 1).map_or(tokens.len(), |next| find_token(next.span.start));
        let before = tokens.get(lower_bound..find_token(mentions[index].span.start)).unwrap_or_default();
        let after = tokens.get(find_token(mentions[index].span.end)..upper_bound).unwrap_or_default();
        let before_count = before.iter().rev().take(WINDOW_TOKEN_COUNT).take_while(is_in_clause).count();
        let after_count = after.iter().take(WINDOW_TOKEN_COUNT).take_while(is_in_clause).count();
        let before = &before[before.len() - before_count..];
        let after = &after[..after_count];

        let build_candidate = |(window, position, mut distance): (&[Token], usize, usize)| {
            let next_token = window.get(position + 1);
            // The word before a negation is an auxiliary, as in "did not".
            if !is_content_word(&window[position])
                || next_token.is_some_and(|(span, _)| text[span.clone()].eq_ignore_ascii_case("not"))
            {
                return None;
            }
            if next_token.is_some_and(is_content_word) {
                distance += MODIFIER_PENALTY_TOKEN_COUNT;
            }
            let (span, contribution) = extend_to_negation(text, window, position);
            Some(OpinionCandidate { span, contribution: sign * contribution, distance: distance as u8 })
        };
        let positions_before =
            (0..before_count).map(|position| (before, position, before_count - 1 - position));
        let positions_after = (0..after_count).map(|position| (after, position, position));
        let mut candidates: Vec<_> =
            positions_before.chain(positions_after).filter_map(build_candidate).collect();
        let get_score = |candidate: &OpinionCandidate| {
            score_opinion(candidate.contribution, PRIOR_EVIDENCE, candidate.distance)
        };
        candidates.sort_by(|a, b| get_score(b).total_cmp(&get_score(a)));
        candidates.truncate(MAX_OPINION_CANDIDATE_COUNT);
        mentions[index].opinion_candidates = candidates;
    }
}

/// Combines a word's contribution in its text, the log-odds that the file has it near this side, and its distance.
pub(super) fn score_opinion(contribution: f32, file_evidence: f32, distance: u8) -> f32 {
    // In a mixed review, the other side can cancel a word's contribution, so a negative one is no evidence.
    (contribution.max(0.0) + file_evidence) / (1.0 + 0.3 * f32::from(distance))
}

/// "too" reverses praise as a negation does: "too soft".
fn is_negation(word: &str) -> bool {
    ["not", "no", "never", "too"].iter().any(|negation| word.eq_ignore_ascii_case(negation))
        || word.ends_with("n't")
        || word.ends_with("n’t")
}

/// The word at `position`, with a negation before it: without one, "not clean" would be listed as "clean".
fn extend_to_negation(text: &str, window: &[Token], position: usize) -> Token {
    let mut earlier_positions = position.saturating_sub(NEGATION_TOKEN_COUNT)..position;
    let first =
        earlier_positions.rfind(|&earlier| is_negation(&text[window[earlier].0.clone()])).unwrap_or(position);
    let contribution = window[first..=position].iter().map(|(_, contribution)| contribution).sum();
    (window[first].0.start..window[position].0.end, contribution)
}
