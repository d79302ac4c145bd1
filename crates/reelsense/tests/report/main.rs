//! What the HTML pages show, and that users' text stays text.
#![cfg(feature = "report")]

use reelsense::evaluate::{Evaluation, Outcome, wilson_interval};
use reelsense::report::{self, Axis, LineChart, Page, ReportError, Series, Stroke};
use reelsense::summarize::{
    Aspect, Contradiction, Finding, Group, Period, Phrase, Quote, Scope, Side, Summary, TrendPoint,
};

const MARKUP: &str = "\"><script src=x>{{ 6 * 7 }}";

fn render_evaluation_page(labels: &[&str], rows: &[(&str, usize, Option<usize>, &[f32])]) -> String {
    let labels: Vec<_> = labels.iter().map(|&label| label.to_owned()).collect();
    let (texts, truth, outcomes): (Vec<_>, Vec<_>, Vec<_>) =
        rows.iter().map(|&(text, truth, label, scores)| (text, truth, Outcome { label, scores })).collect();
    report::render_predictions(
        MARKUP,
        &Evaluation::new(&labels, None, &truth, &outcomes),
        &texts,
        &truth,
        &outcomes,
    )
    .unwrap()
}

fn build_group(name: &str, positive_count: usize, count: usize) -> Group {
    Group {
        name: name.into(),
        count,
        declined: 0,
        share: (count > 0).then(|| positive_count as f64 / count as f64),
        interval: (count > 0).then(|| wilson_interval(positive_count, count)),
        phrases_for: vec![Phrase { text: MARKUP.into(), weight: 1.0, count: 2 }],
        ..Group::default()
    }
}

fn render_summary_page(groups: Vec<Group>) -> String {
    let summary = Summary {
        by: MARKUP.into(),
        label: MARKUP.into(),
        overall: Group { count: groups.iter().map(|group| group.count).sum(), ..Group::default() },
        group_count: groups.len(),
        groups,
        ..Summary::default()
    };
    report::render_summary(MARKUP, &summary).unwrap()
}

