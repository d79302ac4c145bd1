//! Counts of the rows that a dataset omits.

use std::collections::BTreeMap;
use std::fmt;

use crate::formatting::format_count;

pub const NO_TEXT: &str = "with no text";
pub const NO_LABEL: &str = "with no label";
pub const NO_TARGET: &str = "with no target";
pub const UNLABELLED: &str = "labelled -1, which means unlabelled";
pub const NO_RATING: &str = "with no rating";
pub const MIDDLE_RATING: &str = "with a rating in the middle of the scale";
pub const REPEATED_HEADER: &str = "repeating the header";
pub const ZERO_WEIGHT: &str = "with weight 0";

/// The number of skipped rows for each reason. Displays as `skipped 3 rows: 1 with no label, 2 with no text`.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Skipped(BTreeMap<&'static str, usize>);

impl Skipped {
    /// Whether no row was skipped.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of skipped rows.
    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    pub(super) fn add_row(&mut self, reason: &'static str) {
        *self.0.entry(reason).or_default() += 1;
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "skipped {}", format_count(self.total(), "row"))?;
        for (index, (reason, count)) in self.0.iter().enumerate() {
            write!(f, "{} {count} {reason}", if index == 0 { ":" } else { "," })?;
        }
        Ok(())
    }
}
