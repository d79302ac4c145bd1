//! The result of a summary, as plain data. `docs/summaries.md` describes its JSON form.

use serde::{Serialize, Serializer};

use super::period::Period;
use crate::data::labels::find_positive_class;
use crate::formatting::truncate_name;

/// The figures of a file, its groups and its periods.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary<Groups = Vec<Group>> {
    /// The columns that the texts are grouped by, joined by ` / `. Empty, and null in JSON, without groups.
    #[serde(serialize_with = "serialize_empty_as_null")]
    pub by: String,
    /// The class whose share is given.
    pub label: String,
    /// The whole file. Its `distinctive` has the strongest findings of all groups and periods.
    #[serde(flatten)]
    pub overall: Group,
    /// The lowest and highest rating of the scale, if there is a rating column.
    pub rating_scale: Option<[f32; 2]>,
    /// The reviews that most clearly contradict their ratings.
    pub contradictions: Vec<Contradiction>,
    /// The step of `periods`, if there is a date column.
    pub period: Option<Period>,
    /// The texts that are in no period because their date is missing.
    pub undated: usize,
    /// The periods that have texts, in date order.
    pub periods: Vec<Group>,
    /// The number of groups, including any that a limit left out of `groups`.
    pub group_count: usize,
    /// One for each value of the columns, largest first.
    pub groups: Groups,
}

impl Summary {
    /// The `count` most significant findings of one scope, complaints first.
    pub fn list_top_findings(&self, scope: Scope, count: usize) -> Vec<&Finding> {
        let findings = self.overall.distinctive.iter().filter(|finding| finding.scope == scope);
        let mut findings: Vec<&Finding> = findings.take(count).collect();
        findings.sort_by_key(|finding| finding.sentiment == Side::Positive);
        findings
    }

    /// Whether the shares of the classes say more than `share` and `sentiments` do.
    pub fn has_further_classes(&self) -> bool {
        let classes: Vec<String> = self.overall.classes.iter().map(|share| share.label.clone()).collect();
        let is_polarity = classes.len() == 2 && find_positive_class(&classes).is_some();
        !is_polarity && self.overall.classes != self.overall.sentiments
    }
}

/// What the charts of a set of reviews need. It takes less time than a [`Summary`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overview {
    /// The summary without groups, and without the aspects and findings of its periods.
    pub summary: Summary,
    /// The number of each of `summary.periods`, which shows the gaps between them.
    pub period_indices: Vec<i32>,
    /// The numbers of reviews whose predicted stars round to 1, 2, 3, 4 and 5.
    pub star_counts: [usize; 5],
    /// The same for the ratings, converted to five stars.
    pub rating_counts: [usize; 5],
}

fn serialize_empty_as_null<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    Some(text).filter(|text| !text.is_empty()).serialize(serializer)
}

/// The figures of a set of texts: the whole file, one group or one period.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Group {
    /// The group's values joined by ` / `, the period's name, or `all`.
    pub name: String,
    /// A group's value in each of the columns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// A period's number, for [`Period::format_index`].
    #[serde(skip)]
    pub period_index: Option<i32>,
    /// The number of texts, declined ones included.
    pub count: usize,
    /// The texts that got no prediction, including those that state no opinion.
    pub declined: usize,
    /// The class's share of the texts that got a prediction; `None` if none did.
    pub share: Option<f64>,
    /// The 95% interval of the share.
    pub interval: Option<[f64; 2]>,
    /// Every class's share of the texts that got a prediction.
    pub classes: Vec<Share>,
    /// The shares of negative, neutral, positive and mixed texts. Empty if the model has no `sentiment` head.
    pub sentiments: Vec<Share>,
    /// The mean of the stars that the model's `stars` head expects.
    pub predicted_stars: Option<f64>,
    /// The mean of the rating column.
    pub mean_rating: Option<f64>,
    /// The texts that have a rating.
    pub rated: usize,
    /// The texts that contradict their rating.
    pub contradicting: usize,
    /// The phrases with the greatest contribution for the class, in descending order.
    pub phrases_for: Vec<Phrase>,
    /// The phrases with the greatest contribution against it, in descending order.
    pub phrases_against: Vec<Phrase>,
    /// The aspects most mentioned, praised and blamed, most mentioned first.
    pub aspects: Vec<Aspect>,
    /// Where a group differs from the rest, or a period from those before it; the most significant first.
    pub distinctive: Vec<Finding>,
    /// A group's share in each period in which it has texts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trend: Vec<TrendPoint>,
}

impl Group {
    /// Up to `count` aspects that the most reviews praise or blame, in descending order.
    pub fn list_top_aspects(&self, side: Side, count: usize) -> Vec<&Aspect> {
        let mut aspects: Vec<&Aspect> =
            self.aspects.iter().filter(|aspect| aspect.get_count(side) > 0).collect();
        aspects.sort_by_key(|aspect| std::cmp::Reverse(aspect.get_count(side)));
        aspects.truncate(count);
        aspects
    }

    /// [`Group::list_top_aspects`] as one line: `room (12), wifi (5)`.
    pub fn format_top_aspects(&self, side: Side, count: usize) -> String {
        let format_aspect = |aspect: &Aspect| format!("{} ({})", aspect.name, aspect.get_count(side));
        self.list_top_aspects(side, count).into_iter().map(format_aspect).collect::<Vec<_>>().join(", ")
    }
}

/// A group's name for display: shortened, and `(blank)` if it is empty.
pub fn format_group_name(name: &str) -> String {
    if name.trim().is_empty() { "(blank)".into() } else { truncate_name(name) }
}

