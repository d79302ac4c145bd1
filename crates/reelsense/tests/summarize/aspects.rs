use reelsense::summarize::Aspect;

use crate::support::{MockAnalyzer, build_table, group_by};

fn find_aspects(analyzer: &MockAnalyzer, texts: &[impl AsRef<str>]) -> Vec<Aspect> {
    analyzer.analyze(build_table(texts), &group_by(&[])).unwrap().build_summary().unwrap().overall.aspects
}

/// Each aspect's terms, for `terms` with their frequencies.
fn merge_terms(analyzer: &MockAnalyzer, terms: &[(&str, usize)]) -> Vec<String> {
    let texts: Vec<String> =
        terms.iter().flat_map(|&(term, count)| vec![format!("[+{term}]"); count]).collect();
    find_aspects(analyzer, &texts).iter().map(|aspect| aspect.terms.join("|")).collect()
}

#[test]
fn counts_are_of_reviews() {
    let texts = [
        "The [-room] was tiny. I repeat: the [-Rooms] are tiny.",
        "A [=room] with a fine [+bed]. A good [+room].",
        "A clean [+room], but a noisy [-room].",
        "We had a [=room].",
    ];
    let aspects = find_aspects(&MockAnalyzer::default(), &texts);
    let counts: Vec<_> = aspects
        .iter()
        .map(|aspect| (&*aspect.name, aspect.mentions, aspect.positive, aspect.negative, aspect.mixed))
        .collect();
    assert_eq!(counts, [("room", 4, 1, 1, 1), ("bed", 1, 1, 0, 0)]);

    assert_eq!((aspects[1].quotes[0].row, &*aspects[1].quotes[0].text), (2, "A [=room] with a fine [+bed]."));
}

#[test]
fn a_word_that_occurs_on_one_side_is_the_opinion_word() {
    let texts = ["The [-room] was really tiny.", "The [+room] was really something."].repeat(10);
    let aspects = find_aspects(&MockAnalyzer::default(), &texts);
    assert_eq!(aspects[0].negative_words, ["tiny"]);
}

#[test]
fn spellings_plurals_and_compounds_merge() {
    let terms = [
        ("room", 20),
        ("rooms", 5),
        ("hotel rooms", 2),
        ("wifi", 9),
        ("Wi-Fi", 4),
        ("wi  fi", 1),
        ("battery life", 8),
        ("cafés", 4),
        ("cafe", 3),
        ("amenities", 4),
        ("amenity", 2),
        ("life", 5),
        ("view from the room", 1),
    ];
    let expected = [
        "room|rooms|hotel rooms",
        "wifi|wi-fi|wi fi",
        "battery life",
        "cafés|cafe",
        "amenities|amenity",
        "life",
        "view from the room",
    ];
    assert_eq!(merge_terms(&MockAnalyzer::default(), &terms), expected);
}

#[test]
fn a_compound_of_two_aspects_stays_apart_unless_one_is_the_subject() {
    let mut terms = vec![("room", 40), ("service", 30), ("hotel", 25), ("staff", 20), ("room service", 8)];
    terms.extend([("customer service", 3), ("hotel room", 3), ("hotel staff", 2), ("hotel service", 1)]);
    let expected = [
        "room|hotel room",
        "service|customer service|hotel service",
        "hotel",
        "staff|hotel staff",
        "room service",
    ];
    assert_eq!(merge_terms(&MockAnalyzer::default(), &terms), expected);
}

#[test]
fn vectors_merge_only_mutual_nearest_neighbors() {
    let vectors = vec![
        ("movie", [1.0, 0.1, 0.0, 0.0]),
        ("film", [1.0, 0.0, 0.0, 0.0]),
        ("lunch", [0.0, 1.0, 0.3, 0.0]),
        ("dinner", [0.0, 1.0, 0.0, 0.0]),
        ("supper", [0.0, 1.0, -0.1, 0.0]),
        ("animation", [0.0, 0.0, 1.0, 0.0]),
        ("animals", [0.0, 0.0, 0.0, 1.0]),
    ];
    let terms = [
        ("movie", 9),
        ("film", 8),
        ("dinner", 7),
        ("lunch", 6),
        ("animation", 4),
        ("animaiton", 1),
        ("animals", 2),
    ];
    let expected = ["movie|film", "dinner", "lunch", "animation|animaiton", "animals"];
    assert_eq!(merge_terms(&MockAnalyzer { vectors, ..MockAnalyzer::default() }, &terms), expected);
}

#[test]
fn similar_words_that_reviews_list_together_stay_apart() {
    let vectors = vec![("tea", [1.0, 0.1, 0.0, 0.0]), ("coffee", [1.0, 0.0, 0.0, 0.0])];
    let analyzer = MockAnalyzer { vectors, ..MockAnalyzer::default() };
    assert_eq!(find_aspects(&analyzer, &["[+tea]", "[+coffee]"]).len(), 1);
    assert_eq!(find_aspects(&analyzer, &["[+tea], [+coffee]"]).len(), 2);
}

#[test]
fn quotes_are_short_verbatim_and_contain_their_term() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = ["é", "word", " ", "日本語", "3.5", " ", "🙂", "long-word"];
    let separators = [". ", "\n", "<br />", "! ", "", "", ""];
    for _ in 0..40 {
        let mut build_filler = || {
            let mut build_sentence = || {
                let words: String =
                    (0..random.usize(..70)).map(|_| pieces[random.usize(..pieces.len())]).collect();
                words + separators[random.usize(..separators.len())]
            };
            build_sentence() + &build_sentence()
        };
        let texts: Vec<String> =
            (0..50).map(|index| format!("{}[-part{index}x]{}", build_filler(), build_filler())).collect();
        let aspects = find_aspects(&MockAnalyzer::default(), &texts);
        assert_eq!(aspects.len(), 50);
        for Aspect { name, quotes, .. } in aspects {
            let quote = &quotes[0];
            assert!(quote.text.len() <= 200 && quote.text.contains(&name), "{quote:?}");
            assert!(texts[quote.row as usize - 1].contains(&quote.text), "{quote:?}");
        }
    }
}

#[test]
fn texts_are_read_back_from_the_temporary_file() {
    let padding = "word ".repeat(200_000);
    let texts: Vec<String> = (0..70).map(|index| format!("{padding}. A fine [+part{index}x].")).collect();
    let analysis = MockAnalyzer::default().analyze(build_table(&texts), &group_by(&[])).unwrap();
    for (review, text) in analysis.iter_reviews().zip(&texts) {
        let review = review.unwrap();
        let aspect = &review.aspects[0];
        assert!(review.text == *text && text[aspect.start..aspect.end] == *aspect.name);
    }
    let aspects = analysis.build_summary().unwrap().overall.aspects;
    assert!(aspects.iter().all(|aspect| aspect.quotes[0].text == format!("A fine [+{}].", aspect.name)));
}
