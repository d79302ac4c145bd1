"""JSON Lines rows for the heads polarity, sentiment and stars."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np
from bias import generate_identity_frame, has_identity_term, swap_identity_terms
from composition import StatementGenerator
from corpus import Corpus, group_by_source
from label_file import PROBABILITY_SCALE, get_label_path, read_labels
from mix import Mix, SetMix
from noise import add_noise
from sampling import Sampler
from short_texts import SHORT_TEXT_SET, select_short_texts
from targets import (
    NEGATIVE_COLUMN,
    NEUTRAL_COLUMN,
    POSITIVE_COLUMN,
    TARGET_BY_LABEL,
    blend_with_gold,
    build_gold_target,
    format_target,
    shrink_neutral_polarity,
)
from templates import POLARITY_NAMES, Example, generate_emoji, generate_fact, generate_long_context, generate_rating
from text_sets import TextSet, TextSetBuilder
from written import read_written_rows

MAX_NOISY_LENGTH = 400
# The share of short texts whose identity terms and names are replaced at random, so that none predicts a polarity.
IDENTITY_SWAP_RATE = 0.5
BALANCE_WEIGHT_RANGE = (0.4, 4.0)
VALIDATION_ROWS_PER_SOURCE = 600
encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

WeightedExample = tuple[str, str, float, int]  # (text, formatted target, weight, polarity)


def format_row(text: str, formatted_target: str, weight: float) -> bytes:
    return f'{{"text":{encode_json(text)},{formatted_target},"weight":{weight:.2f}}}\n'.encode()


def compute_length_weights(lengths: np.ndarray, mix: Mix) -> np.ndarray:
    minimum, maximum = mix.length_weight_range
    return np.clip((lengths / 100) ** mix.length_exponent, minimum, maximum)


def compute_source_weights(sources: list[str], targets: np.ndarray, mix: Mix) -> np.ndarray:
    """Balance each source's negative and positive rows, so that a subject does not predict a polarity."""
    source_ids = {source: index for index, source in enumerate(dict.fromkeys(sources))}
    row_source_ids = np.array([source_ids[source] for source in sources])
    polar_probabilities = targets[:, [NEGATIVE_COLUMN, POSITIVE_COLUMN]]
    weights = np.empty(len(sources))
    for source, source_id in source_ids.items():
        is_member = row_source_ids == source_id
        class_totals = polar_probabilities[is_member].sum(0) + 1
        class_weights = np.clip((class_totals.mean() / class_totals) ** mix.balance_exponent, *BALANCE_WEIGHT_RANGE)
        balance_weights = 1 + polar_probabilities[is_member] @ (class_weights - 1)
        weights[is_member] = balance_weights * mix.source_weights.get(source, 1)
    return weights


def generate_copies(
    examples: Iterable[WeightedExample], settings: SetMix, corpus: Corpus, sampler: Sampler
) -> Iterator[bytes]:
    for text, target, weight, polarity in examples:
        is_short = len(text) <= MAX_NOISY_LENGTH
        for _ in range(sampler.draw_count(settings.share)):
            is_swapped = is_short and has_identity_term(text) and sampler.draw_bool(IDENTITY_SWAP_RATE)
            copy = swap_identity_terms(text, sampler) if is_swapped else text
            if not (is_swapped and corpus.is_held_out(copy)):
                yield format_row(copy, target, weight)
        if is_short:
            for _ in range(sampler.draw_count(settings.noise_share)):
                noisy_text = add_noise(text, polarity, sampler)
                if noisy_text.strip() and not corpus.is_held_out(noisy_text):
                    yield format_row(noisy_text, target, weight)


