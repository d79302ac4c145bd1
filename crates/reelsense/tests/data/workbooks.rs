//! Excel and OpenDocument.

use std::io::Cursor;

use calamine::{Data, Reader as _};
use rust_xlsxwriter::{ExcelDateTime, Workbook};

use crate::support::*;

fn create_workbook(sheets: &[(&str, &[&[&str]])]) -> Source {
    let mut workbook = Workbook::new();
    for (name, rows) in sheets {
        workbook
            .add_worksheet()
            .set_name(*name)
            .unwrap()
            .write_row_matrix(1, 1, rows.iter().map(|row| row.to_vec()))
            .unwrap();
    }
    create_source("a.xlsx", workbook.save_to_buffer().unwrap())
}

#[test]
fn sheet_is_inferred_or_must_be_named() {
    let reviews: &[&[&str]] = &[&["Reviews"], &[], &["Review", "Label"], &["Good", "pos"]];
    let data =
        read_dataset(create_workbook(&[("Notes", &[&["Read me first"]]), ("May", reviews), ("Empty", &[])]));
    assert_eq!((data.texts, data.rows), (to_strings(&["Good"]), vec![5]));

    let two = create_workbook(&[("May", reviews), ("June", &[&["text", "label"], &["Bad", "neg"]])]);
    assert_refused(two.clone(), &["--sheet", "\"May\", \"June\""]);
    let read = |sheet: &str| {
        data::read_texts(two.clone(), &ReadOptions { sheet: Some(sheet.into()), ..Default::default() })
    };
    assert_eq!([read("june").unwrap(), read("2").unwrap()], [["Bad"], ["Bad"]]);
    assert_error_contains(read("July"), &["no sheet \"July\"", "\"May\""]);
}

#[test]
fn cells_keep_their_types_and_their_zeros() {
    let create_format = |code| rust_xlsxwriter::Format::new().set_num_format(code);
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["zip", "stars", "seen", "day", "text"]).unwrap();
    sheet
        .write_with_format(1, 0, 501, &create_format("00000"))
        .unwrap()
        .write(1, 1, -4.5)
        .unwrap()
        .write(1, 2, true)
        .unwrap();
    sheet
        .write_with_format(1, 3, ExcelDateTime::from_ymd(2024, 2, 29).unwrap(), &create_format("d/m/yy"))
        .unwrap();
    sheet.write(1, 4, "Bad").unwrap();
    let first = create_source("a.xlsx", workbook.save_to_buffer().unwrap());
    let again = create_source("b.xlsx", predict_to_bytes(first.clone(), Format::Xlsx));
    for source in [first, again] {
        let expected = r#"{"zip":"00501","stars":-4.5,"seen":true,"day":"2024-02-29","text":"Bad","#;
        assert!(predict_to_string(source, Format::Jsonl).starts_with(expected));
    }
}

#[test]
fn numbers_from_csv_become_numbers_only_if_nothing_changes() {
    let csv = "a,b,c,d,e,text\n-3,1.50,007,12345678901234567890,1e5,=1+1\n";
    let mut workbook =
        calamine::Xlsx::new(Cursor::new(predict_to_bytes(create_source("a.csv", csv), Format::Xlsx)))
            .unwrap();
    let sheet = workbook.worksheet_range("Sheet1").unwrap();
    let expected: [Data; 6] =
        [(-3.0).into(), 1.5.into(), "007".into(), "12345678901234567890".into(), "1e5".into(), "=1+1".into()];
    assert_eq!(sheet.rows().nth(1).unwrap()[..6], expected);
    assert!(workbook.worksheet_formula("Sheet1").unwrap().is_empty());
}

#[test]
fn text_too_long_for_a_cell_is_refused() {
    let source = Source::Texts(vec!["Fine".into(), "a".repeat(32_768)]);
    assert_error_contains(
        write_predictions(source, create_output(&mut Vec::new(), Format::Xlsx)),
        &["row 2", "32,767"],
    );
}

