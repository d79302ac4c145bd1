"""Writes sklearn_cases.json: random predictions, with scikit-learn's metrics and SciPy's interval for them."""

import json
from pathlib import Path

import numpy as np
from scipy.stats import binomtest
from sklearn import metrics


def generate_case(class_count, rng):
    truth = rng.choice(class_count, 60, p=rng.dirichlet([6] * class_count))
    # Sixteenths are exact in any float, and make many ties.
    probabilities = (np.eye(class_count) / 5 + 1 / class_count) / 1.2
    scores = np.array([rng.multinomial(16, probabilities[label]) for label in truth]) / 16
    predicted = scores.argmax(axis=1)
    is_binary = class_count == 2
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, average="binary" if is_binary else "macro"
    )
    return {
        "truth": truth.tolist(),
        "predicted": predicted.tolist(),
        "scores": scores.tolist(),
        "confusion": metrics.confusion_matrix(truth, predicted).tolist(),
        "metrics": [
            metrics.accuracy_score(truth, predicted),
            precision,
            recall,
            f1,
            metrics.roc_auc_score(truth, scores[:, 1] if is_binary else scores, multi_class="ovr"),
            *binomtest(int((truth == predicted).sum()), len(truth)).proportion_ci(method="wilson"),
        ],
    }


rng = np.random.default_rng(0)
cases = ",\n".join(json.dumps(generate_case(class_count, rng)) for class_count in (2, 3, 5))
Path(__file__).with_suffix(".json").write_text(f"[\n{cases}\n]\n")
