//! Parses a column of dates. The order of day and month is decided once, for the whole column.

use std::ops::RangeInclusive;
use std::str::FromStr;

use chrono::{DateTime, Datelike, Days, Month, NaiveDate};
use reelsense_table::quoted;
use reelsense_table::values::is_missing;
use reelsense_table::{Cause, Setting};

use super::period::Period;

const YEARS: RangeInclusive<i32> = 1900..=2199;
const MAX_CELL_BYTES: usize = 128;

/// The order of the fields of a date such as `03/04/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// `dmy`
    DayMonthYear,
    /// `mdy`
    MonthDayYear,
    /// `ymd`
    YearMonthDay,
}

impl DateOrder {
    const ALL: [Self; 3] = [Self::DayMonthYear, Self::MonthDayYear, Self::YearMonthDay];

    /// The name that [`FromStr`] parses, such as `dmy`.
    pub fn as_str(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }

    fn build_date(self, [first, second, third]: [u16; 3]) -> Option<NaiveDate> {
        match self {
            Self::DayMonthYear => build_date(third, second, first),
            Self::MonthDayYear => build_date(third, first, second),
            Self::YearMonthDay => build_date(first, second, third),
        }
    }
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|order| order.as_str() == name).ok_or("expected dmy, mdy or ymd")
    }
}

#[derive(Clone, Copy)]
enum ParsedDate {
    /// The first day that the cell covers, and its precision.
    Exact(NaiveDate, Period),
    /// Three numbers whose meaning depends on the column's [`DateOrder`].
    Unordered([u16; 3]),
}

/// Collects the cells of a date column.
pub(super) struct DateColumn {
    dates: Vec<Option<ParsedDate>>,
    /// The orders that fit every cell so far.
    orders: Vec<DateOrder>,
    is_order_given: bool,
    precision: Option<Period>,
}

impl DateColumn {
    pub fn new(order: Option<DateOrder>) -> Self {
        let orders = order.map_or(DateOrder::ALL.to_vec(), |order| vec![order]);
        Self { dates: Vec::new(), orders, is_order_given: order.is_some(), precision: None }
    }

    /// Appends one cell. The error is the cause, without the row.
    pub fn push_cell(&mut self, cell: &str) -> Result<(), String> {
        let cell = cell.trim();
        if is_missing(cell) || ["NaT", "None", "-"].contains(&cell) || cell.starts_with("0000-00-00") {
            self.dates.push(None);
            return Ok(());
        }
        let describe_invalid =
            || format!("{} is not a date from 1900 to 2199, such as 2024-03-31", quoted(cell));
        let date = parse_date(cell).ok_or_else(describe_invalid)?;
        let precision = match date {
            ParsedDate::Exact(_, precision) => precision,
            ParsedDate::Unordered(fields) => {
                // A two-digit year comes first only with hyphens, as in an abbreviated ISO date.
                let allows_year_first =
                    self.is_order_given || !cell.contains(['/', '.']) || cell.contains('T');
                let is_valid = |order: &DateOrder| {
                    order.build_date(fields).is_some()
                        && (allows_year_first || *order != DateOrder::YearMonthDay)
                };
                if !DateOrder::ALL.iter().any(is_valid) {
                    return Err(describe_invalid());
                } else if !self.orders.iter().any(is_valid) {
                    let source = if self.is_order_given { "that was set" } else { "of the dates above it" };
                    return Err(format!(
                        "{} is not in the order {source}, {}",
                        quoted(cell),
                        self.orders[0].as_str()
                    ));
                }
                self.orders.retain(is_valid);
                Period::Day
            }
        };
        self.precision = Some(self.precision.map_or(precision, |finest| finest.min(precision)));
        self.dates.push(Some(date));
        Ok(())
    }

    /// The finest unit that any cell states: a day, a month or a year.
    pub fn get_precision(&self) -> Period {
        self.precision.unwrap_or_default()
    }

    /// Each cell's date. Returns an error if two orders fit every cell and give different dates.
    pub fn resolve_dates(self) -> Result<Vec<Option<NaiveDate>>, Cause> {
        let resolve = |date: ParsedDate, order: DateOrder| match date {
            ParsedDate::Exact(date, _) => Some(date),
            ParsedDate::Unordered(fields) => order.build_date(fields),
        };
        let order = self.orders[0];
        let is_ambiguous = |date: &&ParsedDate| {
            self.orders.iter().any(|&other| resolve(**date, other) != resolve(**date, order))
        };
        if let Some(&date) = self.dates.iter().flatten().find(is_ambiguous) {
            let readings = self.orders.iter().filter_map(|&order| Some(resolve(date, order)?.to_string()));
            let readings = readings.collect::<Vec<_>>().join(" or ");
            let cause =
                Cause::new(format!("the order of day and month is ambiguous: one date could be {readings}"));
            return Err(self
                .orders
                .iter()
                .fold(cause, |cause, order| cause.with_value(Setting::DateOrder, order.as_str())));
        }
        Ok(self.dates.iter().map(|&date| resolve(date?, order)).collect())
    }
}

