//! JSON Lines, and the same objects as one array.

use std::io;

use super::sink::{Chunk, Sink, TextSink, deduplicate_names};
use crate::batch::{Column, Kind};

/// Encodes one object a line.
pub(super) fn encode_lines(chunk: &Chunk, columns: &[Column]) -> Vec<u8> {
    let names = deduplicate_names(columns).into_iter();
    let keys: Vec<String> = names.map(|name| serde_json::Value::from(name).to_string()).collect();
    let mut output = Vec::with_capacity(chunk.estimate_size());
    for row in 0..chunk.input.len() {
        output.push(b'{');
        for (cell, key) in chunk.cells(row).zip(&keys).filter(|(cell, _)| cell.kind != Kind::Absent) {
            output.extend_from_slice(key.as_bytes());
            output.push(b':');
            match cell.kind {
                Kind::Null => output.extend_from_slice(b"null"),
                kind if kind.is_string() => {
                    serde_json::to_writer(&mut output, cell.text).expect("writing to memory cannot fail");
                }
                _ => output.extend_from_slice(cell.text.as_bytes()),
            }
            output.push(b',');
        }
        output.pop_if(|last| *last == b',');
        output.extend_from_slice(b"}\n");
    }
    output
}

/// Writes encoded lines as one array.
pub(super) struct ArraySink<'a> {
    sink: TextSink<'a>,
    /// The last object so far, which is written when it is known whether a comma follows it.
    pending_object: Vec<u8>,
}

impl<'a> ArraySink<'a> {
    pub fn new(sink: TextSink<'a>) -> Self {
        Self { sink, pending_object: Vec::new() }
    }
}

impl Sink for ArraySink<'_> {
    fn write(&mut self, chunk: &Chunk) -> io::Result<()> {
        let mut output = Vec::with_capacity(chunk.encoded.len());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &chunk.encoded) {
            let separator: &[u8] = if self.pending_object.is_empty() { b"[\n" } else { b",\n" };
            output.append(&mut self.pending_object);
            output.extend_from_slice(separator);
            self.pending_object.extend_from_slice(&chunk.encoded[start..end]);
            start = end + 1;
        }
        self.sink.write_bytes(&output)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let ending: &[u8] = if self.pending_object.is_empty() { b"[]\n" } else { b"\n]\n" };
        self.pending_object.extend_from_slice(ending);
        self.sink.write_bytes(&self.pending_object)
    }
}
