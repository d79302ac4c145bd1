//! Detects label columns that do not hold one class name in each cell.

use foldhash::HashSet;

use super::normalize::{compute_key, has_thousands_group, parse_number};
use crate::data::error::{Cause, Setting, quoted};

/// Separators that rarely occur inside one class name.
const LIST_SEPARATORS: [char; 4] = [',', ';', '|', '，'];
/// These and the separators that often do, as in `food/drink`.
const ALL_SEPARATORS: [char; 7] = [',', ';', '|', '，', '/', '+', '&'];
/// Half stars from 0 to 10 are this many values. More fractional labels are continuous scores.
const MAX_SCALE_STEP_COUNT: usize = 21;

/// The index of the first suspect label among the distinct `labels` of `row_count` rows, and the cause.
pub fn find_invalid_label(labels: &[&str], row_count: usize) -> Option<(usize, Cause)> {
    let keys: Vec<String> = labels.iter().map(|label| compute_key(label)).collect();
    if let Some(index) = find_score(&keys, row_count) {
        let cause =
            Cause::new(format!("the labels are scores such as {}, not classes", quoted(labels[index])))
                .with_setting(Setting::RatingColumn)
                .with_setting(Setting::LabelColumn);
        return Some((index, cause));
    }
    let index = find_label_list(&keys)?;
    let message = format!("{} holds several labels, which need a multi-label head", quoted(labels[index]));
    let cause =
        Cause::new(message).with_setting(Setting::MultiLabel).with_value(Setting::LabelMap, "FROM=TO");
    Some((index, cause))
}

fn find_score(keys: &[String], row_count: usize) -> Option<usize> {
    let parse_score =
        |key: &String| parse_number(key.trim_end_matches('%')).filter(|_| !has_thousands_group(key, &[',']));
    let values: Vec<f64> = keys.iter().filter_map(parse_score).collect();
    let is_mostly_numeric = 10 * values.len() >= 9 * keys.len();
    let is_unit_range = values.iter().all(|value| value.abs() <= 1.0);
    let has_half_steps = values.iter().all(|value| (2.0 * value).fract() == 0.0);
    let is_mostly_unique = values.len() > 2 && 2 * values.len() > row_count;
    let is_continuous = values.len() > MAX_SCALE_STEP_COUNT
        || (is_unit_range && values.len() > 5)
        || (is_mostly_unique && !has_half_steps);
    if !is_mostly_numeric || !is_continuous {
        return None;
    }
    keys.iter()
        .position(|key| parse_score(key).is_some_and(|value| value.fract() != 0.0 || key.ends_with('%')))
}

/// A cell is a list if its parts also occur as labels of their own, or in another order.
fn find_label_list(keys: &[String]) -> Option<usize> {
    let split_parts = |key: &str, separators: &[char]| -> Vec<String> {
        let parts: Vec<String> =
            key.split(separators).map(compute_key).filter(|part| !part.is_empty()).collect();
        if parts.len() < 2 || has_thousands_group(key, &[',']) { Vec::new() } else { parts }
    };
    let whole_labels: HashSet<&String> = keys.iter().collect();
    let first_parts: HashSet<String> =
        keys.iter().filter_map(|key| split_parts(key, &LIST_SEPARATORS).into_iter().next()).collect();
    let has_half_star = |key: &str| key.ends_with(",5") && parse_number(key).is_some();
    let has_decimal_commas = keys.iter().filter(|key| key.contains(',')).all(|key| has_half_star(key));
    keys.iter().position(|key| {
        if has_decimal_commas && has_half_star(key) {
            return false;
        }
        let list_parts = split_parts(key, &LIST_SEPARATORS);
        let all_parts = split_parts(key, &ALL_SEPARATORS);
        list_parts.iter().any(|part| whole_labels.contains(part))
            || list_parts.iter().skip(1).any(|part| first_parts.contains(part))
            || (!all_parts.is_empty() && all_parts.iter().all(|part| whole_labels.contains(part)))
    })
}
