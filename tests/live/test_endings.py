"""However a run ends, its samples stay and its lab goes."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from helpers import WEAKLINK, lacking, summary, weaklink, weaklink_process

SHORT = "cpu: host\nlink_rate: 50mbit\nseconds: 0.3\nrepeats: 6\n"


@contextlib.contextmanager
def started(backend, text=SHORT, out="out"):
    Path("s.yaml").write_text(text)
    command = [*WEAKLINK, "run", "s.yaml", "--backend", backend, "--out", out]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            yield run
        finally:
            run.terminate()


def await_line(run, start):
    assert any(line.startswith(start) for line in run.stderr)


def query(sql, out="out"):
    with contextlib.closing(sqlite3.connect(f"{out}/run.sqlite")) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("backend", "number"), [("docker", signal.SIGINT), ("netns", signal.SIGTERM)], indirect=["backend"]
)
def test_a_signal_keeps_the_samples_and_resume_takes_the_rest(backend, number, lab_parts):
    with started(backend) as run:
        await_line(run, "Sample 2/")
        os.killpg(run.pid, number)
        assert "--resume --out out" in run.communicate()[1]
    assert run.returncode == 130
    assert not lab_parts()
    before = query("SELECT id, mbit_s FROM samples")
    assert 2 <= len(before) < 6
    assert summary("out")[0]["note"] == f"{len(before)} of 6 samples"

    changed = weaklink(
        "run", "s.yaml", "--backend", backend, "--out", "out", "--resume", "--set", "proto=tcp", expect=2
    )
    assert "has changed" in changed.stderr
    Path("s.yaml").write_text("# a comment changes nothing\n" + SHORT)
    weaklink("run", "s.yaml", "--backend", backend, "--out", "out", "--resume")
    after = query("SELECT id, mbit_s FROM samples")
    assert (len(after), after[: len(before)]) == (6, before)


@pytest.mark.parametrize(
    ("backend", "cleaner"),
    [("docker", ["clean"]), ("netns", ["run", "s.yaml", "--set", "repeats=1", "--backend"])],
    indirect=["backend"],
)
def test_what_a_killed_run_left_is_removed(backend, cleaner, lab_parts):
    with started(backend) as run:
        await_line(run, "Sample 1/")
        run.kill()
    assert lab_parts()
    weaklink(*cleaner, *([backend] if cleaner[0] == "run" else []))
    assert not lab_parts()
    assert query("SELECT count(*) FROM samples")[0][0] >= 1


def test_clean_leaves_a_living_run_alone(backend):
    with started(backend, SHORT.replace("repeats: 6", "repeats: 10")) as run:
        await_line(run, "Sample 1/")
        assert json.loads(weaklink("clean", "--json").stdout) == {"removed": []}
        run.communicate()
    assert (run.returncode, summary("out")[0]["samples"]) == (0, "10")


def test_two_runs_at_once_take_different_cores(backend):
    text = "cpu: gx-412tc\nseconds: 0.5\nrepeats: 5\n"
    with started(backend, text, "a") as first, started(backend, text, "b") as second:
        errors = first.communicate()[1] + second.communicate()[1]
    assert (first.returncode, second.returncode) == (0, 0), errors
    cores = [
        set(json.loads(query("SELECT value FROM run WHERE key = 'host'", out)[0][0])["cores_used"]) for out in "ab"
    ]
    assert not cores[0] & cores[1] or "Waiting for" in errors


def lab_process(run, program):
    """A process of this very run's lab: its cgroup carries the label that the run holds the lock for."""
    locks = [path.resolve().name for path in Path(f"/proc/{run.pid}/fd").iterdir()]
    label = next(name for name in locks if name.startswith("weaklink-run-")).split("-")[2].removesuffix(".lock")
    marks = [label]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        marks += subprocess.check_output(
            ["docker", "ps", "-q", f"--filter=label=weaklink.run={label}"], text=True
        ).split()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            ours = any(mark in (process / "cgroup").read_text() for mark in marks)
            if ours and (process / "comm").read_text().strip() == program and (process / "cmdline").read_text():
                return int(process.name)
    return None


