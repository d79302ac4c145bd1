//! Format, dialect and header detection, and the readers of delimited text and lines.
//! The first byte selects the file name and the settings.
#![no_main]

use reelsense_fuzz::{create_settings, open_chunked, read_rows};
use reelsense_table::{Quoting, Source, Table};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&selector, bytes)) = data.split_first() else { return };
    let name = ["a.csv", "a.txt", "part-00000.csv", "a.js"][usize::from(selector & 3)];
    let mut settings = create_settings();
    match selector >> 2 & 7 {
        1 => settings.header = Some(true),
        2 => settings.header = Some(false),
        3 => settings.skip_rows = Some(1),
        4 => settings.delimiter = Some(";".into()),
        5 => settings.quoting = Some(Quoting::Backslash),
        6 => settings.hints.requested_names.push("a".into()),
        _ => {}
    }
    let chunk_size = usize::from(selector >> 5) + 1;

    let expected =
        read_rows(Table::open(Source::Bytes { name: name.into(), bytes: bytes.to_vec() }, &settings));
    let chunked = read_rows(open_chunked(name, bytes, chunk_size, false, &settings));
    assert_eq!(chunked.ok(), expected.ok());
    // A pipe is detected from fewer lines, so its rows may differ. It must still not panic or hang.
    if let Err(error) = read_rows(open_chunked(name, bytes, chunk_size, true, &settings)) {
        assert!(error.to_string().contains(name));
    }
});
