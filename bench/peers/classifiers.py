"""The classifiers that people use for this job."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..measure import CORE_COUNT, time_call
from ..reviews import read_labelled, tokenize
from . import distilbert

FASTTEXT_RUN_COUNT = 5


@dataclass
class Result:
    train_seconds: float
    # One for each test file.
    accuracies: list[float] = field(default_factory=list)
    reviews_per_second: list[float] = field(default_factory=list)


def compute_accuracy(predictions: Sequence[str], labels: Sequence[str]) -> float:
    return sum(prediction == label for prediction, label in zip(predictions, labels, strict=True)) / len(labels)


def evaluate_fasttext(train: Path, tests: list[Path]) -> Result:
    """With bigrams. It reads text that is already cleaned, and predicts on one core."""
    from fasttext import train_supervised

    with tempfile.TemporaryDirectory() as directory:
        cleaned = f"{directory}/cleaned"

        def clean(path: Path) -> int:
            lines = [
                f"__label__{label} {' '.join(tokenize(text))}\n"
                for text, label in zip(*read_labelled(path), strict=True)
            ]
            Path(cleaned).write_text("".join(lines))
            return len(lines)

        epochs = max(15, 100_000 // clean(train))  # a small file needs more passes
        settings = {"dim": 10, "wordNgrams": 2, "epoch": epochs, "lr": 0.5, "thread": CORE_COUNT, "verbose": 0}
        net, seconds = time_call(lambda: train_supervised(cleaned, **settings))
        result = Result(seconds)
        for test in tests:
            text_count = clean(test)
            runs = [time_call(lambda: net.test(cleaned)) for _ in range(FASTTEXT_RUN_COUNT)]
            result.reviews_per_second.append(text_count / min(seconds for _, seconds in runs))
            result.accuracies.append(runs[0][0][1])
    return result


def evaluate_nbsvm(train: Path, tests: list[Path]) -> Result:
    """Logistic regression on 1- to 3-grams that are scaled by their naive Bayes log-ratios."""
    import numpy
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, labels = read_labelled(train)
    classes = sorted(set(labels))
    counts = CountVectorizer(tokenizer=tokenize, token_pattern=None, ngram_range=(1, 3), binary=True, min_df=2)

    def fit_one_vs_rest(x: Any, label: str) -> tuple[Any, Any]:
        y = numpy.array(labels) == label
        inside, outside = (1 + numpy.asarray(x[side].sum(0)) for side in (y, ~y))
        ratio = numpy.log(inside / inside.sum() / (outside / outside.sum()))
        return ratio, LogisticRegression(solver="liblinear", dual=True).fit(x.multiply(ratio).tocsr(), y)

    def fit() -> list[tuple[Any, Any]]:
        x = counts.fit_transform(texts)
        return [fit_one_vs_rest(x, label) for label in (classes[1:] if len(classes) == 2 else classes)]

    models, seconds = time_call(fit)
    result = Result(seconds)
    for test_texts, test_labels in map(read_labelled, tests):
        x = counts.transform(test_texts)
        scores = [model.decision_function(x.multiply(ratio).tocsr()) for ratio, model in models]
        if len(classes) == 2:
            scores.insert(0, -scores[0])
        result.accuracies.append(compute_accuracy([classes[best] for best in numpy.argmax(scores, 0)], test_labels))
    return result


def evaluate_vader(test: Path) -> float:
    """The accuracy of its word list and rules."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    texts, labels = read_labelled(test)
    scores = SentimentIntensityAnalyzer().polarity_scores
    return compute_accuracy(["positive" if scores(text)["compound"] > 0 else "negative" for text in texts], labels)


def evaluate_distilbert(test: Path) -> float:
    """The accuracy of Hugging Face's default sentiment pipeline, which reads the first 512 word pieces."""
    from transformers import pipeline

    texts, labels = read_labelled(test)
    classify = pipeline("text-classification", distilbert.REPOSITORY)
    return compute_accuracy([result["label"].lower() for result in classify(texts, truncation=True)], labels)
