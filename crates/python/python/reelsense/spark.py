"""Score a Spark DataFrame. This needs the `spark` extra, and reelsense on every executor."""

import functools
import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType

from ._model import Model, load
from ._types import FilePath

__all__ = ["predict"]

_SPAN_TYPE = pa.struct(
    {"term": pa.string(), "start": pa.int32(), "end": pa.int32(), "label": pa.string(), "confidence": pa.float32()}
)
_PREDICTION_TYPES = {
    "single-label": pa.string(),
    "ordinal": pa.string(),
    "multi-label": pa.list_(pa.string()),
    "token-tags": pa.list_(_SPAN_TYPE),
}


def predict(
    df: DataFrame,
    column: str | Column,
    model: Model | FilePath | None = None,
    *,
    heads: str | Iterable[str] | None = None,
    aspects: bool = False,
    top_k: int | None = None,
    scores: bool = False,
    explain: bool = False,
) -> DataFrame:
    """Add the columns of `Model.predict_columns` to every row.

    Args:
        df: The rows. A column that has the name of a result gets the prefix `input_`.
        column: The texts.
        model: A model, or a model file on the driver; by default, the built-in model.
        heads: The first fills `prediction`, `confidence` and `reason`. Each other adds `NAME` and, unless it tags
            tokens, `NAME_confidence`.
        aspects: Whether to add the column `aspects`.
        top_k: Adds `top_1`, `top_1_score` and so on, for this many of the likeliest labels.
        scores: Whether to add `score_LABEL` for each label.
        explain: Whether to add the column `top_words`.
    """
    texts = _find_column(df, column) if isinstance(column, str) else column
    text_type = df.select(texts).schema[0].dataType
    if not isinstance(text_type, StringType):
        raise TypeError(f"the column has type {text_type.simpleString()}, not string")
    driver_model = model if isinstance(model, Model) else load(model)
    head_names = driver_model._select_heads(heads).list_selected_heads()
    settings: dict[str, Any] = {
        "heads": head_names,
        "aspects": aspects,
        "top_k": top_k,
        "scores": scores,
        "explain": explain,
    }
    schema = _create_schema(driver_model, settings)
    # Spark broadcasts a closure of this size, and unlike an explicit broadcast that needs no SparkContext.
    pickled_model = None if model is None else pickle.dumps(driver_model)

    def score(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        worker_model = _get_worker_model(pickled_model)
        for batch in batches:
            columns = dict(worker_model.predict_columns(batch, **settings))
            # `from_pandas` converts NaN to null.
            arrays = [pa.array(columns[field.name], field.type, from_pandas=True) for field in schema]
            yield pa.StructArray.from_arrays(arrays, schema.names)

    # Only the texts are sent to Python, and Spark calls the function once however many fields are read.
    results = functions.arrow_udf(score, from_arrow_schema(schema))(texts)  # type: ignore[call-overload]
    scored = df.select("*", *(results[name] for name in schema.names))
    return scored.toDF(*_rename_input_columns(df.columns, schema.names), *schema.names)


def _create_schema(model: Model, settings: dict[str, Any]) -> pa.Schema:
    """The result columns for the arguments `settings` of `predict_columns`."""
    head_names = settings["heads"]
    types = {name: _PREDICTION_TYPES[model.heads[name]["task"]] for name in head_names}
    types["prediction"] = types.pop(head_names[0])
    if settings["aspects"]:
        types["aspects"] = _PREDICTION_TYPES["token-tags"]
    # The other columns are lists of strings, or arrays of probabilities.
    columns = model.predict_columns([], **settings).items()
    return pa.schema(
        {name: types.get(name, pa.string() if isinstance(column, list) else pa.float32()) for name, column in columns}
    )


@functools.lru_cache(maxsize=4)
def _get_worker_model(pickled_model: bytes | None) -> Model:
    """Spark reuses a Python worker across tasks, and runs one on each core."""
    return (load() if pickled_model is None else pickle.loads(pickled_model))._with_settings(threads=1)


def _find_column(df: DataFrame, name: str) -> Column:
    """A name such as `review.text` means the column of that name if there is one, and otherwise a nested field."""
    return df["`" + name.replace("`", "``") + "`" if name in df.columns else name]


def _rename_input_columns(input_names: list[str], result_names: list[str]) -> Iterator[str]:
    # Spark's column names are case-insensitive.
    reserved_names = {name.lower() for name in result_names}
    used_names = reserved_names | {name.lower() for name in input_names}
    for name in input_names:
        if name.lower() in reserved_names:
            while name.lower() in used_names:
                name = f"input_{name}"
        yield name
