"""The scikit-learn estimator."""

from numbers import Integral
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ._encoding import encode_targets, list_label_sets
from ._model import Model
from ._native import train_classifier
from ._texts import Texts, convert_texts, format_cells
from ._training import convert_weights
from ._types import FilePath


class Classifier(ClassifierMixin, BaseEstimator):
    """Trains a model on raw texts, as `reelsense train` does.

    Args:
        preset: The name of a built-in recipe; by default, "default".
        recipe: A recipe file, instead of a preset.
        epochs: Overrides the recipe's epoch count.
        vectors: A file of word vectors to initialize the embeddings from.
        start_from: A model to fine-tune, instead of a recipe.
        encoder_rate: A factor on the learning rate of the encoder of `start_from`; 0 freezes it.
        multi_label: Whether a text may have several labels even if none in `y` has.
        cross_validate: The number of folds with which `fit` also measures the model and ranks doubtful labels.
        random_state: The random seed.
        n_jobs: The number of threads. None or -1 is one for each core, -2 is one fewer, and so on.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        class_prior_: Each label's weighted share of the training rows.
        model_: The trained model, to save or to explain with.
        history_: The row counts and each epoch's metrics, as in `reelsense train --json`.
        cross_validation_: With `cross_validate`, the out-of-fold metrics; otherwise None.
        label_errors_: With `cross_validate`, a dict for each row, greatest disagreement first; otherwise None.
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        recipe: FilePath | None = None,
        epochs: int | None = None,
        vectors: FilePath | None = None,
        start_from: Model | None = None,
        encoder_rate: float | None = None,
        multi_label: bool = False,
        cross_validate: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.recipe = recipe
        self.epochs = epochs
        self.vectors = vectors
        self.start_from = start_from
        self.encoder_rate = encoder_rate
        self.multi_label = multi_label
        self.cross_validate = cross_validate
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Texts,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        report: FilePath | None = None,
    ) -> "Classifier":
        """Train on the texts `X`. Rows without a text, and rows of weight 0, are skipped.

        Args:
            X: The texts.
            y: For each text a label, or a row of class probabilities; for several labels a text, a list of them or a
                row of 0 and 1. The classes of rows are the column names of a data frame, and otherwise 0, 1 and so on.
            sample_weight: A factor on each row's loss.
            groups: Each row's group. The rows of one group are held out together.
            report: An HTML file to write, with the learning curves.
        """
        if sum(choice is not None for choice in (self.preset, self.recipe, self.start_from)) > 1:
            raise ValueError("give at most one of preset, recipe and start_from")
        texts = convert_texts(X)
        weights = convert_weights(sample_weight)
        targets = encode_targets(y, weights, self.multi_label)
        group_cells = None if groups is None else format_cells(groups)
        if group_cells is not None and len(group_cells) != len(targets.values):
            raise ValueError(f"there are {len(targets.values)} labels and {len(group_cells)} groups")
        thread_count = _resolve_thread_count(self.n_jobs)
        base_model = None if self.start_from is None else self.start_from._native
        settings = self.get_params() | {"start_from": base_model, "seed": self._draw_seed(), "threads": thread_count}
        diagnostics = {"cross_validate": self.cross_validate or None, "groups": group_cells, "report": report}
        names = [str(label) for label in targets.classes]
        native, self._label_indices, results = train_classifier(
            texts, names, targets.values, weights, settings, diagnostics
        )
        self._target_form = targets.form
        self.model_ = Model(native, threads=thread_count)
        self.classes_ = targets.classes
        self.class_prior_ = targets.prior
        self.history_ = results["history"]
        self.cross_validation_ = results.get("cross_validation")
        self.label_errors_ = results.get("label_errors")
        return self

    def predict_proba(self, X: Texts) -> NDArray[np.float64]:
        """Each class's probability for each text. A text with nothing to score gets `class_prior_`."""
        check_is_fitted(self)
        scores = self.model_.predict_proba(convert_texts(X))[:, self._label_indices].astype(np.float64)
        scores[np.isnan(scores).any(axis=1)] = self.class_prior_
        if self._target_form != "labels":
            return scores
        # Metrics require rows that sum to 1 in double precision, and `start_from` may have more classes than `y`.
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, X: Texts) -> NDArray[Any]:
        """The likeliest class for each text. Unlike `model_.predict` it never declines, as metrics need a label.

        After a multi-label `y`, the result has its form: a list of labels or a row of 0 and 1 for each text.
        """
        check_is_fitted(self)
        if self._target_form == "labels":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        model_labels = self.model_.labels
        class_by_label = {model_labels[index]: position for position, index in enumerate(self._label_indices)}
        label_sets = self.model_.predict(convert_texts(X))
        indicators = np.zeros((len(label_sets), len(self.classes_)), np.int64)
        for row, labels in enumerate(label_sets):
            indicators[row, [class_by_label[label] for label in labels or () if label in class_by_label]] = 1
        if self._target_form == "indicators":
            return indicators
        return np.fromiter((self.classes_[row == 1].tolist() for row in indicators), object, len(indicators))

    def score(self, X: Texts, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy; for several labels a text, the share of texts whose labels are all right."""
        check_is_fitted(self)
        if self._target_form != "lists":
            return super().score(X, y, sample_weight)
        pairs = zip(self.predict(X), list_label_sets(y) or y, strict=True)
        is_exact = [set(predicted) == set(expected) for predicted, expected in pairs]
        return float(np.average(is_exact, weights=convert_weights(sample_weight)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_label = True
        return tags

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))


def _resolve_thread_count(n_jobs: int | None) -> int | None:
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0")
    if n_jobs is None or n_jobs == -1:
        return None
    return n_jobs if n_jobs > 0 else max(joblib.cpu_count() + 1 + n_jobs, 1)
