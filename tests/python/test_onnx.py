"""ONNX Runtime, on exported models, against the command at `--precision f32`."""

import csv
import json

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import ROOT
from multi_head import HEAD_NAMES, generate_columns

import reelsense

PRESETS = sorted(path.stem for path in (ROOT / "crates/train/recipes").glob("*.toml"))
TOLERANCE = 1e-4

# The layers that the presets omit. The high rate moves biases and peepholes far from their initial values.
RECURRENT_RECIPE = """
text = { max_tokens = 30 }
training = { rate = 0.03, batch = 8 }
head.layers = [{ type = "dropout", share = 0.1 }, { type = "dense", units = 8 }, { type = "dense" }]

[[branch]]
layers = [
    { type = "embedding", dim = 6 },
    { type = "lstm", units = 5, bidirectional = true, peepholes = true, sequences = true },
    { type = "conv", filters = 4, width = 4 },
    { type = "max-pool", size = 4 },
    { type = "flatten" },
]

[[branch]]
layers = [
    { type = "embedding", dim = 5 },
    { type = "lstm", units = 4, bidirectional = true, sequences = true },
    { type = "lstm", units = 3, bidirectional = true, peepholes = true },
]

[[branch]]
layers = [{ type = "embedding", dim = 4 }, { type = "lstm", units = 3 }]

[[branch]]
layers = [{ type = "embedding", dim = 4 }, { type = "global-max-pool" }]

[[branch]]
layers = [{ type = "ngrams", order = 2, bits = 10 }]
"""
NGRAMS_RECIPE = """
[[branch]]
weight = 0.5
layers = [{ type = "ngrams", order = 1, bits = 8, rate = 30 }]

[[branch]]
weight = 2
layers = [{ type = "ngrams", order = 4, bits = 12, rate = 30 }]
"""
FILTER_WIDTHS_RECIPE = """
training = { rate = 0.03, batch = 8 }
branch = [
    { name = "words", layers = [{ type = "embedding", dim = 6 }] },
    { name = "two", inputs = ["words"], layers = [{ type = "conv", filters = 4, width = 2, activation = "relu" }] },
    { name = "five", inputs = ["words"], layers = [{ type = "conv", filters = 3, width = 5 }] },
    { inputs = ["two", "five"], layers = [{ type = "global-max-pool" }, { type = "dense" }] },
]
"""


def create_branch_recipe(*layers):
    """A recipe of one branch. Each layer is the content of an inline table."""
    tables = ", ".join(f"{{ {layer} }}" for layer in [*layers, 'type = "dense"'])
    return f"training = {{ rate = 0.03, batch = 8 }}\nbranch = [{{ layers = [{tables}] }}]"


EMBEDDING = 'type = "embedding", dim = 6'
RECIPES = {
    "recurrent": RECURRENT_RECIPE,
    "ngrams": NGRAMS_RECIPE,
    "filter-widths": FILTER_WIDTHS_RECIPE,
    "dilated-residual-conv": create_branch_recipe(
        EMBEDDING,
        'type = "conv", filters = 6, width = 2, dilation = 3, residual = true, activation = "leaky-relu"',
        'type = "conv", filters = 5, width = 3, dilation = 2',
        'type = "conv", filters = 5, width = 4, residual = true, activation = "relu"',
        'type = "global-max-pool"',
    ),
    "global-average-pool": create_branch_recipe(
        EMBEDDING,
        'type = "conv", filters = 5, width = 3',
        'type = "max-pool", size = 2',
        'type = "global-average-pool"',
    ),
    "edge-rows": create_branch_recipe(
        EMBEDDING,
        'type = "max-pool", size = 2',
        'type = "conv", filters = 5, width = 3',
        'type = "global-max-pool", edge_rows = 2',
    ),
    "attention-pool": create_branch_recipe(EMBEDDING, 'type = "attention-pool", heads = 3'),
    "ngram-bag": create_branch_recipe('type = "ngram-bag", order = 2, bits = 10, dim = 5'),
    "word-bag": create_branch_recipe('type = "word-bag", dim = 5'),
    "first-words": create_branch_recipe('type = "word-bag", dim = 5, max_words = 2'),
    "softmax": create_branch_recipe('type = "word-bag", dim = 5', 'type = "softmax"'),
    "per-token-dense": create_branch_recipe(
        EMBEDDING,
        'type = "dense", units = 7, activation = "relu"',
        'type = "conv", filters = 4, width = 3',
        'type = "global-average-pool"',
    ),
}


@pytest.fixture(scope="module")
def texts(examples):
    """Whole reviews, their first one to five words, and a text longer than any recipe reads."""
    reviews = examples[0]
    prefixes = [" ".join(text.split()[: 1 + row % 5]) for row, text in enumerate(reviews)]
    return [*reviews, *prefixes, " ".join(reviews) * 2]


