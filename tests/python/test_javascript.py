"""The npm package, installed from the tarball of scripts/build-npm-package.sh, in Node, Chromium and Firefox."""

import base64
import csv
import functools
import http.server
import json
import re
import shutil
import subprocess
import threading

import pytest
from browsing import launch_browser
from conftest import ROOT
from multi_head import HEAD_NAMES
from multi_head import TEXTS as MULTI_HEAD_TEXTS
from playwright.sync_api import expect, sync_playwright
from serving import NEGATIVE_TEXT, POSITIVE_TEXT

MANUAL = (ROOT / "docs" / "javascript.md").read_text("utf-8")
FIXTURES = ROOT / "crates" / "reelsense" / "tests" / "model" / "fixtures"
UNICODE_TEXT = "😋 The crème brûlée &amp; the food were delicious 🎉 but the service was terrible."
with (ROOT / "examples" / "hotel-reviews.csv").open(encoding="utf-8", newline="") as file:
    REVIEWS = [row["review"] for row in csv.DictReader(file)][:40]
DECLINED_TEXTS = ["", None, "<br>", "Das Zimmer war leider sehr schmutzig und die Bedienung unfreundlich."]
# Longer than one chunk of the network.
LONG_TEXT = " ".join([POSITIVE_TEXT, NEGATIVE_TEXT] * 400)
TEXTS = [
    *REVIEWS,
    *DECLINED_TEXTS,
    UNICODE_TEXT,
    "The package arrived on Tuesday.",
    "Absolutley teeeerrible",
    LONG_TEXT,
]
F32_TOLERANCE = 1e-4
# Each kind of CPU rounds to 8 bits in its own way.
INT8_TOLERANCE = 0.05

