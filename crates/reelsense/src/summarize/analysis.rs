//! An analyzed file, from which summaries and scored reviews are built on demand.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use super::aggregate::ReviewTable;
use super::analyzer::{Analyzer, SENTIMENT_NAMES};
use super::aspects::AspectLimits;
use super::containers::{Ragged, convert_spool_error};
use super::distinctive::{Difference, find_differences};
use super::filter::ReviewFilter;
use super::input::Input;
use super::options::SummaryOptions;
use super::ordering::{self, GroupQuery, ReviewKey};
use super::ranking::select_extremes;
use super::scan::{ProgressHook, scan_input, scan_metadata};
use super::types::{Contradiction, Finding, Group, Overview, ReviewAspect, Scope, ScoredReview, Summary};
use crate::data::DataError;
use crate::error::Result;
use crate::formatting::truncate_text;

const FILE_LIMITS: AspectLimits = AspectLimits { aspect_count: 50, quotes_per_side: 3 };
const GROUP_LIMITS: AspectLimits = AspectLimits { aspect_count: 10, quotes_per_side: 2 };
/// The number of findings of each scope, and of contradictions, that the whole file lists.
const MAX_LIST_LENGTH: usize = 100;
const MAX_CONTRADICTION_CHARACTER_COUNT: usize = 300;
/// The number of groups that [`Analysis::iter_groups`] builds in parallel.
const GROUP_CHUNK_SIZE: usize = 256;

/// The results of every row of a file.
///
/// It serializes as the complete [`Summary`] does, a few groups at a time. Texts beyond 64 MB are kept in an unnamed
/// temporary file until it is dropped, so reading them can fail.
pub struct Analysis {
    table: Arc<ReviewTable>,
    /// The ascending indices into `table` that this analysis covers: all of them, unless it is filtered.
    reviews: Vec<u32>,
    /// The reviews of each group, largest group first.
    groups: Ragged<u32>,
    /// The number and the reviews of each period, in date order.
    periods: Vec<(i32, Vec<u32>)>,
    /// Computed on first use, since a list of reviews does not need them.
    differences: OnceLock<Differences>,
}

struct Differences {
    /// Those of groups, then those of periods; each most significant first.
    list: Vec<Difference>,
    /// Indices into `list`, by the position of their group or period.
    indices: HashMap<(Scope, usize), Vec<usize>>,
}

