use super::*;

fn join_tokens(text: &str, cleaning: Cleaning) -> String {
    let mut encoding = Encoding::default();
    encoding.split_text(text, &TokenizerConfig { cleaning, ..TokenizerConfig::default() });
    encoding.tokens().map(|token| std::str::from_utf8(token).unwrap()).collect::<Vec<_>>().join(" ")
}

fn encode_ids(text: &str, tokenizer: &Tokenizer) -> Vec<u32> {
    tokenizer.encode_batch(&[text]).get(0).to_vec()
}

fn build_tokenizer(texts: &[&str], cleaning: Cleaning) -> Tokenizer {
    let config = TokenizerConfig { cleaning, ..TokenizerConfig::default() };
    let limits = VocabularyLimits { max_words: usize::MAX, min_count: 1 };
    Tokenizer::new(config, extend_vocabulary(&Vocabulary::default(), texts, &config, limits))
}

#[test]
fn golden_ids_for_each_cleaning() {
    let text = "It's a GREAT film,<br />a great 9/10! Isn’t it?";
    let full = build_tokenizer(&[text], Cleaning::Full);
    assert_eq!(full.vocabulary().lines(), "a\ngreat\n!\n,\n/\n10\n9\n?\nfilm\nisnt\nit\nits\n");
    assert_eq!(encode_ids(text, &full), [12, 1, 2, 9, 4, 1, 2, 7, 5, 6, 3, 10, 11, 8]);
    let words = build_tokenizer(&[text], Cleaning::Words);
    assert_eq!(words.vocabulary().lines(), "great\nit\n10\nfilm\nisn\n");
    assert_eq!(encode_ids(&format!("{text} Unheard"), &words), [2, 1, 4, 1, 3, 5, 2, 0]);
}

#[test]
fn spellings_of_one_text_give_the_same_tokens() {
    let same = [
        ("don't", ["don’t", "dont", "DON`T", "don&#39;t", "don&apos;t"]),
        ("café", ["cafe\u{301}", "CAFÉ", "caf&eacute;", "ｃａｆé", "\u{feff}ca\u{ad}fé"]),
        (
            "so good",
            [
                "so\u{a0}good",
                "so\r\ngood",
                "<p class=\"x\">so<br/>good</p>",
                "so&nbsp;good",
                "'so' good<!-- x -->",
            ],
        ),
        ("👍", ["👍🏽", " 👍 ", "👍\u{fe0f}", "&#128077;", "<b>👍</b>"]),
    ];
    for (plain, others) in same {
        for other in others {
            assert_eq!(join_tokens(other, Cleaning::Full), join_tokens(plain, Cleaning::Full), "{other}");
        }
    }
}

#[test]
fn prose_that_looks_like_markup_is_kept() {
    assert_eq!(join_tokens("I <3 it, 2 < 3 > 1", Cleaning::Full), "i < 3 it , 2 < 3 > 1");
    assert_eq!(
        join_tokens("<not a good film> R&D; Q&A", Cleaning::Full),
        "< not a good film > r & d ; q & a"
    );
}

#[test]
fn other_scripts_are_tokens() {
    assert_eq!(join_tokens("Отличный фильм。很好😍", Cleaning::Full), "отличныи\u{306} фильм 。 很 好 😍");
    assert_eq!(join_tokens("я не рад 😍", Cleaning::Words), "не рад");
}

#[test]
fn repeated_letters_collapse_to_the_most_frequent_word() {
    let known = build_tokenizer(&["good good god so so sooo love"], Cleaning::Full);
    assert_eq!(encode_ids("sooooo goooood looooveee", &known), encode_ids("so good love", &known));
    assert_eq!(known.vocabulary().id_count(), 5);
}

#[test]
fn long_words_that_share_a_prefix_differ() {
    let text = "twelveletter twelveletters twelvelettersmore twelvelettersless";
    assert_eq!(encode_ids(text, &build_tokenizer(&[text], Cleaning::Full)), [1, 2, 4, 3]);
}

#[test]
fn any_text_gives_ordered_spans_that_hold_their_tokens() {
    let pieces = [
        "a", "Word", " ", "  ", ".", "'", "’", "<", ">", "<br />", "&", "&amp;", "é", "…", "😍", "很",
        "\u{200d}", "İ", "9", "\n", "\0",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut encoding = Encoding::default();
    for _ in 0..3000 {
        let text: String = (0..rng.usize(..90)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        encoding.split_text(&text, &TokenizerConfig::default());
        assert!(encoding.spans().map(|span| span.start).is_sorted());
        for (span, token) in encoding.spans().zip(encoding.tokens()) {
            let token = std::str::from_utf8(token).unwrap();
            assert!(
                join_tokens(&text[span], Cleaning::Full).split(' ').any(|part| part == token),
                "{token:?} in {text:?}"
            );
        }
    }
}

#[test]
fn unknown_words_are_corrected_or_segmented_in_short_texts_only() {
    let corpus = "# a an embarrassing beautiful received very slow delivery";
    let vocabulary = build_tokenizer(&[corpus], Cleaning::Full).vocabulary().clone();
    let config = TokenizerConfig { max_corrected_tokens: Some(4), ..TokenizerConfig::default() };
    let tokenizer = Tokenizer::new(config, vocabulary);
    let cases = [
        ("embarasing", "embarrassing"),
        ("beautifull", "beautiful"),
        ("beutiful", "beautiful"),
        ("recieved", "received"),
        ("delivary", "delivery"),
        ("a #VerySlowDelivery qqq", "a # very slow delivery qqq"),
    ];
    for (text, expected) in cases {
        assert_eq!(encode_ids(text, &tokenizer), encode_ids(expected, &tokenizer), "{text}");
    }
    for text in ["slov", "anana", "celivery", "a a a a beutiful"] {
        assert_eq!(encode_ids(text, &tokenizer).last(), Some(&UNKNOWN_ID), "{text}");
    }
    let text = "é #VerySlow a";
    let mut encoding = Encoding::default();
    tokenizer.encode(text, &mut encoding);
    assert_eq!(encoding.spans().map(|span| &text[span]).collect::<Vec<_>>(), ["é", "#", "Very", "Slow", "a"]);
    assert_eq!(encoding.corrected_indices(), [2, 3]);
}

#[test]
fn unknown_words_are_split_into_subwords() {
    let vocabulary = Vocabulary::from_lines("a\nun\nunder\n##s\n##stand\n##ß\n".into());
    let config = TokenizerConfig { subwords: true, max_tokens: Some(8), ..TokenizerConfig::default() };
    let tokenizer = Tokenizer::new(config, vocabulary);
    let text = "a Understands qqq éß a uns";
    let mut encoding = Encoding::default();
    tokenizer.encode(text, &mut encoding);
    let tokens: Vec<&str> = encoding.spans().map(|span| &text[span]).collect();
    assert_eq!(tokens, ["a", "Under", "stand", "s", "qqq", "ß", "a", "un"]);
    assert_eq!(encoding.ids(), [1, 3, 5, 4, UNKNOWN_ID, 6, 1, 2]);
    assert_eq!(encode_ids(&"as".repeat(33), &tokenizer), [UNKNOWN_ID]);
}
