"""Runs reelsense and its peers side by side, and prints a Markdown table, each row as it is measured."""

import argparse
import os
import tempfile
from pathlib import Path

from . import accuracy, feature_matrix, features, speed
from .reviews import read_rows, write_rows

FILES = ["imdb-train", "imdb-test"]
ACCURACY_FILES = ["sst-train", "sst-dev", "trec-train", "trec-test"]
SMOKE_ROW_COUNT = 200
QUIET_ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONWARNINGS": "ignore", "TRANSFORMERS_VERBOSITY": "error"}
AVX2_ENVIRONMENT = {
    "REELSENSE_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def main() -> None:
    parser = argparse.ArgumentParser("bench/run", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", help="the CSV files that bench/README.md lists")
    choices = f"of {', '.join(speed.JOBS)}; with --accuracy, of {', '.join(accuracy.JOBS)}"
    choices += f"; with --wide, of {', '.join(features.JOBS)}"
    choices += f"; with --interfaces, of {', '.join(feature_matrix.JOBS)}"
    parser.add_argument("--only", metavar="JOB,...", help=f"run only these, {choices}")
    table = parser.add_mutually_exclusive_group()
    table.add_argument("--accuracy", action="store_true", help="compare accuracy, not speed")
    table.add_argument("--wide", action="store_true", help="time every feature on inputs of other shapes")
    table.add_argument("--interfaces", action="store_true", help="time each feature through each interface")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--smoke", action="store_true", help="use tiny inputs, to check that every job runs")
    options = parser.parse_args()

    table_module = (
        accuracy if options.accuracy else features if options.wide else feature_matrix if options.interfaces else speed
    )
    known_jobs = list(table_module.JOBS)
    jobs = options.only.split(",") if options.only else known_jobs
    if unknown := [job for job in jobs if job not in known_jobs]:
        parser.error(f"there is no job {unknown[0]!r}; the jobs are {', '.join(known_jobs)}")
    files = [options.data / f"{name}.csv" for name in FILES + ACCURACY_FILES * options.accuracy]
    if options.interfaces:
        files = [options.data / name for name in feature_matrix.FILES]
    if missing := [file for file in files if not file.is_file()]:
        parser.error(f"there is no file {missing[0]}")

    os.environ.update(QUIET_ENVIRONMENT | (AVX2_ENVIRONMENT if options.avx2 else {}))
    with tempfile.TemporaryDirectory() as directory:
        data = options.data
        scratch_directory = Path(directory)
        if options.smoke:
            print("A smoke test: these figures mean nothing.\n")
        if options.smoke and not options.interfaces:
            data = scratch_directory
            for file in files:
                write_rows(scratch_directory / file.name, read_rows(file)[:SMOKE_ROW_COUNT])
        if options.accuracy:
            failed_jobs = accuracy.print_table(data, scratch_directory, jobs, options.smoke)
        elif options.wide:
            failed_jobs = features.print_table(data, scratch_directory, jobs, options.smoke)
        elif options.interfaces:
            failed_jobs = feature_matrix.print_table(data, scratch_directory, jobs, options.smoke)
        else:
            failed_jobs = speed.print_table(data, scratch_directory, jobs, options.avx2, options.smoke)
    if failed_jobs:
        raise SystemExit(f"these jobs failed: {', '.join(failed_jobs)}")


if __name__ == "__main__":
    main()
