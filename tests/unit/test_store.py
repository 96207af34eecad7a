import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import stored_run, weaklink

from weaklink.results.store import read_run

TWO = "cpu: pi4\ncipher: [AES-128-GCM, AES-256-GCM]\n"


def altered(run, statement):
    with closing(sqlite3.connect(run / "run.sqlite")) as connection, connection:
        connection.execute(statement)


def test_a_summary_has_medians_and_never_zero_for_missing():
    rates = {"AES-128-GCM": [90, 100, 130], "AES-256-GCM": "it crashed"}
    good, bad = read_run(stored_run("run", TWO, lambda case: rates[case.cipher])).rows
    assert good.mbit_s_low < good.mbit_s == 100 < good.mbit_s_high
    assert good.hardware_mbit_s_low <= min(good.mbit_s_low, 62) and good.hardware_mbit_s_high >= 162
    with pytest.raises(AttributeError):
        good.mbits  # noqa: B018
    assert (bad.status, bad.note, bad.mbit_s, good.packets_s) == ("failed", "it crashed", None, None)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: altered(run, "PRAGMA user_version = 99"), "newer format 99"),
        (lambda run: altered(run, "DROP TABLE samples"), "is damaged"),
        (lambda run: altered(run, "UPDATE run SET value = '{' WHERE key = 'scenario'"), "is damaged"),
        (lambda run: altered(run, "UPDATE samples SET mbit_s = -1"), "is damaged"),
        (lambda run: (run / "run.sqlite").write_bytes((run / "run.sqlite").read_bytes()[:6000]), "is damaged"),
        (lambda run: (run / "run.sqlite").write_bytes(b""), "not a weaklink run"),
    ],
)
def test_a_damaged_or_newer_run_is_refused_and_left_alone(damage, message):
    damage(run := stored_run("run", TWO, lambda _: [50]))
    before = (run / "run.sqlite").read_bytes()
    for command in (["report", run], ["compare", run], ["merge", run, "--out", "merged"], ["gate", run, "quick"]):
        assert message in weaklink(*command, expect=2).stderr
    assert [path.read_bytes() for path in run.iterdir()] == [before]
    assert not Path("merged").exists()


def test_out_never_overwrites_and_resume_refuses_a_changed_scenario():
    stored_run("run", TWO, lambda _: [50])
    Path("home.yaml").write_text(TWO + "seconds: 3\n")
    assert "never overwritten" in weaklink("run", "home.yaml", "--out", "run", expect=2).stderr
    assert "has changed" in weaklink("run", "home.yaml", "--out", "run", "--resume", expect=2).stderr


def test_shards_merge_into_the_whole_run():
    text = "cpu: pi4\ntunnels: [1, 2, 3, 4, 5]\n"

    def rates(case):
        return [10 * case.tunnels, 11 * case.tunnels]

    shards = [stored_run(f"shard-{index}", text, rates, (index, 3)) for index in (3, 1, 2)]
    weaklink("merge", *shards, "--out", "merged")
    whole = read_run(stored_run("whole", text, rates))
    assert read_run(Path("merged")).rows == whole.rows

    assert "missing: 2/3" in weaklink("merge", *shards[:2], "--out", "no", expect=2).stderr
    assert "both shard 1/3" in weaklink("merge", *shards, shards[1], "--out", "no", expect=2).stderr
    other = stored_run("other", text + "proto: tcp", rates, (2, 3))
    assert "different scenarios" in weaklink("merge", *shards[:2], other, "--out", "no", expect=2).stderr
    partial = json.loads(weaklink("merge", *shards[:2], "--out", "part", "--allow-missing", "--json").stdout)
    assert [case["tunnels"] for case in partial["cases"]] == [1, 3, 4]


@pytest.mark.parametrize(
    "statement",
    [
        *("UPDATE cases SET tunnels = 'x'", "UPDATE cases SET cpu = NULL", "UPDATE samples SET link_percent = 'x'"),
        *("UPDATE samples SET mbit_s = -1", "UPDATE samples SET bottleneck = 7", "UPDATE samples SET notes = '3'"),
        *("UPDATE run SET value = '1' WHERE key = 'shard'", "UPDATE run SET value = '[]' WHERE key = 'tools'"),
    ],
)
def test_a_hand_edited_run_is_refused_and_leaves_nothing_behind(statement):
    runs = [stored_run(f"run-{shard}", TWO, lambda _: [90, 100], shard=(shard, 2)) for shard in (1, 2)]
    altered(runs[1], statement)
    for command in (["compare", *runs], ["merge", *runs, "--out", "new/merged"]):
        assert "is damaged" in weaklink(*command, expect=2).stderr
    assert not Path("new").exists()


def test_a_merge_that_fails_late_is_undone():
    runs = [stored_run(f"run-{shard}", TWO, lambda _: [90], shard=(shard, 2)) for shard in (1, 2)]
    altered(runs[0], "INSERT INTO run VALUES ('gate', '1')")
    weaklink("merge", *runs, "--out", "new/merged", expect=(1, 2))
    assert not Path("new").exists()


def test_a_shard_with_no_samples_is_not_merged_in_silence():
    runs = [
        stored_run(f"run-{shard}", TWO, lambda _, shard=shard: [90] * (shard == 1), shard=(shard, 2))
        for shard in (1, 2)
    ]
    assert "run-2 has no samples" in weaklink("merge", *runs, "--out", "new", expect=2).stderr
    weaklink("merge", *runs, "--out", "new", "--allow-missing")


def test_a_trend_names_each_case_alike_in_every_run():
    one, both = (
        json.loads(
            weaklink("report", stored_run(folder, text, lambda _: [90, 100, 110]), "--format", "benchmark").stdout
        )
        for folder, text in (("one", "cpu: pi4\ncipher: AES-128-GCM"), ("both", TWO))
    )
    assert one[0]["name"] == both[0]["name"] != both[1]["name"]
    assert (one[0]["unit"], one[0]["value"]) == ("Mbit/s", 100)
    assert "Host CPU: A test" in one[0]["extra"]
