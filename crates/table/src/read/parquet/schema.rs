//! The Arrow types to decode Parquet columns as, and Hugging Face's class names.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescPtr;
use serde_json::Value;

/// Returns the value of a key in the file's metadata.
pub(super) fn get_metadata<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// Adjusts the timestamps of the file's own `schema`. INT96 is decoded as microseconds, because nanoseconds
/// overflow outside the years 1677 to 2262. A named time zone becomes UTC, which needs no zone database.
pub(super) fn adjust_timestamps(schema: &Schema, file: &FileMetaData) -> Schema {
    let mut adjuster = TimestampAdjuster {
        leaves: file.schema_descr().columns().iter(),
        is_int96_utc: get_metadata(file, "org.apache.spark.version").is_some(),
    };
    Schema::new(schema.fields().iter().map(|field| adjuster.adjust_field(field)).collect::<Vec<_>>())
}

struct TimestampAdjuster<'a> {
    /// The remaining leaf columns, in the depth-first order of the fields.
    leaves: std::slice::Iter<'a, ColumnDescPtr>,
    is_int96_utc: bool,
}

impl TimestampAdjuster<'_> {
    fn adjust_field(&mut self, field: &FieldRef) -> FieldRef {
        Arc::new(field.as_ref().clone().with_data_type(self.adjust_type(field.data_type())))
    }

    fn adjust_type(&mut self, data_type: &DataType) -> DataType {
        match data_type {
            DataType::List(item) => DataType::List(self.adjust_field(item)),
            DataType::LargeList(item) => DataType::LargeList(self.adjust_field(item)),
            DataType::ListView(item) => DataType::ListView(self.adjust_field(item)),
            DataType::LargeListView(item) => DataType::LargeListView(self.adjust_field(item)),
            DataType::FixedSizeList(item, size) => DataType::FixedSizeList(self.adjust_field(item), *size),
            DataType::Map(entries, is_sorted) => DataType::Map(self.adjust_field(entries), *is_sorted),
            DataType::Struct(fields) => {
                DataType::Struct(fields.iter().map(|field| self.adjust_field(field)).collect())
            }
            DataType::Dictionary(_, values) => self.adjust_type(values),
            DataType::Timestamp(unit, zone) => {
                let is_int96 =
                    self.leaves.next().is_some_and(|leaf| leaf.physical_type() == PhysicalType::INT96);
                let offset = zone.clone().filter(|zone| zone.starts_with(['+', '-']));
                let has_zone = zone.is_some() || (is_int96 && self.is_int96_utc);
                let unit = if is_int96 { TimeUnit::Microsecond } else { *unit };
                DataType::Timestamp(unit, offset.or_else(|| has_zone.then(|| "+00:00".into())))
            }
            leaf_type => {
                self.leaves.next();
                leaf_type.clone()
            }
        }
    }
}

/// The names of each `ClassLabel` feature, or list of them, in Hugging Face's metadata, by column name.
pub(super) fn parse_class_names(metadata: &str) -> HashMap<String, Vec<String>> {
    let metadata: Value = serde_json::from_str(metadata).unwrap_or_default();
    let features = metadata["info"]["features"].as_object().into_iter().flatten();
    let parse_names = |feature: &Value| {
        let label = [feature, &feature["feature"], &feature[0]]
            .into_iter()
            .find(|label| label["_type"] == "ClassLabel")?;
        serde_json::from_value(label["names"].clone()).ok()
    };
    features.filter_map(|(column, feature)| Some((column.clone(), parse_names(feature)?))).collect()
}
