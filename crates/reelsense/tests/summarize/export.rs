use reelsense::summarize::{SummaryFormat, SummaryOptions, write_summary};

use crate::support::{analyze_csv, group_by};

const CONTENT: &str = "name,city,date,stars,text\n\
    =1+1,Zürich,2024-01-05,5,positive [+pool]\n\
    =1+1,Zürich,2024-06-05,5,negative [-room] is tiny\n\
    007,Lyon,,2,=HYPERLINK(1)\n";

fn write_bytes(content: &str, format: SummaryFormat) -> Vec<u8> {
    let options = SummaryOptions {
        date_column: Some("date".into()),
        rating_column: Some("stars".into()),
        ..group_by(&["name", "city"])
    };
    let mut bytes = Vec::new();
    write_summary(&analyze_csv(content, &options).unwrap(), format, "=title", &mut bytes).unwrap();
    bytes
}

#[test]
fn csv_has_a_row_for_the_file_each_group_and_each_period() {
    let csv = String::from_utf8(write_bytes(CONTENT, SummaryFormat::Csv)).unwrap();
    let expected_starts = [
        "\u{feff}scope,name,input_name,city,count,declined,share,share_low,share_high,sentiment_negative,",
        "file,all,,,3,1,0.5,0.0945,0.9055,0.3333,",
        "group,'=1+1 / Zürich,'=1+1,Zürich,2,0,0.5,",
        "group,007 / Lyon,007,Lyon,1,1,,,,",
        "period,2024-01,,,1,0,1.0,",
        "period,2024-06,,,1,0,0.0,",
    ];
    assert_eq!(csv.lines().count(), expected_starts.len());
    assert!(csv.lines().zip(expected_starts).all(|(line, start)| line.starts_with(start)), "{csv}");
    assert!(csv.lines().nth(1).unwrap().ends_with(",4.0,1,pool (1),room (1),"), "{csv}");
}

#[test]
fn json_has_the_documented_fields() {
    let summary: serde_json::Value =
        serde_json::from_slice(&write_bytes(CONTENT, SummaryFormat::Json)).unwrap();
    assert_eq!(
        (&summary["by"], &summary["label"], &summary["undated"]),
        (&"name / city".into(), &"positive".into(), &1.into())
    );
    for figures in [&summary, &summary["groups"][0], &summary["periods"][0]] {
        for key in ["name", "count", "declined", "share", "interval", "phrases_for", "phrases_against"] {
            assert!(!figures[key].is_null(), "{key}");
        }
        let aspect = &figures["aspects"][0];
        let fields = ["name", "mentions", "positive", "negative", "quotes"].map(|key| &aspect[key]);
        let quote = serde_json::json!({"text": "positive [+pool]", "row": 2, "sentiment": "positive"});
        assert_eq!(serde_json::json!(fields), serde_json::json!(["pool", 1, 1, 0, [quote]]));
    }
}

#[cfg(feature = "excel")]
#[test]
fn a_workbook_has_filters_frozen_headers_and_charts_and_no_formulas() {
    use std::io::Cursor;

    use calamine::{Data, Reader, Xlsx};

    let content = format!("{CONTENT}x,y,2024-06-06,3,{}\n", "🙂".repeat(20_000));
    let bytes = write_bytes(&content, SummaryFormat::Xlsx);
    assert!(bytes == write_bytes(&content, SummaryFormat::Xlsx));
    let mut workbook = Xlsx::new(Cursor::new(&bytes)).unwrap();
    assert_eq!(workbook.sheet_names(), ["Overview", "Groups", "Trends", "Aspects", "Reviews"]);
    let reviews = workbook.worksheet_range("Reviews").unwrap();
    assert_eq!(reviews.height(), 5);
    assert_eq!(
        [&reviews[(1, 1)], &reviews[(3, 1)], &reviews[(3, 5)]],
        ["=1+1", "007", "=HYPERLINK(1)"].map(Data::from).each_ref()
    );
    assert!(matches!(reviews[(1, 3)], Data::DateTime(_)));
    assert_eq!(reviews[(4, 5)].to_string().encode_utf16().count(), 32_767);
    // The trend's chart reads this column.
    assert_eq!(workbook.worksheet_range("Trends").unwrap()[(0, 3)], "Share");

    let mut archive = zip::ZipArchive::new(Cursor::new(&bytes)).unwrap();
    let mut read_member = |name: String| std::io::read_to_string(archive.by_name(&name).unwrap()).unwrap();
    for index in 1..=5 {
        let sheet = read_member(format!("xl/worksheets/sheet{index}.xml"));
        assert!(!sheet.contains("<f>"));
        assert_eq!(sheet.contains("<autoFilter") && sheet.contains(r#"state="frozen""#), index > 1);
    }
    assert!(read_member("xl/charts/chart2.xml".into()).contains("<c:barChart>"));
    assert!(read_member("xl/charts/chart4.xml".into()).contains("Trends!$D$2:$D$3"));
    assert!(Xlsx::new(Cursor::new(write_bytes("name,city,date,stars,text\n", SummaryFormat::Xlsx))).is_ok());
}

#[cfg(feature = "excel")]
#[test]
fn workbook_is_cancelled_while_rows_are_added_and_while_it_is_compressed() {
    use std::ops::ControlFlow;
    use std::sync::atomic::{AtomicUsize, Ordering};

    let analysis = analyze_csv(CONTENT, &group_by(&["city"])).unwrap();
    let write_until = |max_poll_count: usize| {
        let poll_count = AtomicUsize::new(0);
        let poll_cancellation = || match poll_count.fetch_add(1, Ordering::Relaxed) < max_poll_count {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let result =
            reelsense::summarize::write_workbook(&analysis, "title", &mut Vec::new(), &poll_cancellation);
        (result.is_ok(), poll_count.into_inner())
    };
    let (is_complete, total_poll_count) = write_until(usize::MAX);
    assert!(is_complete);
    // The first two polls are for groups, and the next three for reviews.
    for max_poll_count in [0, 3, total_poll_count / 2] {
        assert_eq!(write_until(max_poll_count), (false, max_poll_count + 1));
    }
}