@pytest.mark.parametrize(
    ("backend", "program", "number", "note"),
    [
        ("docker", "openvpn", signal.SIGKILL, "OpenVPN 1 on the .* ended early: it was killed by SIGKILL"),
        ("netns", "openvpn", signal.SIGTERM, "OpenVPN 1 on the .* ended early: it was ended by SIGTERM"),
        ("netns", "iperf3", signal.SIGKILL, "iperf3 .* ended early: it was killed by SIGKILL"),
        ("docker", "sleep", signal.SIGKILL, "the container .* was stopped from outside|a shell in the lab has ended"),
    ],
    indirect=["backend"],
)
def test_a_crash_fails_one_case_only(backend, root, program, number, note):
    with started(backend, "cpu: host\nlink_rate: [40mbit, 50mbit]\nseconds: 2\nrepeats: 1\n") as run:
        await_line(run, "Sample 1/")
        time.sleep(0.7)
        os.kill(lab_process(run, program), number)
        run.communicate()
    rows = {row["status"]: row for row in summary("out")}
    assert (run.returncode, sorted(rows)) == (1, ["failed", "ok"])
    assert re.search(note, rows["failed"]["note"])
    assert rows["failed"]["mbit_s"] == ""


@pytest.mark.parametrize(
    ("program", "lines", "seconds"),
    [
        ("openvpn", "tunnels: 2", 1.3),
        ("openvpn", "tunnels: 2\nlayout: bond", 1.3),
        ("openvpn", "link_loss: 0.001%", 1.3),
        ("iperf3", "", None),
    ],
)
def test_a_stalled_sample_is_stored_and_taken_again(netns, root, program, lines, seconds):
    with started(netns, f"cpu: host\nlink_rate: 50mbit\nseconds: 2.4\nrepeats: 2\n{lines}") as run:
        await_line(run, "Sample 1/")
        time.sleep(1.5)  # a busy host can take over a second to start the next sample
        os.kill(process := lab_process(run, program), signal.SIGSTOP)
        if seconds:
            time.sleep(seconds)
            with contextlib.suppress(ProcessLookupError):  # the run may have found it stopped, and ended it
                os.kill(process, signal.SIGCONT)
        run.communicate()
    (row,) = summary("out")
    assert (row["status"], row["note"]) == ("ok", "traffic stalled in a sample, which was taken again")
    assert query("SELECT count(*), max(kept), max(mbit_s) FROM samples WHERE stalled") == [
        (int(row["stalls"]), 0, None)
    ]


def test_a_sample_that_the_host_slept_through_is_taken_again(netns):
    with started(netns, SHORT.replace("0.3", "1").replace("repeats: 6", "repeats: 2")) as run:
        await_line(run, "Sample 1/")
        time.sleep(0.7)
        run.send_signal(signal.SIGSTOP)
        time.sleep(3)
        run.send_signal(signal.SIGCONT)
        run.communicate()
    assert (run.returncode, query("SELECT count(*) FROM samples WHERE kept AND sample_seconds < 2")) == (0, [(2,)])


def test_a_full_disk(netns, root, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=120k", "tmpfs", disk]).returncode:
        lacking("a tmpfs")
    try:
        with started(netns, SHORT.replace("repeats: 6", "repeats: 60"), "disk/out") as run:
            message = run.communicate()[1].splitlines()[-1]
        assert run.returncode == 3
        assert "disk is full" in message
        ((kept,),) = query("SELECT count(*) FROM samples", "disk/out")
        assert kept > 1
        assert f"{kept} finished samples are kept" in message
    finally:
        subprocess.run(["umount", disk], check=True)


def test_a_run_under_sudo_belongs_to_the_user(netns, root):
    Path("s.yaml").write_text(SHORT)
    weaklink_process(
        "run",
        "s.yaml",
        "--backend",
        netns,
        "--set",
        "repeats=1",
        env=os.environ | {"SUDO_UID": "4321", "SUDO_GID": "4321"},
    )
    made = [Path("results"), *Path("results").rglob("*")]
    assert len(made) >= 5
    assert {path.stat().st_uid for path in made} == {4321}
