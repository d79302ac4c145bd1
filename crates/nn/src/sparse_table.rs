//! A table that is stored without its zero rows.
//!
//! A list of bytes, the gaps, gives the number of zero rows before each stored row. The byte 255 skips 255 rows and
//! stands for no stored row.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::buffer::SharedBytes;
use crate::kernels::memory::prefer_huge_pages;

const SKIP: u8 = u8::MAX;
/// Gaps for each entry of the index.
const BLOCK_GAP_COUNT: usize = 256;
/// Expansion takes about as long as one search for every so many gaps.
const GAPS_PER_SEARCH: usize = 256;

/// The first table row and the first stored row of a block of gaps.
#[derive(Clone, Copy, Default)]
struct BlockStart {
    table_row: usize,
    stored_row: usize,
}

/// Rows are found by search until that has taken as long as expanding the table would. Scoring a few texts
/// therefore takes no time in proportion to the table's size.
pub struct SparseTable {
    bytes: SharedBytes,
    /// Ranges of `bytes`.
    gaps: Range<usize>,
    stored_rows: Range<usize>,
    row_count: usize,
    row_size: usize,
    block_starts: Vec<BlockStart>,
    search_count: AtomicUsize,
    expanded: OnceLock<Vec<u8>>,
}

impl SparseTable {
    /// Returns the gaps and the stored rows of `table`, unless they are no smaller than the table.
    pub fn compress_rows(table: &[u8], row_size: usize) -> Option<(Vec<u8>, Vec<u8>)> {
        let mut gaps = Vec::new();
        let mut stored_rows = Vec::new();
        let mut gap = 0;
        for row in table.chunks_exact(row_size) {
            if row.iter().all(|&byte| byte == 0) {
                gap += 1;
                continue;
            }
            gaps.extend(std::iter::repeat_n(SKIP, gap / usize::from(SKIP)));
            gaps.push((gap % usize::from(SKIP)) as u8);
            stored_rows.extend_from_slice(row);
            gap = 0;
        }
        (gaps.len() + stored_rows.len() < table.len()).then_some((gaps, stored_rows))
    }

    /// A table of `row_count` rows of `row_size` bytes, or `None` if `gaps` do not match `stored_rows` or that count.
    /// Both are ranges of `bytes`.
    pub fn new(
        bytes: SharedBytes,
        gaps: Range<usize>,
        stored_rows: Range<usize>,
        row_count: usize,
        row_size: usize,
    ) -> Option<Self> {
        let (block_starts, end) = index_gaps(&(*bytes).as_ref()[gaps.clone()]);
        row_count.checked_mul(row_size)?;
        let is_consistent = end.table_row <= row_count && end.stored_row * row_size == stored_rows.len();
        is_consistent.then(|| Self {
            bytes,
            gaps,
            stored_rows,
            row_count,
            row_size,
            block_starts,
            search_count: AtomicUsize::new(0),
            expanded: OnceLock::new(),
        })
    }

    /// The size of the expanded table.
    pub(crate) fn byte_count(&self) -> usize {
        self.row_count * self.row_size
    }

    pub(crate) fn is_expanded(&self) -> bool {
        self.expanded.get().is_some()
    }

    /// Replaces `output` with the listed `rows`. Returns false instead if the expanded table should be read.
    pub(crate) fn search_rows(&self, rows: &[u32], output: &mut Vec<u8>) -> bool {
        let max_search_count = self.gaps.len() / GAPS_PER_SEARCH;
        if self.is_expanded()
            || self.search_count.fetch_add(rows.len(), Ordering::Relaxed) + rows.len() > max_search_count
        {
            return false;
        }
        output.clear();
        output.resize(rows.len() * self.row_size, 0);
        for (&row, output) in rows.iter().zip(output.chunks_exact_mut(self.row_size)) {
            if let Some(stored_row) = self.find_stored_row(row as usize) {
                let stored_rows = self.get_bytes(&self.stored_rows);
                output.copy_from_slice(&stored_rows[stored_row * self.row_size..][..self.row_size]);
            }
        }
        true
    }

    fn get_bytes(&self, range: &Range<usize>) -> &[u8] {
        &(*self.bytes).as_ref()[range.clone()]
    }

    /// The index of `row` among the stored rows, or `None` for a zero row.
    fn find_stored_row(&self, row: usize) -> Option<usize> {
        let block = self.block_starts.partition_point(|start| start.table_row <= row).checked_sub(1)?;
        let BlockStart { mut table_row, mut stored_row } = self.block_starts[block];
        for &gap in &self.get_bytes(&self.gaps)[block * BLOCK_GAP_COUNT..] {
            let is_stored = gap != SKIP;
            table_row += usize::from(gap) + usize::from(is_stored);
            if table_row > row {
                return (is_stored && table_row == row + 1).then_some(stored_row);
            }
            stored_row += usize::from(is_stored);
        }
        None
    }

