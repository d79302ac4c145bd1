//! The shares, means and phrases of a set of reviews.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use reelsense_core::metrics::wilson_interval;

use super::analyzer::{Analyzer, SENTIMENT_NAMES, find_summarized_class};
use super::aspects::AspectIndex;
use super::merge::merge_terms;
use super::metadata::Metadata;
use super::store::ReviewStore;
use super::types::{Group, Phrase, Share, TrendPoint};
use crate::data::RatingLabels;
use crate::data::labels::{Polarity, find_polarity_class};

/// The number of phrases that one group reports on each side.
const PHRASES_PER_GROUP: usize = 5;
/// A less confident prediction that differs from the rating is more likely the model's error than the reviewer's.
const MIN_CONTRADICTION_CONFIDENCE: f32 = 0.9;

/// Every review's results and metadata. A set of reviews is a slice of ascending indices.
pub(super) struct ReviewTable {
    pub store: Arc<ReviewStore>,
    /// For each term id, the id of the term that names its aspect.
    pub aspect_ids: Arc<[u32]>,
    pub metadata: Metadata,
    pub classes: Vec<String>,
    pub summarized_class: usize,
    pub has_sentiments: bool,
    /// The negative and the positive class, if the classes are sentiments.
    polar_classes: [Option<usize>; 2],
}

impl ReviewTable {
    pub fn new(store: ReviewStore, metadata: Metadata, analyzer: &dyn Analyzer) -> Self {
        let classes = analyzer.get_classes().to_vec();
        Self {
            aspect_ids: merge_terms(&store, &analyzer.load_word_vectors()).into(),
            store: Arc::new(store),
            metadata,
            summarized_class: find_summarized_class(&classes),
            has_sentiments: analyzer.has_sentiments(),
            polar_classes: [Polarity::Negative, Polarity::Positive]
                .map(|side| find_polarity_class(&classes, side)),
            classes,
        }
    }

    /// The same results with other metadata, which must be of the same rows.
    pub fn with_metadata(&self, metadata: Metadata) -> Self {
        Self {
            store: self.store.clone(),
            aspect_ids: self.aspect_ids.clone(),
            metadata,
            classes: self.classes.clone(),
            ..*self
        }
    }

