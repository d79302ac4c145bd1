//! Compact storage for millions of short lists and strings.

use std::hash::BuildHasher;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use tempfile::SpooledTempFile;

use crate::error::Error;

/// Texts beyond this size move to a temporary file.
const MAX_SPOOL_MEMORY_BYTES: usize = 64 << 20;
const SPOOL_BUFFER_BYTES: usize = 1 << 20;

fn get_range(ends: &[usize], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |previous| ends[previous])..ends[index]
}

/// Lists in one allocation.
pub(super) struct Ragged<T> {
    pub values: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Ragged<T> {
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.values.extend(list);
        self.ends.push(self.values.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &[T] {
        &self.values[get_range(&self.ends, index)]
    }
}

/// Numbers distinct strings in the order of their first occurrence.
#[derive(Default)]
pub(super) struct Interner {
    content: String,
    ends: Vec<usize>,
    ids: HashTable<u32>,
    hasher: RandomState,
    lowercase_buffer: String,
}

impl Interner {
    pub fn intern(&mut self, text: &str) -> u32 {
        let Self { content, ends, ids, hasher, .. } = self;
        let get_text = |id: &u32| &content[get_range(ends, *id as usize)];
        let entry =
            ids.entry(hasher.hash_one(text), |id| get_text(id) == text, |id| hasher.hash_one(get_text(id)));
        let id = *entry.or_insert(ends.len() as u32).get();
        if id as usize == ends.len() {
            content.push_str(text);
            ends.push(content.len());
        }
        id
    }

    /// Interns `text` in lower case, with single spaces between its words.
    pub fn intern_normalized(&mut self, text: &str) -> u32 {
        let mut buffer = std::mem::take(&mut self.lowercase_buffer);
        buffer.clear();
        for word in text.split_whitespace() {
            match word.is_ascii() {
                true => buffer.push_str(word),
                false => buffer.extend(word.chars().flat_map(char::to_lowercase)),
            }
            buffer.push(' ');
        }
        buffer.make_ascii_lowercase();
        let id = self.intern(buffer.trim_end());
        self.lowercase_buffer = buffer;
        id
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, id: u32) -> &str {
        &self.content[get_range(&self.ends, id as usize)]
    }
}

/// The texts of all rows. The temporary file has no name, and disappears with this value or with the process.
pub(super) struct TextSpool {
    file: Mutex<SpooledTempFile>,
    /// The bytes after those in `file`.
    buffer: String,
    ends: Vec<usize>,
}

impl Default for TextSpool {
    fn default() -> Self {
        let file = Mutex::new(SpooledTempFile::new(MAX_SPOOL_MEMORY_BYTES));
        Self { file, buffer: String::new(), ends: Vec::new() }
    }
}

impl TextSpool {
    /// Appends a text. No read may come before the last call.
    pub fn push(&mut self, text: &str) -> io::Result<()> {
        self.ends.push(self.ends.last().unwrap_or(&0) + text.len());
        self.buffer.push_str(text);
        if self.buffer.len() >= SPOOL_BUFFER_BYTES {
            self.file.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(self.buffer.as_bytes())?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn read_text(&self, index: usize) -> io::Result<String> {
        self.read_part(index, 0..get_range(&self.ends, index).len())
    }

    /// Reads a byte range of one text.
    pub fn read_part(&self, index: usize, part: Range<usize>) -> io::Result<String> {
        let start = get_range(&self.ends, index).start + part.start;
        let file_size = self.ends[self.ends.len() - 1] - self.buffer.len();
        if let Some(offset) = start.checked_sub(file_size) {
            return Ok(self.buffer[offset..][..part.len()].to_owned());
        }
        let mut bytes = vec![0; part.len()];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start as u64))?;
        file.read_exact(&mut bytes)?;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}

/// The file of a [`TextSpool`] has no name, so the error names its directory.
pub(super) fn convert_spool_error(cause: io::Error) -> Error {
    Error::io(std::env::temp_dir())(cause)
}
