"""Named heads, the four tasks, `no opinion`, aspects and `reelsense.train`."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from multi_head import HEAD_NAMES, RECIPE, TEXTS, convert_to_character_offsets, generate_columns

import reelsense

COLUMNS = generate_columns()


@pytest.fixture(scope="module")
def model(multi_head_file):
    return reelsense.load(multi_head_file)


def test_heads_lists_tasks_and_labels(model):
    assert list(model.heads) == HEAD_NAMES
    assert model.head == "side"
    assert model.heads["stars"] == {"task": "ordinal", "labels": ["1", "3", "5"]}
    assert model.heads["topics"] == {"task": "multi-label", "labels": ["food", "staff"]}


def test_each_task_has_its_prediction_type(model):
    assert model.predict(TEXTS) == ["negative", "positive", None, None]
    assert model.predict(TEXTS, head="stars") == ["1", "5", "3", None]
    assert model.predict(TEXTS, head="topics") == [["staff"], ["food", "staff"], [], None]
    assert model.predict_proba(TEXTS[1], head="topics").min() > 0.5
    [span] = model.predict(TEXTS[0], head="terms")
    assert span == {"term": "front desk", "start": 2, "end": 12, "label": "negative", "confidence": span["confidence"]}
    assert model.aspects(TEXTS) == model.predict(TEXTS, head="terms")


def test_no_opinion_keeps_its_scores(model):
    assert model.predict_columns(TEXTS)["reason"] == [None, None, "no opinion", "empty text"]
    assert model.predict_proba(TEXTS[2]).sum() == pytest.approx(1)


@pytest.mark.parametrize("heads", [HEAD_NAMES, ["topics", "side"], ["terms", "stars"]])
def test_columns_match_the_command(model, multi_head_file, predict_with_command, heads):
    rows = predict_with_command(TEXTS, "-m", multi_head_file, "--aspects", *(f"--head={name}" for name in heads))
    columns = model.predict_columns(TEXTS, heads=heads, aspects=True)
    assert list(columns) == [name for name in rows[0] if name not in ("text", "scores")]
    for name, values in columns.items():
        expected = [row[name] for row in rows]
        if name.endswith("confidence"):
            np.testing.assert_array_equal(values, np.array(expected, np.float32))
        elif (heads[0] if name == "prediction" else name) in ("terms", "aspects"):
            assert values == list(map(convert_to_character_offsets, expected, TEXTS))
        else:
            assert values == expected
    assert len(pl.DataFrame(columns)) == len(pd.DataFrame(columns)) == len(TEXTS)


def test_a_stream_is_read_once(model):
    columns = model.predict_columns(pa.table({"text": TEXTS}).to_reader(), heads="mood", aspects=True)
    assert columns["aspects"] == model.aspects(TEXTS)


def test_a_pickle_keeps_the_selected_head(model, multi_head_file, run_command):
    selected = pickle.loads(pickle.dumps(reelsense.load(multi_head_file, head="mood")))
    assert selected.labels == ["negative", "neutral", "positive"]
    assert selected.predict(TEXTS[2]) == "neutral"
    assert selected.predict(TEXTS, head="side") == model.predict(TEXTS)
    text = "soup there w1"
    expected = json.loads(run_command("explain", text, "-m", multi_head_file, "--head", "mood", "--json"))
    assert selected.explain(text) == model.explain(text, head="mood") == expected


def test_an_unknown_or_unsuitable_head_is_rejected(model):
    with pytest.raises(ValueError, match='no head "sidx"; its heads are side, mood'):
        model.predict(TEXTS, head="sidx")
    with pytest.raises(ValueError, match="no head"):
        reelsense.load(head="sidx")
    for method in (model.predict_proba, model.explain):
        with pytest.raises(ValueError, match="tags tokens"):
            method(TEXTS, head="terms")


def test_the_builtin_model_has_three_heads_and_aspects():
    model = reelsense.load()
    assert list(model.heads) == ["polarity", "sentiment", "stars"]
    assert model.predict("Terrible. The worst hotel I have ever stayed in.", head="stars") == "1"
    text = "Café 🎬 aside, the food was delicious but the service was terrible."
    aspects = [(text[span["start"] : span["end"]], span["label"]) for span in model.aspects(text)]
    assert {("food", "positive"), ("service", "negative")} <= set(aspects)


@pytest.mark.parametrize(
    "create_frame",
    [pd.DataFrame, pl.DataFrame, pa.table, lambda columns: pa.table(columns).to_pandas()],
    ids=["pandas", "polars", "arrow", "pandas from arrow"],
)
def test_every_frame_trains_the_same_model(model, multi_head_recipe, create_frame):
    frame = create_frame(COLUMNS)
    trained = reelsense.train(frame["text"], frame, multi_head_recipe, threads=1)
    assert trained.heads == model.heads
    assert trained.aspects(TEXTS) == model.aspects(TEXTS)


def test_rows_of_weight_zero_are_ignored(model, multi_head_recipe):
    columns = {name: [values[0], *values] for name, values in COLUMNS.items()}
    columns["mood"][0] = "unheard"
    trained = reelsense.train(columns["text"], columns, multi_head_recipe, sample_weight=[0] + [1] * 600, threads=1)
    assert trained.heads == model.heads
    assert trained.aspects(TEXTS) == model.aspects(TEXTS)


def test_a_new_head_trains_on_a_frozen_encoder(model, tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('heads = [{ name = "topics", task = "multi-label", column = "tags" }]')
    targets = {"tags": [{"edible": float("soup" in text), "other": 0.5} for text in COLUMNS["text"]]}
    tuned = reelsense.train(COLUMNS["text"], targets, recipe, start_from=model, encoder_rate=0, epochs=100)
    scores = tuned.predict_proba(["é soup there w1", "é view there w1"])
    assert tuned.labels == ["edible", "other"]
    assert scores[0, 0] > 0.5 > scores[1, 0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("terms", [{"start": 0, "end": 99, "label": "a"}], "position 1: .*character length"),
        ("mood", ["a", "b"], "position 1: .*a multi-label head"),
        ("mood", {"negative": 0.9, "positive": 0.9}, "position 1: .*sum to 1.8.*single-label head"),
        ("mood", "negative, positive", "position 1: .*several labels, which need a multi-label head$"),
    ],
)
def test_an_invalid_target_is_reported_without_flags(multi_head_recipe, column, value, message):
    columns = COLUMNS | {column: [None, value, *COLUMNS[column][2:]]}
    with pytest.raises(ValueError, match=message) as error:
        reelsense.train(columns["text"], columns, multi_head_recipe)
    assert "--" not in str(error.value)


def test_invalid_training_arguments_are_rejected(multi_head_recipe, tmp_path):
    texts = COLUMNS["text"]
    with pytest.raises(ValueError, match="needs the column 'side'"):
        reelsense.train(texts, {"mood": COLUMNS["mood"]}, multi_head_recipe)
    with pytest.raises(ValueError, match="599 texts and 600 targets"):
        reelsense.train(texts[1:], COLUMNS, multi_head_recipe)
    with pytest.raises(TypeError, match="not list"):
        reelsense.train(texts, COLUMNS["mood"], multi_head_recipe)
    with pytest.raises(ValueError, match="use reelsense.train"):
        reelsense.Classifier(recipe=multi_head_recipe).fit(texts, [0, 1] * 300)
    (tmp_path / "plain.toml").write_text(
        RECIPE[RECIPE.index("[[branch]]") :].replace('pool" }', 'pool" }, { type = "dense" }')
    )
    with pytest.raises(ValueError, match="declares no"):
        reelsense.train(texts, COLUMNS, tmp_path / "plain.toml")
