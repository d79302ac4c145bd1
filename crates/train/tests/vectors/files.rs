use reelsense_train::vectors::{Vectors, VectorsError};

fn read_filtered(
    bytes: impl AsRef<[u8]>,
    keep: impl Fn(&str) -> bool + Sync,
) -> Result<Vectors, VectorsError> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("vectors.txt");
    std::fs::write(&path, bytes).unwrap();
    Vectors::read(&path, keep)
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vectors, VectorsError> {
    read_filtered(bytes, |_| true)
}

#[test]
fn format_variants_read_identically() {
    let clean = read("1984 0.5 -1\ncafé 1e-3 2\n").unwrap();
    assert_eq!(clean.iter().collect::<Vec<_>>(), [("1984", &[0.5, -1.0][..]), ("café", &[0.001, 2.0])]);
    assert_eq!((clean.dim(), clean.len(), clean.get("tea")), (2, 2, None));
    for text in [
        "2 2\n1984 0.5 -1\ncafé 1e-3 2",
        "\u{feff}2 2\r\n1984 0.5 -1 \r\ncafé 1e-3 2 \r\n\r\n",
        "\u{feff}1984\t0.5\t-1\n\ncafé  1e-3 \t2\n",
        "1984 0.5 -1\ncafé 1e-3 2\n1984 7 7\n",
    ] {
        assert_eq!(read(text).unwrap(), clean, "{text:?}");
    }
}

#[test]
fn words_may_contain_spaces() {
    let vectors = read(". . . 1 2\nat name@domain.com 3 4\nat 5 6\n\u{a0} 7 8\n").unwrap();
    for (word, first) in [(". . .", 1.0), ("at name@domain.com", 3.0), ("at", 5.0), ("\u{a0}", 7.0)] {
        assert_eq!(vectors.get(word), Some(&[first, first + 1.0][..]));
    }
    let directory = tempfile::tempdir().unwrap();
    assert!(matches!(vectors.write(directory.path().join("out.txt")), Err(VectorsError::UnwritableWord(_))));
}

#[test]
fn only_kept_words_are_parsed() {
    let text = "good 1 2\nbad 3 x\n";
    assert_eq!(read_filtered(text, |word| word == "good").unwrap().len(), 1);
    let none = read_filtered(text, |_| false).unwrap();
    assert_eq!((none.is_empty(), none.dim()), (true, 2));
}

#[test]
fn errors_name_the_file_line_and_cause() {
    let cases: [(&[u8], &str); 11] = [
        (b"a 1 2\nb 1\n", "vectors.txt, line 2: expected 2 numbers after the word, found 1"),
        (b"a 1 2\n\nb 1 2 3\n", "line 3: expected 2 numbers after the word, found 3"),
        (b"a 1 2\nb\n", "line 2: expected 2 numbers after the word, found 0"),
        (b"a 1 2\nb 1 nan\n", "line 2: \"nan\" is not a finite number"),
        (b"a 1 1e99\n", "line 1: \"1e99\" is not a finite number"),
        (b"a 1 2\nb 0,5 1\n", "line 2: \"0,5\" is not a finite number"),
        (b"text,label\n", "line 1: expected a word and its numbers"),
        (b"1 2\na \x00\x00\x80\xbf\n", "line 2: not UTF-8 text"),
        (b"3 2\na 1 2\n", "has 1 word vectors, but its first line declares 3"),
        (b"1 999999999\na 1 2\n", "line 2: expected 999999999 numbers"),
        (b"\n", "holds no word vectors"),
    ];
    for (bytes, expected) in cases {
        let message = read(bytes).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let message = Vectors::read("missing.txt", |_| true).unwrap_err().to_string();
    assert!(message.starts_with("cannot read missing.txt"), "{message}");
}

#[test]
fn writes_word2vec_text_without_loss() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.txt");
    let vectors = read("b 0.12345679 -1e-7\na 3 4\n").unwrap();
    vectors.write(&path).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "2 2\nb 0.12345679 -0.0000001\na 3 4\n");
    assert_eq!(Vectors::read(&path, |_| true).unwrap(), vectors);
}

#[test]
fn write_to_fills_any_writer() {
    let mut bytes = Vec::new();
    read("a 3 4\n").unwrap().write_to(&mut bytes).unwrap();
    assert_eq!(bytes, b"1 2\na 3 4\n");
    assert!(read("a b 3 4\n").unwrap().write_to(&mut bytes).unwrap_err().to_string().contains("\"a b\""));
}

#[test]
fn word_truncated_inside_a_character_is_skipped() {
    assert_eq!(read(b"3 2\na 1 2\nb\xe2\x82 3 4\nb 5 6\n").unwrap(), read("a 1 2\nb 5 6\n").unwrap());
    assert!(read(b"a 1 2\nd\xe9j\xe0 3 4\n").unwrap_err().to_string().contains("line 2: not UTF-8"));
    assert!(read(b"a 1 2\nb\xe2 3\n").unwrap_err().to_string().contains("line 2: expected 2 numbers"));
}

#[cfg(feature = "compression")]
#[test]
fn gzipped_file_reads_like_plain_text() {
    let expected = read("a 1 2\nb 3 4\n").unwrap();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    expected.write_to(&mut encoder).unwrap();
    let bytes = encoder.finish().unwrap();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("vectors.vec.gz");
    std::fs::write(&path, &bytes).unwrap();
    assert_eq!(Vectors::read(&path, |_| true).unwrap(), expected);
    std::fs::write(&path, &bytes[..bytes.len() - 4]).unwrap();
    assert!(matches!(Vectors::read(&path, |_| true), Err(VectorsError::Read { .. })));
}
