"""Write the students' training and validation files from the corpus and the teacher's labels."""

import argparse
import gc
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from aspect_rows import generate_gold_aspect_rows, generate_tagged_rows
from corpus import Corpus
from mix import DEFAULT_MIX_PATH, Mix, SetMix, read_mix
from sampling import Sampler
from sentiment_rows import TeacherRowGenerator, generate_template_rows, generate_validation_rows, generate_written_rows
from text_sets import TextSetBuilder

LABEL_DIRECTORY = Path(__file__).with_name("labels")
TRAINING_FILE = "train.jsonl"
VALIDATION_FILE = "validation.jsonl"
ASPECT_TRAINING_FILE = "aspects-train.jsonl"
ASPECT_VALIDATION_FILE = "aspects-validation.jsonl"


def write_shuffled(path: Path, parts: Mapping[str, Iterable[bytes]], sampler: Sampler) -> None:
    """Any prefix of the file is a uniform sample of it."""
    lines: list[bytes] = []
    for name, part in parts.items():
        previous_count = len(lines)
        lines.extend(part)
        print(f"{path.name}: {len(lines) - previous_count} rows of {name}", file=sys.stderr)
    lines.sort(key=lambda _: sampler.draw_uniform())
    temporary_path = path.with_suffix(".tmp")
    with temporary_path.open("wb") as file:
        file.writelines(lines)
    temporary_path.replace(path)


def write_sentiment_files(builder: TextSetBuilder, mix: Mix, output_directory: Path) -> None:
    validation_sampler = Sampler(0)
    validation_rows = generate_validation_rows(builder.corpus, validation_sampler)
    write_shuffled(output_directory / VALIDATION_FILE, {"gold": validation_rows}, validation_sampler)
    sampler = Sampler(mix.seed)
    generator = TeacherRowGenerator(builder, mix)
    parts = {name: generator.generate_rows(name, sampler) for name in mix.text_sets}
    parts["written"] = generate_written_rows(builder.corpus, mix.written, sampler)
    parts["templates"] = generate_template_rows(builder, mix, sampler)
    write_shuffled(output_directory / TRAINING_FILE, parts, sampler)


def write_aspect_files(builder: TextSetBuilder, mix: Mix, output_directory: Path) -> None:
    sampler = Sampler(mix.seed)
    validation_rows = generate_gold_aspect_rows(builder.corpus.validation_rows, SetMix(share=1, weight=1.0), sampler)
    write_shuffled(output_directory / ASPECT_VALIDATION_FILE, {"gold": validation_rows}, sampler)
    parts = {
        name: generate_gold_aspect_rows(builder.corpus.training_rows, settings, sampler)
        if name == "gold"
        else generate_tagged_rows(builder, name, settings, sampler)
        for name, settings in mix.aspect_sets.items()
    }
    write_shuffled(output_directory / ASPECT_TRAINING_FILE, parts, sampler)


FILE_WRITERS = {"sentiment": write_sentiment_files, "aspects": write_aspect_files}


def prepare_files(data_directory: Path, output_directory: Path, mix: Mix, tasks: Iterable[str]) -> None:
    gc.disable()  # Millions of long-lived objects and no cycles: collections only cost time.
    output_directory.mkdir(parents=True, exist_ok=True)
    builder = TextSetBuilder(Corpus(data_directory), LABEL_DIRECTORY)
    for task in tasks:
        FILE_WRITERS[task](builder, mix, output_directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("output_directory", metavar="OUTPUT", type=Path)
    parser.add_argument("--mix", type=Path, default=DEFAULT_MIX_PATH)
    parser.add_argument("--tasks", nargs="+", choices=FILE_WRITERS, default=list(FILE_WRITERS))
    arguments = parser.parse_args()
    prepare_files(arguments.data_directory, arguments.output_directory, read_mix(arguments.mix), arguments.tasks)


if __name__ == "__main__":
    main()
