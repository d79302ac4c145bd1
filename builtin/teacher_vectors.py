"""Word vectors for the ensemble teacher: skip-gram vectors of the corpus, extended with a sentence encoder's."""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

# An ONNX export of sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0).
ENCODER_NAME = "Xenova/all-MiniLM-L6-v2"
BATCH_SIZE = 256


def encode_words(words: list[str]) -> np.ndarray:
    """Return the mean of the encoder's token outputs for each word alone, [word][384]."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER_NAME, "tokenizer.json"))
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER_NAME, "onnx/model.onnx"))
    sequences = [encoding.ids for encoding in tokenizer.encode_batch(words)]
    lengths = np.array([len(sequence) for sequence in sequences])
    vectors = np.empty((len(words), 384), np.float32)
    # Batches of one length need no padding.
    for length in np.unique(lengths):
        indices = np.flatnonzero(lengths == length)
        for batch in np.split(indices, range(BATCH_SIZE, len(indices), BATCH_SIZE)):
            ids = np.array([sequences[index] for index in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = session.run(None, inputs)[0].mean(1)
    return vectors


def standardize(vectors: np.ndarray, dimension_count: int) -> np.ndarray:
    """Center the rows, keep their first principal components, and scale each to a root mean square of 1."""
    centered = vectors - vectors.mean(0)
    _, components = np.linalg.eigh(centered.T @ centered)
    reduced = centered @ components[:, -dimension_count:]
    return reduced / np.sqrt((reduced**2).mean(1, keepdims=True))


def write_extended_vectors(skip_gram_path: Path, output_path: Path) -> None:
    """Write vectors of twice the dimension of those in `skip_gram_path`."""
    with skip_gram_path.open(encoding="utf8", newline="\n") as file:
        records = [line.split(" ", 1) for line in list(file)[1:]]
    words = [word for word, _ in records]
    skip_gram = np.loadtxt([values for _, values in records], np.float32)
    parts = [standardize(vectors, skip_gram.shape[1]) for vectors in (skip_gram, encode_words(words))]
    row_format = "%s" + " %.2f" * 2 * skip_gram.shape[1] + "\n"
    with output_path.open("w", encoding="utf8") as file:
        file.writelines(row_format % (word, *row) for word, row in zip(words, np.hstack(parts).tolist(), strict=True))
