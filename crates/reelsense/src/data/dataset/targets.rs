//! Builds one [`TargetColumn`] from its cells.

use reelsense_core::targets::{Target, TargetColumn};

use super::cells::{get_only_label, is_map, parse_label_list, parse_probabilities};
use super::options::{TargetKind, TargetSpec};
use super::spans::parse_spans;
use crate::data::error::{Cause, DataError, Setting, listed, quoted};
use crate::data::labels::matching::{Matching, match_labels};
use crate::data::labels::table::{LabelMapper, LabelTable};
use crate::data::names::is_missing;

/// Distributions are dense, so their memory grows with the number of labels.
const MAX_LABEL_COUNT: usize = 10_000;
/// Allows for probabilities that were rounded to two decimals.
const SUM_TOLERANCE: f32 = 0.03;

/// Until [`Self::finish`], the classes in `targets` are spelling ids of `table`.
pub struct TargetBuilder {
    column_name: String,
    spec: TargetSpec,
    table: LabelTable,
    targets: Vec<Target>,
    /// The entries of the current map, kept to reuse the allocation.
    entries: Vec<(usize, f32)>,
}

impl TargetBuilder {
    pub fn new(column_name: String, spec: TargetSpec) -> Self {
        Self { column_name, spec, table: LabelTable::default(), targets: Vec::new(), entries: Vec::new() }
    }

    pub fn is_multi_label(&self) -> bool {
        self.spec.kind == TargetKind::MultiLabel
    }

    /// The classes, if the spec fixes them.
    pub fn get_labels(&self) -> Option<&[String]> {
        self.spec.labels.as_deref()
    }

    /// Appends the target in `cell`, which belongs to `text` in `row` of the source `name`.
    pub fn push_cell(&mut self, cell: &str, text: &str, name: &str, row: u64) -> Result<(), DataError> {
        let target = self.parse_cell(cell.trim(), text, row).map_err(|cause| {
            DataError::row(name, row, format!("column {}: {cause}", quoted(&self.column_name)))
        })?;
        self.targets.push(target);
        Ok(())
    }

    fn parse_cell(&mut self, cell: &str, text: &str, row: u64) -> Result<Target, String> {
        if is_missing(cell) {
            return Ok(Target::Missing);
        }
        if self.spec.kind == TargetKind::TokenTags {
            let intern_label = |label: &str| self.table.intern(label, row);
            return parse_spans(cell, text, self.spec.has_character_offsets, intern_label).map(Target::Spans);
        }
        if is_map(cell) {
            return self.parse_distribution(cell, row);
        }
        Ok(match (parse_label_list(cell)?, self.spec.kind) {
            (None, TargetKind::MultiLabel) => Target::Classes([self.table.intern_cell(cell, row)].into()),
            (None, _) => Target::Class(self.table.intern_cell(cell, row)),
            (Some(labels), TargetKind::MultiLabel) => {
                Target::Classes(labels.iter().map(|label| self.table.intern(label, row)).collect())
            }
            (Some(labels), _) => get_only_label(labels, cell)?
                .map_or(Target::Missing, |label| Target::Class(self.table.intern(&label, row))),
        })
    }

    fn parse_distribution(&mut self, cell: &str, row: u64) -> Result<Target, String> {
        self.entries.clear();
        parse_probabilities(cell, |label, probability| {
            self.entries.push((self.table.intern(label, row), probability));
        })?;
        if self.entries.is_empty() {
            return Ok(Target::Missing);
        }
        if self.table.spellings.len() > MAX_LABEL_COUNT {
            return Err(format!("the maps have more than {MAX_LABEL_COUNT} distinct labels"));
        }
        let mut probabilities = vec![0.0; self.table.spellings.len()];
        for &(id, probability) in &self.entries {
            if !(0.0..=1.0).contains(&probability) {
                let label = quoted(&self.table.spellings[id].text);
                return Err(format!("the probability of {label} is {probability}, expected 0 to 1"));
            }
            probabilities[id] += probability;
        }
        if self.spec.kind == TargetKind::SingleLabel {
            let sum: f32 = probabilities.iter().sum();
            if (sum - 1.0).abs() > SUM_TOLERANCE {
                return Err(format!("the probabilities sum to {sum}, expected 1 for a single-label head"));
            }
            probabilities.iter_mut().for_each(|probability| *probability /= sum);
        }
        Ok(Target::Distribution(probabilities.into()))
    }

    /// Maps, unifies and orders the labels, and replaces spelling ids with class indices.
    pub fn finish(mut self, name: &str, mapper: &mut LabelMapper) -> Result<TargetColumn, DataError> {
        mapper.apply(&mut self.table);
        let resolved = self.table.resolve();
        let mut class_by_id = resolved.class_by_id;
        let labels: Vec<String> = match self.spec.labels {
            Some(labels) => {
                let matches = match_labels(&labels, &resolved.classes, Matching::Lenient);
                for (class, spelling) in class_by_id.iter_mut().zip(&self.table.spellings) {
                    *class = matches[*class].ok_or_else(|| {
                        let cause = Cause::new(format!(
                            "column {}: the label {} is none of {}",
                            quoted(&self.column_name),
                            quoted(&spelling.text),
                            listed(&labels)
                        ))
                        .with_value(Setting::LabelMap, "FROM=TO");
                        DataError::row(name, spelling.first_row, cause)
                    })?;
                }
                labels
            }
            None => {
                self.table.validate(name)?;
                resolved.classes.into_iter().map(|class| class.label).collect()
            }
        };
        let mut buffer = vec![0.0; labels.len()];
        for target in &mut self.targets {
            remap_classes(target, &class_by_id, &mut buffer);
        }
        self.targets.shrink_to_fit();
        Ok(TargetColumn { labels, targets: self.targets })
    }
}

/// `buffer` has one element for each class.
fn remap_classes(target: &mut Target, class_by_id: &[usize], buffer: &mut [f32]) {
    match target {
        Target::Missing => {}
        Target::Class(id) => *id = class_by_id[*id],
        Target::Classes(ids) => {
            let mut classes: Vec<usize> = ids.iter().map(|&id| class_by_id[id]).collect();
            classes.sort_unstable();
            classes.dedup();
            *ids = classes.into();
        }
        Target::Distribution(probabilities) => {
            buffer.fill(0.0);
            for (&class, probability) in class_by_id.iter().zip(probabilities.iter()) {
                buffer[class] = (buffer[class] + probability).min(1.0);
            }
            if probabilities.len() == buffer.len() {
                probabilities.copy_from_slice(buffer);
            } else {
                *probabilities = Box::from(&*buffer);
            }
        }
        Target::Spans(spans) => spans.iter_mut().for_each(|span| span.class = class_by_id[span.class]),
    }
}