# For tests whose subject does not depend on the runtime.
node_only = pytest.mark.parametrize("run_script", ["node"], indirect=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A directory outside the checkout in which the package is installed."""
    tarballs = list((ROOT / "target" / "npm").glob("reelsense-*.tgz"))
    assert len(tarballs) == 1, "run scripts/build-npm-package.sh first"
    directory = tmp_path_factory.mktemp("project")
    (directory / "package.json").write_text('{"type": "module"}')
    subprocess.run(["npm", "install", "--offline", "--silent", *tarballs], cwd=directory, check=True)
    return directory


@pytest.fixture(scope="module")
def url(project):
    """A static file server for `project`."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def open_page(url, tmp_path_factory):
    """Returns the only tab of the named browser, at `url`."""

    @functools.cache
    def create_page(name):
        return launch_browser(playwright, name, tmp_path_factory.mktemp(name)).new_page()

    def open_page(name):
        page = create_page(name)
        page.goto(url)
        return page

    with sync_playwright() as playwright:
        yield open_page


def run_node(project, source, *options):
    arguments = ["node", "--input-type=module", *options]
    result = subprocess.run(arguments, input=source, cwd=project, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(params=["node", "chromium", "firefox"])
def run_script(request, project):
    """Evaluates an expression. It can use `load`, the keyword arguments, and `model`: `model_file` or the built-in."""

    def run(expression, model_file=None, **variables):
        if model_file:
            shutil.copy(model_file, project / "model.safetensors")
        is_node = request.param == "node"
        module = "reelsense" if is_node else "./node_modules/reelsense/dist/index.js"
        read_in_node = "(await import('node:fs')).readFileSync('model.safetensors')"
        read_in_page = "await (await fetch('model.safetensors', { cache: 'no-store' })).arrayBuffer()"
        function = f"""async () => {{
            const {{ load }} = await import("{module}");
            const model = await load({(read_in_node if is_node else read_in_page) if model_file else ""});
            const {{ {", ".join(variables)} }} = {json.dumps(variables)};
            return JSON.stringify(await ({expression}));
        }}"""
        if is_node:
            return json.loads(run_node(project, f"console.log(await ({function})())"))
        return json.loads(request.getfixturevalue("open_page")(request.param).evaluate(function))

    return run


def approximate(value, tolerance=F32_TOLERANCE):
    """`value`, in which every float compares equal to those within `tolerance`."""
    if isinstance(value, dict):
        return {key: approximate(item, tolerance) for key, item in value.items()}
    if isinstance(value, list):
        return [approximate(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


def convert_to_utf16_offsets(spans, text):
    """The command's spans or words, which have byte offsets, as JavaScript gives them."""

    def convert_offset(offset):
        return len(text.encode()[:offset].decode().encode("utf-16-le")) // 2

    return spans and [span | {key: convert_offset(span[key]) for key in ("start", "end")} for span in spans]


@pytest.fixture(scope="module")
def predict_expected(predict_with_command):
    """The command's results in f32, with the fields of a `Prediction`."""

    def predict(texts, *options):
        rows = predict_with_command(texts, "--precision", "f32", *options)
        return [{key: row[key] for key in ("prediction", "confidence", "reason", "scores")} for row in rows]

    return predict


@pytest.fixture(scope="module")
def builtin_predictions(predict_expected):
    return {head: predict_expected(TEXTS, "--head", head) for head in ["polarity", "sentiment", "stars"]}


def test_every_builtin_head_gives_the_scores_of_the_command(run_script, builtin_predictions):
    expression = "model.predictHeads(texts, heads, { precision: 'f32' })"
    rows = run_script(expression, texts=TEXTS, heads=list(builtin_predictions))
    for head, expected in builtin_predictions.items():
        assert [row[head] for row in rows] == approximate(expected)


def test_the_default_precision_rounds_and_stays_close(run_script, builtin_predictions):
    actual = [row["scores"] for row in run_script("model.predict(texts, { head: 'stars' })", texts=TEXTS)]
    expected = [row["scores"] for row in builtin_predictions["stars"]]
    assert actual == approximate(expected, INT8_TOLERANCE)
    assert actual != approximate(expected)


def test_aspects_are_those_of_the_command(run_script, predict_with_command):
    texts = TEXTS[:-1]
    rows = predict_with_command(texts, "--aspects", "--precision", "f32")
    expected = [convert_to_utf16_offsets(row["aspects"], text) for row, text in zip(rows, texts, strict=True)]
    assert run_script("model.aspects(texts, { precision: 'f32' })", texts=texts) == approximate(expected)


def test_an_explanation_is_that_of_the_command(run_script, run_command):
    expected = json.loads(run_command("explain", UNICODE_TEXT, "--json", "--head", "sentiment", "--precision", "f32"))
    expected["words"] = convert_to_utf16_offsets(expected["words"], UNICODE_TEXT)
    actual = run_script("model.explain(text, { head: 'sentiment', precision: 'f32' })", text=UNICODE_TEXT)
    assert actual == approximate(expected)


def test_a_model_file_predicts_with_a_head_of_each_task(run_script, multi_head_file, predict_expected):
    texts = MULTI_HEAD_TEXTS
    expression = "[model.predictHeads(texts, heads, options), await model.aspects(texts, options)]"
    rows, aspects = run_script(expression, multi_head_file, texts=texts, heads=HEAD_NAMES, options={"precision": "f32"})
    for head in HEAD_NAMES:
        expected = predict_expected(texts, "-m", multi_head_file, "--head", head)
        if head == "terms":
            for row, text in zip(expected, texts, strict=True):
                row["prediction"] = convert_to_utf16_offsets(row["prediction"], text)
        assert [row[head] for row in rows] == approximate(expected)
    assert aspects == [row["terms"]["prediction"] for row in rows]


@pytest.fixture(params=["format-1", "format-2", "default", "cnn-blstm"])
def model_file(request, run_command, examples_file, tmp_path):
    if request.param.startswith("format"):
        return FIXTURES / f"{request.param}.safetensors"
    if request.param == "default":
        return request.getfixturevalue("trained_file")
    path = tmp_path / "model.safetensors"
    run_command("train", examples_file, "-o", path, "--preset", request.param, "--epochs", 1, "--cross-validate", 0)
    return path


@node_only
def test_each_kind_of_model_file_gives_the_scores_of_the_command(run_script, model_file, examples, predict_expected):
    texts = examples[0]
    expression = "[model.predict(texts, { precision: 'f32' }), model.predict(texts).map((row) => row.scores)]"
    rows, rounded_scores = run_script(expression, model_file, texts=texts)
    expected = predict_expected(texts, "-m", model_file)
    assert any(row["scores"] for row in expected)
    assert rows == approximate(expected)
    assert rounded_scores == approximate([row["scores"] for row in expected], INT8_TOLERANCE)


@node_only
def test_results_do_not_depend_on_the_batch(run_script):
    # These texts fill several requests.
    expression = (
        "[model.predict(Array(40).fill(texts).flat()), texts.map((text) => model.predict(text)), model.predict([])]"
    )
    batch, singles, empty = run_script(expression, texts=REVIEWS)
    assert batch == 40 * singles
    assert empty == []


@node_only
def test_min_confidence_declines_a_text(run_script, predict_expected):
    expected = predict_expected(REVIEWS, "--min-confidence", 0.99)
    assert {"low confidence", None} <= {row["reason"] for row in expected}
    expression = "model.predict(texts, { minConfidence: 0.99, precision: 'f32' })"
    assert run_script(expression, texts=REVIEWS) == approximate(expected)


@node_only
def test_a_lone_surrogate_keeps_the_offsets(run_script):
    spans = run_script("model.aspects(text)", text="\ud83d The food was delicious.")
    assert [(span["start"], span["end"]) for span in spans] == [(6, 10)]


@node_only
def test_wrong_arguments_throw_and_leave_the_model_usable(run_script, multi_head_file):
    damaged = bytearray((FIXTURES / "format-2.safetensors").read_bytes())
    damaged[-100] ^= 1
    expected = {
        "model.predict(5)": "TypeError: texts must be a string or an array, got 5",
        "model.predict(['a', {}])": "TypeError: texts[1] must be a string, got an instance of Object",
        "model.predict('a'.repeat(4e6 + 1))": "RangeError: text 0 has length 4000001; the limit is 4000000",
        "model.predict('a', 'mood')": 'TypeError: options must be an object, got "mood"',
        "model.predict('a', { heads: [] })": 'TypeError: unknown option "heads"; the options are head, minConfidence',
        "model.predict('a', { head: 1 })": "TypeError: a head's name must be a string, got 1",
        "model.predict([], { head: 'star' })": 'Error: the model has no head "star"; its heads are side, mood',
        "model.predict('a', { minConfidence: NaN })": "RangeError: minConfidence must be a number from 0 to 1, got NaN",
        "model.aspects('a', { precision: 'f16' })": 'RangeError: precision must be "auto" or "f32", got "f16"',
        "model.predictHeads('a', [])": "TypeError: heads must be an array of one or more names",
        "model.explain('a', { head: 'terms' })": 'Error: head "terms" tags tokens, so it has no explanation',
        "load('mine.safetensors')": "TypeError: expected a model file's bytes as a Uint8Array or an ArrayBuffer",
        "load(undefined)": "TypeError: expected a model file's bytes",
        "load(new Uint8Array())": "Error: not a reelsense model",
        "load(Buffer.from(damaged, 'base64').subarray(0, -1))": "Error: the model file is truncated or corrupt",
        "load(Buffer.from(damaged, 'base64'))": "Error: the model file is corrupt: its checksum does not match",
    }
    calls = "".join(f"await (async () => {call})().then(() => 'no error', String), " for call in expected)
    expression = f"[{calls} model.predict('é chef superb w2').prediction]"
    *messages, prediction = run_script(expression, multi_head_file, damaged=base64.b64encode(damaged).decode())
    for message, prefix in zip(messages, expected.values(), strict=True):
        assert message.startswith(prefix)
    assert prediction == "positive"


def test_running_out_of_memory_names_the_cause(project):
    source = """
        import assert from "node:assert";
        import { load } from "reelsense";
        const model = await load();
        assert.throws(() => model.predict("é!".repeat(2e6)), /must be loaded again: out of memory/);
        assert.throws(() => model.predict("Good"), /must be loaded again: out of memory/);
    """
    run_node(project, source, "--wasm-max-mem-pages=256")


def test_a_page_fetches_each_model_when_needed_and_retries_after_a_failure(open_page):
    page = open_page("chromium")
    page.route("**/aspects.safetensors", lambda route: route.fulfill(status=503), times=1)
    page.evaluate("async () => { model = await (await import('./node_modules/reelsense/dist/index.js')).load() }")
    urls = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert [url.rsplit("/")[-1] for url in urls if url.endswith(".safetensors")] == ["sentiment.safetensors"]
    script = "model.aspects('The food was delicious.').then((spans) => spans[0].term, String)"
    assert re.fullmatch(r"Error: cannot fetch .*/aspects\.safetensors: HTTP status 503", page.evaluate(script))
    assert page.evaluate(script) == "food"


def test_the_scripts_in_the_manual(project, trained_file):
    shutil.copy(trained_file, project / "mine.safetensors")
    source = "".join(re.findall(r"^```js\n(.*?)^```", MANUAL, re.M | re.S))
    source, assertion_count = re.subn(r"^(.*); // (.*)$", r"assert.deepEqual(\1, \2);", source, flags=re.M)
    assert assertion_count > 0
    run_node(project, f'import assert from "node:assert/strict";\n{source}')


def test_the_page_in_the_manual(project, url, open_page):
    (project / "manual.html").write_text(re.search(r"^```html\n(.*?)^```", MANUAL, re.M | re.S)[1])
    page = open_page("chromium")
    page.goto(f"{url}manual.html")
    page.get_by_label("Review").fill(NEGATIVE_TEXT)
    expect(page.locator("output")).to_have_text("negative")


def test_the_types(project):
    (project / "consumer.ts").write_text("""
        import { load, type Model, type Prediction, type Span } from "reelsense";
        const model: Model = await load();
        const label: string | null = model.predict("a", { head: "stars" }).prediction;
        const rows: Prediction[] = model.predict(["a", null]);
        const confidence: number | null = model.predictHeads("a", ["stars"]).stars.confidence;
        const spans: Span[] | null = await model.aspects("a");
        const start: number = model.explain(["a"])[0].words[0].start;
        const labels: string[] | null = (await load<string[]>(new Uint8Array())).predict("a").prediction;
        // @ts-expect-error
        model.predict(5);
        // @ts-expect-error
        model.predictHeads("a", ["stars"]).sentiment;
        // @ts-expect-error
        model.predict("a").reason === "misspelled";
    """)
    compiler = ROOT / "crates" / "wasm" / "node_modules" / ".bin" / "tsc"
    arguments = [compiler, "--strict", "--noEmit", "--module", "nodenext", "--lib", "es2022", "consumer.ts"]
    subprocess.run(arguments, cwd=project, check=True)
