//! The map from words to token ids.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use reelsense_nn::prefetch_at;

use super::word_key::{MAX_INLINE_LENGTH, WordKey, compute_inline_key, compute_key};

/// The id of every token that is not in the vocabulary.
pub const UNKNOWN_ID: u32 = 0;

/// Building the hash table takes about as long as so many searches through all the words.
const MAX_FULL_SEARCH_COUNT: usize = 24;
/// The fixed cost of a search, in bytes searched.
const SEARCH_OVERHEAD_BYTES: usize = 1024;
/// A longer text builds the hash table at once.
const MAX_SEARCHED_TOKEN_COUNT: usize = 256;
/// Tokens that are looked up together. Each text zeroes buffers of this size, so a short text needs it small.
const GROUP_SIZE: usize = 64;

#[derive(Clone, Copy, Default)]
struct Entry {
    low: u64,
    high: u32,
    id: u32,
}

/// Words in order of id, from 1.
///
/// The words of the corpus that the vocabulary was first built from come in descending order of frequency, and
/// later additions follow them. Other code relies on that only through [`Vocabulary::get_frequent_ids`] and
/// [`Vocabulary::find_most_frequent`].
pub struct Vocabulary {
    /// Each word followed by a line break.
    lines: String,
    word_count: usize,
    /// Open addressing. Frequent words are inserted first, so that their first probe hits. The first few lookups
    /// search `lines` instead, which shortens the start of a process that scores one text.
    table: OnceLock<Vec<Entry>>,
    searched_byte_count: AtomicUsize,
}

impl Clone for Vocabulary {
    fn clone(&self) -> Self {
        Self::from_lines(self.lines.clone())
    }
}

impl Default for Vocabulary {
    fn default() -> Self {
        Self::from_lines(String::new())
    }
}

