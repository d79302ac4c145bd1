//! The spellings of a label, and the key that they share.

use unicode_normalization::UnicodeNormalization;

/// Splits `12.00` or `12,00` into `12` and `00`. Returns `None` unless only zeros follow the separator.
fn split_zero_fraction(label: &str) -> Option<(&str, &str)> {
    let (integer, fraction) = label.split_once(['.', ','])?;
    (integer.parse::<i64>().is_ok() && fraction.bytes().all(|digit| digit == b'0'))
        .then_some((integer, fraction))
}

/// Removes a fraction of zeros, including one that could be a thousands group.
pub fn strip_zero_fraction(label: &str) -> &str {
    split_zero_fraction(label).map_or(label, |(integer, _)| integer)
}

/// Whether `number` has the form of `1,000` or `12.500`, where the separator may group thousands.
pub fn has_thousands_group(number: &str, separators: &[char]) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    number.trim_start_matches(['-', '+']).split_once(separators).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_digits(first)
            && rest.split(separators).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// Removes surrounding whitespace, zero-width characters and double quotes.
pub fn trim_label(label: &str) -> &str {
    let is_blank =
        |character: char| character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}');
    let label = label.trim_matches(is_blank);
    let unquoted = label.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.unwrap_or(label).trim_matches(is_blank)
}

/// Trims `label` and removes the `.0` that a float column adds. `1,000` and `1.000` are left unchanged.
pub fn normalize_label(label: &str) -> &str {
    let label = trim_label(label);
    if has_thousands_group(label, &['.', ',']) { label } else { strip_zero_fraction(label) }
}

/// The key that all spellings of one word share. It ignores case, Unicode composition and width, repeated
/// whitespace and trailing punctuation.
pub fn compute_key(label: &str) -> String {
    let label = normalize_label(label);
    let stem = match label.trim_end_matches(['.', '!', ',', ';', '。']) {
        stem if stem.contains(char::is_alphanumeric) => stem,
        _ => label,
    };
    let key: String = stem.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfkc().collect();
    match key.as_str() {
        "neg" => "negative".to_owned(),
        "neu" => "neutral".to_owned(),
        "pos" => "positive".to_owned(),
        "+1" => "1".to_owned(),
        _ => key,
    }
}

/// Parses a finite number with a decimal point or a decimal comma.
pub fn parse_number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}
