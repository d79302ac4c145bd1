//! What the built-in model's page promises. Where a kind of sentence is tested, nine in ten must be right.

use reelsense::Model;

use crate::support::predict_label;

fn assert_min_accuracy(expected: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
    let model = Model::builtin();
    let texts: Vec<String> = texts.into_iter().map(|text| text.as_ref().into()).collect();
    let wrong: Vec<_> = texts.iter().filter(|text| predict_label(&model, text) != expected).collect();
    assert!(
        !texts.is_empty() && wrong.len() * 10 <= texts.len(),
        "of {}, not {expected}: {wrong:#?}",
        texts.len()
    );
}

fn fill_templates<'a>(frames: &'a [&str], fillers: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    frames.iter().flat_map(move |frame| fillers.iter().map(move |filler| frame.replace("{}", filler)))
}

const POSITIVE_WORDS: [&str; 8] =
    ["good", "charming", "believable", "thrilling", "witty", "moving", "inspiring", "stylish"];
const NEGATIVE_WORDS: [&str; 8] =
    ["bad", "clumsy", "tiresome", "lifeless", "stupid", "shallow", "painful", "lame"];
const FACTS: [&str; 10] = [
    "The film opened in Dublin in 1994.",
    "It is two hours long.",
    "The main character owns a bakery.",
    "Tickets go on sale next week.",
    "The second half takes place on a train.",
    "He directed three films in the 1980s.",
    "The remake was shot in Spain.",
    "The kettle holds one litre.",
    "We arrived at nine and checked in.",
    "The book has twelve chapters.",
];

#[test]
fn the_models_are_within_their_size_limits() {
    assert!(Model::builtin().to_bytes().len() <= 10_000_000);
    assert!(Model::builtin().get_aspect_tagger().to_bytes().len() <= 6_000_000);
}

#[test]
fn negation_reverses_the_polarity() {
    let plain = ["The finale is {}.", "I found the dialogue {}", "Her performance was {}."];
    assert_min_accuracy("positive", fill_templates(&plain, &POSITIVE_WORDS));
    assert_min_accuracy("negative", fill_templates(&plain, &NEGATIVE_WORDS));
    let negated = ["The finale is not {}.", "The dialogue wasn’t {} at all", "Her performance isnt {}."];
    assert_min_accuracy("negative", fill_templates(&negated, &POSITIVE_WORDS));
    assert_min_accuracy(
        "positive",
        fill_templates(
            &["Not {} at all", "The finale is never {}.", "The dialogue wasn't {} at all."],
            &NEGATIVE_WORDS,
        ),
    );
}

#[test]
fn an_explanation_ranks_the_opinion_word_first() {
    let model = Model::builtin();
    let words = [POSITIVE_WORDS, NEGATIVE_WORDS].concat();
    let frames = ["A {} film", "The finale is {}.", "Such a {} story", "I found the dialogue {}"];
    let missed = |text: &String| {
        let top =
            model.explain(text).words.into_iter().max_by(|a, b| a.contribution.total_cmp(&b.contribution));
        !words.contains(&top.unwrap().text.as_str())
    };
    let wrong: Vec<_> = fill_templates(&frames, &words).filter(missed).collect();
    assert!(wrong.len() * 10 <= frames.len() * words.len(), "{wrong:#?}");
}

#[test]
fn the_clause_after_but_determines_the_polarity() {
    assert_min_accuracy(
        "positive",
        fill_templates(
            &["The opening is slow, but the rest is {}.", "It has a weak plot but the cast is so {}."],
            &POSITIVE_WORDS,
        ),
    );
    assert_min_accuracy(
        "negative",
        fill_templates(
            &["The opening is nice, but the rest is {}.", "It has a fine cast but the plot is so {}."],
            &NEGATIVE_WORDS,
        ),
    );
}

#[test]
fn scores_emoji_and_stretched_letters_are_read() {
    let frames = ["{}", "Saw it last night. {}", "The new one: {}"];
    assert_min_accuracy(
        "positive",
        fill_templates(&frames, &["9/10", "10/10", "8.5/10", "5/5", "4 out of 5", "95/100", "five stars"]),
    );
    assert_min_accuracy(
        "negative",
        fill_templates(&frames, &["2/10", "0/10", "3.5/10", "1/5", "3 out of 10", "15/100", "one star"]),
    );
    assert_min_accuracy("positive", fill_templates(&frames, &["😍", "👍🏾", "❤️❤️", "🤩👏", "😊", ":)"]));
    assert_min_accuracy("negative", fill_templates(&frames, &["🤮", "👎🏻", "😡😡", "💩", "😴", ":("]));
    assert_min_accuracy(
        "positive",
        fill_templates(&frames, &["sooo goooood", "I looooved it", "amaaaazing", "greeeeat", "AWESOOOOME"]),
    );
    assert_min_accuracy(
        "negative",
        fill_templates(&frames, &["sooo baaaad", "I haaaated it", "booooring", "awfuuuul", "TERRIBLEEEE"]),
    );
}