/// The slot of a key's first probe.
#[inline(always)]
fn compute_home_slot(table: &[Entry], (low, high): WordKey) -> usize {
    let hash =
        (low ^ u64::from(high).wrapping_mul(0xC2B2_AE3D_27D4_EB4F)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (hash >> (64 - table.len().trailing_zeros())) as usize
}

/// The slot that holds the key, or the empty one where it would be inserted.
#[inline(always)]
fn find_slot(table: &[Entry], (low, high): WordKey) -> usize {
    let mut slot = compute_home_slot(table, (low, high));
    loop {
        let entry = table[slot];
        if (entry.low == low) & (entry.high == high) || entry.id == UNKNOWN_ID {
            return slot;
        }
        slot = (slot + 1) & (table.len() - 1);
    }
}

impl Vocabulary {
    /// From words that each end in a line break.
    pub fn from_lines(lines: String) -> Self {
        let word_count = memchr::memchr_iter(b'\n', lines.as_bytes()).count();
        Self { lines, word_count, table: OnceLock::new(), searched_byte_count: AtomicUsize::new(0) }
    }

    /// The number of words. [`UNKNOWN_ID`] is not one.
    pub fn word_count(&self) -> usize {
        self.word_count
    }

    /// One more than the greatest id.
    pub fn id_count(&self) -> usize {
        self.word_count + 1
    }

    /// Each word followed by a line break.
    pub fn lines(&self) -> &str {
        &self.lines
    }

    /// The words, from id 1.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.lines.split_terminator('\n')
    }

    /// The id of exactly this normalized word.
    pub fn get_id(&self, word: &[u8]) -> Option<u32> {
        self.get_substring_id(word, 0..word.len())
    }

    /// The id of `bytes[range]`. It is faster where 16 bytes follow the word's start.
    #[inline]
    pub(super) fn get_substring_id(&self, bytes: &[u8], range: Range<usize>) -> Option<u32> {
        if self.table.get().is_none()
            && self.searched_byte_count.load(Ordering::Relaxed) < MAX_FULL_SEARCH_COUNT * self.lines.len()
        {
            return self.search_lines(&bytes[range]);
        }
        let table = self.get_table();
        Some(table[find_slot(table, compute_key(bytes, range))].id).filter(|&id| id != UNKNOWN_ID)
    }

    /// The ids of the `count` most frequent words.
    pub fn get_frequent_ids(&self, count: usize) -> Range<u32> {
        1..count.min(self.word_count) as u32 + 1
    }

    /// The most frequent of `ids`.
    pub fn find_most_frequent(ids: impl IntoIterator<Item = u32>) -> Option<u32> {
        ids.into_iter().min()
    }

    /// Appends the id of each token of the padded `bytes`. `resolve_unknown` gives the id of any other word.
    #[inline]
    pub(super) fn look_up_tokens(
        &self,
        bytes: &[u8],
        starts: &[u32],
        ends: &[u32],
        ids: &mut Vec<u32>,
        resolve_unknown: impl Fn(&[u8]) -> u32,
    ) {
        if self.table.get().is_none() && starts.len() <= MAX_SEARCHED_TOKEN_COUNT {
            let words = starts.iter().zip(ends).map(|(&start, &end)| &bytes[start as usize..end as usize]);
            return ids.extend(words.map(|word| self.get_id(word).unwrap_or_else(|| resolve_unknown(word))));
        }
        let table = self.get_table();
        for (starts, ends) in starts.chunks(GROUP_SIZE).zip(ends.chunks(GROUP_SIZE)) {
            // Rare words' entries miss the cache, so all are prefetched before any is read. The first two loops
            // are branch-free, and resolve most tokens. In `keys`, `id` holds the home slot.
            let mut keys = [Entry::default(); GROUP_SIZE];
            for ((key, &start), &end) in keys.iter_mut().zip(starts).zip(ends) {
                let chunk = bytes[start as usize..].first_chunk().expect("padding follows the text");
                let length = (end - start) as usize;
                // A long word gets the key of an empty entry, and so counts as a miss.
                let (low, high) =
                    compute_inline_key(chunk, if length <= MAX_INLINE_LENGTH { length } else { 0 });
                let home_slot = compute_home_slot(table, (low, high));
                prefetch_at(table, home_slot);
                *key = Entry { low, high, id: home_slot as u32 };
            }
            let first_index = ids.len();
            let mut misses = [0u8; GROUP_SIZE];
            let mut miss_count = 0;
            ids.resize(first_index + starts.len(), UNKNOWN_ID);
            for (token, (id, key)) in ids[first_index..].iter_mut().zip(&keys).enumerate() {
                let entry = table[key.id as usize];
                *id = entry.id;
                misses[miss_count % GROUP_SIZE] = token as u8;
                miss_count +=
                    usize::from((entry.low != key.low) | (entry.high != key.high) | (entry.id == UNKNOWN_ID));
            }
            for token in misses[..miss_count].iter().map(|&token| usize::from(token)) {
                let range = starts[token] as usize..ends[token] as usize;
                ids[first_index + token] = match table[find_slot(table, compute_key(bytes, range.clone()))].id
                {
                    UNKNOWN_ID => resolve_unknown(&bytes[range]),
                    id => id,
                };
            }
        }
    }

    /// The id of the first line that equals `word`.
    #[cold]
    fn search_lines(&self, word: &[u8]) -> Option<u32> {
        let lines = self.lines.as_bytes();
        let needle = [b"\n", word, b"\n"].concat();
        let start = match lines.starts_with(&needle[1..]) {
            true => Some(0),
            false => memchr::memmem::find(lines, &needle).map(|offset| offset + 1),
        };
        let cost = start.unwrap_or(lines.len()) + SEARCH_OVERHEAD_BYTES;
        self.searched_byte_count.fetch_add(cost, Ordering::Relaxed);
        let start = start.filter(|_| !word.contains(&b'\n'))?;
        Some(memchr::memchr_iter(b'\n', &lines[..start]).count() as u32 + 1)
    }

    #[inline]
    fn get_table(&self) -> &[Entry] {
        self.table.get_or_init(|| {
            let lines = self.lines.as_bytes();
            let mut table =
                vec![Entry::default(); (self.word_count + self.word_count / 2 + 2).next_power_of_two()];
            let mut start = 0;
            for (end, id) in memchr::memchr_iter(b'\n', lines).zip(1..) {
                let (low, high) = compute_key(lines, start..end);
                let slot = find_slot(&table, (low, high));
                if table[slot].id == UNKNOWN_ID {
                    table[slot] = Entry { low, high, id };
                }
                start = end + 1;
            }
            table
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_and_the_hash_table_give_the_same_ids() {
        let vocabulary = Vocabulary::from_lines("ab\na\nb\ninternationally\na\n很\n".into());
        vocabulary.get_table();
        let known = [("ab", Some(1)), ("a", Some(2)), ("internationally", Some(4)), ("很", Some(6))];
        let unknown = ["", "abc", "nationally", "international", "a\nb"].map(|word| (word, None));
        for (word, expected) in known.into_iter().chain(unknown) {
            assert_eq!(vocabulary.search_lines(word.as_bytes()), expected, "{word:?}");
            assert_eq!(vocabulary.get_id(word.as_bytes()), expected, "{word:?}");
        }
    }
}
