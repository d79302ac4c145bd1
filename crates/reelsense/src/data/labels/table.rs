//! Interns the labels of one column, and resolves its spellings to classes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::normalize::{compute_key, normalize_label, strip_zero_fraction, trim_label};
use super::order::{LabelCount, list_classes};
use super::polarity::Polarity;
use super::validation::find_invalid_label;
use crate::data::error::{DataError, quoted};

/// One distinct spelling of a label.
pub struct Spelling {
    pub text: String,
    pub count: usize,
    pub first_row: u64,
    /// Whether it was a whole cell that no mapping covers, and so may be a score or a list of labels.
    needs_validation: bool,
    /// Whether the label map replaced `text`.
    pub is_mapped: bool,
}

/// The spellings of one column. Rows store an index into `spellings` in place of a string.
#[derive(Default)]
pub struct LabelTable {
    ids: HashMap<String, usize>,
    pub spellings: Vec<Spelling>,
}

/// The classes of a column, and the class index of each spelling.
pub struct ResolvedLabels {
    pub classes: Vec<LabelCount>,
    pub class_by_id: Vec<usize>,
}

/// The entries of the label map, with a record of which ones matched.
pub struct LabelMapper<'a> {
    entries: &'a [(String, String)],
    keys: Vec<String>,
    is_used: Vec<bool>,
}

impl<'a> LabelMapper<'a> {
    pub fn new(entries: &'a [(String, String)]) -> Self {
        let keys = entries.iter().map(|(from, _)| compute_key(from)).collect();
        Self { entries, keys, is_used: vec![false; entries.len()] }
    }

    /// Replaces each mapped spelling once, so that two entries can swap labels.
    pub fn apply(&mut self, table: &mut LabelTable) {
        for spelling in &mut table.spellings {
            let key = compute_key(&spelling.text);
            if let Some(index) = self.keys.iter().position(|from| *from == key) {
                self.is_used[index] = true;
                spelling.text.clone_from(&self.entries[index].1);
                spelling.needs_validation = false;
                spelling.is_mapped = true;
            }
        }
    }

    /// Returns an error if an entry matched no label of the source `name`, or contradicts an earlier entry.
    pub fn check_all_used(&self, name: &str) -> Result<(), DataError> {
        for (index, (from, to)) in self.entries.iter().enumerate() {
            let first = self.keys.iter().position(|key| *key == self.keys[index]).unwrap_or(index);
            if self.entries[first].1 != *to {
                return Err(DataError::file(
                    name,
                    format!("the label map gives {} two replacements", quoted(from)),
                ));
            }
            if !self.is_used[first] {
                return Err(DataError::file(
                    name,
                    format!("no row has the label {} of the label map", quoted(from)),
                ));
            }
        }
        Ok(())
    }
}

impl LabelTable {
    /// Counts one occurrence of `label` in `row` and returns its id.
    pub fn intern(&mut self, label: &str, row: u64) -> usize {
        let id = self.ids.get(label).copied().unwrap_or_else(|| {
            let text = trim_label(label).nfc().collect();
            self.spellings.push(Spelling {
                text,
                count: 0,
                first_row: row,
                needs_validation: false,
                is_mapped: false,
            });
            self.ids.insert(label.to_owned(), self.spellings.len() - 1);
            self.spellings.len() - 1
        });
        self.spellings[id].count += 1;
        id
    }

    /// [`Self::intern`] for a label that is a whole cell, which [`Self::validate`] checks.
    pub fn intern_cell(&mut self, cell: &str, row: u64) -> usize {
        let id = self.intern(cell, row);
        self.spellings[id].needs_validation = true;
        id
    }

    /// Returns an error if the cells are continuous scores, or hold several labels.
    pub fn validate(&self, name: &str) -> Result<(), DataError> {
        let cells: Vec<&Spelling> =
            self.spellings.iter().filter(|spelling| spelling.needs_validation).collect();
        let labels: Vec<&str> = cells.iter().map(|spelling| spelling.text.as_str()).collect();
        match find_invalid_label(&labels, cells.iter().map(|spelling| spelling.count).sum()) {
            Some((index, cause)) => Err(DataError::row(name, cells[index].first_row, cause)),
            None => Ok(()),
        }
    }

    /// Each spelling after [`normalize_label`]. A `0.000` shows that the column's `1.000` is a decimal number.
    pub fn normalize_spellings(&self) -> Vec<&str> {
        let texts = self.spellings.iter().map(|spelling| spelling.text.as_str());
        let has_three_decimals = texts.clone().any(|text| text == "0.000" || text == "0,000");
        texts.map(if has_three_decimals { strip_zero_fraction } else { normalize_label }).collect()
    }

    /// Merges the spellings of each class. The most frequent one names the class, whatever the row order.
    pub fn resolve(&self) -> ResolvedLabels {
        let labels = self.normalize_spellings();
        let mut counts = BTreeMap::<&str, usize>::new();
        for (label, spelling) in labels.iter().zip(&self.spellings) {
            *counts.entry(label).or_default() += spelling.count;
        }
        let binary_keys = ["negative", "positive", "false", "true", "0", "1"];
        let is_binary = counts.keys().all(|label| binary_keys.contains(&compute_key(label).as_str()));
        let compute_class_key = |label: &str| match is_binary {
            true => (Polarity::from_label(label), String::new()),
            false => (None, compute_key(label)),
        };
        let mut by_frequency: Vec<(&str, usize)> = counts.into_iter().collect();
        by_frequency.sort_by_key(|&(label, count)| Reverse((count, label)));
        let mut name_by_key = HashMap::default();
        for (label, _) in by_frequency {
            name_by_key.entry(compute_class_key(label)).or_insert(label);
        }

        let names = list_classes(&name_by_key.values().map(|&name| name.to_owned()).collect::<Vec<_>>());
        let index_by_name: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let class_by_id: Vec<usize> =
            labels.iter().map(|label| index_by_name[name_by_key[&compute_class_key(label)]]).collect();
        let mut classes: Vec<_> = names.into_iter().map(|label| LabelCount { label, count: 0 }).collect();
        for (&class, spelling) in class_by_id.iter().zip(&self.spellings) {
            classes[class].count += spelling.count;
        }
        ResolvedLabels { classes, class_by_id }
    }
}

/// Replaces each label with the name of its class.
pub fn unify_labels(labels: &mut [String]) {
    let mut table = LabelTable::default();
    let ids: Vec<usize> = labels.iter().map(|label| table.intern(label, 0)).collect();
    let resolved = table.resolve();
    for (label, id) in labels.iter_mut().zip(ids) {
        label.clone_from(&resolved.classes[resolved.class_by_id[id]].label);
    }
}
