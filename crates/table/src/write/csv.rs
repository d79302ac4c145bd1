//! CSV and TSV, quoted as in RFC 4180.

use memchr::memchr_iter;

use super::sink::Chunk;
use crate::batch::{Cell, Kind};

const BLOCK_SIZE: usize = 16;

pub(super) struct CsvEncoder {
    pub delimiter: u8,
    pub escapes_formulas: bool,
}

impl CsvEncoder {
    pub fn encode_chunk(&self, chunk: &mut Chunk) {
        let mut encoded = Vec::with_capacity(chunk.estimate_size());
        let encode_row = |row| self.encode_row(chunk.cells(row), &mut encoded);
        chunk.escaped_count = (0..chunk.input.len()).map(encode_row).sum();
        chunk.encoded = encoded;
    }

    /// Appends one line to `output` and returns the number of fields that were escaped as formulas.
    pub fn encode_row<'a>(&self, cells: impl Iterator<Item = Cell<'a>>, output: &mut Vec<u8>) -> u64 {
        let mut escaped_count = 0;
        cells.for_each(|Cell { text, kind }| {
            if kind == Kind::Float {
                output.extend_from_slice(text.as_bytes());
            } else if !text.is_empty() {
                let is_escaped = self.escapes_formulas && is_formula(text);
                escaped_count += u64::from(is_escaped);
                self.encode_field(text, is_escaped, output);
            }
            output.push(self.delimiter);
        });
        output.pop();
        output.push(b'\n');
        escaped_count
    }

    fn has_special_byte(&self, bytes: &[u8]) -> bool {
        // `csv_core::Writer` would not quote a semicolon, but where Excel splits at one, `;=` starts a formula.
        let is_special = |byte: u8| {
            [self.delimiter, b'"', b'\n', b'\r', b';', b'\t']
                .iter()
                .fold(false, |found, &special| found | (byte == special))
        };
        // A block is tested without branches, so that it vectorizes. Most fields are too short to repay `memchr`.
        let check_block =
            |block: &[u8; BLOCK_SIZE]| block.iter().fold(false, |found, &byte| found | is_special(byte));
        match bytes.last_chunk() {
            Some(last_block) => bytes.as_chunks().0.iter().any(check_block) || check_block(last_block),
            None => bytes.iter().any(|&byte| byte <= b';' && is_special(byte)),
        }
    }

    #[inline]
    fn encode_field(&self, field: &str, is_escaped: bool, output: &mut Vec<u8>) {
        let bytes = field.as_bytes();
        // Quotes also protect a leading space or byte-order mark from readers that skip them.
        let is_quoted = self.has_special_byte(bytes) || field.starts_with(['\u{feff}', ' ']);
        output.extend(is_quoted.then_some(b'"'));
        output.extend(is_escaped.then_some(b'\''));
        match if is_quoted { memchr_iter(b'"', bytes).count() } else { 0 } {
            0 => output.extend_from_slice(bytes),
            quote_count => {
                let start = output.len();
                output.resize(start + bytes.len() + quote_count, 0);
                csv_core::quote(bytes, &mut output[start..], b'"', b'"', true);
            }
        }
        output.extend(is_quoted.then_some(b'"'));
    }
}

/// Whether a spreadsheet might evaluate `field`, by OWASP's list of first characters. A number is safe.
fn is_formula(field: &str) -> bool {
    let is_number = || {
        let digits = field[1..].trim_end_matches('%');
        digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && digits.replace(',', "").parse::<f64>().is_ok()
    };
    match field.as_bytes().first() {
        Some(b'+' | b'-') => !is_number(),
        Some(b'\t' | b'\r') => true,
        Some(b'A'..=b'z') => false,
        _ => field.trim_start().starts_with(['=', '@', '＝', '＋', '－', '＠']),
    }
}
