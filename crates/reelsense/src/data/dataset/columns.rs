//! Reads the columns of a dataset from a table, in one pass.

use reelsense_table::Source;

use super::cells::parse_label_list;
use super::delimited::split_delimited_cells;
use super::label_column::LabelBuilder;
use super::options::{LabelCardinality, LabelOptions, TargetKind, TargetSpec};
use super::ratings::{Rating, RatingLabels, RatingScale, parse_leading_number};
use super::skipped::{NO_TEXT, REPEATED_HEADER, Skipped};
use super::targets::TargetBuilder;
use crate::data::error::{Cause, DataError, Setting, listed, quoted};
use crate::data::labels::normalize::has_thousands_group;
use crate::data::names::is_missing;
use crate::data::options::ReadOptions;
use crate::data::reader::Reader;

/// The rows of a table that have a text, before their labels are resolved.
#[derive(Default)]
pub struct Columns {
    pub texts: Vec<String>,
    pub rows: Vec<u64>,
    /// `None` if there are only target columns, as there are for a multi-label label column.
    pub labels: Option<LabelBuilder>,
    pub targets: Vec<TargetBuilder>,
    pub groups: Option<Vec<String>>,
    pub ratings: Option<Vec<Option<f32>>>,
    /// The scale of `ratings`, if the labels are derived from them.
    pub rating_scale: Option<RatingScale>,
    pub weights: Option<Vec<f32>>,
    pub skipped: Skipped,
}

impl Columns {
    pub fn read(
        reader: &mut Reader,
        options: &ReadOptions,
        label_options: &LabelOptions,
    ) -> Result<Self, DataError> {
        let find_column = |name: &Option<String>| match name.as_ref().map(|name| reader.column(name)) {
            Some(Err(_)) if label_options.is_secondary_file => Ok(None),
            column => column.transpose(),
        };
        let group_column = find_column(&options.group_column)?;
        let rating_column = find_column(&options.rating_column)?;
        let weight_column = find_column(&options.weight_column)?;
        let target_columns: Vec<usize> =
            options.target_columns.iter().map(|name| reader.column(name)).collect::<Result<_, _>>()?;
        let needs_labels = target_columns.is_empty();
        let needs_stars = rating_column.is_some() && label_options.rating_labels == RatingLabels::Stars;
        let uses_label_column = options.label_column.is_some() || (needs_labels && !needs_stars);
        let label_column = if uses_label_column { reader.label_column()? } else { None };

        let mut columns = Self::default();
        for (index, name) in options.target_columns.iter().enumerate() {
            let spec = label_options.target_specs.get(index).cloned().unwrap_or_default();
            columns.targets.push(TargetBuilder::new(name.clone(), spec));
        }
        // How these cells are parsed depends on the whole column.
        let mut multi_label_cells: Vec<Option<Vec<String>>> =
            columns.targets.iter().map(|builder| builder.is_multi_label().then(Vec::new)).collect();
        let may_be_multi_label = needs_labels && label_options.cardinality != LabelCardinality::Single;
        let mut label_cells = Vec::new();
        let mut labels = LabelBuilder::default();
        let mut ratings = Vec::new();
        while let Some(batch) = reader.next_batch()? {
            if needs_labels && label_column.is_none() && rating_column.is_none() {
                return Err(create_no_label_column_error(reader));
            }
            for (index, &row) in batch.rows().iter().enumerate() {
                let get_cell = |column: usize| batch.cell(index, column).text;
                let create_error = |cause: String| DataError::row(reader.name(), row, cause);
                let text = batch.text(index);
                if text.trim().is_empty() {
                    columns.skipped.add_row(NO_TEXT);
                    continue;
                }
                if batch.cells(index).zip(reader.columns()).all(|(cell, column)| cell.text == column.name) {
                    columns.skipped.add_row(REPEATED_HEADER);
                    continue;
                }
                if let Some(column) = rating_column {
                    ratings.push(
                        parse_rating(get_cell(column), label_options.rating_scale).map_err(create_error)?,
                    );
                }
                if let Some(column) = weight_column {
                    let weight = parse_weight(get_cell(column)).map_err(create_error)?;
                    columns.weights.get_or_insert_default().push(weight);
                }
                if let Some(column) = group_column {
                    columns.groups.get_or_insert_default().push(get_cell(column).trim().to_owned());
                }
                match label_column.map(get_cell) {
                    Some(cell) if may_be_multi_label => label_cells.push(cell.to_owned()),
                    Some(cell) => labels.push_cell(cell, reader.name(), row)?,
                    None => {}
                }
                for (target, &column) in target_columns.iter().enumerate() {
                    match &mut multi_label_cells[target] {
                        Some(cells) => cells.push(get_cell(column).to_owned()),
                        None => {
                            columns.targets[target].push_cell(get_cell(column), &text, reader.name(), row)?
                        }
                    }
                }
                columns.texts.push(text.into_owned());
                columns.rows.push(row);
            }
        }

        let is_delimited = label_options.cardinality == LabelCardinality::Multiple;
        let multi_label_column = label_column.filter(|_| {
            may_be_multi_label && (is_delimited || label_cells.iter().any(|cell| has_several_labels(cell)))
        });
        if let Some(column) = multi_label_column {
            let spec = TargetSpec { kind: TargetKind::MultiLabel, ..TargetSpec::default() };
            columns.targets.push(TargetBuilder::new(reader.columns()[column].name.clone(), spec));
            multi_label_cells.push(Some(std::mem::take(&mut label_cells)));
        }
        for (cell, &row) in label_cells.iter().zip(&columns.rows) {
            labels.push_cell(cell, reader.name(), row)?;
        }
        for (builder, cells) in columns.targets.iter_mut().zip(multi_label_cells) {
            let Some(mut cells) = cells else { continue };
            if is_delimited || !needs_labels {
                let known_labels = builder.get_labels().unwrap_or(&label_options.known_labels);
                split_delimited_cells(&mut cells, known_labels);
            }
            for (cell, &row) in cells.iter().zip(&columns.rows) {
                builder.push_cell(cell, "", reader.name(), row)?;
            }
        }

        if rating_column.is_some() {
            let derives_labels = needs_labels && label_column.is_none();
            let scale = match label_options.rating_scale.map_or_else(|| RatingScale::infer(&ratings), Ok) {
                Err(range) if derives_labels => {
                    let cause = Cause::new(format!(
                        "the ratings run from {range}, which leaves their scale ambiguous"
                    ))
                    .with_value(Setting::RatingScale, "LOW-HIGH");
                    return Err(DataError::file(reader.name(), cause));
                }
                Ok(scale) | Err(scale) => scale,
            };
            let values: Vec<_> = ratings.into_iter().map(|rating| Some(rating?.convert_to(scale))).collect();
            if derives_labels {
                for (&value, &row) in values.iter().zip(&columns.rows) {
                    labels.push_label(label_options.rating_labels.get_label(value, scale), row);
                }
                columns.rating_scale = Some(scale);
            }
            columns.ratings = Some(values);
        }
        let has_labels = multi_label_column.is_none() && (needs_labels || label_column.is_some());
        columns.labels = has_labels.then_some(labels);
        Ok(columns)
    }
}

