//! Builds each row's label from the label column or from the ratings.

use std::collections::BTreeSet;

use super::cells::{get_only_label, is_map, parse_label_list};
use super::skipped::{NO_LABEL, UNLABELLED};
use crate::data::error::{Cause, DataError, Setting, quoted};
use crate::data::labels::normalize::trim_label;
use crate::data::labels::table::{LabelMapper, LabelTable};
use crate::data::names::is_missing;

/// Each row's label, or the reason to skip the row.
pub type RowLabels<T> = Vec<Result<T, &'static str>>;

#[derive(Default)]
pub struct LabelBuilder {
    table: LabelTable,
    ids: RowLabels<usize>,
}

impl LabelBuilder {
    /// Appends the label in `cell`, which is in `row` of the source `name`.
    pub fn push_cell(&mut self, cell: &str, name: &str, row: u64) -> Result<(), DataError> {
        self.parse_cell(cell, row).map_err(|cause| DataError::row(name, row, cause))
    }

    fn parse_cell(&mut self, cell: &str, row: u64) -> Result<(), Cause> {
        let cell = trim_label(cell);
        if is_map(cell) {
            return Err(Cause::new(format!("{} is a map, not a label", quoted(cell)))
                .with_setting(Setting::ScoresColumn));
        }
        let id = match parse_label_list(cell)? {
            Some(labels) => get_only_label(labels, cell)?.map(|label| self.table.intern(&label, row)),
            None if is_missing(cell) => None,
            None => Some(self.table.intern_cell(cell, row)),
        };
        self.ids.push(id.ok_or(NO_LABEL));
        Ok(())
    }

    /// Appends a label that was derived from a rating, or the reason that there is none.
    pub fn push_label(&mut self, label: Result<&str, &'static str>, row: u64) {
        self.ids.push(label.map(|label| self.table.intern(label, row)));
    }

    /// Maps and validates the labels. `minus_one_is_unlabelled` is the convention of the tool that wrote the file.
    pub fn finish(
        mut self,
        name: &str,
        mapper: &mut LabelMapper,
        minus_one_is_unlabelled: bool,
    ) -> Result<RowLabels<String>, DataError> {
        // Decided before mapping, so that renaming one class does not change the meaning of -1.
        let labels = self.table.normalize_spellings();
        let others: BTreeSet<&str> = labels.iter().copied().filter(|&label| label != "-1").collect();
        let minus_one_is_class = match Vec::from_iter(others).as_slice() {
            ["1"] => true,
            [] | ["0"] | ["0", "1"] => !minus_one_is_unlabelled,
            others => others.iter().any(|label| label.starts_with(['-', '+'])),
        };
        mapper.apply(&mut self.table);
        self.table.validate(name)?;
        let labels = self.table.normalize_spellings();
        let get_label = |id: usize| match labels[id] {
            "-1" if !minus_one_is_class && !self.table.spellings[id].is_mapped => Err(UNLABELLED),
            label => Ok(label.to_owned()),
        };
        Ok(self.ids.iter().map(|id| id.and_then(get_label)).collect())
    }
}
