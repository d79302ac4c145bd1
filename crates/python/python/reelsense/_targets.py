"""Converts targets into the cells that a file would hold."""

from collections.abc import Iterable, Mapping
from typing import Any

from ._texts import is_missing


def format_targets(targets: Iterable[Any]) -> list[str]:
    """Each label, list of labels, dict of probabilities or list of spans as a cell."""
    return [_format_cell(_convert_to_builtin(value)) for value in targets]


def _convert_to_builtin(value: Any) -> Any:
    """Replace NumPy, Polars and Arrow values by Python's, at any depth."""
    if hasattr(value, "as_py"):
        value = value.as_py()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if is_missing(value):
        return None
    if isinstance(value, Mapping):
        return {str(_convert_to_builtin(key)): _convert_to_builtin(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_convert_to_builtin(item) for item in value]
    # pandas stores integers as floats in a column that has missing values.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _format_cell(value: object) -> str:
    """The target as a file would hold it."""
    import json

    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, list | dict) else str(value)
