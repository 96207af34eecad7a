"""However a run's process ends, its samples stay and its lab goes."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import WEAKLINK, lacking, query, summary, weaklink, weaklink_process

ENDLESS = "cpu: host\nlink_rate: 50mbit\nseconds: 0.3\nrepeats: 100\n"


@contextlib.contextmanager
def started(labs, text=ENDLESS, out="out"):
    """On a lab of its own."""
    Path("s.yaml").write_text(text)
    command = [*WEAKLINK, "run", "s.yaml", "--backend", labs.backend.name, "--out", out]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            yield run
        finally:
            run.terminate()


def await_line(run, *starts):
    line = next((line for line in run.stderr if line.startswith(starts)), None)
    assert line
    return line


@pytest.mark.parametrize(("both", "number"), [("docker", signal.SIGINT), ("netns", signal.SIGTERM)], indirect=["both"])
def test_a_signal_keeps_the_samples_and_resume_takes_more(both, number, lab_parts):
    with started(both) as run:
        await_line(run, "Sample 1/")
        os.killpg(run.pid, number)
        assert "--resume --out out" in run.communicate()[1]
    assert run.returncode == 130
    assert not lab_parts()
    before = query("SELECT id, mbit_s FROM samples")
    assert summary("out")[0]["note"] == f"{len(before)} of 100 samples"
    weaklink("run", "s.yaml", "--out", "out", "--resume", "--budget", "1s", labs=both)
    after = query("SELECT id, mbit_s FROM samples")
    assert after[: len(before)] == before != after


@pytest.mark.slow
def test_a_signal_while_containers_start_leaves_none(docker):
    with started(docker, "cpu: [pi4, pi5]") as run:
        await_line(run, "Starting the lab")
        os.killpg(run.pid, signal.SIGINT)
        run.communicate()
    assert run.returncode == 130


@pytest.mark.parametrize(
    ("both", "cleaner"), [("docker", ["clean"]), ("netns", ["run", "s.yaml", "--set", "repeats=1"])], indirect=["both"]
)
def test_what_a_killed_run_left_is_removed(both, cleaner, lab_parts):
    with started(both) as run:
        await_line(run, "Sample 1/")
        run.kill()
    assert lab_parts()
    weaklink(*cleaner, labs=both)
    assert not lab_parts()
    assert query("SELECT count(*) FROM samples")[0][0] >= 1


def test_runs_at_once_take_different_cores_and_clean_leaves_them_alone(docker_weekly):
    text = "cpu: gx-412tc\nseconds: 0.3\nrepeats: 100\n"
    with started(docker_weekly, text, "a") as first:
        await_line(first, "Sample 1/")
        with started(docker_weekly, text, "b") as second:
            has_waited = await_line(second, "Sample 1/", "Waiting for").startswith("Waiting")
            assert json.loads(weaklink("clean", "--json").stdout) == {"removed": []}
            ((taken,),) = query("SELECT count(*) FROM samples", "a")
            assert "failed" not in await_line(first, f"Sample {taken + 2}/")
    if not has_waited:
        used = [query("SELECT json_extract(value, '$.cores_used') FROM run WHERE key = 'host'", out) for out in "ab"]
        assert used[0] != used[1]


@pytest.mark.slow
def test_a_full_disk(netns, root, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=120k", "tmpfs", disk]).returncode:
        lacking("a tmpfs")
    try:
        with started(netns, out="disk/out") as run:
            message = run.communicate()[1].splitlines()[-1]
        assert run.returncode == 3
        assert "disk is full" in message
        ((kept,),) = query("SELECT count(*) FROM samples", "disk/out")
        assert kept > 1
        assert f"{kept} finished samples are kept" in message
    finally:
        subprocess.run(["umount", disk], check=True)


def test_a_run_under_sudo_belongs_to_the_user(netns, root):
    Path("s.yaml").write_text(ENDLESS)
    under_sudo = os.environ | {"SUDO_UID": "4321", "SUDO_GID": "4321"}
    weaklink_process("run", "s.yaml", "--backend", "netns", "--set", "repeats=1", env=under_sudo)
    made = [Path("results"), *Path("results").rglob("*")]
    assert len(made) >= 5
    assert {path.stat().st_uid for path in made} == {4321}
