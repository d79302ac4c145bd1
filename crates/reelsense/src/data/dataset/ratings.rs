//! Ratings, their scales, and the labels that they imply.

use std::fmt;
use std::str::FromStr;

use super::skipped::{MIDDLE_RATING, NO_RATING};
use crate::data::labels::normalize::{compute_key, parse_number};
use crate::data::labels::polarity::{Polarity, find_polarity_class};

const STAR_LABELS: [&str; 5] = ["1", "2", "3", "4", "5"];
/// From this many ratings, an unused or almost unused part of a scale is evidence against that scale.
const MIN_EVIDENCE_COUNT: usize = 30;
/// This many plain numbers determine the scale, however many other ratings state theirs.
const MIN_PLAIN_COUNT: usize = 10;

/// Parses the number at the start of `4`, `4.5`, `4,5`, `4/5` or `4 stars`.
pub fn parse_leading_number(cell: &str) -> Option<f32> {
    let number = parse_number(cell.trim().split(['/', ' ', '%']).next()?)? as f32;
    number.is_finite().then_some(number)
}

/// One cell of a rating column.
#[derive(Clone, Copy)]
pub struct Rating {
    pub value: f32,
    /// The maximum of its scale, if the cell states one, as `4/10`, `4 out of 10` and `40%` do.
    pub maximum: Option<f32>,
}

impl Rating {
    pub fn parse(cell: &str) -> Option<Self> {
        let maximum = match cell.split_once('/').or_else(|| cell.split_once(" of ")) {
            Some((_, maximum)) => parse_leading_number(maximum).filter(|&maximum| maximum > 0.0),
            None => cell.contains('%').then_some(100.0),
        };
        Some(Self { value: parse_leading_number(cell)?, maximum })
    }

    /// The rating's value on `scale`.
    pub fn convert_to(self, scale: RatingScale) -> f32 {
        match self.maximum.map(RatingScale::from_maximum) {
            Some(own) if own != scale => {
                scale.low + (self.value - own.low) * (scale.high - scale.low) / (own.high - own.low)
            }
            _ => self.value,
        }
    }
}

/// The range of a rating scale. Parses from `1-5` or `-2..2`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RatingScale {
    /// The worst rating.
    pub low: f32,
    /// The best rating.
    pub high: f32,
}

impl RatingScale {
    const fn new(low: f32, high: f32) -> Self {
        Self { low, high }
    }

    fn from_maximum(maximum: f32) -> Self {
        Self::new(if maximum == 5.0 || maximum == 10.0 { 1.0 } else { 0.0 }, maximum)
    }

