"""What each release stored still opens, and what it offered is still there. Those releases made the fixtures."""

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

from weaklink.cli.main import app
from weaklink.inputs import load_scenario
from weaklink.results.sample import Outcome, Sample
from weaklink.results.store import FORMAT_VERSION, read_run
from weaklink.results.summary import COLUMNS
from weaklink.sampling.recording import RunOptions, open_run
from weaklink.scenario.schema import scenario_schema

RELEASES = [FIXTURES / f"format-{version}" for version in range(1, FORMAT_VERSION + 1)]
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


@each_age
@pytest.mark.parametrize("source", RUNS, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_a_stored_run_opens_whole(source, aged):
    before = ((run := copied(source, aged)) / "run.sqlite").read_bytes()
    now = csv.DictReader(io.StringIO(weaklink("report", run, "--format", "csv").stdout))
    for old, new in zip(summary(run), now, strict=True):
        gone = {"compressor_percent": ""} if aged and "compressor_percent" in old else {}
        # That release's intervals were too narrow, and are worked out anew from its samples.
        corrected = {column: new[column] for column in old if column.endswith(("mbit_s_low", "mbit_s_high"))}
        assert old | gone | corrected == {column: new[column] for column in old}
        assert [bool(old[column]) for column in corrected] == list(map(bool, corrected.values()))
    assert aged or "<svg" in weaklink("report", run, "--format", "html").stdout
    assert (run / "run.sqlite").read_bytes() == before


@each_age
@each_release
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
@each_release
def test_a_stored_run_resumes_with_its_own_scenario_and_profile(release, aged):
    old = copied(release, aged)
    build = read_run(old / "shard-1").facts["build"]

    class SameBuild:
        name = build["backend"]

        def prepare(self, _):
            return build["fingerprint"]

    options = RunOptions(out=old / "shard-1", resume=True, shard=(1, 2))
    with open_run(load_scenario("old/sharded.yaml"), options, SameBuild()) as recording:
        recording.keep(
            next(iter(recording.records)), Outcome([Sample(mbit_s=1, compressor_percent=50, tunnel_mbit_s=[1])])
        )
    first = read_run(old / "shard-1").rows[0]
    assert (first.samples, first.compressor_percent, first.case.path_mtu) == (2, 50, 1500)
    assert read_run(old / "shard-1").rows == recording.run().rows


@each_release
def test_commands_flags_keys_columns_and_names_stay(release):
    promised = json.loads((release / "interface.json").read_text())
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
    for model in (*promised["shipped"]["models"].split(), release / "model-fit"):
        assert "symmetric encrypt" in weaklink("model", "show", model).stdout


@each_release
def test_the_databases_columns_stay(release):
    weaklink("merge", release / "shard-1", release / "shard-2", "--out", "new")

    def columns(run):
        query = "SELECT m.name, c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
        with closing(sqlite3.connect(shutil.copy(run / "run.sqlite", "copy.sqlite"))) as connection:
            return set(connection.execute(query))

    assert columns(release / "shard-1") <= columns(Path("new"))
