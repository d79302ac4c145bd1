"""`Model.summarize`, against the command."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow.csv
import pytest

import reelsense

EXAMPLE_PATH = Path(__file__).parents[2] / "examples/hotel-reviews.csv"
READERS = [lambda path: pd.read_csv(path, parse_dates=["date"]), pl.read_csv, pyarrow.csv.read_csv]


def list_counts(summary):
    scopes = [summary, *summary["groups"], *summary["periods"]]
    return [
        (scope["count"], scope["share"], [(a["name"], a["positive"], a["negative"]) for a in scope["aspects"]])
        for scope in scopes
    ]


@pytest.mark.parametrize("read_frame", READERS)
def test_a_frame_gives_the_commands_figures(run_command, read_frame):
    flags = ["--by", "hotel", "--date-column", "date", "--rating-column", "rating", "--json"]
    expected = json.loads(run_command("summarize", EXAMPLE_PATH, *flags))
    frame = read_frame(EXAMPLE_PATH)
    summary = reelsense.load().summarize(frame, "review", by="hotel", date_column="date", rating_column="rating")
    assert len(summary["periods"]) > 1
    assert list_counts(summary) == list_counts(expected)
    assert summary["mean_rating"] == pytest.approx(expected["mean_rating"])
    quote = summary["aspects"][0]["quotes"][0]
    assert quote["text"] in str(frame["review"][quote["row"] - 1])


def test_missing_values_are_blank_and_an_ambiguous_date_names_its_argument():
    frame = {"text": ["A lovely room", None], "city": [float("nan"), None], "day": ["01/02/2024", pd.NaT]}
    model = reelsense.load()
    assert [(group["name"], group["count"]) for group in model.summarize(frame, by="city")["groups"]] == [("", 2)]
    with pytest.raises(ValueError, match="date_order=dmy"):
        model.summarize(frame, date_column="day")
