//! Directories of text files, and of part files.

use reelsense::data::Part;

use crate::support::*;

pub const IMDB: [(&str, &str); 10] = [
    ("aclImdb/README", "About"),
    ("aclImdb/imdbEr.txt", "0.1"),
    ("aclImdb/train/labeledBow.feat", "9 0:1"),
    (
        "aclImdb/train/urls_pos.txt",
        "http://www.imdb.com/title/tt01/usercomments\nhttp://www.imdb.com/title/tt02/usercomments\n",
    ),
    ("aclImdb/train/pos/1_7.txt", "Good"),
    ("aclImdb/train/pos/0_10.txt", "Great"),
    ("aclImdb/train/neg/0_2.txt", "Bad"),
    ("aclImdb/train/unsup/0_0.txt", "Unrated"),
    ("aclImdb/test/pos/0_8.txt", "Fine"),
    ("aclImdb/test/neg/0_1.txt", "Awful"),
];

pub fn assert_is_imdb(source: &Source) {
    let header = ["id", "movie", "rating", "label", "text"];
    let rows = [
        header,
        ["0", "", "2", "negative", "Bad"],
        ["0", "tt01", "10", "positive", "Great"],
        ["1", "tt02", "7", "positive", "Good"],
    ];
    assert_eq!(read_table(source.clone()), rows);
    let options = |part| ReadOptions { part, ..Default::default() };
    assert_eq!(data::read_texts(source.clone(), &options(Part::Test)).unwrap(), ["Awful", "Fine"]);
    assert_eq!(data::read_texts(source.clone(), &options(Part::Unsup)).unwrap(), ["Unrated"]);
    let all = Dataset::read(source.clone(), &options(Part::TrainAndUnsup)).unwrap();
    assert_eq!(all.len(), 3);
    assert_eq!(all.skipped.total(), 1);
}

#[test]
fn imdb_is_read_by_part_from_its_root_or_a_split() {
    let root = create_directory(&IMDB);
    assert_is_imdb(&root.path().into());
    assert_is_imdb(&root.path().join("aclImdb").into());
    assert_eq!(read_dataset(root.path().join("aclImdb/test").into()).texts, ["Awful", "Fine"]);
    assert_eq!(read_dataset(root.path().join("aclImdb/train").into()).texts, ["Bad", "Great", "Good"]);
}

#[test]
fn each_subdirectory_is_a_class() {
    let root = create_directory(&[
        ("liked/a.txt", "\u{feff}Good\r\n"),
        ("liked/.DS_Store", "x"),
        ("hated/b.txt", "Bad"),
        ("README.md", "x"),
    ]);
    let rows = [["file", "label", "text"], ["hated/b.txt", "hated", "Bad"], ["liked/a.txt", "liked", "Good"]];
    assert_eq!(read_table(root.path().into()), rows);
    assert_eq!(read_table(root.path().join("hated").into()), [["file", "text"], ["b.txt", "Bad"]]);
}

#[test]
fn directory_with_texts_at_several_depths_is_refused() {
    assert_refused(
        create_directory(&[("pos/a.txt", "Good"), ("neg/old/b.txt", "Bad")]).path().into(),
        &["different depths"],
    );
    assert_refused(
        create_directory(&[("a.txt", "Good"), ("old/b.txt", "Bad")]).path().into(),
        &["different depths"],
    );
    assert_refused(create_directory(&[("a.csv", "text")]).path().into(), &["no .txt files"]);
}

#[test]
fn part_files_are_one_table() {
    let root = create_directory(&[
        ("_SUCCESS", ""),
        (".part-00000-a.csv.crc", "crc"),
        ("_temporary/part-00009-a.csv", "id,text\n9,Uncommitted\n"),
        ("part-00000-a.csv", ""),
        ("part-00001-a.csv", "id,text\n1,\"Good, see C:\\\\films\"\n"),
        ("part-00002-a.csv", "id,text\n"),
        ("part-00003-a.csv", "id,text\n2,Bad\n"),
    ]);
    assert_eq!(read_table(root.path().into()), [["id", "text"], ["1", "Good, see C:\\films"], ["2", "Bad"]]);
    let lines = create_directory(&[("_SUCCESS", ""), ("part-00000", "It is good\nIt is bad\n")]);
    assert_eq!(read_texts(lines.path().into()), ["It is good", "It is bad"]);
}

#[test]
fn partition_keys_are_columns() {
    let root = create_directory(&[
        ("year=2023/city=S%C3%A3o Paulo%2FSP/0.json", "{\"text\":\"Good\"}\n"),
        ("year=2024/city=__HIVE_DEFAULT_PARTITION__/0.json", "{\"stars\":1,\"text\":\"Bad\"}\n"),
    ]);
    let expected =
        [["text", "stars", "year", "city"], ["Good", "", "2023", "São Paulo/SP"], ["Bad", "1", "2024", ""]];
    assert_eq!(read_table(root.path().into()), expected);
}

#[test]
fn part_files_that_would_give_wrong_rows_are_refused() {
    let mismatched =
        create_directory(&[("part-0.csv", "id,text\n1,Good\n"), ("part-1.csv", "id,review\n2,Bad\n")]);
    assert_unreadable(mismatched.path().into(), &["part-1.csv", "earlier parts have \"id\", \"text\""]);
    let delta =
        create_directory(&[("_delta_log/0.json", "{}"), ("part-00000.json", "{\"text\":\"Deleted\"}")]);
    assert_unreadable(delta.path().into(), &["Delta table"]);
    assert_unreadable(create_directory(&[("_SUCCESS", "")]).path().into(), &["no part files"]);
}
