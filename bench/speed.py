"""The table for docs/performance.md."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import arithmetic, interfaces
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
from .peers import classifiers, networks
from .reviews import read_rows, write_short_texts

EPOCHS = 3
RUN_COUNT = 5
SENTENCE = "Not bad at all, and better than I had feared."
NOTE = f"""
Rates are reviews a second on {CORE_COUNT} cores. Ours time the whole process, from raw CSV to a saved model or a scored
file, with default flags; the papers' networks train for {EPOCHS} epochs, and only the reviews that they learn from
are counted. Each is the best of up to {RUN_COUNT} runs, or as many as start within {TIME_BUDGET_SECONDS} seconds.
The peers that run those networks start warm, from token ids. "Of peak" divides our multiply-adds by the CPU's
peak rate in the same number format."""
AVX2_NOTE = """
Both sides are held to AVX2, except ONNX Runtime, which has no such setting and uses all that the CPU has, and
fastText and scikit-learn, which run as they were compiled."""


@dataclass
class Row:
    job: str
    ours: str
    peer_rates: str
    result: str
    of_peak: str = ""


def compare_rates(job: str, ours: float, peers: dict[str, float]) -> Row:
    """Compares reelsense's rate with the fastest peer's."""
    speedup = ours / max(peers.values())
    peer_rates = "; ".join(f"{name} {rate:,.0f}" for name, rate in sorted(peers.items(), key=lambda peer: -peer[1]))
    return Row(job, f"{ours:,.0f}", peer_rates, f"{speedup:.2f}x")


@dataclass
class TrainingResult:
    model: Path
    run: Run
    rate: float


class SpeedBenchmark:
    """Measures each of our own jobs once, however many rows show it."""

    def __init__(self, data: Path, scratch_directory: Path, avx2: bool, smoke: bool) -> None:
        self.train_file = data / "imdb-train.csv"
        self.test_file = data / "imdb-test.csv"
        self.scratch_directory = scratch_directory
        self.test_count = call_in_subprocess(count_rows, self.test_file)
        self.runs = 1 if smoke else RUN_COUNT
        self.short_text_count = 99 if smoke else 10**6
        self.peaks = arithmetic.measure_peaks(scratch_directory, avx2)
        self.trainings: dict[tuple[str, int], TrainingResult] = {}
        self.predictions: dict[tuple[str, int], float] = {}

    def get_training_result(self, preset: str, threads: int = CORE_COUNT) -> TrainingResult:
        if (preset, threads) not in self.trainings:
            model = self.scratch_directory / f"{preset}-{threads}.safetensors"
            options = ["--preset", preset, "--epochs", EPOCHS, "--json", *get_thread_options(threads)]
            run = run_reelsense("train", self.train_file, *options, output=model, runs=self.runs)
            review_count = EPOCHS * json.loads(run.stdout)["training_rows"]
            self.trainings[preset, threads] = TrainingResult(model, run, review_count / run.seconds)
        return self.trainings[preset, threads]

    def measure_predict_rate(self, preset: str = "built-in", threads: int = CORE_COUNT) -> float:
        if (preset, threads) not in self.predictions:
            options = [
                *([] if preset == "built-in" else ["-m", self.get_training_result(preset).model]),
                *get_thread_options(threads),
            ]
            run = run_reelsense(
                "predict", "-i", self.test_file, *options, output=self.scratch_directory / "out.csv", runs=self.runs
            )
            self.predictions[preset, threads] = self.test_count / run.seconds
        return self.predictions[preset, threads]

    def format_peak_share(self, preset: str, rate: float, training: bool) -> str:
        formats = [name for name in ("int8", "f32") if name in self.peaks]
        if not formats:
            return ""
        data = self.train_file if training else self.test_file
        multiply_add_count = call_in_subprocess(
            arithmetic.count_per_review, self.get_training_result(preset).model, data, training
        )
        share = rate * multiply_add_count / self.peaks[formats[0]]
        return f"{share:.0%} ({formats[0]}, {multiply_add_count / 1e6:.1f} M a review)"

    def compare_train(self, preset: str) -> Iterator[Row]:
        ours = self.get_training_result(preset)
        row = compare_rates(
            f"Train `{preset}`", ours.rate, call_in_subprocess(networks.train_torch, self.train_file, preset)
        )
        row.of_peak = self.format_peak_share(preset, ours.rate, training=True)
        yield row
        peak = ours.run.peak_megabytes
        yield Row("– peak memory", f"{peak:,.0f} MB", "", "")
        score = json.loads(run_reelsense("evaluate", self.test_file, "-m", ours.model, "--json").stdout)["accuracy"]
        yield Row("– test accuracy", f"{score:.1%}", "", "")

    def compare_keras(self, preset: str) -> Iterator[Row]:
        rate = self.get_training_result(preset).rate
        yield compare_rates(
            f"Train `{preset}`", rate, call_in_subprocess(networks.train_keras, self.train_file, preset)
        )

    def compare_predict(self, preset: str) -> Iterator[Row]:
        rate = self.measure_predict_rate(preset)
        row = compare_rates(
            f"Predict, `{preset}`", rate, call_in_subprocess(networks.predict_runtimes, self.test_file, preset)
        )
        row.of_peak = self.format_peak_share(preset, rate, training=False)
        yield row

    def compare_predict_built_in(self) -> Iterator[Row]:
        short_file = self.scratch_directory / "short.csv"
        call_in_subprocess(write_short_texts, self.test_file, short_file, self.short_text_count)
        fasttext = call_in_subprocess(classifiers.evaluate_fasttext, self.train_file, [self.test_file, short_file])
        output = self.scratch_directory / "out.csv"
        short_run = run_reelsense("predict", "-i", short_file, "--threads", 1, output=output, runs=self.runs)
        rates = {
            "Predict, built-in model, one core": self.measure_predict_rate(threads=1),
            "– a million sentences of under 20 words": self.short_text_count / short_run.seconds,
        }
        for (job, rate), peer_rate in zip(rates.items(), fasttext.reviews_per_second, strict=True):
            yield compare_rates(job, rate, {"fastText, on cleaned text,": peer_rate})

    def compare_train_default(self) -> Iterator[Row]:
        ours = run_reelsense(
            "train", self.train_file, output=self.scratch_directory / "default.safetensors", runs=self.runs
        ).seconds
        peer_seconds = call_in_subprocess(classifiers.evaluate_nbsvm, self.train_file, []).train_seconds
        row = compare_rates("Train the default recipe", 1 / ours, {"NBSVM": 1 / peer_seconds})
        row.ours = f"{ours:.1f} s"
        row.peer_rates = f"NBSVM in scikit-learn {peer_seconds:.1f} s"
        yield row

    def compare_threads(self) -> Iterator[Row]:
        for preset in networks.SHAPES:
            one, two = (self.get_training_result(preset, threads).rate for threads in (1, 2))
            yield compare_rates(f"Two threads, training `{preset}`", two, {"one thread": one})
        one, two = (self.measure_predict_rate(threads=threads) for threads in (1, 2))
        yield compare_rates("Two threads, predicting", two, {"one thread": one})

    def compare_sentence(self) -> Iterator[Row]:
        milliseconds = 1000 * run_reelsense("predict", SENTENCE, runs=self.runs).seconds
        yield Row("One sentence, start to exit", f"{milliseconds:.1f} ms", "", "")

    def compare_interface(self, job: str, measure: Callable[[Path, int], float]) -> Iterator[Row]:
        peers = {"our command line": self.measure_predict_rate()}
        yield compare_rates(job, self.test_count / call_in_subprocess(measure, self.test_file, self.runs), peers)


def count_rows(path: Path) -> int:
    return len(read_rows(path))


def get_thread_options(threads: int) -> list[object]:
    return [] if threads == CORE_COUNT else ["--threads", threads]


JOBS: dict[str, Callable[[SpeedBenchmark], Iterator[Row]]] = {
    "train-cnn7": partial(SpeedBenchmark.compare_train, preset="cnn7"),
    "train-cnn-blstm": partial(SpeedBenchmark.compare_train, preset="cnn-blstm"),
    "keras-cnn7": partial(SpeedBenchmark.compare_keras, preset="cnn7"),
    "keras-cnn-blstm": partial(SpeedBenchmark.compare_keras, preset="cnn-blstm"),
    "predict-cnn7": partial(SpeedBenchmark.compare_predict, preset="cnn7"),
    "predict-cnn-blstm": partial(SpeedBenchmark.compare_predict, preset="cnn-blstm"),
    "predict-built-in": SpeedBenchmark.compare_predict_built_in,
    "train-default": SpeedBenchmark.compare_train_default,
    "threads": SpeedBenchmark.compare_threads,
    "sentence": SpeedBenchmark.compare_sentence,
    "python": lambda bench: bench.compare_interface("A batch through Python", interfaces.time_python),
    "server": lambda bench: bench.compare_interface("Batches through the server", interfaces.time_server),
}


def print_table(data: Path, scratch_directory: Path, jobs: list[str], avx2: bool, smoke: bool) -> list[str]:
    """Returns the jobs that failed."""
    bench = SpeedBenchmark(data, scratch_directory, avx2, smoke)
    peaks = ", ".join(f"{rate / 1e9:,.0f} G in {name}" for name, rate in bench.peaks.items())
    print(f"The CPU's peak, in multiply-adds a second: {peaks or 'unknown'}.")
    print_header("Job", "reelsense", "Against", "Ratio", "Of peak")
    failed_jobs: list[str] = []
    for job in jobs:
        with record_failure(job, failed_jobs):
            for row in JOBS[job](bench):
                print_row(*vars(row).values())
    print(NOTE + AVX2_NOTE * avx2)
    return failed_jobs
