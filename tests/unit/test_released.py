"""What each release stored still opens, and what its docs showed is still there. Those releases made the fixtures."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import typer.main
from helpers import FIXTURES, summary, weaklink
from stand_in import StandIn

from weaklink.cli.main import app
from weaklink.results.result import COLUMNS
from weaklink.results.store import read_run
from weaklink.results.tables import FORMAT_VERSION
from weaklink.scenario.schema import scenario_schema

RELEASES = sorted(FIXTURES.glob("format-*"))
RUNS = [path.parent for release in RELEASES for path in sorted(release.rglob("run.sqlite"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
each_age = pytest.mark.parametrize("aged", [False, True], ids=["as stored", "lacking later columns"])


def copied(source, aged):
    """Dropping a setting and a figure shows today what adding them later will do to every stored run."""
    folder = Path(shutil.copytree(source, "old"))
    for database in folder.rglob("run.sqlite") if aged else ():
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript("ALTER TABLE cases DROP path_mtu; ALTER TABLE samples DROP compressor_percent")
    return folder


def test_every_format_has_its_runs():
    assert {release.name for release in RELEASES} >= {f"format-{each + 1}" for each in range(FORMAT_VERSION)}


@pytest.mark.parametrize(
    ("source", "aged"),
    [*((run, False) for run in RUNS), *((release / "shard-1", True) for release in RELEASES)],
    ids=lambda each: str(each).removeprefix(f"{FIXTURES}/"),
)
def test_a_stored_run_opens_whole(source, aged):
    before = ((run := copied(source, aged)) / "run.sqlite").read_bytes()
    now = csv.DictReader(io.StringIO(weaklink("report", run, "--format", "csv").stdout))
    for old, new in zip(summary(run), now, strict=True):
        gone = {"compressor_percent": ""} if aged and "compressor_percent" in old else {}
        # The first release's intervals were too narrow, and are worked out anew from its samples.
        corrected = {column: new[column] for column in old if column.endswith(("mbit_s_low", "mbit_s_high"))}
        assert old | gone | corrected == {column: new[column] for column in old}
        assert [bool(old[column]) for column in corrected] == list(map(bool, corrected.values()))
    assert aged or "</html>" in weaklink("report", run, "--format", "html").stdout
    assert (run / "run.sqlite").read_bytes() == before


@each_age
@each_release
@pytest.mark.usefixtures("no_charts")
def test_stored_runs_compare_and_merge(release, aged):
    old = copied(release, aged)
    (case,) = json.loads(weaklink("compare", old / "gate/base", release / "gate", "--json").stdout)["cases"]
    assert case["verdict"] == "slower"
    assert "Regression" in weaklink("report", old / "gate").stdout
    weaklink("merge", old / "shard-1", release / "shard-2", "--out", "merged")
    shards = [*summary(old / "shard-1"), *summary(old / "shard-2")]
    assert sorted(row["mbit_s"] for row in summary("merged")) == sorted(row["mbit_s"] for row in shards)
    assert {row["path_mtu"] for row in summary("merged")} == {"1500"}


@each_age
@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)  # the first had another model
@pytest.mark.usefixtures("no_charts")
def test_a_stored_run_resumes_with_its_own_scenario_and_profile(release, aged):
    shard = copied(release, aged) / "shard-1"
    with closing(sqlite3.connect(shard / "run.sqlite")) as connection, connection:
        connection.execute("DELETE FROM samples WHERE mbit_s")
    facts = read_run(shard).facts
    labs = StandIn(fingerprint=facts.build.fingerprint, host_facts=facts.host)
    weaklink("run", "old/sharded.yaml", "--shard", "1/2", "--out", shard, "--resume", labs=labs)
    new, kept = summary(shard)
    assert (len(labs.plans), new["samples"], new["path_mtu"]) == (1, "1", "1500")
    assert kept["idle_rtt_ms"] == summary(release / "shard-1")[1]["idle_rtt_ms"]


def test_the_names_that_the_docs_showed_stay():
    promised = json.loads((FIXTURES / "documented.json").read_text())
    for path, flags in promised["commands"].items():
        command = typer.main.get_command(app)
        for name in path.split():
            command = command.commands[name]
        assert set(flags.split()) <= {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    assert set(promised["scenario keys"].split()) <= scenario_schema()["properties"].keys()
    assert set(promised["summary columns"].split()) <= set(COLUMNS)
    listed = json.loads(weaklink("list", "--json").stdout)
    for kind, key in (("scenarios", "scenarios"), ("cpu_profiles", "cpus"), ("protocols", "protocols")):
        assert set(promised["shipped"][kind].split()) <= {each["name"] for each in listed[key]}
    for model in (*promised["shipped"]["models"].split(), RELEASES[0] / "model-fit"):
        assert "symmetric encrypt" in weaklink("model", "show", model).stdout


@each_release
@pytest.mark.usefixtures("no_charts")
def test_the_databases_columns_stay(release):
    weaklink("merge", release / "shard-1", release / "shard-2", "--out", "new")

    def columns(run):
        query = "SELECT m.name, c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
        with closing(sqlite3.connect(shutil.copy(run / "run.sqlite", "copy.sqlite"))) as connection:
            return set(connection.execute(query))

    assert columns(release / "shard-1") <= columns(Path("new"))
