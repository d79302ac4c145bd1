"""JSON Lines rows for the aspect tagger. Their offsets are in bytes; those of the corpus are in characters."""

from collections.abc import Iterable, Iterator

from corpus import ASPECT_SOURCE_PREFIXES, SENTIMENTS, Aspect, Row
from label_file import UNTAGGED
from mix import SetMix
from sampling import Sampler
from sentiment_rows import encode_json
from text_sets import TextSetBuilder


def convert_to_byte_offsets(text: str, aspects: list[Aspect]) -> list[Aspect]:
    if text.isascii():
        return aspects
    return [
        Aspect(
            start=len(text[: aspect["start"]].encode()), end=len(text[: aspect["end"]].encode()), label=aspect["label"]
        )
        for aspect in aspects
    ]


def format_aspect_row(text: str, aspects: list[Aspect], weight: float) -> bytes:
    encoded_aspects = encode_json(convert_to_byte_offsets(text, aspects)) if aspects else "[]"
    return f'{{"text":{encode_json(text)},"aspects":{encoded_aspects},"weight":{weight}}}\n'.encode()


def align_to_words(text: str, spans: Iterable[tuple[int, int, int]]) -> list[Aspect]:
    """Extend ordered subword spans (start, length, sentiment index) to whole words, and merge overlapping ones."""
    aspects: list[Aspect] = []
    for start, length, sentiment_index in spans:
        end = start + length
        while start < end and not text[start].isalnum():
            start += 1
        if start == end:
            continue
        while not text[end - 1].isalnum():
            end -= 1
        while start > 0 and text[start - 1].isalnum():
            start -= 1
        while end < len(text) and text[end].isalnum():
            end += 1
        if aspects and start < aspects[-1]["end"]:
            aspects[-1]["end"] = end
        else:
            aspects.append(Aspect(start=start, end=end, label=SENTIMENTS[sentiment_index]))
    return aspects


def remove_overlaps(aspects: list[Aspect]) -> list[Aspect]:
    """A token has one tag, so of two overlapping spans the earlier, or else the longer, is kept."""
    kept: list[Aspect] = []
    for aspect in sorted(aspects, key=lambda aspect: (aspect["start"], -aspect["end"])):
        if not kept or aspect["start"] >= kept[-1]["end"]:
            kept.append(aspect)
    return kept


def generate_gold_aspect_rows(rows: list[Row], settings: SetMix, sampler: Sampler) -> Iterator[bytes]:
    for row in rows:
        if row.aspects is not None:
            line = format_aspect_row(row.text, remove_overlaps(row.aspects), settings.weight)
            yield from [line] * sampler.draw_count(settings.share)


def generate_tagged_rows(builder: TextSetBuilder, name: str, settings: SetMix, sampler: Sampler) -> Iterator[bytes]:
    text_set = builder.get_text_set(name)
    labels = builder.load_labels(name)
    columns = (labels.aspect_starts, labels.aspect_lengths, labels.aspect_classes)
    spans = list(zip(*(column.tolist() for column in columns), strict=True))
    span_end = 0
    for text, source, count in zip(text_set.texts, text_set.sources, labels.aspect_counts.tolist(), strict=True):
        if count == UNTAGGED:
            continue
        span_end += count
        has_gold_tags = source.startswith(ASPECT_SOURCE_PREFIXES)
        if not has_gold_tags and (copy_count := sampler.draw_count(settings.share)):
            aspects = align_to_words(text, spans[span_end - count : span_end])
            yield from [format_aspect_row(text, aspects, settings.weight)] * copy_count
