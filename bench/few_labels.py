"""The table for docs/training.md: the default recipe and its peers, trained on the same few rows."""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from .measure import print_header, print_row, run_reelsense, time_call
from .peers import few_labels
from .peers.classifiers import compute_accuracy
from .reviews import read_rows, write_rows

Rows = list[dict[str, str]]
TIMED_ROW_COUNT = 1000
# The rows of a sample in which labels are flipped, and the number of those labels.
NOISY_ROW_COUNT = 1000
FLIPPED_ROW_COUNT = 50


@dataclass
class Task:
    title: str
    dataset: str
    # The training rows of each class, or of the classes in alphabetical order.
    class_sizes: int | tuple[int, ...]


TASKS = [
    Task("Banking77, 10 rows a class", "banking77", 10),
    Task("TREC, 16 rows a class", "trec", 16),
    Task("Tweets, 32 rows a class", "tweeteval", 32),
    Task("IMDb, 500 rows", "imdb", 250),
    Task("IMDb, 950 against 50 rows", "imdb", (50, 950)),
    *(
        Task(f"{dataset.title()}, {2 * size:,} rows", dataset, size)
        for dataset in ["german", "chinese"]
        for size in [25, 100, 500]
    ),
]
PEERS = {"tfidf": few_labels.predict_with_tfidf, "minilm": few_labels.predict_with_minilm}


def read_dataset(directory: Path, name: str) -> Rows:
    if (directory / f"{name}.csv").is_file():
        rows = read_rows(directory / f"{name}.csv")
    else:
        with (directory / f"{name}.jsonl").open(encoding="utf8") as file:
            rows = [json.loads(line) for line in file]
    return [{"text": row["text"], "label": str(row["label"])} for row in rows]


def sample_rows(rows: Rows, class_sizes: int | tuple[int, ...], seed: int) -> Rows:
    labels = sorted({row["label"] for row in rows})
    sizes = [class_sizes] * len(labels) if isinstance(class_sizes, int) else class_sizes
    remaining = Counter(dict(zip(labels, sizes, strict=True)))
    sample = []
    for row in random.Random(seed).sample(rows, len(rows)):
        remaining[row["label"]] -= 1
        if remaining[row["label"]] >= 0:
            sample.append(row)
    return sample


def get_column(rows: Rows, name: str) -> list[str]:
    return [row[name] for row in rows]


def evaluate_default_recipe(training: Rows, test: Path) -> float:
    model = test.with_name("model.safetensors")
    run_reelsense("train", write_rows(test.with_name("train.csv"), training), "--cross-validate", 0, output=model)
    return json.loads(run_reelsense("evaluate", test, "-m", model, "--json").stdout)["accuracy"]


def evaluate_peer(predict: Callable[[list[str], list[str], list[str]], list[str]], training: Rows, test: Rows) -> float:
    predictions = predict(get_column(training, "text"), get_column(training, "label"), get_column(test, "text"))
    return compute_accuracy(predictions, get_column(test, "label"))


def count_found_flips(rows: Rows, seed: int, scratch_directory: Path) -> int:
    """Flips labels in a sample of `rows`, and counts them among as many leading rows of `train --errors`."""
    rng = random.Random(seed)
    labels = sorted(set(get_column(rows, "label")))
    sample = rng.sample(list({row["text"]: row for row in rows}.values()), NOISY_ROW_COUNT)
    flipped = [
        row | {"label": rng.choice([label for label in labels if label != row["label"]])}
        for row in sample[:FLIPPED_ROW_COUNT]
    ]
    file = write_rows(scratch_directory / "noisy.csv", flipped + sample[FLIPPED_ROW_COUNT:])
    errors_file = scratch_directory / "errors.json"
    run_reelsense("train", file, "--errors", errors_file, output=scratch_directory / "model.safetensors")
    ranked_rows = json.loads(errors_file.read_text(encoding="utf8"))
    # The header is row 1.
    return sum(row["row"] - 2 < FLIPPED_ROW_COUNT for row in ranked_rows[:FLIPPED_ROW_COUNT])


def print_found_flips(data: Path, datasets: list[str], seed_count: int, scratch_directory: Path) -> None:
    print_header(f"{FLIPPED_ROW_COUNT} flipped labels", "Found in each sample")
    for dataset in dict.fromkeys(datasets):
        rows = read_dataset(data, f"{dataset}-train")
        print_row(
            dataset, ", ".join(str(count_found_flips(rows, seed, scratch_directory)) for seed in range(seed_count))
        )


def print_times(data: Path, scratch_directory: Path, has_minilm: bool) -> None:
    rows = random.Random(0).sample(read_dataset(data, "banking77-train"), TIMED_ROW_COUNT)
    file = write_rows(scratch_directory / "timed.csv", rows)
    model = scratch_directory / "model.safetensors"
    print_header(f"{TIMED_ROW_COUNT:,} rows of Banking77", "Seconds")
    for options in [[], ["--cross-validate", "0"]]:
        seconds = run_reelsense("train", file, *options, output=model, runs=3).seconds
        print_row(f"`{' '.join(['train', *options])}`", f"{seconds:.2f}")
    if has_minilm:
        few_labels.load_minilm()
        _, seconds = time_call(lambda: few_labels.embed_texts(get_column(rows, "text")))
        print_row("MiniLM, embedding alone", f"{seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.few_labels", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", help="the files that bench/README.md lists")
    parser.add_argument("--seeds", type=int, default=3, help="the number of samples of training rows")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--datasets", nargs="*", default=[task.dataset for task in TASKS])
    parser.add_argument("--test-rows", type=int, default=4000, help="the most rows of a test file to use")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        print_header("Task", "reelsense", *options.peers)
        for task in (task for task in TASKS if task.dataset in options.datasets):
            rows = read_dataset(options.data, f"{task.dataset}-train")
            samples = [sample_rows(rows, task.class_sizes, seed) for seed in range(options.seeds)]
            test = read_dataset(options.data, f"{task.dataset}-test")
            test = random.Random(0).sample(test, min(len(test), options.test_rows))
            test_file = write_rows(Path(directory, "test.csv"), test)
            scores = [mean(evaluate_default_recipe(sample, test_file) for sample in samples)]
            scores += [mean(evaluate_peer(PEERS[peer], sample, test) for sample in samples) for peer in options.peers]
            print_row(task.title, *(f"{score:.1%}" for score in scores))
        print_found_flips(options.data, options.datasets, options.seeds, Path(directory))
        print_times(options.data, Path(directory), "minilm" in options.peers)


if __name__ == "__main__":
    main()