    pub fn get_aspect_index(&self) -> AspectIndex<'_> {
        AspectIndex { store: &self.store, aspect_ids: &self.aspect_ids }
    }

    /// In 1..=5.
    pub fn round_predicted_stars(&self, index: usize) -> Option<usize> {
        self.store.reviews[index].stars.map(|stars| stars.round().clamp(1.0, 5.0) as usize)
    }

    /// In 1..=5.
    pub fn convert_rating_to_stars(&self, index: usize) -> Option<usize> {
        let label =
            RatingLabels::Stars.get_label(self.metadata.get_rating(index), self.metadata.rating_scale?);
        label.ok()?.parse().ok()
    }

    pub fn compute_mean_stars(&self, reviews: &[u32]) -> Option<f64> {
        compute_mean(reviews.iter().filter_map(|&index| self.store.reviews[index as usize].stars))
    }

    pub fn compute_mean_rating(&self, reviews: &[u32]) -> Option<f64> {
        compute_mean(reviews.iter().filter_map(|&index| self.metadata.get_rating(index as usize)))
    }

    /// Whether a review is confidently predicted to be on the other side than its rating.
    pub fn contradicts_rating(&self, index: usize) -> bool {
        let Some(scale) = self.metadata.rating_scale else { return false };
        let (opposite, opposite_class) =
            match RatingLabels::Polarity.get_label(self.metadata.get_rating(index), scale) {
                Ok("positive") => (Polarity::Negative, self.polar_classes[0]),
                Ok(_) => (Polarity::Positive, self.polar_classes[1]),
                Err(_) => return false,
            };
        let review = &self.store.reviews[index];
        opposite_class.is_some_and(|class| self.store.classes.get(index) == [class as u32])
            && review.confidence.is_some_and(|confidence| confidence >= MIN_CONTRADICTION_CONFIDENCE)
            && review.sentiment.is_none_or(|sentiment| sentiment == opposite)
    }

    /// The summarized class's share of the reviews that got a prediction.
    pub fn compute_share(&self, reviews: &[u32]) -> Share {
        let class = self.summarized_class as u32;
        let count =
            reviews.iter().filter(|&&index| self.store.classes.get(index as usize).contains(&class)).count();
        build_share("", count, self.count_predicted(reviews))
    }

    fn count_predicted(&self, reviews: &[u32]) -> usize {
        reviews.iter().filter(|&&index| self.store.reviews[index as usize].reason.is_none()).count()
    }

    /// A group without its name, aspects, findings and trend.
    pub fn compute_figures(&self, reviews: &[u32]) -> Group {
        let indices = || reviews.iter().map(|&index| index as usize);
        let mut class_counts = vec![0; self.classes.len()];
        indices()
            .flat_map(|index| self.store.classes.get(index))
            .for_each(|&class| class_counts[class as usize] += 1);
        let predicted_count = self.count_predicted(reviews);
        let classes: Vec<Share> = self
            .classes
            .iter()
            .zip(class_counts)
            .map(|(label, count)| build_share(label, count, predicted_count))
            .collect();

        let mut sentiment_counts = [0; SENTIMENT_NAMES.len()];
        let sentiments = indices().filter_map(|index| self.store.reviews[index].sentiment);
        sentiments.for_each(|sentiment| sentiment_counts[sentiment as usize] += 1);
        let sentiments = SENTIMENT_NAMES.iter().zip(sentiment_counts).filter(|_| self.has_sentiments);

        Group {
            count: reviews.len(),
            declined: reviews.len() - predicted_count,
            share: classes[self.summarized_class].share,
            interval: classes[self.summarized_class].interval,
            classes,
            sentiments: sentiments
                .map(|(label, count)| build_share(label, count, sentiment_counts.iter().sum()))
                .collect(),
            predicted_stars: self.compute_mean_stars(reviews),
            mean_rating: self.compute_mean_rating(reviews),
            rated: indices().filter_map(|index| self.metadata.get_rating(index)).count(),
            contradicting: indices().filter(|&index| self.contradicts_rating(index)).count(),
            phrases_for: self.select_top_phrases(reviews, 1.0),
            phrases_against: self.select_top_phrases(reviews, -1.0),
            ..Group::default()
        }
    }

    fn select_top_phrases(&self, reviews: &[u32], sign: f32) -> Vec<Phrase> {
        let mut totals = HashMap::<u32, (f32, u32)>::default();
        let phrases = reviews.iter().flat_map(|&index| self.store.phrases.get(index as usize));
        for &(id, contribution) in phrases.filter(|(_, contribution)| sign * contribution > 0.0) {
            let (weight, count) = totals.entry(id).or_default();
            *weight += contribution;
            *count += 1;
        }
        let mut top: Vec<Phrase> = Vec::new();
        for (id, (weight, count)) in totals {
            let text = self.store.phrase_texts.get(id);
            let rank = top.partition_point(|other| (other.weight.abs(), text) > (weight.abs(), &other.text));
            if rank < PHRASES_PER_GROUP {
                top.truncate(PHRASES_PER_GROUP - 1);
                top.insert(rank, Phrase { text: text.to_owned(), weight, count: count as usize });
            }
        }
        top
    }

    /// The reviews of each period, by its number.
    pub fn split_by_period(&self, reviews: &[u32]) -> BTreeMap<i32, Vec<u32>> {
        let mut periods = BTreeMap::<i32, Vec<u32>>::new();
        for &review in reviews {
            if let Some(period_index) = self.metadata.get_period_index(review as usize) {
                periods.entry(period_index).or_default().push(review);
            }
        }
        periods
    }

    pub fn format_period(&self, period_index: i32) -> String {
        self.metadata.period.unwrap_or_default().format_index(period_index)
    }

    pub fn compute_trend(&self, reviews: &[u32]) -> Vec<TrendPoint> {
        let build_point = |(period_index, reviews): (i32, Vec<u32>)| TrendPoint {
            period: self.format_period(period_index),
            period_index,
            count: reviews.len(),
            share: self.compute_share(&reviews).share,
        };
        self.split_by_period(reviews).into_iter().map(build_point).collect()
    }
}

fn build_share(label: &str, count: usize, total_count: usize) -> Share {
    let share = (total_count > 0).then(|| count as f64 / total_count as f64);
    Share {
        label: label.to_owned(),
        count,
        share,
        interval: share.map(|_| wilson_interval(count, total_count)),
    }
}

fn compute_mean(values: impl Iterator<Item = f32>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + f64::from(value), count + 1u64));
    (count > 0).then(|| sum / count as f64)
}
