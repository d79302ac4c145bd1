//! Matches a file's labels to a model's classes.

use foldhash::HashMap;

use super::normalize::{compute_key, parse_number};
use super::order::{LabelCount, count_classes};
use super::polarity::{Polarity, find_polarity_class};

/// Numeric labels are still read as 0/1 or -1/1 if at most this share of their rows has another value.
const MAX_OUTLIER_SHARE: f64 = 0.05;

/// Which labels count as the same class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    /// Only spellings of one word: `pos` is `Positive`, but `1` and `yes` are not. For fine-tuning.
    Strict,
    /// Also labels of equal [`Polarity`]: `1`, `yes` and `good` are `positive`. For evaluation.
    Lenient,
}

/// The index in `classes` of each of a file's distinct `labels`, or `None` where no class matches.
pub fn match_labels(classes: &[String], labels: &[LabelCount], matching: Matching) -> Vec<Option<usize>> {
    let by_spelling: HashMap<&String, usize> = classes.iter().zip(0..).collect();
    let by_key: HashMap<String, usize> =
        classes.iter().enumerate().rev().map(|(index, class)| (compute_key(class), index)).collect();
    // Among three classes, 1 could equally be the neutral one.
    let polar_numbers = if classes.len() == 2 { find_polar_numbers(labels) } else { None };
    let match_label = |label: &String| {
        let key = compute_key(label);
        if let Some(&index) = by_spelling.get(label).or_else(|| by_key.get(&key)) {
            return Some(index);
        }
        let is_other_scale =
            parse_number(&key).is_some() && !polar_numbers.is_some_and(|pair| pair.contains(&key.as_str()));
        if matching == Matching::Strict || is_other_scale {
            return None;
        }
        find_polarity_class(classes, Polarity::from_label(label)?)
    };
    labels.iter().map(|entry| match_label(&entry.label)).collect()
}

/// The negative and the positive number, if the numeric labels are 0/1 or -1/1 and not a scale such as 1–5.
fn find_polar_numbers(labels: &[LabelCount]) -> Option<[&'static str; 2]> {
    let numbers: Vec<(String, usize)> = labels
        .iter()
        .map(|entry| (compute_key(&entry.label), entry.count))
        .filter(|(key, _)| parse_number(key).is_some())
        .collect();
    let row_count: usize = numbers.iter().map(|(_, count)| count).sum();
    let count_outliers = |pair: &[&str; 2]| -> usize {
        numbers.iter().filter(|(key, _)| !pair.contains(&key.as_str())).map(|(_, count)| count).sum()
    };
    let pair = [["0", "1"], ["-1", "1"]].into_iter().min_by_key(count_outliers)?;
    (count_outliers(&pair) as f64 <= MAX_OUTLIER_SHARE * row_count as f64).then_some(pair)
}

/// Whether every one of `labels`, which may repeat, matches one of `classes`.
pub fn has_same_classes(classes: &[String], labels: &[String], matching: Matching) -> bool {
    match_labels(classes, &count_classes(labels), matching).iter().all(Option::is_some)
}

/// The class that one label matches leniently.
///
/// One label cannot show whether `1` is the top of 0/1 or the bottom of 1–5: for a file, use [`match_labels`].
pub fn find_class(classes: &[String], label: &str) -> Option<usize> {
    match_labels(classes, &[LabelCount { label: label.to_owned(), count: 1 }], Matching::Lenient)[0]
}
