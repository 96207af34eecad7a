"""What weaklink itself takes, in time and memory."""

import contextlib
import os
import re
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import WEAKLINK, Bench, Finding, at_most
from weaklink.errors import HostError
from weaklink.inputs import load_scenario
from weaklink.results.sample import Outcome, Sample
from weaklink.sampling.recording import RunOptions, open_run
from weaklink.scenario.overrides import Overrides

_MB = 1024  # in kB, the unit of /proc and of getrusage
_FEW_SAMPLES, _MANY_SAMPLES = 500, 5000


def start_up(bench: Bench) -> Iterator[Finding]:
    yield at_most("seconds for --help", statistics.median(bench.weaklink("--help")[1] for _ in range(9)), 0.3)


def overhead(bench: Bench) -> Iterator[Finding]:
    scenario = bench.scenario("cpu: pi3b-plus\nseconds: 1\nrepeats: 1")
    bench.timed_run(scenario)  # calibrates
    few, many = (bench.timed_run(scenario, "--set", f"repeats={count}")[1] for count in (2, 42))
    yield at_most("seconds per sample beyond its own", (many - few) / 40 - 1, 0.6 if bench.backend == "docker" else 0.3)


def rendering(bench: Bench) -> Iterator[Finding]:
    """The rates are the profile's own, since only their number matters here."""
    grid = ["payload=random", "compression=none", f"tunnels={','.join(map(str, range(1, 43)))}"]
    scenario, out = load_scenario("pentium4-study", Overrides(grid)), bench.fresh()
    with open_run(scenario, RunOptions(out=out), None) as recording:
        for case in (cases := scenario.cases):
            rate = recording.predict(case).bits_s / 1e6
            recording.keep(case, Outcome([Sample(mbit_s=rate, bottleneck="device")] * 3))
    yield at_most(f"seconds to render {len(cases):,} cases", bench.weaklink("report", out, "--format", "html")[1], 10)


def memory(bench: Bench) -> Iterator[Finding]:
    out = bench.fresh()
    scenario = bench.scenario(f"cpu: [pi3b-plus, gx-412tc]\nseconds: 0.2\nrepeats: {_MANY_SAMPLES // 2}")
    command = [*WEAKLINK, "run", scenario, "--backend", bench.backend, "--jobs", "2", "--out", str(out)]
    resident: dict[int, float] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with contextlib.suppress(sqlite3.Error, OSError):
                resident.setdefault(_samples_in(out), _resident_mb(process.pid))
            time.sleep(1)
    if (taken := _samples_in(out)) < _MANY_SAMPLES:
        raise HostError(f"the run ended after {taken} samples")
    early, late = (max(count for count in resident if count < limit) for limit in (_FEW_SAMPLES, _MANY_SAMPLES))
    yield at_most(f"growth in MB from sample {early} to {late:,}", resident[late] - resident[early], 10)
    yield at_most("peak MB, with the report", ended[2].ru_maxrss / _MB, 200)


def _samples_in(run: Path) -> int:
    with contextlib.closing(sqlite3.connect(f"{run.as_uri()}/run.sqlite?mode=ro", uri=True)) as connection:
        return int(connection.execute("SELECT count(*) FROM samples WHERE kept").fetchone()[0])


def _resident_mb(pid: int) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise OSError("the process has ended")
    return int(found[1]) / _MB


BENCHMARKS = (start_up, overhead, rendering, memory)
