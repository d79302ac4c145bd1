//! Classification of cell contents, for finding headers and columns.

const MONTHS_AND_DAYS: &str = "january february march april may june july august september october november \
                               december monday tuesday wednesday thursday friday saturday sunday";

const GENERIC_NAMES: &str = "id ref name email user username author customer date timestamp title description url \
                             city country product rating score";

/// Returns `name` in lower case, without spaces and punctuation.
pub fn normalize_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `cell` equals `name`, ignoring case, spaces and punctuation.
pub fn matches_name(cell: &str, name: &str) -> bool {
    let normalized = normalize_name(name);
    cell == name
        || (!normalized.is_empty() && cell.len() <= 4 * name.len() + 16 && normalize_name(cell) == normalized)
}

/// Whether `cell` is a column name that tables on any subject have, such as `Email`.
pub(crate) fn is_generic_name(cell: &str) -> bool {
    let name = normalize_name(cell);
    !is_prose(cell) && GENERIC_NAMES.split_whitespace().any(|generic| generic == name)
}

/// The number of words in `cell`, up to 50.
pub fn count_words(cell: &str) -> usize {
    cell.split_whitespace().take(50).count()
}

/// Whether `cell` looks like a sentence rather than a name.
pub fn is_prose(cell: &str) -> bool {
    cell.len() > 64 || count_words(cell) > 4 || cell.trim_end().ends_with(['.', '!', '?'])
}

/// Whether `cell` is a finite number.
pub fn is_number(cell: &str) -> bool {
    cell.len() <= 64 && cell.trim().parse().is_ok_and(f64::is_finite)
}

/// Whether `cell` is a date or a time, such as `2024-01-31T18:30Z` or `Mon Jan 01 10:00:00 UTC 2024`.
pub fn is_date(cell: &str) -> bool {
    // JavaScript appends the time zone's name in parentheses.
    let cell = cell.split(" (").next().unwrap_or(cell);
    if cell.len() > 48 {
        return false;
    }
    let is_date_word = |word: &str| {
        let lower_case = word.to_lowercase();
        (word.len() <= 4 && word.bytes().all(|byte| byte.is_ascii_uppercase()))
            || ["am", "pm", "at", "of", "st", "nd", "rd", "th"].contains(&lower_case.as_str())
            || (word.len() >= 3 && MONTHS_AND_DAYS.split(' ').any(|name| name.starts_with(&lower_case)))
    };
    let number_count = cell.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count();
    number_count >= 2 && !is_number(cell) && cell.split(|c: char| !c.is_alphabetic()).all(is_date_word)
}

/// Whether `cell` is one of the usual spellings of a missing value.
pub fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null"].iter().any(|word| cell.trim().eq_ignore_ascii_case(word))
}
