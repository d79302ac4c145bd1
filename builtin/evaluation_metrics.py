"""Metrics over the JSON output of `reelsense predict`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from aspect_rows import convert_to_byte_offsets
from corpus import Row

POLAR_LABELS = ("negative", "positive")
CALIBRATION_BIN_COUNT = 15


@dataclass
class Result:
    """A row, with the program's output record for each task."""

    row: Row
    records: dict[str, dict[str, Any]] = field(default_factory=dict)

    def get_scores(self, head: str) -> dict[str, float]:
        """Empty for a declined text, except one with the reason `no opinion`, which keeps its scores."""
        return self.records[head].get("scores") or {}


def compute_mean(values: Iterable[float]) -> float | None:
    items = list(values)
    return sum(items) / len(items) if items else None


def find_top_label(scores: dict[str, float]) -> str | None:
    return max(scores, key=scores.__getitem__, default=None)


def get_expected_labels(row: Row, head: str) -> list[str]:
    """Return the correct labels, or none if `row` has no label for `head`."""
    if head == "stars":
        return [str(row.stars)] if row.stars else []
    if not row.label or row.aspects is not None or (head == "polarity" and row.label not in POLAR_LABELS):
        return []
    return row.label.split("|")


def select_labelled(results: Iterable[Result], head: str) -> list[Result]:
    return [result for result in results if head in result.records and get_expected_labels(result.row, head)]


def is_correct(result: Result, head: str) -> bool:
    return find_top_label(result.get_scores(head)) in get_expected_labels(result.row, head)


def compute_accuracy(results: Iterable[Result], head: str) -> float | None:
    """`no opinion` is scored by its likelier side; any other declined row is wrong."""
    return compute_mean(is_correct(result, head) for result in select_labelled(results, head))


def compute_three_class_accuracy(results: Iterable[Result]) -> float | None:
    """`mixed` counts as `neutral`, in labels and in predictions."""

    def merge_middle(label: str | None) -> str | None:
        return label if label is None or label in POLAR_LABELS else "neutral"

    return compute_mean(
        merge_middle(find_top_label(result.get_scores("sentiment"))) == merge_middle(result.row.label)
        for result in select_labelled(results, "sentiment")
    )


def compute_calibration_error(results: Iterable[Result], head: str) -> float | None:
    """Expected calibration error of the top label, over bins of equal width."""
    scored = [result for result in select_labelled(results, head) if result.get_scores(head)]
    if not scored:
        return None
    confidences = np.array([max(result.get_scores(head).values()) for result in scored])
    outcomes = np.array([is_correct(result, head) for result in scored])
    bins = np.minimum(confidences * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights=confidences - outcomes)).sum() / len(scored))


def compute_aspect_f1(results: Sequence[Result]) -> float | None:
    """F1 of exact span and label."""
    match_count = 0
    span_count = 0
    for result in results:
        if result.row.aspects is None or "aspects" not in result.records:
            continue
        expected, predicted = (
            {(aspect["start"], aspect["end"], aspect["label"]) for aspect in aspects}
            for aspects in (
                convert_to_byte_offsets(result.row.text, result.row.aspects),
                result.records["aspects"]["aspects"] or [],
            )
        )
        match_count += len(expected & predicted)
        span_count += len(expected) + len(predicted)
    return 2 * match_count / span_count if span_count else None
