//! Hashes the n-grams of a text to buckets.

use crate::kernels::vector;

/// N-grams hashed at a time, so that a long text needs no buffer for all of them.
const BLOCK_SIZE: usize = 4096;

pub(super) fn check_hasher_settings(order: usize, bits: u32) -> Result<(), String> {
    if (1..=8).contains(&order) && (6..=26).contains(&bits) {
        Ok(())
    } else {
        Err(format!("`order` must be from 1 to 8, and `bits` from 6 to 26, but they are {order} and {bits}"))
    }
}

/// Computes the bucket of every n-gram of a text.
struct BucketGenerator {
    order: usize,
    bits: u32,
    /// Whether each token id is its own bucket.
    is_identity: bool,
    /// The hash of the n-gram that starts at each token, for the current `n`.
    hashes: Vec<u32>,
    block: Vec<u32>,
}

impl BucketGenerator {
    /// Calls `visit(n, first_token, buckets)` for blocks of consecutive n-grams, the shortest n-grams first.
    #[inline]
    fn for_each_block(&mut self, text: &[u32], mut visit: impl FnMut(usize, usize, &[u32])) {
        if self.is_identity {
            return visit(1, 0, text);
        }
        self.hashes.clear();
        self.hashes.resize(text.len(), 0);
        self.block.resize(self.block.len().max(text.len().min(BLOCK_SIZE)), 0);
        for n in 1..=self.order.min(text.len()) {
            for (index, last_tokens) in text[n - 1..].chunks(BLOCK_SIZE).enumerate() {
                let first_token = index * BLOCK_SIZE;
                let buckets = &mut self.block[..last_tokens.len()];
                vector::extend_hashes(&mut self.hashes[first_token..], last_tokens, self.bits, buckets);
                visit(n, first_token, buckets);
            }
        }
    }
}

/// Finds the distinct buckets of a text's n-grams.
pub struct NgramHasher {
    generator: BucketGenerator,
    /// An open-addressing set of buckets. Each entry has `generation` above the bucket's bits, so that the entries
    /// of earlier texts count as empty.
    seen: Vec<u32>,
    generation: u32,
    /// The value of each n-gram of a block, in [`NgramHasher::distribute_to_tokens`].
    ngram_values: Vec<f32>,
}

impl NgramHasher {
    /// A hasher for n-grams of up to `order` tokens and `2^bits` buckets, as in a valid layer.
    pub fn new(order: usize, bits: u32) -> Self {
        let generator =
            BucketGenerator { order, bits, is_identity: false, hashes: Vec::new(), block: Vec::new() };
        Self { generator, seen: Vec::new(), generation: 0, ngram_values: Vec::new() }
    }

    /// A hasher whose buckets are the token ids themselves, which must be below `vocabulary_size`.
    pub fn for_token_ids(vocabulary_size: usize) -> Self {
        let mut hasher = Self::new(1, vocabulary_size.next_power_of_two().ilog2());
        hasher.generator.is_identity = true;
        hasher
    }

    /// Appends the distinct buckets of `text` to `buckets`, in the order of their first occurrence.
    pub fn append_distinct_buckets(&mut self, text: &[u32], buckets: &mut Vec<u32>) {
        self.append_and_visit_buckets(text, buckets, |_| ());
    }

    /// The same, and calls `visit` with the bucket of every n-gram.
    pub(super) fn append_and_visit_buckets(
        &mut self,
        text: &[u32],
        buckets: &mut Vec<u32>,
        visit: impl Fn(usize) + Copy,
    ) {
        let bucket_count = 1u32 << self.generator.bits;
        self.generation = self.generation.wrapping_add(bucket_count);
        if self.generation == 0 {
            self.seen.clear();
            self.generation = bucket_count;
        }
        let ngram_count: usize =
            (0..self.generator.order).map(|skipped| text.len().saturating_sub(skipped)).sum();
        let capacity = ngram_count.saturating_mul(8).min(bucket_count as usize).next_power_of_two();
        self.seen.resize(capacity.max(self.seen.len()), 0);
        let seen = &mut self.seen[..capacity];
        let generation = self.generation;
        let mut end = buckets.len();
        // Each n-gram is written before it is known to be distinct, which needs one spare element.
        buckets.resize(end + ngram_count.min(bucket_count as usize + 1), 0);
        self.generator.for_each_block(text, |_, _, block| {
            end += insert_buckets(seen, generation, bucket_count, block, &mut buckets[end..], visit);
        });
        buckets.truncate(end);
    }

    /// `bucket_values` has a value for each of the text's `distinct_buckets`. Adds each, in equal shares, to the
    /// `token_values` of the bucket's first occurrence.
    pub(super) fn distribute_to_tokens(
        &mut self,
        text: &[u32],
        distinct_buckets: &[u32],
        bucket_values: &[f32],
        token_values: &mut [f32],
    ) {
        let mut consumed_count = 0;
        self.generator.for_each_block(text, |n, first_token, block| {
            self.ngram_values.clear();
            self.ngram_values.resize(block.len(), 0.0);
            let mut next_index = consumed_count;
            for (value, &bucket) in self.ngram_values.iter_mut().zip(block) {
                let Some(&next_bucket) = distinct_buckets.get(next_index) else { break };
                let is_first = next_bucket == bucket;
                // A mask, because a branch would be unpredictable.
                *value =
                    f32::from_bits(bucket_values[next_index].to_bits() & u32::from(is_first).wrapping_neg());
                next_index += usize::from(is_first);
            }
            consumed_count = next_index;
            for start in first_token..first_token + n {
                vector::add_scaled(&mut token_values[start..], 1.0 / n as f32, &self.ngram_values);
            }
        });
    }
}

/// Inserts `block` into the set `seen`, writes the buckets that were absent to `output`, and returns their count.
/// As a separate function it keeps its arguments in registers; a closure would reload them after every store.
#[inline(never)]
fn insert_buckets(
    seen: &mut [u32],
    generation: u32,
    bucket_count: u32,
    block: &[u32],
    output: &mut [u32],
    visit: impl Fn(usize),
) -> usize {
    assert!(!seen.is_empty());
    let index_mask = seen.len() - 1;
    let mut count = 0;
    for &bucket in block {
        visit(bucket as usize);
        let key = generation | bucket;
        let mut index = bucket as usize & index_mask;
        // One comparison, and so one rare branch, for "taken in this generation by another bucket".
        while (seen[index] ^ key).wrapping_sub(1) < bucket_count - 1 {
            index = (index + 1) & index_mask;
        }
        output[count] = bucket;
        count += usize::from(seen[index] != key);
        seen[index] = key;
    }
    count
}
