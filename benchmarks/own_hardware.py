"""The whole loop: probe a device, make its profile, and emulate it. The device is this host under a fixed quota."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Finding, at_most, percent_apart
from weaklink.cpu.predict import predict
from weaklink.emulation.quota import quota_for
from weaklink.inputs import text_as_scenario
from weaklink.lab.choice import BackendChoice
from weaklink.lab.running import Lab, Launch
from weaklink.measure.real_labs import RealLabs
from weaklink.measure.sampler import open_samplers

_SHARE = 0.25
_CASES = "cipher: [AES-128-GCM, CHACHA20-POLY1305, AES-256-CBC]\nlink_rate: 10gbit\n"
# The host's speed drifts, as a real device's does not, so probes and real tunnels take turns.
# Run side by side, they would slow each other unequally.
_PROBES, _ROUNDS = 2, 3


def _probe(lab: Lab, script: str) -> str:
    lab.write({"probe.sh": script})
    lab.schedule(limited=False)
    with lab.limits({"device-core-0": quota_for(_SHARE)}):
        processes = lab.launch(
            [Launch("probe", "device-core-0", ["sh", lab.path("probe.sh")], lab.spec.host_cores[:1])]
        )
        lab.wait_for_exit(processes, 300)
    return lab.logs(processes)[processes[0]]


def probe_loop(bench: Bench) -> Iterator[Finding]:
    """The probe makes namespaces, which a lab's containers may not, so the device is always a netns lab."""
    scenario = text_as_scenario(f"cpu: pi5\n{_CASES}", Path("device"))  # any profile marks the device as limited
    cases, labs = list(map(predict, scenario.cases)), RealLabs(BackendChoice("netns"))
    labs.build(None)
    with open_samplers(labs, cases) as (sampler,):
        lab = sampler.lab()
        assert isinstance(lab, Lab)

        def real_tunnels() -> list[list[float]]:
            return [[sampler.plain_quota_mbit_s(case, _SHARE, 2) for case in cases] for _ in range(_ROUNDS)]

        rounds, probed = real_tunnels(), ""
        for _ in range(_PROBES):
            probed += _probe(lab, bench.weaklink("profile", "probe")[0].stdout)
            rounds += real_tunnels()
    (bench.folder / "probe.txt").write_text(probed)
    bench.weaklink("profile", "new", "device", "--speed", "probe.txt")
    for row, rates in zip(bench.rows(f"cpu: device.yaml\n{_CASES}"), zip(*rounds, strict=True), strict=True):
        real = statistics.median(rates)
        yield at_most(
            f"{row.case.cipher}: emulated {row.rate:.0f} against real {real:.0f}, %",
            percent_apart(row.rate, real),
            10,
        )


BENCHMARKS = (probe_loop,)
