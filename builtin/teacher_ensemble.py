"""Write WORK/labels from an ensemble of models that reelsense trains on the rows' own labels.

FILM_MODEL is the built-in model of version 0.1.0, which was distilled from a film review ensemble and DistilBERT.
"""

import argparse
import gc
import json
import subprocess
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from corpus import SENTIMENTS, Corpus
from label_file import HEAD_COLUMNS, UNTAGGED, Labels, compute_checksum, get_label_path, write_labels
from quantization import quantize_probabilities
from targets import HEAD_LABELS, normalize_rows
from teacher_ensemble_training import HEADS, train_models, write_json_lines
from text_sets import SET_NAMES, TextSet, TextSetBuilder, is_film_source

# The factors on the polarity logits of the ensemble and of the film model, for the film texts of each set. Edited
# reviews are left to the ensemble, because the film model's n-grams remember the originals.
FILM_FACTORS = {"rows": (0.35, 0.8), "excerpts": (0.45, 0.7), "sentences": (0.5, 0.8), "perturbed": (0.5, 0.8),
                "lexicon": (0.7, 0.5)}  # fmt: skip
TAGGED_SETS = ("sentences", "rows")
MAX_TAGGED_LENGTH = 250
BATCH_LINE_COUNT = 50_000
EPSILON = 1e-4


@dataclass
class Teacher:
    program: str
    work_directory: Path
    film_model_path: Path

    def write_inputs(self, texts: list[str]) -> None:
        write_json_lines(self.work_directory / "inputs.jsonl", ({"text": text} for text in texts))

    def predict_field(self, model_path: Path, field: str, *flags: str) -> list[bytes]:
        """Return the JSON value of `field`, which must be the last of a row, for each text of `write_inputs`."""
        command: list[str | Path] = [self.program, "predict", "-q", "-i", self.work_directory / "inputs.jsonl"]
        command += ["-m", model_path, "--format", "jsonl", *flags]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        separator = f'"{field}":'.encode()
        return [line.rpartition(separator)[2][:-1] for line in output.splitlines()]

    def predict_scores(self, model_path: Path, head: str, *flags: str) -> np.ndarray:
        """A declined text is neutral; its other heads are uniform."""
        labels = HEAD_LABELS[head]
        default = {label: float(head != "sentiment" or label == "neutral") for label in labels}
        cells = iter(self.predict_field(model_path, "scores", *flags))
        batches = []
        while batch := json.loads(b"[" + b",".join(islice(cells, BATCH_LINE_COUNT)) + b"]"):
            batches.append(np.fromiter(((row or default)[label] for row in batch for label in labels), np.float32))
        return np.concatenate(batches).reshape(-1, len(labels)) + EPSILON

    def predict_probabilities(self, texts: list[str]) -> np.ndarray:
        """Each head is the geometric mean of the shallow and the deep member."""
        self.write_inputs(texts)
        sentiment, stars = (
            np.sqrt(
                self.predict_scores(self.work_directory / f"{head}.safetensors", head)
                * self.predict_scores(self.work_directory / "deep.safetensors", head, "--head", head)
            )
            for head in HEADS
        )
        polarity = sentiment[:, [SENTIMENTS.index("negative"), SENTIMENTS.index("positive")]]
        return np.concatenate([normalize_rows(head) for head in (polarity, sentiment, stars)], 1)

    def tag_aspects(self, text_set: TextSet, name: str) -> list[np.ndarray]:
        """Return the four aspect arrays of `Labels`."""
        counts = np.full(len(text_set.texts), UNTAGGED, np.uint8)
        spans = []
        # In ASCII, the tagger's byte offsets are also character offsets.
        is_tagged = [
            name in TAGGED_SETS and len(text) <= MAX_TAGGED_LENGTH and text.isascii() and source != "sst"
            for text, source in zip(text_set.texts, text_set.sources, strict=True)
        ]
        # Film sentences are most of the corpus, and are the furthest from the tagger's training rows.
        indices = [i for i in np.flatnonzero(is_tagged) if not is_film_source(text_set.sources[i]) or i % 4 == 0]
        if indices:
            self.write_inputs([text_set.texts[index] for index in indices])
            cells = self.predict_field(self.work_directory / "tagger.safetensors", "aspects", "--aspects")
            for index, cell in zip(indices, cells, strict=True):
                aspects = json.loads(cell) or []
                counts[index] = len(aspects)
                spans += [(a["start"], a["end"] - a["start"], SENTIMENTS.index(a["label"])) for a in aspects]
        starts, lengths, classes = np.array(spans, np.uint16).reshape(-1, 3).T
        return [counts, starts.copy(), lengths.astype(np.uint8), classes.astype(np.uint8)]

    def label_text_set(self, text_set: TextSet, name: str) -> Labels:
        probabilities = self.predict_probabilities(text_set.texts)
        if name in FILM_FACTORS:
            indices = np.flatnonzero([is_film_source(s) or s in ("sst", "lexicon") for s in text_set.sources])
            self.write_inputs([text_set.texts[index] for index in indices])
            film_polarity = self.predict_scores(self.film_model_path, "polarity")
            probabilities[indices] = blend_film_polarity(probabilities[indices], film_polarity, *FILM_FACTORS[name])
        codebook, codes = quantize_probabilities(probabilities)
        return Labels(compute_checksum(text_set.texts), codebook, codes, *self.tag_aspects(text_set, name))


def blend_film_polarity(
    probabilities: np.ndarray, film_polarity: np.ndarray, own_factor: float, film_factor: float
) -> np.ndarray:
    """Add the two polarity logits, and make the other heads agree. The neutral and mixed shares do not change."""
    polarity = probabilities[:, HEAD_COLUMNS["polarity"]]
    blended = normalize_rows(polarity**own_factor * film_polarity**film_factor)
    sentiment = probabilities[:, HEAD_COLUMNS["sentiment"]].copy()
    sentiment[:, ::2] = blended * sentiment[:, ::2].sum(1, keepdims=True)
    negative, positive = (blended / polarity).T
    star_factors = np.column_stack([negative, negative, np.sqrt(negative * positive), positive, positive])
    stars = normalize_rows(probabilities[:, HEAD_COLUMNS["stars"]] * np.sqrt(star_factors))
    return np.concatenate([blended, sentiment, stars], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("work_directory", metavar="WORK", type=Path)
    parser.add_argument("program", metavar="REELSENSE")
    parser.add_argument("film_model_path", metavar="FILM_MODEL", type=Path)
    arguments = parser.parse_args()
    gc.disable()
    builder = TextSetBuilder(Corpus(arguments.data_directory), arguments.work_directory / "labels")
    builder.label_directory.mkdir(parents=True, exist_ok=True)
    train_models(arguments.program, builder.corpus, arguments.work_directory)
    teacher = Teacher(arguments.program, arguments.work_directory, arguments.film_model_path)
    for name in SET_NAMES:
        path = get_label_path(builder.label_directory, name)
        if not path.exists():
            write_labels(path, teacher.label_text_set(builder.get_text_set(name), name))
            print(f"labelled {name}", flush=True)


if __name__ == "__main__":
    main()
