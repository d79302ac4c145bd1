"""Measures what accuracy does not show: declining, rounding, and whether explanations are faithful.

Usage: python -m bench.behavior DATA_DIR [MODEL]...

It needs the reelsense package. Without a model, it measures the built-in one.
"""

import random
import sys
from pathlib import Path

import numpy as np

import reelsense

from .measure import print_header, print_row
from .reviews import read_labelled

EXPLAINED_TEXT_COUNT = 1000
DELETED_WORD_COUNT = 5


def compute_log_odds(model: reelsense.Model, texts: list[str], classes: list[int]) -> np.ndarray:
    scores = model.predict_proba(texts)[np.arange(len(texts)), classes].astype(float).clip(1e-7, 1 - 1e-7)
    return np.log(scores / (1 - scores))


def delete_spans(text: str, spans: list[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]} {text[end:]}"
    return text


def measure_deletion_effects(model: reelsense.Model, texts: list[str]) -> list[float]:
    """Returns the mean drop in the prediction's log-odds after deleting its top words, and as many random words."""
    rng = random.Random(0)
    explained = zip(texts, model.explain(texts), strict=True)
    long_texts = [
        (text, explanation) for text, explanation in explained if len(explanation["words"]) > DELETED_WORD_COUNT
    ]
    classes = [model.labels.index(str(explanation["toward"])) for _, explanation in long_texts]
    before = compute_log_odds(model, [text for text, _ in long_texts], classes)
    top = [
        sorted(explanation["words"], key=lambda word: -word["contribution"])[:DELETED_WORD_COUNT]
        for _, explanation in long_texts
    ]
    random_words = [rng.sample(explanation["words"], DELETED_WORD_COUNT) for _, explanation in long_texts]
    effects = []
    for chosen in (top, random_words):
        spans = ([(word["start"], word["end"]) for word in words] for words in chosen)
        edited = [delete_spans(text, text_spans) for (text, _), text_spans in zip(long_texts, spans, strict=True)]
        effects.append(float(np.nanmean(before - compute_log_odds(model, edited, classes))))
    return effects


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    texts, labels = read_labelled(Path(sys.argv[1]) / "imdb-test.csv")
    print_header("Model", "Declined", "Accuracy", "In f32", "Same label", "Top words deleted", "Random words deleted")
    paths: list[str | None] = [*sys.argv[2:]] or [None]
    for path in paths:
        model = reelsense.load(path)
        fast, exact = (np.array(one.predict(texts)) for one in (model, reelsense.load(path, precision="f32")))
        shares = [np.mean(fast == labels), np.mean(exact == labels), np.mean(fast == exact)]
        effects = measure_deletion_effects(model, texts[:EXPLAINED_TEXT_COUNT])
        declined = sum(label is None for label in fast)
        name = Path(path).stem if path else "built-in"
        print_row(name, declined, *(f"{share:.2%}" for share in shares), *(f"{effect:.2f}" for effect in effects))


if __name__ == "__main__":
    main()
