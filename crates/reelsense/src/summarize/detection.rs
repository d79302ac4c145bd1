//! Detects the group, date and rating columns of a table, and validates them before any text is scored.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use reelsense_table::values::{count_words, is_date, is_missing, is_number};
use serde::Deserialize;

use super::dates::DateColumn;
use super::input::Input;
use super::metadata::MetadataReader;
use super::options::SummaryOptions;
use crate::data::labels::Polarity;
use crate::data::{Batch, Column, DataError, Reader, parse_rating};

/// Words of column names, separated by spaces. An earlier word is the stronger evidence.
const GROUP_WORDS: &str = "product hotel movie film restaurant app game book course listing property business store \
                           shop branch location brand item asin sku model company airline category department city";
const DATE_WORDS: &str = "date created published posted submitted timestamp time at month year datum fecha";
const RATING_WORDS: &str = "rating stars star overall score rate note bewertung";
/// Words that make a column one of the reviewer, of votes or of a reply, and not of the review's subject.
const EXCLUDED_WORDS: &str = "user username author reviewer customer profile email gender age count number num total \
                              helpful helpfulness votes reply replied response birth average avg url";

const MAX_PROFILED_COLUMN_COUNT: usize = 100;
/// A column's profile ends at this many distinct values, which bounds its memory.
const MAX_DISTINCT_COUNT: usize = 20_000;
/// A column without a usual name holds groups only if its values have at most this many words on average.
const MAX_GROUP_WORD_COUNT: usize = 5;

/// What a column other than the text is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnRole {
    /// [`SummaryOptions::by`]
    Group,
    /// [`SummaryOptions::date_column`]
    Date,
    /// [`SummaryOptions::rating_column`]
    Rating,
}

/// The result of [`detect_columns`].
#[derive(Debug)]
pub struct DetectedColumns {
    /// The given options, with the detected columns. A column is named by [`format_column_key`].
    pub options: SummaryOptions,
    /// The date or rating column that has invalid or ambiguous cells, with the cause.
    pub errors: Vec<(ColumnRole, DataError)>,
}

impl DetectedColumns {
    /// `options` without the columns in `errors`, so that a summary succeeds.
    pub fn to_valid_options(&self) -> SummaryOptions {
        let is_valid = |role| self.errors.iter().all(|(invalid_role, _)| *invalid_role != role);
        let mut options = self.options.clone();
        options.date_column = options.date_column.filter(|_| is_valid(ColumnRole::Date));
        options.rating_column = options.rating_column.filter(|_| is_valid(ColumnRole::Rating));
        options
    }
}

/// The value that selects `columns[index]` in an option: its name, or its number if that is empty or not unique.
pub fn format_column_key(columns: &[Column], index: usize) -> String {
    let name = &columns[index].name;
    let is_unique = columns.iter().filter(|column| column.name == *name).count() == 1;
    if is_unique && !name.is_empty() { name.clone() } else { (index + 1).to_string() }
}

/// Reads all rows, and sets the column of each of `roles` in `options` to the most probable one, if any.
///
/// `inspect_batch` sees every batch; its error ends the pass.
pub fn detect_columns<E: From<DataError>>(
    reader: Reader,
    mut options: SummaryOptions,
    roles: &[ColumnRole],
    mut inspect_batch: impl FnMut(&Batch) -> Result<(), E>,
) -> Result<DetectedColumns, E> {
    let columns = reader.columns().to_vec();
    let mut reserved = reader.text_columns().to_vec();
    for name in options.by.iter().chain(&options.date_column).chain(&options.rating_column) {
        reserved.push(reader.column(name)?);
    }
    let mut candidates: Vec<usize> = (0..columns.len().min(MAX_PROFILED_COLUMN_COUNT)).collect();
    candidates.retain(|column| {
        !reserved.contains(column) && rank_name(&columns[*column].name, EXCLUDED_WORDS).is_none()
    });
    let mut input = Input::from(reader);
    let mut next_batch = input.read_batch()?;

    if let Some(sample) = next_batch.as_ref().map(|batch| &batch.cells) {
        let mut take_best = |rank_column: fn(&Batch, usize) -> Option<usize>| {
            let ranked = candidates.iter().filter_map(|&column| Some((rank_column(sample, column)?, column)));
            let (_, best) = ranked.min()?;
            candidates.retain(|&column| column != best);
            Some(format_column_key(&columns, best))
        };
        if roles.contains(&ColumnRole::Rating) {
            options.rating_column = take_best(rank_rating_column);
        }
        if roles.contains(&ColumnRole::Date) {
            options.date_column = take_best(rank_date_column);
        }
    }
    // Each role has a reader of its own, so that an invalid date does not hide the ratings.
    let ungrouped = SummaryOptions { by: Vec::new(), ..options.clone() };
    let date_options = SummaryOptions { rating_column: None, ..ungrouped.clone() };
    let rating_options = SummaryOptions { date_column: None, ..ungrouped };
    let mut validators = [
        (ColumnRole::Date, MetadataReader::new(&input, &date_options)),
        (ColumnRole::Rating, MetadataReader::new(&input, &rating_options)),
    ];
    candidates.retain(|_| roles.contains(&ColumnRole::Group));
    let mut profiles: Vec<GroupProfile> = candidates.into_iter().map(GroupProfile::new).collect();

    while let Some(batch) = next_batch.map(|batch| batch.cells) {
        inspect_batch(&batch)?;
        profiles.iter_mut().for_each(|profile| profile.add_batch(&batch));
        for (_, validator) in &mut validators {
            if let Ok(metadata) = validator
                && let Err(error) = (0..batch.len()).try_for_each(|row| metadata.push_row(&batch, row))
            {
                *validator = Err(error);
            }
        }
        next_batch = input.read_batch()?;
    }
    let errors = validators
        .into_iter()
        .filter_map(|(role, validator)| Some((role, validator.and_then(MetadataReader::finish).err()?)))
        .collect();
    if roles.contains(&ColumnRole::Group) {
        let ranked = profiles.iter().filter_map(|profile| Some((profile.rank(&columns)?, profile.column)));
        options.by = Vec::from_iter(ranked.min().map(|(_, column)| format_column_key(&columns, column)));
    }
    Ok(DetectedColumns { options, errors })
}

