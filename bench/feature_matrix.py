"""The table of docs/performance.md that times each feature through each interface, on reviews other than films."""

import json
import random
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .interfaces import HOST, start_server
from .measure import (
    CORE_COUNT,
    call_in_subprocess,
    measure_best_seconds,
    print_header,
    print_row,
    record_failure,
    run_reelsense,
)
from .reviews import read_rows, write_rows

FILES = ["reviews.jsonl", "goemotions-train.jsonl"]
SOURCES = ["hotels", "clothing", "games", "apps-android"]
ROW_COUNTS = [100, 50_000]
SMOKE_ROW_COUNTS = [20]
MULTI_LABEL_TRAINING_ROW_COUNT = 2000
RUN_COUNT = 2
ONNX_BATCH_SIZE = 64
NOTE = f"""
Milliseconds on {CORE_COUNT} cores, the best of {RUN_COUNT} runs. The command is timed from the start of its process;
the other interfaces are already started, and have their model loaded."""


@dataclass(frozen=True)
class Feature:
    heads: tuple[str, ...] = ()
    aspects: bool = False
    explain: bool = False
    summarize: bool = False
    multi_label: bool = False

    def get_column_arguments(self) -> dict[str, Any]:
        """For `predict_columns` and `reelsense.spark.predict`."""
        return {"heads": self.heads or None, "aspects": self.aspects, "explain": self.explain}


JOBS = {
    "polarity": Feature(),
    "three-heads": Feature(heads=("polarity", "sentiment", "stars")),
    "multi-label": Feature(multi_label=True),
    "top-words": Feature(explain=True),
    "aspects": Feature(aspects=True),
    "summary": Feature(summarize=True),
}


def write_inputs(data: Path, scratch_directory: Path, row_counts: list[int]) -> None:
    with (data / "reviews.jsonl").open(encoding="utf8") as lines:
        records = map(json.loads, lines)
        rows = [{"source": row["source"], "text": row["text"]} for row in records if row["source"] in SOURCES]
    random.Random(0).shuffle(rows)
    for row_count in row_counts:
        write_rows(scratch_directory / f"{row_count}.csv", rows[:row_count])
    training_lines = (data / "goemotions-train.jsonl").read_bytes().splitlines(keepends=True)
    (scratch_directory / "emotions.jsonl").write_bytes(b"".join(training_lines[:MULTI_LABEL_TRAINING_ROW_COUNT]))


def time_command(feature: Feature, path: Path, model: Path | None) -> float | None:
    options: list[object] = ["-m", model] if model else []
    if feature.summarize:
        return run_reelsense("summarize", path, "--by", "source", "--json", *options, runs=RUN_COUNT).seconds
    options += [f"--head={head}" for head in feature.heads]
    options += ["--aspects"] * feature.aspects + ["--explain"] * feature.explain
    return run_reelsense("predict", "-i", path, *options, output=path.with_name("out.csv"), runs=RUN_COUNT).seconds


def time_python(feature: Feature, path: Path, model: Path | None) -> float | None:
    import pandas

    import reelsense

    frame = pandas.DataFrame(read_rows(path))
    loaded = reelsense.load(model)
    if feature.summarize:
        return measure_best_seconds(lambda: loaded.summarize(frame, by="source"), RUN_COUNT)
    arguments = feature.get_column_arguments()
    return measure_best_seconds(lambda: loaded.predict_columns(frame["text"], **arguments), RUN_COUNT)


def time_http(feature: Feature, path: Path, model: Path | None) -> float | None:
    """Posts the file."""
    parameters = {"head": feature.heads, "aspects": json.dumps(feature.aspects), "explain": json.dumps(feature.explain)}
    url = "/file/summarize?by=source" if feature.summarize else f"/file/score?{urlencode(parameters, doseq=True)}"
    body = path.read_bytes()

    def post_file() -> None:
        connection.request("POST", url, body)
        response = connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(f"the server answered {response.status}: {content.decode()}")

    with start_server(model) as port, closing(HTTPConnection(HOST, port)) as connection:
        return measure_best_seconds(post_file, RUN_COUNT)


def time_spark(feature: Feature, path: Path, model: Path | None) -> float | None:
    """From a cached DataFrame in local mode, to a sink that discards the rows."""
    if feature.summarize:
        return None
    import pandas
    from pyspark.sql import SparkSession

    import reelsense.spark

    builder = SparkSession.builder.master(f"local[{CORE_COUNT}]").config("spark.ui.showConsoleProgress", "false")
    with builder.getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        frame = spark.createDataFrame(pandas.DataFrame(read_rows(path))).repartition(CORE_COUNT).cache()
        scored = reelsense.spark.predict(frame, "text", model, **feature.get_column_arguments())
        # The first run also starts the workers and fills the cache.
        return measure_best_seconds(scored.write.format("noop").mode("overwrite").save, 1 + RUN_COUNT)


def time_onnx(feature: Feature, path: Path, model: Path | None) -> float | None:
    """`encode`, then ONNX Runtime on padded batches of texts of similar length."""
    if feature.summarize or feature.explain or feature.aspects:
        return None
    import numpy
    import onnxruntime

    import reelsense

    loaded = reelsense.load(model)
    heads = feature.heads or None
    loaded.export_onnx(path.with_name("model.onnx"), head=heads)
    session = onnxruntime.InferenceSession(path.with_name("model.onnx"))
    texts = sorted((row["text"] for row in read_rows(path)), key=len)

    def stack_rows(rows: list[Any]) -> Any:
        batch = numpy.full((len(rows), max(row.size for row in rows)), -1)
        for destination, row in zip(batch, rows, strict=True):
            destination[: row.size] = row
        return batch

    def predict() -> None:
        for start in range(0, len(texts), ONNX_BATCH_SIZE):
            encoded = [loaded.encode(text, head=heads) for text in texts[start : start + ONNX_BATCH_SIZE]]
            session.run(None, {name: stack_rows([inputs[name] for inputs in encoded]) for name in encoded[0]})

    return measure_best_seconds(predict, RUN_COUNT)


# Each returns seconds, or None if the interface lacks the feature.
INTERFACES: dict[str, Callable[[Feature, Path, Path | None], float | None]] = {
    "Command": time_command,
    "Python": time_python,
    "HTTP": time_http,
    "Spark": time_spark,
    "ONNX": time_onnx,
}


def print_table(data: Path, scratch_directory: Path, jobs: list[str], smoke: bool) -> list[str]:
    """Returns the jobs that failed."""
    row_counts = SMOKE_ROW_COUNTS if smoke else ROW_COUNTS
    call_in_subprocess(write_inputs, data, scratch_directory, row_counts)
    print_header("Feature", "Reviews", *INTERFACES)
    failed_jobs: list[str] = []
    for job in jobs:
        with record_failure(job, failed_jobs):
            feature = JOBS[job]
            model = scratch_directory / "emotions.safetensors" if feature.multi_label else None
            if model:
                run_reelsense("train", scratch_directory / "emotions.jsonl", "--cross-validate", 0, output=model)
            for row_count in row_counts:
                path = scratch_directory / f"{row_count}.csv"
                times = [call_in_subprocess(measure, feature, path, model) for measure in INTERFACES.values()]
                cells = ["" if seconds is None else f"{1000 * seconds:,.0f}" for seconds in times]
                print_row(job.replace("-", " "), f"{row_count:,}", *cells)
    print(NOTE)
    return failed_jobs
