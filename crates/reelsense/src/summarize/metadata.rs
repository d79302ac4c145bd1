//! Each row's group, date and rating.

use chrono::NaiveDate;
use reelsense_table::quoted;

use super::containers::Interner;
use super::dates::DateColumn;
use super::input::Input;
use super::options::SummaryOptions;
use super::period::Period;
use crate::data::{Batch, Cause, DataError, Rating, RatingScale, Setting, parse_rating};

/// Separates the values of several columns in a group's key.
const VALUE_SEPARATOR: char = '\u{1f}';

/// A list is empty if its column was not requested, and otherwise has one entry for each review.
#[derive(Default)]
pub(super) struct Metadata {
    pub group_columns: Vec<String>,
    group_keys: Interner,
    pub group_ids: Vec<u32>,
    pub period: Option<Period>,
    dates: Vec<Option<NaiveDate>>,
    pub rating_scale: Option<RatingScale>,
    ratings: Vec<Option<f32>>,
}

impl Metadata {
    pub fn get_group_count(&self) -> usize {
        self.group_keys.len()
    }

    pub fn get_group_key(&self, group_id: u32) -> &str {
        self.group_keys.get(group_id)
    }

    pub fn list_group_values(&self, group_id: u32) -> Vec<&str> {
        self.get_group_key(group_id).splitn(self.group_columns.len(), VALUE_SEPARATOR).collect()
    }

    pub fn format_group_name(&self, group_id: u32) -> String {
        self.list_group_values(group_id).join(" / ")
    }

    pub fn get_date(&self, review: usize) -> Option<NaiveDate> {
        *self.dates.get(review)?
    }

    pub fn get_period_index(&self, review: usize) -> Option<i32> {
        Some(self.period?.get_index(self.get_date(review)?))
    }

    pub fn get_rating(&self, review: usize) -> Option<f32> {
        *self.ratings.get(review)?
    }
}

/// Reads [`Metadata`] a row at a time.
pub(super) struct MetadataReader<'a> {
    options: &'a SummaryOptions,
    input_name: String,
    group_columns: Vec<usize>,
    date_column: Option<(usize, String)>,
    rating_column: Option<(usize, String)>,
    dates: DateColumn,
    ratings: Vec<Option<Rating>>,
    metadata: Metadata,
    key_buffer: String,
}

impl<'a> MetadataReader<'a> {
    pub fn new(input: &Input, options: &'a SummaryOptions) -> Result<Self, DataError> {
        let mut metadata = Metadata::default();
        let mut group_columns = Vec::new();
        for name in &options.by {
            let (index, name) = input.find_column(name)?;
            if !group_columns.contains(&index) {
                group_columns.push(index);
                metadata.group_columns.push(name);
            }
        }
        let find_column =
            |name: &Option<String>| name.as_ref().map(|name| input.find_column(name)).transpose();
        Ok(Self {
            options,
            input_name: input.get_name().to_owned(),
            group_columns,
            date_column: find_column(&options.date_column)?,
            rating_column: find_column(&options.rating_column)?,
            dates: DateColumn::new(options.date_order),
            ratings: Vec::new(),
            metadata,
            key_buffer: String::new(),
        })
    }

    pub fn push_row(&mut self, batch: &Batch, row: usize) -> Result<(), DataError> {
        let get_cell = |column: usize| batch.cell(row, column).text.trim();
        let create_error = |column_name: &str, cause: String| {
            DataError::row(&self.input_name, batch.rows()[row], describe_column_error(column_name, &cause))
        };
        if !self.group_columns.is_empty() {
            self.key_buffer.clear();
            for &column in &self.group_columns {
                self.key_buffer.push_str(get_cell(column));
                self.key_buffer.push(VALUE_SEPARATOR);
            }
            self.key_buffer.pop();
            self.metadata.group_ids.push(self.metadata.group_keys.intern(&self.key_buffer));
        }
        if let Some((column, name)) = &self.date_column {
            self.dates.push_cell(get_cell(*column)).map_err(|cause| create_error(name, cause))?;
        }
        if let Some((column, name)) = &self.rating_column {
            let rating = parse_rating(get_cell(*column), self.options.rating_scale);
            self.ratings.push(rating.map_err(|cause| create_error(name, cause))?);
        }
        Ok(())
    }

    /// Makes the decisions that need a whole column: the date order, the period and the rating scale.
    pub fn finish(self) -> Result<Metadata, DataError> {
        let Self { options, mut metadata, .. } = self;
        let create_error = |column_name: &str, cause: String| {
            DataError::file(&self.input_name, describe_column_error(column_name, &cause))
        };
        if let Some((_, name)) = &self.date_column {
            let precision = self.dates.get_precision();
            if let Some(period) = options.period.filter(|&period| period < precision) {
                let cause =
                    format!("each date is a whole {}, so it has no {}", precision.as_str(), period.as_str());
                return Err(create_error(name, cause));
            }
            metadata.dates = self.dates.resolve_dates().map_err(|cause| {
                let message = describe_column_error(name, &cause.message);
                DataError::file(&self.input_name, Cause { message, ..cause })
            })?;
            let choose_period =
                || Period::choose(metadata.dates.iter().flatten().copied().collect()).max(precision);
            metadata.period = Some(options.period.unwrap_or_else(choose_period));
        }
        if let Some((_, name)) = &self.rating_column {
            let describe_ambiguity = |range| {
                let message = format!("the ratings run from {range}, so their scale is ambiguous");
                let cause = Cause::new(describe_column_error(name, &message));
                DataError::file(&self.input_name, cause.with_setting(Setting::RatingScale))
            };
            let scale = options.rating_scale.map_or_else(|| RatingScale::infer(&self.ratings), Ok);
            let scale = scale.map_err(describe_ambiguity)?;
            let convert = |rating: &Option<Rating>| rating.map(|rating| rating.convert_to(scale));
            metadata.ratings = self.ratings.iter().map(convert).collect();
            metadata.rating_scale = Some(scale);
        }
        Ok(metadata)
    }
}

fn describe_column_error(column_name: &str, cause: &str) -> String {
    format!("column {}: {cause}", quoted(column_name))
}
