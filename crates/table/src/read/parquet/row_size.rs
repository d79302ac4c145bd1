//! Bounds the decoded size of a row group's rows without decoding its values.
//!
//! Run-length and dictionary encoding let a few hundred bytes expand to gigabytes, and a failed allocation
//! aborts the process.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{Encoding, Type as PhysicalType};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

/// The least memory that one value takes with its levels and its text.
const MIN_VALUE_BYTES: u64 = 8;

/// Sizes of one row, in bytes, summed over the columns.
#[derive(Default)]
pub(super) struct RowSize {
    /// The mean size, from the metadata.
    pub mean: u64,
    /// The size of the longest lists, at the fixed size of their values.
    pub longest_lists: u64,
    /// The same, if every value is the longest in its dictionary.
    pub upper_bound: u64,
}

pub(super) fn measure_rows(file: File, row_group: &RowGroupMetaData) -> Result<RowSize> {
    let file = Arc::new(file);
    let row_count = row_group.num_rows().max(1) as u64;
    let mut size = RowSize::default();
    for chunk in row_group.columns() {
        let chunk_bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size());
        size.mean = size.mean.saturating_add(chunk_bytes.max(0) as u64 / row_count);
        let fixed_bytes = MIN_VALUE_BYTES.max(chunk.column_descr().type_length().max(0) as u64);
        let (value_count, entry_bytes) = scan_chunk(&file, chunk, row_count)?;
        size.longest_lists = size.longest_lists.saturating_add(value_count.saturating_mul(fixed_bytes));
        size.upper_bound =
            size.upper_bound.saturating_add(value_count.saturating_mul(fixed_bytes + entry_bytes));
    }
    Ok(size)
}

/// Returns the most values that one row has in `chunk`, and the length of its longest dictionary entry.
fn scan_chunk(file: &Arc<File>, chunk: &ColumnChunkMetaData, row_count: u64) -> Result<(u64, u64)> {
    let max_level = chunk.column_descr().max_rep_level();
    let is_variable_length = chunk.column_type() == PhysicalType::BYTE_ARRAY;
    if max_level == 0 && !is_variable_length {
        return Ok((1, 0));
    }
    let mut pages = SerializedPageReader::new(file.clone(), chunk, row_count as usize, None)?;
    let mut counter = ValueCounter { current: 0, max: 1 };
    let mut entry_bytes = 0;
    while let Some(page) = pages.get_next_page()? {
        let levels = match &page {
            Page::DictionaryPage { buf, .. } if is_variable_length => {
                entry_bytes = measure_longest_entry(buf);
                None
            }
            Page::DictionaryPage { .. } => None,
            Page::DataPage { buf, rep_level_encoding: Encoding::RLE, .. } => Some(buf.get(4..)),
            // The deprecated bit-packed encoding has no runs, so the page's size bounds its values.
            Page::DataPage { .. } => None,
            Page::DataPageV2 { buf, .. } => Some(Some(&buf[..])),
        };
        if max_level == 0 {
            break;
        }
        if let Some(levels) = levels {
            let bit_width = (i16::BITS - max_level.leading_zeros()) as usize;
            levels
                .and_then(|levels| counter.count_levels(levels, bit_width, page.num_values().into()))
                .ok_or_else(|| ParquetError::General("invalid repetition levels".into()))?;
        }
    }
    Ok((counter.max, entry_bytes))
}

/// A dictionary page holds each entry after its 4-byte length.
fn measure_longest_entry(mut page: &[u8]) -> u64 {
    let mut longest = 0;
    while let Some((length, rest)) = page.split_first_chunk() {
        let length = (u32::from_le_bytes(*length) as usize).min(rest.len());
        longest = longest.max(length as u64);
        page = &rest[length..];
    }
    longest
}

/// Counts the values of each row. A repetition level of 0 starts a row.
struct ValueCounter {
    current: u64,
    max: u64,
}

impl ValueCounter {
    fn add_run(&mut self, starts_rows: bool, length: u64) {
        self.current = if starts_rows { 1 } else { self.current + length };
        self.max = self.max.max(self.current);
    }

    /// Reads `level_count` levels in Parquet's hybrid of run-length encoding and bit packing.
    fn count_levels(&mut self, mut bytes: &[u8], bit_width: usize, mut level_count: u64) -> Option<()> {
        while level_count > 0 {
            let header_length = bytes.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
            let (header, rest) = bytes.split_at(header_length);
            let header = header.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f));
            let is_packed = header & 1 == 1;
            let run_length = level_count.min(if is_packed { (header >> 1) * 8 } else { header >> 1 });
            let bit_count = if is_packed { run_length as usize * bit_width } else { bit_width };
            let (run, rest) = rest.split_at_checked(bit_count.div_ceil(8))?;
            if is_packed {
                for start in (0..bit_count).step_by(bit_width) {
                    self.add_run((start..start + bit_width).all(|bit| run[bit / 8] >> (bit % 8) & 1 == 0), 1);
                }
            } else if run_length > 0 {
                self.add_run(run.iter().all(|&byte| byte == 0), run_length);
            }
            bytes = rest;
            level_count -= run_length;
        }
        Some(())
    }
}
