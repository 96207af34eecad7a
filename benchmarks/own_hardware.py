"""The whole loop: probe a device, make its profile, and emulate it. The device is this host under a fixed quota."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Finding, at_most, percent_apart
from weaklink.cpu.quota import quota_for
from weaklink.lab.choice import choose_backend
from weaklink.lab.control import Launch
from weaklink.measure.plain import plain_quota_mbit_s
from weaklink.measure.rig import Rig
from weaklink.measure.session import open_session
from weaklink.scenario.load import parse_scenario
from weaklink.workflows.progress import say
from weaklink.workflows.subjects import Subjects

_SHARE = 0.25
_CASES = "cipher: [AES-128-GCM, CHACHA20-POLY1305, AES-256-CBC]\nlink_rate: 10gbit\n"
# The host's speed drifts, as a real device's does not, so probes and real tunnels take turns.
# Run side by side, they would slow each other unequally.
_PROBES, _ROUNDS = 2, 3


def _probe(rig: Rig, script: str) -> str:
    rig.control.write({"probe.sh": script})
    rig.schedule(limited=False)
    rig.lab.limit({"device-core-0": quota_for(_SHARE)})
    launch = Launch("probe", "device-core-0", ["sh", rig.control.path("probe.sh")], rig.lab.plan.host_cores[:1])
    processes = rig.control.launch([launch])
    rig.control.wait_for_exit(processes, 300)
    rig.lab.limit({"device-core-0": None})
    return rig.control.logs(processes)[processes[0]]


def probe_loop(bench: Bench) -> Iterator[Finding]:
    """The probe makes namespaces, which a lab's containers may not, so the device is always a netns lab."""
    subjects = Subjects(
        parse_scenario(f"cpu: pi5\n{_CASES}", Path("device"))
    )  # any profile marks the device as limited
    cases, backend = list(map(subjects.of, subjects.scenario.cases)), choose_backend("netns")
    backend.prepare(None, say)
    with open_session(backend, cases, 1, say) as session:
        rig = session.workers[0].rig()

        def real_tunnels() -> list[list[float]]:
            return [[plain_quota_mbit_s(rig, case, _SHARE, 2) for case in cases] for _ in range(_ROUNDS)]

        rounds, probed = real_tunnels(), ""
        for _ in range(_PROBES):
            probed += _probe(rig, bench.weaklink("profile", "probe")[0].stdout)
            rounds += real_tunnels()
    (bench.folder / "probe.txt").write_text(probed)
    bench.weaklink("profile", "new", "device", "--speed", "probe.txt")
    for row, rates in zip(bench.rows(f"cpu: device.yaml\n{_CASES}"), zip(*rounds, strict=True), strict=True):
        real = statistics.median(rates)
        yield at_most(
            f"{row['cipher']}: emulated {row['mbit_s']:.0f} against real {real:.0f}, %",
            percent_apart(row["mbit_s"], real),
            10,
        )


BENCHMARKS = (probe_loop,)
