"""`reelsense.load` and its model."""

import ast
import inspect
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import reelsense

POSITIVE_TEXT = "A wonderful, moving film with superb acting. I loved it."
NEGATIVE_TEXT = "A terrible, boring waste of time. The worst film I have ever seen."
TEXTS = [POSITIVE_TEXT, None, NEGATIVE_TEXT, "", "Amélie is a great 🎬 film", "ok", POSITIVE_TEXT]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.fixture(scope="module")
def model():
    return reelsense.load()


def assert_same_predictions(model, texts, rows):
    columns = model.predict_columns(texts)
    assert model.predict(texts) == columns["prediction"] == [row["prediction"] for row in rows]
    assert columns["reason"] == [row["reason"] for row in rows]
    np.testing.assert_array_equal(columns["confidence"], np.array([row["confidence"] for row in rows], np.float32))
    scores = [[(row["scores"] or {}).get(label) for label in model.labels] for row in rows]
    np.testing.assert_array_equal(model.predict_proba(texts), np.array(scores, np.float32))


def test_one_string_gives_one_result(model):
    assert model.labels == ["negative", "positive"]
    assert (model.predict(POSITIVE_TEXT), model.predict(NEGATIVE_TEXT), model.predict("")) == (
        "positive",
        "negative",
        None,
    )
    scores = model.predict_proba(POSITIVE_TEXT)
    assert (scores.shape, scores.dtype, scores.flags.writeable) == ((2,), np.float32, True)
    assert scores.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "options"),
    [({}, []), ({"precision": "f32"}, ["--precision", "f32"]), ({"min_confidence": 0.9}, ["--min-confidence", 0.9])],
)
def test_predictions_match_the_command(predict_with_command, examples, settings, options):
    texts = examples[0] + TEXTS + ["Ein wirklich schrecklicher Film, den ich niemandem empfehlen kann."]
    assert_same_predictions(reelsense.load(**settings), texts, predict_with_command(texts, *options))


def test_a_model_file_matches_the_command(predict_with_command, trained_file):
    assert_same_predictions(reelsense.load(trained_file), TEXTS, predict_with_command(TEXTS, "-m", trained_file))


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_a_large_batch_keeps_its_order(model, threads):
    scores = reelsense.load(threads=threads).predict_proba(TEXTS * 1000)
    np.testing.assert_array_equal(scores, np.tile(model.predict_proba(TEXTS), (1000, 1)))


CONTAINERS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "list with NaN": lambda texts: [np.nan if text is None else text for text in texts],
    "numpy objects": lambda texts: np.array(texts, object),
    "numpy fixed width": lambda texts: np.array([text or "" for text in texts]),
    "numpy strings": lambda texts: np.array(texts, np.dtypes.StringDType(na_object=None)),
    "numpy masked": lambda texts: np.ma.masked_equal(np.array([text or "x" for text in texts]), "x"),
    "numpy one column": lambda texts: np.array(texts, object).reshape(-1, 1),
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "pandas objects": lambda texts: pd.Series(texts, dtype=object),
    "pandas python strings": lambda texts: pd.Series(texts, dtype="string[python]"),
    "pandas arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "pandas categories": lambda texts: pd.Series(texts, dtype="category"),
    "pandas array": lambda texts: pd.Series(texts).values,
    "pandas index": pd.Index,
    "pandas one column": lambda texts: pd.DataFrame({"review": texts}),
    "polars": pl.Series,
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "polars slice": lambda texts: pl.Series([NEGATIVE_TEXT, *texts])[1:],
    "polars one column": lambda texts: pl.DataFrame({"review": texts}),
    "arrow": pa.array,
    "arrow large": lambda texts: pa.array(texts, pa.large_string()),
    "arrow view": lambda texts: pa.array(texts, pa.string_view()),
    "arrow dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "arrow slice": lambda texts: pa.array([None, NEGATIVE_TEXT, *texts, NEGATIVE_TEXT])[2:-1],
    "arrow chunks": lambda texts: pa.chunked_array([texts[:2], [], texts[2:]], pa.string()),
    "arrow one column": lambda texts: pa.table({"review": texts}),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_scores(model, container):
    np.testing.assert_array_equal(model.predict_proba(container(TEXTS)), model.predict_proba(TEXTS))


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("rows", [0, 2])
def test_a_column_without_texts_keeps_its_rows(model, container, rows):
    assert model.predict(container([None] * rows)) == [None] * rows
    assert model.predict_proba(container([None] * rows)).shape == (rows, 2)


@pytest.mark.parametrize("container", [pa.array, pd.Series, pl.Series])
def test_arrow_text_is_not_turned_into_python_strings(model, container):
    column = container([POSITIVE_TEXT * 100] * 200)
    model.predict(column[:1])
    tracemalloc.start()
    model.predict(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(POSITIVE_TEXT) * 100 * 200 / 10


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        (7, TypeError, "not int"),
        (None, TypeError, "not NoneType"),
        (b"bytes", TypeError, "not bytes"),
        ({"a": "film"}, TypeError, "not dict"),
        ({"film"}, TypeError, "not set"),
        (["fine", 3], TypeError, "position 1 has type int"),
        ([["a", "pair"]], TypeError, "position 0 has type list"),
        (pa.array([1, 2]), TypeError, "type Int64"),
        (pl.Series([1.5]), TypeError, "type Float64"),
        (np.array([["a", "b"]]), ValueError, "one column"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), ValueError, "one column"),
        (pa.table({"a": ["x"], "b": ["y"]}).to_reader(), ValueError, "one column"),
    ],
)
def test_non_text_input_is_rejected(model, texts, error, message):
    with pytest.raises(error, match=message):
        model.predict(texts)