fn has_several_labels(cell: &str) -> bool {
    parse_label_list(cell.trim()).is_ok_and(|labels| labels.is_some_and(|labels| labels.len() > 1))
}

fn create_no_label_column_error(reader: &Reader) -> DataError {
    let cause = Cause::new(format!(
        "no column has a usual name for the labels, such as label or sentiment; the columns are {}",
        listed(reader.columns().iter().map(|column| &column.name))
    ))
    .with_setting(Setting::LabelColumn)
    .with_setting(Setting::RatingColumn);
    DataError::file(reader.name(), cause)
}

pub(crate) fn parse_rating(cell: &str, scale: Option<RatingScale>) -> Result<Option<Rating>, String> {
    if is_missing(cell) {
        return Ok(None);
    }
    let rating = Rating::parse(cell).ok_or_else(|| format!("{} is not a rating", quoted(cell)))?;
    match scale {
        Some(scale) if rating.maximum.is_none() && !(scale.low..=scale.high).contains(&rating.value) => {
            Err(format!("the rating {} is outside the given scale, {scale}", quoted(cell)))
        }
        _ => Ok(Some(rating)),
    }
}

fn parse_weight(cell: &str) -> Result<f32, String> {
    if is_missing(cell) {
        return Ok(1.0);
    }
    if has_thousands_group(cell.trim(), &[',']) {
        return Err(format!(
            "the weight {} is ambiguous: remove the comma, or write a decimal point",
            quoted(cell)
        ));
    }
    let weight = parse_leading_number(cell).filter(|&weight| weight >= 0.0);
    weight.ok_or_else(|| format!("{} is not a weight of 0 or more", quoted(cell)))
}

/// Reads every non-blank text of a source, with or without labels.
pub fn read_texts(source: impl Into<Source>, options: &ReadOptions) -> Result<Vec<String>, DataError> {
    let mut reader = Reader::open(source, options)?;
    let mut texts = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        texts.extend(batch.texts().into_iter().filter(|text| !text.trim().is_empty()).map(String::from));
    }
    Ok(texts)
}
