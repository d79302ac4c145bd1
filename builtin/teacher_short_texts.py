"""Fine-tune the transformer teacher, and write its labels of the short texts to LABELS/short_texts.npz.xz.

LABELS must hold the ensemble's labels, which select the texts. The run takes about 70 minutes on one core.
"""

import argparse
import gc
from pathlib import Path

import numpy as np
from corpus import Corpus
from label_file import HEAD_COLUMNS, UNTAGGED, Labels, compute_checksum, get_label_path, write_labels
from quantization import quantize_probabilities
from short_texts import SHORT_TEXT_SET, ShortText, select_short_texts
from targets import normalize_rows
from teacher_transformer import predict_probabilities
from teacher_transformer_training import train_on_corpus, train_on_written_rows
from text_sets import TextSetBuilder

# The ensemble's share of each head's log probabilities, chosen on the validation split.
ENSEMBLE_SHARES = {"polarity": 0.33, "sentiment": 0.35, "stars": 0.6}
EPSILON = 1e-4


def blend_teachers(items: list[ShortText], transformer_probabilities: np.ndarray) -> np.ndarray:
    """Return each head's weighted geometric mean of the two teachers' probabilities."""
    ensemble_probabilities = transformer_probabilities.copy()
    for index, item in enumerate(items):
        if item.ensemble_probabilities is not None:
            ensemble_probabilities[index] = item.ensemble_probabilities + EPSILON
    heads = []
    for head, columns in HEAD_COLUMNS.items():
        share = ENSEMBLE_SHARES[head]
        product = ensemble_probabilities[:, columns] ** share * transformer_probabilities[:, columns] ** (1 - share)
        heads.append(normalize_rows(product))
    return np.concatenate(heads, 1)


def build_labels(items: list[ShortText], transformer_probabilities: np.ndarray) -> Labels:
    codebook, codes = quantize_probabilities(blend_teachers(items, transformer_probabilities))
    checksum = compute_checksum([item.text for item in items])
    no_aspects = np.zeros(0, np.uint8)
    return Labels(checksum, codebook, codes, np.full(len(codes), UNTAGGED, np.uint8), *[no_aspects] * 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("label_directory", metavar="LABELS", type=Path)
    arguments = parser.parse_args()
    gc.disable()
    builder = TextSetBuilder(Corpus(arguments.data_directory), arguments.label_directory)
    items = select_short_texts(builder)
    model = train_on_corpus(builder.corpus.training_rows)
    train_on_written_rows(model, builder.corpus.training_rows)
    probabilities = predict_probabilities(model, [item.text for item in items])
    write_labels(get_label_path(builder.label_directory, SHORT_TEXT_SET), build_labels(items, probabilities))


if __name__ == "__main__":
    main()
