"""Samples are joined, by --resume or by merge, only if one model and one OpenVPN made them."""

from pathlib import Path

import pytest
from helpers import FIXTURES, query, summary, weaklink
from stand_in import INTERRUPTED, STEADY, StandIn, failing, in_turn

from weaklink.cpu import reference
from weaklink.errors import SampleError
from weaklink.results.store import read_run

pytestmark = pytest.mark.usefixtures("no_charts")
BOX = "like: pi4\nhardware: {mhz: 1000}\n"
SCENARIO = "cpu: box.yaml\ncompression: lzo\npayload: words.txt\nproto: [udp, tcp]\nrepeats: 3\n"


@pytest.fixture(autouse=True)
def _files():
    for name, text in {"box.yaml": BOX, "s.yaml": SCENARIO, "words.txt": "a line\n" * 500}.items():
        Path(name).write_text(text)


def run(*arguments, labs=None, expect=0):
    return weaklink("run", "s.yaml", *arguments, labs=labs or StandIn(), expect=expect)


def test_an_interrupted_run_keeps_its_samples_and_resume_takes_the_rest():
    said = run("--out", "out", labs=StandIn(in_turn(*[STEADY] * 4, INTERRUPTED)), expect=130).stderr
    assert "4 finished samples are kept in out. To go on, run the same command with --resume --out out" in said
    assert all(row["note"].startswith("2 of 3 samples") for row in summary("out"))
    assert "Samples: 2." in run("--out", "out", "--resume", "--dry-run").stdout
    assert "It began as `weaklink run s.yaml`" in run("--out", "out", "--resume", "--set", "repeats=4", expect=2).stderr
    before = query("SELECT id, mbit_s FROM samples")
    run("--out", "out", "--resume", labs=(labs := StandIn()))
    after = query("SELECT id, mbit_s FROM samples")
    assert (len(after), after[:4], len(labs.plans)) == (6, before, 2)


def rewritten(name, text):
    return lambda _: Path(name).write_text(text) and None


def another_model(monkeypatch):
    monkeypatch.setattr(reference, "REFERENCE_MHZ_OF_SMALL_CORE", reference.REFERENCE_MHZ_OF_SMALL_CORE + 1)


CHANGES = {
    "a comment": (rewritten("s.yaml", f"# a comment\n{SCENARIO}"), None),
    "a profile's description": (rewritten("box.yaml", f"{BOX}description: Mine"), None),
    "the host": (lambda _: StandIn(cpu="Another", host_speed=1.7), None),
    "a setting": (rewritten("s.yaml", f"{SCENARIO}tun_mtu: 1400"), "has changed"),
    "a payload": (rewritten("words.txt", "another line\n" * 500), "has changed"),
    "a profile": (rewritten("box.yaml", BOX.replace("1000", "1200")), "profile box.yaml has changed"),
    "the model": (another_model, "models of a CPU differ"),
    "OpenVPN": (lambda _: StandIn(openvpn="2.7.0"), "OpenVPN build"),
}


@pytest.mark.parametrize(("change", "refusal"), CHANGES.values(), ids=CHANGES)
def test_what_may_change_between_samples(change, refusal, monkeypatch):
    run("--out", "cut", labs=StandIn(in_turn(STEADY, INTERRUPTED)), expect=130)
    run("--shard", "1/2", "--out", "one")
    labs, code = change(monkeypatch), 2 if refusal else 0
    run("--shard", "2/2", "--out", "two", labs=labs)
    assert (refusal or "") in weaklink("merge", "one", "two", "--out", "merged", expect=code).stderr
    assert (refusal or "") in run("--out", "cut", "--resume", labs=labs, expect=code).stderr
    assert query("SELECT count(*) FROM samples", "cut") == [(1 if refusal else 6,)]


def test_a_run_that_is_resumed_on_another_host_keeps_the_facts_of_both():
    run("--out", "out", labs=StandIn(in_turn(STEADY, INTERRUPTED)), expect=130)
    first = read_run(Path("out")).facts
    run("--out", "out", "--resume", labs=StandIn(cpu="Another", host_speed=1.7))
    facts = read_run(Path("out")).facts
    (later,) = facts.later_hosts
    assert (facts.host, facts.calibration, later.host.cpu) == (first.host, first.calibration, "Another")
    assert later.calibration.keys() == first.calibration.keys()
    assert "A test against Another" in Path("out/report.html").read_text()


def test_cpu_host_is_not_resumed_on_another_host():
    Path("s.yaml").write_text("cpu: host\nproto: [udp, tcp]\nrepeats: 3")
    run("--out", "out", labs=StandIn(in_turn(STEADY, failing(SampleError("it crashed")), INTERRUPTED)), expect=130)
    before = [query(f"SELECT * FROM {table}") for table in ("run", "cases", "samples")]
    assert "another host" in run("--out", "out", "--resume", labs=StandIn(cpu="Another"), expect=2).stderr
    assert [query(f"SELECT * FROM {table}") for table in ("run", "cases", "samples")] == before
    run("--out", "out", "--resume")


def test_shards_of_two_builds_are_not_merged():
    run("--shard", "1/2", "--out", "one")
    run("--shard", "2/2", "--out", "two", "--openvpn", "./slower")
    assert "different OpenVPN builds" in weaklink("merge", "one", "two", "--out", "merged", expect=2).stderr


def test_each_host_may_build_its_own_stock_image():
    for shard, image in ((1, "a"), (2, "b")):
        run("--shard", f"{shard}/2", "--out", image, labs=StandIn(backend="docker", fingerprint=image))
    weaklink("merge", "a", "b", "--out", "merged")
    assert [row["samples"] for row in summary("merged")] == ["3", "3"]


def test_an_older_run_counts_as_made_by_the_model_of_its_release():
    first, second, today = (FIXTURES / name for name in ("format-1", "format-1-fb53834", "format-2"))
    refused = weaklink("merge", first / "shard-1", second / "shard-2", "--out", "merged", expect=2)
    assert "models of a CPU differ" in refused.stderr
    weaklink("merge", second / "shard-1", today / "shard-2", "--out", "merged")
