//! Selects reviews by their results, their metadata and their words.

use std::{fmt, io};

use rayon::prelude::*;
use serde::Deserialize;

use super::aggregate::ReviewTable;
use super::analyzer::SENTIMENT_NAMES;
use super::types::format_group_name;

/// Conditions that a review must all meet. The default selects every review, and a name that does not occur none.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewFilter {
    /// Words that the text must contain, in any case and order. Double quotes enclose a phrase.
    pub search: String,
    /// The label of the `sentiment` head.
    pub sentiment: Option<String>,
    /// A predicted class.
    pub class: Option<String>,
    /// Selects only reviews without a prediction.
    pub declined: bool,
    /// The name of a group.
    pub group: Option<String>,
    /// The name of a period.
    pub period: Option<String>,
    /// The name of an aspect that the review mentions.
    pub aspect: Option<String>,
    /// The review's sentiment toward `aspect`, as [`Aspect`](super::Aspect) counts it. Ignored without `aspect`.
    pub aspect_sentiment: Option<String>,
    /// The predicted stars, rounded to 1..=5.
    pub stars: Option<usize>,
    /// The rating, converted to whole stars in 1..=5.
    pub rating: Option<usize>,
    /// Selects only reviews that contradict their rating.
    pub contradicting: bool,
}

impl ReviewFilter {
    /// The members of `reviews` that meet the conditions, in the same order.
    pub(super) fn select_reviews(&self, table: &ReviewTable, reviews: &[u32]) -> io::Result<Vec<u32>> {
        let mut reviews = match &self.period {
            Some(name) => {
                let mut periods = table.split_by_period(reviews).into_iter();
                periods.find(|(index, _)| table.format_period(*index) == *name).unwrap_or_default().1
            }
            None => reviews.to_vec(),
        };
        if let Some(name) = &self.group {
            let metadata = &table.metadata;
            let group_ids = 0..metadata.get_group_count() as u32;
            let is_match: Vec<bool> = group_ids.map(|id| metadata.format_group_name(id) == *name).collect();
            reviews.retain(|&review| {
                metadata.group_ids.get(review as usize).is_some_and(|&id| is_match[id as usize])
            });
        }
        reviews.retain(|&review| self.matches_results(table, review as usize));
        if let Some(name) = &self.aspect {
            let aspects = table.get_aspect_index();
            let aspect_id = aspects.find_aspect(name);
            let expected = self.aspect_sentiment.as_deref();
            let mut sentiments = Vec::new();
            reviews.retain(|&review| {
                aspects.list_sentiments(review as usize, &mut sentiments);
                sentiments.iter().any(|&(aspect, sentiment)| {
                    Some(aspect) == aspect_id
                        && expected.is_none_or(|name| name == SENTIMENT_NAMES[sentiment as usize])
                })
            });
        }
        let terms = split_search_terms(&self.search);
        if terms.is_empty() {
            return Ok(reviews);
        }
        let match_text = |review: u32| {
            let text = fold_text(table.store.texts.read_text(review as usize)?);
            Ok(terms.iter().all(|term| text.contains(term)).then_some(review))
        };
        reviews.into_par_iter().map(match_text).filter_map(Result::transpose).collect()
    }

    fn matches_results(&self, table: &ReviewTable, index: usize) -> bool {
        let review = &table.store.reviews[index];
        let sentiment = review.sentiment.map(|sentiment| SENTIMENT_NAMES[sentiment as usize]);
        let has_class = |name: &String| {
            table.store.classes.get(index).iter().any(|&class| table.classes[class as usize] == *name)
        };
        self.sentiment.as_deref().is_none_or(|name| sentiment == Some(name))
            && self.class.as_ref().is_none_or(has_class)
            && (!self.declined || review.reason.is_some())
            && self.stars.is_none_or(|stars| table.round_predicted_stars(index) == Some(stars))
            && self.rating.is_none_or(|stars| table.convert_rating_to_stars(index) == Some(stars))
            && (!self.contradicting || table.contradicts_rating(index))
    }
}

/// Lists the conditions, as in `group: Lyon, aspect: wifi`.
impl fmt::Display for ReviewFilter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_flag = |is_set: bool, text: &str| is_set.then(|| text.to_owned());
        let conditions = [
            ("group", self.group.as_deref().map(format_group_name)),
            ("period", self.period.clone()),
            ("sentiment", self.sentiment.clone()),
            ("prediction", self.class.clone()),
            ("prediction", format_flag(self.declined, "none")),
            ("aspect", self.aspect.clone()),
            ("aspect sentiment", self.aspect.as_ref().and(self.aspect_sentiment.clone())),
            ("predicted stars", self.stars.map(|stars| stars.to_string())),
            ("rating", self.rating.map(|stars| format!("{stars} of 5"))),
            ("rating", format_flag(self.contradicting, "contradicted")),
            ("search", format_flag(!self.search.is_empty(), &self.search)),
        ];
        let parts = conditions.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
        formatter.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

/// Converts to lower case and to straight quotation marks, which keyboards type.
pub(super) fn fold_text(mut text: String) -> String {
    if text.is_ascii() {
        text.make_ascii_lowercase();
        return text;
    }
    text.to_lowercase().replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

fn split_search_terms(search: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for (index, part) in fold_text(search.to_owned()).split('"').enumerate() {
        let is_phrase = index % 2 == 1;
        match is_phrase {
            true => terms.push(part.to_owned()),
            false => terms.extend(part.split_whitespace().map(String::from)),
        }
    }
    terms.retain(|term| !term.trim().is_empty());
    terms
}
