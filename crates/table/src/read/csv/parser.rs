//! Parses one record of delimited text in one dialect.
//!
//! `csv-core` accepts any quoting, so a stray quote would silently join rows or drop characters. Each field
//! that it decodes is therefore validated against its source bytes.

use csv_core::ReadRecordResult;
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memchr3};

use crate::limits;

/// The delimiter of a table with one column: a byte that UTF-8 never has.
pub(super) const NO_DELIMITER: u8 = 0xFF;
const BOM: &[u8] = "\u{feff}".as_bytes();

/// How a quoted field escapes a quote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Escaping {
    /// `""`, as in RFC 4180.
    Doubled,
    /// `\"`, with `\\` for a backslash, as Spark writes.
    Backslash,
    /// `\"`, with backslashes unescaped, as R writes.
    BackslashBeforeQuote,
    /// No field is quoted.
    Unquoted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub escaping: Escaping,
    /// Spaces after a delimiter are not part of the field.
    pub skips_spaces: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Parsed {
    /// A record of this many bytes, including its terminator.
    Record(usize),
    Incomplete,
    /// The record's quotes are not valid in this dialect.
    InvalidQuotes,
}

pub(super) struct Parser {
    pub dialect: Dialect,
    /// Built on first use, because building is slow and detection creates many parsers.
    reader: Option<csv_core::Reader>,
    content: Vec<u8>,
    /// Each field's end offset in `content`.
    field_ends: Vec<usize>,
}