@pytest.mark.parametrize("settings", [{"precision": "f8"}, {"min_confidence": 80}, {"threads": 0}, {"threads": -2}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        reelsense.load(**settings)


def test_file_errors_use_standard_exceptions(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        reelsense.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        model.save(tmp_path / "absent" / "model")
    (tmp_path / "notes.txt").write_text("These are not the weights of a model.")
    with pytest.raises(ValueError, match="notes.txt"):
        reelsense.load(tmp_path / "notes.txt")


def test_saving_reproduces_the_file(trained_file, tmp_path):
    reelsense.load(trained_file).save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == trained_file.read_bytes()


def test_a_pickle_holds_the_weights_and_the_settings(trained_file):
    model = reelsense.load(trained_file, min_confidence=1.0)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(TEXTS), model.predict_proba(TEXTS))
    assert copy.predict("ok film") is None


def test_an_explanation_matches_the_command(model, run_command):
    assert model.explain(POSITIVE_TEXT) == json.loads(run_command("explain", POSITIVE_TEXT, "--json"))
    assert model.explain([POSITIVE_TEXT, None]) == [model.explain(POSITIVE_TEXT), model.explain("")]


def test_many_explanations_keep_their_order(model):
    assert model.explain(TEXTS * 200) == [model.explain(text or "") for text in TEXTS] * 200


def test_an_explanations_offsets_index_the_string(model):
    text = "Amélie 🎬 is \ud83d a wonderful film, naïve but great"
    words = model.explain(text)["words"]
    assert "great" in [word["text"] for word in words]
    for word in words:
        assert text[word["start"] : word["end"]].replace("\ud83d", "?") == word["text"]


def test_encode_gives_a_batch_of_one(model):
    short = model.encode("a great film")
    long = model.encode("a great film with a great cast")
    assert short and short.keys() == long.keys()
    for name, ids in short.items():
        assert (ids.dtype, ids.ndim, len(ids)) == (np.int64, 2, 1)
        assert 0 < ids.size < long[name].size


def test_threads_can_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.predict, [TEXTS * 300] * 8))
    assert results == [model.predict(TEXTS) * 300] * 8


def test_other_threads_run_during_a_batch(model):
    texts = [POSITIVE_TEXT * 20] * 5000
    start_event = threading.Event()
    results = []
    thread = threading.Thread(target=lambda: results.append(start_event.wait()))
    interval = sys.getswitchinterval()
    # With this interval, the other thread gets the GIL only if `predict` releases it.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        start_event.set()
        model.predict(texts)
        assert results
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_works_after_fork(model):
    expected = model.predict(TEXTS * 1000)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(model.predict, [TEXTS * 1000] * 2).get(timeout=120) == [expected] * 2


@posix_only
@pytest.mark.parametrize(
    "long_call",
    [
        "model.predict(['a great film ' * 10_000] * 1_000_000)",
        "model.explain(['a great film ' * 10_000] * 1_000_000)",
        "Classifier(epochs=100_000).fit(['a great film', 'an awful film'] * 2000, [1, 0] * 2000)",
    ],
)
def test_ctrl_c_stops_a_long_call(long_call):
    program = f"""
import signal
from reelsense import Classifier, load
model = load()
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
try:
    {long_call}
except KeyboardInterrupt:
    print(model.predict([{POSITIVE_TEXT!r}] * 5000)[-1])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120) == "positive\n"


def test_the_package_includes_the_command(run_command):
    arguments = ["predict", POSITIVE_TEXT, "--format", "jsonl"]
    module = [sys.executable, "-m", "reelsense"]
    assert subprocess.check_output(module + arguments, text=True) == run_command(*arguments)
    result = subprocess.run([*module, "predict", "--nonsense"], capture_output=True, text=True)
    assert (result.returncode, "--nonsense" in result.stderr) == (2, True)


@posix_only
def test_ctrl_c_stops_the_packages_command():
    arguments = [sys.executable, "-m", "reelsense", "predict", "-i", "-", "--format", "jsonl"]
    with subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # This is more than a pipe holds, so the command is running once it has been written.
        process.stdin.write(f"{json.dumps({'text': POSITIVE_TEXT})}\n".encode() * 5000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) in (-signal.SIGINT, 128 + signal.SIGINT)


def test_importing_needs_no_other_library():
    program = "import sys, reelsense; print(*{'numpy', 'pandas', 'pyarrow', 'pyspark', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_the_command_does_not_import_numpy():
    arguments = [sys.executable, "-X", "importtime", "-m", "reelsense", "predict", POSITIVE_TEXT]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "reelsense._native" in imports
    assert "numpy" not in imports


def test_the_stubs_match_the_native_module():
    def check_definitions(definitions, owner):
        stubs = {node.name: node for node in definitions if isinstance(node, ast.ClassDef | ast.FunctionDef)}
        assert stubs.keys() == {name for name in vars(owner) if not name.startswith("_")}
        for name, stub in stubs.items():
            if isinstance(stub, ast.ClassDef):
                check_definitions(stub.body, getattr(owner, name))
            else:
                parameters = [argument.arg for argument in stub.args.args + stub.args.kwonlyargs]
                assert parameters == list(inspect.signature(getattr(owner, name)).parameters)

    check_definitions(ast.parse(Path(reelsense.__file__).with_name("_native.pyi").read_text()).body, reelsense._native)
