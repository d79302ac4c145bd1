//! JSON framing, repair and unwrapping, compared with `serde_json`. The first byte selects the chunk size.
#![no_main]

use reelsense_fuzz::{create_settings, open_chunked, read_rows};
use reelsense_table::{Source, Table};
use serde_json::{Map, Value};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&selector, bytes)) = data.split_first() else { return };
    let settings = create_settings();
    let chunk_size = usize::from(selector & 7) + 1;
    let source = Source::Bytes { name: "a.json".into(), bytes: bytes.to_vec() };
    let expected = read_rows(Table::open(source, &settings));
    let chunked = read_rows(open_chunked("a.json", bytes, chunk_size, false, &settings));
    assert_eq!(chunked.as_ref().ok(), expected.as_ref().ok());
    let piped = read_rows(open_chunked("a.json", bytes, chunk_size, true, &settings));

    let Ok(objects) = serde_json::from_slice::<Vec<Map<String, Value>>>(bytes) else { return };
    match expected {
        Ok(rows) => {
            assert_eq!(piped.ok().as_ref(), Some(&rows));
            assert_eq!(rows.len(), objects.len());
            for (row, object) in rows.iter().zip(&objects) {
                for (key, text) in row {
                    match &object[key] {
                        Value::String(expected) => assert_eq!(text, expected),
                        expected => assert_eq!(&serde_json::from_str::<Value>(text).unwrap(), expected),
                    }
                }
            }
        }
        Err(error) => {
            let message = error.to_string();
            assert!(message.contains("occurs twice") || message.contains("nested deeper"), "{message}");
        }
    }
});
