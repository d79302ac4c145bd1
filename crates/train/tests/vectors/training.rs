use std::sync::Mutex;

use reelsense_train::vectors::{self, Corpus, Method, Settings, Vectors, VectorsError};

const METHODS: [Method; 2] = [Method::Glove, Method::SkipGram];
const TOPIC_COUNT: u32 = 301;

fn create_corpus(words: u32, tokens: &[u32], ends: &[usize]) -> Corpus {
    Corpus {
        words: (0..words).map(|id| id.to_string()).collect(),
        tokens: tokens.to_vec(),
        ends: ends.to_vec(),
    }
}

/// Each text draws on the ten words of one topic: the ids that are equal modulo [`TOPIC_COUNT`].
fn create_topical_corpus() -> Corpus {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut corpus = create_corpus(10 * TOPIC_COUNT, &[], &[]);
    for topic in (0..TOPIC_COUNT).cycle().take(20 * TOPIC_COUNT as usize) {
        corpus.tokens.extend((0..12).map(|_| rng.u32(..10) * TOPIC_COUNT + topic));
        corpus.ends.push(corpus.tokens.len());
    }
    corpus
}

fn train_with_threads(threads: usize, corpus: &Corpus, settings: &Settings) -> Vectors {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| vectors::train(corpus, settings, &|_| ())).unwrap()
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

#[test]
fn nearest_neighbor_shares_the_topic() {
    let corpus = create_topical_corpus();
    for method in METHODS {
        let vectors = train_with_threads(3, &corpus, &Settings::new(method, 20));
        let topic = |word: &str| word.parse::<u32>().unwrap() % TOPIC_COUNT;
        for (word, vector) in vectors.iter().step_by(97) {
            let others = vectors.iter().filter(|&(other, _)| other != word);
            let nearest = others.max_by(|a, b| cosine(a.1, vector).total_cmp(&cosine(b.1, vector))).unwrap();
            assert_eq!(topic(nearest.0), topic(word), "{method:?}");
        }
    }
}

#[test]
fn seed_and_thread_count_determine_the_result() {
    let corpus = create_topical_corpus();
    for method in METHODS {
        let settings = Settings { epochs: 1, ..Settings::new(method, 8) };
        let first = train_with_threads(3, &corpus, &settings);
        assert!(first == train_with_threads(3, &corpus, &settings));
        assert!(first != train_with_threads(3, &corpus, &Settings { seed: 1, ..settings }));
    }
}

#[test]
fn tiny_corpora_work_and_unknown_ids_are_skipped() {
    for settings in METHODS.map(|method| Settings::new(method, 3)) {
        let plain = train_with_threads(4, &create_corpus(3, &[0, 1, 0], &[3]), &settings);
        assert_eq!((plain.len(), plain.dim()), (3, 3));
        assert_eq!(
            train_with_threads(4, &create_corpus(3, &[0, 3, 1, u32::MAX, 0, 7], &[0, 5, 6]), &settings),
            plain
        );
        assert_eq!(train_with_threads(4, &create_corpus(1, &[0; 50_000], &[50_000]), &settings).len(), 1);
    }
}

#[test]
fn skip_gram_does_not_diverge_on_a_small_vocabulary() {
    let mut rng = fastrand::Rng::with_seed(1);
    for words in [1, 2, 5, 20, 60] {
        let tokens: Vec<u32> = (0..40_000).map(|_| rng.u32(..words)).collect();
        let vectors = train_with_threads(
            1,
            &create_corpus(words, &tokens, &[tokens.len()]),
            &Settings::new(Method::SkipGram, 16),
        );
        assert!(
            vectors.iter().flat_map(|(_, vector)| vector).all(|value| value.abs() < 5.0),
            "{words} words"
        );
    }
}

#[test]
fn progress_is_monotonic_and_ends_at_one() {
    for method in METHODS {
        let fractions = Mutex::new(Vec::new());
        let report = |done| fractions.lock().unwrap().push(done);
        vectors::train(&create_corpus(2, &[0, 1], &[2]), &Settings::new(method, 3), &report).unwrap();
        let fractions = fractions.into_inner().unwrap();
        assert!(
            fractions.len() > 2 && fractions.is_sorted() && fractions.last() == Some(&1.0),
            "{fractions:?}"
        );
    }
}

#[test]
fn bad_input_is_an_error() {
    let error =
        |corpus, dim| vectors::train(&corpus, &Settings::new(Method::Glove, dim), &|_| ()).unwrap_err();
    assert!(matches!(error(Corpus::default(), 4), VectorsError::TooLittleText));
    assert!(matches!(error(create_corpus(2, &[0, 1], &[1, 2]), 4), VectorsError::TooLittleText));
    assert!(matches!(error(create_corpus(2, &[0, 1], &[3]), 4), VectorsError::TextEnds));
    assert!(matches!(error(create_corpus(2, &[0, 1], &[5, 2]), 4), VectorsError::TextEnds));
    let message = error(create_corpus(2, &[0, 1], &[2]), 0).to_string();
    assert_eq!(message, "the dimension of word vectors must be from 1 to 4096, not 0");
}

#[test]
fn result_is_independent_of_id_order() {
    let corpus = create_topical_corpus();
    let mut reversed = corpus.clone();
    reversed.words.reverse();
    reversed.tokens.iter_mut().for_each(|id| *id = 10 * TOPIC_COUNT - 1 - *id);
    for method in METHODS {
        let settings = Settings { epochs: 1, ..Settings::new(method, 8) };
        let expected = train_with_threads(3, &corpus, &settings);
        let actual = train_with_threads(3, &reversed, &settings);
        assert!(expected.iter().all(|(word, vector)| actual.get(word) == Some(vector)), "{method:?}");
    }
}
