"""The sets of texts that the teacher labels, derived deterministically from the training rows.

labels/ stores a checksum of each set in place of its texts, so any change to the output of this module, edits.py,
edits.toml or corpus.py requires labelling again.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus import ASPECT_SOURCE_PREFIXES, Corpus
from edits import EDIT_PHRASES, OpinionEditor, WordPerturber, invert_ratings, toggle_negation
from label_file import Labels, get_label_path, read_labels
from sampling import Sampler

MAX_SENTENCE_LENGTH = 500
MAX_EDITED_REVIEW_LENGTH = 1700
LEXICON_SIZE = 50_000
FRAMED_WORD_COUNT = 25_000
LOWERCASE_WORD = re.compile(r"[a-z]{2,}")
PREDICATE = re.compile(r" (?:(?:very|extremely|quite|too|rather|pretty) |(?:is|was) (?=[a-z]+[.,!]))([a-z]{3,})")
# Perturbed variants per row, by source prefix. These sources are small, or have no unlabelled text.
VARIANT_COUNTS = {"sst": 22, "dynasent": 20, "cebab": 4, "tweeteval": 2, "tweets": 1, "complaints": 2, "memd": 5,
                  "dmaste": 6, "mams": 6, "oats": 1}  # fmt: skip
# The other sets depend on no labels.
LABEL_DEPENDENT_SETS = ("edited_films", "edited_sentences", "edited_reviews", "joined_sentences", "composites")
LABEL_DEPENDENCIES = ("lexicon", "sentences")
# In the order of labelling.
SET_NAMES = (*LABEL_DEPENDENCIES, "rows", "edited_films", "edited_sentences", "perturbed", "edited_reviews",
             "joined_sentences", "excerpts", "composites")  # fmt: skip

SourcedTexts = Iterator[tuple[str, str]]  # (text, source)


@dataclass
class TextSet:
    texts: list[str]
    sources: list[str]


def is_film_source(source: str) -> bool:
    return source.startswith("imdb")


class TextSetBuilder:
    def __init__(self, corpus: Corpus, label_directory: Path) -> None:
        self.corpus = corpus
        self.label_directory = label_directory
        self.cache: dict[str, TextSet] = {}

    def get_text_set(self, name: str) -> TextSet:
        """The set "rows" is parallel to `corpus.training_rows`. Any other holds distinct texts, none held out."""
        if name == "rows":
            rows = self.corpus.training_rows
            return TextSet([row.text for row in rows], [row.source for row in rows])
        if name not in self.cache:
            generate: Callable[[Sampler], SourcedTexts] = getattr(self, f"generate_{name}")
            sources = dict(generate(Sampler(SET_NAMES.index(name))))
            texts = [text for text in sources if text and not self.corpus.is_held_out(text)]
            self.cache[name] = TextSet(texts, [sources[text] for text in texts])
        return self.cache[name]

    def load_labels(self, name: str) -> Labels:
        return read_labels(get_label_path(self.label_directory, name), self.get_text_set(name).texts)

    def load_polarities(self, name: str) -> dict[str, int]:
        return dict(zip(self.get_text_set(name).texts, self.load_labels(name).compute_polarities(), strict=True))

    @cached_property
    def vocabulary(self) -> tuple[list[str], list[str]]:
        """All words, and the adjectives among them, most frequent first."""
        word_counts: Counter[str] = Counter()
        predicate_counts: Counter[str] = Counter()
        texts = [row.text for row in self.corpus.training_rows if row.source != "derived"]
        for start in range(0, len(texts), 5000):
            chunk = "\n".join(texts[start : start + 5000]).encode("ascii", "replace").decode().lower()
            word_counts.update(LOWERCASE_WORD.findall(chunk))
            predicate_counts.update(PREDICATE.findall(chunk))
        words = [word for word, _ in word_counts.most_common(LEXICON_SIZE)]
        return words, [word for word in words if predicate_counts[word] >= max(2, word_counts[word] // 25)]

    @cached_property
    def editor(self) -> OpinionEditor:
        polarities = self.load_polarities("lexicon")
        return OpinionEditor({word: polarities.get(word, 0) for word in self.vocabulary[1]})

    @cached_property
    def sentence_polarities(self) -> dict[str, int]:
        return self.load_polarities("sentences")

    @cached_property
    def sentence_pools(self) -> dict[tuple[str, int], list[str]]:
        """Sentences by source and polarity."""
        pools = defaultdict(list)
        sentences = self.get_text_set("sentences")
        for (text, polarity), source in zip(self.sentence_polarities.items(), sentences.sources, strict=True):
            pools[source, polarity].append(text)
        return pools

    def generate_lexicon(self, sampler: Sampler) -> SourcedTexts:
        """Words, alone and in frames."""
        words, adjectives = self.vocabulary
        for word in words:
            yield word, "lexicon"
        framed_words = [(word, "word_frames") for word in words[:FRAMED_WORD_COUNT] * 3]
        framed_words += [(word, "adjective_frames") for word in adjectives * 14 + adjectives[:700] * 60]
        for word, frame_list in framed_words:
            frame = sampler.draw_item(EDIT_PHRASES[frame_list])
            yield frame.format(word, sampler.draw_item(EDIT_PHRASES["subjects"])), "lexicon"

    def generate_sentences(self, _sampler: Sampler) -> SourcedTexts:
        """The sentences of the rows that have several."""
        for source, sentences in self.corpus.documents:
            if len(sentences) > 1:
                for sentence in sentences:
                    if 3 <= len(sentence) <= MAX_SENTENCE_LENGTH:
                        yield sentence, source

    def generate_excerpts(self, sampler: Sampler) -> SourcedTexts:
        """Runs of consecutive sentences."""
        for source, sentences in self.corpus.documents:
            if len(sentences) >= 4:
                for _ in range(sampler.draw_count(1.5 if is_film_source(source) else 0.8)):
                    count = sampler.draw_integer(2, min(len(sentences), 8))
                    start = sampler.draw_integer(0, len(sentences) - count + 1)
                    yield " ".join(sentences[start : start + count]), source

    def generate_perturbed(self, sampler: Sampler) -> SourcedTexts:
        """Short rows with words replaced, ends exchanged, or cropped."""
        groups = defaultdict(list)
        for row in self.corpus.training_rows:
            is_phrase = row.source == "sst" and row.stars is None
            if row.source.split("-")[0] in VARIANT_COUNTS and not is_phrase:
                groups[row.source].append(row.text)
        for source, texts in groups.items():
            perturber = WordPerturber(texts)
            for index in range(len(texts)):
                for _ in range(VARIANT_COUNTS[source.split("-")[0]]):
                    text = perturber.perturb_text(index, sampler)
                    if text != texts[index]:
                        yield text, source

    def generate_edited_sentences(self, sampler: Sampler) -> SourcedTexts:
        """Sentences with opinion words replaced by antonyms, or with a negation inserted or removed."""
        candidates = [
            (text, source, polarity)
            for (source, polarity), texts in sorted(self.sentence_pools.items())
            for text in texts
            if len(text) <= 150 and sampler.draw_bool(0.6 if polarity else 0.12)
        ]
        for row in self.corpus.training_rows:
            if row.source.startswith(("dynasent", "cebab")) or (row.source == "sst" and row.stars):
                candidates += [(row.text, row.source, polarity) for polarity in (-1, -1, 0, 1, 1)]
        for text, source, polarity in candidates:
            if polarity and sampler.draw_bool(0.7):
                edited = self.editor.invert_sentence(text, polarity, sampler)
            else:
                edited = toggle_negation(text, sampler)
            if edited != text:
                yield edited, source

    def invert_review(self, source: str, sentences: list[str], sampler: Sampler) -> str:
        """Edit a review to state the opposite opinion of the same subject. Return "" if it states none."""
        while sum(map(len, sentences)) > MAX_EDITED_REVIEW_LENGTH and len(sentences) > 2:
            index = sampler.draw_integer(1, len(sentences) - 1)
            sentences = sentences[:index] + sentences[index + 1 :]
        polarities = [self.sentence_polarities.get(sentence, 0) for sentence in sentences]
        if sum(polarities) == 0:
            return ""
        polarity = 1 if sum(polarities) > 0 else -1
        opposite_sentences = self.sentence_pools.get((source, -polarity))
        replacement_rate = sampler.draw_item((0.0, 0.3, 0.6))
        edited_sentences = []
        for sentence, sentence_polarity in zip(sentences, polarities, strict=True):
            edited = sentence
            if sentence_polarity == 0 and sampler.draw_bool(0.5):
                edited = self.editor.replace_opinion_words(sentence, polarity, sampler)
            elif sentence_polarity == polarity:
                edited = self.editor.replace_opinion_words(sentence, polarity, sampler)
                if edited == sentence:
                    if opposite_sentences and sampler.draw_bool(replacement_rate):
                        edited = sampler.draw_item(opposite_sentences)
                    elif sampler.draw_bool(0.6):
                        edited = toggle_negation(sentence, sampler)
                if edited == sentence and sampler.draw_bool(0.6):
                    continue
            edited_sentences.append(edited)
        return invert_ratings(" ".join(edited_sentences))

    def generate_edited_films(self, sampler: Sampler) -> SourcedTexts:
        """Counterfactual edits of film reviews."""
        for source, sentences in self.corpus.documents:
            if is_film_source(source):
                for _ in range(2):
                    yield self.invert_review(source, sentences, sampler), source

    def generate_edited_reviews(self, sampler: Sampler) -> SourcedTexts:
        """Counterfactual edits of the other reviews."""
        for source, sentences in self.corpus.documents:
            if not is_film_source(source) and 2 <= len(sentences) <= 10:
                if not source.startswith(("neutral", "tweet", "reddit", *ASPECT_SOURCE_PREFIXES)):
                    yield self.invert_review(source, sentences, sampler), source

    def generate_joined_sentences(self, sampler: Sampler) -> SourcedTexts:
        """Pairs of short sentences of one source, usually of opposite polarities, joined by a connective."""
        pools = {key: [text for text in texts if 12 <= len(text) <= 80] for key, texts in self.sentence_pools.items()}
        for (source, polarity), texts in sorted(pools.items()):
            for text in texts:
                if not sampler.draw_bool(0.4 if polarity else 0.06):
                    continue
                if others := pools.get((source, sampler.draw_item((-polarity, -polarity, -1, 0, 1)))):
                    connective = sampler.draw_item(EDIT_PHRASES["connectives"])
                    yield connective.format(text.rstrip(".!? "), sampler.draw_item(others)), source

    def generate_composites(self, sampler: Sampler) -> SourcedTexts:
        """The start or end of a review, with some opinions replaced by opposite ones from other reviews."""
        for source, sentences in self.corpus.documents:
            if len(sentences) < 4 or not sampler.draw_bool(1.0 if is_film_source(source) else 0.35):
                continue
            count = sampler.draw_integer(4, 14)
            replacement_rate = sampler.draw_item((0.4, 0.7, 1.0))
            composite = []
            for sentence in sampler.draw_item((sentences[:count], sentences[-count:])):
                polarity = self.sentence_polarities.get(sentence, 0)
                pool = self.sentence_pools.get((source, -polarity)) if polarity else None
                composite.append(sampler.draw_item(pool) if pool and sampler.draw_bool(replacement_rate) else sentence)
            yield " ".join(composite), source