#[test]
fn reviews_of_other_things_are_read() {
    let positive_texts = "Sturdy, quiet and easy to assemble.|The noodles were fresh and the owner was lovely.|Fits well and looks smart.|\
        Best headphones I have owned.|A spotless room with a great view.|Fast shipping, works as described.|\
        My kids adore this puzzle.|The update fixed everything, thank you!|Excellent value and very comfortable.|I would stay here again.";
    let negative_texts = "The zip broke after two days.|Cold chips and a rude manager.|It crashes every time I open it.|\
        Cheap plastic that cracked at once.|The shower was filthy.|Arrived late and the wrong size.|\
        Stopped charging within a month.|Total waste of money.|Support never replied to me.|The soup had no flavour.";
    assert_min_accuracy("positive", positive_texts.split('|'));
    assert_min_accuracy("negative", negative_texts.split('|'));
}

#[test]
fn a_plain_fact_has_no_opinion() {
    assert_min_accuracy("no opinion", FACTS);
}

#[test]
fn the_sentiment_head_separates_neutral_from_mixed() {
    let model = Model::builtin().with_heads(&["sentiment"]).unwrap();
    assert_eq!(predict_label(&model, "We arrived at nine and checked in."), "neutral");
    assert_eq!(predict_label(&model, "The food was delicious, but the service was terrible."), "mixed");
}

#[test]
fn the_stars_head_spans_its_scale() {
    let model = Model::builtin().with_heads(&["stars"]).unwrap();
    assert_eq!(predict_label(&model, "Terrible. The worst hotel I have ever stayed in."), "1");
    assert_eq!(predict_label(&model, "Absolutely perfect. The best hotel I have ever stayed in!"), "5");
}

#[test]
fn each_aspect_has_its_own_polarity() {
    let tagger = Model::builtin().get_aspect_tagger();
    let text = "The food was delicious, but the service was terrible.";
    let spans = tagger.predict(&[text]).remove(0).spans.unwrap();
    let aspects: Vec<_> = spans
        .iter()
        .map(|span| (&text[span.start..span.end], tagger.labels()[span.label].as_str()))
        .collect();
    assert_eq!(aspects, [("food", "positive"), ("service", "negative")]);
}

#[test]
fn a_text_in_another_language_has_no_aspects() {
    let texts = ["Das Hotel war sauber, aber der Service war leider sehr unfreundlich.", "Sushi yum"];
    let predictions = Model::builtin().get_aspect_tagger().predict(&texts);
    assert_eq!((predictions[0].reason, &predictions[0].spans), (Some("not English"), &None));
    assert!(predictions[1].spans.is_some());
}

#[test]
fn an_opinion_after_1800_neutral_words_determines_the_polarity() {
    let preamble = (FACTS.join(" ") + " ").repeat(30);
    assert!(preamble.split_whitespace().count() > 1800);
    let frames = [preamble.clone() + "In the end I thought it was really {}.", preamble + "A truly {} film."];
    let frames = frames.each_ref().map(String::as_str);
    assert_min_accuracy(
        "positive",
        fill_templates(&frames, &["wonderful", "excellent", "great", "brilliant", "enjoyable"]),
    );
    assert_min_accuracy(
        "negative",
        fill_templates(&frames, &["terrible", "awful", "boring", "dreadful", "bad"]),
    );
}

#[test]
fn it_declines_other_languages_and_gibberish_but_not_names() {
    let model = Model::builtin();
    let foreign = "Ce film est vraiment magnifique, je le recommande à tout le monde.|Der Film war langweilig und viel zu lang.|\
        La película es muy buena y los actores también.|Un film noioso, non lo consiglio a nessuno.|O filme é muito ruim.|\
        Отличный фильм, всем советую|这部电影太好看了|とても面白い映画でした|فيلم رائع جدا|De film was erg saai en veel te lang.|\
        Ten film był naprawdę okropny.|Bu film çok güzeldi.|Très bon film|Muy mala película|Sehr guter Film|\
        asdkjh qwelkj zxcmnb|xkcdq|jjfk dkdls a ldkfj wpeori|lorem ipsum dolor sit amet consectetur|???|...|<p></p>";
    let scored: Vec<_> =
        foreign.split('|').filter(|text| !model.predict(&[text])[0].scores.is_empty()).collect();
    assert!(scored.is_empty(), "{scored:?}");
    let english = "Loved Oppenheimer|Chalamet and Zendaya are superb|Meh.|Great!|Bong Joon-ho's Parasite is a masterpiece|\
        Utter drivel|Mesmerising cinematography, haunting score|Amazng movie, realy good|La La Land is overrated|\
        Villeneuve delivers again|Flimsy, overpriced junk|ok|Pretentious, turgid, interminable|Les Misérables was wonderful|10/10";
    let declined: Vec<_> =
        english.split('|').filter(|text| model.predict(&[text])[0].scores.is_empty()).collect();
    assert!(declined.is_empty(), "{declined:?}");
}
