"""Rows labelled by construction, for inputs that the corpus seldom shows alone."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from label_file import HEAD_COLUMNS
from sampling import Sampler
from targets import NEUTRAL_TARGET, TARGET_BY_POLARITY

TEMPLATES = tomllib.loads(Path(__file__).with_name("templates.toml").read_text(encoding="utf8"))
SLOT = re.compile(r"\{(\w+)\}")
NUMBER_RANGES = {"year": (1930, 2027), "number": (11, 400), "small_number": (1, 13)}
POLARITY_NAMES = {-1: "negative", 0: "neutral", 1: "positive"}
EMOJI = {
    polarity: [*TEMPLATES["emoji"][name], *TEMPLATES["emoticons"][name] * 2]
    for polarity, name in POLARITY_NAMES.items()
}

Example = tuple[str, np.ndarray]  # (text, target)


def draw_fact(sampler: Sampler) -> str:
    def fill_slot(slot: re.Match[str]) -> str:
        if slot[1] in NUMBER_RANGES:
            return str(sampler.draw_integer(*NUMBER_RANGES[slot[1]]))
        return sampler.draw_item(TEMPLATES["fillers"][slot[1]])

    return SLOT.sub(fill_slot, sampler.draw_item(TEMPLATES["facts"]))


def generate_fact(sampler: Sampler) -> Example:
    text = sampler.draw_item(TEMPLATES["placeholders"]) if sampler.draw_bool(0.02) else draw_fact(sampler)
    return text + sampler.draw_item(("", ".")), NEUTRAL_TARGET


def build_rating_target(value: float, maximum: int) -> np.ndarray:
    stars = value if maximum == 5 else 1 + 4 * (value / maximum - 0.1) / 0.9
    star_probabilities = np.exp(-3 * (np.arange(1, 6) - np.clip(stars, 1, 5)) ** 2) + 0.005
    star_probabilities /= star_probabilities.sum()
    negative = star_probabilities[:2].sum()
    middle = star_probabilities[2]
    positive = star_probabilities[3:].sum()
    target = np.zeros_like(NEUTRAL_TARGET)
    target[HEAD_COLUMNS["polarity"]] = negative + middle / 2, positive + middle / 2
    target[HEAD_COLUMNS["sentiment"]] = negative, 0.3 * middle, positive, 0.7 * middle
    target[HEAD_COLUMNS["stars"]] = star_probabilities
    return target


def generate_rating(sampler: Sampler) -> Example:
    maximum = sampler.draw_item((10, 10, 10, 10, 5, 5, 5, 4, 100))
    value: float = sampler.draw_integer(0, maximum + 1)
    if value < maximum <= 10 and sampler.draw_bool(0.2):
        value += 0.5
    value_text = f"{value:g}"
    maximum_text = str(maximum)
    if maximum <= 10 and value == int(value) and sampler.draw_bool(0.2):
        value_text = TEMPLATES["number_words"][int(value)]
        maximum_text = TEMPLATES["number_words"][maximum]
    rating = sampler.draw_item(TEMPLATES["rating_formats"]).format(value=value_text, maximum=maximum_text)
    if maximum == 5 and sampler.draw_bool(0.35):
        rating = f"{value_text} star{'' if value == 1 else 's'}"
    prefix = f"{draw_fact(sampler)}. " if sampler.draw_bool(0.4) else ""
    return prefix + sampler.draw_item(TEMPLATES["rating_frames"]).format(rating), build_rating_target(value, maximum)


def draw_emoji(polarity: int, sampler: Sampler) -> str:
    group_count = sampler.draw_integer(1, 3)
    return "".join(sampler.draw_item(EMOJI[polarity]) * sampler.draw_integer(1, 4) for _ in range(group_count))


def generate_emoji(sampler: Sampler) -> Example:
    polarity = sampler.draw_item((-1, -1, -1, 0, 1, 1, 1))
    thing = sampler.draw_item(TEMPLATES["fillers"]["thing"])
    prefix = sampler.draw_item(("", "", f"the {thing} was ", f"this {thing} ", f"{draw_fact(sampler)} "))
    return prefix + draw_emoji(polarity, sampler), TARGET_BY_POLARITY[polarity]


def generate_long_context(sentences: Mapping[int, Sequence[str]], sampler: Sampler) -> Example:
    """Up to 160 neutral sentences, usually with one opinion among them, which alone determines the target."""
    fact_share = sampler.draw_uniform()
    parts = [
        draw_fact(sampler) + "." if sampler.draw_bool(fact_share) else sampler.draw_item(sentences[0])
        for _ in range(round(2 * 80 ** sampler.draw_uniform()))
    ]
    polarity = sampler.draw_item((-1, -1, -1, 0, 1, 1, 1))
    index = sampler.draw_item((0, len(parts), len(parts), sampler.draw_integer(0, len(parts))))
    parts.insert(index, sampler.draw_item(sentences[polarity]))
    return " ".join(parts), 0.85 * TARGET_BY_POLARITY[polarity] + 0.15 * NEUTRAL_TARGET
