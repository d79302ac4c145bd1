//! Maps an unknown word to known ones: repeated letters, typing errors, and words run together.

use std::num::NonZeroU32;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::vocabulary::Vocabulary;
use super::word_key::{MAX_INLINE_LENGTH, WordKey, compute_inline_key, compute_key};

/// Runs of a repeated letter after this many are always collapsed to one letter.
const MAX_ENUMERATED_RUNS: usize = 4;
/// Corrections and segments come from this many of the most frequent words.
const CANDIDATE_COUNT: usize = 12_000;
/// A shorter word is one edit away from too many others.
const MIN_CORRECTED_LENGTH: usize = 5;
const MAX_CORRECTED_LENGTH: usize = 40;
/// A segment of one or two letters must be among this many words, or any string would have a segmentation.
const SHORT_SEGMENT_CANDIDATE_COUNT: usize = 200;
const MIN_MEAN_SEGMENT_LENGTH: usize = 3;

/// Every way to shorten each run of three or more of one letter to one or two. Empty if there is no such run.
pub(super) fn collapse_repeated_letters(word: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let is_repeated = |run: &[u8]| run.len() > 2 && run[0].is_ascii_alphabetic();
    let runs = || word.chunk_by(u8::eq);
    let run_count = runs().filter(|run| is_repeated(run)).count().min(MAX_ENUMERATED_RUNS);
    let spelling_count = if run_count == 0 { 0 } else { 1 << run_count };
    (0..spelling_count).map(move |mut doubled_runs: usize| {
        let mut spelling = Vec::new();
        for run in runs() {
            spelling.extend_from_slice(if is_repeated(run) { &run[..1 + doubled_runs % 2] } else { run });
            doubled_runs >>= usize::from(is_repeated(run));
        }
        spelling
    })
}

/// The most frequent word of which `word` is a spelling with repeated letters.
#[cold]
pub(super) fn find_collapsed_word(vocabulary: &Vocabulary, word: &[u8]) -> Option<u32> {
    if !word.windows(3).any(|run| (run[0] == run[1]) & (run[1] == run[2])) {
        return None;
    }
    Vocabulary::find_most_frequent(
        collapse_repeated_letters(word).filter_map(|spelling| vocabulary.get_id(&spelling)),
    )
}

/// A word followed by zeros, so that one load reads the key of any part of it.
struct PaddedWord {
    bytes: [u8; MAX_CORRECTED_LENGTH + 16],
    length: usize,
}

impl PaddedWord {
    /// `None` if `word` is too long, or not lowercase ASCII.
    fn new(word: &[u8]) -> Option<Self> {
        (word.len() <= MAX_CORRECTED_LENGTH && word.iter().all(u8::is_ascii_lowercase)).then(|| {
            let mut bytes = [0; _];
            bytes[..word.len()].copy_from_slice(word);
            Self { bytes, length: word.len() }
        })
    }

    /// `word` with each run of one letter reduced to that letter, if it can be corrected.
    fn deduplicate_letters(word: &[u8]) -> Option<Self> {
        let mut padded = Self::new(word).filter(|_| word.len() >= MIN_CORRECTED_LENGTH)?;
        padded.length = 1;
        for pair in word.windows(2) {
            padded.bytes[padded.length] = pair[1];
            padded.length += usize::from(pair[0] != pair[1]);
        }
        Some(padded)
    }

    fn compute_key(&self) -> WordKey {
        compute_key(&self.bytes, 0..self.length)
    }

    /// The key without each letter but the first, which typing errors seldom change.
    fn compute_deletion_keys(&self) -> impl Iterator<Item = WordKey> {
        let length = self.length - 1;
        let [letters, later_letters] =
            [0, 1].map(|start| u128::from_le_bytes(*self.bytes[start..].first_chunk().expect("padded")));
        (1..=length).map(move |index| {
            if length <= MAX_INLINE_LENGTH {
                let kept_mask = (1 << (8 * index)) - 1;
                let spliced = letters & kept_mask | later_letters & !kept_mask;
                return compute_inline_key(&spliced.to_le_bytes(), length);
            }
            let mut bytes = self.bytes;
            bytes.copy_within(index + 1..self.length, index);
            compute_key(&bytes, 0..length)
        })
    }
}

