"""The table for docs/accuracy.md: every classifier on the same rows."""

import json
from collections.abc import Callable
from pathlib import Path

from .measure import call_in_subprocess, print_header, print_row, record_failure, run_reelsense
from .peers import classifiers
from .reviews import read_rows, write_rows

JOBS = ["built-in", "default", "fasttext", "nbsvm", "vader", "distilbert"]
NOTE = """
† Trained here: on IMDb's training half for the first two columns, on SST's
training phrases that are not neutral for the third, on the same 500 IMDb reviews for the fourth, and on TREC's
training questions for the last. A text with `no opinion` is scored by its likelier side, and any other
declined text counts as wrong."""


def evaluate(test: Path, *options: object) -> float:
    return json.loads(run_reelsense("evaluate", test, "--json", *options).stdout)["accuracy_by_likelier_side"]


def print_table(data: Path, scratch_directory: Path, jobs: list[str], smoke: bool) -> list[str]:
    """Returns the jobs that failed."""
    imdb = data / "imdb-test.csv"
    sst = data / "sst-dev.csv"
    sample = write_rows(scratch_directory / "sample.csv", read_rows(imdb)[: 10 if smoke else 1000])
    small_sample = write_rows(scratch_directory / "few.csv", read_rows(data / "imdb-train.csv")[:500])
    labels = {"0": "negative", "1": "negative", "3": "positive", "4": "positive"}
    graded = [row for row in read_rows(data / "sst-train.csv") if row["grade"] in labels]
    phrases = write_rows(
        scratch_directory / "sst.csv", ({"label": labels[row["grade"]], "text": row["text"]} for row in graded)
    )
    tasks = [
        (data / "imdb-train.csv", [imdb, sample]),
        (phrases, [sst]),
        (small_sample, [imdb]),
        (data / "trec-train.csv", [data / "trec-test.csv"]),
    ]

    def evaluate_default_recipe(train: Path, tests: list[Path]) -> list[float]:
        model = scratch_directory / "model.safetensors"
        run_reelsense("train", train, output=model)
        return [evaluate(test, "-m", model) for test in tests]

    def train_and_evaluate(learn: Callable[[Path, list[Path]], list[float]]) -> list[float | None]:
        return [score for train, tests in tasks for score in learn(train, tests)]

    def evaluate_peer(function: Callable[[Path, list[Path]], classifiers.Result]) -> list[float | None]:
        return train_and_evaluate(lambda train, tests: call_in_subprocess(function, train, tests).accuracies)

    def evaluate_pretrained(score: Callable[[Path], float], slow: bool = False) -> list[float | None]:
        return [None if slow else score(imdb), score(sample), score(sst), None, None]

    rows: dict[str, tuple[str, Callable[[], list[float | None]]]] = {
        "built-in": ("reelsense, built-in model", lambda: evaluate_pretrained(evaluate)),
        "default": ("reelsense, default recipe †", lambda: train_and_evaluate(evaluate_default_recipe)),
        "fasttext": ("fastText †", lambda: evaluate_peer(classifiers.evaluate_fasttext)),
        "nbsvm": ("NBSVM †", lambda: evaluate_peer(classifiers.evaluate_nbsvm)),
        "vader": ("VADER", lambda: evaluate_pretrained(classifiers.evaluate_vader)),
        "distilbert": ("DistilBERT SST-2", lambda: evaluate_pretrained(classifiers.evaluate_distilbert, slow=True)),
    }
    print_header("Classifier", "IMDb test", "1,000 of those", "SST dev", "IMDb test, from 500 reviews", "TREC")
    failed_jobs: list[str] = []
    for job in jobs:
        title, scores = rows[job]
        with record_failure(job, failed_jobs):
            print_row(title, *("" if score is None else f"{score:.1%}" for score in scores()))
    print(NOTE)
    return failed_jobs
