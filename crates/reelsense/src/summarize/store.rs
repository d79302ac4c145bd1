//! The results of every row, stored compactly.

use std::io;
use std::ops::Range;

use super::analyzer::{MAX_OPINION_CANDIDATE_COUNT, Mention, TextAnalysis};
use super::containers::{Interner, Ragged, TextSpool};
use super::excerpt::find_excerpt;
use super::opinions::score_opinion;
use crate::data::labels::Polarity;

/// A longer span is a clause or an address, not the name of an aspect.
const MAX_TERM_BYTES: usize = 60;
const NO_OPINION: u32 = u32::MAX;
/// Stores a contribution as an `i8`, which saturates at 2 so that generic words do not always win.
const CONTRIBUTION_SCALE: f32 = 64.0;
/// Occurrences that are added to each word, so that a rare one has little evidence.
const SMOOTHING_COUNT: f32 = 6.0;
const MIN_OPINION_SCORE: f32 = 0.2;

pub(super) struct Review {
    pub row: u64,
    pub confidence: Option<f32>,
    pub reason: Option<&'static str>,
    pub sentiment: Option<Polarity>,
    pub stars: Option<f32>,
    pub is_tagged: bool,
}

pub(super) struct StoredMention {
    /// An id in [`ReviewStore::terms`].
    pub term: u32,
    /// The candidates' ids in [`ReviewStore::phrase_texts`]. [`ReviewStore::select_opinions`] puts the best first.
    opinions: [u32; MAX_OPINION_CANDIDATE_COUNT],
    contributions: [i8; MAX_OPINION_CANDIDATE_COUNT],
    distances: [u8; MAX_OPINION_CANDIDATE_COUNT],
    start: u32,
    length: u8,
    /// The bytes of the quote before `start`.
    quote_offset: u8,
    quote_length: u8,
    pub quote_quality: u8,
    pub sentiment: Polarity,
}

impl StoredMention {
    pub fn get_opinion(&self) -> Option<u32> {
        Some(self.opinions[0]).filter(|&word| word != NO_OPINION)
    }

    pub fn get_span(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }

    pub fn get_quote_span(&self) -> Range<usize> {
        let start = self.start as usize - usize::from(self.quote_offset);
        start..start + usize::from(self.quote_length)
    }
}

/// Every list and the spool have one entry for each review, in input order.
#[derive(Default)]
pub(super) struct ReviewStore {
    pub reviews: Vec<Review>,
    pub texts: TextSpool,
    pub classes: Ragged<u32>,
    /// Ids in `phrase_texts`, with their contributions.
    pub phrases: Ragged<(u32, f32)>,
    pub mentions: Ragged<StoredMention>,
    pub phrase_texts: Interner,
    pub terms: Interner,
}

impl ReviewStore {
    pub fn push_review(&mut self, row: u64, text: &str, analysis: TextAnalysis) -> io::Result<()> {
        let TextAnalysis { classes, confidence, reason, sentiment, stars, phrases, mentions } = analysis;
        self.reviews.push(Review {
            row,
            confidence,
            reason,
            sentiment,
            stars,
            is_tagged: mentions.is_some(),
        });
        self.classes.push(classes.into_iter().map(|class| class as u32));
        self.phrases.push(
            phrases
                .iter()
                .map(|phrase| (self.phrase_texts.intern_normalized(&phrase.text), phrase.contribution)),
        );
        let is_name = |mention: &Mention| {
            mention.span.len() <= MAX_TERM_BYTES && text[mention.span.clone()].contains(char::is_alphabetic)
        };
        let mut mentions = mentions.unwrap_or_default();
        mentions.retain(is_name);
        let store_mention = |(index, mention): (usize, &Mention)| {
            let (quote, quote_quality) = find_excerpt(text, &mentions, index);
            let mut stored = StoredMention {
                term: self.terms.intern_normalized(&text[mention.span.clone()]),
                opinions: [NO_OPINION; MAX_OPINION_CANDIDATE_COUNT],
                contributions: [0; MAX_OPINION_CANDIDATE_COUNT],
                distances: [0; MAX_OPINION_CANDIDATE_COUNT],
                start: mention.span.start as u32,
                length: mention.span.len() as u8,
                quote_offset: (mention.span.start - quote.start) as u8,
                quote_length: quote.len() as u8,
                quote_quality,
                sentiment: mention.sentiment,
            };
            for (rank, candidate) in (0..MAX_OPINION_CANDIDATE_COUNT).zip(&mention.opinion_candidates) {
                stored.opinions[rank] = self.phrase_texts.intern_normalized(&text[candidate.span.clone()]);
                stored.contributions[rank] = (candidate.contribution * CONTRIBUTION_SCALE) as i8;
                stored.distances[rank] = candidate.distance;
            }
            stored
        };
        self.mentions.push(mentions.iter().enumerate().map(store_mention));
        self.texts.push(text)
    }

    /// Selects each mention's opinion word, once all are stored. A word that the model finds neutral, such as
    /// "small", is chosen if the file has it mostly near mentions of this sentiment.
    pub fn select_opinions(&mut self) {
        let get_side = |mention: &StoredMention| usize::from(mention.sentiment == Polarity::Positive);
        // `[word][negative, positive]`
        let mut counts = vec![[0u32; 2]; self.phrase_texts.len()];
        let mut totals = [1u64; 2];
        for mention in &self.mentions.values {
            for &word in mention.opinions.iter().filter(|&&word| word != NO_OPINION) {
                counts[word as usize][get_side(mention)] += 1;
                totals[get_side(mention)] += 1;
            }
        }
        let priors = totals.map(|total| total as f32 / (totals[0] + totals[1]) as f32);
        for mention in &mut self.mentions.values {
            let side = get_side(mention);
            let score_candidate = |rank: usize| {
                let word = mention.opinions[rank];
                let word_counts = counts.get(word as usize)?;
                let get_lift = |side: usize| word_counts[side] as f32 / priors[side] + SMOOTHING_COUNT;
                let file_evidence = libm::logf(get_lift(side) / get_lift(1 - side));
                let contribution = f32::from(mention.contributions[rank]) / CONTRIBUTION_SCALE;
                let score = score_opinion(contribution, file_evidence, mention.distances[rank]);
                (score >= MIN_OPINION_SCORE && file_evidence > 0.0).then_some((word, score))
            };
            let best = (0..MAX_OPINION_CANDIDATE_COUNT)
                .filter_map(score_candidate)
                .max_by(|a, b| a.1.total_cmp(&b.1));
            mention.opinions[0] = best.map_or(NO_OPINION, |(word, _)| word);
        }
    }
}