/// A symmetric-delete index of the frequent words, in which doubled letters count as single ones.
///
/// A correction keeps the first letter, so there is a partition for each. It is built on first use.
#[derive(Default)]
pub(super) struct SpellingIndex([OnceLock<Partition>; 26]);

type Partition = HashMap<WordKey, Matches>;

/// The most frequent words that have one key.
#[derive(Clone, Copy, Default)]
struct Matches {
    whole_word: Option<NonZeroU32>,
    after_deletion: Option<NonZeroU32>,
}

fn build_partition(vocabulary: &Vocabulary, first_letter: u8) -> Partition {
    let words = vocabulary.words().map(str::as_bytes).zip(vocabulary.get_frequent_ids(CANDIDATE_COUNT));
    let candidates: Vec<_> = words.filter(|(word, _)| word.first() == Some(&first_letter)).collect();
    let mut partition = Partition::default();
    partition.reserve(6 * candidates.len());
    for (word, id) in candidates {
        let Some(letters) = PaddedWord::deduplicate_letters(word) else { continue };
        let matches = partition.entry(letters.compute_key()).or_default();
        matches.whole_word = matches.whole_word.or(NonZeroU32::new(id));
        for key in letters.compute_deletion_keys() {
            let matches = partition.entry(key).or_default();
            matches.after_deletion = matches.after_deletion.or(NonZeroU32::new(id));
        }
    }
    partition
}

impl SpellingIndex {
    /// The most frequent word that differs in doubled letters only; or else by one more letter; or else by one
    /// letter fewer, replaced or moved. Every call must pass the same `vocabulary`.
    pub fn find_correction(&self, vocabulary: &Vocabulary, word: &[u8]) -> Option<u32> {
        let letters = PaddedWord::deduplicate_letters(word)?;
        let partition =
            self.0[usize::from(word[0] - b'a')].get_or_init(|| build_partition(vocabulary, word[0]));
        if let Some(matches) = partition.get(&letters.compute_key()) {
            return matches.whole_word.or(matches.after_deletion).map(NonZeroU32::get);
        }
        let matches = letters.compute_deletion_keys().filter_map(|key| partition.get(&key));
        let ids = matches.flat_map(|matches| [matches.whole_word, matches.after_deletion]).flatten();
        Vocabulary::find_most_frequent(ids.map(NonZeroU32::get))
    }
}

/// Splits `word` into the fewest frequent words, preferring a longer first one. Returns each one's end offset and id.
pub(super) fn segment_word(vocabulary: &Vocabulary, word: &[u8]) -> Option<Vec<(usize, u32)>> {
    let padded = PaddedWord::new(word)?;
    // For each suffix that has a segmentation: its segment count, and the end and id of its first segment.
    let mut best = [None; MAX_CORRECTED_LENGTH + 1];
    best[word.len()] = Some((0, word.len(), 0));
    let max_segment_count = word.len() / MIN_MEAN_SEGMENT_LENGTH;
    for end in (1..=word.len()).rev() {
        let Some((later_count, ..)) = best[end].filter(|option| option.0 < max_segment_count) else {
            continue;
        };
        // The last segment that the limit allows must start the word.
        let starts = if later_count + 1 == max_segment_count { 0..1 } else { 0..end };
        for start in starts {
            if best[start].is_some_and(|(segment_count, ..)| segment_count <= later_count + 1) {
                continue;
            }
            let candidate_count =
                if end - start < 3 { SHORT_SEGMENT_CANDIDATE_COUNT } else { CANDIDATE_COUNT };
            if let Some(id) = vocabulary.get_substring_id(&padded.bytes, start..end)
                && vocabulary.get_frequent_ids(candidate_count).contains(&id)
            {
                best[start] = Some((later_count + 1, end, id));
            }
        }
    }
    let (segment_count, ..) = best[0]?;
    let segments = std::iter::successors(best[0], |&(_, end, _)| best[end]);
    Some(segments.take(segment_count).map(|(_, end, id)| (end, id)).collect())
}
