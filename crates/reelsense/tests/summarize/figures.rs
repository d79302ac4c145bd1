use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use reelsense::Error;
use reelsense::evaluate::wilson_interval;
use reelsense::summarize::{Analysis, MemoryTable, Share, SummaryOptions};

use crate::support::{MockAnalyzer, analyze_csv, build_table, group_by};

fn list_counts(shares: &[Share]) -> Vec<(&str, usize)> {
    shares.iter().map(|share| (share.label.as_str(), share.count)).collect()
}

#[test]
fn texts_without_an_opinion_count_in_sentiments_but_not_in_share() {
    let content = "text\npositive one\npositive two\nnegative three\nIt opens at nine\n";
    let summary = analyze_csv(content, &group_by(&[])).unwrap().build_summary().unwrap();
    let overall = &summary.overall;
    assert_eq!((overall.count, overall.declined, overall.share), (4, 1, Some(2.0 / 3.0)));
    assert_eq!(overall.interval, Some(wilson_interval(2, 3)));
    assert_eq!(
        list_counts(&overall.sentiments),
        [("negative", 1), ("neutral", 1), ("positive", 2), ("mixed", 0)]
    );
    assert_eq!(overall.sentiments[2].interval, Some(wilson_interval(2, 4)));
    assert_eq!(overall.predicted_stars, Some(11.0 / 3.0));
    assert_eq!((overall.phrases_for[0].count, overall.phrases_against[0].weight), (2, -0.5));
    assert!(summary.groups.is_empty() && summary.periods.is_empty());
}

#[test]
fn several_columns_group_by_their_combination() {
    let content =
        "City,Floor,text\nNice,1,positive a\nLyon,2,negative b\nLyon ,2,positive c\nLyon,1,positive d\n";
    let summary =
        analyze_csv(content, &group_by(&["city", "floor", "City"])).unwrap().build_summary().unwrap();
    let groups: Vec<_> = summary.groups.iter().map(|group| (group.name.as_str(), group.count)).collect();
    assert_eq!(summary.by, "City / Floor");
    assert_eq!(groups, [("Lyon / 2", 2), ("Lyon / 1", 1), ("Nice / 1", 1)]);
    assert_eq!(summary.groups[0].values, ["Lyon", "2"]);
}

#[test]
fn every_class_of_a_custom_model_has_a_share() {
    let classes = ["billing", "bug", "feature"].map(String::from).to_vec();
    let analyzer = MockAnalyzer { classes, ..MockAnalyzer::default() };
    let analysis =
        analyzer.analyze(build_table(&["bug", "bug", "billing", "feature"]), &group_by(&[])).unwrap();
    let summary = analysis.build_summary().unwrap();
    let shares: Vec<_> = summary.overall.classes.iter().map(|class| class.share.unwrap()).collect();
    assert_eq!((summary.label.as_str(), shares), ("feature", vec![0.25, 0.5, 0.25]));
}

#[test]
fn ratings_give_a_mean_and_confident_contradictions() {
    let mut options = SummaryOptions { rating_column: Some("stars".into()), ..group_by(&[]) };
    let content = "stars,text\n10,positive a\n2,positive b\n9,negative c\n1,positive perhaps\n\
        5,negative e\n,negative f\n";
    let summary = analyze_csv(content, &options).unwrap().build_summary().unwrap();
    assert_eq!((summary.rating_scale, summary.overall.mean_rating), (Some([1.0, 10.0]), Some(5.4)));
    assert_eq!((summary.overall.rated, summary.overall.contradicting), (5, 2));
    let reviews: Vec<_> =
        summary.contradictions.iter().map(|review| (review.row, review.text.as_str())).collect();
    assert_eq!(reviews, [(3, "positive b"), (4, "negative c")]);

    let get_error =
        |content, options: &SummaryOptions| analyze_csv(content, options).err().unwrap().to_string();
    assert_eq!(
        get_error("stars,text\n4,a b\nmany,c d\n", &options),
        r#"a.csv, row 3: column "stars": "many" is not a rating"#
    );
    let content = "stars,text\n3,a b\n18,c d\n";
    assert!(get_error(content, &options).ends_with("set rating_scale"));
    options.rating_scale = "0-20".parse().ok();
    assert_eq!(
        analyze_csv(content, &options).unwrap().build_summary().unwrap().rating_scale,
        Some([0.0, 20.0])
    );
}

#[test]
fn an_empty_table_has_no_share() {
    let options = SummaryOptions {
        date_column: Some("date".into()),
        rating_column: Some("stars".into()),
        ..group_by(&["city"])
    };
    let summary = analyze_csv("city,date,stars,text\n", &options).unwrap().build_summary().unwrap();
    assert_eq!((summary.overall.count, summary.overall.share, summary.group_count), (0, None, 0));
}

#[test]
fn memory_columns_must_exist_and_have_one_cell_for_each_text() {
    let table = MemoryTable { texts: vec!["a", "b"], columns: vec![("city", vec!["Lyon"])] };
    let get_error =
        |name| MockAnalyzer::default().analyze(table.clone(), &group_by(&[name])).err().unwrap().to_string();
    assert!(get_error("city").ends_with("has 1 cells, expected 2"));
    assert!(get_error("town").ends_with(r#"there is no column "town"; the columns are "city""#));
}

#[test]
fn the_hook_stops_the_job() {
    let texts = vec!["positive"; 50_000];
    let max_count = AtomicU64::new(0);
    let stop_early = |text_count| {
        max_count.fetch_max(text_count, Ordering::Relaxed);
        if text_count < 100 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let result =
        Analysis::compute(build_table(&texts), &group_by(&[]), &MockAnalyzer::default(), &stop_early);
    assert!(matches!(result, Err(Error::Stopped)));
    assert!((100..10_000).contains(&max_count.into_inner()));
}

#[test]
fn results_do_not_depend_on_threads_and_stream_as_they_are_built() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut content = String::from("shop,date,text\n");
    for _ in 0..20_000 {
        let class = ["negative", "positive", "unclear"][random.usize(..3)];
        let shop = random.usize(..600);
        let month = random.usize(1..=12);
        let term = random.usize(..40);
        content += &format!(
            "s{shop},2024-{month:02}-01,{class} [{}part {term}x] tiny\n",
            ['+', '-'][random.usize(..2)]
        );
    }
    let options = SummaryOptions { date_column: Some("date".into()), ..group_by(&["shop"]) };
    let create_pool =
        |thread_count| rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
    let summary =
        create_pool(1).install(|| analyze_csv(&content, &options).unwrap().build_summary().unwrap());
    let streamed =
        create_pool(4).install(|| serde_json::to_string(&analyze_csv(&content, &options).unwrap()).unwrap());
    assert_eq!((summary.overall.count, summary.groups.len()), (20_000, 600));
    assert!(serde_json::to_string(&summary).unwrap() == streamed);
}

#[test]
fn a_bounded_summary_keeps_the_largest_and_the_extreme_groups() {
    let mut content = String::from("shop,text\n");
    for shop in 0..100 {
        content += &format!("s{shop},positive a\ns{shop},negative b\n").repeat(5);
    }
    content += &"worst,negative c\n".repeat(9);
    let summary = analyze_csv(&content, &group_by(&["shop"])).unwrap().build_bounded_summary(30).unwrap();
    assert_eq!((summary.group_count, summary.groups.len()), (101, 31));
    assert_eq!(summary.groups[30].name, "worst");
}
