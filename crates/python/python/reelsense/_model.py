"""A trained model."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

from ._native import NativeModel
from ._targets import format_targets
from ._texts import ArrowStream, Texts, convert_texts, format_cells
from ._types import Columns, Explanation, FilePath, Head, Precision, Span

# The command imports this module, and NumPy would delay its start.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Model:
    """A trained model, from `load`, `train` or `Classifier.model_`. It can be pickled, and shared between threads.

    Its methods take one string, or many texts as a list or as a NumPy, pandas, Polars or Arrow column.
    They give one result for each text, in order. A missing value counts as an empty text.
    The argument `head` overrides the selected head for one call.
    """

    def __init__(self, native: NativeModel, **settings: Any) -> None:
        self._native = native.with_settings(**settings)
        self._settings = settings

    @property
    def heads(self) -> dict[str, Head]:
        """Every head's task and labels, by name. The first is the default."""
        return {name: Head(task=task, labels=labels) for name, task, labels in self._native.list_heads()}

    @property
    def head(self) -> str:
        """The name of the selected head."""
        return self._native.list_selected_heads()[0]

    @property
    def labels(self) -> list[str]:
        """The selected head's labels, in the order of `predict_proba`'s columns."""
        return self.heads[self.head]["labels"]

    # The type of a prediction depends on the head's task, which is not known statically.
    @overload
    def predict(self, texts: str, *, head: str | None = None) -> Any: ...
    @overload
    def predict(self, texts: Texts, *, head: str | None = None) -> list[Any]: ...
    def predict(self, texts: str | Texts, *, head: str | None = None) -> Any:
        """The label of each text, or None if it is declined.

        A multi-label head gives a list of labels, and a token-tag head a list of spans.
        """
        predictions = self._select_heads(head).predict(_convert_rows(texts))
        return predictions[0] if isinstance(texts, str) else predictions

    def predict_proba(self, texts: str | Texts, *, head: str | None = None) -> NDArray[np.float32]:
        """Each label's probability: a row for each text, which is NaN if there was nothing to score."""
        scores = self._select_heads(head).predict_proba(_convert_rows(texts))
        return scores[0] if isinstance(texts, str) else scores

    @overload
    def predict_columns(self, texts: str | Texts) -> Columns: ...
    @overload
    def predict_columns(
        self,
        texts: str | Texts,
        *,
        heads: str | Iterable[str] | None = None,
        aspects: bool = False,
        top_k: int | None = None,
        scores: bool = False,
        explain: bool = False,
    ) -> dict[str, Any]: ...
    def predict_columns(
        self,
        texts: str | Texts,
        *,
        heads: str | Iterable[str] | None = None,
        aspects: bool = False,
        top_k: int | None = None,
        scores: bool = False,
        explain: bool = False,
    ) -> Any:
        """The columns that `reelsense predict` adds to a file, to add to a data frame.

        Args:
            texts: The texts.
            heads: The first fills `prediction`, `confidence` and `reason`. Each other adds `NAME` and, unless it
                tags tokens, `NAME_confidence`.
            aspects: Whether to add the column `aspects`.
            top_k: Adds `top_1`, `top_1_score` and so on, for this many of the likeliest labels.
            scores: Whether to add `score_LABEL` for each label.
            explain: Whether to add the column `top_words`.
        """
        settings = {"aspects": aspects, "top_k": top_k, "scores": scores, "explain": explain}
        return self._select_heads(heads).predict_columns(_convert_rows(texts), settings)

    @overload
    def aspects(self, texts: str) -> list[Span] | None: ...  # type: ignore[overload-overlap]
    @overload
    def aspects(self, texts: Texts) -> list[list[Span] | None]: ...
    def aspects(self, texts: str | Texts) -> Any:
        """The terms that each text gives an opinion on, or None if it is declined.

        They come from the model's first token-tag head, or else from the built-in aspect model.
        """
        spans = self._native.get_aspect_tagger().predict(_convert_rows(texts))
        return spans[0] if isinstance(texts, str) else spans

    @overload
    def explain(self, texts: str, *, head: str | None = None) -> Explanation: ...  # type: ignore[overload-overlap]
    @overload
    def explain(self, texts: Texts, *, head: str | None = None) -> list[Explanation]: ...
    def explain(self, texts: str | Texts, *, head: str | None = None) -> Explanation | list[Explanation]:
        """The prediction for each text, with each word's contribution."""
        explanations = self._select_heads(head).explain(_convert_rows(texts), _create_word_template())
        return explanations[0] if isinstance(texts, str) else explanations

    def evaluate(
        self, texts: Texts, labels: Iterable[Any], *, head: str | None = None, report: FilePath | None = None
    ) -> dict[str, Any]:
        """What `reelsense evaluate --json` prints, and under `errors`, every mistake with its position as `row`.

        Args:
            texts: The texts. Rows without a text or a label are skipped.
            labels: Each text's label, or as the head's task requires, its list of labels or spans.
            head: The head to evaluate.
            report: An HTML file to write, with charts and details.
        """
        return self._select_heads(head).evaluate(convert_texts(texts), format_targets(labels), report)

    def info(self) -> dict[str, Any]:
        """What `reelsense info --json` prints: the heads, each layer's shape and parameter count, and the recipe."""
        return self._native.info()

    def summarize(
        self,
        frame: Any,
        text_column: str = "text",
        *,
        by: str | Iterable[str] = (),
        date_column: str | None = None,
        period: str | None = None,
        date_order: str | None = None,
        rating_column: str | None = None,
        rating_scale: str | None = None,
        head: str | None = None,
    ) -> dict[str, Any]:
        """What `reelsense summarize --json` prints, for a pandas, Polars or Arrow table or a dict of columns.

        The arguments are the command's flags. A quote's `row` is its position in `frame`, counted from 1.
        """
        group_columns = [by] if isinstance(by, str) else list(by)
        names = dict.fromkeys(name for name in (*group_columns, date_column, rating_column) if name is not None)
        settings = {
            "by": group_columns,
            "date_column": date_column,
            "period": period,
            "date_order": date_order,
            "rating_column": rating_column,
            "rating_scale": rating_scale,
        }
        columns = [(name, format_cells(frame[name])) for name in names]
        return self._select_heads(head).summarize(convert_texts(frame[text_column]), columns, settings)

    def encode(self, text: str, *, head: str | Iterable[str] | None = None) -> dict[str, NDArray[np.int64]]:
        """The inputs for one text, each of shape [1, n], of the ONNX export of a head or a list of heads."""
        return self._select_heads(head).encode(text)

    def save(self, path: FilePath) -> None:
        """Write the model, with every head, to one file that every interface can load."""
        self._native.save(path)

    def export_onnx(self, path: FilePath, *, head: str | Iterable[str] | None = None) -> None:
        """Write a head or a list of heads as an ONNX file, as `reelsense export` does."""
        self._select_heads(head).export_onnx(path)

    def _select_heads(self, heads: str | Iterable[str] | None) -> NativeModel:
        if heads is None:
            return self._native
        return self._native.with_heads([heads] if isinstance(heads, str) else list(heads))

    def _with_settings(self, **settings: Any) -> Model:
        return Model(self._native, **self._settings | settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.to_bytes(), self._settings)

    def __repr__(self) -> str:
        return f"<reelsense.Model with head {self.head!r} and labels {self.labels}>"


