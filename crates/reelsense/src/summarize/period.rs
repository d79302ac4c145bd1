//! Calendar periods, numbered consecutively.

use std::str::FromStr;

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

/// The length of one step of a trend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    /// Named as `2024-03-31`.
    #[default]
    Day,
    /// An ISO week, from Monday, named as `2024-W13`.
    Week,
    /// Named as `2024-03`.
    Month,
    /// Named as `2024-Q1`.
    Quarter,
    /// Named as `2024`.
    Year,
}

impl Period {
    /// Every period, shortest first.
    pub const ALL: [Self; 5] = [Self::Day, Self::Week, Self::Month, Self::Quarter, Self::Year];

    /// The name that [`FromStr`] parses, such as `month`.
    pub fn as_str(self) -> &'static str {
        ["day", "week", "month", "quarter", "year"][self as usize]
    }

    /// The period that gives a readable trend for `dates`. The earliest and latest 1% are ignored as outliers.
    pub(super) fn choose(mut dates: Vec<NaiveDate>) -> Self {
        dates.sort_unstable();
        let outlier_count = dates.len() / 100;
        let bounds = dates.get(outlier_count).zip(dates.iter().nth_back(outlier_count));
        match bounds.map_or(0, |(&first, &last)| (last - first).num_days()) {
            ..=21 => Self::Day,
            22..=90 => Self::Week,
            91..=1100 => Self::Month,
            1101..=3000 => Self::Quarter,
            _ => Self::Year,
        }
    }

    /// The number of the period that contains `date`. The next period has the next number.
    pub(super) fn get_index(self, date: NaiveDate) -> i32 {
        match self {
            Self::Day => date.num_days_from_ce(),
            // Day 1 of the common era is a Monday.
            Self::Week => (date.num_days_from_ce() - 1) / 7,
            Self::Month => date.year() * 12 + date.month0() as i32,
            Self::Quarter => date.year() * 4 + date.month0() as i32 / 3,
            Self::Year => date.year(),
        }
    }

    /// The name of the period with the number `index`. Names sort in date order.
    pub fn format_index(self, index: i32) -> String {
        let get_date = |day_number| NaiveDate::from_num_days_from_ce_opt(day_number).unwrap_or_default();
        match self {
            Self::Day => get_date(index).to_string(),
            Self::Week => format!("{:?}", get_date(index.saturating_mul(7).saturating_add(1)).iso_week()),
            Self::Month => format!("{}-{:02}", index / 12, index % 12 + 1),
            Self::Quarter => format!("{}-Q{}", index / 4, index % 4 + 1),
            Self::Year => index.to_string(),
        }
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let period = Self::ALL.into_iter().find(|period| period.as_str() == name);
        period.ok_or("expected day, week, month, quarter or year")
    }
}