    fn expand_rows(&self) -> Vec<u8> {
        let row_size = self.row_size;
        let mut table = vec![0; self.byte_count()];
        prefer_huge_pages(&table);
        let mut rows = self.get_bytes(&self.stored_rows).chunks_exact(row_size);
        let mut offset = 0;
        for &gap in self.get_bytes(&self.gaps) {
            offset += usize::from(gap) * row_size;
            if gap != SKIP {
                match (&mut table[offset..offset + row_size], rows.next().expect("checked by `new`")) {
                    // Two-class int8 tables have millions of one-byte rows, for which `memcpy` is slow.
                    ([destination], [source]) => *destination = *source,
                    (destination, source) => destination.copy_from_slice(source),
                }
                offset += row_size;
            }
        }
        table
    }
}

/// The bytes of the table with its zero rows. The first call expands it.
impl AsRef<[u8]> for SparseTable {
    fn as_ref(&self) -> &[u8] {
        self.expanded.get_or_init(|| self.expand_rows())
    }
}

/// Returns the start of each block of `gaps`, and the end of the last.
fn index_gaps(gaps: &[u8]) -> (Vec<BlockStart>, BlockStart) {
    let mut end = BlockStart::default();
    let index_block = |block: &[u8]| {
        let start = end;
        // The sums of one block fit 16 bits, in which they vectorize well.
        let zero_count: u16 = block.iter().map(|&gap| u16::from(gap)).sum();
        let stored_count: u16 = block.iter().map(|&gap| u16::from(gap != SKIP)).sum();
        end.table_row += usize::from(zero_count) + usize::from(stored_count);
        end.stored_row += usize::from(stored_count);
        start
    };
    let block_starts = gaps.chunks(BLOCK_GAP_COUNT).map(index_block).collect();
    (block_starts, end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open_table(gaps: &[u8], rows: &[u8], row_count: usize, row_size: usize) -> Option<SparseTable> {
        let bytes = std::sync::Arc::new([gaps, rows].concat());
        SparseTable::new(bytes, 0..gaps.len(), gaps.len()..gaps.len() + rows.len(), row_count, row_size)
    }

    #[test]
    fn tables_survive_a_round_trip_and_wrong_sizes_are_refused() {
        let mut rng = fastrand::Rng::with_seed(1);
        for row_size in [1, 3] {
            let mut table = vec![0; 2000 * row_size];
            for row in [0, 1, 256, 512, 1023, 1999] {
                table[row * row_size + rng.usize(..row_size)] = rng.u8(1..);
            }
            let (gaps, rows) = SparseTable::compress_rows(&table, row_size).unwrap();
            assert_eq!(rows.len(), 6 * row_size);
            assert_eq!(open_table(&gaps, &rows, 2000, row_size).unwrap().as_ref(), table);
            assert!(open_table(&gaps, &rows, 1999, row_size).is_none());
            assert!(open_table(&gaps[1..], &rows, 2000, row_size).is_none());
        }
        assert_eq!(SparseTable::compress_rows(&[1, 0, 2, 3], 1), None);
    }

    #[test]
    fn a_search_finds_each_row_until_its_limit() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut table = Vec::new();
        for _ in 0..2000 {
            let gap = rng.choice([0, 0, 0, 0, 1, 2, 3, 254, 255, 256, 510]).unwrap();
            table.extend(std::iter::repeat_n([0, 0], gap));
            table.push([rng.u8(..), rng.u8(1..)]);
        }
        table.extend([[0, 0]; 300]);
        let (gaps, rows) = SparseTable::compress_rows(table.as_flattened(), 2).unwrap();
        let sparse = open_table(&gaps, &rows, table.len(), 2).unwrap();
        for (row, expected) in table.iter().enumerate() {
            assert_eq!(
                sparse.find_stored_row(row).map_or([0, 0], |index| rows.as_chunks().0[index]),
                *expected
            );
        }
        let stored_row = table.iter().rposition(|row| row[1] != 0).unwrap();
        let mut output = vec![9];
        assert!(sparse.search_rows(&[stored_row as u32, stored_row as u32 + 1], &mut output));
        assert_eq!(output, [table[stored_row], [0, 0]].as_flattened());
        assert!(!sparse.is_expanded());
        assert!(!sparse.search_rows(&[0; 100], &mut output));
    }
}
