//! Finds the boundaries of JSON values without parsing them, and repairs the non-standard JSON that Python
//! and JavaScript write.

use memchr::memchr2;

use crate::limits;

/// Whether text starts as JSON rows do, unlike a review such as `[Spoilers] It ends well`.
pub(in crate::read) fn is_json(sample: &[u8]) -> bool {
    let prefix_length = measure_assignment(sample);
    let mut tokens = sample[prefix_length..].iter().filter(|byte| !byte.is_ascii_whitespace());
    match (tokens.next(), tokens.next()) {
        (Some(b'{'), Some(b'"') | None) | (Some(b'['), Some(b'{' | b'"') | None) => true,
        (Some(b'['), Some(b']')) => prefix_length > 0 || tokens.next().is_none(),
        _ => false,
    }
}

/// The length of a JavaScript assignment's left side, such as `window.YTD.tweets.part0 =`, or else 0.
pub(super) fn measure_assignment(sample: &[u8]) -> usize {
    let is_target_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._$ \r\n".contains(byte);
    let length = sample.iter().take(256).take_while(is_target_byte).count();
    let word_count = sample[..length].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
    if sample.get(length) == Some(&b'=') && (1..=3).contains(&word_count) { length + 1 } else { 0 }
}

/// The length of the value that `bytes` starts with, or `None` if it may continue past their end.
pub(super) fn measure_value(bytes: &[u8]) -> Option<usize> {
    if !matches!(bytes.first()?, b'"' | b'[' | b'{') {
        let is_end = |byte: &u8| byte.is_ascii_whitespace() || b",]}".contains(byte);
        return bytes.iter().skip(1).position(is_end).map(|index| index + 1);
    }
    let mut depth = 0_usize;
    let mut offset = 0;
    loop {
        match bytes.get(offset)? {
            b'"' => offset += measure_string(&bytes[offset..])? - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        offset += 1;
        if depth == 0 {
            return Some(offset);
        }
    }
}

/// The length of the string that `bytes` starts with, including both quotes.
fn measure_string(bytes: &[u8]) -> Option<usize> {
    let mut offset = 1;
    loop {
        offset += memchr2(b'"', b'\\', bytes.get(offset..)?)?;
        if bytes[offset] == b'"' {
            return Some(offset + 1);
        }
        offset += 2;
    }
}

/// The number of leading bytes that are whitespace or separate values.
pub(super) fn measure_separators(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| byte.is_ascii_whitespace() || b",;".contains(byte)).count()
}

/// Splits `"key": value…` into the quoted key and the bytes from the value on. Returns `None` if the value
/// has not started or the bytes are not an object member.
pub(super) fn split_member(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let key_length = bytes.starts_with(b"\"").then(|| measure_string(bytes))??;
    let value = bytes[key_length..].trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    (!value.is_empty()).then_some((&bytes[..key_length], value))
}

/// Returns `json` with `NaN` as `null`, infinities as strings, and lone surrogates as U+FFFD.
pub(super) fn repair(json: &[u8]) -> Vec<u8> {
    let mut repaired = Vec::with_capacity(json.len());
    let mut remaining = json;
    let mut is_in_string = false;
    while let Some(&first) = remaining.first() {
        let (length, replacement): (usize, Option<&[u8]>) = match (first, is_in_string) {
            (b'\\', true) => match (parse_escape(remaining), remaining.get(6..).and_then(parse_escape)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
                (Some(0xd800..0xe000), _) => (6, Some(b"\\ufffd")),
                _ => (remaining.len().min(2), None),
            },
            (b'N', false) if remaining.starts_with(b"NaN") => (3, Some(b"null")),
            (b'I', false) if remaining.starts_with(b"Infinity") => (8, Some(b"\"Infinity\"")),
            (b'-', false) if remaining.starts_with(b"-Infinity") => (9, Some(b"\"-Infinity\"")),
            _ => (1, None),
        };
        is_in_string ^= first == b'"';
        repaired.extend_from_slice(replacement.unwrap_or(&remaining[..length]));
        remaining = &remaining[length..];
    }
    repaired
}

/// The UTF-16 code unit of a leading `\uXXXX`.
fn parse_escape(bytes: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(bytes.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
}

/// Returns valid JSON without its insignificant whitespace, or an error if it is nested too deeply.
pub(super) fn compact(json: &str) -> Result<String, String> {
    let mut compacted = String::with_capacity(json.len());
    let mut remaining = json;
    let mut depth = 0;
    while let Some(&first) = remaining.as_bytes().first() {
        let mut length = 1;
        match first {
            b'"' => length = measure_string(remaining.as_bytes()).unwrap_or(remaining.len()),
            b'[' | b'{' if depth == limits::JSON_DEPTH => {
                return Err(format!("a value is nested deeper than the limit of {depth} levels"));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        if !first.is_ascii_whitespace() {
            compacted.push_str(&remaining[..length]);
        }
        remaining = &remaining[length..];
    }
    Ok(compacted)
}
