"""Fast, accurate sentiment analysis of reviews on a CPU.

>>> import reelsense
>>> reelsense.load().predict("A wonderful, moving film. I loved it.")
'positive'
"""

import importlib
from typing import TYPE_CHECKING

from ._model import Model, load
from ._native import __version__, get_preset
from ._training import train
from ._types import Columns, Explanation, Head, Span, Word

__all__ = ["Columns", "Explanation", "Head", "Model", "Span", "Word", "__version__", "get_preset", "load", "train"]

if TYPE_CHECKING:
    from . import spark as spark
    from ._classifier import Classifier as Classifier
else:

    def __getattr__(name: str) -> object:
        # scikit-learn and PySpark are optional, and slow to import.
        if name == "Classifier":
            return importlib.import_module("._classifier", __name__).Classifier
        if name == "spark":
            return importlib.import_module(".spark", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
