//! Counts the aspects of a set of reviews, and selects their words and quotes.

use std::cmp::Reverse;
use std::io;

use foldhash::HashMap;

use super::analyzer::SENTIMENT_NAMES;
use super::containers::Interner;
use super::distinctive::OpinionCounts;
use super::store::{ReviewStore, StoredMention};
use super::types::{Aspect, Quote, Side};
use crate::data::labels::Polarity;

/// The number of terms, and of opinion words on each side, that an aspect lists.
const WORD_COUNT: usize = 5;
/// Candidates for each quote, because reviews can repeat a sentence.
const CANDIDATES_PER_QUOTE: usize = 4;

/// How much to list for one set of reviews.
#[derive(Clone, Copy)]
pub(super) struct AspectLimits {
    /// This many of the most mentioned aspects, and half as many of the most praised and of the most blamed.
    pub aspect_count: usize,
    pub quotes_per_side: usize,
}

/// The stored mentions, with each term's aspect.
#[derive(Clone, Copy)]
pub(super) struct AspectIndex<'a> {
    pub store: &'a ReviewStore,
    /// For each term id, the id of the term that names its aspect.
    pub aspect_ids: &'a [u32],
}

/// The number of reviews with each [`Polarity`] toward one aspect.
type SentimentCounts = [usize; 4];

