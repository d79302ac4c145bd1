"""Timing, child processes and table output."""

import multiprocessing
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
CORE_COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# A command is not started again once its runs have taken this many seconds.
TIME_BUDGET_SECONDS = 10


def time_call(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def measure_best_seconds(work: Callable[[], object], runs: int) -> float:
    return min(time_call(work)[1] for _ in range(runs))


def call_in_subprocess(function: Callable[..., T], *arguments: Any) -> T:
    """Calls `function` in a new process, so that its threads and memory are released afterward."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    stdout: str


def run_reelsense(*arguments: object, output: Path | None = None, runs: int = 1) -> Run:
    """The fastest run of our command, timed from the start of its process to the end."""
    command = [os.environ["REELSENSE_BIN"], *map(str, arguments), *(["-o", str(output)] if output else [])]
    results: list[Run] = []
    while len(results) < runs and sum(run.seconds for run in results) < TIME_BUDGET_SECONDS:
        if output:
            output.unlink(missing_ok=True)
        results.append(run_once(command))
    return min(results, key=lambda run: run.seconds)


def run_once(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([*command, "--quiet"], stdout=subprocess.PIPE, encoding="utf8") as process:
        stdout = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), stdout)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@contextmanager
def record_failure(job: str, failed_jobs: list[str]) -> Iterator[None]:
    """Prints a failure row for a job that raises, and lets the other jobs run."""
    try:
        yield
    except Exception:
        traceback.print_exc()
        print_row(job, "**failed**")
        failed_jobs.append(job)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles), flush=True)
