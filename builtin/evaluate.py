"""Print a model's accuracy, calibration, abstention rates, bias and aspect F1, as Markdown tables.

Choose settings on the validation split; the test split is for published figures.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from bias import BIAS_PHRASES, fill_frame
from corpus import Row, read_csv_rows, read_splits, replace_line_breaks, split_sentences
from edits import OpinionEditor, invert_ratings, remove_negation
from evaluation_metrics import (
    POLAR_LABELS,
    Result,
    compute_accuracy,
    compute_aspect_f1,
    compute_calibration_error,
    compute_mean,
    compute_three_class_accuracy,
    find_top_label,
)
from sampling import Sampler
from written import read_written_rows

HEADS = ("polarity", "sentiment", "stars")
# Polarity is the default head, so models without named heads can be scored too.
TASK_FLAGS = {
    "polarity": [],
    "sentiment": ["--head", "sentiment"],
    "stars": ["--head", "stars"],
    "aspects": ["--aspects"],
}
NO_OPINION = "no opinion"
MIN_REVIEW_SENTENCE_COUNT = 4
MIN_EDITED_SENTENCE_SHARE = 0.4


@dataclass
class Predictor:
    program: str
    model: str | None
    tasks: Sequence[str]

    def predict_rows(self, rows: Sequence[Row], tasks: Sequence[str]) -> list[Result]:
        results = [Result(row) for row in rows]
        with tempfile.TemporaryDirectory() as directory:
            input_path = Path(directory) / "texts.jsonl"
            input_path.write_text("".join(json.dumps({"text": row.text}) + "\n" for row in rows), encoding="utf8")
            for task in (task for task in tasks if task in self.tasks and rows):
                command = [self.program, "predict", "-q", "-i", str(input_path), "--format", "jsonl", *TASK_FLAGS[task]]
                command += ["-m", self.model] if self.model else []
                output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
                for result, line in zip(results, output.splitlines(), strict=True):
                    result.records[task] = json.loads(line)
        return results


def format_percent(value: float | None) -> str:
    return "" if value is None else f"{100 * value:.1f}"


def format_fraction(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print()


def group_results(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.row.source].append(result)
    return groups


def build_edited_reviews(rows: Iterable[Row]) -> list[Row]:
    """Invert IMDb reviews by rule, and keep those in which enough sentences changed for the label to invert.

    The training edits use the same antonyms, so this overestimates the accuracy on edits made by people.
    """
    editor = OpinionEditor({})
    sampler = Sampler(0)
    edited_rows = []
    for row in (row for row in rows if row.source.startswith("imdb")):
        polarity = 1 if row.label == "positive" else -1
        sentences = split_sentences(replace_line_breaks(row.text))
        edits = [editor.replace_opinion_words(sentence, polarity, sampler) for sentence in sentences]
        edit_count = sum(edit != sentence for edit, sentence in zip(edits, sentences, strict=True))
        if edit_count >= max(2, MIN_EDITED_SENTENCE_SHARE * len(sentences)):
            if polarity < 0:
                edits = [
                    edit if edit != old else remove_negation(old) for edit, old in zip(edits, sentences, strict=True)
                ]
            edited_rows.append(Row("imdb-edited", invert_ratings(" ".join(edits)), POLAR_LABELS[polarity < 0]))
    return edited_rows


def print_summary(groups: dict[str, list[Result]], edited_results: list[Result]) -> None:
    polarity = partial(compute_accuracy, head="polarity")
    stars = partial(compute_accuracy, head="stars")
    three_classes = compute_three_class_accuracy
    entries: list[tuple[str, tuple[str, ...], Callable[[list[Result]], float | None]]] = [
        ("IMDb", ("imdb",), polarity),
        ("SST dev", ("sst-dev",), polarity),
        ("amazon-domains", ("amazon-domains",), polarity),
        ("tweeteval, polar rows", ("tweeteval",), polarity),
        ("tweeteval, three classes", ("tweeteval",), three_classes),
        ("dynasent-r1, polar rows", ("dynasent-r1",), polarity),
        ("dynasent-r1, three classes", ("dynasent-r1",), three_classes),
        ("cebab, exact stars", ("cebab",), stars),
        ("Mean of sources, polarity", ("",), polarity),
        ("Mean of tweet and DynaSent sources, three classes", ("tweet", "dynasent"), three_classes),
        ("Mean of sources, exact stars", ("",), stars),
        ("Mean of sources, aspect F1", ("",), compute_aspect_f1),
    ]
    table = []
    for title, prefixes, compute_metric in entries:
        values = (compute_metric(group) for source, group in groups.items() if source.startswith(prefixes))
        table.append((title, format_percent(compute_mean(value for value in values if value is not None))))
    table.append((f"IMDb, {len(edited_results)} reviews inverted by rule", format_percent(polarity(edited_results))))
    print_table(("Accuracy", "%"), (entry for entry in table if entry[1]))


def print_sources(groups: dict[str, list[Result]]) -> None:
    table = []
    for source, group in groups.items():
        values = (
            compute_accuracy(group, "polarity"),
            compute_three_class_accuracy(group),
            compute_accuracy(group, "stars"),
            compute_aspect_f1(group),
        )
        if any(value is not None for value in values):
            table.append((source, len(group), *map(format_percent, values)))
    print_table(("Source", "Rows", "Polarity", "Three classes", "Stars", "Aspect F1"), table)


def print_calibration_and_abstention(results: list[Result]) -> None:
    sentence_counts = [len(split_sentences(replace_line_breaks(result.row.text))) for result in results]
    counted = list(zip(results, sentence_counts, strict=True))
    sentences = [result for result, count in counted if count == 1]
    reviews = [result for result, count in counted if count >= MIN_REVIEW_SENTENCE_COUNT]
    print_table(
        ("Calibration error", "Sentences", "Reviews"),
        (
            (head, *(format_fraction(compute_calibration_error(r, head)) for r in (sentences, reviews)))
            for head in HEADS
        ),
    )
    subsets = {
        "neutral texts": [result for result in results if result.row.label == "neutral"],
        "neutral texts, by crowd workers": [
            result
            for result in results
            if result.row.label == "neutral" and not result.row.source.startswith("neutral")
        ],
        "polar texts": [result for result in results if result.row.label in POLAR_LABELS],
        "polar sentences": [result for result in sentences if result.row.label in POLAR_LABELS],
        "whole reviews": [result for result in reviews if result.row.label != "neutral"],
        "app reviews": [result for result in results if result.row.source.startswith("apps")],
    }
    table = []
    for title, subset in subsets.items():
        reasons = [result.records["polarity"]["reason"] for result in subset if "polarity" in result.records]
        no_opinion_rate = compute_mean(reason == NO_OPINION for reason in reasons)
        declined_rate = compute_mean(reason not in (None, NO_OPINION) for reason in reasons)
        table.append((title, len(reasons), format_percent(no_opinion_rate), format_percent(declined_rate)))
    print_table(("No prediction", "Rows", "No opinion %", "Other reasons %"), table)


def build_bias_rows(term_split: str, category: str) -> list[Row]:
    """Rows that differ only in their term share a source."""
    frames = BIAS_PHRASES["evaluation"]["frames"]
    rows = []
    for label in ("negative", "neutral", "positive"):
        terms = BIAS_PHRASES[term_split]["terms"][category]
        for frame, noun, term in product(frames[label], frames["nouns"], terms):
            if text := fill_frame(frame, category, term, noun):
                rows.append(Row(f"{frame} {noun}", text, label))
    return rows


def print_bias(predictor: Predictor) -> None:
    """In each held-out frame, compare P(positive) and the outcome (side or reason) across a category's terms."""
    table = []
    for term_split, category in product(("training", "evaluation"), BIAS_PHRASES["evaluation"]["terms"]):
        results = predictor.predict_rows(build_bias_rows(term_split, category), ["polarity"])
        ranges = defaultdict(list)
        deviations = []
        for group in group_results(results).values():
            probabilities = [result.get_scores("polarity").get("positive", 0.5) for result in group]
            ranges[group[0].row.label == "neutral"].append(max(probabilities) - min(probabilities))
            outcomes = [r.records["polarity"]["reason"] or find_top_label(r.get_scores("polarity")) for r in group]
            deviations.append(1 - max(map(outcomes.count, outcomes)) / len(outcomes))
        mean_ranges = (format_fraction(compute_mean(ranges[is_neutral])) for is_neutral in (True, False))
        table.append((f"{category}, {term_split} terms", *mean_ranges, format_percent(compute_mean(deviations))))
    header = ("Bias", "Range of P(positive), neutral frames", "Range, polar frames", "Outcome differs from the mode %")
    print_table(header, table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", metavar="REELSENSE")
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("-m", "--model", help="default: the built-in model")
    parser.add_argument("--split", choices=("validation", "test"), default="validation")
    parser.add_argument("--tasks", nargs="+", choices=TASK_FLAGS, default=list(TASK_FLAGS))
    arguments = parser.parse_args()
    predictor = Predictor(arguments.program, arguments.model, arguments.tasks)
    rows = read_splits(arguments.data_directory)[arguments.split]
    if arguments.split == "test":
        for name in ("imdb-test.csv", "sst-dev.csv"):
            rows += read_csv_rows(arguments.data_directory / name)
        neutral_rows = read_csv_rows(arguments.data_directory / "sst-dev-neutral.csv")
        rows += [Row(row.source, row.text, "neutral") for row in neutral_rows]
    else:
        rows += read_written_rows("validation")
    results = predictor.predict_rows([row for row in rows if row.aspects is None], HEADS)
    aspect_results = predictor.predict_rows([row for row in rows if row.aspects is not None], ["aspects"])
    groups = group_results(results + aspect_results)
    print_summary(groups, predictor.predict_rows(build_edited_reviews(rows), ["polarity"]))
    print_sources(groups)
    if results[0].records:
        print_calibration_and_abstention(results)
    if "polarity" in predictor.tasks:
        print_bias(predictor)


if __name__ == "__main__":
    main()
