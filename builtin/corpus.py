"""Load reviews.jsonl, without the training rows that repeat a validation or test text."""

import csv
import json
import re
import string
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypedDict

SENTIMENTS = ("negative", "neutral", "positive", "mixed")
HELD_OUT_FILES = ("imdb-test.csv", "sst-dev.csv", "sst-dev-neutral.csv")
ASPECT_SOURCE_PREFIXES = ("dmaste", "memd", "oats", "mams")
# The rows of these sources are fragments or edits of other rows.
FRAGMENT_SOURCES = ("sst", "derived")
SENTENCE = re.compile(
    r"[^ \n](?:[^.!?\n]+|(?<=\bMr)\.|(?<=\bMrs)\.|(?<=\bDr)\.|(?<=\b[A-Z])\.|[.!?](?![\"')]*(?: |\n|$)))*[.!?]*[\"')]*",
    re.ASCII,
)
IGNORED_BYTES = (string.punctuation + string.whitespace).encode()


class Aspect(TypedDict):
    start: int
    end: int
    label: str


@dataclass(slots=True)
class Row:
    source: str
    text: str
    label: str | None = None
    stars: int | None = None
    aspects: list[Aspect] | None = None  # Offsets are in characters.


def replace_line_breaks(text: str) -> str:
    return text.replace("<br /><br />", "\n").replace("<br />", "\n")


def compute_text_key(text: str) -> bytes:
    """Return a key that is equal for texts that differ only in ASCII case, punctuation and spacing."""
    return text.encode().lower().translate(None, IGNORED_BYTES)


def split_sentences(text: str) -> list[str]:
    return SENTENCE.findall(text)


def read_csv_rows(path: Path) -> list[Row]:
    """Read the columns `text` and, if present, `label`. The source is the file's stem."""
    with path.open(newline="", encoding="utf8") as file:
        return [Row(path.stem, record["text"], record.get("label")) for record in csv.DictReader(file)]


def read_splits(data_directory: Path) -> dict[str, list[Row]]:
    splits = defaultdict(list)
    with (data_directory / "reviews.jsonl").open(encoding="utf8", newline="\n") as file:
        for record in map(json.loads, file):
            row = Row(record["source"], record["text"], record.get("label"), record.get("stars"), record.get("aspects"))
            splits[record["split"]].append(row)
    return splits


def group_by_source(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.source].append(row)
    return groups


class Corpus:
    def __init__(self, data_directory: Path) -> None:
        splits = read_splits(data_directory)
        self.validation_rows = splits["validation"]
        self.test_rows = splits["test"]
        held_out_rows = self.validation_rows + self.test_rows
        for name in HELD_OUT_FILES:
            held_out_rows += read_csv_rows(data_directory / name)
        self.held_out_keys = {compute_text_key(replace_line_breaks(row.text)) for row in held_out_rows} - {b""}
        for row in splits["train"]:
            if row.aspects is None:
                row.text = replace_line_breaks(row.text)
        self.training_rows = [row for row in splits["train"] if not self.is_held_out(row.text)]

    def is_held_out(self, text: str) -> bool:
        return compute_text_key(text) in self.held_out_keys

    @cached_property
    def documents(self) -> list[tuple[str, list[str]]]:
        """The source and sentences of each training row outside FRAGMENT_SOURCES."""
        rows = (row for row in self.training_rows if row.source not in FRAGMENT_SOURCES)
        return [(row.source, split_sentences(row.text)) for row in rows]
