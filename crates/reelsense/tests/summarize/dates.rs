use reelsense::summarize::{DateOrder, MemoryTable, Period, SummaryOptions};

use crate::support::{MockAnalyzer, group_by};

/// The names of the periods, or the error's message.
fn list_periods(
    dates: &[&str],
    period: Option<Period>,
    date_order: Option<DateOrder>,
) -> Result<Vec<String>, String> {
    let table = MemoryTable { texts: vec!["positive"; dates.len()], columns: vec![("date", dates.to_vec())] };
    let options = SummaryOptions { date_column: Some("date".into()), period, date_order, ..group_by(&[]) };
    let analysis = MockAnalyzer::default().analyze(table, &options).map_err(|error| error.to_string())?;
    Ok(analysis.build_summary().unwrap().periods.into_iter().map(|period| period.name).collect())
}

fn list_days(dates: &[&str]) -> Result<Vec<String>, String> {
    list_periods(dates, Some(Period::Day), None)
}

#[test]
fn saved_forms_of_one_date_agree() {
    let forms = "2024-03-25|2024/3/25|2024.03.25|2024-03-25T23:30:00|\
        2024-03-25T23:30:00.123-08:00|2024-03-25 00:10:00+02|\
        2024-03-25 18:30:00 UTC|20240325|20240325T183000Z|20240325183000|\
        25/03/2024|25.03.2024 18:30|25-03-2024|25. 3. 2024|\
        3/25/2024|3/25/24 6:30 PM|March 25, 2024|Mar. 25th 2024|25 March 2024|25-Mar-24|25-MAR-2024|2024-Mar-25|\
        Monday, March 25, 2024 at 6:30 pm|Mon, 25 Mar 2024 18:30:00 +0100|Mon Mar 25 18:30:00 +0000 2024|\
        Mon Mar 25 2024 18:30:00 GMT+0100 (Central European Time)|Reviewed on March 25, 2024|2024年3月25日|\
        45376|45376.77|45376,77|1711391400|1711391400.5|1711391400000|1711391400000000|1711391400000000000";
    for form in forms.split('|') {
        assert_eq!(list_days(&[form]), Ok(vec!["2024-03-25".into()]), "{form}");
    }
}

#[test]
fn the_whole_column_decides_the_order() {
    assert_eq!(list_days(&["03/04/2024", "13/04/2024"]).unwrap(), ["2024-04-03", "2024-04-13"]);
    assert_eq!(list_days(&["03/04/2024", "04/13/2024"]).unwrap(), ["2024-03-04", "2024-04-13"]);
    assert_eq!(list_days(&["04/04/2024", "2024-01-02"]).unwrap(), ["2024-01-02", "2024-04-04"]);
    let error = list_days(&["04/04/2024", "03/04/2024"]).unwrap_err();
    assert!(error.ends_with("2024-04-03 or 2024-03-04; set date_order=dmy or date_order=mdy"), "{error}");
    assert!(list_days(&["24-03-15"]).unwrap_err().ends_with("date_order=dmy or date_order=ymd"));
    let order = Some(DateOrder::MonthDayYear);
    assert_eq!(list_periods(&["03/04/2024"], None, order).unwrap(), ["2024-03-04"]);
    assert!(
        list_periods(&["13/04/2024"], None, order).unwrap_err().contains("not in the order that was set")
    );
    let error = list_days(&["13/04/2024", "04/13/2024"]).unwrap_err();
    assert!(
        error.contains("row 2") && error.contains("not in the order of the dates above it, dmy"),
        "{error}"
    );
}

#[test]
fn an_invalid_date_names_its_row() {
    for cell in [
        "yesterday",
        "3 days ago",
        "2024-02-30",
        "31/31/2024",
        "3 Mai 2024",
        "March 25",
        "4",
        "4.5",
        "inf",
        "18:30",
    ] {
        let error = list_days(&["2024-01-01", cell]).unwrap_err();
        assert!(error.contains("row 2") && error.contains(&format!("\"{cell}\" is not a date")), "{error}");
    }
}

#[test]
fn periods_are_in_date_order_and_omit_missing_dates() {
    let dates = ["Jan 5, 2025", "", "Dec 30, 2024", "NaT", "Sept 1, 2024"];
    let list_names = |period| list_periods(&dates, Some(period), None).unwrap();
    assert_eq!(list_names(Period::Week), ["2024-W35", "2025-W01"]);
    assert_eq!(list_names(Period::Month), ["2024-09", "2024-12", "2025-01"]);
    assert_eq!(list_names(Period::Quarter), ["2024-Q3", "2024-Q4", "2025-Q1"]);
    assert_eq!(list_names(Period::Year), ["2024", "2025"]);
}

#[test]
fn the_default_period_follows_range_and_precision() {
    let cases = [
        ("2024-01-09", "2024-01-09"),
        ("2024-03-01", "2024-W09"),
        ("2025-06-01", "2025-06"),
        ("2029-06-01", "2029-Q2"),
        ("2040-06-01", "2040"),
    ];
    for (last_date, expected) in cases {
        assert_eq!(list_periods(&["2024-01-01", last_date], None, None).unwrap()[1], expected);
    }
    for month in ["2024-03", "03/2024", "03.2024", "March 2024", "Mar-24", "202403"] {
        assert_eq!(list_periods(&[month], None, None).unwrap(), ["2024-03"], "{month}");
    }
    assert_eq!(list_periods(&["2024"], None, None).unwrap(), ["2024"]);
    assert!(list_days(&["2024-03"]).unwrap_err().ends_with("each date is a whole month, so it has no day"));
}