/// One label's part of a set of texts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// The label.
    pub label: String,
    /// The texts with that label.
    pub count: usize,
    /// Their share; `None` if no text got a prediction.
    pub share: Option<f64>,
    /// The 95% Wilson interval of the share.
    pub interval: Option<[f64; 2]>,
}

/// Words that contributed to the predictions of a group.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Phrase {
    /// The words.
    pub text: String,
    /// Their total contribution.
    pub weight: f32,
    /// How often they occur in the group.
    pub count: usize,
}

/// Praise or blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Praise.
    Positive,
    /// Blame.
    Negative,
}

impl Side {
    /// Praise, then blame.
    pub const ALL: [Self; 2] = [Self::Positive, Self::Negative];
}

/// Something that reviews give opinions on. Every count is of reviews.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Aspect {
    /// Its most frequent term in the file, in lower case.
    pub name: String,
    /// The reviews that mention it.
    pub mentions: usize,
    /// The reviews that only praise it.
    pub positive: usize,
    /// The reviews that only blame it.
    pub negative: usize,
    /// The reviews that do both.
    pub mixed: usize,
    /// The most frequent of the terms that were merged into it.
    pub terms: Vec<String>,
    /// The most frequent opinion words of its praise.
    pub positive_words: Vec<String>,
    /// The most frequent opinion words of its blame.
    pub negative_words: Vec<String>,
    /// Examples, the more frequent side first.
    pub quotes: Vec<Quote>,
}

impl Aspect {
    /// `positive` or `negative`.
    pub fn get_count(&self, side: Side) -> usize {
        if side == Side::Positive { self.positive } else { self.negative }
    }

    /// `positive_words` or `negative_words`.
    pub fn get_words(&self, side: Side) -> &[String] {
        if side == Side::Positive { &self.positive_words } else { &self.negative_words }
    }

    /// The best quote of one side.
    pub fn find_quote(&self, side: Side) -> Option<&Quote> {
        let sentiment = if side == Side::Positive { "positive" } else { "negative" };
        self.quotes.iter().find(|quote| quote.sentiment == sentiment)
    }
}

/// A verbatim part of a review that mentions an aspect.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Quote {
    /// At most 200 bytes of one sentence.
    pub text: String,
    /// The review's row as a spreadsheet numbers it: from 1, counting the header.
    pub row: u64,
    /// The sentiment of the mention.
    pub sentiment: &'static str,
}

/// An aspect that is praised or blamed at a different rate than elsewhere, beyond chance.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// Whether `name` is a group or a period.
    pub scope: Scope,
    /// The name of the group or period.
    pub name: String,
    /// The name of the aspect.
    pub aspect: String,
    /// Whether the rates are of praise or of blame.
    pub sentiment: Side,
    /// The reviews of the group or period that praise or blame the aspect.
    pub count: usize,
    /// Their share of its reviews.
    pub rate: f64,
    /// The same share in the other groups, or in all earlier periods.
    pub baseline_rate: f64,
    /// The p-value of Fisher's exact test, before the correction for multiple tests.
    pub p_value: f64,
}

impl Finding {
    /// The finding in a few words, such as `more complaints about wifi`.
    pub fn describe(&self) -> String {
        let change = match (self.sentiment, self.rate > self.baseline_rate) {
            (Side::Positive, true) => "more praise for",
            (Side::Positive, false) => "less praise for",
            (Side::Negative, true) => "more complaints about",
            (Side::Negative, false) => "fewer complaints about",
        };
        format!("{change} {}", self.aspect)
    }
}

/// What a [`Finding`] compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// A group with all other groups.
    Group,
    /// A period with all earlier periods.
    Period,
}

/// One group in one period.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrendPoint {
    /// The period's name.
    pub period: String,
    /// The period's number, for [`Period::format_index`].
    #[serde(skip)]
    pub period_index: i32,
    /// The number of texts.
    pub count: usize,
    /// The class's share of the texts that got a prediction.
    pub share: Option<f64>,
}

/// A clearly positive text with a low rating, or a clearly negative one with a high rating.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contradiction {
    /// The review's row.
    pub row: u64,
    /// Its group.
    pub group: Option<String>,
    /// Its rating.
    pub rating: f32,
    /// The predicted class.
    pub prediction: String,
    /// The probability of that class.
    pub confidence: f32,
    /// The text, shortened to 300 characters.
    pub text: String,
}

/// One row with its results.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ScoredReview<'a> {
    /// The review's row.
    pub row: u64,
    /// The whole text.
    pub text: String,
    /// Its value in each of the group columns.
    pub values: Vec<&'a str>,
    /// Its date, as `2024-03-31`.
    pub date: Option<String>,
    /// The name of its period.
    pub period: Option<String>,
    /// Its rating, on the summary's scale.
    pub rating: Option<f32>,
    /// The predicted class, or a multi-label head's classes.
    pub classes: Vec<&'a str>,
    /// The confidence of the prediction.
    pub confidence: Option<f32>,
    /// Why there is no prediction.
    pub reason: Option<&'static str>,
    /// Its label from the `sentiment` head.
    pub sentiment: Option<&'static str>,
    /// The stars that the `stars` head expects.
    pub predicted_stars: Option<f32>,
    /// Whether it contradicts its rating.
    pub contradicts_rating: bool,
    /// Its mentions of aspects, in text order.
    pub aspects: Vec<ReviewAspect<'a>>,
}

/// One mention in a [`ScoredReview`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReviewAspect<'a> {
    /// The [`Aspect::name`] that the term was merged into.
    pub name: &'a str,
    /// The offset of the term's first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
    /// The sentiment of the mention.
    pub label: &'static str,
}
