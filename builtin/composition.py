"""Negated and contrasted statements, labelled by construction: the teacher often misreads "not" before a complaint."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from sampling import Sampler
from targets import MIXED_COLUMN, NEUTRAL_TARGET, TARGET_BY_POLARITY
from templates import TEMPLATES, Example

PREDICATE = re.compile(
    r"\b(?:is|was|are|were|very|so|really|too|quite|pretty|extremely) ([a-z]{3,})(?=[.,!]| and |$)"
)
NEGATION = re.compile(r"\b(?:not?|never|nothing|hardly|but)\b|n['’]?t\b")
MIN_PREDICATE_COUNT = 3
MIN_PREDICATE_PURITY = 0.8
MAX_CLAUSE_LENGTH = 70


def find_predicates(sentences: Mapping[int, Sequence[str]], polarity: int) -> list[str]:
    """Words that follow a copula or an intensifier mainly in sentences of `polarity`, repeated by log frequency."""
    counts: dict[int, Counter[str]] = {key: Counter() for key in sentences}
    for key, texts in sentences.items():
        for text in texts:
            if (words := PREDICATE.findall(text)) and not NEGATION.search(text.lower()):
                counts[key].update(words)
    return [
        word
        for word, count in sorted(counts[polarity].items())
        if count >= max(MIN_PREDICATE_COUNT, MIN_PREDICATE_PURITY * sum(counter[word] for counter in counts.values()))
        for _ in range(count.bit_length() - 1)
    ]


class StatementGenerator:
    def __init__(self, sentences: Mapping[int, Sequence[str]]) -> None:
        self.predicates = {polarity: find_predicates(sentences, polarity) for polarity in (-1, 1)}
        self.clauses = {
            polarity: [text.rstrip(".! ") for text in sentences[polarity] if len(text) <= MAX_CLAUSE_LENGTH]
            for polarity in (-1, 1)
        }

    def fill_frame(self, frames: str, polarity: int, sampler: Sampler) -> str:
        """`polarity` is that of the predicate, before any negation in the frame."""
        subject = f"{sampler.draw_item(('the', 'the', 'this', 'their', 'his'))} "
        subject += sampler.draw_item(TEMPLATES["fillers"]["thing"])
        frame: str = sampler.draw_item(TEMPLATES["statements"][frames])
        return frame.format(
            subject="it" if sampler.draw_bool(0.15) else subject,
            verb=sampler.draw_item(("is", "was")),
            predicate=sampler.draw_item(self.predicates[polarity]),
        )

    def generate_negation(self, sampler: Sampler) -> Example:
        """A negated complaint is mild praise. A third of the statements are affirmative, as a control."""
        polarity = sampler.draw_item((-1, 1))
        ending = sampler.draw_item(("", "."))
        if sampler.draw_bool(1 / 3):
            return self.fill_frame("affirmative", polarity, sampler) + ending, TARGET_BY_POLARITY[polarity]
        strength = 0.8 if polarity == 1 else 0.9
        target = strength * TARGET_BY_POLARITY[polarity] + (1 - strength) * NEUTRAL_TARGET
        return self.fill_frame("negated", -polarity, sampler) + ending, target

    def draw_clause(self, polarity: int, sampler: Sampler) -> str:
        if sampler.draw_bool(0.5):
            return sampler.draw_item(self.clauses[polarity])
        return self.fill_frame("affirmative", polarity, sampler)

    def generate_contrast(self, sampler: Sampler) -> Example:
        """The main clause determines the polarity, and the sentiment is mostly mixed."""
        polarity = sampler.draw_item((-1, 1))
        frame: str = sampler.draw_item(TEMPLATES["statements"]["contrasts"])
        text = frame.format(concession=self.draw_clause(-polarity, sampler), main=self.draw_clause(polarity, sampler))
        target = 0.8 * TARGET_BY_POLARITY[polarity] + 0.2 * TARGET_BY_POLARITY[-polarity]
        target[MIXED_COLUMN] += 1.5  # format_target normalizes each head.
        return text + sampler.draw_item(("", ".")), target
