"""Edits of one sentence. They need not preserve or invert its sentiment reliably: the teacher labels the result."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from sampling import Sampler

EDIT_PHRASES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("edits.toml").read_text(encoding="utf8"))
WORD = re.compile(r"([A-Za-z]+)")
NEGATION = re.compile(r"\b(?:can't|cannot|won't)\b|(?<!ai)n't\b| not\b| never\b", re.ASCII)
AFFIRMATIVE_FORMS = {"can't": "can", "cannot": "can", "won't": "will"}
AUXILIARY = re.compile(r"\b(?:is|was|are|were|would|should|could|will|[Ii]t's|I'm|I'd)(?= )", re.ASCII)
RATING = re.compile(r"\b(10|[0-9])(?= ?(?:/|out of) ?10\b)", re.ASCII)
# These words follow "as" or precede a comma without stating an opinion.
AMBIGUOUS_WORDS = ("well",)


def remove_negation(sentence: str) -> str:
    return NEGATION.sub(lambda match: AFFIRMATIVE_FORMS.get(match[0], ""), sentence, count=1)


def insert_negation(sentence: str, sampler: Sampler) -> str:
    def negate_auxiliary(match: re.Match[str]) -> str:
        has_contraction = "'" not in match[0] and match[0] != "will"
        return match[0] + sampler.draw_item((" not", " not", "n't" if has_contraction else " not", " never"))

    return AUXILIARY.sub(negate_auxiliary, sentence, count=1)


def toggle_negation(sentence: str, sampler: Sampler) -> str:
    edited = remove_negation(sentence)
    return edited if edited != sentence else insert_negation(sentence, sampler)


def invert_ratings(text: str) -> str:
    """Replace each rating out of 10 with its mirror image."""
    return RATING.sub(lambda match: str(min(10, 11 - int(match[0]))), text) if "10" in text else text


class OpinionEditor:
    """Replaces opinion words, with the antonyms of edits.toml and the adjectives that the teacher finds polar."""

    def __init__(self, adjective_polarities: Mapping[str, int]) -> None:
        """`adjective_polarities` maps adjectives, most frequent first, to -1, 0 or 1."""
        pools = defaultdict(list)
        for word, polarity in adjective_polarities.items():
            pools[polarity, word.endswith("ly")].append(word)
        # antonyms[polarity][word] lists the replacements for a word of that polarity.
        self.antonyms: dict[int, dict[str, Sequence[str]]] = {-1: {}, 1: {}}
        for word, polarity in adjective_polarities.items():
            if polarity and (pool := pools[-polarity, word.endswith("ly")]):
                self.antonyms[polarity][word] = pool
        for group in EDIT_PHRASES["antonyms"]:
            positive, negative = ([word.replace("_", " ") for word in side.split()] for side in group.split("|"))
            self.antonyms[1].update(dict.fromkeys(positive, negative))
            self.antonyms[-1].update(dict.fromkeys(negative, positive))

    def replace_opinion_words(self, sentence: str, polarity: int, sampler: Sampler) -> str:
        """Replace each word of `polarity` with an antonym."""
        antonyms = self.antonyms[polarity]
        parts = WORD.split(sentence)  # Words are at the odd indices.
        for index in range(1, len(parts), 2):
            word = parts[index]
            candidates = antonyms.get(word.lower())
            if candidates is None:
                continue
            if word.lower() in AMBIGUOUS_WORDS and (parts[index - 2] == "as" or parts[index + 1].startswith(",")):
                continue
            # Squaring favors the first candidates, which are the more frequent.
            uniform = sampler.draw_uniform()
            antonym = candidates[int(uniform * uniform * len(candidates))]
            parts[index] = antonym.capitalize() if word[0].isupper() else antonym
            if index >= 3 and parts[index - 2] in ("a", "an"):
                parts[index - 2] = "an" if antonym[0] in "aeiou" else "a"
        return "".join(parts)

    def invert_sentence(self, sentence: str, polarity: int, sampler: Sampler) -> str:
        """Try to give a sentence of `polarity` the opposite one. Return it unchanged if no edit applies."""
        edited = self.replace_opinion_words(sentence, polarity, sampler)
        if edited != sentence:
            return edited
        return toggle_negation(sentence, sampler)


class WordPerturber:
    """Makes variants of short texts from the word sequences of their own domain."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.word_lists = [text.split(" ") for text in texts]
        self.occurrences: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for text_index, words in enumerate(self.word_lists):
            for word_index in range(len(words) - 1):
                self.occurrences[words[word_index]].append((text_index, word_index))

    def draw_continuation(self, word: str, sampler: Sampler) -> list[str]:
        """Return the words after a random occurrence of `word`, which must not occur only at the end of texts."""
        text_index, word_index = sampler.draw_item(self.occurrences[word])
        return self.word_lists[text_index][word_index + 1 :]

    def perturb_text(self, text_index: int, sampler: Sampler) -> str:
        """Replace some words, or the end of the text, with others that follow the same word; or crop the text."""
        words = self.word_lists[text_index]
        if len(words) < 3:
            return " ".join(words)
        operation = sampler.draw_uniform()
        if operation < 0.45:
            edited = list(words)
            for _ in range(1 + len(words) // 7):
                index = sampler.draw_integer(1, len(words))
                edited[index] = self.draw_continuation(words[index - 1], sampler)[0]
        elif operation < 0.85:
            index = sampler.draw_integer(len(words) // 4, len(words) - 1)
            edited = words[: index + 1] + self.draw_continuation(words[index], sampler)
        else:
            length = sampler.draw_integer(len(words) // 3, len(words)) + 1
            start = sampler.draw_integer(0, len(words) - length + 1)
            edited = words[start : start + length]
        return " ".join(edited)