#[derive(Default)]
struct AspectDetails<'a> {
    term_counts: HashMap<u32, usize>,
    /// By [`Polarity`].
    word_counts: [HashMap<u32, usize>; 4],
    /// By [`Polarity`]: the best mentions with their reviews, best first.
    candidates: [Vec<(usize, &'a StoredMention)>; 4],
}

impl<'a> AspectIndex<'a> {
    /// The id of the aspect that the term `name` belongs to.
    pub fn find_aspect(self, name: &str) -> Option<u32> {
        (0..).zip(self.aspect_ids).find(|(term, _)| self.store.terms.get(*term) == name).map(|(_, &id)| id)
    }

    /// Replaces the contents of `sentiments` with each aspect of `review`, once, and the review's sentiment toward it.
    pub fn list_sentiments(self, review: usize, sentiments: &mut Vec<(u32, Polarity)>) {
        let mentions = self.store.mentions.get(review).iter();
        sentiments.clear();
        sentiments
            .extend(mentions.map(|mention| (self.aspect_ids[mention.term as usize], mention.sentiment)));
        sentiments.sort_unstable();
        sentiments.dedup_by(|(aspect, sentiment), (kept_aspect, kept_sentiment)| {
            if aspect == kept_aspect && sentiment != kept_sentiment && *sentiment != Polarity::Neutral {
                *kept_sentiment =
                    if *kept_sentiment == Polarity::Neutral { *sentiment } else { Polarity::Mixed };
            }
            aspect == kept_aspect
        });
    }

    fn count_sentiments(self, reviews: &[u32]) -> HashMap<u32, SentimentCounts> {
        let mut counts = HashMap::<u32, SentimentCounts>::default();
        let mut sentiments = Vec::new();
        for &review in reviews {
            self.list_sentiments(review as usize, &mut sentiments);
            sentiments
                .iter()
                .for_each(|&(aspect, sentiment)| counts.entry(aspect).or_default()[sentiment as usize] += 1);
        }
        counts
    }

    pub fn count_opinions(self, reviews: &[u32]) -> OpinionCounts {
        let list_opinions = |(aspect, [negative, _, positive, _]): (u32, SentimentCounts)| {
            [((aspect, Side::Positive), positive), ((aspect, Side::Negative), negative)]
        };
        let counts = self.count_sentiments(reviews).into_iter().flat_map(list_opinions);
        OpinionCounts {
            review_count: reviews
                .iter()
                .filter(|&&review| self.store.reviews[review as usize].is_tagged)
                .count(),
            counts: counts.filter(|&(_, count)| count > 0).collect(),
        }
    }

    /// The top aspects of `reviews` and those in `required_ids`, most mentioned first.
    pub fn build_aspects(
        self,
        reviews: &[u32],
        limits: AspectLimits,
        required_ids: &[u32],
    ) -> io::Result<Vec<Aspect>> {
        let mut ranked: Vec<(u32, SentimentCounts)> = self.count_sentiments(reviews).into_iter().collect();
        ranked.sort_unstable_by_key(|(aspect, counts)| {
            (Reverse(counts.iter().sum::<usize>()), self.store.terms.get(*aspect))
        });
        let mut details = HashMap::<u32, AspectDetails>::default();
        let top_ids = ranked.iter().take(limits.aspect_count).map(|&(aspect, _)| aspect);
        details.extend(
            top_ids.chain(required_ids.iter().copied()).map(|aspect| (aspect, AspectDetails::default())),
        );
        for side in [Polarity::Positive as usize, Polarity::Negative as usize] {
            let mut by_side: Vec<_> = ranked.iter().filter(|(_, counts)| counts[side] > 0).collect();
            by_side.sort_by_key(|(_, counts)| Reverse(counts[side]));
            for (aspect, _) in by_side.into_iter().take(limits.aspect_count / 2) {
                details.entry(*aspect).or_default();
            }
        }
        for &review in reviews {
            for mention in self.store.mentions.get(review as usize) {
                if let Some(details) = details.get_mut(&self.aspect_ids[mention.term as usize]) {
                    details.add_mention(
                        review as usize,
                        mention,
                        limits.quotes_per_side * CANDIDATES_PER_QUOTE,
                    );
                }
            }
        }
        let build_aspect =
            |(aspect, counts)| Some(self.build_aspect(aspect, counts, details.get(&aspect)?, limits));
        ranked.into_iter().filter_map(build_aspect).collect()
    }

    fn build_aspect(
        self,
        aspect: u32,
        counts: SentimentCounts,
        details: &AspectDetails,
        limits: AspectLimits,
    ) -> io::Result<Aspect> {
        use Polarity::{Mixed, Negative, Neutral, Positive};
        let [negative, _, positive, mixed] = counts;
        let sides = if positive >= negative { [Positive, Negative] } else { [Negative, Positive] };
        let mut quotes = Vec::new();
        for sentiment in sides.into_iter().chain([Mixed, Neutral]) {
            if sides.contains(&sentiment) || quotes.is_empty() {
                quotes.extend(
                    self.read_quotes(&details.candidates[sentiment as usize], limits.quotes_per_side)?,
                );
            }
        }
        let list_words = |sentiment: Polarity| {
            let word_counts = &details.word_counts[sentiment as usize];
            // Where some words recur, a word that occurs once is not common.
            let min_count = word_counts.values().max().map_or(1, |&max_count| max_count.min(2));
            list_most_frequent(word_counts, &self.store.phrase_texts, min_count)
        };
        Ok(Aspect {
            name: self.store.terms.get(aspect).to_owned(),
            mentions: counts.iter().sum(),
            positive,
            negative,
            mixed,
            terms: list_most_frequent(&details.term_counts, &self.store.terms, 1),
            positive_words: list_words(Positive),
            negative_words: list_words(Negative),
            quotes,
        })
    }

    fn read_quotes(self, candidates: &[(usize, &StoredMention)], max_count: usize) -> io::Result<Vec<Quote>> {
        let mut quotes: Vec<Quote> = Vec::new();
        for &(review, mention) in candidates {
            if quotes.len() == max_count {
                break;
            }
            let text = self.store.texts.read_part(review, mention.get_quote_span())?;
            let row = self.store.reviews[review].row;
            if quotes.iter().all(|quote| quote.row != row && quote.text != text) {
                quotes.push(Quote { text, row, sentiment: SENTIMENT_NAMES[mention.sentiment as usize] });
            }
        }
        Ok(quotes)
    }
}

impl<'a> AspectDetails<'a> {
    fn add_mention(&mut self, review: usize, mention: &'a StoredMention, max_candidate_count: usize) {
        *self.term_counts.entry(mention.term).or_default() += 1;
        if let Some(word) = mention.get_opinion() {
            *self.word_counts[mention.sentiment as usize].entry(word).or_default() += 1;
        }
        let candidates = &mut self.candidates[mention.sentiment as usize];
        let rank = candidates.partition_point(|(_, other)| other.quote_quality >= mention.quote_quality);
        if rank < max_candidate_count {
            candidates.truncate(max_candidate_count - 1);
            candidates.insert(rank, (review, mention));
        }
    }
}

fn list_most_frequent(counts: &HashMap<u32, usize>, texts: &Interner, min_count: usize) -> Vec<String> {
    let frequent = counts.iter().filter(|(_, count)| **count >= min_count);
    let mut ranked: Vec<_> = frequent.map(|(&id, &count)| (Reverse(count), texts.get(id))).collect();
    ranked.sort_unstable();
    ranked.into_iter().take(WORD_COUNT).map(|(_, text)| text.to_owned()).collect()
}
