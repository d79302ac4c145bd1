//! Sorts reviews and groups for a table.

use std::cmp::Ordering;

use serde::Deserialize;

use super::aggregate::ReviewTable;
use super::containers::Ragged;
use super::filter::fold_text;
use crate::data::labels::Polarity;

/// What to sort reviews by. Reviews without the value come last, and equal ones stay in input order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReviewKey {
    /// The row number.
    #[default]
    Row,
    /// Negative, mixed, neutral, positive; or the predicted class, if the model has no `sentiment` head.
    Sentiment,
    /// The confidence of the prediction.
    Confidence,
    /// The predicted stars.
    Stars,
    /// The rating column.
    Rating,
    /// The date column.
    Date,
    /// The name of the group.
    Group,
}

/// What to sort groups by. Groups without the value come last, and among equal ones the largest is first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GroupKey {
    /// The number of reviews.
    #[default]
    Count,
    /// The name, in any case.
    Name,
    /// The share of the summarized class.
    Share,
    /// The conservative end of the share's interval, so that a small group is not first by chance.
    Interval,
    /// The mean of the predicted stars.
    Stars,
    /// The mean rating.
    Rating,
}

/// Which groups to list, and in which order.
#[derive(Clone, Debug, Default)]
pub struct GroupQuery<'a> {
    /// A part of the name, in any case.
    pub search: &'a str,
    /// The minimum number of reviews.
    pub min_count: usize,
    /// The sort key.
    pub key: GroupKey,
    /// Whether the greatest value is first.
    pub descending: bool,
}

/// The indices into `reviews`, sorted.
pub(super) fn sort_reviews(
    table: &ReviewTable,
    reviews: &[u32],
    key: ReviewKey,
    descending: bool,
) -> Vec<usize> {
    let metadata = &table.metadata;
    let group_ranks = if key == ReviewKey::Group { rank_group_names(table) } else { Vec::new() };
    let get_value = |index: usize| {
        let review = &table.store.reviews[index];
        match key {
            ReviewKey::Row => Some(index as f64),
            ReviewKey::Sentiment => match review.sentiment {
                Some(Polarity::Mixed) => Some(0.5),
                Some(sentiment) => Some(f64::from(sentiment as u8)),
                None if table.has_sentiments => None,
                None => table.store.classes.get(index).first().copied().map(f64::from),
            },
            ReviewKey::Confidence => review.confidence.map(f64::from),
            ReviewKey::Stars => review.stars.map(f64::from),
            ReviewKey::Rating => metadata.get_rating(index).map(f64::from),
            ReviewKey::Date => metadata.get_date(index).map(|date| date.to_epoch_days().into()),
            ReviewKey::Group => metadata.group_ids.get(index).map(|&id| group_ranks[id as usize]),
        }
    };
    sort_indices(reviews.iter().map(|&review| get_value(review as usize)).enumerate().collect(), descending)
}

/// The indices into `groups` that match `query`, sorted.
pub(super) fn sort_groups(table: &ReviewTable, groups: &Ragged<u32>, query: &GroupQuery) -> Vec<usize> {
    let search = fold_text(query.search.trim().to_owned());
    let group_ranks = if query.key == GroupKey::Name { rank_group_names(table) } else { Vec::new() };
    let get_group_id = |reviews: &[u32]| table.metadata.group_ids[reviews[0] as usize];
    let is_match = |index: &usize| {
        let reviews = groups.get(*index);
        reviews.len() >= query.min_count
            && (search.is_empty()
                || fold_text(table.metadata.format_group_name(get_group_id(reviews))).contains(&search))
    };
    let get_value = |reviews: &[u32]| match query.key {
        GroupKey::Count => Some(reviews.len() as f64),
        GroupKey::Name => Some(group_ranks[get_group_id(reviews) as usize]),
        GroupKey::Share => table.compute_share(reviews).share,
        GroupKey::Interval => {
            table.compute_share(reviews).interval.map(|[low, high]| if query.descending { low } else { high })
        }
        GroupKey::Stars => table.compute_mean_stars(reviews),
        GroupKey::Rating => table.compute_mean_rating(reviews),
    };
    let values = (0..groups.len()).filter(is_match).map(|index| (index, get_value(groups.get(index))));
    sort_indices(values.collect(), query.descending)
}

/// For each group id, the rank of its name.
fn rank_group_names(table: &ReviewTable) -> Vec<f64> {
    let mut group_ids: Vec<u32> = (0..table.metadata.get_group_count() as u32).collect();
    group_ids.sort_by_cached_key(|&id| table.metadata.get_group_key(id).to_lowercase());
    let mut ranks = vec![0.0; group_ids.len()];
    for (rank, id) in group_ids.into_iter().enumerate() {
        ranks[id as usize] = rank as f64;
    }
    ranks
}

/// A stable sort of indices by their values.
fn sort_indices(mut values: Vec<(usize, Option<f64>)>, descending: bool) -> Vec<usize> {
    values.sort_by(|a, b| match (a.1, b.1) {
        (Some(first), Some(second)) if descending => second.total_cmp(&first),
        (Some(first), Some(second)) => first.total_cmp(&second),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
        (None, None) => Ordering::Equal,
    });
    values.into_iter().map(|(index, _)| index).collect()
}
