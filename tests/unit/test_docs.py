"""The manual's examples work, and its references are complete."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import FIXTURES, ROOT

from weaklink.cpu.load import load_cpu
from weaklink.inputs import load_scenario
from weaklink.results.result import RESULT_COLUMNS
from weaklink.scenario.case import SETTINGS
from weaklink.scenario.settings import CASE_LISTS, OPTIONS
from weaklink.timing.protocol import load_protocol


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize(
    ("name", "load"), [("scenarios", load_scenario), ("profiles", load_cpu), ("cost-model", load_protocol)]
)
def test_example_files_load(name, load):
    assert examples(name, "yaml")
    for example in examples(name, "yaml"):
        Path("example.yaml").write_text(example)
        assert load("example.yaml").name.startswith("example")


@pytest.mark.parametrize("run", ["format-1", "format-2/gate"])
def test_example_queries_answer(run):
    with closing(sqlite3.connect(shutil.copy(FIXTURES / run / "run.sqlite", "."))) as connection:
        queries = examples("results", "sql")[0].split(";")[:-1]
        assert [bool(connection.execute(query).fetchall()) for query in queries] == [True] * 3


def test_every_setting_and_column_is_explained():
    assert [key for key in (*SETTINGS, *OPTIONS, *CASE_LISTS) if f"`{key}`" not in page("scenarios")] == []
    assert [column for column in RESULT_COLUMNS if f"`{column}`" not in page("results")] == []


@pytest.mark.parametrize(
    "path", [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text())
    assert [link for link in links if not (path.parent / link).exists()] == []
