//! The token ids of many texts.

/// Token ids, concatenated, with the end offset of each text.
#[derive(Clone, Debug, Default, Hash)]
pub struct TokenBatch {
    ids: Vec<u32>,
    ends: Vec<usize>,
}

impl TokenBatch {
    /// Appends one text.
    pub fn push(&mut self, ids: &[u32]) {
        self.ids.extend_from_slice(ids);
        self.ends.push(self.ids.len());
    }

    /// Appends every text of `other`.
    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| end + self.ids.len()));
        self.ids.extend_from_slice(&other.ids);
    }

    /// Removes every text and keeps the allocations.
    pub fn clear(&mut self) {
        self.ids.clear();
        self.ends.clear();
    }

    /// The number of texts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The ids of all texts.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// Each text's end offset in [`TokenBatch::ids`].
    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    /// The ids of one text.
    pub fn get(&self, index: usize) -> &[u32] {
        &self.ids[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]]
    }

    /// The ids of each text.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.len()).map(|index| self.get(index))
    }
}
