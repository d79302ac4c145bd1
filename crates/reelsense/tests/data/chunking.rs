//! Every reader gives the same rows however its bytes are split into reads.

use std::io::{self, Cursor, Read};

use reelsense_table::{HeaderHints, ReadSettings, Table};

use crate::round_trip::{generate_rows, write_rows};
use crate::support::*;

struct ChunkedReader {
    bytes: Cursor<Vec<u8>>,
    rng: fastrand::Rng,
    max_chunk_size: usize,
}

impl Read for ChunkedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.rng.usize(1..=self.max_chunk_size));
        self.bytes.read(&mut buffer[..length])
    }
}

fn collect_rows(mut table: Table) -> Vec<(u64, Vec<String>)> {
    let mut rows = Vec::new();
    while let Some(batch) = table.next_batch().unwrap() {
        let get_cells = |row| batch.cells(row).map(|cell| cell.text.to_owned()).collect();
        rows.extend(batch.rows().iter().enumerate().map(|(row, &row_number)| (row_number, get_cells(row))));
    }
    rows
}

/// Compares reads of random sizes, from a file and from a pipe, with one read of everything.
fn assert_chunk_independent(name: &str, bytes: &[u8], row_count: usize, max_chunk_sizes: &[usize]) {
    let hints = HeaderHints { is_known_name: |cell| cell == "text", ..HeaderHints::default() };
    let settings = ReadSettings { hints, ..ReadSettings::default() };
    let expected = collect_rows(Table::open(create_source(name, bytes), &settings).unwrap());
    assert_eq!(expected.len(), row_count, "{name}");
    for &max_chunk_size in max_chunk_sizes {
        for is_interactive in [false, true] {
            let rng = fastrand::Rng::with_seed(max_chunk_size as u64);
            let reader = ChunkedReader { bytes: Cursor::new(bytes.to_vec()), rng, max_chunk_size };
            let rows = collect_rows(Table::from_reader(name, reader, is_interactive, &settings).unwrap());
            assert!(
                rows == expected,
                "{name}, chunks of up to {max_chunk_size}, interactive: {is_interactive}"
            );
        }
    }
}

#[test]
fn output_of_every_writer_is_chunk_independent() {
    for seed in 0..6 {
        let rows = generate_rows(seed, 12);
        for &format in FORMATS {
            assert_chunk_independent(&format!("a.{format:?}"), &write_rows(&rows, format), 12, &[1, 3, 50]);
        }
    }
}

#[test]
fn other_text_formats_are_chunk_independent() {
    let utf16: Vec<u8> =
        "\u{feff}id\ttext\r\n1\té🎬\r\n2\tb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&str, &[u8]); 8] = [
        ("a.txt", b"It is one\r\nIt is two"),
        ("a.txt", b"__label__a one\ntwo __label__b __label__c\n"),
        ("a.csv", b"id,text\r\n1,\"a \\\"b\\\" \\\\\"\r\n\r\n2,\"c\r\nd\""),
        ("a.tsv", &utf16),
        ("a.jsonl", br#"{"text":"\ud83d","x":-4.5e-3} {"text":"\ud83d\ude00","x":NaN}"#),
        ("a.json", br#"{"n":10.25,"data":{"rows":[{"text":"a"},{"text":"b"}],"k":"]}"},"z":null}"#),
        ("a.json", br#"["a",null]"#),
        ("a.js", b"window.rows = [\n{\"text\":\"a\"},\n{\"text\":\"b\"}];"),
    ];
    for (name, bytes) in files {
        assert_chunk_independent(name, bytes, 2, &[1, 2, 7]);
        if cfg!(feature = "compression") {
            assert_chunk_independent(name, &compress_gzip(bytes), 2, &[1, 7]);
        }
    }
}

#[test]
fn numbers_split_across_buffers_are_read() {
    let json = "{\"text\":\"a\",\"x\":-4.5e-3,\"y\":[1.25,2E+2]}\n".repeat(20_000);
    assert_chunk_independent("a.jsonl", json.as_bytes(), 20_000, &[100, 70_000]);
}