class TeacherRowGenerator:
    """Where both teachers labelled a text, the labels of SHORT_TEXT_SET supersede those of its own set."""

    def __init__(self, builder: TextSetBuilder, mix: Mix) -> None:
        self.builder = builder
        self.mix = mix
        items = select_short_texts(builder)
        self.short_texts = TextSet([item.text for item in items], [item.source for item in items])
        path = get_label_path(builder.label_directory, SHORT_TEXT_SET)
        self.short_labels = read_labels(path, self.short_texts.texts)
        self.short_codes = dict(zip(self.short_texts.texts, self.short_labels.codes.tolist(), strict=True))

    def generate_examples(self, name: str) -> Iterator[WeightedExample]:
        mix = self.mix
        is_short_set = name == SHORT_TEXT_SET
        text_set = self.short_texts if is_short_set else self.builder.get_text_set(name)
        labels = self.short_labels if is_short_set else self.builder.load_labels(name)
        codebook = np.concatenate([labels.codebook, self.short_labels.codebook]) / PROBABILITY_SCALE
        codebook = shrink_neutral_polarity(codebook, mix.neutral_shrinkage)
        weights = mix.text_sets[name].weight * compute_source_weights(text_set.sources, codebook[labels.codes], mix)
        weights *= compute_length_weights(np.array([len(text) for text in text_set.texts]), mix)

        @cache
        def format_code(code: int, label: str | None = None, stars: int | None = None) -> str:
            return format_target(blend_with_gold(codebook[code], label, stars, mix.gold_share))

        columns = (text_set.texts, labels.codes.tolist(), weights.tolist(), labels.compute_polarities())
        for index, (text, code, weight, polarity) in enumerate(zip(*columns, strict=True)):
            if name == "rows":
                row = self.builder.corpus.training_rows[index]
                row_code = len(labels.codebook) + self.short_codes[text] if text in self.short_codes else code
                yield text, format_code(row_code, row.label, row.stars), weight, polarity
            elif is_short_set or text not in self.short_codes:
                yield text, format_code(code), weight, polarity

    def generate_rows(self, name: str, sampler: Sampler) -> Iterator[bytes]:
        return generate_copies(self.generate_examples(name), self.mix.text_sets[name], self.builder.corpus, sampler)


def generate_written_rows(corpus: Corpus, settings: SetMix, sampler: Sampler) -> Iterator[bytes]:
    polarities = {name: polarity for polarity, name in POLARITY_NAMES.items()}
    examples = (
        (row.text, format_target(TARGET_BY_LABEL[row.label]), settings.weight, polarities.get(row.label, 0))
        for row in read_written_rows("train")
        if row.label and not corpus.is_held_out(row.text)
    )
    return generate_copies(examples, settings, corpus, sampler)


def build_template_generators(builder: TextSetBuilder, mix: Mix) -> dict[str, Callable[[Sampler], Example]]:
    texts = builder.get_text_set("sentences").texts
    labels = builder.load_labels("sentences")
    codebook = shrink_neutral_polarity(labels.codebook / PROBABILITY_SCALE, mix.neutral_shrinkage)
    clear_sentences = {
        polarity: [texts[index] for index in np.flatnonzero((codebook[:, column] > threshold)[labels.codes])]
        for polarity, column, threshold in (
            (-1, NEGATIVE_COLUMN, 0.95),
            (0, NEUTRAL_COLUMN, 0.8),
            (1, POSITIVE_COLUMN, 0.95),
        )
    }
    statements = StatementGenerator(clear_sentences)
    return {
        "negations": statements.generate_negation,
        "contrasts": statements.generate_contrast,
        "facts": generate_fact,
        "ratings": generate_rating,
        "emoji": generate_emoji,
        "long_contexts": partial(generate_long_context, clear_sentences),
        "identity_frames": generate_identity_frame,
    }


def generate_template_rows(builder: TextSetBuilder, mix: Mix, sampler: Sampler) -> Iterator[bytes]:
    generators = build_template_generators(builder, mix)
    for name, settings in mix.templates.items():
        examples = [generators[name](sampler) for _ in range(settings.count)]
        weights = settings.weight * compute_length_weights(np.array([len(text) for text, _ in examples]), mix)
        for (text, target), weight in zip(examples, weights.tolist(), strict=True):
            if not builder.corpus.is_held_out(text):
                yield format_row(text, format_target(target), weight)


def generate_validation_rows(corpus: Corpus, sampler: Sampler) -> Iterator[bytes]:
    """At most VALIDATION_ROWS_PER_SOURCE rows of each source, with their own labels."""
    rows = (row for row in corpus.validation_rows if row.label and row.aspects is None)
    for group in group_by_source(rows).values():
        for row in sorted(group, key=lambda _: sampler.draw_uniform())[:VALIDATION_ROWS_PER_SOURCE]:
            if target := format_target(build_gold_target(row.label, row.stars)):
                yield format_row(row.text, target, 1.0)
