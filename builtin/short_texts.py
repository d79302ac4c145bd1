"""Select the short texts that the transformer labels: mostly those on which the ensemble is unsure.

labels/short_texts.npz.xz has a checksum of the selection, so a change to this module or to written/ requires labelling
again.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from corpus import group_by_source
from edits import WordPerturber
from label_file import HEAD_COLUMNS, PROBABILITY_SCALE
from sampling import Sampler
from text_sets import TextSetBuilder, is_film_source
from written import read_written_rows

SHORT_TEXT_SET = "short_texts"
SHORT_TEXT_COUNT = 400_000
WRITTEN_VARIANT_COUNT = 3
# The ensemble is often confidently wrong on negation, contrast and conditionals.
SCOPE_WORD = re.compile(r"\b(?:not?|never|nothing|without|but|if|than|wish|until|though|although)\b|n't")
SCOPE_PRIORITY = 0.04
BASE_PRIORITY = 0.02


@dataclass
class Quota:
    set_name: str
    accepts_source: Callable[[str], bool]
    max_length: int
    count: int


QUOTAS = (
    Quota("sentences", is_film_source, 170, 115_000),
    Quota("sentences", lambda source: not is_film_source(source), 120, 150_000),
    Quota("perturbed", lambda source: source == "sst", 170, 45_000),
    Quota("perturbed", lambda source: source.startswith("dynasent"), 130, 25_000),
    Quota("perturbed", lambda source: source.startswith("tweet"), 150, 25_000),
    Quota("rows", lambda source: source in ("tweeteval", "tweets", "complaints"), 160, 25_000),
    Quota("rows", lambda source: source in ("derived", "apps-sentences", "reddit"), 110, 45_000),
    Quota("lexicon", lambda _: True, 60, 75_000),
    Quota("edited_sentences", lambda _: True, 90, 35_000),
    Quota("joined_sentences", lambda _: True, 110, 12_000),
)


@dataclass(slots=True)
class ShortText:
    text: str
    source: str
    ensemble_probabilities: np.ndarray | None  # [COLUMN_COUNT]


def select_for_quota(builder: TextSetBuilder, quota: Quota, sampler: Sampler) -> list[ShortText]:
    """Priority sampling, with a priority that grows with the probability of the less likely polarity."""
    text_set = builder.get_text_set(quota.set_name)
    labels = builder.load_labels(quota.set_name)
    codebook = labels.codebook / PROBABILITY_SCALE
    sentiments = codebook[:, HEAD_COLUMNS["sentiment"]]
    negative, _, positive, mixed = sentiments.T
    uncertainties = (np.minimum(negative, positive) + 0.2 * mixed + 0.15 * (1 - sentiments.max(1))).tolist()
    codes = labels.codes.tolist()
    keys = {}
    for index, (text, source) in enumerate(zip(text_set.texts, text_set.sources, strict=True)):
        if len(text) <= quota.max_length and quota.accepts_source(source):
            priority = BASE_PRIORITY + uncertainties[codes[index]] + SCOPE_PRIORITY * bool(SCOPE_WORD.search(text))
            keys[index] = sampler.draw_uniform() / priority
    indices = sorted(keys, key=keys.__getitem__)[: quota.count]
    return [ShortText(text_set.texts[index], text_set.sources[index], codebook[codes[index]]) for index in indices]


def generate_written_variants(sampler: Sampler) -> list[ShortText]:
    variants = []
    for source, rows in group_by_source(read_written_rows("train")).items():
        perturber = WordPerturber([row.text for row in rows])
        for index, row in enumerate(rows):
            texts = (perturber.perturb_text(index, sampler) for _ in range(WRITTEN_VARIANT_COUNT))
            variants += [ShortText(text, source, None) for text in texts if text != row.text]
    return variants


def select_short_texts(builder: TextSetBuilder) -> list[ShortText]:
    sampler = Sampler(0)
    candidates = [item for quota in QUOTAS for item in select_for_quota(builder, quota, sampler)]
    candidates += generate_written_variants(sampler)
    distinct = {item.text: item for item in candidates if not builder.corpus.is_held_out(item.text)}
    return sorted(distinct.values(), key=lambda _: sampler.draw_uniform())[:SHORT_TEXT_COUNT]