@pytest.fixture(scope="module", params=["builtin", *PRESETS, *RECIPES])
def exported(request, run_command, examples, examples_file, tmp_path_factory):
    """The command's options for a model, the same model in Python, and its ONNX file."""
    directory = tmp_path_factory.mktemp("onnx")
    model_path = directory / "model.safetensors"
    if request.param in PRESETS:
        run_command("train", examples_file, "--preset", request.param, "--epochs", 4, "-o", model_path)
    elif request.param in RECIPES:
        recipe_path = directory / "recipe.toml"
        recipe_path.write_text(RECIPES[request.param])
        labels = [label if row % 3 else "other" for row, label in enumerate(examples[1])]
        with open(directory / "three.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(examples[0], labels, strict=True)])
        run_command("train", directory / "three.csv", "--recipe", recipe_path, "--epochs", 4, "-o", model_path)
    options = ["-m", model_path] if model_path.exists() else []
    run_command("export", *options, "-o", directory / "model.onnx")
    return options, reelsense.load(*options[1:]), directory / "model.onnx"


def run_unbatched(session, model, texts):
    return np.vstack([session.run(None, model.encode(text))[0] for text in texts])


def run_padded_batch(session, encodings):
    """Every output by name. Each row has at least three positions of padding."""
    inputs = {}
    for name in encodings[0]:
        inputs[name] = np.full((len(encodings), 3 + max(encoding[name].size for encoding in encodings)), -1)
        for row, encoding in zip(inputs[name], encodings, strict=True):
            row[: encoding[name].size] = encoding[name][0]
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


def read_metadata(path):
    return {entry.key: json.loads(entry.value) for entry in onnx.load(path).metadata_props}


def test_presets_are_found():
    assert "default" in PRESETS


def test_probabilities_match_the_command(exported, predict_with_command, texts):
    options, model, path = exported
    rows = predict_with_command(texts, *options, "--precision", "f32")
    scored = [(text, row["scores"]) for text, row in zip(texts, rows, strict=True) if row["scores"]]
    assert len(scored) > 0.8 * len(texts)
    expected = np.array([[scores[label] for label in model.labels] for _, scores in scored])
    assert np.ptp(expected[:, 0]) > 20 * TOLERANCE, "a constant would pass"
    actual = run_unbatched(onnxruntime.InferenceSession(path), model, [text for text, _ in scored])
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE)


def test_padding_changes_no_score(exported, texts):
    _, model, path = exported
    session = onnxruntime.InferenceSession(path)
    batch = ["", *texts[::-7]]
    [actual] = run_padded_batch(session, [model.encode(text) for text in batch]).values()
    np.testing.assert_allclose(actual, run_unbatched(session, model, batch), rtol=0, atol=1e-5, equal_nan=False)


def test_the_file_is_valid_and_describes_its_inputs(exported):
    _, model, path = exported
    onnx.checker.check_model(path, full_check=True)
    metadata = read_metadata(path)
    inputs = model.encode("<b>The</b> AND qzxjk9")
    assert metadata["labels"] == model.labels
    assert list(metadata["outputs"]) == ["probabilities"]
    assert metadata["cleaning"]["rules"]
    assert set(metadata["ngrams"]) == set(inputs) - {"ids", "distinct_ids"}
    for name in {"ids", "distinct_ids"} & set(inputs):
        tokens = [metadata["vocabulary"][token_id] for token_id in inputs[name][0]]
        if "##9" in metadata["vocabulary"]:
            # A model with subwords splits the unknown word.
            assert " ".join(tokens).replace(" ##", "") == "the and qzxjk9"
        else:
            assert tokens == ["the", "and", ""]


@pytest.mark.parametrize(
    ("is_builtin", "heads"),
    [(False, HEAD_NAMES), (False, ["terms"]), (False, ["topics", "side"]), (True, ["stars", "polarity", "sentiment"])],
)
def test_each_exported_head_matches_the_library(run_command, multi_head_file, examples, tmp_path, is_builtin, heads):
    options = [] if is_builtin else ["-m", multi_head_file]
    model = reelsense.load(*options[1:], precision="f32")
    # Joined rows have contradictory words, so their probabilities are not saturated.
    rows = generate_columns()["text"]
    texts = examples[0] if is_builtin else [" ".join(rows[start : start + 1 + start % 3]) for start in range(24)]
    path = tmp_path / "model.onnx"
    run_command("export", *options, *(f"--head={name}" for name in heads), "-o", path)
    onnx.checker.check_model(path, full_check=True)
    outputs = run_padded_batch(onnxruntime.InferenceSession(path), [model.encode(text, head=heads) for text in texts])
    assert list(outputs) == ["probabilities", *(f"{name}_probabilities" for name in heads[1:])]
    descriptions = read_metadata(path)["outputs"]
    for head, (output_name, probabilities) in zip(heads, outputs.items(), strict=True):
        thresholds = {"thresholds": [0.5, 0.5]} if head == "topics" else {}
        assert descriptions[output_name] == {"head": head, **model.heads[head], **thresholds}
        if head != "terms":
            expected = model.predict_proba(texts, head=head)
            np.testing.assert_allclose(probabilities, expected, rtol=0, atol=TOLERANCE)
            continue
        for text, token_tags in zip(texts, probabilities, strict=True):
            assert_tags_match_spans(token_tags, model.predict(text, head=head), text, model.heads[head]["labels"])


def assert_tags_match_spans(token_tags, spans, text, labels):
    """The tokens of `text` are separated by spaces. A span's confidence is its label's mean probability."""
    assert spans
    is_inside = np.full(len(text.split()), False)
    for span in spans:
        tokens = slice(len(text[: span["start"]].split()), len(text[: span["end"]].split()))
        begin_tag = 1 + 2 * labels.index(span["label"])
        confidence = token_tags[tokens, begin_tag : begin_tag + 2].sum(axis=1).mean()
        assert confidence == pytest.approx(span["confidence"], abs=TOLERANCE)
        is_inside[tokens] = True
    np.testing.assert_array_equal(token_tags[: len(is_inside), 0] < 0.5, is_inside)


def test_export_does_not_overwrite_its_input(run_command, trained_file):
    original_bytes = trained_file.read_bytes()
    with pytest.raises(AssertionError, match="also an input"):
        run_command("export", "-m", trained_file, "-o", trained_file)
    assert trained_file.read_bytes() == original_bytes
