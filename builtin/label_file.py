"""The teacher's labels for one text set: an xz-compressed NumPy archive that holds no text."""

import hashlib
import io
import lzma
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

# Columns of a probability row: negative and positive; corpus.SENTIMENTS; one to five stars.
HEAD_COLUMNS = {"polarity": slice(0, 2), "sentiment": slice(2, 6), "stars": slice(6, 11)}
COLUMN_COUNT = 11
PROBABILITY_SCALE = 10_000
UNTAGGED = 255


@dataclass
class Labels:
    """Probabilities are vector-quantized: text `i` has those of `codebook[codes[i]]`."""

    checksum: np.ndarray  # [32] uint8, from compute_checksum
    codebook: np.ndarray  # [codes, COLUMN_COUNT] uint16, in units of 1 / PROBABILITY_SCALE
    codes: np.ndarray  # [texts] uint16
    aspect_counts: np.ndarray  # [texts] uint8; UNTAGGED for a text that the teacher did not tag
    aspect_starts: np.ndarray  # [aspects] uint16, in characters
    aspect_lengths: np.ndarray  # [aspects] uint8, in characters
    aspect_classes: np.ndarray  # [aspects] uint8, indices into corpus.SENTIMENTS

    def compute_polarities(self) -> list[int]:
        """Return -1 for each clearly negative text, 1 for each clearly positive one, and 0 for the others."""
        is_likely = self.codebook[:, HEAD_COLUMNS["sentiment"]] > PROBABILITY_SCALE * 6 // 10
        return (is_likely[:, 2].astype(np.int8) - is_likely[:, 0])[self.codes].tolist()


def compute_checksum(texts: Sequence[str]) -> np.ndarray:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode() + b"\0")
    return np.frombuffer(digest.digest(), np.uint8)


def get_label_path(label_directory: Path, set_name: str) -> Path:
    return label_directory / f"{set_name}.npz.xz"


def write_labels(path: Path, labels: Labels) -> None:
    archive = io.BytesIO()
    np.savez(archive, **{field.name: getattr(labels, field.name) for field in fields(labels)})
    temporary_path = path.with_suffix(".tmp")
    temporary_path.write_bytes(lzma.compress(archive.getvalue()))
    temporary_path.replace(path)


def read_labels(path: Path, texts: Sequence[str]) -> Labels:
    """Raise ValueError unless `texts` are exactly the texts that were labelled."""
    labels = Labels(**np.load(io.BytesIO(lzma.decompress(path.read_bytes()))))
    if not np.array_equal(labels.checksum, compute_checksum(texts)):
        raise ValueError(
            f"{path}: checksum mismatch between its {len(labels.codes)} labelled texts and the {len(texts)} generated "
            "texts; the data files or the code that derives this text set changed after labelling"
        )
    return labels