/// A sheet of a header and one row, which is repeated, and the empty padding that office programs add.
fn create_opendocument(repeats: u32) -> Source {
    let cell = |text| {
        format!(r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#)
    };
    let row = |cells: String, repeats| {
        format!(
            r#"<table:table-row table:number-rows-repeated="{repeats}">{cells}<table:table-cell table:number-columns-repeated="16000"/></table:table-row>"#
        )
    };
    let text = "Good ".repeat(200);
    let rows = row(cell("text") + &cell("label"), 1)
        + &row(cell(text.trim()) + &cell("pos"), repeats)
        + &row(String::new(), 1_000_000);
    let content = format!(
        r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet></office:body></office:document-content>"#
    );
    let mimetype = ("mimetype", "application/vnd.oasis.opendocument.spreadsheet");
    create_source(
        "a.ods",
        create_zip(&[mimetype, ("META-INF/manifest.xml", "<manifest:manifest/>"), ("content.xml", &content)]),
    )
}

#[test]
fn opendocument_is_read_unless_its_repeats_exceed_the_limit() {
    assert_eq!(read_dataset(create_opendocument(2)).labels, ["pos", "pos"]);
    assert_refused(create_opendocument(1_000_000), &["workbook, unpacked", "limit of 512 MB"]);
}

#[test]
fn truncated_and_oversized_workbooks_are_refused() {
    let mut zip = create_zip(&[("xl/workbook.xml", "<workbook/>")]);
    assert_refused(create_source("a.xlsx", &zip[..40]), &["truncated"]);
    // The unpacked size is 24 bytes into the directory's entry.
    let entry = zip.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    zip[entry + 24..][..4].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_refused(create_source("a.xlsx", &zip), &["limit of 512 MB"]);
}

#[test]
fn a_sheet_with_another_checksum_or_size_than_it_declares_is_refused() {
    let whole = predict_to_bytes(create_source("a.csv", "text,label\nGood,pos\n"), Format::Xlsx);
    // A directory entry has the checksum at byte 16, the unpacked size at 24 and the name at 46.
    let name = b"xl/worksheets/sheet1.xml";
    let entry = whole.windows(name.len()).rposition(|found| found == name).unwrap() - 46;
    for field in [16, 24] {
        let mut damaged = whole.clone();
        damaged[entry + field..][..4].copy_from_slice(&100_u32.to_le_bytes());
        assert_refused(create_source("a.xlsx", damaged), &["corrupt"]);
    }
}

#[test]
fn times_and_durations_keep_their_types() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["at", "took", "text"]).unwrap();
    let create_format = |code| rust_xlsxwriter::Format::new().set_num_format(code);
    sheet.write_with_format(1, 0, 0.75 + 0.25 / 86_400.0, &create_format("h:mm:ss")).unwrap();
    sheet.write_with_format(1, 1, 1.5, &create_format("[h]:mm")).unwrap();
    sheet.write(1, 2, "Bad").unwrap();
    let source = create_source("a.xlsx", workbook.save_to_buffer().unwrap());
    let output = create_source("b.xlsx", predict_to_bytes(source.clone(), Format::Xlsx));
    let batch = Reader::open(output, &ReadOptions::default()).unwrap().next_batch().unwrap().unwrap();
    assert_eq!(batch.cell(0, 0), data::Cell { text: "18:00:00.250", kind: data::Kind::Time });
    assert_eq!(batch.cell(0, 1), data::Cell { text: "36:00:00", kind: data::Kind::Duration });
    if cfg!(feature = "parquet") {
        let output = create_source("b.parquet", predict_to_bytes(source, Format::Parquet));
        let batch = Reader::open(output, &ReadOptions::default()).unwrap().next_batch().unwrap().unwrap();
        assert_eq!(batch.cell(0, 0), data::Cell { text: "18:00:00.250", kind: data::Kind::Time });
        assert_eq!(batch.cell(0, 1).text, "PT129600S");
    }
}

#[test]
fn sheets_have_the_same_header_rules_as_csv() {
    let survey: &[&[&str]] = &[&["Respondent ID", "Comments"], &["", "Open-Ended Response"], &["7", "Good"]];
    assert_eq!(read_texts(create_workbook(&[("S", survey)])), ["Good"]);
    let tables: &[&[&str]] =
        &[&["id", "text"], &["1", "Good"], &[], &["no", "review", "label"], &["2", "Bad", "neg"]];
    let source = create_workbook(&[("S", tables)]);
    assert_unreadable(source.clone(), &["row 5", "--skip-rows 1 or --skip-rows 4"]);
    let read = |skip_rows| {
        read_table_with(source.clone(), &ReadOptions { skip_rows: Some(skip_rows), ..Default::default() })
            .unwrap()
    };
    assert_eq!(read(1), [["id", "text"], ["1", "Good"]]);
    assert_eq!(read(4), [["no", "review", "label"], ["2", "Bad", "neg"]]);
}