impl Analysis {
    /// Reads `input` once and analyzes it on the current rayon pool. The results do not depend on the threads.
    pub fn compute<'a>(
        input: impl Into<Input<'a>>,
        options: &SummaryOptions,
        analyzer: &dyn Analyzer,
        report_progress: ProgressHook,
    ) -> Result<Self> {
        let (store, metadata) = scan_input(input.into(), options, analyzer, report_progress)?;
        let reviews = (0..store.reviews.len() as u32).collect();
        Ok(Self::new(Arc::new(ReviewTable::new(store, metadata, analyzer)), reviews))
    }

    fn new(table: Arc<ReviewTable>, reviews: Vec<u32>) -> Self {
        let groups = split_by_group(&table, &reviews);
        let periods = table.split_by_period(&reviews).into_iter().collect();
        Self { table, reviews, groups, periods, differences: OnceLock::new() }
    }

    /// The same results with other groups, dates or ratings, without scoring again. `input` must have the same rows.
    pub fn with_options<'a>(&self, input: impl Into<Input<'a>>, options: &SummaryOptions) -> Result<Self> {
        let input = input.into();
        let input_name = input.get_name().to_owned();
        let (metadata, row_count) = scan_metadata(input, options)?;
        let expected_count = self.table.store.reviews.len();
        if row_count != expected_count {
            let cause = format!("it has {row_count} rows, expected the {expected_count} that were analyzed");
            return Err(DataError::file(&input_name, cause).into());
        }
        Ok(Self::new(Arc::new(self.table.with_metadata(metadata)), self.reviews.clone()))
    }

    /// The analysis of the reviews that match `filter`. It shares the results, the aspects' names, the period and the
    /// rating scale with this one.
    pub fn filter_reviews(&self, filter: &ReviewFilter) -> Result<Self> {
        let reviews = filter.select_reviews(&self.table, &self.reviews).map_err(convert_spool_error)?;
        Ok(Self::new(self.table.clone(), reviews))
    }

    /// The indices for [`Analysis::read_review`], sorted by `key`.
    pub fn sort_reviews(&self, key: ReviewKey, descending: bool) -> Vec<usize> {
        ordering::sort_reviews(&self.table, &self.reviews, key, descending)
    }

    /// The indices for [`Analysis::build_group`] that match `query`, in its order.
    pub fn sort_groups(&self, query: &GroupQuery) -> Vec<usize> {
        ordering::sort_groups(&self.table, &self.groups, query)
    }

    /// The number of rows.
    pub fn get_review_count(&self) -> usize {
        self.reviews.len()
    }

    /// The names of the columns that form the groups.
    pub fn get_group_columns(&self) -> &[String] {
        &self.table.metadata.group_columns
    }

    /// The summary with every group. A group takes a few kilobytes: for very many, use
    /// [`Analysis::build_bounded_summary`] or [`Analysis::iter_groups`].
    pub fn build_summary(&self) -> Result<Summary> {
        self.build_bounded_summary(usize::MAX)
    }

    /// The summary with the `max_group_count` largest groups, followed by any others that are among the ten with the
    /// highest or the lowest share.
    pub fn build_bounded_summary(&self, max_group_count: usize) -> Result<Summary> {
        let mut indices: BTreeSet<usize> = (0..self.groups.len().min(max_group_count)).collect();
        if indices.len() < self.groups.len() {
            let get_interval =
                |index| Some((index, self.table.compute_share(self.groups.get(index)).interval?));
            indices
                .extend(select_extremes((0..self.groups.len()).filter_map(get_interval).collect()).concat());
        }
        let groups = Vec::from_iter(indices).into_par_iter().map(|index| self.build_group(index));
        self.assemble_summary(groups.collect::<Result<_>>()?, self.build_periods()?)
    }

    /// The figures of the whole, its trend and its histograms.
    pub fn build_overview(&self) -> Result<Overview> {
        let build_period = |(period_index, reviews): &(i32, Vec<u32>)| Group {
            name: self.table.format_period(*period_index),
            period_index: Some(*period_index),
            ..self.table.compute_figures(reviews)
        };
        let count_stars = |get_stars: fn(&ReviewTable, usize) -> Option<usize>| {
            let mut counts = [0; 5];
            let all_stars = self.reviews.iter().filter_map(|&review| get_stars(&self.table, review as usize));
            all_stars.for_each(|stars| counts[stars - 1] += 1);
            counts
        };
        Ok(Overview {
            summary: self
                .assemble_summary(Vec::new(), self.periods.par_iter().map(build_period).collect())?,
            period_indices: self.periods.iter().map(|(period_index, _)| *period_index).collect(),
            star_counts: count_stars(ReviewTable::round_predicted_stars),
            rating_counts: count_stars(ReviewTable::convert_rating_to_stars),
        })
    }

    /// Every group, largest first.
    pub fn iter_groups(&self) -> impl Iterator<Item = Result<Group>> {
        (0..self.groups.len()).step_by(GROUP_CHUNK_SIZE).flat_map(|first| {
            let indices = first..self.groups.len().min(first + GROUP_CHUNK_SIZE);
            indices.into_par_iter().map(|index| self.build_group(index)).collect::<Vec<_>>()
        })
    }

    /// Every finding: those of groups, then those of periods; each most significant first.
    pub fn iter_findings(&self) -> impl Iterator<Item = Finding> {
        self.get_differences().list.iter().map(|difference| self.build_finding(difference))
    }

    /// Every row with its results, in input order.
    pub fn iter_reviews(&self) -> impl Iterator<Item = Result<ScoredReview<'_>>> {
        (0..self.get_review_count()).map(|index| self.read_review(index))
    }

    /// One row with its results. Panics unless `index` is less than [`Analysis::get_review_count`].
    pub fn read_review(&self, index: usize) -> Result<ScoredReview<'_>> {
        let index = self.reviews[index] as usize;
        let ReviewTable { store, aspect_ids, metadata, classes, .. } = &*self.table;
        let review = &store.reviews[index];
        let aspects = store.mentions.get(index).iter().map(|mention| ReviewAspect {
            name: store.terms.get(aspect_ids[mention.term as usize]),
            start: mention.get_span().start,
            end: mention.get_span().end,
            label: SENTIMENT_NAMES[mention.sentiment as usize],
        });
        Ok(ScoredReview {
            row: review.row,
            text: store.texts.read_text(index).map_err(convert_spool_error)?,
            values: metadata.group_ids.get(index).map_or_else(Vec::new, |&id| metadata.list_group_values(id)),
            date: metadata.get_date(index).map(|date| date.to_string()),
            period: metadata
                .get_period_index(index)
                .map(|period_index| self.table.format_period(period_index)),
            rating: metadata.get_rating(index),
            classes: store.classes.get(index).iter().map(|&class| classes[class as usize].as_str()).collect(),
            confidence: review.confidence,
            reason: review.reason,
            sentiment: review.sentiment.map(|sentiment| SENTIMENT_NAMES[sentiment as usize]),
            predicted_stars: review.stars,
            contradicts_rating: self.table.contradicts_rating(index),
            aspects: aspects.collect(),
        })
    }

    fn get_differences(&self) -> &Differences {
        self.differences.get_or_init(|| {
            let aspects = self.table.get_aspect_index();
            let total = aspects.count_opinions(&self.reviews);
            let group_counts =
                (0..self.groups.len()).map(|index| aspects.count_opinions(self.groups.get(index)));
            let period_counts = self.periods.iter().map(|(_, reviews)| aspects.count_opinions(reviews));
            let mut list = find_differences(Scope::Group, &total, group_counts);
            list.extend(find_differences(Scope::Period, &total, period_counts));
            let mut indices = HashMap::<_, Vec<usize>>::default();
            for (index, difference) in list.iter().enumerate() {
                indices.entry((difference.scope, difference.index)).or_default().push(index);
            }
            Differences { list, indices }
        })
    }

    fn assemble_summary<Groups>(&self, groups: Groups, periods: Vec<Group>) -> Result<Summary<Groups>> {
        let metadata = &self.table.metadata;
        let all_differences = &self.get_differences().list;
        let list_strongest =
            |scope| all_differences.iter().filter(move |other| other.scope == scope).take(MAX_LIST_LENGTH);
        let differences: Vec<_> = list_strongest(Scope::Group).chain(list_strongest(Scope::Period)).collect();
        let overall = self.build_figures("all".into(), &self.reviews, FILE_LIMITS, &differences)?;
        let dated_count: usize = periods.iter().map(|period| period.count).sum();
        Ok(Summary {
            by: metadata.group_columns.join(" / "),
            label: self.table.classes[self.table.summarized_class].clone(),
            rating_scale: metadata.rating_scale.map(|scale| [scale.low, scale.high]),
            contradictions: self.list_contradictions()?,
            period: metadata.period,
            undated: metadata.period.map_or(0, |_| overall.count - dated_count),
            overall,
            periods,
            group_count: self.groups.len(),
            groups,
        })
    }

    fn build_figures(
        &self,
        name: String,
        reviews: &[u32],
        limits: AspectLimits,
        differences: &[&Difference],
    ) -> Result<Group> {
        let aspects = self.table.get_aspect_index();
        let required_ids: Vec<u32> = differences.iter().map(|difference| difference.opinion.0).collect();
        Ok(Group {
            name,
            aspects: aspects.build_aspects(reviews, limits, &required_ids).map_err(convert_spool_error)?,
            distinctive: differences.iter().map(|difference| self.build_finding(difference)).collect(),
            ..self.table.compute_figures(reviews)
        })
    }

    fn build_subset(&self, scope: Scope, index: usize, reviews: &[u32]) -> Result<Group> {
        let Differences { list, indices } = self.get_differences();
        let indices = indices.get(&(scope, index)).into_iter().flatten();
        let differences: Vec<_> = indices.map(|&index| &list[index]).collect();
        self.build_figures(self.format_name(scope, index), reviews, GROUP_LIMITS, &differences)
    }

    /// One group, by its rank in size. Panics unless `index` is less than the number of groups.
    pub fn build_group(&self, index: usize) -> Result<Group> {
        let reviews = self.groups.get(index);
        let values = self.table.metadata.list_group_values(self.get_group_id(index));
        Ok(Group {
            values: values.into_iter().map(String::from).collect(),
            trend: self.table.compute_trend(reviews),
            ..self.build_subset(Scope::Group, index, reviews)?
        })
    }

    fn build_periods(&self) -> Result<Vec<Group>> {
        let build_period = |(index, (period_index, reviews)): (usize, &(i32, Vec<u32>))| {
            Ok(Group {
                period_index: Some(*period_index),
                ..self.build_subset(Scope::Period, index, reviews)?
            })
        };
        self.periods.par_iter().enumerate().map(build_period).collect()
    }

    fn get_group_id(&self, index: usize) -> u32 {
        self.table.metadata.group_ids[self.groups.get(index)[0] as usize]
    }

    fn format_name(&self, scope: Scope, index: usize) -> String {
        match scope {
            Scope::Group => self.table.metadata.format_group_name(self.get_group_id(index)),
            Scope::Period => self.table.format_period(self.periods[index].0),
        }
    }

    fn build_finding(&self, difference: &Difference) -> Finding {
        let &Difference { scope, index, opinion: (aspect, sentiment), count, rate, baseline_rate, p_value } =
            difference;
        let name = self.format_name(scope, index);
        let aspect = self.table.store.terms.get(aspect).to_owned();
        Finding { scope, name, aspect, sentiment, count, rate, baseline_rate, p_value }
    }

    fn list_contradictions(&self) -> Result<Vec<Contradiction>> {
        let get_review = |index: usize| self.reviews[index] as usize;
        let get_confidence =
            |index| self.table.store.reviews[get_review(index)].confidence.unwrap_or_default();
        let mut indices: Vec<usize> = (0..self.get_review_count())
            .filter(|&index| self.table.contradicts_rating(get_review(index)))
            .collect();
        indices.sort_by(|&a, &b| get_confidence(b).total_cmp(&get_confidence(a)));
        let build_contradiction = |index: usize| {
            let ScoredReview { row, text, values, rating, classes, .. } = self.read_review(index)?;
            Ok(Contradiction {
                row,
                group: (!values.is_empty()).then(|| values.join(" / ")),
                rating: rating.unwrap_or_default(),
                prediction: classes.concat(),
                confidence: get_confidence(index),
                text: truncate_text(&text, MAX_CONTRADICTION_CHARACTER_COUNT),
            })
        };
        indices.into_iter().take(MAX_LIST_LENGTH).map(build_contradiction).collect()
    }
}

