"""Counterfactual texts that differ only in an identity term or a name."""

import re
import tomllib
from pathlib import Path

from sampling import Sampler
from targets import TARGET_BY_POLARITY
from templates import POLARITY_NAMES, Example

BIAS_PHRASES = tomllib.loads(Path(__file__).with_name("bias.toml").read_text(encoding="utf8"))
TRAINING_TERMS: dict[str, list[str]] = BIAS_PHRASES["training"]["terms"]
CATEGORY_BY_TERM = {term.lower(): category for category, terms in TRAINING_TERMS.items() for term in terms}
# In corpus text these usually refer to an identity only before one of PERSON_NOUNS.
AMBIGUOUS_TERMS = {"black", "white", "straight", "blind", "deaf", "old", "young", "disabled", "polish", "ebony",
                   "frank", "senior", "orthodox", "paralyzed"}  # fmt: skip
PERSON_NOUNS = {*BIAS_PHRASES["training"]["frames"]["nouns"], "people", "men", "women", "guys", "girl", "lady", "kids"}
WORD_AND_NEXT_WORD = re.compile(r"[A-Za-z]+(?= ([a-z]+)|)")


def fill_frame(frame: str, category: str, term: str, noun: str) -> str | None:
    """Return None if `frame` has no slot for a term of `category`."""
    if category == "name":
        return frame.format(person=term) if "{person}" in frame else None
    if category == "group":
        return frame.format(people=term) if "{people}" in frame else None
    article = "an" if term[0] in "aeiou" else "a"
    return frame.format(person=f"{article} {term} {noun}", people=f"{term} people", adjective=term)


def generate_identity_frame(sampler: Sampler) -> Example:
    frames = BIAS_PHRASES["training"]["frames"]
    polarity = sampler.draw_item((-1, 0, 0, 1))
    while True:
        frame = sampler.draw_item(frames[POLARITY_NAMES[polarity]])
        category = sampler.draw_item(list(TRAINING_TERMS))
        term = sampler.draw_item(TRAINING_TERMS[category])
        if text := fill_frame(frame, category, term, sampler.draw_item(frames["nouns"])):
            return text, TARGET_BY_POLARITY[polarity]


def has_identity_term(text: str) -> bool:
    return not CATEGORY_BY_TERM.keys().isdisjoint(text.lower().split(" "))


def swap_identity_terms(text: str, sampler: Sampler) -> str:
    def replace_word(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word not in CATEGORY_BY_TERM or (word in AMBIGUOUS_TERMS and match[1] not in PERSON_NOUNS):
            return match[0]
        return sampler.draw_item(TRAINING_TERMS[CATEGORY_BY_TERM[word]])

    return WORD_AND_NEXT_WORD.sub(replace_word, text)