/// The index of the first of `words` that `name` contains, in `snake_case`, `camelCase` or with spaces.
fn rank_name(name: &str, words: &str) -> Option<usize> {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for character in name.chars() {
        spaced.extend((follows_lowercase && character.is_uppercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
        follows_lowercase = character.is_lowercase();
    }
    words
        .split_whitespace()
        .position(|word| spaced.split(|c: char| !c.is_alphabetic()).any(|own| own == word))
}

fn iter_values(batch: &Batch, column: usize) -> impl Iterator<Item = &str> {
    (0..batch.len()).map(move |row| batch.cell(row, column).text.trim()).filter(|cell| !is_missing(cell))
}

/// Whether over half of the values satisfy `predicate`. The others are then reported as errors.
fn has_majority(sample: &Batch, column: usize, predicate: impl Fn(&str) -> bool) -> bool {
    2 * iter_values(sample, column).filter(|cell| predicate(cell)).count()
        > iter_values(sample, column).count()
}

/// Any small number parses as a rating, so the name decides. Lower ranks are better.
fn rank_rating_column(sample: &Batch, column: usize) -> Option<usize> {
    let is_rating = |cell: &str| {
        parse_rating(cell, None).is_ok_and(|rating| rating.is_some_and(|rating| rating.value.abs() <= 100.0))
    };
    rank_name(&sample.columns()[column].name, RATING_WORDS)
        .filter(|_| has_majority(sample, column, is_rating))
}

/// An id can parse as a serial date or a Unix time, so a column of numbers needs a usual name.
fn rank_date_column(sample: &Batch, column: usize) -> Option<usize> {
    let name_rank = rank_name(&sample.columns()[column].name, DATE_WORDS);
    let is_valid = |cell: &str| {
        (name_rank.is_some() || is_date(cell) && cell.len() >= "1/1/24".len())
            && DateColumn::new(None).push_cell(cell).is_ok()
    };
    has_majority(sample, column, is_valid).then_some(name_rank.unwrap_or(usize::MAX))
}

/// Evidence that a column holds groups. It covers all rows, because files are often sorted by group.
struct GroupProfile {
    column: usize,
    value_count: usize,
    value_hashes: HashSet<u64>,
    /// Over the distinct values.
    word_count: usize,
    /// The distinct values that are no number, date, sentiment label or nested value.
    name_count: usize,
}

impl GroupProfile {
    fn new(column: usize) -> Self {
        Self { column, value_count: 0, value_hashes: HashSet::default(), word_count: 0, name_count: 0 }
    }

    fn add_batch(&mut self, batch: &Batch) {
        if self.value_hashes.len() >= MAX_DISTINCT_COUNT {
            return;
        }
        for value in iter_values(batch, self.column) {
            self.value_count += 1;
            if self.value_hashes.insert(FixedState::default().hash_one(value)) {
                let is_other = is_number(value)
                    || is_date(value) && DateColumn::new(None).push_cell(value).is_ok()
                    || Polarity::from_label(value).is_some()
                    || value.starts_with(['{', '[']);
                self.word_count += count_words(value);
                self.name_count += usize::from(!is_other);
            }
        }
    }

    /// Lower ranks are better: a usual name, and then names rather than numbers as values.
    fn rank(&self, columns: &[Column]) -> Option<(usize, bool)> {
        let distinct_count = self.value_hashes.len();
        let has_names = 2 * self.name_count > distinct_count;
        let name_rank = rank_name(&columns[self.column].name, GROUP_WORDS);
        let is_probable = match name_rank {
            Some(_) => distinct_count < self.value_count,
            None => {
                has_names
                    && 2 * distinct_count <= self.value_count
                    && self.word_count <= MAX_GROUP_WORD_COUNT * distinct_count
            }
        };
        (distinct_count > 1 && is_probable).then_some((name_rank.unwrap_or(usize::MAX), !has_names))
    }
}
