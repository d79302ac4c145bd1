"""The types of arguments and results."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FilePath: TypeAlias = str | os.PathLike[str]
Precision: TypeAlias = Literal["auto", "f32"]
Task: TypeAlias = Literal["single-label", "multi-label", "ordinal", "token-tags"]


class Head(TypedDict):
    """One output of a model."""

    task: Task
    labels: list[str]


class Columns(TypedDict):
    """The columns that `reelsense predict` adds to a file, for one single-label or ordinal head."""

    prediction: list[str | None]
    confidence: NDArray[np.float32]
    reason: list[str | None]


class Span(TypedDict):
    """The term at `text[start:end]`, with its label and that label's probability."""

    term: str
    start: int
    end: int
    label: str
    confidence: float


class Word(TypedDict):
    """The word at `text[start:end]`, and its contribution to the prediction."""

    text: str
    start: int
    end: int
    contribution: float


class Explanation(TypedDict):
    """A prediction with each word's contribution. A positive contribution supports the label `toward`."""

    prediction: str | None
    confidence: float | None
    reason: str | None
    scores: dict[str, float]
    toward: str | None
    words: list[Word]
