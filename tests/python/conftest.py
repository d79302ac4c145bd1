"""Fixtures. REELSENSE_BIN names the command that the other interfaces are compared with."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from multi_head import RECIPE, generate_columns

ROOT = Path(__file__).parents[2]
BINARY = ROOT / os.environ.get("REELSENSE_BIN", "target/debug/reelsense")


@pytest.fixture(scope="session")
def run_command():
    """Runs the command, which must succeed, and returns what it printed."""

    def run(*arguments, stdin=None):
        result = subprocess.run([BINARY, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def predict_with_command(run_command, tmp_path_factory):
    """The rows that `reelsense predict` writes for some texts."""

    def predict(texts, *options):
        path = tmp_path_factory.mktemp("texts") / "texts.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        output = run_command("predict", "-i", path, "--format", "jsonl", *options)
        return [json.loads(line) for line in output.split("\n") if line]

    return predict


@pytest.fixture(scope="session")
def examples_file():
    return ROOT / "examples" / "reviews.csv"


@pytest.fixture(scope="session")
def examples(examples_file):
    """The example file's texts and labels."""
    with examples_file.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def trained_file(run_command, examples_file, tmp_path_factory):
    """A model that the command trained on the example file."""
    path = tmp_path_factory.mktemp("model") / "trained.safetensors"
    run_command("train", examples_file, "-o", path, "--epochs", 2, "--seed", 7, "--cross-validate", 0)
    return path


@pytest.fixture(scope="session")
def multi_head_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "heads.toml"
    path.write_text(RECIPE)
    return path


@pytest.fixture(scope="session")
def multi_head_file(multi_head_recipe):
    """A model with a head for each task."""
    import reelsense

    columns = generate_columns()
    path = multi_head_recipe.with_suffix(".safetensors")
    reelsense.train(columns["text"], columns, multi_head_recipe, threads=1).save(path)
    return path


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A cluster on loopback whose two executors are processes of their own."""
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        settings = {
            "spark.executor.memory": "512m",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "50",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        session = SparkSession.builder.master("local-cluster[2,1,512]").config(map=settings).getOrCreate()
        yield session
        session.stop()
