"""`reelsense.spark` on a cluster of two executors."""

import json
import os

import numpy as np
import pyarrow as pa
import pytest
from multi_head import TEXTS
from pyspark.sql import functions

import reelsense
import reelsense.spark

CSV_OPTIONS = {"header": True, "multiLine": True, "escape": '"'}


@pytest.fixture(scope="module")
def texts(examples):
    return [*examples[0], None, "", "Amélie is a great 🎬 film"] * 8


@pytest.fixture(scope="module")
def reviews(spark, texts):
    return spark.createDataFrame(list(enumerate(texts)), "id int, review string").repartition(8).cache()


def assert_same_rows(scored, expected):
    rows = sorted(scored.collect())
    assert [(row.id, row.review, row.prediction, row.reason) for row in rows] == [
        (number, row["text"], row["prediction"], row["reason"]) for number, row in enumerate(expected)
    ]
    assert [row.confidence for row in rows] == [
        None if row["confidence"] is None else float(np.float32(row["confidence"])) for row in expected
    ]


def test_every_row_is_returned_once_and_matches_the_command(reviews, texts, predict_with_command):
    assert_same_rows(reelsense.spark.predict(reviews, "review"), predict_with_command(texts))


def test_the_driver_sends_the_model(reviews, texts, predict_with_command, trained_file, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(trained_file.read_bytes())
    scored = reelsense.spark.predict(reviews, "review", path)
    path.unlink()
    assert_same_rows(scored, predict_with_command(texts, "-m", trained_file))


def test_the_driver_sends_the_model_settings(reviews, texts, predict_with_command):
    scored = reelsense.spark.predict(reviews, functions.col("review"), reelsense.load(min_confidence=0.9))
    assert_same_rows(scored, predict_with_command(texts, "--min-confidence", 0.9))


def test_both_executors_work_and_each_worker_loads_the_model_once(reviews, trained_file):
    def report_cache(batch: pa.Array) -> pa.Array:
        from reelsense.spark import _get_worker_model

        cache = _get_worker_model.cache_info()
        return pa.array([[os.getppid(), cache.misses, cache.hits]] * len(batch), pa.list_(pa.int64()))

    reelsense.spark.predict(reviews, "review", trained_file).collect()
    probe = functions.arrow_udf(report_cache, "array<long>")("id")
    workers = {tuple(row[0]) for row in reviews.select(probe).collect()}
    assert len({executor for executor, _, _ in workers}) == 2
    # The cluster is shared: three models are in use by now, and the manual's examples add a fourth.
    assert all(loads <= 4 for _, loads, _ in workers)
    assert any(reuses > 0 for _, _, reuses in workers)


def test_heads_and_aspects_have_spark_types(spark, multi_head_file):
    frame = spark.createDataFrame([(text, 1) for text in TEXTS], "review string, Stars int")
    settings = {"heads": ["topics", "stars", "side", "terms"], "aspects": True}
    scored = reelsense.spark.predict(frame, "review", multi_head_file, **settings)
    span_type = "array<struct<term:string,start:int,end:int,label:string,confidence:float>>"
    assert scored.dtypes == [
        ("review", "string"),
        ("input_Stars", "int"),
        ("prediction", "array<string>"),
        ("confidence", "float"),
        ("reason", "string"),
        ("stars", "string"),
        ("stars_confidence", "float"),
        ("side", "string"),
        ("side_confidence", "float"),
        ("terms", span_type),
        ("aspects", span_type),
    ]
    rows = scored.collect()
    expected = reelsense.load(multi_head_file).predict_columns(TEXTS, **settings)
    for name in ["prediction", "reason", "stars", "side"]:
        assert [row[name] for row in rows] == expected[name]
    assert rows[0].aspects[0].asDict() == pytest.approx(expected["aspects"][0][0])
    assert rows[3][2:] == (None, None, "empty text", *[None] * 6)
    with pytest.raises(ValueError, match="no head"):
        reelsense.spark.predict(frame, "review", heads="absent")


def test_other_columns_are_kept(spark):
    row = ("A wonderful film. I loved it.", "mine", {"a": [1]})
    frame = spark.createDataFrame([row], "`review.text` string, Reason string, tags map<string, array<int>>")
    scored = reelsense.spark.predict(frame, "review.text")
    assert scored.columns == ["review.text", "input_Reason", "tags", "prediction", "confidence", "reason"]
    assert scored.first()[:4] == (*row, "positive")


def test_each_text_is_scored_once(reviews):
    plan = reelsense.spark.predict(reviews, "review")._jdf.queryExecution().executedPlan().toString()
    assert plan.count("score(") == 1


def test_a_wrong_column_fails_on_the_driver(reviews):
    with pytest.raises(TypeError, match="type int, not string"):
        reelsense.spark.predict(reviews, "id")
    with pytest.raises(Exception, match="absent"):
        reelsense.spark.predict(reviews, "absent")


def test_score_columns_have_spark_types(spark):
    texts = ["A terrible waste of time.", None]
    settings = {"heads": "stars", "top_k": 2, "scores": True, "explain": True}
    scored = reelsense.spark.predict(
        spark.createDataFrame([(text,) for text in texts], "review string"), "review", **settings
    )
    expected = reelsense.load().predict_columns(texts, **settings)
    rows = scored.drop("review").collect()
    assert rows[0].asDict() == {name: column[0] for name, column in expected.items()}
    assert rows[1] == (None, None, "empty text", *[None] * 10)


def test_spark_and_the_command_read_each_others_files(spark, multi_head_file, run_command, tmp_path):
    texts = [TEXTS[0], 'é chef superb, "w2"\nw3', "soup awful \\ w4"]
    rows = [(text, ["food", "staff"]) for text in texts]
    frame = spark.createDataFrame(rows, "text string, topics array<string>").coalesce(1)
    frame.write.parquet(str(tmp_path / "parquet"))
    frame.write.json(str(tmp_path / "json"))
    frame.withColumn("topics", frame.topics.cast("string")).write.csv(str(tmp_path / "csv"), header=True)
    model = reelsense.load(multi_head_file, head="topics")
    expected = model.evaluate(texts, [labels for _, labels in rows])["micro_f1"]
    flags = ["-m", multi_head_file, "--head", "topics"]
    for source, extension in [("parquet", "parquet"), ("json", "jsonl"), ("csv", "csv")]:
        assert json.loads(run_command("evaluate", tmp_path / source, "--json", *flags))["micro_f1"] == expected
        output = tmp_path / f"scored.{extension}"
        run_command("predict", "-i", tmp_path / source, "-o", output, "--aspects", "--top-k", 1, *flags)
        scored = spark.read.load(str(output), source, **CSV_OPTIONS if source == "csv" else {}).collect()
        assert [row.text for row in scored] == texts
        parse = json.loads if source == "csv" else list
        assert [parse(row.prediction) for row in scored] == model.predict(texts)
        assert parse(scored[0].aspects)[0]["term"] == "front desk"
