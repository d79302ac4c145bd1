use reelsense::Recipe;

use crate::support::{SENTIMENTS, generate_reviews, predict_label, train};

const GOOD: &str = r#"[text]
max_tokens = 30
[[branch]]
layers = [
    { type = "embedding", dim = 8 },
    { type = "conv", filters = 8, width = 3 },
    { type = "global-max-pool" },
    { type = "dense" },
]
[training]
rate = 0.02
batch = 16
"#;

#[test]
fn an_error_names_its_line() {
    let cases = [
        ("max_tokens", "max_token", 2, "unknown field `max_token`"),
        ("width = 3", "widht = 3", 6, "unknown field `widht`"),
        ("\"conv\"", "\"convolution\"", 6, "unknown variant `convolution`"),
        ("filters = 8", "filters = 0", 6, "shape [3, 0, 8], expected from 1"),
        ("dim = 8", "dim = 99999999999", 5, "99999999999], expected from 1"),
        (
            "\"global-max-pool\"",
            "\"max-pool\", size = 2",
            8,
            "needs a vector, but this layer outputs a sequence",
        ),
        ("\"dense\"", "\"dense\", units = 5", 8, "must score each class"),
        ("\"dense\"", "\"max-pool\", size = 2", 8, "requires a sequence input"),
        (
            "\"embedding\", dim = 8",
            "\"dropout\", share = 0.1",
            5,
            "start with embedding, ngrams, ngram-bag or word-bag",
        ),
        ("batch = 16", "batch = 0", 12, "`batch` must be at least 1"),
        ("rate = 0.02", "rate = ", 11, "string values must be quoted"),
        ("[training]", "[[heads]]\nname = \"a\"\ntask = \"tags\"\n[training]", 12, "unknown variant `tags`"),
        ("[training]", "[[heads]]\nname = \"a\"\nweight = 0\n[training]", 12, "`weight` must be more than 0"),
        ("[training]", "[[heads]]\nname = \"a\"\ninputs = [\"x\"]\n[training]", 10, "\"x\""),
    ];
    for (from, to, line, cause) in cases {
        let message = Recipe::parse("mine.toml", &GOOD.replace(from, to)).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("mine.toml, line {line}: ")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn branches_can_join_their_features_in_a_head() {
    let second = r#"[[branch]]
        layers = [{ type = "embedding", dim = 4 }, { type = "flatten" }]
        [head]
        layers = [{ type = "dense", units = 8, activation = "relu" }, { type = "dense" }]"#;
    let recipe = Recipe::parse("mine.toml", &(GOOD.replace("{ type = \"dense\" },", "") + second)).unwrap();
    let model = train(recipe, &generate_reviews(300, &SENTIMENTS));
    assert_eq!(
        (model.recipe().name.as_str(), predict_label(&model, "w1 dull"), predict_label(&model, "w1 fine")),
        ("mine", "negative", "positive")
    );
}

#[test]
fn mutated_recipes_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let pieces =
        ["0", "-1", "9223372036854775807", "1e99", "nan", "[", "]", "{", "}", "\"", "\n", ",", "é", ""];
    let refused = (0..2000).filter(|_| {
        let mut source = GOOD.to_owned();
        let at = rng.usize(..GOOD.len() - 2);
        source.replace_range(at..at + rng.usize(..3), pieces[rng.usize(..pieces.len())]);
        Recipe::parse("mangled", &source).is_err()
    });
    assert!((1000..2000).contains(&refused.count()));
}
