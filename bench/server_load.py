"""Load test of `reelsense serve` on loopback, with wrk on the same machine.

    python bench/server_load.py target/release/reelsense --reviews imdb-test.csv

Sends single reviews until a million are answered, then batches, and times the command line on the same reviews.
Every stage ends within --seconds. Prints JSON; exits with 1 if a request failed.
"""

import argparse
import csv
import functools
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import timeit
import urllib.request
from pathlib import Path
from typing import Any

WRK_SCRIPT = r"""
local requests, sent = {}, 0

function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/predict", {["Content-Type"] = "application/json"}, body)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "seconds": %.3f, "p50_ms": %.3f, "p99_ms": %.3f, "max_ms": %.3f, "errors": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    latency.max / 1e3, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


def read_reviews(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return [row["text"] if "text" in row else row["review"] for row in csv.DictReader(file)]


def get_resident_mb(pid: int) -> float:
    return round(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024, 1)


def get_scored_text_count(url: str) -> int:
    with urllib.request.urlopen(f"{url}/metrics", timeout=30) as response:
        return int(re.findall(r"^reelsense_texts_total (\d+)", response.read().decode(), re.MULTILINE)[0])


def run_load(
    url: str, inputs: list[Any], connections: int, texts: int, seconds: int, directory: Path
) -> dict[str, float]:
    """Posts each of `inputs` in turn until `texts` texts are scored, or the time is up."""
    (directory / "post.lua").write_text(WRK_SCRIPT)
    (directory / "bodies").write_text("".join(json.dumps({"inputs": each}) + "\n" for each in inputs))
    target_count = get_scored_text_count(url) + texts
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "10s", "-s", "post.lua", url]
    with subprocess.Popen([*command, "--", "bodies"], cwd=directory, stdout=subprocess.PIPE, text=True) as wrk:
        # Requests still in flight are scored but not counted by wrk, hence one more for each connection.
        while wrk.poll() is None and get_scored_text_count(url) < target_count + connections:
            time.sleep(0.25)
        wrk.send_signal(signal.SIGINT)
        result: dict[str, float] = json.loads(wrk.communicate()[0].splitlines()[-1])
    return result | {"connections": connections, "requests_per_second": round(result["requests"] / result["seconds"])}


def measure_command_line_rate(binary: str, reviews: list[str], count: int, seconds: int, directory: Path) -> float:
    """Reviews a second of the whole `predict` command, from a CSV file to the null device; best of three."""
    with (directory / "reviews.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([text] for text in ["text", *itertools.islice(itertools.cycle(reviews), count)])
    command = [binary, "predict", "-i", str(directory / "reviews.csv"), "--format", "csv", "--quiet"]
    run = functools.partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True, timeout=seconds)
    return count / min(timeit.repeat(run, number=1, repeat=3))


def measure(options: argparse.Namespace, url: str, pid: int, directory: Path) -> dict[str, Any]:
    reviews = read_reviews(options.reviews)
    size = options.batch
    seconds = options.seconds
    # One pass first, so that "before" includes the tables and buffers that any use builds.
    run_load(url, reviews, options.connections, len(reviews), seconds, directory)
    before = get_resident_mb(pid)
    single = run_load(url, reviews, options.connections, options.requests, seconds, directory)
    single |= {"resident_mb_before": before, "resident_mb_after": get_resident_mb(pid)}

    stream = itertools.cycle(reviews)
    batches = [[[next(stream)] for _ in range(size)] for _ in range(max(len(reviews) // size, 1))]
    batch = run_load(url, batches, 4, options.requests, seconds, directory)
    rate = size * batch["requests"] / batch["seconds"]
    command_line = measure_command_line_rate(options.binary, reviews, options.requests // 4, seconds, directory)
    batch |= {"texts": size, "reviews_per_second": round(rate), "resident_mb_after": get_resident_mb(pid)}
    batch |= {"command_line_reviews_per_second": round(command_line), "ratio": round(rate / command_line, 3)}
    mean_bytes = sum(len(text.encode()) for text in reviews) // len(reviews)
    return {"cores": os.cpu_count(), "mean_review_bytes": mean_bytes, "single": single, "batch": batch}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="a release build of reelsense")
    parser.add_argument("--reviews", type=Path, required=True, help="CSV with a column text or review, such as IMDb's")
    parser.add_argument("--requests", type=int, default=1_000_000, help="reviews to send singly, and then in batches")
    parser.add_argument("--connections", type=int, default=32, help="for single reviews")
    parser.add_argument("--batch", type=int, default=250, help="reviews in a batch")
    parser.add_argument("--seconds", type=int, default=150, help="the longest that a stage may take")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen([options.binary, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stdout
            report = measure(options, server.stdout.readline().split()[-1], server.pid, Path(directory))
        finally:
            server.terminate()
    print(json.dumps(report, indent=2))
    return int(report["single"]["errors"] + report["batch"]["errors"] > 0)


if __name__ == "__main__":
    sys.exit(main())