    /// The smallest common scale that contains all `ratings` and their stated maximums. If they do not fit it well,
    /// the error is their observed range.
    pub(crate) fn infer(ratings: &[Option<Rating>]) -> Result<Self, Self> {
        let mut ratings: Vec<Rating> = ratings.iter().flatten().copied().collect();
        // A rating that states its scale is converted from it, so it must not decide how plain numbers are read,
        // unless they are too few to show a scale of their own.
        let (stated, plain): (Vec<_>, Vec<_>) = ratings.iter().partition(|rating| rating.maximum.is_some());
        if plain.len() >= MIN_PLAIN_COUNT.min(3 * stated.len() + 1) {
            ratings = plain;
        }
        let mut values: Vec<f32> =
            ratings.iter().map(|rating| rating.maximum.unwrap_or(rating.value)).collect();
        values.sort_unstable_by(f32::total_cmp);
        let min = values.first().copied().unwrap_or(1.0);
        let max = values.last().copied().unwrap_or(5.0);
        let scale = match (min, max) {
            (..0.0, _) => Self::new(min.min(-max), max.max(-min)),
            (..1.0, ..=1.0) => Self::new(0.0, 1.0),
            (0.0, ..=4.0) => Self::new(0.0, 4.0),
            (_, ..=5.0) => Self::new(1.0, 5.0),
            (_, ..=10.0) => Self::new(1.0, 10.0),
            _ => Self::new(0.0, max.max(100.0)),
        };
        if ratings.iter().any(|rating| rating.maximum.is_some()) {
            return Ok(scale);
        }

        let has_evidence = values.len() >= MIN_EVIDENCE_COUNT;
        let distinct_count = values.chunk_by(|a, b| a == b).count();
        let has_step = |step: f32| values.iter().all(|value| value >= &step && value % step == 0.0);
        // Some sites store stars multiplied by 10 or by 20.
        if has_step(5.0) && (40.0..=50.0).contains(&max) {
            return Ok(Self::new(10.0, 50.0));
        }
        if has_step(20.0) && max == 100.0 && distinct_count >= 4 {
            return Ok(Self::new(20.0, 100.0));
        }
        // A few values far above the others are typos, or codes such as 99 for "no answer".
        let has_outliers = has_evidence && max > 5.0 && values[values.len() * 19 / 20] <= scale.high / 2.0;
        let is_mostly_stars = max > 10.0 && values[values.len() / 2] <= 5.0;
        let is_ambiguous = match max {
            _ if min < 0.0 => max > -2.0 * min,
            3.0 | 4.0 => has_evidence && min == 1.0 && distinct_count == max as usize,
            6.0..=7.0 => distinct_count >= 6,
            _ => (max > 10.0 && max <= 50.0) || max > 100.0,
        };
        if has_outliers || is_mostly_stars || is_ambiguous { Err(Self::new(min, max)) } else { Ok(scale) }
    }
}

impl fmt::Display for RatingScale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.low, self.high)
    }
}

impl FromStr for RatingScale {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_bounds = |(index, separator): (usize, &str)| {
            let low = parse_number(&text[..index])? as f32;
            let high = parse_number(&text[index + separator.len()..])? as f32;
            (low < high && (high - low).is_finite()).then_some(Self::new(low, high))
        };
        let mut separators = ["..", "-", "–"].into_iter().flat_map(|separator| text.match_indices(separator));
        separators.find_map(parse_bounds).ok_or("expected LOW-HIGH with LOW less than HIGH, such as 1-7")
    }
}

/// The labels that ratings are converted to. The middle of a scale is its central fifth: 3 of 5, or 5 and 6 of 10.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum RatingLabels {
    /// `negative` and `positive`. Middle ratings are skipped.
    #[default]
    Polarity,
    /// `negative`, `neutral` and `positive`.
    Sentiment,
    /// `1` to `5`, rounded to whole stars.
    Stars,
}

impl RatingLabels {
    /// The conversion for evaluating a model with these `classes`.
    pub fn for_classes(classes: &[String]) -> Self {
        let has_class = |polarity| find_polarity_class(classes, polarity).is_some();
        if classes.iter().map(|class| compute_key(class)).eq(STAR_LABELS) {
            Self::Stars
        } else if has_class(Polarity::Neutral) && has_class(Polarity::Mixed) {
            Self::Sentiment
        } else {
            Self::Polarity
        }
    }

    /// The label of `rating`, or the reason to skip its row.
    pub(crate) fn get_label(
        self,
        rating: Option<f32>,
        scale: RatingScale,
    ) -> Result<&'static str, &'static str> {
        let fraction = (rating.ok_or(NO_RATING)? - scale.low) / (scale.high - scale.low);
        // The thresholds allow for f32 rounding, so that 2.6 and 3.4 of 5 are outside the middle.
        match (self, fraction) {
            (Self::Stars, _) => Ok(STAR_LABELS[(4.0 * fraction.clamp(0.0, 1.0)).round() as usize]),
            (_, ..=0.400_001) => Ok("negative"),
            (_, 0.599_999..) => Ok("positive"),
            (Self::Sentiment, _) => Ok("neutral"),
            (Self::Polarity, _) => Err(MIDDLE_RATING),
        }
    }
}
