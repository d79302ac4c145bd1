"""Converts the forms of scikit-learn's `y` into the arrays that Rust reads."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._texts import is_missing

# Allows for probabilities that were rounded to two decimals.
_SUM_TOLERANCE = 0.03

TargetForm = Literal["labels", "indicators", "lists"]


class EncodedTargets(NamedTuple):
    """The targets of every row."""

    # The form that predictions take.
    form: TargetForm
    classes: NDArray[Any]
    # Class indices; or as [row][class], probabilities or whether the row has the label.
    values: NDArray[Any]
    # Each class's weighted share of the rows.
    prior: NDArray[np.float64]


def encode_targets(y: Any, weights: list[float] | None, multi_label: bool) -> EncodedTargets:
    """Detect the form of `y`. It is multi-label if `multi_label` is set, or some row has other than one label."""
    if y is None:
        raise ValueError("Classifier requires y to be passed, but the target y is None")
    y = y.toarray() if hasattr(y, "toarray") else y
    rows = list_label_sets(y)
    shape = np.asarray(y).shape if rows is None else (len(rows),)
    if weights is not None and shape[:1] != (len(weights),):
        raise ValueError(f"y has shape {shape}, but there are {len(weights)} weights")
    if rows is not None:
        if multi_label or any(len(row) != 1 for row in rows):
            return _encode_lists(rows, weights)
        return _encode_labels([row[0] for row in rows], weights)
    if len(shape) != 2 or (shape[1] == 1 and not multi_label):
        if multi_label:
            raise ValueError("with multi_label, y must hold lists of labels, or be a matrix of 0 and 1")
        return _encode_labels(y, weights)
    matrix = np.asarray(y, np.float64)
    classes = np.array(list(getattr(y, "column_names", getattr(y, "columns", range(shape[1])))))
    is_binary = np.isin(matrix, (0, 1)).all()
    if is_binary and (multi_label or (matrix.sum(axis=1) != 1).any()):
        return EncodedTargets("indicators", classes, matrix == 1, np.average(matrix, axis=0, weights=weights))
    if multi_label:
        raise ValueError("with multi_label, a matrix y must hold only 0 and 1")
    return _encode_probabilities(matrix, classes, weights)


def list_label_sets(y: Any) -> list[list[Any]] | None:
    """Each row's labels if `y` holds collections of them, and None if it holds labels or is a numeric matrix."""
    if len(getattr(y, "shape", ())) == 2 or not isinstance(y, Iterable):
        return None
    rows: list[Any] = y.to_pylist() if hasattr(y, "to_pylist") else list(y)
    if not any(_is_collection(row) for row in rows):
        return None
    for position, row in enumerate(rows):
        if not _is_collection(row):
            raise ValueError(f"position {position} holds {row!r}, but other rows of y hold lists of labels")
    label_sets = [list(row) for row in rows]
    # A column of a data frame is never a matrix.
    is_matrix = (
        isinstance(y, Sequence)
        and len({len(row) for row in label_sets}) == 1
        and not any(isinstance(row, set | frozenset) for row in rows)
        and not any(isinstance(label, str) for row in label_sets for label in row)
    )
    return None if is_matrix else label_sets


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _encode_labels(y: ArrayLike, weights: list[float] | None) -> EncodedTargets:
    # NumPy would convert a NaN in a list of strings into the label "nan".
    for row, label in enumerate(y if isinstance(y, Sequence) else column_or_1d(y).tolist()):
        if is_missing(label):
            raise ValueError(f"the label at position {row} is missing")
    labels = column_or_1d(y, warn=True)
    is_weighted = np.full(len(labels), True) if weights is None else np.array(weights) > 0
    check_classification_targets(labels[is_weighted])
    # Rows of weight 0 keep index 0, which is never read.
    class_indices = np.zeros(len(labels), np.uintp)
    classes, class_indices[is_weighted] = np.unique(labels[is_weighted], return_inverse=True)
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}, and training needs at least two")
    totals = np.bincount(class_indices.astype(np.intp), weights)
    return EncodedTargets("labels", classes, class_indices, totals / totals.sum())


def _encode_lists(rows: list[list[Any]], weights: list[float] | None) -> EncodedTargets:
    for position, row in enumerate(rows):
        if any(is_missing(label) for label in row):
            raise ValueError(f"a label at position {position} is missing")
    binarizer = MultiLabelBinarizer()
    # A label that only rows of weight 0 have is no class.
    weighted_rows = [row if weights is None or weights[position] > 0 else [] for position, row in enumerate(rows)]
    matrix = binarizer.fit_transform(weighted_rows)
    return EncodedTargets("lists", binarizer.classes_, matrix == 1, np.average(matrix, axis=0, weights=weights))


def _encode_probabilities(
    probabilities: NDArray[np.float64], classes: NDArray[Any], weights: list[float] | None
) -> EncodedTargets:
    sums = probabilities.sum(axis=1)
    invalid_rows = np.flatnonzero(~((probabilities >= 0).all(axis=1) & (abs(sums - 1) <= _SUM_TOLERANCE)))
    if invalid_rows.size:
        raise ValueError(
            f"the probabilities at position {invalid_rows[0]} must be 0 or more and sum to 1; "
            "a multi-label matrix holds only 0 and 1"
        )
    # scikit-learn's metrics assume that the classes are sorted.
    order = classes.argsort()
    probabilities = (probabilities / sums[:, np.newaxis])[:, order]
    prior = np.average(probabilities, axis=0, weights=weights)
    return EncodedTargets("labels", classes[order], probabilities.astype(np.float32), prior)