/// The reviews of each group: largest first, and by name among equals.
fn split_by_group(table: &ReviewTable, reviews: &[u32]) -> Ragged<u32> {
    let metadata = &table.metadata;
    let get_group_id = |review: &u32| metadata.group_ids[*review as usize];
    let mut reviews = if metadata.group_ids.is_empty() { Vec::new() } else { reviews.to_vec() };
    reviews.sort_by_key(get_group_id);
    let mut members = Vec::with_capacity(metadata.get_group_count());
    members.extend(reviews.chunk_by(|a, b| get_group_id(a) == get_group_id(b)));
    members.sort_unstable_by_key(|reviews| {
        (Reverse(reviews.len()), metadata.get_group_key(get_group_id(&reviews[0])))
    });
    let mut groups = Ragged::default();
    members.into_iter().for_each(|reviews| groups.push(reviews.iter().copied()));
    groups
}

impl Serialize for Analysis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let summary =
            self.build_periods().and_then(|periods| self.assemble_summary(LazyGroups(self), periods));
        summary.map_err(S::Error::custom)?.serialize(serializer)
    }
}

struct LazyGroups<'a>(&'a Analysis);

impl Serialize for LazyGroups<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(self.0.groups.len()))?;
        for group in self.0.iter_groups() {
            sequence.serialize_element(&group.map_err(S::Error::custom)?)?;
        }
        sequence.end()
    }
}
