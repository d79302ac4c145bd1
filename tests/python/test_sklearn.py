"""`reelsense.Classifier` among scikit-learn's tools."""

import itertools
import json
import logging
import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import reelsense
from reelsense import Classifier

NOUNS = ["film", "plot", "cast", "score", "script", "ending", "pace", "camera"]
WORDS = {"low": ["awful", "dull", "poor"], "mid": ["average", "passable", "fair"], "top": ["superb", "great", "fine"]}
FOLDS = StratifiedKFold(2, shuffle=True, random_state=0)


def generate_reviews(**classes):
    """Texts whose one adjective determines their class."""
    rows = [
        (f"the {first} and the {second} were {word}", label)
        for kind, label in classes.items()
        for word in WORDS[kind]
        for first, second in itertools.combinations(NOUNS, 2)
    ]
    return [text for text, _ in rows], [label for _, label in rows]


X, Y = generate_reviews(low=0, top=1)


@pytest.fixture(scope="module")
def fitted():
    return Classifier(epochs=10).fit(X, Y)


@pytest.mark.parametrize(
    "classes",
    [
        {"low": False, "top": True},
        {"low": 2.0, "top": 10.0},
        {"low": "rotten", "top": "fresh"},
        {"low": -1, "mid": 0, "top": 1},
        {"low": "b", "mid": "C", "top": "a"},
    ],
)
def test_it_learns_labels_of_any_type(classes):
    texts, labels = generate_reviews(**classes)
    classifier = Classifier(epochs=10).fit(texts, labels)
    assert classifier.classes_.tolist() == sorted(classes.values())
    assert classifier.predict(texts).tolist() == labels
    assert classifier.predict(texts).dtype == np.array(labels).dtype


def test_it_trains_the_commands_model(examples, trained_file):
    classifier = Classifier(epochs=2, random_state=7).fit(*examples)
    expected = reelsense.load(trained_file).predict_proba(examples[0])
    np.testing.assert_array_equal(classifier.model_.predict_proba(examples[0]), expected)


def test_the_command_can_use_its_model(fitted, predict_with_command, tmp_path):
    fitted.model_.save(tmp_path / "model")
    assert [row["prediction"] for row in predict_with_command(X, "-m", tmp_path / "model")] == [
        str(label) for label in Y
    ]


def test_pipeline():
    frame = pd.DataFrame({"review": X, "year": 1999})
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["review"]]), Classifier(epochs=10))
    assert pipeline.fit(frame, pd.Series(Y)).score(frame, Y) > 0.9


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series])
def test_cross_val_score(container):
    assert cross_val_score(Classifier(epochs=10), container(X), container(Y), cv=FOLDS, scoring="roc_auc").min() > 0.9


def test_grid_search_in_other_processes():
    grid = {"epochs": [1, 15]}
    search, serial_search = (
        GridSearchCV(Classifier(n_jobs=1), grid, cv=FOLDS, scoring="neg_log_loss", n_jobs=jobs).fit(X, Y)
        for jobs in (2, 1)
    )
    short, long = search.cv_results_["mean_test_score"]
    assert short != long and [short, long] == list(serial_search.cv_results_["mean_test_score"])
    assert search.predict(["the plot was great", "the plot was dull"]).tolist() == [1, 0]


def test_clone_and_pickle(fitted):
    assert is_classifier(fitted)
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X))


def test_the_seed_determines_the_model(fitted):
    np.testing.assert_array_equal(clone(fitted).fit(X, Y).predict_proba(X), fitted.predict_proba(X))
    other = clone(fitted).set_params(random_state=np.random.RandomState(1)).fit(X, Y)
    assert not np.array_equal(other.predict_proba(X), fitted.predict_proba(X))


def test_missing_texts_are_not_learned_from_and_get_the_prior(fitted):
    classifier = clone(fitted).fit([None, *X, " ", np.nan], [1, *Y, 1, 1])
    np.testing.assert_array_equal(classifier.predict_proba(X), fitted.predict_proba(X))
    np.testing.assert_allclose(classifier.predict_proba([None]), [classifier.class_prior_])
    assert classifier.predict([None]).tolist() == [1]


def test_weights_resolve_contradictory_labels():
    flipped = [1 - label for label in Y]
    classifier = Classifier(epochs=10).fit(X + X, Y + flipped, sample_weight=[0] * len(X) + [1] * len(X))
    assert classifier.score(X, flipped) > 0.9


def test_rows_of_weight_zero_change_nothing(fitted):
    classifier = clone(fitted).fit(["unseen words", *X, *X], [2, *Y, *[1] * len(X)], [0] + [1] * len(X) + [0] * len(X))
    assert classifier.classes_.tolist() == [0, 1]
    np.testing.assert_array_equal(classifier.class_prior_, fitted.class_prior_)
    np.testing.assert_array_equal(classifier.predict_proba(X), fitted.predict_proba(X))


def test_the_prior_is_weighted():
    classifier = Classifier(epochs=1).fit(X, Y, sample_weight=[1 + 2 * label for label in Y])
    np.testing.assert_allclose(classifier.class_prior_, [0.25, 0.75])


@pytest.mark.parametrize(("n_jobs", "expected"), [(None, None), (-1, None), (3, 3), (-2, 3), (-4, 1), (-100, 1)])
def test_n_jobs_follows_joblib(monkeypatch, n_jobs, expected):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    assert Classifier(epochs=1, n_jobs=n_jobs).fit(X, Y).model_._settings["threads"] == expected


