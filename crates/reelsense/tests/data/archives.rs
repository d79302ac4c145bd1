//! gzip, zstd, tar and zip.

use crate::support::*;

const CSV: &str = "text,label\nGood,pos\nBad,neg\n";

#[test]
fn compressed_input_gives_the_same_rows() {
    let (start, end) = CSV.as_bytes().split_at(15);
    for bytes in [
        compress_gzip(CSV.as_bytes()),
        [compress_gzip(start), compress_gzip(end)].concat(),
        zstd::encode_all(CSV.as_bytes(), 1).unwrap(),
    ] {
        assert_eq!(read_table(create_source("a.csv.gz", &bytes)), read_table(create_source("a.csv", CSV)));
        assert_refused(create_source("a.csv.gz", &bytes[..bytes.len() - 6]), &["a.csv.gz", "truncated"]);
    }
    assert_eq!(
        read_table(create_source("a.jsonl.gz", compress_gzip(b"{\"text\":\"Good\"}"))),
        [["text"], ["Good"]]
    );
}

#[test]
fn imdb_tar_archive_is_read() {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in crate::directories::IMDB {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    crate::directories::assert_is_imdb(&create_source(
        "aclImdb_v1.tar.gz",
        compress_gzip(&archive.into_inner().unwrap()),
    ));
}

#[test]
fn zero_padding_after_a_gzip_member_is_ignored() {
    let (start, end) = CSV.as_bytes().split_at(15);
    let padded = [compress_gzip(start), vec![0; 7], compress_gzip(end), vec![0; 100_000]].concat();
    assert_eq!(read_texts(create_source("a.csv.gz", &padded)), ["Good", "Bad"]);
    assert_unreadable(create_source("a.csv.gz", [&padded[..], b"trailing garbage"].concat()), &["corrupt"]);
}

#[test]
fn zip_with_one_table_is_read() {
    let files = [("export/a.csv", CSV), ("README.txt", "About"), ("__MACOSX/export/._a.csv", "x")];
    assert_eq!(read_texts(create_source("a.zip", create_zip(&files))), ["Good", "Bad"]);
    assert_eq!(
        read_texts(create_source("a.zip", create_zip(&[("lines.txt", "It is good\n")]))),
        ["It is good"]
    );
}

#[test]
fn zip_with_several_tables_needs_one_to_be_named() {
    let source =
        create_source("a.zip", create_zip(&[("train.csv", CSV), ("x/test.jsonl", "{\"text\":\"Fine\"}")]));
    assert_unreadable(source.clone(), &["\"train.csv\", \"x/test.jsonl\"", "--sheet"]);
    let options = ReadOptions { sheet: Some("test.jsonl".into()), ..Default::default() };
    assert_eq!(read_texts_with(source, &options).unwrap(), ["Fine"]);
    let document = create_zip(&[("[Content_Types].xml", "<Types/>"), ("word/document.xml", "<document/>")]);
    assert_unreadable(create_source("a.docx", document), &["not a table or text file"]);
}
