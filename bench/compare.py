"""Times two reelsense binaries side by side, and prints a Markdown table.

    python -m bench.compare BASELINE CANDIDATE DATA_DIR

Both binaries get the same input and model files; the baseline writes the models. Runs alternate between the
binaries, and each figure is the best wall-clock time of the whole process.
"""

import argparse
import tempfile
import time
from pathlib import Path

from .measure import CORE_COUNT, print_header, print_row, record_failure, run_once
from .reviews import read_rows, write_rows

PRESETS = ["default", "cnn7", "cnn7-tuned", "cnn-blstm"]
PREDICTION_PRESETS = ["default", "cnn7", "cnn-blstm"]
TRAINING_ROW_COUNT = 8000
EPOCH_COUNT = 2
MIN_ROUND_COUNT = 3
MAX_ROUND_COUNT = 200


def run_binary(binary: Path, arguments: list[object]) -> float:
    """Returns the seconds of one run. The file after `-o` is removed first, because replacing it adds an fsync."""
    command = [str(binary), *map(str, arguments)]
    if "-o" in command:
        Path(command[command.index("-o") + 1]).unlink(missing_ok=True)
    return run_once(command).seconds


def create_jobs(baseline: Path, data: Path, directory: Path) -> dict[str, list[object]]:
    """Writes the inputs and models into `directory`, and returns the arguments of each job."""
    test_file = data / "imdb-test.csv"
    training_file = write_rows(directory / "train.csv", read_rows(data / "imdb-train.csv")[:TRAINING_ROW_COUNT])
    to_csv = ["-o", directory / "output.csv"]
    jobs: dict[str, list[object]] = {
        "start-up": ["predict", "Not bad at all."],
        "predict built-in (CSV to CSV)": ["predict", "-i", test_file, *to_csv],
        "explain built-in": ["predict", "-i", test_file, "--explain", *to_csv],
    }
    for extension in ["jsonl", "parquet"]:
        input_file = directory / f"input.{extension}"
        run_binary(baseline, ["predict", "-i", test_file, "-o", input_file])
        jobs[f"read {extension}"] = ["predict", "-i", input_file, *to_csv]
        jobs[f"write {extension}"] = ["predict", "-i", test_file, "-o", directory / f"output.{extension}"]
    for preset in PRESETS:
        train = ["train", training_file, "--preset", preset, "--epochs", EPOCH_COUNT]
        jobs[f"train {preset}"] = [*train, "-o", directory / "output.safetensors"]
        if preset in PREDICTION_PRESETS:
            model = directory / f"{preset}.safetensors"
            run_binary(baseline, [*train, "-o", model])
            jobs[f"predict {preset}"] = ["predict", "-i", test_file, "-m", model, *to_csv]
    return jobs


def time_job(binaries: list[Path], arguments: list[object], budget_seconds: float) -> tuple[list[float], int]:
    """Returns each binary's best time, and the number of rounds."""
    best_seconds = [float("inf")] * len(binaries)
    deadline = time.monotonic() + budget_seconds
    round_count = 0
    while round_count < MIN_ROUND_COUNT or (round_count < MAX_ROUND_COUNT and time.monotonic() < deadline):
        # The order alternates, so that neither binary always runs on a warmer cache.
        for index in [0, 1] if round_count % 2 == 0 else [1, 0]:
            best_seconds[index] = min(best_seconds[index], run_binary(binaries[index], arguments))
        round_count += 1
    return best_seconds, round_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("candidate", type=Path)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", help="holds imdb-train.csv and imdb-test.csv")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only the jobs whose name contains TEXT")
    parser.add_argument("--seconds", type=float, default=10, help="the time budget of each job (default: 10)")
    options = parser.parse_args()
    binaries = [options.baseline.resolve(), options.candidate.resolve()]
    failed_jobs: list[str] = []
    with tempfile.TemporaryDirectory() as directory:
        jobs = create_jobs(binaries[0], options.data, Path(directory))
        jobs = {name: arguments for name, arguments in jobs.items() if options.only in name}
        if not jobs:
            parser.error(f"no job name contains {options.only!r}")
        print(f"Milliseconds on {CORE_COUNT} cores. A relative speed above 1 means that the candidate is faster.")
        print_header("Job", "Baseline", "Candidate", "Relative speed", "Best of")
        for name, arguments in jobs.items():
            with record_failure(name, failed_jobs):
                best_seconds, round_count = time_job(binaries, arguments, options.seconds)
                milliseconds = [f"{1000 * seconds:,.1f}" for seconds in best_seconds]
                print_row(name, *milliseconds, f"{best_seconds[0] / best_seconds[1]:.3f}", round_count)
    if failed_jobs:
        raise SystemExit(f"these jobs failed: {', '.join(failed_jobs)}")


if __name__ == "__main__":
    main()
