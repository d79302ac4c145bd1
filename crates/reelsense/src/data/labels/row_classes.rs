//! The class index of each row of a dataset.

use foldhash::HashMap;

use super::matching::{Matching, match_labels};
use super::order::{count_classes, list_classes};
use crate::data::dataset::examples::Dataset;
use crate::data::error::{Cause, DataError, Setting, listed, quoted};

/// The index in `classes` of each row's label, matched leniently. An unmatched label is an error.
pub fn get_class_indices(classes: &[String], data: &Dataset) -> Result<Vec<usize>, DataError> {
    let labels = count_classes(&data.labels);
    let matches = match_labels(classes, &labels, Matching::Lenient);
    let class_by_label: HashMap<_, _> = labels.iter().map(|entry| &entry.label).zip(matches).collect();
    let rows = data.labels.iter().enumerate();
    rows.map(|(index, label)| {
        class_by_label[label].ok_or_else(|| create_mismatch_error(classes, data, index))
    })
    .collect()
}

/// The error for the row at `index`, whose label matches none of `classes`.
pub fn create_mismatch_error(classes: &[String], data: &Dataset, index: usize) -> DataError {
    let cause = Cause::new(format!(
        "the model has no label {}: its labels are {}, and the file's are {}",
        quoted(&data.labels[index]),
        listed(classes),
        listed(list_classes(&data.labels)),
    ))
    .with_value(Setting::LabelMap, "FROM=TO")
    .with_setting(Setting::RatingColumn);
    DataError::row(&data.name, data.rows[index], cause)
}

/// The cause of the error where none of `file_labels` matches one of `classes`.
pub fn describe_mismatch(classes: &[String], file_labels: &[String]) -> Cause {
    let message =
        format!("the model's labels are {}, and the file's are {}", listed(classes), listed(file_labels));
    Cause::new(message).with_value(Setting::LabelMap, "FROM=TO")
}