def load(
    path: FilePath | None = None,
    *,
    head: str | None = None,
    min_confidence: float = 0.0,
    precision: Precision = "auto",
    threads: int | None = None,
) -> Model:
    """Load a model file, or the built-in model.

    Args:
        path: A file from `reelsense train` or `Model.save`.
        head: The head to predict with; by default, the model's first.
        min_confidence: A text whose likeliest label is less probable than this gets no prediction.
        precision: "f32" disables 8-bit arithmetic.
        threads: The number of threads that share a batch; by default, one for each core.
    """
    native = NativeModel.load(path)
    return Model(native, head=head, min_confidence=min_confidence, precision=precision, threads=threads)


def _unpickle(data: bytes, settings: dict[str, Any]) -> Model:
    return Model(NativeModel.from_bytes(data), **settings)


def _convert_rows(texts: str | Texts) -> list[Any] | ArrowStream:
    return [texts] if isinstance(texts, str) else convert_texts(texts)


@functools.cache
def _create_word_template() -> dict[str, Any]:
    """A dict with the keys of `Word`. As an instance's, it shares its keys with its copies, which halves their size."""

    class Fields:
        def __init__(self) -> None:
            self.text = self.start = self.end = self.contribution = None

    # CPython reserves spare entries in the first 30 instances of a class.
    return vars([Fields() for _ in range(32)][-1])
