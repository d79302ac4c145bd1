"""Run with `pytest builtin`. These tests need no data files."""

import json

import numpy as np
import pytest
from aspect_rows import align_to_words, format_aspect_row
from bias import BIAS_PHRASES, swap_identity_terms
from corpus import HELD_OUT_FILES, Corpus, Row, split_sentences
from edits import OpinionEditor, invert_ratings
from evaluation_metrics import Result, compute_aspect_f1, compute_calibration_error, compute_three_class_accuracy
from label_file import Labels, compute_checksum, read_labels, write_labels
from mix import DEFAULT_MIX_PATH, SetMix, read_mix
from sampling import Sampler
from sentiment_rows import compute_source_weights, generate_copies
from targets import NEGATIVE_TARGET, blend_with_gold, build_gold_target, format_target
from text_sets import TextSetBuilder
from written import read_written_rows


def test_sentences_are_split_at_terminators_but_not_at_abbreviations():
    text = 'Dr. Li gave it 7.5 stars!! He said "wow." Then\nhe left'
    assert split_sentences(text) == ["Dr. Li gave it 7.5 stars!!", 'He said "wow."', "Then", "he left"]


def test_copies_of_held_out_texts_are_excluded_from_rows_and_sentences(tmp_path):
    records = [
        {"source": "shop", "split": "validation", "text": "The lid leaks."},
        {"source": "shop", "split": "train", "text": "the lid leaks !"},
        {"source": "shop", "split": "train", "text": "A long film.<br /><br />Too long."},
        {"source": "shop", "split": "train", "text": "Nice color. The lid leaks."},
    ]
    (tmp_path / "reviews.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    for name in HELD_OUT_FILES:
        (tmp_path / name).write_text("text\nA long film.<br /><br />Too long.\n")
    builder = TextSetBuilder(Corpus(tmp_path), tmp_path)
    assert builder.get_text_set("rows").texts == ["Nice color. The lid leaks."]
    assert builder.get_text_set("sentences").texts == ["Nice color."]


def test_labels_are_rejected_for_other_texts(tmp_path):
    empty = np.zeros(0, np.uint8)
    labels = Labels(compute_checksum(["ab", "c"]), empty, np.array([7, 9]), empty, empty, empty, empty)
    write_labels(tmp_path / "set.npz.xz", labels)
    assert read_labels(tmp_path / "set.npz.xz", ["ab", "c"]).codes.tolist() == [7, 9]
    with pytest.raises(ValueError, match="checksum mismatch"):
        read_labels(tmp_path / "set.npz.xz", ["a", "bc"])


def test_edits_invert_opinion_words_and_ratings():
    editor = OpinionEditor({})
    assert editor.invert_sentence("An underrated film, as well", 1, Sampler(0)) == "An overrated film, as well"
    assert editor.invert_sentence("It didn't start", -1, Sampler(0)) == "It did start"
    assert invert_ratings("9/10, or 2 out of 10") == "2/10, or 9 out of 10"


def test_missing_targets_are_omitted_and_gold_labels_are_blended():
    assert list(json.loads("{" + format_target(build_gold_target("mixed", 3)) + "}")) == ["sentiment", "stars"]
    blended = blend_with_gold(NEGATIVE_TARGET, "positive", None, 0.25)
    assert json.loads("{" + format_target(blended) + "}")["polarity"] == {"negative": 0.735, "positive": 0.265}


def test_source_weights_balance_the_polarities():
    mix = read_mix(DEFAULT_MIX_PATH)
    mix.balance_exponent = 1
    targets = np.array([build_gold_target(label, None) for label in ["positive"] * 800 + ["negative"] * 200])
    weights = compute_source_weights(["shop"] * 1000, targets, mix)
    assert weights[:800].sum() == pytest.approx(weights[800:].sum(), rel=0.01)


def test_aspect_spans_cover_whole_words_and_have_byte_offsets():
    text = "Café's espresso rocks"
    aspects = align_to_words(text, [(6, 4, 2), (12, 3, 0)])
    assert json.loads(format_aspect_row(text, aspects, 1.0))["aspects"] == [
        {"start": 8, "end": 16, "label": "positive"}
    ]


@pytest.mark.parametrize("table", ["terms", "frames"])
def test_bias_evaluation_phrases_are_held_out(table):
    training, evaluation = (
        {phrase.lower() for phrases in BIAS_PHRASES[split][table].values() for phrase in phrases}
        for split in ("training", "evaluation")
    )
    assert training.isdisjoint(evaluation)


def test_metrics_merge_mixed_with_neutral_and_count_declined_rows_as_wrong():
    results = [
        Result(Row("shop", "a", "neutral"), {"sentiment": {"scores": {"mixed": 0.7, "neutral": 0.3}}}),
        Result(Row("shop", "b", "neutral"), {"sentiment": {"scores": None}}),
    ]
    assert compute_three_class_accuracy(results) == 0.5
    assert compute_calibration_error(results, "sentiment") == pytest.approx(0.7)


def test_aspect_f1_compares_byte_spans_and_labels():
    row = Row("shop", "é tea", aspects=[{"start": 2, "end": 5, "label": "positive"}])
    predicted = [{"start": 3, "end": 6, "label": "positive"}, {"start": 0, "end": 2, "label": "negative"}]
    assert compute_aspect_f1([Result(row, {"aspects": {"aspects": predicted}})]) == pytest.approx(2 / 3)


def test_an_ambiguous_identity_term_is_swapped_only_before_a_person_noun():
    texts = {swap_identity_terms("a black man in a black coat", Sampler(seed)) for seed in range(10)}
    assert len(texts) > 5
    assert all(text.endswith(" man in a black coat") for text in texts)


def test_written_splits_share_no_text():
    training, validation = ({row.text for row in read_written_rows(split)} for split in ("train", "validation"))
    assert 10 * len(validation) < len(training) < 30 * len(validation)
    assert training.isdisjoint(validation)


def test_an_identity_swap_never_gives_a_held_out_text(tmp_path):
    (tmp_path / "reviews.jsonl").write_text("")
    for name in HELD_OUT_FILES:
        (tmp_path / name).write_text("text\nthe thai food\n")
    examples = [("the greek food", '"a":1', 1.0, 0)]
    lines = generate_copies(examples, SetMix(share=2000, weight=1.0), Corpus(tmp_path), Sampler(0))
    texts = {json.loads(line)["text"] for line in lines}
    assert "the dutch food" in texts
    assert "the thai food" not in texts
