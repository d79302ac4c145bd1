//! The interface that each output format implements.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use crate::batch::{Batch, Cell, Column};
use crate::terminal::terminal_safe;

pub(super) type OutputStream<'a> = &'a mut (dyn Write + Send);

/// Input rows and the cells that are added to them.
pub(super) struct Chunk {
    pub input: Batch,
    pub added: Batch,
    /// The rows as text, in the formats that can be encoded on any thread.
    pub encoded: Vec<u8>,
    /// The number of cells in `encoded` that were escaped as formulas.
    pub escaped_count: u64,
}

impl Chunk {
    /// An estimate of the encoded size, with delimiters and quotes.
    pub fn estimate_size(&self) -> usize {
        (self.input.byte_count() + self.added.byte_count()) * 9 / 8 + 16 * self.input.len()
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = Cell<'_>> {
        self.input.cells(row).chain(self.added.cells(row))
    }
}

/// Receives the chunks in order.
pub(super) trait Sink: Send {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// Writes chunks that are already encoded.
pub(super) struct TextSink<'a> {
    pub output: OutputStream<'a>,
    pub is_terminal: bool,
}

impl TextSink<'_> {
    pub fn write_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.is_terminal {
            for line in String::from_utf8_lossy(bytes).lines() {
                writeln!(self.output, "{}", terminal_safe(line))?;
            }
        } else {
            self.output.write_all(bytes)?;
        }
        self.output.flush()
    }
}

impl Sink for TextSink<'_> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        self.write_bytes(&chunk.encoded)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.output.flush()
    }
}

/// The columns' names, with a numeric suffix on repeated ones, for formats that find a column by name.
pub(super) fn deduplicate_names(columns: &[Column]) -> Vec<String> {
    let mut used_names: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    let mut counts = HashMap::new();
    let make_unique = |column: &Column| {
        let count = counts.entry(column.name.clone()).or_insert(0);
        loop {
            *count += 1;
            let numbered = format!("{}_{count}", column.name);
            match count {
                1 => return column.name.clone(),
                _ if used_names.insert(numbered.clone()) => return numbered,
                _ => {}
            }
        }
    };
    columns.iter().map(make_unique).collect()
}
