//! Parquet.

use std::io::Write;
use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use ::parquet::basic::{BrotliLevel, Compression};
use ::parquet::data_type::{ByteArrayType, Int96, Int96Type};
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::writer::SerializedFileWriter;
use ::parquet::schema::parser::parse_message_type;
use arrow_array::builder::{Int8Builder, ListBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;

use crate::support::*;

fn encode_parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    encode_parquet_with(columns, WriterProperties::default())
}

fn encode_parquet_with(columns: Vec<(&str, ArrayRef)>, properties: WriterProperties) -> Vec<u8> {
    let rows = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties)).unwrap();
    writer.write(&rows).unwrap();
    writer.into_inner().unwrap()
}

fn open_parquet(bytes: &[u8]) -> ParquetRecordBatchReaderBuilder<std::fs::File> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    ParquetRecordBatchReaderBuilder::try_new(file).unwrap()
}

fn decode_parquet(bytes: &[u8]) -> RecordBatch {
    open_parquet(bytes).build().unwrap().next().unwrap().unwrap()
}

fn create_file_of_all_types() -> Vec<u8> {
    encode_parquet(vec![
        ("id", Arc::new(UInt64Array::from(vec![u64::MAX]))),
        ("price", Arc::new(Decimal128Array::from(vec![150]).with_precision_and_scale(5, 2).unwrap())),
        ("odd", Arc::new(Float32Array::from(vec![f32::NAN]))),
        ("at", Arc::new(TimestampMillisecondArray::from(vec![0]).with_timezone("Europe/Paris"))),
        ("genre", Arc::new(DictionaryArray::<Int8Type>::from_iter(["noir"]))),
        ("votes", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None])]))),
        ("text", Arc::new(StringArray::from(vec!["good"]))),
    ])
}

#[test]
fn columns_of_every_type_round_trip() {
    let before = decode_parquet(&create_file_of_all_types());
    let after = decode_parquet(&predict_to_bytes(
        create_source("a.parquet", create_file_of_all_types()),
        Format::Parquet,
    ));
    assert_eq!(after.columns()[..7], *before.columns());
    assert_eq!(after["confidence"].as_ref(), &Float64Array::from(vec![0.75]));
}

#[test]
fn columns_of_every_type_become_json() {
    let expected = r#"{"id":18446744073709551615,"price":1.50,"odd":"NaN","at":"1970-01-01T00:00:00Z","genre":"noir","votes":[1,null],"text":"good","#;
    let json = predict_to_string(create_source("a.parquet", create_file_of_all_types()), Format::Jsonl);
    assert_eq!(&json[..expected.len()], expected);
}

#[test]
fn json_columns_get_a_type_that_holds_all_their_values() {
    let json =
        "{\"n\":1,\"x\":1,\"mixed\":1,\"text\":\"a\"}\n{\"n\":9007199254740993,\"x\":0.5,\"mixed\":\"b\"}";
    let rows = decode_parquet(&predict_to_bytes(create_source("a.jsonl", json), Format::Parquet));
    assert_eq!(rows["n"].as_ref(), &Int64Array::from(vec![1, 9_007_199_254_740_993]));
    assert_eq!(rows["x"].as_ref(), &Float64Array::from(vec![1.0, 0.5]));
    assert_eq!(rows["mixed"].as_ref(), &StringArray::from(vec!["1", "b"]));
}

#[test]
fn hugging_faces_unlabelled_rows_are_skipped() {
    let imdb = |labels: Vec<i64>| {
        let texts = Arc::new(StringArray::from(vec!["Words"; labels.len()]));
        create_source(
            "a.parquet",
            encode_parquet(vec![("text", texts), ("label", Arc::new(Int64Array::from(labels)))]),
        )
    };
    assert_eq!(read_dataset(imdb(vec![0, -1, 1])).labels, ["0", "1"]);
    assert_eq!(read_dataset(imdb(vec![-1, 1])).labels, ["-1", "1"]);
    assert_refused(imdb(vec![-1, -1]), &["no rows", "unlabelled"]);
}

#[test]
fn truncated_file_is_refused() {
    assert_refused(
        create_source("a.parquet", &create_file_of_all_types()[..300]),
        &["a.parquet", "truncated"],
    );
}

/// Found by fuzzing: a file from pandas with a few bytes changed.
#[test]
fn a_damaged_page_is_an_error() {
    assert_error_contains(
        read_table_with(
            create_source("a.parquet", include_bytes!("damaged.parquet")),
            &ReadOptions::default(),
        ),
        &["a.parquet", "corrupt"],
    );
}

fn create_texts(texts: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(texts.to_vec()))
}

/// Each column's dictionary and data pages, in the first row group.
fn get_column_chunks(bytes: &[u8]) -> Vec<&[u8]> {
    let metadata = open_parquet(bytes).metadata().clone();
    let ranges = metadata.row_group(0).columns().iter().map(|chunk| chunk.byte_range());
    ranges.map(|(start, length)| &bytes[start as usize..][..length as usize]).collect()
}

