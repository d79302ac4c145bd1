//! The reviews, and the random splits of them.

use std::collections::HashSet;
use std::path::Path;

use reelsense::data::{Dataset, Part, ReadOptions, read_texts};

use crate::error::{ReproduceError, Result};

/// How many labelled reviews a quick reproduction keeps at most, and how many unlabelled ones.
const QUICK_REVIEW_COUNT: usize = 2000;
/// One in this many non-test rows is held out for validation.
const VALIDATION_DIVISOR: usize = 20;

pub(crate) struct Reviews {
    /// Texts and labels only, in the order of their texts' hashes. That order is the one shuffle behind every
    /// split: it is the same however the files are sorted, and it keeps copies of a text together.
    labelled: Dataset,
    /// The rows read before the official test half, where the data have the two halves.
    training_half_row_count: Option<u64>,
    pub unlabelled: Vec<String>,
}

/// Training, validation and test rows. No text is in two of them.
pub(crate) struct Split {
    pub name: &'static str,
    pub training: Dataset,
    pub validation: Dataset,
    pub test: Dataset,
    /// Without the texts of the validation and test rows.
    pub unlabelled: Vec<String>,
}

/// FNV-1a with a final mixing step. Splits and saved runs depend on it, so it must not vary with a library
/// version.
pub(crate) fn hash_bytes(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step);
    (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Reviews {
    pub fn read(path: &Path, quick: bool) -> Result<Self> {
        let get_table_path = |part: &str| path.join(format!("imdb-{part}.csv"));
        let has_tables = get_table_path("train").exists();
        let get_path = |part: &str| if has_tables { get_table_path(part) } else { path.into() };
        let create_options = |part| ReadOptions { part, ..ReadOptions::default() };
        let read_part =
            |name, part| Dataset::read(get_path(name), &create_options(part)).map_err(reelsense::Error::from);
        let Dataset { mut texts, mut labels, .. } = read_part("train", Part::Train)?;
        let test = read_part("test", Part::Test)?;
        // A source without parts gives all its rows, whichever part is asked for.
        let training_half_row_count = (test.texts != texts).then_some(texts.len() as u64);
        let mut unlabelled = Vec::new();
        if training_half_row_count.is_some() {
            texts.extend(test.texts);
            labels.extend(test.labels);
            if get_path("unsup").exists() {
                unlabelled = read_texts(get_path("unsup"), &create_options(Part::Unsup))
                    .map_err(reelsense::Error::from)?;
            }
        }
        let all = Dataset { name: path.display().to_string(), ..Dataset::new(texts, labels) };
        let mut order: Vec<usize> = (0..all.len()).collect();
        order.sort_by_cached_key(|&row| hash_bytes(all.texts[row].trim().bytes()));
        unlabelled.sort_by_cached_key(|text| hash_bytes(text.trim().bytes()));
        if quick {
            order.truncate(QUICK_REVIEW_COUNT);
            unlabelled.truncate(QUICK_REVIEW_COUNT);
        }
        Ok(Self { labelled: all.select(&order), training_half_row_count, unlabelled })
    }

    /// Changes when any text or label does.
    pub fn compute_fingerprint(&self) -> String {
        let strings = [&self.labelled.texts, &self.labelled.labels, &self.unlabelled].into_iter().flatten();
        format!("{:016x}", hash_bytes(strings.flat_map(|string| string.bytes().chain([0xff]))))
    }

    pub fn has_halves(&self) -> bool {
        self.training_half_row_count.is_some()
    }

    /// Splits all the reviews. One row in `test_divisor` is for the test.
    pub fn split_all(&self, name: &'static str, test_divisor: usize) -> Result<Split> {
        self.split(name, (0..self.labelled.len()).collect(), test_divisor)
    }

    /// Splits the official training half, or where there is none, a random half.
    pub fn split_half(&self, name: &'static str, test_divisor: usize) -> Result<Split> {
        let is_in_half = |&row: &usize| {
            self.training_half_row_count.map_or(row % 2 == 0, |last| self.labelled.rows[row] <= last)
        };
        self.split(name, (0..self.labelled.len()).filter(is_in_half).collect(), test_divisor)
    }

    fn split(&self, name: &'static str, rows: Vec<usize>, test_divisor: usize) -> Result<Split> {
        let text = |row: usize| self.labelled.texts[row].trim();
        // A boundary between duplicates of one text moves past them.
        let find_boundary = |from: usize| {
            (from.max(1)..rows.len())
                .find(|&index| text(rows[index]) != text(rows[index - 1]))
                .ok_or_else(|| ReproduceError::TooFewReviews { name: self.labelled.name.clone() })
        };
        let test_end = find_boundary(rows.len() / test_divisor)?;
        let validation_end = find_boundary(test_end + (rows.len() - test_end).div_ceil(VALIDATION_DIVISOR))?;
        let held_out_texts: HashSet<&str> = rows[..validation_end].iter().map(|&row| text(row)).collect();
        Ok(Split {
            name,
            test: self.labelled.select(&rows[..test_end]),
            validation: self.labelled.select(&rows[test_end..validation_end]),
            training: self.labelled.select(&rows[validation_end..]),
            unlabelled: self
                .unlabelled
                .iter()
                .filter(|text| !held_out_texts.contains(text.trim()))
                .cloned()
                .collect(),
        })
    }
}

impl Split {
    /// The rows of each part, numbered from 1 through the training half and on through the test half.
    pub fn list_rows(&self) -> serde_json::Value {
        let [training, validation, test] =
            [&self.training, &self.validation, &self.test].map(|part| &part.rows);
        serde_json::json!({ "training": training, "validation": validation, "test": test })
    }
}
