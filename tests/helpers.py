"""What the tests share: the real command line, and stored runs made from given rates."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest
from stand_in import StandIn

from weaklink.cli.main import main
from weaklink.configs.document import document_of
from weaklink.configs.reading import config_of
from weaklink.errors import SampleError
from weaklink.inputs import text_as_scenario
from weaklink.lab.backend import LabSpec
from weaklink.results.sample import Outcome, Sample
from weaklink.sampling.recording import RunOptions, open_run
from weaklink.scenario.overrides import Overrides

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
WEAKLINK = [sys.executable, "-m", "weaklink"]


def weaklink(*arguments, expect=0, labs=None):
    """Runs a command in this process: on real labs, unless it is handed others."""
    words = list(map(str, arguments))
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
        main(words, labs and (lambda _: labs))
    printed = (stream.buffer.getvalue().decode() for stream in (out, err))
    return _checked(subprocess.CompletedProcess(words, ending.value.code or 0, *printed), expect)


def weaklink_process(*arguments, expect=0, **options):
    """For where the process is the point: its environment, its user, its streams."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 900} | options
    return _checked(subprocess.run([*WEAKLINK, *map(str, arguments)], **options), expect)


def _checked(done, expect):
    assert "Traceback" not in (done.stderr or ""), done.stderr
    assert done.returncode in (expect if isinstance(expect, tuple) else (expect,)), f"{done.stdout}{done.stderr}"
    return done


def lacking(what):
    """On a laptop a missing tool skips a test. In CI it fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def scenario(text, *overrides):
    return text_as_scenario(text, Path("home.yaml"), Overrides(overrides))


def read_config(text, name="vpn.conf"):
    return config_of(document_of(text.encode(), Path(name)))


def summary(folder):
    with (Path(folder) / "summary.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def measured(labs, text, *arguments, expect=0):
    """Runs a scenario, briefly unless it says otherwise. Returns its summary, and the finished process."""
    brief = "".join(
        f"{key}: {value}\n" for key, value in {"seconds": 0.6, "repeats": 1}.items() if f"{key}:" not in text
    )
    Path("s.yaml").write_text(f"{text}\n{brief}")
    shutil.rmtree("out", ignore_errors=True)
    done = weaklink("run", "s.yaml", "--out", "out", *arguments, expect=expect, labs=labs)
    return summary("out"), done


def query(sql, out="out"):
    with closing(sqlite3.connect(f"{out}/run.sqlite")) as connection:
        return connection.execute(sql).fetchall()


def rate(row):
    return float(row["mbit_s"])


def stored_run(folder, text, rates, shard=(1, 1), labs=None):
    """`rates(case)` gives a case's samples in Mbit/s, or the reason why it failed."""
    labs, unpublished = labs or StandIn(), mock.patch("weaklink.sampling.recording.publish")
    with unpublished, open_run(scenario(text), RunOptions(out=Path(folder), shard=shard), labs) as recording:
        recording.describe_lab(labs.start(LabSpec("test", 0, (0,), {})))
        for case in [case for case, record in recording.records.items() if not record.problem]:
            if isinstance(outcome := rates(case), str):
                recording.keep(case, Outcome(problem=SampleError(outcome)))
                continue
            for rate in outcome:
                sample = Sample(mbit_s=rate, iperf3_mbit_s=rate, pace_correction=1, bottleneck="device")
                recording.keep(case, Outcome([sample]))
    return Path(folder)


@contextmanager
def image_with_option(option):
    """The stock image, whose OpenVPN is always given this option too."""
    Path("Dockerfile").write_text(
        "FROM weaklink-node\n"
        f"""RUN printf '#!/bin/sh\\nexec /usr/sbin/openvpn "$@" {option}\\n' """
        ">/usr/local/sbin/openvpn && chmod +x /usr/local/sbin/openvpn\n"
    )
    image = subprocess.check_output(["docker", "build", "--quiet", "--network=none", "."], text=True).split()[-1]
    try:
        yield image
    finally:
        subprocess.run(["docker", "image", "rm", image], check=True)
