"""No file of the user's is harmed."""

import json
import os
import resource
import sqlite3
import stat
from contextlib import closing, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import stored_run, weaklink, weaklink_process
from stand_in import Attempt, StandIn

from weaklink.errors import HostError, InputError, SampleError
from weaklink.outputs import Rules, checked_output

CONFIG = "server 10.8.0.0 255.255.255.0\ndev tun\n<key>\nhunter2\n</key>\n"
GATE = "gate old.conf new.conf --cpu pi4"
NOBODY = 65534


@pytest.fixture
def run():
    for name in ("old.conf", "new.conf", "config.xml"):
        Path(name).write_text(CONFIG)
    return stored_run("run", "cpu: pi4", lambda _: [90, 100])


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "command",
    [
        "gate old.conf --junit new.conf --cpu pi4",
        "gate old.conf config.xml --junit config.xml --cpu pi4",
        "gate names.yaml --junit missing/../config.xml",
        "gate names.yaml --junit parent.xml",
        f"{GATE} --junit run/run.sqlite",
        f"{GATE} --junit link.xml",
        f"{GATE} --junit firewall.xml",
        "report run --out read-only.md",
        f"{GATE} --out fresh --junit fresh/run.sqlite",
        f"{GATE} --out fresh --junit fresh",
        f"{GATE} --out missing/../run",
        "report run --out new.conf",
        "report run --out run",
        "report run --out run/run.sqlite",
        "report run --out hard-link.md",
        "report run --format csv --out config.xml",
        "profile new x --core a53 --mhz 900 --out missing/../mine.yaml",
        "profile new mine --core a53 --mhz 900",
        "merge run --out missing/../run",
        "merge run --out new.conf",
        "advise --config old.conf --cpu pi4 --write missing/../new.conf",
        "advise --config old.conf --cpu pi4 --out fresh --write fresh/report.html",
        "run quick --out missing/../run",
    ],
)
def test_what_would_be_harmed_is_refused_before_any_work(run, command):
    Path("names.yaml").write_text("cpu: mine\nconfig: config.xml")
    Path("mine.yaml").write_text("like: parent.xml")
    Path("parent.xml").write_text("like: pi4")
    Path("link.xml").symlink_to("new.conf")
    Path("firewall.xml").write_text('<?xml version="1.0"?>\n<pfsense></pfsense>')
    Path("read-only.md").touch(0o444)
    os.link("run/run.sqlite", "hard-link.md")
    before = everything()
    assert "never overwritten" in weaklink(*command.split(), expect=2).stderr
    assert everything() == before


@pytest.mark.parametrize(
    "command", ["run quick --out --dry-run", f"{GATE} --junit --json", "report run --out --json", "merge run --out -"]
)
def test_an_option_is_not_taken_for_a_forgotten_name(run, command):
    before = everything()
    assert "looks like an option" in weaklink(*command.split(), expect=2).stderr
    assert everything() == before


