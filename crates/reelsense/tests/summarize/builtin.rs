use reelsense::Model;
use reelsense::summarize::{Scope, SummaryOptions};

use crate::support::{build_table, group_by, open_csv};

const EXAMPLE: &str = include_str!("../../../../examples/hotel-reviews.csv");

#[test]
fn the_example_shows_each_hotels_faults() {
    let options = SummaryOptions {
        date_column: Some("date".into()),
        rating_column: Some("rating".into()),
        ..group_by(&["hotel"])
    };
    let summary =
        Model::builtin().analyze(open_csv(EXAMPLE, &options), &options).unwrap().build_summary().unwrap();
    assert!(summary.overall.aspects.len() >= 20 && summary.overall.sentiments.len() == 4);
    let lines: Vec<&str> = EXAMPLE.lines().collect();
    for aspect in &summary.overall.aspects {
        assert!(!aspect.quotes.is_empty(), "{}", aspect.name);
        assert!(aspect.quotes.iter().all(|quote| lines[quote.row as usize - 1].contains(&quote.text)));
    }
    let has_finding = |scope, name: &str, description: &str| {
        let mut findings = summary.overall.distinctive.iter();
        findings.any(|finding| {
            finding.scope == scope && finding.name == name && finding.describe() == description
        })
    };
    assert!(has_finding(Scope::Group, "Harbor Lantern Inn", "more complaints about room"));
    assert!(has_finding(Scope::Group, "Juniper Court", "more praise for breakfast"));
    assert!(has_finding(Scope::Period, "2025-10", "more complaints about wifi"));
    assert!(summary.contradictions.iter().any(|review| review.text.starts_with("Terrible food")));
}

#[test]
fn opinion_words_belong_to_their_aspect_and_keep_their_negation() {
    let texts = ["The food was delicious, but the waiter was rude.", "The bed was not comfortable."];
    let summary =
        Model::builtin().analyze(build_table(&texts), &group_by(&[])).unwrap().build_summary().unwrap();
    let words: Vec<_> = (summary.overall.aspects.iter())
        .map(|aspect| {
            format!(
                "{}: +{} -{}",
                aspect.name,
                aspect.positive_words.concat(),
                aspect.negative_words.concat()
            )
        })
        .collect();
    assert_eq!(words, ["bed: + -not comfortable", "food: +delicious -", "waiter: + -rude"]);
}
