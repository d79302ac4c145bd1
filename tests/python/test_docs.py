"""The examples in the manual's Python pages."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run(name):
        blocks = re.findall(r"^```pycon\n(.*?)^```", (ROOT / "docs" / name).read_text("utf-8"), re.M | re.S)
        page = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, name, name, 0)
        results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(page)
        assert results.attempted > 0
        assert results.failed == 0

    return run


def test_python_page(run_page):
    run_page("python.md")


def test_spark_page(run_page, spark):
    run_page("spark.md")


def test_onnx_page(run_page, run_command):
    run_command("export", "-o", "model.onnx")
    run_page("onnx.md")
