"""Train the members of the ensemble teacher on the rows' own labels. A file that exists in WORK is not made again."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from aspect_rows import generate_gold_aspect_rows
from corpus import Corpus, Row
from evaluate import build_edited_reviews
from mix import SetMix
from sampling import Sampler
from targets import HEAD_LABELS
from teacher_vectors import write_extended_vectors

RECIPE_DIRECTORY = Path(__file__).parent
HEADS = ("sentiment", "stars")


def write_json_lines(path: Path, records: Iterable[dict[str, object]]) -> Path:
    with path.open("w", encoding="utf8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def write_labelled_rows(path: Path, rows: list[Row]) -> Path:
    """Weights favor long texts, and the rarer polarity of each source."""
    counts = Counter((row.source, row.label) for row in rows)

    def create_record(row: Row) -> dict[str, object]:
        weight = min(3.5, max(0.6, (len(row.text) / 100) ** 0.5))
        if row.label in HEAD_LABELS["polarity"]:
            polar_count = counts[row.source, "negative"] + counts[row.source, "positive"]
            weight *= (polar_count / 2 / counts[row.source, row.label]) ** 0.5
        sentiment = row.label if row.label in HEAD_LABELS["sentiment"] else None
        return {"text": row.text, "sentiment": sentiment, "stars": row.stars, "weight": round(weight, 2)}

    return write_json_lines(path, (create_record(row) for row in rows if row.label and row.aspects is None))


def write_aspect_rows(path: Path, rows: list[Row]) -> Path:
    path.write_bytes(b"".join(generate_gold_aspect_rows(rows, SetMix(share=1, weight=1.0), Sampler(0))))
    return path


def train_models(program: str, corpus: Corpus, work_directory: Path) -> None:
    def run_command(output_name: str, *arguments: str | Path) -> Path:
        output_path = work_directory / output_name
        if not output_path.exists():
            subprocess.run([program, *arguments, "-o", output_path], check=True)
        return output_path

    texts = (row.text for row in corpus.training_rows if row.source not in ("derived", "sst"))
    text_path = write_json_lines(work_directory / "texts.jsonl", ({"text": text} for text in texts))
    vector_flags = "--method skip-gram --dim 96 --window 3 --min-count 4 --epochs 2".split()
    vector_path = run_command("vectors.txt", "vectors", text_path, *vector_flags)
    extended_path = work_directory / "extended-vectors.txt"
    if not extended_path.exists():
        write_extended_vectors(vector_path, extended_path)

    edited_rows = build_edited_reviews(row for row in corpus.training_rows if row.source == "imdb")
    training_path = write_labelled_rows(work_directory / "labelled.jsonl", corpus.training_rows + edited_rows)
    validation_path = write_labelled_rows(work_directory / "labelled-validation.jsonl", corpus.validation_rows)
    train = ("train", training_path, "--validation", validation_path, "--weight-column", "weight", "--recipe")
    for head in HEADS:
        flags = ("--vectors", vector_path, "--label-column", head)
        run_command(f"{head}.safetensors", *train, RECIPE_DIRECTORY / "teacher_shallow.toml", *flags)
    deep_recipe = RECIPE_DIRECTORY / "teacher_deep.toml"
    deep_path = run_command("deep.safetensors", *train, deep_recipe, "--vectors", extended_path)

    training_path = write_aspect_rows(work_directory / "tagged.jsonl", corpus.training_rows)
    validation_path = write_aspect_rows(work_directory / "tagged-validation.jsonl", corpus.validation_rows)
    tagger_flags = ("--recipe", RECIPE_DIRECTORY / "teacher_tagger.toml", "--from", deep_path)
    run_command("tagger.safetensors", "train", training_path, "--validation", validation_path, *tagger_flags)
