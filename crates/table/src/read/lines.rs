//! One text a line, with or without fastText labels.

use super::input::Input;
use super::rows::{RowDecoder, Rows};
use crate::batch::{Batch, Column, Kind};
use crate::error::Result;
use crate::settings::ReadSettings;

const LABEL_PREFIX: &str = "__label__";

struct LineDecoder {
    input: Input,
    terminator: u8,
    has_labels: bool,
    skipped_row_count: u64,
    row_number: u64,
}

pub(super) fn open_plain(input: Input, sample_length: usize, settings: &ReadSettings) -> Rows {
    Rows::new([Column::new("text", Kind::Text)], LineDecoder::new(input, sample_length, false, settings))
}

pub(super) fn open_fasttext(input: Input, sample_length: usize, settings: &ReadSettings) -> Rows {
    let columns = ["label", "text"].map(|name| Column::new(name, Kind::Text));
    Rows::new(columns, LineDecoder::new(input, sample_length, true, settings))
}

/// Whether the first line has a label token, or most lines do and the first is not a CSV header.
pub(super) fn is_fasttext(sample: &[u8]) -> bool {
    if memchr::memmem::find(sample, LABEL_PREFIX.as_bytes()).is_none() {
        return false;
    }
    let sample = String::from_utf8_lossy(sample);
    let lines: Vec<&str> =
        sample.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
    let has_label = |line: &str| line.split_whitespace().any(|token| parse_label(token).is_some());
    let is_header = |line: &str| line.contains([',', ';', '\t', '|']) && !line.contains(' ');
    let is_mostly_labelled = 2 * lines.iter().filter(|line| has_label(line)).count() >= lines.len();
    lines.first().is_some_and(|first| has_label(first) || (is_mostly_labelled && !is_header(first)))
}

fn parse_label(token: &str) -> Option<&str> {
    token.strip_prefix(LABEL_PREFIX)
}

impl LineDecoder {
    fn new(input: Input, sample_length: usize, has_labels: bool, settings: &ReadSettings) -> Self {
        // The sample may end between a carriage return and its line feed.
        let sample = input.buffered()[..sample_length].trim_ascii_end();
        let is_cr_only = sample.contains(&b'\r') && !sample.contains(&b'\n');
        let terminator = if is_cr_only { b'\r' } else { b'\n' };
        let skipped_row_count = settings.skip_rows.unwrap_or(0) as u64;
        Self { input, terminator, has_labels, skipped_row_count, row_number: 0 }
    }

    fn push_line(&self, line: &[u8], batch: &mut Batch) -> Result<()> {
        let line = self.input.check_utf8(line.strip_suffix(b"\r").unwrap_or(line), self.row_number)?;
        if self.has_labels {
            push_labelled_line(line, batch);
        } else {
            batch.push(line, Kind::Text);
        }
        batch.end_row(self.row_number);
        Ok(())
    }
}

/// As in fastText, every token with the prefix is a label. Several labels become a JSON array.
fn push_labelled_line(line: &str, batch: &mut Batch) {
    let mut labels = Vec::new();
    let mut text = String::with_capacity(line.len());
    let mut offset = 0;
    for start in memchr::memmem::find_iter(line.as_bytes(), LABEL_PREFIX) {
        if start >= offset && line[..start].chars().next_back().is_none_or(char::is_whitespace) {
            let token = line[start..].split_whitespace().next().unwrap_or_default();
            labels.extend(parse_label(token));
            text.push_str(&line[offset..start]);
            offset = line.len() - line[start + token.len()..].trim_start().len();
        }
    }
    text.push_str(&line[offset..]);
    labels.dedup();
    match labels[..] {
        [] | [_] => batch.push_or_null(labels.pop(), Kind::Text),
        _ => batch.push(&serde_json::Value::from(labels).to_string(), Kind::Json),
    }
    batch.push(text.trim(), Kind::Text);
}

impl RowDecoder for LineDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        batch.reserve(self.input.buffered().len());
        while !batch.is_full() {
            let buffered_length = self.input.buffered().len();
            let length = match memchr::memchr(self.terminator, self.input.buffered()) {
                Some(length) => length,
                None if self.input.is_at_eof && buffered_length > 0 => buffered_length,
                None if !self.input.is_at_eof && self.input.continue_row(self.row_number + 1, batch)? => {
                    continue;
                }
                None => break,
            };
            self.row_number += 1;
            if self.row_number > self.skipped_row_count {
                self.push_line(&self.input.buffered()[..length], batch)?;
            }
            self.input.consume(buffered_length.min(length + 1));
        }
        Ok(())
    }
}
