"""The table of docs/performance.md that times jobs on inputs of other shapes, with no peer beside it."""

import string
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import interfaces
from .measure import (
    CORE_COUNT,
    TIME_BUDGET_SECONDS,
    Run,
    call_in_subprocess,
    print_header,
    print_row,
    record_failure,
    run_reelsense,
)
from .reviews import read_rows, write_rows, write_short_texts

RUN_COUNT = 3
CYRILLIC = str.maketrans(string.ascii_letters, "абцдефгхийклмнопярстувшжыз" * 2)
NOTE = f"""
Seconds on {CORE_COUNT} cores: the best of up to {RUN_COUNT} runs, or as many as start within
{TIME_BUDGET_SECONDS} seconds. The command line is timed from the start of its process;
Python and the server from texts in memory. Unless a row says otherwise, the input is IMDb's test half and
the model is the built-in one."""
Row = tuple[str, Run, list[float]]


def write_inputs(data: Path, scratch_directory: Path, smoke: bool) -> None:
    train = read_rows(data / "imdb-train.csv")
    test = read_rows(data / "imdb-test.csv")
    write_rows(scratch_directory / "sentence.csv", [{"text": "Not bad at all.", "label": ""}])
    write_short_texts(data / "imdb-test.csv", scratch_directory / "short.csv", 99 if smoke else 10**6)
    write_rows(scratch_directory / "huge.csv", [{"text": " ".join(row["text"] for row in test)[: 10**7], "label": ""}])
    for name, rows in [("cyrillic-train", train[:5000]), ("cyrillic", test)]:
        write_rows(
            scratch_directory / f"{name}.csv",
            ({"text": row["text"].translate(CYRILLIC), "label": row["label"]} for row in rows),
        )
    write_rows(scratch_directory / "few.csv", train[:200])
    classes = ({"text": row["text"], "label": f"{row['label']} {len(row['text']) % 10}"} for row in train[:5000])
    write_rows(scratch_directory / "classes.csv", classes)


class FeatureBenchmark:
    def __init__(self, data: Path, scratch_directory: Path, smoke: bool) -> None:
        self.data = data
        self.scratch_directory = scratch_directory
        self.test_file = data / "imdb-test.csv"
        self.runs = 1 if smoke else RUN_COUNT
        self.run_command = partial(run_reelsense, runs=self.runs)
        call_in_subprocess(write_inputs, data, scratch_directory, smoke)

    def time_all_interfaces(self, title: str, file: Path, model: Path | None = None, explain: bool = False) -> Row:
        options = [*(["-m", model] if model else []), *["--explain"] * explain]
        run = self.run_command("predict", "-i", file, *options, output=self.scratch_directory / "out.csv")
        others = [call_in_subprocess(interfaces.time_python, file, self.runs, model, explain)]
        # The server explains one text a request.
        if not explain:
            others.append(call_in_subprocess(interfaces.time_server, file, self.runs, model))
        return title, run, others

    def time_predict(self) -> Iterator[Row]:
        yield self.time_all_interfaces("Predict one sentence", self.scratch_directory / "sentence.csv")
        yield self.time_all_interfaces("Predict a million short texts", self.scratch_directory / "short.csv")
        yield self.time_all_interfaces("Predict one text of 10 MB", self.scratch_directory / "huge.csv")
        model = self.scratch_directory / "cyrillic.safetensors"
        run_reelsense("train", self.scratch_directory / "cyrillic-train.csv", output=model)
        yield self.time_all_interfaces(
            "Predict in Cyrillic letters, default recipe", self.scratch_directory / "cyrillic.csv", model
        )
        run = self.run_command(
            "predict", "-i", self.test_file, "--precision", "f32", output=self.scratch_directory / "out.csv"
        )
        yield "Predict with `--precision f32`", run, []

    def time_formats(self) -> Iterator[Row]:
        for name in ["csv", "jsonl", "json", "parquet", "xlsx"]:
            file = self.scratch_directory / f"scored.{name}"
            yield f"Predict from CSV to `.{name}`", self.run_command("predict", "-i", self.test_file, output=file), []
            if name != "csv":
                yield (
                    "– and from that to CSV",
                    self.run_command("predict", "-i", file, output=self.scratch_directory / "out.csv"),
                    [],
                )

    def time_explain(self) -> Iterator[Row]:
        yield self.time_all_interfaces("Explain", self.test_file, explain=True)
        yield self.time_all_interfaces("Explain one text of 10 MB", self.scratch_directory / "huge.csv", explain=True)
        yield "`summarize --by label`", self.run_command("summarize", self.test_file, "--by", "label"), []
        yield (
            "`evaluate --report`",
            self.run_command("evaluate", self.test_file, "--report", self.scratch_directory / "report.html"),
            [],
        )

    def time_train(self) -> Iterator[Row]:
        train = partial(self.run_command, "train", output=self.scratch_directory / "model.safetensors")
        yield "Train on 200 reviews", train(self.scratch_directory / "few.csv"), []
        yield "Train `--from builtin` on them", train(self.scratch_directory / "few.csv", "--from", "builtin"), []
        yield "Train on 5,000 reviews in 20 classes", train(self.scratch_directory / "classes.csv"), []

    def time_vectors(self) -> Iterator[Row]:
        for method in ["glove", "skip-gram"]:
            options = [self.data / "imdb-train.csv", "--method", method]
            run = self.run_command("vectors", *options, output=self.scratch_directory / "vectors.txt")
            yield f"`vectors --method {method}`, on the training half", run, []


JOBS: dict[str, Callable[[FeatureBenchmark], Iterator[Row]]] = {
    job.__name__.removeprefix("time_"): job
    for job in [
        FeatureBenchmark.time_predict,
        FeatureBenchmark.time_formats,
        FeatureBenchmark.time_explain,
        FeatureBenchmark.time_train,
        FeatureBenchmark.time_vectors,
    ]
}


def print_table(data: Path, scratch_directory: Path, jobs: list[str], smoke: bool) -> list[str]:
    """Returns the jobs that failed."""
    benchmark = FeatureBenchmark(data, scratch_directory, smoke)
    print_header("Job", "Command line", "Its peak memory", "Python", "Server")
    failed_jobs: list[str] = []
    for job in jobs:
        with record_failure(job, failed_jobs):
            for title, run, others in JOBS[job](benchmark):
                times = [f"{seconds:.{2 if seconds > 0.1 else 4}f}" for seconds in [run.seconds, *others]] + ["", ""]
                print_row(title, times[0], f"{run.peak_megabytes:,.0f} MB", *times[1:3])
    print(NOTE)
    return failed_jobs
