//! Format detection from a file's first bytes and its extension.

use crate::error::{Cause, Setting};

const MAX_CHECKED_BYTES: usize = 16 << 10;

/// The format that a stream's magic number indicates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signature {
    Gzip,
    Zstd,
    Tar,
    /// A zip archive, which may be a workbook.
    Zip,
    /// An OLE compound file: an xls workbook, or an encrypted xlsx one.
    CompoundFile,
    Parquet,
    UnsupportedCompression,
    /// A binary format that holds no rows, with its name.
    Unsupported(&'static str),
    Text,
}

impl Signature {
    pub fn detect(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::CompoundFile,
            // A line of text may start with "PAR1" too, but no control character follows it.
            [b'P', b'A', b'R', b'1', 0x15..=0x19 | 0, ..] => Self::Parquet,
            [0xfd, b'7', b'z', b'X', b'Z', ..]
            | [b'7', b'z', 0xbc, 0xaf, ..]
            | [b'R', b'a', b'r', b'!', 0x1a, ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Self::UnsupportedCompression,
            [b'%', b'P', b'D', b'F', b'-', ..] => Self::Unsupported("a PDF document"),
            [0xff, 0xd8, 0xff, ..]
            | [0x89, b'P', b'N', b'G', ..]
            | [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Unsupported("an image"),
            _ if head.starts_with(b"SQLite format 3\0") => Self::Unsupported("an SQLite database"),
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.contains(&0) => Self::Tar,
            _ => Self::Text,
        }
    }
}

/// The extension of `name` in lower case, ignoring that of any compression.
pub(super) fn get_extension(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
    let mut extensions = name.rsplit('.').take(name.matches('.').count());
    extensions.find(|extension| !["gz", "zst", "zstd"].contains(extension)).unwrap_or("").to_owned()
}

pub(super) fn is_csv_extension(extension: &str) -> bool {
    ["csv", "tsv", "tab", "psv"].contains(&extension)
}

pub(super) fn is_json_extension(extension: &str) -> bool {
    ["json", "jsonl", "ndjson"].contains(&extension)
}

pub(super) fn is_binary_table_extension(extension: &str) -> bool {
    ["parquet", "pq", "xlsx", "xlsm", "xlsb", "xls", "ods"].contains(&extension)
}

pub(super) fn is_table_extension(extension: &str) -> bool {
    is_csv_extension(extension) || is_json_extension(extension) || is_binary_table_extension(extension)
}

pub(super) fn describe_unsupported(format_name: &str) -> Cause {
    Cause::new(format!("this is {format_name}, not a table or text file"))
}

/// Refuses a decoded sample that is binary data or UTF-16 without a byte-order mark.
pub(super) fn check_is_text(sample: &[u8]) -> Result<(), Cause> {
    let sample = &sample[..sample.len().min(MAX_CHECKED_BYTES)];
    let count_zeros = |offset| sample.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    for (offset, encoding) in [(1, "utf-16le"), (0, "utf-16be")] {
        if count_zeros(offset) > 1 + sample.len() / 10 && count_zeros(1 - offset) <= count_zeros(offset) / 8 {
            let cause = Cause::new("this looks like UTF-16 without a byte-order mark");
            return Err(cause.with_value(Setting::Encoding, encoding));
        }
    }
    // Compressed data has 8% of these bytes. Text has whitespace, terminal escapes and the ASCII separators.
    let control_count = sample.iter().filter(|byte| matches!(byte, 2..=8 | 14..=26)).count();
    let zero_count = count_zeros(0) + count_zeros(1);
    if control_count > 2 + sample.len() / 50 || zero_count > 2 + sample.len() / 10 {
        return Err(describe_unsupported("binary data"));
    }
    Ok(())
}

/// Refuses markup and source code, whose lines are not rows.
pub(super) fn check_is_not_markup(sample: &[u8], extension: &str) -> Result<(), Cause> {
    let start = sample.trim_ascii_start();
    let start = start[..start.len().min(16)].to_ascii_lowercase();
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| start.starts_with(prefix.as_bytes()));
    let format_name = match extension {
        _ if starts_with(&["<?xml", "<!doctype", "<html", "<table"]) => "HTML or XML",
        _ if starts_with(&["{\\rtf"]) => "an RTF document",
        _ if starts_with(&["```"]) => "a Markdown code block",
        "html" | "htm" | "xml" => "HTML or XML",
        "js" | "mjs" | "py" | "sql" | "yaml" | "yml" | "toml" | "ipynb" => "source code",
        _ => return Ok(()),
    };
    Err(describe_unsupported(format_name).with_value(Setting::InputFormat, "lines"))
}
