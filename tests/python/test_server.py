"""`reelsense serve`, as real clients and its manual use it. The limits are tested in crates/server."""

import http.client
import json
import math
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from conftest import ROOT
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from serving import NEGATIVE_TEXT, POSITIVE_TEXT, start_server

MANUAL = (ROOT / "docs" / "server.md").read_text(encoding="utf-8")
EXAMPLES = [
    (language, code)
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
    if "127.0.0.1:8080" in code
]


@pytest.fixture(scope="module")
def url():
    with start_server() as server:
        yield server.url


def test_the_hugging_face_client_gets_the_commands_scores(url, examples, predict_with_command):
    texts = [POSITIVE_TEXT, NEGATIVE_TEXT, *examples[0][:20]]
    client = InferenceClient(url, token="unused")
    for text, row in zip(texts, predict_with_command(texts), strict=True):
        ranking = client.text_classification(text)
        assert ranking[0].label == row["prediction"]
        assert {entry.label: entry.score for entry in ranking} == row["scores"]
    assert [entry.label for entry in client.text_classification(NEGATIVE_TEXT, top_k=1)] == ["negative"]
    probabilities = [entry.score for entry in client.text_classification(NEGATIVE_TEXT)]
    for function, to_probability in [("softmax", float), ("sigmoid", float), ("none", math.exp)]:
        ranking = client.text_classification(NEGATIVE_TEXT, function_to_apply=function)
        assert [to_probability(entry.score) for entry in ranking] == pytest.approx(probabilities, abs=1e-6)
    [declined] = client.text_classification("")
    assert (declined.label, declined.reason) == (None, predict_with_command([""])[0]["reason"])


def test_the_clients_token_is_the_api_key():
    with start_server(key="sesame") as server:
        assert InferenceClient(server.url, token="sesame").text_classification(POSITIVE_TEXT)[0].label == "positive"
        with pytest.raises(HfHubHTTPError, match="API key"):
            InferenceClient(server.url, token="wrong").text_classification(POSITIVE_TEXT)


def test_the_commands_options_reach_the_server(trained_file, predict_with_command):
    options = ["-m", trained_file, "--precision", "f32"]
    with start_server(*options, "--threads", 1, "--allow-host", "proxy.test", "--max-batch", 2) as server:
        ranking = requests.post(
            f"{server.url}/predict", json={"inputs": POSITIVE_TEXT}, headers={"Host": "proxy.test"}
        ).json()
        assert {entry["label"]: entry["score"] for entry in ranking} == predict_with_command([POSITIVE_TEXT], *options)[
            0
        ]["scores"]
        assert requests.post(server.url, json={"inputs": [POSITIVE_TEXT] * 3}).status_code == 413


def test_explanations_and_files_match_the_command(url, run_command, examples_file):
    explanation = requests.post(f"{url}/explain", json={"inputs": NEGATIVE_TEXT}).json()
    assert explanation == json.loads(run_command("explain", NEGATIVE_TEXT, "--json"))
    content = examples_file.read_bytes()
    scored = requests.post(f"{url}/file/score", data=content)
    assert scored.text.splitlines() == run_command("predict", "-i", examples_file, "--format", "csv").splitlines()
    summary = requests.post(f"{url}/file/summarize?by=film", data=content).json()
    assert summary == json.loads(run_command("summarize", examples_file, "--by", "film", "--json"))


def test_heads_and_aspects_match_the_command(run_command, predict_with_command, examples_file):
    text = "Café aside, the food was delicious but the service was terrible."
    [row] = predict_with_command([text], "--head", "stars", "--aspects")
    with start_server("--head", "stars") as server:
        ranking = InferenceClient(server.url, token="unused").text_classification(text)
        assert {entry.label: entry.score for entry in ranking} == row["scores"]
        assert requests.post(f"{server.url}/aspects", json={"inputs": text}).json()["aspects"] == row["aspects"] != []
        query = "head=sentiment&head=stars&aspects=true&explain=true"
        scored = requests.post(f"{server.url}/file/score?{query}", data=examples_file.read_bytes())
    expected = run_command("predict", "-i", examples_file, "--head=sentiment", "--head=stars", "--aspects", "--explain")
    assert scored.text.splitlines() == expected.splitlines()


