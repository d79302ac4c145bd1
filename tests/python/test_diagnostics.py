"""Evaluation, cross-validation, score columns and multi-label training."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet
import pytest
from multi_head import TEXTS
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

import reelsense
from reelsense import Classifier

LINEAR_RECIPE = Path(__file__).with_name("linear.toml")
TOPICS = {"cold soup": ["food"], "rude chef": ["food", "staff"], "slow host": ["staff"], "nice view": []}
X = [f"{phrase} number {number}" for number in range(25) for phrase in TOPICS]
Y = list(TOPICS.values()) * 25
MATRIX = MultiLabelBinarizer().fit_transform(Y)


@pytest.fixture(scope="module")
def multi_label_classifier():
    return Classifier().fit(X, Y)


@pytest.mark.parametrize("y", [Y, [set(row) for row in Y], pd.Series(Y), pl.Series(Y), pyarrow.array(Y)])
def test_lists_of_labels_give_lists(y):
    classifier = Classifier().fit(X, y)
    assert classifier.classes_.tolist() == ["food", "staff"]
    assert classifier.predict([*TOPICS, None]).tolist() == [*TOPICS.values(), []]
    assert classifier.score(X, y) == 1 and classifier.score(X, Y[1:] + Y[:1]) == 0


@pytest.mark.parametrize(
    "y", [MATRIX, MATRIX.tolist(), sparse.csr_array(MATRIX), pd.DataFrame(MATRIX, None, ["z", "a"])]
)
def test_a_matrix_gives_a_matrix_with_the_same_columns(y):
    classifier = Classifier().fit(X, y)
    np.testing.assert_array_equal(classifier.predict(X), MATRIX)
    assert (classifier.predict_proba(X)[MATRIX == 1] > classifier.predict_proba(X)[MATRIX == 0].max()).all()


def test_multi_label_works_in_cross_val_score():
    assert cross_val_score(Classifier(), X, MATRIX, cv=KFold(2), scoring="f1_macro").tolist() == [1, 1]


def test_one_label_a_row_is_multi_label_only_on_request():
    y = [["food"], ["staff"]] * 50
    assert Classifier(epochs=1).fit(X, y).model_.heads["label"]["task"] == "single-label"
    assert Classifier(epochs=1, multi_label=True).fit(X, y).model_.heads["label"]["task"] == "multi-label"
    with pytest.raises(ValueError, match="position 1 holds None"):
        Classifier().fit(X[:2], [["food", "staff"], None])


def test_the_command_trains_the_same_multi_label_model_from_parquet(multi_label_classifier, run_command, tmp_path):
    pl.DataFrame({"text": X, "labels": Y}).write_parquet(tmp_path / "a.parquet")
    run_command("train", tmp_path / "a.parquet", "-o", tmp_path / "model", "--cross-validate", 0)
    expected = multi_label_classifier.model_.predict_proba(X)
    np.testing.assert_array_equal(reelsense.load(tmp_path / "model").predict_proba(X), expected)
    run_command("predict", "-m", tmp_path / "model", "-i", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "b.parquet")["prediction"].to_pylist() == Y


def test_the_onnx_export_gives_the_multi_label_scores(multi_label_classifier, tmp_path):
    import onnxruntime

    multi_label_classifier.model_.save(tmp_path / "model")
    model = reelsense.load(tmp_path / "model", precision="f32")
    model.export_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for text in TOPICS:
        np.testing.assert_allclose(session.run(None, model.encode(text))[0][0], model.predict_proba(text), atol=0.01)


def test_multi_label_metrics_match_scikit_learn(multi_label_classifier):
    labels = Y[:60] + Y[61:] + [["staff"]]
    metrics = multi_label_classifier.model_.evaluate(X, labels)
    truth = MultiLabelBinarizer().fit_transform(labels)
    for average in ["micro", "macro"]:
        assert metrics[f"{average}_f1"] == pytest.approx(f1_score(truth, MATRIX, average=average))
    assert sorted(error["row"] for error in metrics["errors"]) == list(range(60, 100))


def test_evaluate_and_info_match_the_command(examples, run_command, tmp_path):
    texts, labels = examples
    # One inverted label guarantees a mistake.
    labels = ["negative" if labels[0] == "positive" else "positive", *labels[1:]]
    examples_file = tmp_path / "examples.csv"
    pl.DataFrame({"text": texts, "label": labels}).write_csv(examples_file)
    model = reelsense.load(head="sentiment")
    metrics = model.evaluate(texts, labels, report=tmp_path / "page.html")
    expected = run_command("evaluate", examples_file, "--head", "sentiment", "--json", "--errors", tmp_path / "e.json")
    # The file's first row is its header.
    errors = [error | {"row": error["row"] - 2} for error in json.loads((tmp_path / "e.json").read_text())]
    assert errors and metrics == json.loads(expected) | {"errors": errors}
    assert "Most confident mistakes" in (tmp_path / "page.html").read_text()
    assert reelsense.load().info() == json.loads(run_command("info", "--json"))


def test_the_spans_of_a_mistake_have_character_offsets(multi_head_file):
    spans = [{"term": "chef", "start": 2, "end": 6, "label": "negative"}]
    [error] = reelsense.load(multi_head_file).evaluate([TEXTS[1]], [spans], head="terms")["errors"]
    assert (error["label"], error["prediction"]) == (spans, [spans[0] | {"label": "positive"}])


def test_cross_validation_ranks_a_wrong_label_first(tmp_path):
    labels = [text.split()[1] for text in X]
    labels[41] = "view"
    classifier = Classifier(recipe=LINEAR_RECIPE, cross_validate=4)
    classifier.fit([None, *X], ["soup", *labels], report=tmp_path / "page.html")
    assert (classifier.cross_validation_["folds"], classifier.cross_validation_["accuracy"]) == (4, 0.99)
    assert [classifier.label_errors_[0][key] for key in ("row", "label", "prediction")] == [42, "view", "chef"]
    assert classifier.history_["training_rows"] == 100
    assert "Accuracy by training rows" in (tmp_path / "page.html").read_text()
    classifier.set_params(epochs=1).fit(X, labels, groups=[row % 3 for row in range(100)])
    assert classifier.cross_validation_["folds"] == 3


def test_score_columns_match_the_command(examples, run_command, tmp_path):
    texts = [*examples[0], ""]
    pl.DataFrame({"text": texts}).write_parquet(tmp_path / "a.parquet")
    flags = ["--head", "stars", "--top-k", 2, "--scores", "--explain"]
    run_command("predict", "-i", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet", *flags)
    columns = reelsense.load().predict_columns(texts, heads="stars", top_k=2, scores=True, explain=True)
    expected = pl.read_parquet(tmp_path / "b.parquet").drop("text").cast({pl.Float64: pl.Float32})
    assert pl.DataFrame(columns).fill_nan(None).equals(expected)


def test_an_explanation_holds_ordinary_independent_dicts():
    first, second = reelsense.load().explain(["A great film", "A great film"])
    first["words"][0]["note"] = first["words"][0].pop("text")
    assert type(second["words"][0]) is dict and list(second["words"][0]) == ["text", "start", "end", "contribution"]
    assert json.loads(json.dumps(second)) == reelsense.load().explain("A great film")


def test_a_preset_is_toml(run_command):
    assert reelsense.get_preset("cnn7") == run_command("preset", "cnn7")
    assert "branch" in tomllib.loads(reelsense.get_preset())