impl Parser {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, reader: None, content: vec![0; 4096], field_ends: Vec::new() }
    }

    /// The last record's fields; none for an empty line.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.field_ends.len()).map(|index| {
            let start = index.checked_sub(1).map_or(0, |previous| self.field_ends[previous]);
            &self.content[start..self.field_ends[index]]
        })
    }

    /// The start of each field of the last record, which is enough for detection.
    pub fn field_prefixes(&self) -> Vec<String> {
        self.fields()
            .map(|field| String::from_utf8_lossy(&field[..field.len().min(1024)]).into_owned())
            .collect()
    }

    /// Parses the record that `bytes` starts with. It stops after one field more than the column limit.
    pub fn parse_record(&mut self, bytes: &[u8], is_at_eof: bool) -> Parsed {
        self.field_ends.clear();
        // Concatenated files have a byte-order mark before each one's first row.
        let mut offset = bytes.chunks(BOM.len()).take_while(|&chunk| chunk == BOM).count() * BOM.len();
        let mut has_field = !matches!(bytes[offset..], [] | [b'\r' | b'\n', ..]);
        while has_field {
            match self.parse_field(&bytes[offset..], is_at_eof) {
                Ok(length) => offset += length,
                Err(failure) => return failure,
            }
            has_field = bytes.get(offset) == Some(&self.dialect.delimiter);
            offset += usize::from(has_field);
            if has_field && self.field_ends.len() > limits::COLUMNS {
                return Parsed::Record(offset);
            }
            if has_field && self.dialect.skips_spaces {
                offset += bytes[offset..].iter().take_while(|&&byte| byte == b' ').count();
            }
        }
        match bytes[offset..] {
            [b'\r', b'\n', ..] => Parsed::Record(offset + 2),
            [] | [b'\r'] if !is_at_eof => Parsed::Incomplete,
            [] => Parsed::Record(offset),
            _ => Parsed::Record(offset + 1),
        }
    }

    /// Appends the field that `bytes` starts with, and returns its length without the byte that ends it.
    fn parse_field(&mut self, bytes: &[u8], is_at_eof: bool) -> Result<usize, Parsed> {
        let Dialect { delimiter, escaping, .. } = self.dialect;
        let is_quoted = bytes.first() == Some(&b'"');
        if !is_quoted || escaping == Escaping::Unquoted {
            let field = &bytes[..memchr3(delimiter, b'\r', b'\n', bytes).unwrap_or(bytes.len())];
            // TSV and single columns are often written without quoting. Elsewhere an unclosed quote is an error.
            if is_quoted
                && !matches!(delimiter, b'\t' | NO_DELIMITER)
                && memchr_iter(b'"', field).count() % 2 == 1
            {
                let is_complete = is_at_eof || field.len() < bytes.len();
                return Err(if is_complete { Parsed::InvalidQuotes } else { Parsed::Incomplete });
            }
            // Python escapes the quotes of an unquoted field when `doublequote` is off.
            match memchr(b'"', field).is_some() && find_unescaped_quote(field).is_none() {
                true => self.push_unescaped(field),
                false => self.push_field(field),
            }
            return Ok(field.len());
        }
        let inner = &bytes[1..];
        let inner_length = match escaping {
            Escaping::BackslashBeforeQuote => find_unescaped_quote(inner),
            Escaping::Backslash => memchr2(b'"', b'\\', inner),
            _ => memchr(b'"', inner),
        };
        let Some(inner_length) = inner_length else {
            return Err(if is_at_eof { Parsed::InvalidQuotes } else { Parsed::Incomplete });
        };
        let is_field_end = |byte: &u8| [delimiter, b'\r', b'\n'].contains(byte);
        let is_closed = inner[inner_length] == b'"' && inner.get(inner_length + 1).is_none_or(is_field_end);
        match (escaping, is_closed) {
            // `csv-core` has no dialect in which a backslash escapes only a quote.
            (Escaping::BackslashBeforeQuote, true) => self.push_unescaped(&inner[..inner_length]),
            (Escaping::BackslashBeforeQuote, false) => return Err(Parsed::InvalidQuotes),
            // A field without escapes is copied, which is several times faster than `csv-core`'s byte loop.
            (_, true) => self.push_field(&inner[..inner_length]),
            (_, false) => return self.decode_escaped_field(bytes, is_at_eof),
        }
        Ok(inner_length + 2)
    }

    fn decode_escaped_field(&mut self, bytes: &[u8], is_at_eof: bool) -> Result<usize, Parsed> {
        let start = self.reserve_field(0);
        let has_backslashes = self.dialect.escaping == Escaping::Backslash;
        let reader = self.reader.get_or_insert_with(|| {
            csv_core::ReaderBuilder::new()
                .delimiter(self.dialect.delimiter)
                .double_quote(!has_backslashes)
                .escape(has_backslashes.then_some(b'\\'))
                .build()
        });
        reader.reset();
        let mut end = start;
        let mut length = 0;
        loop {
            // With space for one field end, `read_record` returns after one field. It is faster than `read_field`.
            let (result, input_count, output_count, field_count) =
                reader.read_record(&bytes[length..], &mut self.content[end..], &mut [0]);
            length += input_count - field_count;
            end += output_count;
            if field_count == 1 || (length == bytes.len() && is_at_eof) {
                break;
            } else if length == bytes.len() {
                return Err(Parsed::Incomplete);
            } else if result == ReadRecordResult::OutputFull {
                self.content.resize(2 * self.content.len(), 0);
            }
        }
        // The field is valid if quoting it again gives its source.
        let field = &self.content[start..end];
        let escape_count = match self.dialect.escaping {
            Escaping::Backslash => memchr2_iter(b'"', b'\\', field).count(),
            _ => memchr_iter(b'"', field).count(),
        };
        if length != field.len() + escape_count + 2 || bytes[length - 1] != b'"' {
            return Err(Parsed::InvalidQuotes);
        }
        self.field_ends.push(end);
        Ok(length)
    }

    /// Makes space for a field of `length` bytes in `content`, and returns its offset.
    fn reserve_field(&mut self, length: usize) -> usize {
        let start = self.field_ends.last().copied().unwrap_or(0);
        self.content.resize(self.content.len().max(start + length), 0);
        start
    }

    fn push_field(&mut self, field: &[u8]) {
        let start = self.reserve_field(field.len());
        self.content[start..][..field.len()].copy_from_slice(field);
        self.field_ends.push(start + field.len());
    }

    /// Appends a field, replacing each `\"` in `source` with a quote.
    fn push_unescaped(&mut self, source: &[u8]) {
        let mut end = self.reserve_field(source.len());
        for piece in source.split_inclusive(|&byte| byte == b'"') {
            self.content[end..end + piece.len()].copy_from_slice(piece);
            end += piece.len();
            if piece.ends_with(b"\\\"") {
                end -= 1;
                self.content[end - 1] = b'"';
            }
        }
        self.field_ends.push(end);
    }
}

fn find_unescaped_quote(bytes: &[u8]) -> Option<usize> {
    memchr_iter(b'"', bytes).find(|&index| !bytes[..index].ends_with(b"\\"))
}
