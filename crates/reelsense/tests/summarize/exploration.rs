//! Filters, sorting and column detection.

use reelsense::data::DataError;
use reelsense::summarize::{
    Analysis, ColumnRole, DetectedColumns, GroupKey, GroupQuery, ReviewFilter, ReviewKey, SummaryOptions,
    detect_columns,
};
use serde_json::{Value, json};

use crate::support::{analyze_csv, group_by, open_csv};

const CONTENT: &str = "city,day,stars,review
Lyon,2024-01-05,5,positive : a fine [+room]. L’Été
nice,2024-02-05,1,negative : a tiny [-room] and a good [+bed]
Lyon,2024-02-06,5,negative : a hard [-bed]
,,3,we had a [=room]
Lyon,2024-03-01,4,positive : good [+rooms] but a noisy [-room]
";

fn create_options() -> SummaryOptions {
    SummaryOptions {
        date_column: Some("day".into()),
        period: "month".parse().ok(),
        rating_column: Some("stars".into()),
        ..group_by(&["city"])
    }
}

fn filter_reviews(analysis: &Analysis, filter: Value) -> Analysis {
    analysis.filter_reviews(&serde_json::from_value::<ReviewFilter>(filter).unwrap()).unwrap()
}

#[test]
fn each_condition_selects_its_rows() {
    let analysis = analyze_csv(CONTENT, &create_options()).unwrap();
    for (filter, expected_rows) in [
        (json!({}), &[2, 3, 4, 5, 6][..]),
        (json!({ "sentiment": "negative" }), &[3, 4]),
        (json!({ "class": "positive" }), &[2, 6]),
        (json!({ "declined": true }), &[5]),
        (json!({ "group": "" }), &[5]),
        (json!({ "group": "Paris" }), &[]),
        (json!({ "group": "Lyon", "period": "2024-02" }), &[4]),
        (json!({ "aspect": "room" }), &[2, 3, 5, 6]),
        (json!({ "aspect": "room", "aspect_sentiment": "negative" }), &[3]),
        (json!({ "aspect": "room", "aspect_sentiment": "mixed" }), &[6]),
        (json!({ "aspect": "pool" }), &[]),
        (json!({ "stars": 1 }), &[3, 4]),
        (json!({ "rating": 5 }), &[2, 4]),
        (json!({ "contradicting": true }), &[4]),
        (json!({ "search": "GOOD a" }), &[3, 6]),
        (json!({ "search": "\"a good\"" }), &[3]),
        (json!({ "search": "l'été" }), &[2]),
    ] {
        let selection = filter_reviews(&analysis, filter.clone());
        let rows: Vec<u64> = selection.iter_reviews().map(|review| review.unwrap().row).collect();
        assert_eq!(rows, expected_rows, "{filter}");
        assert_eq!(selection.build_overview().unwrap().summary.overall.count, rows.len());
    }
}

#[test]
fn a_selection_has_the_summary_of_a_file_of_its_rows() {
    let analysis = analyze_csv(CONTENT, &create_options()).unwrap();
    let selection = filter_reviews(&analysis, json!({ "search": ":" }));
    let narrower = filter_reviews(&selection, json!({ "search": "-" }));
    let lines: Vec<&str> = CONTENT.lines().filter(|line| !line.contains("we had")).collect();
    let expected = analyze_csv(&lines.join("\n"), &create_options()).unwrap();
    // Only the row numbers differ.
    let serialize =
        |analysis: &Analysis| serde_json::to_string(analysis).unwrap().replace("\"row\":6", "\"row\":5");
    assert_eq!(serialize(&selection), serialize(&expected));
    assert_eq!(narrower.get_review_count(), 3);

    let overview = selection.build_overview().unwrap();
    assert_eq!(overview.star_counts, [2, 0, 0, 0, 2]);
    assert_eq!(overview.rating_counts, [1, 0, 0, 1, 2]);
}

#[test]
fn other_options_reuse_the_scores() {
    let options = create_options();
    let ungrouped = analyze_csv(CONTENT, &group_by(&[])).unwrap();
    let regrouped = ungrouped.with_options(open_csv(CONTENT, &options), &options).unwrap();
    assert_eq!(
        regrouped.build_summary().unwrap(),
        analyze_csv(CONTENT, &options).unwrap().build_summary().unwrap()
    );
    let error = ungrouped.with_options(open_csv("review\ngood\n", &options), &group_by(&[])).err().unwrap();
    assert!(error.to_string().contains("expected the 5"), "{error}");
}

#[test]
fn missing_values_sort_last_and_ties_keep_their_order() {
    let analysis = analyze_csv(CONTENT, &create_options()).unwrap();
    assert_eq!(analysis.sort_reviews(ReviewKey::Date, true), [4, 2, 1, 0, 3]);
    assert_eq!(analysis.sort_reviews(ReviewKey::Stars, false), [1, 2, 0, 4, 3]);
    assert_eq!(analysis.sort_reviews(ReviewKey::Group, true), [1, 0, 2, 4, 3]);

    let list_names = |query: GroupQuery| -> Vec<String> {
        analysis
            .sort_groups(&query)
            .into_iter()
            .map(|index| analysis.build_group(index).unwrap().name)
            .collect()
    };
    assert_eq!(
        list_names(GroupQuery { key: GroupKey::Share, ..GroupQuery::default() }),
        ["nice", "Lyon", ""]
    );
    assert_eq!(list_names(GroupQuery { key: GroupKey::Name, ..GroupQuery::default() }), ["", "Lyon", "nice"]);
    assert_eq!(list_names(GroupQuery { search: "LY", ..GroupQuery::default() }), ["Lyon"]);
    assert_eq!(list_names(GroupQuery { min_count: 2, ..GroupQuery::default() }), ["Lyon"]);
}

fn detect_all(header: &str, format_row: impl Fn(usize) -> String) -> DetectedColumns {
    let rows: String = (0..3000).map(|index| format!("{},It was good\n", format_row(index))).collect();
    let reader = open_csv(&format!("{header},review\n{rows}"), &group_by(&[]));
    let roles = [ColumnRole::Group, ColumnRole::Date, ColumnRole::Rating];
    detect_columns(reader, SummaryOptions::default(), &roles, |_| Ok::<_, DataError>(())).unwrap()
}

#[test]
fn columns_are_detected_by_name_and_content() {
    // The file is sorted by its groups, so its first batch has only one.
    let detected = detect_all("id,userName,helpful_score,verified,site,overallRating,when", |index| {
        format!(
            "{},u{},3,{},s{},{},2024-03-01",
            45_000 + index,
            index % 9,
            index % 2 == 0,
            index / 2000,
            index % 5 + 1
        )
    });
    assert_eq!(detected.options.by, ["site"]);
    assert_eq!(detected.options.date_column.as_deref(), Some("when"));
    assert_eq!(detected.options.rating_column.as_deref(), Some("overallRating"));
    assert!(detected.errors.is_empty());

    let options = detect_all("id,age", |index| format!("{},{}", 45_000 + index, index % 5 + 1)).options;
    assert!(options.by.is_empty() && options.date_column.is_none() && options.rating_column.is_none());
}

#[test]
fn a_late_invalid_cell_disables_only_its_column() {
    let detected =
        detect_all("date,rating", |index| format!("{},5", if index == 2900 { "soon" } else { "2024-03-01" }));
    let [(ColumnRole::Date, error)] = &detected.errors[..] else { panic!("{:?}", detected.errors) };
    assert!(error.to_string().contains("row 2902"), "{error}");
    let options = detected.to_valid_options();
    assert!(options.date_column.is_none() && options.rating_column.is_some());
}