#[test]
fn int96_and_logical_types_are_preserved() {
    let schema =
        "message m { required binary text (STRING); required int96 until; required binary reason (JSON); }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut row_group = writer.next_row_group().unwrap();
    for text in [Some("good"), None, Some("{}")] {
        let mut column = row_group.next_column().unwrap().unwrap();
        match text {
            Some(text) => column.typed::<ByteArrayType>().write_batch(&[text.into()], None, None),
            // 9999-12-31 is Julian day 5,373,484.
            None => {
                column.typed::<Int96Type>().write_batch(&[Int96::from(vec![0, 0, 5_373_484])], None, None)
            }
        }
        .unwrap();
        column.close().unwrap();
    }
    row_group.close().unwrap();
    let input = writer.into_inner().unwrap();
    let output = predict_to_bytes(create_source("a.parquet", &input), Format::Parquet);
    let [before, after] =
        [&input, &output].map(|bytes| open_parquet(bytes).parquet_schema().columns().to_vec());
    assert_eq!(after[..2], before[..2]);
    assert_eq!(after[2].name(), "input_reason");
    assert_eq!(after[2].logical_type_ref(), before[2].logical_type_ref());
    assert_eq!(
        read_table(create_source("b.parquet", &output))[1][..4],
        ["good", "9999-12-31T00:00:00", "{}", "pos"]
    );
}

/// Readers take the order of categories from the dictionary page.
#[test]
fn column_chunks_are_copied_unchanged() {
    let tiers = Arc::new(DictionaryArray::<Int8Type>::from_iter(["low", "mid", "high"]));
    let input = encode_parquet(vec![("tier", tiers), ("text", create_texts(&["a", "b", "c"]))]);
    let output = predict_to_bytes(create_source("a.parquet", &input), Format::Parquet);
    assert_eq!(get_column_chunks(&output)[..2], get_column_chunks(&input));
    assert!(decode_parquet(&output)["tier"].as_any_dictionary_opt().is_some());
}

#[test]
fn row_groups_and_partitions_keep_their_predictions() {
    let texts: Vec<String> =
        (0..3000).map(|index| format!("{index} {}", ["good", "bad", "bad"][index % 3])).collect();
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(1100))
        .set_compression(Compression::BROTLI(BrotliLevel::default()));
    let part =
        encode_parquet_with(vec![("text", Arc::new(StringArray::from(texts.clone())))], properties.build());
    let root = create_directory(&[("shop=a/0.parquet", &part), ("shop=b/0.parquet", &part)]);
    let rows =
        read_table(create_source("out.parquet", predict_to_bytes(root.path().into(), Format::Parquet)));
    assert_eq!(rows.len(), 6001);
    for (index, row) in rows[1..].iter().enumerate() {
        assert_eq!(
            row[..3],
            [&texts[index % 3000], ["a", "b"][index / 3000], ["pos", "neg", "neg"][index % 3]]
        );
    }
}

#[test]
fn only_invalid_binary_text_is_not_scored() {
    let texts = Arc::new(BinaryArray::from(vec![&b"good"[..], b"good \xff", b"bad"]));
    let csv =
        predict_to_string(create_source("a.parquet", encode_parquet(vec![("text", texts)])), Format::Csv);
    assert_eq!(
        csv,
        "text,prediction,confidence,reason\ngood,pos,0.75,\n676f6f6420ff,,,empty\nbad,neg,0.75,\n"
    );
}

#[test]
fn class_label_names_are_the_labels_and_integers_are_written() {
    let class_label = r#"{"names":["positive","negative"],"_type":"ClassLabel"}"#;
    let features =
        format!(r#"{{"info":{{"features":{{"label":{class_label},"tags":{{"feature":{class_label}}}}}}}}}"#);
    let properties = WriterProperties::builder()
        .set_key_value_metadata(Some(vec![KeyValue::new("huggingface".into(), features)]));
    let tags = ListArray::from_iter_primitive::<Int32Type, _, _>(vec![Some([Some(1), Some(0)]); 3]);
    let labels = Arc::new(Int64Array::from(vec![0, 1, -1]));
    let columns = vec![
        ("text", create_texts(&["good", "bad", "so so"])),
        ("label", labels as _),
        ("tags", Arc::new(tags) as _),
    ];
    let source = create_source("a.parquet", encode_parquet_with(columns, properties.build()));
    assert_eq!(read_dataset(source.clone()).labels, ["positive", "negative"]);
    assert_eq!(read_table(source.clone())[1][2], r#"["negative","positive"]"#);
    assert!(
        predict_to_string(source.clone(), Format::Jsonl)
            .starts_with(r#"{"text":"good","label":0,"tags":[1,0],"#)
    );
    let output = create_source("b.parquet", predict_to_bytes(source, Format::Parquet));
    assert_eq!(read_dataset(output).labels, ["positive", "negative"]);
}

#[test]
fn struct_field_can_be_the_text() {
    let time = Arc::new(TimestampMillisecondArray::from(vec![0]).with_timezone("UTC"));
    let post =
        StructArray::try_from(vec![("at", time as ArrayRef), ("body", create_texts(&["good"]))]).unwrap();
    let source = create_source("a.parquet", encode_parquet(vec![("post", Arc::new(post))]));
    let rows = read_table(create_source("b.parquet", predict_to_bytes(source, Format::Parquet)));
    assert_eq!(rows[1][..3], [r#"{"at":"1970-01-01T00:00:00Z","body":"good"}"#, "good", "pos"]);
}

#[test]
fn huge_list_among_small_rows_is_refused() {
    let mut lists = ListBuilder::new(Int8Builder::new());
    for row in 0..100 {
        lists.values().append_nulls(if row == 50 { 4_300_000 } else { row % 5 });
        lists.append(true);
    }
    let bytes = encode_parquet(vec![("text", create_texts(&["good"; 100])), ("x", Arc::new(lists.finish()))]);
    assert_unreadable(create_source("a.parquet", bytes), &["a row is larger than the limit of 32 MB"]);
}

#[test]
fn only_panics_inside_the_decoder_are_marked_as_caught() {
    assert_unreadable(create_source("a.parquet", include_bytes!("damaged.parquet")), &["a page is damaged"]);
    assert!(!data::is_panic_caught());
}
