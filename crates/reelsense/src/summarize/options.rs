//! The settings of a summary.

use super::dates::DateOrder;
use super::period::Period;
use crate::data::{RatingScale, ReadOptions};

/// What to summarize by. The default covers the whole file, without groups, trend or ratings.
#[derive(Clone, Debug, Default)]
pub struct SummaryOptions {
    /// The columns whose values form the groups. With several, each combination of values is a group.
    pub by: Vec<String>,
    /// The column with each review's date.
    pub date_column: Option<String>,
    /// The step of the trend; `None` chooses it from the range of the dates.
    pub period: Option<Period>,
    /// The order of day and month; `None` infers it from the whole column.
    pub date_order: Option<DateOrder>,
    /// The column with each review's rating.
    pub rating_column: Option<String>,
    /// The scale of the ratings; `None` infers it.
    pub rating_scale: Option<RatingScale>,
}

impl SummaryOptions {
    /// Adds these columns to `options`, so that they help to find the header and are never inferred to be the text.
    pub fn reserve_columns(&self, mut options: ReadOptions) -> ReadOptions {
        options
            .target_columns
            .extend(self.by.iter().chain(&self.date_column).chain(&self.rating_column).cloned());
        options
    }
}
