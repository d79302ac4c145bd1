//! The text formats of GloVe and word2vec: a word and its numbers on each line. word2vec's has a first
//! line with the number of words and the dimension.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::error::VectorsError;

const BUFFER_BYTES: usize = 1 << 18;

/// Calls `visit` with each word that passes `keep` and its vector. Returns the dimension.
pub(super) fn read_rows(
    path: &Path,
    keep: &dyn Fn(&str) -> bool,
    visit: &mut dyn FnMut(&str, &[f32]),
) -> Result<usize, VectorsError> {
    let read_error = |cause| VectorsError::Read { path: path.into(), cause };
    let mut reader = open_file(path).map_err(read_error)?;
    let mut dim = 0;
    let mut declared_row_count = None;
    let mut row_count = 0;
    let mut bytes = Vec::new();
    let mut vector = Vec::new();
    for line in 1.. {
        bytes.clear();
        if reader.read_until(b'\n', &mut bytes).map_err(read_error)? == 0 {
            break;
        }
        let line_error = |problem| VectorsError::Line { path: path.into(), line, problem };
        let text = decode_line(&bytes)
            .ok_or_else(|| line_error("not UTF-8 text; convert the file to word2vec's text format".into()))?;
        let has_truncated_word = matches!(text, Cow::Owned(_));
        let row = if line == 1 { text.trim_start_matches('\u{feff}') } else { &text }.trim_ascii();
        if row.is_empty() {
            continue;
        }
        if dim == 0 {
            let header = parse_header(row);
            dim = header.map_or_else(|| count_trailing_numbers(row), |(_, dim)| dim);
            if dim == 0 {
                return Err(line_error("expected a word and its numbers, with spaces between them".into()));
            }
            declared_row_count = header.map(|(row_count, _)| row_count);
            if header.is_some() {
                continue;
            }
        }
        row_count += 1;
        let (word, numbers) = split_row(row, dim).map_err(line_error)?;
        if !has_truncated_word && keep(word) {
            vector.clear();
            for field in numbers.split_ascii_whitespace() {
                let value = field.parse().ok().filter(|value: &f32| value.is_finite());
                vector.push(value.ok_or_else(|| line_error(format!("{field:?} is not a finite number")))?);
            }
            visit(word, &vector);
        }
    }
    match declared_row_count {
        Some(expected) if expected != row_count => {
            Err(VectorsError::RowCount { path: path.into(), expected, actual: row_count })
        }
        _ if row_count == 0 => Err(VectorsError::Empty { path: path.into() }),
        _ => Ok(dim),
    }
}

fn open_file(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let reader = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    #[cfg(feature = "compression")]
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        let decoder = flate2::bufread::MultiGzDecoder::new(reader);
        return Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder)));
    }
    Ok(Box::new(reader))
}

/// Borrows a line of valid UTF-8. word2vec truncates long words by bytes, possibly inside a character: such a
/// line is returned owned, with a replacement character. Any other invalid line gives `None`.
fn decode_line(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }
    let (word, numbers) = bytes.split_at(bytes.iter().position(u8::is_ascii_whitespace)?);
    let is_truncated = str::from_utf8(word).is_err_and(|error| error.error_len().is_none());
    (is_truncated && numbers.is_ascii()).then(|| String::from_utf8_lossy(bytes))
}

/// The number of rows and the dimension, if `row` is word2vec's first line.
fn parse_header(row: &str) -> Option<(usize, usize)> {
    let (rows, dim) = split_first_field(row);
    Some((rows.parse().ok()?, dim.parse().ok()?))
}

/// How many numbers end `row`. Its first field is a word, even if it looks like a number.
fn count_trailing_numbers(row: &str) -> usize {
    split_first_field(row)
        .1
        .split_ascii_whitespace()
        .rev()
        .take_while(|field| field.parse::<f32>().is_ok())
        .count()
}

fn split_first_field(row: &str) -> (&str, &str) {
    let (field, rest) =
        row.split_at(row.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(row.len()));
    (field, rest.trim_ascii_start())
}

/// Splits a trimmed row into its word and its last `dim` fields.
fn split_row(row: &str, dim: usize) -> Result<(&str, &str), String> {
    // Branch-free so that it vectorizes: most rows are only counted.
    let is_whitespace =
        |byte: &u8| (*byte == b' ') | (byte.wrapping_sub(b'\t') < 2) | (byte.wrapping_sub(0x0c) < 2);
    let pairs = row.as_bytes().iter().zip(&row.as_bytes()[1..]);
    let separator_count = pairs
        .map(|(before, byte)| u32::from(is_whitespace(before) & !is_whitespace(byte)))
        .sum::<u32>() as usize;
    if separator_count == dim {
        return Ok(split_first_field(row));
    }
    // glove.840B has words with spaces in them, but surplus numbers mean a broken row.
    if separator_count < dim || count_trailing_numbers(row) > dim {
        return Err(format!("expected {dim} numbers after the word, found {}", count_trailing_numbers(row)));
    }
    let numbers = (dim..=separator_count).fold(row, |rest, _| split_first_field(rest).1);
    Ok((row[..row.len() - numbers.len()].trim_ascii_end(), numbers))
}
