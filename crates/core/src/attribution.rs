//! Token contributions, and the phrases that they form.

use std::ops::Range;

use crate::explanation::Word;
use crate::redistribution::redistribute_attributions;
use crate::tokenizer::{Encoding, is_word};

const MAX_PHRASE_TOKEN_COUNT: usize = 3;
/// A token joins a phrase if its salience exceeds this fraction of the contribution of the phrase's strongest token.
const MIN_JOIN_RATIO: f32 = 0.25;
/// The least salience of a token at the edge of any phrase, as a fraction of the greatest contribution.
const MIN_PHRASE_RATIO: f32 = 0.1;
/// The fraction of a token's integrated gradient that counts as salience even if a neighbor received it, as for
/// "work" in "doesn't work".
const GRADIENT_SALIENCE_RATIO: f32 = 0.6;

/// The contribution of each token of one text.
#[derive(Default)]
pub struct Attributions {
    spans: Vec<Range<usize>>,
    /// Whether each token may be part of a phrase. Punctuation may not.
    is_phrase_token: Vec<bool>,
    contributions: Vec<f32>,
    /// How much each token matters to a phrase beside it. Never negative.
    saliences: Vec<f32>,
}

impl Attributions {
    /// The arguments after `encoding` are those of [`redistribute_attributions`].
    pub(crate) fn new(encoding: &Encoding, gradients: &[f32], isolated_effects: &[f32]) -> Self {
        let contributions = redistribute_attributions(gradients, isolated_effects);
        let compute_salience = |((contribution, gradient), effect): ((&f32, &f32), &f32)| {
            // The context has reversed this token's effect, as in "not good", so the two belong together.
            let reversed_effect = if gradient * effect < 0.0 { effect.abs() } else { 0.0 };
            contribution.abs().max(GRADIENT_SALIENCE_RATIO * gradient.abs()).max(reversed_effect)
        };
        let is_phrase_token =
            |token: &[u8]| is_word(token) || !token.is_ascii() || matches!(token, b"/" | b"-");
        Self {
            spans: encoding.spans().collect(),
            is_phrase_token: encoding.tokens().map(is_phrase_token).collect(),
            saliences: contributions
                .iter()
                .zip(gradients)
                .zip(isolated_effects)
                .map(compute_salience)
                .collect(),
            contributions,
        }
    }

    /// Each token's byte range and contribution, in order.
    pub fn iter_tokens(&self) -> impl Iterator<Item = (Range<usize>, f32)> {
        self.spans.iter().cloned().zip(self.contributions.iter().copied())
    }

    /// Every token of `text`, in order.
    pub fn list_words(&self, text: &str) -> Vec<Word> {
        (0..self.spans.len()).map(|token| self.merge_tokens(text, token..token + 1)).collect()
    }

    /// Up to `count` disjoint phrases of `text` with the greatest contributions of the same sign as `sign`.
    pub fn find_phrases(&self, text: &str, sign: f32, count: usize) -> Vec<Word> {
        let mut is_available = self.is_phrase_token.clone();
        // Positive floats sort as their bits do, and a search over integers vectorizes.
        let mut sort_keys: Vec<i32> = (self.contributions.iter().zip(&is_available))
            .map(|(value, &is_available)| (sign * value).to_bits() as i32 * i32::from(is_available))
            .collect();
        let mut first_strength = None;
        let take_phrase = |_| {
            let max_key = sort_keys.iter().copied().max().filter(|&key| key > 0)?;
            let anchor = sort_keys.iter().rposition(|&key| key == max_key)?;
            let strength = self.contributions[anchor].abs();
            let min_salience = MIN_PHRASE_RATIO * *first_strength.get_or_insert(strength);
            if strength < min_salience {
                return None;
            }
            let tokens = self.grow_phrase(anchor, min_salience.max(MIN_JOIN_RATIO * strength), &is_available);
            is_available[tokens.clone()].fill(false);
            sort_keys[tokens.clone()].fill(0);
            Some(self.merge_tokens(text, tokens))
        };
        (0..count).map_while(take_phrase).filter(|phrase| sign * phrase.contribution > 0.0).collect()
    }

    /// Extends the token `anchor` to its most salient neighbors. Only a phrase's inner token may lack salience, as in
    /// "not very good".
    fn grow_phrase(&self, anchor: usize, min_salience: f32, is_available: &[bool]) -> Range<usize> {
        let mut tokens = anchor..anchor + 1;
        loop {
            let extend_to = |token: usize| tokens.start.min(token)..tokens.end.max(token + 1);
            let can_join = |&token: &usize| {
                !tokens.contains(&token)
                    && self.saliences[token] > min_salience
                    && !is_available[extend_to(token)].contains(&false)
            };
            let candidates = tokens.end.saturating_sub(MAX_PHRASE_TOKEN_COUNT)
                ..is_available.len().min(tokens.start + MAX_PHRASE_TOKEN_COUNT);
            match candidates.filter(can_join).max_by(|&a, &b| self.saliences[a].total_cmp(&self.saliences[b]))
            {
                Some(token) => tokens = extend_to(token),
                None => return tokens,
            }
        }
    }

    fn merge_tokens(&self, text: &str, tokens: Range<usize>) -> Word {
        let start = self.spans[tokens.start].start;
        let end = self.spans[tokens.end - 1].end;
        Word {
            text: text[start..end].into(),
            start,
            end,
            contribution: self.contributions[tokens].iter().sum(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokenizer::TokenizerConfig;

    fn find_phrase_texts(text: &str, gradients: &[f32], isolated_effects: &[f32]) -> Vec<String> {
        let mut encoding = Encoding::default();
        encoding.split_text(text, &TokenizerConfig::default());
        let phrases = Attributions::new(&encoding, gradients, isolated_effects).find_phrases(text, 1.0, 3);
        phrases.into_iter().map(|phrase| phrase.text).collect()
    }

    #[test]
    fn a_word_without_an_isolated_effect_is_not_at_the_edge_of_a_phrase() {
        assert_eq!(find_phrase_texts("it was useless", &[0.2, 0.7, 2.0], &[0.0, 0.1, 3.0]), ["useless"]);
    }

    #[test]
    fn a_negated_word_stays_with_its_negation() {
        assert_eq!(find_phrase_texts("not good", &[2.0, 0.2], &[0.9, -2.4]), ["not good"]);
        assert_eq!(
            find_phrase_texts("not very good", &[2.0, 0.0, 0.2], &[0.9, 0.0, -2.4]),
            ["not very good"]
        );
    }

    #[test]
    fn punctuation_separates_phrases() {
        assert_eq!(find_phrase_texts("rude, dirty", &[2.0, 0.1, 1.0], &[2.0, 0.0, 2.0]), ["rude", "dirty"]);
    }
}
