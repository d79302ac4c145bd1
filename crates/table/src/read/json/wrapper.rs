//! Finds the array of rows inside a wrapping object, such as an API's `{"status": 1, "reviews": [...]}`.

use super::framing::{measure_separators, measure_value, split_member};
use super::record::decode_string;
use crate::error::{Cause, Setting, listed};
use crate::settings::{HeaderHints, ReadSettings};
use crate::values;

const MAX_DEPTH: usize = 4;

/// An array of objects inside the first top-level object.
struct RecordArray {
    keys: Vec<String>,
    /// Its first record has a known or requested column name.
    has_known_name: bool,
    /// Its first record has a sentence.
    has_sentence: bool,
}

/// What the first top-level object holds, outside arrays.
#[derive(Default)]
struct Survey {
    arrays: Vec<RecordArray>,
    /// It has a string under a known column name, or a sentence, and so may itself be a row.
    has_text: bool,
    has_requested_name: bool,
}

/// Returns the keys that lead to the array of rows; none if the object that `bytes` starts with is a row.
/// `is_only_value` is set if no other top-level value follows it. `bytes` may end inside the object.
pub(super) fn find_records(
    bytes: &[u8],
    is_only_value: bool,
    settings: &ReadSettings,
) -> Result<Vec<String>, Cause> {
    let mut survey = Survey::default();
    survey.visit_object(bytes, &[], &settings.hints);
    let Survey { mut arrays, has_text, has_requested_name } = survey;
    let list_keys = |arrays: &[RecordArray]| listed(arrays.iter().map(|array| array.keys.join(".")));
    if let Some(sheet) = settings.sheet.as_ref().filter(|_| !arrays.is_empty()) {
        let index = arrays.iter().position(|array| values::matches_name(&array.keys.join("."), sheet));
        let message = format!("there is no array {}; the arrays are {}", listed([sheet]), list_keys(&arrays));
        return index.map(|index| arrays.swap_remove(index).keys).ok_or(message.into());
    }
    let has_named_array = arrays.iter().any(|array| array.has_known_name);
    let has_requests = !settings.hints.requested_names.is_empty();
    arrays.retain(|array| {
        array.has_known_name || (!has_named_array && is_only_value && (array.has_sentence || !has_text))
    });
    let is_row = has_requested_name || (has_text && !is_only_value);
    match &mut arrays[..] {
        [] => Ok(Vec::new()),
        _ if is_row => Ok(Vec::new()),
        [array] if !has_text || has_requests => Ok(std::mem::take(&mut array.keys)),
        [array] => {
            let message = format!(
                "the object could be one row, or wrap the rows in {}",
                listed([array.keys.join(".")])
            );
            Err(Cause::new(message)
                .with_value(Setting::Sheet, array.keys.join("."))
                .with_setting(Setting::TextColumn))
        }
        _ => {
            let message = format!("the rows could be in any of the arrays {}", list_keys(&arrays));
            Err(Cause::new(message).with_setting(Setting::Sheet))
        }
    }
}

impl Survey {
    fn visit_object(&mut self, object: &[u8], parent_keys: &[String], hints: &HeaderHints) {
        for (key, value) in iterate_members(object) {
            let keys = [parent_keys, std::slice::from_ref(&key)].concat();
            let first_item = value.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
            if let Some(record) = first_item.filter(|item| item.starts_with(b"{")) {
                let has_known_name = has_known_name(record, "", 0, hints);
                let has_sentence = iterate_members(record).any(|(_, value)| is_sentence(value));
                self.arrays.push(RecordArray { keys, has_known_name, has_sentence });
            } else if value.starts_with(b"{") {
                if keys.len() < MAX_DEPTH {
                    self.visit_object(value, &keys, hints);
                }
            } else if value.starts_with(b"\"") {
                // A status such as `"message": "OK"` is not a text.
                let is_status = key.eq_ignore_ascii_case("message") && !is_sentence(value);
                let is_top_level_sentence = parent_keys.is_empty() && is_sentence(value);
                self.has_text |= ((hints.is_known_name)(&key) && !is_status) || is_top_level_sentence;
                self.has_requested_name |= hints
                    .requested_names
                    .first()
                    .is_some_and(|name| values::matches_name(&keys.join("."), name));
            }
        }
    }
}

fn is_sentence(value: &[u8]) -> bool {
    value.starts_with(b"\"") && values::count_words(&String::from_utf8_lossy(value)) > 4
}

/// Whether `object`, or an object inside it, has a known or requested column name as a key.
fn has_known_name(object: &[u8], prefix: &str, depth: usize, hints: &HeaderHints) -> bool {
    iterate_members(object).any(|(key, value)| {
        let path = format!("{prefix}{key}");
        (hints.is_known_name)(&key)
            || hints.is_requested_name(&path)
            || (depth < MAX_DEPTH
                && value.starts_with(b"{")
                && has_known_name(value, &(path + "."), depth + 1, hints))
    })
}

/// The keys and values of the object that `object` starts with. The last value may be truncated.
fn iterate_members(object: &[u8]) -> impl Iterator<Item = (String, &[u8])> {
    let mut remaining = &object[1..];
    std::iter::from_fn(move || {
        let (key, value) = split_member(&remaining[measure_separators(remaining)..])?;
        let length = measure_value(value).unwrap_or(value.len());
        remaining = &value[length..];
        Some((decode_string(&String::from_utf8_lossy(key)).into_owned(), &value[..length]))
    })
}