/// Two-digit years run from 1969 to 2068, as in POSIX.
fn build_date(year: u16, month: u16, day: u16) -> Option<NaiveDate> {
    let year = match i32::from(year) {
        year @ ..69 => 2000 + year,
        year @ 69..100 => 1900 + year,
        year => year,
    };
    NaiveDate::from_ymd_opt(year, month.into(), day.into()).filter(|_| YEARS.contains(&year))
}

/// A time of day and its zone are ignored, so a review keeps the date that its file shows.
fn parse_date(cell: &str) -> Option<ParsedDate> {
    if cell.len() > MAX_CELL_BYTES {
        return None;
    }
    let is_time_separator =
        |&(index, _): &(usize, &str)| cell[..index].ends_with(|c: char| c.is_ascii_digit()) && index >= 8;
    let cell = cell.match_indices('T').find(is_time_separator).map_or(cell, |(index, _)| &cell[..index]);
    // `03.2024` is a month, not a number.
    let is_dotted_month = cell.find('.').is_some_and(|index| index <= 2);
    match cell.replacen(',', ".", 1).parse::<f64>() {
        Ok(number) if !is_dotted_month => parse_number(number),
        _ => parse_fields(cell),
    }
}

/// The magnitude tells a year, an Excel serial, `YYYYMM`, `YYYYMMDD` and the units of Unix time apart.
fn parse_number(number: f64) -> Option<ParsedDate> {
    let integer = number as i64;
    let convert_unix_time =
        |units_per_second: i64| Some(DateTime::from_timestamp(integer / units_per_second, 0)?.date_naive());
    let get_digits = |divisor: i64, modulus: i64| (integer / divisor % modulus) as u16;
    let date = match integer {
        1900..2200 if number.fract() == 0.0 => {
            return Some(ParsedDate::Exact(build_date(integer as u16, 1, 1)?, Period::Year));
        }
        190_001..220_000 => {
            let date = build_date(get_digits(100, 10_000), get_digits(1, 100), 1)?;
            return Some(ParsedDate::Exact(date, Period::Month));
        }
        10_000..100_000 => NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_days(Days::new(integer as u64)),
        19_000_101..22_000_000 => {
            build_date(get_digits(10_000, 10_000), get_digits(100, 100), get_digits(1, 100))
        }
        19_000_101_000_000..22_000_000_000_000 => return parse_number((integer / 1_000_000) as f64),
        100_000_000..100_000_000_000 => convert_unix_time(1),
        100_000_000_000..100_000_000_000_000 => convert_unix_time(1_000),
        100_000_000_000_000..100_000_000_000_000_000 => convert_unix_time(1_000_000),
        100_000_000_000_000_000..9_000_000_000_000_000_000 => convert_unix_time(1_000_000_000),
        _ => None,
    };
    date.filter(|date| YEARS.contains(&date.year())).map(|date| ParsedDate::Exact(date, Period::Day))
}

#[derive(Clone, Copy)]
enum Field {
    Number(u16),
    MonthName(u16),
}

fn parse_fields(cell: &str) -> Option<ParsedDate> {
    use Field::{MonthName, Number};
    let is_time_or_offset = |word: &&str| word.contains(':') || word.starts_with(['+', '-']);
    let words = cell.split([' ', ',', '\u{a0}', '\u{202f}']).filter(|word| !is_time_or_offset(word));
    let mut has_other_word = false;
    let parse_field = |text: &str| {
        let digits =
            ["st", "nd", "rd", "th"].iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(text);
        let month_name = if text.eq_ignore_ascii_case("sept") { "sep" } else { text };
        let month =
            || month_name.parse().ok().map(|month: Month| MonthName(month.number_from_month() as u16));
        let field = digits.parse().ok().map(Number).or_else(month);
        has_other_word |= field.is_none() && !text.is_empty();
        field
    };
    let texts = words.flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric()));
    let fields: Vec<Field> = texts.filter_map(parse_field).take(3).collect();
    let (year, month, day) = match fields[..] {
        [Number(year @ 100..), Number(month) | MonthName(month), Number(day)]
        | [Number(day), MonthName(month), Number(year)]
        | [MonthName(month), Number(day), Number(year)] => (year, month, Some(day)),
        [Number(first), Number(second), Number(third)] => {
            return Some(ParsedDate::Unordered([first, second, third]));
        }
        [MonthName(month), Number(year @ 100..)] | [Number(year @ 100..), MonthName(month)] => {
            (year, month, None)
        }
        // Excel shows a month as `Mar-24`, whereas `Mar 24` is a day without a year.
        [MonthName(month), Number(year)] if cell.contains('-') => (year, month, None),
        // In `3 Mai 2024`, the 3 is not a month.
        [Number(year @ 100..), Number(month)] | [Number(month), Number(year @ 100..)] if !has_other_word => {
            (year, month, None)
        }
        _ => return None,
    };
    let precision = if day.is_some() { Period::Day } else { Period::Month };
    Some(ParsedDate::Exact(build_date(year, month, day.unwrap_or(1))?, precision))
}
