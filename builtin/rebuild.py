"""Rebuild the built-in models: write their training files to WORK, then train them. See docs/model.md.

DATA holds reviews.jsonl, and the files of corpus.HELD_OUT_FILES, which are read only to exclude their texts.
"""

import argparse
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mix import DEFAULT_MIX_PATH, read_mix
from prepare import ASPECT_TRAINING_FILE, ASPECT_VALIDATION_FILE, TRAINING_FILE, VALIDATION_FILE, prepare_files

RECIPE_DIRECTORY = Path(__file__).parent
CRATE_DIRECTORY = RECIPE_DIRECTORY.parent / "crates"


@dataclass
class Task:
    crate: str
    recipe: str
    training_file: str
    validation_file: str


TASKS = {
    "sentiment": Task("sentiment-data", "builtin.toml", TRAINING_FILE, VALIDATION_FILE),
    "aspects": Task("aspect-data", "aspects.toml", ASPECT_TRAINING_FILE, ASPECT_VALIDATION_FILE),
}


def rebuild_task(name: str, arguments: argparse.Namespace) -> None:
    task = TASKS[name]
    work_directory = arguments.work_directory
    # A child process returns its several gigabytes to the system before training starts.
    with ProcessPoolExecutor(1) as executor:
        mix = read_mix(arguments.mix)
        executor.submit(prepare_files, arguments.data_directory, work_directory, mix, [name]).result()
    model = work_directory / f"{name}.safetensors"
    command = [arguments.program, "train", work_directory / task.training_file, "--weight-column", "weight"]
    command += ["--recipe", RECIPE_DIRECTORY / task.recipe, "--validation", work_directory / task.validation_file]
    subprocess.run([*command, "--threads", "1", "-o", model], check=True)
    shutil.copyfile(model, CRATE_DIRECTORY / task.crate / "model.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("work_directory", metavar="WORK", type=Path)
    parser.add_argument("program", metavar="REELSENSE", nargs="?", default="reelsense")
    parser.add_argument("--mix", type=Path, default=DEFAULT_MIX_PATH)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    with ProcessPoolExecutor(len(arguments.tasks)) as executor:
        for future in [executor.submit(rebuild_task, task, arguments) for task in arguments.tasks]:
            future.result()


if __name__ == "__main__":
    main()