@pytest.mark.parametrize("names", [None, ["top", "mid", "low"]])
def test_soft_targets_train_to_their_values(names):
    targets = np.array([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1]])[Y]
    classifier = Classifier().fit(X, targets if names is None else pd.DataFrame(targets, columns=names))
    assert classifier.classes_.tolist() == sorted(names or range(3))
    expected = targets if names is None else targets[:, ::-1]
    np.testing.assert_allclose(classifier.class_prior_, expected.mean(axis=0))
    assert abs(classifier.predict_proba(X) - expected).mean() < 0.03


def test_a_recipe_orders_the_labels_of_its_head(tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        'heads = [{ name = "grade", task = "ordinal", labels = ["poor", "fair", "best"] }]\n'
        'branch = [{ layers = [{ type = "ngram-bag", order = 1, bits = 10, dim = 8 }] }]\n'
        "training = { rate = 0.05, batch = 8 }"
    )
    texts, labels = generate_reviews(low="poor", mid="fair", top="best")
    classifier = Classifier(recipe=recipe).fit(texts, labels)
    assert classifier.model_.heads == {"grade": {"task": "ordinal", "labels": ["poor", "fair", "best"]}}
    assert classifier.predict(texts).tolist() == labels
    with pytest.raises(ValueError, match='the label "0" is none of'):
        classifier.fit(X, Y)


def test_the_dataset_note_is_logged(caplog):
    with caplog.at_level(logging.INFO, "reelsense"):
        Classifier(epochs=1).fit(X, ["shiping"] + [("shipping", "billing")[label] for label in Y[1:]])
    assert '3 classes: "billing" 84' in caplog.text
    [warning] = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    assert warning == '1 probable typo: "shiping" for "shipping"'


@pytest.mark.parametrize("classes", [[0, 1], ["no", "yes"], ["negative", "positive"]])
def test_fine_tuning_keeps_the_labels(classes):
    classifier = Classifier(start_from=reelsense.load(), epochs=1).fit(X, [classes[label] for label in Y])
    assert clone(classifier).start_from.labels == ["negative", "positive"]
    assert classifier.model_.labels == [str(label) for label in classes]
    assert classifier.predict(["A terrible waste of time.", "A wonderful film, I loved it."]).tolist() == classes


def test_encoder_rate_zero_freezes_the_embeddings(multi_head_file, tmp_path):
    def read_embeddings(model):
        model.save(tmp_path / "model")
        content = (tmp_path / "model").read_bytes()
        header_end = 8 + int.from_bytes(content[:8], "little")
        [tensor] = [value for name, value in json.loads(content[8:header_end]).items() if name.endswith("vectors")]
        start, end = tensor["data_offsets"]
        return content[header_end + start : header_end + end]

    base_model = reelsense.load(multi_head_file)
    original = read_embeddings(base_model)
    for encoder_rate, is_frozen in [(0, True), (1, False)]:
        classifier = Classifier(start_from=base_model, encoder_rate=encoder_rate, epochs=1)
        classifier.fit(["soup awful", "soup superb"] * 20, [1, 0] * 20)
        assert (read_embeddings(classifier.model_) == original) == is_frozen


@pytest.mark.parametrize(
    ("settings", "arguments", "error", "message"),
    [
        ({}, (X, Y[1:]), ValueError, "168 texts and 167 labels"),
        ({}, (X, Y, [1.0]), ValueError, "but there are 1 weights"),
        ({}, (X, Y, [-1.0] * len(X)), ValueError, "weight at position 0"),
        ({}, (X, [1] * len(X)), ValueError, "two"),
        ({}, (X[:3], ["good", "bad", np.nan]), ValueError, "position 2 is missing"),
        ({}, (X[:3], pd.Series(["good", None, "bad"], dtype="string")), ValueError, "position 1 is missing"),
        ({}, (X[:3], ["pos", "Positive", "neg"]), ValueError, "same class"),
        ({}, (X[:2], [0.5, 0.25]), ValueError, "continuous"),
        ({}, (np.ones((168, 3)), Y), ValueError, "one column"),
        ({}, ("one text", [1]), TypeError, "not str"),
        ({"preset": "nonsense"}, (X, Y), ValueError, "nonsense"),
        ({"preset": "cnn7", "recipe": "mine.toml"}, (X, Y), ValueError, "at most one"),
        ({"recipe": "absent.toml"}, (X, Y), FileNotFoundError, "absent.toml"),
        ({"vectors": "absent.txt"}, (X, Y), FileNotFoundError, "absent.txt"),
        ({"epochs": 0}, (X, Y), ValueError, "epochs"),
        ({}, (X, Y, [0] * len(X)), ValueError, "no positive value"),
        ({}, (X[:2], [[0.5, 0.5], [1, 1]]), ValueError, "position 1 must be 0 or more and sum to 1"),
        ({}, (X[:2], [[np.nan, 1], [0, 1]]), ValueError, "position 0"),
        ({"encoder_rate": 0.5}, (X, Y), ValueError, "needs start_from"),
        ({"encoder_rate": -1, "start_from": reelsense.load()}, (X, Y), ValueError, "encoder_rate must be"),
        ({"n_jobs": 0}, (X, Y), ValueError, "n_jobs"),
    ],
)
def test_invalid_input_is_rejected(settings, arguments, error, message):
    with pytest.raises(error, match=message):
        Classifier(**settings).fit(*arguments)
