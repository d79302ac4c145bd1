//! Selects the one way of escaping quotes that is valid for a whole file.
//!
//! A file's first escaped quote may come after any number of rows. The candidates are therefore narrowed
//! while the file is read, and one is kept only if it gives the same fields for every row returned so far.

use memchr::{memchr, memchr_iter, memchr2_iter};

use super::parser::{Dialect, Escaping, Parsed, Parser};
use crate::settings::Quoting;

/// The escapings that `quoting` allows, the most probable first. `name` is the file's.
pub(super) fn list_escapings(quoting: Option<Quoting>, name: &str) -> Vec<Escaping> {
    use Escaping::{Backslash, BackslashBeforeQuote, Doubled, Unquoted};
    let is_from_spark = name.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("part-0"));
    match quoting {
        Some(Quoting::Double) => vec![Doubled],
        Some(Quoting::Backslash) => vec![Backslash, BackslashBeforeQuote],
        Some(Quoting::None) => vec![Unquoted],
        None if is_from_spark => vec![Backslash, Doubled, BackslashBeforeQuote, Unquoted],
        None => vec![Doubled, Backslash, BackslashBeforeQuote, Unquoted],
    }
}

/// One parser for each dialect that is still possible. The first one holds the current record.
pub(super) struct Candidates(Vec<Parser>);

impl Candidates {
    /// Keeps the dialects that are valid for all of `sample`, or else the one that is valid for longest.
    pub fn new(dialects: impl Iterator<Item = Dialect>, sample: &[u8], is_whole_file: bool) -> Self {
        let mut parsers: Vec<Parser> = dialects.map(Parser::new).collect();
        if memchr(b'"', sample).is_some() {
            let lengths: Vec<usize> = parsers
                .iter_mut()
                .map(|parser| measure_valid_prefix(parser, sample, is_whole_file))
                .collect();
            let max_length = lengths.iter().max();
            let mut lengths = lengths.iter();
            parsers.retain(|_| lengths.next() == max_length);
        }
        Self(parsers)
    }

    pub fn current(&self) -> &Parser {
        &self.0[0]
    }

    /// Parses the record that `bytes` starts with, in the first dialect in which it is valid.
    pub fn parse_record(&mut self, bytes: &[u8], is_at_eof: bool) -> Parsed {
        let mut parsed = parse_and_validate(&mut self.0[0], bytes, is_at_eof);
        while parsed == Parsed::InvalidQuotes && self.0.len() > 1 {
            self.0.remove(0);
            parsed = parse_and_validate(&mut self.0[0], bytes, is_at_eof);
        }
        if let Parsed::Record(length) = parsed
            && self.0.len() > 1
            && memchr(b'"', &bytes[..length]).is_some()
        {
            self.remove_contradicted(&bytes[..length]);
        }
        parsed
    }

    /// Removes the candidates that read `record` differently from the current one.
    fn remove_contradicted(&mut self, record: &[u8]) {
        let is_escape = |index: usize| record[index] == b'\\' || record.get(index + 1) == Some(&b'"');
        let has_escapes = memchr2_iter(b'"', b'\\', record).any(is_escape);
        let is_unaffected = |parser: &Parser| !has_escapes && parser.dialect.escaping != Escaping::Unquoted;
        if self.0.iter().all(is_unaffected) {
            return;
        }
        let mut others = self.0.split_off(1);
        others.retain_mut(|other| {
            is_unaffected(other)
                || (other.parse_record(record, true) == Parsed::Record(record.len())
                    && other.fields().eq(self.0[0].fields()))
        });
        self.0.append(&mut others);
    }
}

fn parse_and_validate(parser: &mut Parser, bytes: &[u8], is_at_eof: bool) -> Parsed {
    match parser.parse_record(bytes, is_at_eof) {
        Parsed::Record(length) if joins_tsv_rows(parser, &bytes[..length]) => Parsed::InvalidQuotes,
        parsed => parsed,
    }
}

/// Whether `record` is really several rows of unquoted TSV, which two stray quotes have joined: each of its
/// lines has as many fields as the record.
fn joins_tsv_rows(parser: &Parser, record: &[u8]) -> bool {
    let field_count = parser.fields().len();
    let lines = record.split(|&byte| byte == b'\n').filter(|line| !matches!(line, [] | [b'\r']));
    parser.dialect.delimiter == b'\t'
        && field_count > 1
        && memchr(b'\n', record.trim_ascii_end()).is_some()
        && lines.map(|line| memchr_iter(b'\t', line).count() + 1).all(|count| count == field_count)
}

/// The length of the records before the first invalid one. A sample may end inside a valid quoted field.
fn measure_valid_prefix(parser: &mut Parser, sample: &[u8], is_whole_file: bool) -> usize {
    let mut offset = 0;
    while offset < sample.len() {
        match parse_and_validate(parser, &sample[offset..], is_whole_file) {
            Parsed::Record(length) => offset += length,
            Parsed::Incomplete => break,
            Parsed::InvalidQuotes => return offset,
        }
    }
    sample.len()
}