def test_an_earlier_junit_file_is_replaced_and_a_tilde_is_home(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("junit.xml").write_text('<?xml version="1.0"?>\n<testsuites name="earlier"/>')
    weaklink(*GATE.split(), "--junit=~/junit.xml")
    assert "earlier" not in Path("junit.xml").read_text()


def test_an_imported_scenario_finds_its_profile_in_a_home_folder(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("box.yaml").write_text("like: pi4")
    Path("s.yaml").write_text(weaklink("import", "old.conf", "--cpu", tmp_path / "box.yaml").stdout)
    assert "box.yaml" in weaklink("estimate", "s.yaml", "--json").stdout


def test_a_file_that_appears_during_the_work_is_kept():
    output = checked_output(Path("late.conf"), Rules())
    Path("late.conf").write_text("theirs")
    with pytest.raises(InputError, match="never overwritten"):
        output.write("ours")
    assert Path("late.conf").read_text() == "theirs"


@pytest.mark.parametrize(
    ("name", "start"),
    [("r.html", "<!doctype"), ("R.CSV", "cpu,"), ("r.json", "{"), ("r.md", "# home"), ("new/er/r", "# home")],
)
def test_the_name_gives_the_format(run, name, start):
    weaklink("report", run, "--out", name)
    assert Path(name).read_text().lower().startswith(start)


def test_a_dash_is_standard_output(run):
    assert weaklink("report", run, "--out", "-").stdout.startswith("# home")
    assert ElementTree.fromstring(weaklink(*GATE.split(), "--junit", "-").stdout).tag == "testsuites"
    assert weaklink("profile", "new", "x", "--core", "a53", "--mhz", "900", "--out", "-").stdout.startswith("# ")
    assert "never prints" in weaklink("advise", "--config", "old.conf", "--cpu", "pi4", "--write", "-", expect=2).stderr
    assert not Path("-").exists()


def test_a_link_is_written_through(run):
    Path("real.csv").write_text("an earlier report")
    Path("latest").symlink_to("real.csv")
    weaklink("report", run, "--out", "latest")
    assert (Path("latest").is_symlink(), Path("real.csv").read_text()[:4]) == (True, "cpu,")


def test_standard_output_by_its_name_is_written_through(run):
    Path("stdout").symlink_to("/proc/self/fd/1")  # as /dev/stdout is, which a fault here would replace
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        weaklink_process("report", run, "--out", "stdout", stdout=log)
    assert (Path("stdout").is_symlink(), Path("log").read_text()[:13]) == (True, "before\n# home")


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(run):
    Path("old.md").touch()
    Path("old.md").chmod(0o640)
    before = os.umask(0o077)
    try:
        weaklink(*GATE.split(), "--out", "gate", "--junit", "gate/junit.xml")
        weaklink("report", run, "--out", "old.md")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("gate").iterdir()} == {0o600}
    assert stat.S_IMODE(Path("old.md").stat().st_mode) == 0o640


def test_a_closed_pipe_changes_neither_files_nor_verdict(run):
    Path("new.conf").write_text(CONFIG + "shaper 1000")
    reading, writing = os.pipe()
    os.close(reading)
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    weaklink_process(*GATE.split(), "--junit", "junit.xml", stdout=writing, stderr=writing, env=buffered, expect=4)
    assert weaklink_process("profile", "probe", stdout=writing, env=buffered).stderr == ""
    os.close(writing)
    assert "shaper" in Path("junit.xml").read_text()


@contextmanager
def not_root():
    os.seteuid(os.getuid() or NOBODY)
    try:
        yield
    finally:
        os.seteuid(os.getuid())


@pytest.mark.parametrize("closed", ["run", "run/run.sqlite"])
def test_a_run_that_may_not_be_read_is_not_called_damaged(run, closed):
    weaklink("report", run)  # whatever it imports is then loaded
    Path().chmod(0o755)
    Path(closed).chmod(0)
    with not_root():
        assert "Permission denied" in weaklink("report", run, expect=2).stderr
    Path(closed).chmod(0o755)


def test_a_locked_run_is_not_called_damaged(run, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **named: connect(*given, **named, timeout=0))
    with closing(connect(run / "run.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "database is locked" in weaklink("report", run, expect=3).stderr


def test_a_fault_in_drawing_is_called_weaklinks_own(run, monkeypatch):
    monkeypatch.setattr("weaklink.report.charts.charts_for", lambda _: 1 / 0)
    said = weaklink("report", run, "--out", "r.html", expect=1).stderr
    assert ("ZeroDivisionError" in said, "damaged" in said, Path("r.html").exists()) == (True, False, False)


def test_a_report_that_does_not_fit_leaves_the_old_one(run):
    Path("r.json").write_text("[]")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        said = weaklink("report", run, "--out", "r.json", expect=3).stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "r.json: cannot write it" in said
    assert (json.loads(Path("r.json").read_text()), list(Path().glob(".weaklink*"))) == ([], [])


@pytest.mark.usefixtures("no_charts")
def test_files_made_to_be_shared_name_no_home_folder(tmp_path, monkeypatch):
    (home := tmp_path / "home" / "someone").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    (home / "box.yaml").write_text("like: pi4")
    (home / "words.txt").write_text("a line\n" * 500)
    (home / "s.yaml").write_text(f"cpu: {home}/box.yaml\ncompression: lzo\nproto: [udp, tcp]\nrepeats: 1")
    labs = StandIn(lambda plan, _: Attempt(SampleError(f"{home}/vpn crashed") if plan.case.proto == "tcp" else None))
    options = ["--set", f"payload={home}/words.txt", "--openvpn", home / "vpn", "--out", "out"]
    weaklink("run", home / "s.yaml", *options, labs=labs, expect=1)
    for name, form in (("trend.json", "benchmark"), ("r.json", "json"), ("r.md", "markdown")):
        weaklink("report", "out", "--format", form, "--out", f"out/{name}")
    assert [path.name for path in Path("out").iterdir() if b"someone" in path.read_bytes()] == []


def test_a_disk_that_fills_at_the_report_says_that_the_samples_are_kept(monkeypatch):
    def full(path, _):
        raise HostError(f"{path}: the disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr("weaklink.sampling.publish.write_own_file", full)
        said = weaklink(
            "run", "stock", "--cpu", "pi4", "--set", "repeats=2", "--out", "out", labs=StandIn(), expect=3
        ).stderr
    assert "2 finished samples are kept in out" in said
    weaklink(*said.split("For the report, run: weaklink ")[1].split())
    assert "<svg" in Path("report.html").read_text()
