"""Converts containers of texts into the two that Rust reads: a list and a one-column Arrow table."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Protocol, TypeAlias


class ArrowStream(Protocol):
    """A column or table that offers Arrow's C stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Texts: TypeAlias = Iterable[Any] | ArrowStream


def convert_texts(texts: Any) -> list[Any] | ArrowStream:
    """Rewrap a column without copying its text, and without importing a library that the caller has not."""
    if isinstance(texts, list):
        return texts
    shape = getattr(texts, "shape", ())
    if shape[1:] not in ((), (1,)):
        raise ValueError(f"expected one column of texts, not data of shape {shape}")
    if _is_from_package(texts, "pandas"):
        column = texts.iloc[:, 0] if len(shape) == 2 else texts
        if getattr(column.dtype, "storage", None) != "pyarrow":
            return column.tolist()
        texts = getattr(column, "array", column).__arrow_array__()
    if _is_from_package(texts, "numpy"):
        return texts.ravel().tolist()
    if _is_from_package(texts, "polars") and shape:
        column = texts.to_series() if len(shape) == 2 else texts
        # Polars exports its Null type with a buffer that Arrow's specification does not allow.
        return [None] * len(column) if column.null_count() == len(column) else column.to_frame()
    if _is_from_package(texts, "pyarrow") and not hasattr(texts, "schema"):
        import pyarrow

        return pyarrow.table({"text": texts})
    if hasattr(texts, "__arrow_c_stream__"):
        return texts
    # Sets have no order to match results to, and the others do not iterate over texts.
    if isinstance(texts, str | bytes | set | frozenset | Mapping) or not isinstance(texts, Iterable):
        raise TypeError(f"expected a list or column of texts, not {type(texts).__name__}")
    return list(texts)


def _is_from_package(value: object, package: str) -> bool:
    return any(base.__module__.partition(".")[0] == package for base in type(value).__mro__)


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN, NaT or `pandas.NA`."""
    is_pandas_null = type(value).__name__ in ("NAType", "NaTType")
    return value is None or is_pandas_null or (isinstance(value, Real) and value != value)


def format_cells(column: Any) -> list[str]:
    """Return each value as a file's cell would hold it. A missing value is an empty string."""
    values = column.to_pylist() if hasattr(column, "to_pylist") else column
    return ["" if is_missing(value) else str(value) for value in values]
