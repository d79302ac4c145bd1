"""Labelled CSV files, and the cleaning that the peers use."""

import csv
import itertools
import random
import re
from collections.abc import Iterable
from pathlib import Path


def read_rows(path: Path | str) -> list[dict[str, str]]:
    """The rows in a fixed random order, so that any first part is a fair sample."""
    csv.field_size_limit(1 << 30)
    with open(path, newline="", encoding="utf8") as file:
        rows = list(csv.DictReader(file))
    random.Random(0).shuffle(rows)
    return rows


def read_labelled(path: Path | str) -> tuple[list[str], list[str]]:
    """The texts and the labels."""
    rows = read_rows(path)
    return [row["text"] for row in rows], [row["label"] for row in rows]


def write_rows(path: Path, rows: Iterable[dict[str, str]]) -> Path:
    rows = list(rows)
    with path.open("w", newline="", encoding="utf8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_short_texts(source: Path, path: Path, text_count: int) -> Path:
    """Writes `text_count` sentences of under 20 words from the reviews, repeating them if there are too few."""
    rows = (
        {"text": sentence.strip(), "label": row["label"]}
        for row in read_rows(source)
        for sentence in re.split(r"(?<=[.!?])\s+|<br />", row["text"])
        if 0 < len(sentence.split()) < 20
    )
    return write_rows(path, itertools.islice(itertools.cycle(rows), text_count))


def tokenize(text: str) -> list[str]:
    return re.findall(r"[a-z0-9']+|[!?]", text.lower().replace("<br />", " "))