#[track_caller]
fn assert_escaped_and_self_contained(page: &str) {
    assert!(page.contains("&lt;script src=x&gt;{{ 6 * 7 }}"));
    for forbidden in ["<script", "\"&gt;", "://", "url(", "href", "NaN"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn an_evaluation_shows_metrics_charts_and_most_confident_mistakes_first() {
    let long_text = format!("start {} end", "é".repeat(5000));
    let page = render_evaluation_page(
        &["bad", MARKUP],
        &[
            ("correct prediction", 0, Some(0), &[0.9, 0.1]),
            (&long_text, 0, Some(1), &[0.4, 0.6]),
            (MARKUP, 1, Some(0), &[0.75, 0.25]),
            ("declined text", 1, None, &[]),
        ],
    );
    assert_escaped_and_self_contained(&page);
    assert!(page.contains("<dt>Accuracy</dt><dd>25.0%") && page.contains("<em>none</em>"));
    assert_eq!(page.matches("<svg").count(), 2);
    let (_, mistakes) = page.split_once("Most confident mistakes").unwrap();
    assert!(mistakes.find("75.0%").unwrap() < mistakes.find("60.0%").unwrap());
    assert!(mistakes.contains("start é") && mistakes.contains("é end") && mistakes.len() < 3000);
    assert!(!page.contains("correct prediction") && !page.contains("declined text"));
}

#[test]
fn empty_pages_are_escaped_and_self_contained() {
    assert_escaped_and_self_contained(&render_evaluation_page(&["a", "b"], &[]));
    assert_escaped_and_self_contained(&render_evaluation_page(
        &["a", "b", "c"],
        &[("text", 0, Some(0), &[1.0, 0.0, 0.0])],
    ));
    assert_escaped_and_self_contained(&render_summary_page(Vec::new()));
    assert_escaped_and_self_contained(&render_summary_page(vec![build_group("", 0, 0)]));
}

#[test]
fn rows_must_be_those_that_were_evaluated() {
    let evaluation = Evaluation::new(&["a".into(), "b".into()], None, &[], &[]);
    assert!(matches!(
        report::render_predictions("", &evaluation, &["text"], &[], &[]),
        Err(ReportError::RowCount(0))
    ));
}

#[test]
fn a_summary_lists_every_group_and_ranks_by_interval() {
    let mut groups: Vec<_> =
        (0..296).map(|index| build_group(&format!("film-{index}"), 1 + index % 8, 10)).collect();
    groups.extend([
        build_group("lucky", 1, 1),
        build_group("loved", 98, 100),
        build_group("hated", 1, 100),
        build_group(MARKUP, 1, 2),
    ]);
    let page = render_summary_page(groups);
    assert_escaped_and_self_contained(&page);
    let (extremes, all) = page.split_once("All groups").unwrap();
    let (highest, lowest) = extremes.split_once("Lowest").unwrap();
    assert!(highest.contains("loved") && !highest.contains("lucky") && lowest.contains("hated"));
    assert_eq!(all.matches("<details>").count(), 300);
    assert!(all.contains(r#"<rect width="98.0%" height="100%"/><line x1="93.0%" x2="99.4%""#));
}

#[test]
fn a_line_chart_plots_finite_points_on_its_axes() {
    let points = vec![[1.0, 0.0], [2.0, 0.25], [2.5, f64::NAN], [3.0, 1.0]];
    let series = vec![Series::new(MARKUP, Stroke::Dotted, points)];
    let chart = LineChart { title: MARKUP.into(), x: Axis::number(MARKUP), y: Axis::percent(MARKUP), series };
    let page = Page::new("").line_chart(&chart).render().unwrap();
    assert_escaped_and_self_contained(&page);
    assert!(page.contains(r#"points="0.0,220.0 145.0,165.0 290.0,0.0 ""#));
}

#[test]
fn a_summary_of_many_groups_is_bounded_and_counts_the_omitted() {
    let mut groups: Vec<_> = (0..20_000).map(|index| build_group(&format!("item-{index}"), 5, 10)).collect();
    groups.push(build_group("smallest", 0, 9));
    groups.push(build_group(&"x".repeat(1_000_000), 10, 20));
    let page = render_summary_page(groups);
    assert!(page.len() < 300_000, "{}", page.len());
    assert!(page.contains("Omitted: 19702 groups with 197019 texts"));
    assert!(page.split_once("Largest groups").unwrap().0.contains("smallest"));
}

#[test]
fn an_evaluation_of_many_classes_lists_confused_pairs() {
    let labels: Vec<String> = (0..1000).map(|class| format!("class-{class}")).collect();
    let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
    let scores = [0.001; 1000];
    let mut rows: Vec<_> =
        (0..1000).map(|class| ("text", class, Some((class + 1) % 1000), &scores[..])).collect();
    rows.extend([("text", 700, Some(3), &scores[..]); 2]);
    let page = render_evaluation_page(&labels, &rows);
    assert!(page.len() < 100_000, "{}", page.len());
    assert!(page.contains("Showing 50 of 1001 confused pairs") && page.contains("Omitted: 800 classes"));
    let (_, first_row) = page.split_once("<td").unwrap();
    assert!(first_row.lines().next().unwrap().contains("class-700"));
}

#[test]
fn a_full_summary_escapes_every_text_and_keeps_gaps_in_its_trend() {
    let text = || String::from(MARKUP);
    let aspect = Aspect {
        name: text(),
        mentions: 5,
        positive: 1,
        negative: 4,
        negative_words: vec![text()],
        quotes: vec![Quote { text: text(), row: 77, sentiment: "negative" }],
        ..Aspect::default()
    };
    let finding = Finding {
        scope: Scope::Group,
        name: text(),
        aspect: text(),
        sentiment: Side::Negative,
        count: 4,
        rate: 0.4,
        baseline_rate: 0.02,
        p_value: 1e-6,
    };
    let trend = vec![TrendPoint { period: "2021".into(), period_index: 2021, count: 10, share: Some(0.5) }];
    let group =
        Group { aspects: vec![aspect], distinctive: vec![finding], trend, ..build_group(MARKUP, 5, 10) };
    let contradiction = Contradiction {
        row: 9,
        group: None,
        rating: 1.0,
        prediction: text(),
        confidence: 0.99,
        text: text(),
    };
    let summary = Summary {
        by: text(),
        label: text(),
        overall: group.clone(),
        rating_scale: Some([1.0, 5.0]),
        contradictions: vec![contradiction],
        period: Some(Period::Year),
        undated: 0,
        periods: [2021, 2022, 2025].map(|year| Group { period_index: Some(year), ..group.clone() }).to_vec(),
        group_count: 2,
        groups: vec![group; 2],
    };
    let page = report::render_summary(MARKUP, &summary).unwrap();
    assert_escaped_and_self_contained(&page);
    assert!(page.contains("more complaints about") && page.contains("contradict their rating"));
    assert!(page.contains(r#"--width:100.0%"></i>4"#) && page.contains(r#"--width:25.0%"></i>1"#));
    assert_eq!(page.matches("row&nbsp;77").count(), 3);
    assert!(page.contains(r#"points="0.0,110.0 72.5,110.0 290.0,110.0 ""#));
}
