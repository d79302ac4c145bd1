"""Targets of the three heads: rows of probabilities in the order of HEAD_COLUMNS."""

import json

import numpy as np
from corpus import SENTIMENTS
from label_file import COLUMN_COUNT, HEAD_COLUMNS

HEAD_LABELS = {"polarity": ("negative", "positive"), "sentiment": SENTIMENTS, "stars": ("1", "2", "3", "4", "5")}
NEGATIVE_COLUMN, NEUTRAL_COLUMN, POSITIVE_COLUMN, MIXED_COLUMN = range(2, 6)
# A head whose columns are all zero has no target.
NEUTRAL_TARGET = np.array([0.5, 0.5, 0.02, 0.955, 0.02, 0.005, 0, 0, 0, 0, 0])
NEGATIVE_TARGET = np.array([0.98, 0.02, 0.94, 0.03, 0.015, 0.015, 0, 0, 0, 0, 0])
POSITIVE_TARGET = np.array([0.02, 0.98, 0.015, 0.03, 0.94, 0.015, 0, 0, 0, 0, 0])
TARGET_BY_POLARITY = {-1: NEGATIVE_TARGET, 0: NEUTRAL_TARGET, 1: POSITIVE_TARGET}
MIXED_TARGET = np.array([0.5, 0.5, 0.08, 0.03, 0.08, 0.81, 0, 0, 0, 0, 0])
TARGET_BY_LABEL = dict(zip(SENTIMENTS, (NEGATIVE_TARGET, NEUTRAL_TARGET, POSITIVE_TARGET, MIXED_TARGET), strict=True))
PROBABILITY_STEPS = 1000


def normalize_rows(values: np.ndarray) -> np.ndarray:
    return values / values.sum(1, keepdims=True)


def build_gold_target(label: str | None, stars: int | None) -> np.ndarray:
    """One-hot targets. The label "neutral|mixed", where either is correct, gives no sentiment target."""
    target = np.zeros(COLUMN_COUNT)
    for head, value in (("polarity", label), ("sentiment", label), ("stars", str(stars))):
        target[HEAD_COLUMNS[head]] = [value == name for name in HEAD_LABELS[head]]
    return target


def shrink_neutral_polarity(targets: np.ndarray, shrinkage: float) -> np.ndarray:
    """The teacher learns polarity from polar rows only, so it is arbitrarily confident on neutral texts."""
    result = targets.copy()
    columns = HEAD_COLUMNS["polarity"]
    result[:, columns] = 0.5 + (targets[:, columns] - 0.5) * (1 - shrinkage * targets[:, [NEUTRAL_COLUMN]])
    return result


def blend_with_gold(target: np.ndarray, label: str | None, stars: int | None, gold_share: float) -> np.ndarray:
    gold = build_gold_target(label, stars)
    if label and label not in HEAD_LABELS["polarity"]:
        gold[HEAD_COLUMNS["polarity"]] = 0.5
    if label == "neutral|mixed":
        middle = target[[NEUTRAL_COLUMN, MIXED_COLUMN]] + 1e-3
        gold[[NEUTRAL_COLUMN, MIXED_COLUMN]] = middle / middle.sum()
    result = target.copy()
    for columns in HEAD_COLUMNS.values():
        if gold[columns].any():
            result[columns] += gold_share * (gold[columns] - target[columns])
    return result


def format_target(target: np.ndarray) -> str:
    """Return the JSON members of the heads that have a target. Each head's probabilities sum to 1."""
    heads = {}
    for head, columns in HEAD_COLUMNS.items():
        probabilities = target[columns].tolist()
        if total := sum(probabilities):
            steps = [round(probability / total * PROBABILITY_STEPS) for probability in probabilities]
            steps[steps.index(max(steps))] += PROBABILITY_STEPS - sum(steps)
            heads[head] = {name: step / PROBABILITY_STEPS for name, step in zip(HEAD_LABELS[head], steps, strict=True)}
    return json.dumps(heads, separators=(",", ":"))[1:-1]
