use reelsense::summarize::{MemoryTable, SummaryOptions};

use crate::support::{MockAnalyzer, group_by};

const REVIEW_COUNT: usize = 2400;

struct Reviews {
    texts: Vec<String>,
    hotels: Vec<String>,
    dates: Vec<String>,
}

/// Twelve hotels and months, and 20 aspects with the same rates everywhere, except for three planted differences.
fn generate_reviews(random: &mut fastrand::Rng) -> Reviews {
    let mut reviews = Reviews { texts: Vec::new(), hotels: Vec::new(), dates: Vec::new() };
    for _ in 0..REVIEW_COUNT {
        let hotel = random.usize(..12);
        let month = random.usize(1..=12);
        let mut text = String::new();
        for aspect in 0..20 {
            let blame_rate = match aspect {
                3 if hotel == 5 => 0.3,
                7 if month == 12 => 0.25,
                0 if month == 12 => 0.01,
                _ => 0.2 / (1.0 + f64::from(aspect)),
            };
            match random.f64() {
                value if value < blame_rate => text += &format!("[-part{aspect}x] "),
                value if value > 0.93 => text += &format!("[+part{aspect}x] "),
                _ => {}
            }
        }
        reviews.texts.push(text);
        reviews.hotels.push(format!("hotel {hotel}"));
        reviews.dates.push(format!("2024-{month:02}-15"));
    }
    reviews
}

fn list_findings(reviews: &Reviews) -> Vec<String> {
    let [texts, hotels, dates] = [&reviews.texts, &reviews.hotels, &reviews.dates]
        .map(|cells| cells.iter().map(String::as_str).collect());
    let table = MemoryTable { texts, columns: vec![("hotel", hotels), ("date", dates)] };
    let options = SummaryOptions { date_column: Some("date".into()), ..group_by(&["hotel"]) };
    let analysis = MockAnalyzer::default().analyze(table, &options).unwrap();
    analysis.iter_findings().map(|finding| format!("{}: {}", finding.name, finding.describe())).collect()
}

#[test]
fn planted_differences_are_found() {
    let planted = [
        "hotel 5: more complaints about part3x",
        "2024-12: more complaints about part7x",
        "2024-12: fewer complaints about part0x",
    ];
    let mut false_count = 0;
    for seed in 0..10 {
        let findings = list_findings(&generate_reviews(&mut fastrand::Rng::with_seed(seed)));
        assert!(planted.iter().all(|&expected| findings.contains(&expected.into())), "{findings:?}");
        false_count += findings.len() - planted.len();
    }
    assert!(false_count <= 3, "{false_count} false findings beside 30 true ones");
}

#[test]
fn shuffled_groups_and_dates_give_almost_nothing() {
    let mut random = fastrand::Rng::with_seed(20);
    let mut reviews = generate_reviews(&mut random);
    let mut false_count = 0;
    for _ in 0..40 {
        random.shuffle(&mut reviews.hotels);
        random.shuffle(&mut reviews.dates);
        false_count += list_findings(&reviews).len();
    }
    // Each of the 80 families of about 450 tests may have a finding with a probability of 5%.
    assert!(false_count <= 4, "{false_count}");
}