def test_prometheus_reads_the_metrics(url):
    requests.post(url, json={"inputs": POSITIVE_TEXT})
    families = {family.name: family for family in text_string_to_metric_families(requests.get(f"{url}/metrics").text)}
    assert families["reelsense_texts"].samples[0].value >= 1
    assert families["reelsense_request_duration_seconds"].type == "histogram"
    assert all(f"`{name}" in MANUAL for name in families)


def test_api_conforms_to_openapi_document(tmp_path):
    # A schema cannot say which bytes are a file of reviews, so there a refusal may be right.
    settings = tmp_path / "schemathesis.toml"
    settings.write_text(
        '[[operations]]\ninclude-path-regex = "^/file/"\n'
        'checks.positive_data_acceptance.expected-statuses = ["200", "422"]\n'
        # The same holds for a session's file. Generated ids do not exist, and generated sessions are never closed.
        '[[operations]]\ninclude-path-regex = "^/sessions"\n'
        'checks.positive_data_acceptance.expected-statuses = ["2xx", "404", "422", "429"]\n'
    )
    with start_server(key="sesame") as server:
        # The document is public, so it cannot list the model's heads.
        schema = requests.get(f"{server.url}/openapi.json").json()
        heads = requests.get(f"{server.url}/info", headers={"Authorization": "Bearer sesame"}).json()["heads"]
        schema["components"]["schemas"]["HeadName"]["enum"] = [None, *(head["name"] for head in heads)]
        schema["components"]["schemas"]["TagHeadName"]["enum"] = [None]
        (tmp_path / "openapi.json").write_text(json.dumps(schema))
        command = [sys.executable, "-m", "schemathesis.cli", "--config-file", settings, "run"]
        command += ["openapi.json", "--url", server.url, "--header", "Authorization: Bearer sesame"]
        command += ["--checks", "all", "--max-examples", "25", "--seed", "1", "--phases", "examples,coverage,fuzzing"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 20" in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_released_after_bursts():
    def get_resident_mb():
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) >> 10

    with start_server("--threads", 2) as server:
        initial_mb = get_resident_mb()
        for _ in range(3):
            # The last byte is withheld so that all 64 bodies are in memory at once. They are invalid, to save time.
            connections = [http.client.HTTPConnection(server.url.removeprefix("http://")) for _ in range(64)]
            for index, connection in enumerate(connections):
                body = b"x" * ((2 + index % 8) << 20)
                connection.request("POST", "/", body, {"Content-Length": str(len(body) + 1)})
            assert get_resident_mb() - initial_mb > 250
            for connection in connections:
                connection.send(b"x")
                assert connection.getresponse().status == 400
            for connection in connections:
                connection.close()
        assert get_resident_mb() - initial_mb < 100


@pytest.mark.skipif(os.name == "nt", reason="sends Unix signals")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_open_requests_finish_and_no_text_is_logged(signal_number):
    body = json.dumps({"inputs": POSITIVE_TEXT}).encode()
    with start_server() as server:
        for path in ["/", "/explain", "/file/score?name=wonderful.csv", "/wonderful"]:
            for data in [body, body[:-1], b'{"wonderful": 1}']:
                requests.post(server.url + path, data=data)
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
        connection.request("POST", "/predict", headers={"Content-Length": str(len(body))})
        while "reelsense_open_requests 1" not in requests.get(f"{server.url}/metrics").text:
            time.sleep(0.01)
        server.send_signal(signal_number)
        time.sleep(0.5)
        assert server.poll() is None
        connection.send(body)
        assert json.load(connection.getresponse())[0]["label"] == "positive"
        assert server.communicate(timeout=60) == ("", "")
        assert server.returncode == 0


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(url, language, code, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    strict_curl = 'set -e; curl() { command curl --silent --fail-with-body "$@"; }\n'
    code = code.replace("http://127.0.0.1:8080", url)
    command = ["bash", "-c", strict_curl + code] if language == "sh" else [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr

    # A comment shows what is printed, with … for what depends on the model.
    expected_output = re.findall(r"^# (.*)$", code, re.MULTILINE)
    assert re.search(
        ".*".join(re.escape(line).replace("…", ".*") for line in expected_output), result.stdout, re.DOTALL
    )
    assert expected_output


def test_manual_states_default_limits(url):
    limits = requests.get(f"{url}/info").json()["limits"]
    for name, value in limits.items():
        expected = f"{value >> 20} MB" if name.endswith("bytes") else f"{value:,.0f}"
        assert re.search(rf"^\| `{name}` \|[^|]*\| {expected} \|", MANUAL, re.MULTILINE), name
