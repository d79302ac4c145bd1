//! Fields of the objects in a column, such as `tweet.full_text`, as columns of their own.

use super::json::{classify_value, decode_string, parse_members};
use crate::batch::{Batch, Column, Kind};

const MAX_DEPTH: usize = 6;
const MAX_FIELD_COUNT: usize = 256;
const SAMPLE_ROW_COUNT: usize = 100;

/// A field of the objects in a column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NestedField {
    /// The index of the column.
    pub column: usize,
    /// The keys, from the outermost object inwards.
    pub keys: Vec<String>,
}

impl NestedField {
    /// The column's name and the keys, joined by dots.
    pub fn format_name(&self, columns: &[Column]) -> String {
        format!("{}.{}", columns[self.column].name, self.keys.join("."))
    }

    /// The field's JSON value in one row, if it has one.
    fn get_value<'a>(&self, batch: &'a Batch, row: usize) -> Option<&'a str> {
        let cell = Some(batch.cell(row, self.column)).filter(|cell| cell.is_nested())?;
        self.keys.iter().try_fold(cell.text, |object, key| {
            parse_members(object).into_iter().find_map(|(name, value)| (name == *key).then_some(value))
        })
    }
}

pub(super) fn find_fields(sample: &Batch) -> Vec<NestedField> {
    let mut fields = Vec::new();
    for row in 0..sample.len().min(SAMPLE_ROW_COUNT) {
        for (column, cell) in sample.cells(row).enumerate().filter(|(_, cell)| cell.is_nested()) {
            collect_fields(cell.text, &NestedField { column, keys: Vec::new() }, &mut fields);
        }
    }
    fields
}

fn collect_fields(object: &str, parent: &NestedField, fields: &mut Vec<NestedField>) {
    for (key, value) in parse_members(object) {
        let mut field = parent.clone();
        field.keys.push(key.into_owned());
        if value.starts_with('{') && field.keys.len() < MAX_DEPTH {
            collect_fields(value, &field, fields);
        } else if fields.len() < MAX_FIELD_COUNT && !fields.contains(&field) {
            fields.push(field);
        }
    }
}

/// Returns `batch` with a column for each of `fields`, inserted at the index `offset`.
pub(super) fn insert_columns(batch: &Batch, offset: usize, fields: &[NestedField]) -> Batch {
    let mut columns = batch.columns.to_vec();
    let added = fields.iter().map(|field| Column::new(field.format_name(&batch.columns), Kind::Text));
    columns.splice(offset..offset, added);
    batch.map_rows(columns.into(), |row, output| {
        batch.cells(row).take(offset).for_each(|cell| output.push(cell.text, cell.kind));
        for field in fields {
            let value = field.get_value(batch, row).unwrap_or("null");
            match classify_value(value) {
                Kind::Null => output.push("", Kind::Null),
                Kind::Text => output.push(&decode_string(value), Kind::Text),
                kind => output.push(value, kind),
            }
        }
        batch.cells(row).skip(offset).for_each(|cell| output.push(cell.text, cell.kind));
    })
}
