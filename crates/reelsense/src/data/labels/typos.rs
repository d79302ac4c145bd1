//! Detection of misspelled labels.

use std::cmp::Reverse;

use super::normalize::compute_key;
use super::order::LabelCount;

/// The correct spelling has at least this many times as many rows as the typo.
const MIN_COUNT_RATIO: usize = 4;
/// Only this many of the largest classes are candidates for the correct spelling, which keeps the search linear.
const MAX_CANDIDATE_COUNT: usize = 200;
/// Edit distance is quadratic in the length, so longer labels are not compared.
const MAX_LABEL_BYTES: usize = 64;

/// Pairs of a rare label and the frequent label of which it is probably a misspelling.
pub fn find_probable_typos(classes: &[LabelCount]) -> Vec<(&str, &str)> {
    let mut entries: Vec<(&LabelCount, String)> = classes
        .iter()
        .filter(|class| class.label.len() <= MAX_LABEL_BYTES)
        .map(|class| (class, compute_key(&class.label)))
        .collect();
    entries.sort_by_key(|(class, _)| Reverse(class.count));
    let mut typos = Vec::new();
    for (rare, rare_key) in &entries {
        let correction = entries
            .iter()
            .take(MAX_CANDIDATE_COUNT)
            .take_while(|(frequent, _)| frequent.count >= MIN_COUNT_RATIO * rare.count)
            .find(|(_, frequent_key)| is_misspelling(rare_key, frequent_key));
        typos.extend(correction.map(|(frequent, _)| (rare.label.as_str(), frequent.label.as_str())));
    }
    typos
}

fn is_misspelling(rare: &str, frequent: &str) -> bool {
    // `tier 1` and `tier 2` are different classes.
    if !rare.matches(char::is_numeric).eq(frequent.matches(char::is_numeric)) {
        return false;
    }
    let max_distance = match frequent.chars().count() {
        0..3 => return false,
        // A two-letter prefix usually negates, as in `unimportant`.
        8.. if !rare.ends_with(frequent) && !frequent.ends_with(rare) => 2,
        _ => 1,
    };
    strsim::osa_distance(rare, frequent) <= max_distance
}
