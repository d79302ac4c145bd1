//! Helpers that the fuzz targets share.

use std::io::{self, Cursor, Read};

use reelsense_table::{DataError, HeaderHints, ReadSettings, Table};

/// A stream that returns at most `chunk_size` bytes from each read.
struct ChunkedReader {
    bytes: Cursor<Vec<u8>>,
    chunk_size: usize,
}

impl Read for ChunkedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.chunk_size);
        self.bytes.read(&mut buffer[..length])
    }
}

/// Settings with a few known column names and categories, so that header detection has evidence.
pub fn create_settings() -> ReadSettings {
    let hints = HeaderHints {
        requested_names: Vec::new(),
        is_known_name: |cell| ["text", "label"].contains(&cell),
        contains_known_name: |cell| cell.contains("text"),
        is_category: |cell| ["pos", "neg", "yes", "no"].contains(&cell),
        is_certain_category: |cell| ["pos", "neg"].contains(&cell),
    };
    ReadSettings { hints, ..ReadSettings::default() }
}

/// Opens `bytes` as a stream named `name` that is read `chunk_size` bytes at a time.
pub fn open_chunked(
    name: &str,
    bytes: &[u8],
    chunk_size: usize,
    is_interactive: bool,
    settings: &ReadSettings,
) -> Result<Table, DataError> {
    let reader = ChunkedReader { bytes: Cursor::new(bytes.to_vec()), chunk_size };
    Table::from_reader(name, reader, is_interactive, settings)
}

/// Each row's non-empty cells, with the names of their columns.
pub fn read_rows(table: Result<Table, DataError>) -> Result<Vec<Vec<(String, String)>>, DataError> {
    let mut table = table?;
    let nested_fields = table.find_nested_fields();
    assert_eq!(table.sample_with_fields(&nested_fields).len(), table.sample().len());
    let mut rows = Vec::new();
    while let Some(batch) = table.next_batch()? {
        for row in 0..batch.len() {
            let cells =
                batch.columns().iter().zip(batch.cells(row)).filter(|(_, cell)| !cell.text.is_empty());
            rows.push(cells.map(|(column, cell)| (column.name.clone(), cell.text.to_owned())).collect());
        }
    }
    Ok(rows)
}
