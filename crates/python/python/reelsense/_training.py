"""Trains the heads that a recipe declares."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._model import Model
from ._native import train_heads
from ._targets import format_targets
from ._texts import Texts, convert_texts
from ._types import FilePath

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def train(
    texts: Texts,
    targets: Any,
    recipe: FilePath,
    *,
    sample_weight: ArrayLike | None = None,
    start_from: Model | None = None,
    encoder_rate: float | None = None,
    epochs: int | None = None,
    vectors: FilePath | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """Train a model with the heads that a recipe declares. Rows without a text or any target are skipped.

    Args:
        texts: The texts.
        targets: A mapping, data frame or Arrow table with each head's column. A target is a label, a list of
            labels, a dict from labels to probabilities, a list of spans with character offsets, or missing.
        recipe: A recipe file with `[[heads]]`.
        sample_weight: A factor on each row's loss. A row of weight 0 is ignored.
        start_from: A model to fine-tune.
        encoder_rate: A factor on the learning rate of the encoder of `start_from`; 0 freezes it.
        epochs: Overrides the recipe's epoch count.
        vectors: A file of word vectors to initialize the embeddings from.
        seed: The random seed.
        threads: The number of threads; by default, one for each core.
    """
    if not hasattr(targets, "columns") and not isinstance(targets, Mapping):
        raise TypeError(f"targets must be a mapping or data frame of columns, not {type(targets).__name__}")
    names = list(getattr(targets, "column_names", getattr(targets, "columns", targets)))

    def read_column(name: str) -> list[str]:
        if name not in names:
            raise ValueError(f"the recipe needs the column {name!r}, but targets has {names}")
        return format_targets(targets[name])

    settings = {
        "preset": None,
        "recipe": recipe,
        "start_from": None if start_from is None else start_from._native,
        "encoder_rate": encoder_rate,
        "epochs": epochs,
        "vectors": vectors,
        "seed": seed,
        "threads": threads,
    }
    return Model(
        train_heads(convert_texts(texts), read_column, convert_weights(sample_weight), settings), threads=threads
    )


def convert_weights(sample_weight: ArrayLike | None) -> list[float] | None:
    """The weights at the trainer's precision. Raises ValueError unless each is finite and 0 or more."""
    import numpy as np

    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float32)
    if weights.shape[1:] not in ((), (1,)):
        raise ValueError(f"expected one weight for each text, not data of shape {weights.shape}")
    weights = weights.ravel()
    invalid_rows = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if invalid_rows.size:
        raise ValueError(f"the weight at position {invalid_rows[0]} is not a finite number of 0 or more")
    if not weights.any():
        raise ValueError("sample_weight has no positive value: every weight is zero")
    return weights.tolist()
