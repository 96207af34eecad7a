"""Does an emulated figure repeat, and does it move when it should, and only then?"""

import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from unittest import mock

from benchmarks.harness import HERE, Bench, Finding, at_least, at_most, percent_apart
from weaklink.lab.commands import run_command
from weaklink.report.table import percent_change
from weaklink.results.statistics import mean_estimate
from weaklink.results.store import read_run

_CASE = "cpu: pi3b-plus\ncipher: AES-256-GCM\n"
_CASES = _CASE + "extra_cases: [{cpu: gx-412tc, cipher: AES-128-CBC}, {cpu: pentium4, cipher: CHACHA20-POLY1305}]\n"
# OpenVPN's default mssfix leaves 1,388 bytes of TCP payload in a frame that takes 1,530 on the wire.
_PAYLOAD_SHARE_OF_LINK = 1388 / 1530
_PAIRS_BY_HAND = 12
_TURNS_OF_JOBS = 5


def _worst_apart(rates: list[float], references: list[float]) -> float:
    return max(map(percent_apart, rates, references))


def repeatability(bench: Bench) -> Iterator[Finding]:
    by_case = zip(*(bench.rates(_CASES) for _ in range(5)), strict=True)
    worst = max(statistics.stdev(rates) / statistics.mean(rates) for rates in by_case)
    yield at_most("deviation over five runs, worst of 3 cases, %", 100 * worst, 3)


def backends(bench: Bench) -> Iterator[Finding]:
    docker, netns = (bench.rates(_CASES, backend=name) for name in ("docker", "netns"))
    yield at_most("Docker against netns, worst of 3 cases, %", _worst_apart(docker, netns), 5)


def busy_host(bench: Bench) -> Iterator[Finding]:
    quiet = bench.rates(_CASES)
    with ExitStack() as stack:
        for core in os.sched_getaffinity(0):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(spinner.kill)
            os.sched_setaffinity(spinner.pid, [core])
        bench.weaklink(
            "run", bench.scenario(_CASES), "--backend", bench.backend, "--out", out := bench.fresh(), fine=(0, 3)
        )
        busy = read_run(out).rows
    given = [percent_apart(row.rate, rate) for row, rate in zip(busy, quiet, strict=True) if row.mbit_s]
    yield at_least(f"cases of {len(busy)} whose rate is not withheld", len(given), len(busy) - 1)
    yield at_most("busy against quiet, worst of those, %", max(given, default=math.inf), 8)


def free_cores(bench: Bench) -> Iterator[Finding]:
    """A stock case has its profile's figure by construction, so all but one of these are tuned."""
    udp = "traffic: udp, datagram_bytes: 500, fast_io: true"
    changes = ("proto: tcp", "tun_mtu: 800", "tunnels: 4", "tunnels: 8, layout: server", "link_rate: 20mbit", udp)
    text = f"cpu: gx-412tc\nrepeats: 3\nextra_cases: [{', '.join(f'{{{each}}}' for each in changes)}]"
    turns = [(bench.rates(text, "--jobs", 1), bench.rates(text)) for _ in range(_TURNS_OF_JOBS)]
    ratios = [[shared / alone for alone, shared in zip(*turn, strict=True)] for turn in turns]
    by_case = dict(zip(("stock", *changes), zip(*ratios, strict=True), strict=True))
    for name, found in {"all cases": [each for turn in ratios for each in turn], **by_case}.items():
        # The cases share one 5% chance of a false alarm.
        low, high = (ratio := mean_estimate(found)).interval(1 - 0.05 / (len(by_case) if name in by_case else 1))
        effect = f"{percent_change(ratio.value)} ({percent_change(low)} to {percent_change(high)})"
        yield Finding(f"free cores against --jobs 1, {name}", effect, "within noise", low <= 1 <= high)


def rounded_quotas(bench: Bench) -> Iterator[Finding]:
    """The Pentium 4 at a fortieth of its speed needs less than the smallest quota that such an engine gives."""
    (bench.folder / "tiny.yaml").write_text("like: {cpu: pentium4, speed: 0.025}\n")
    others = ("cpu: pentium4, cipher: DES-EDE3-CBC", "peer_cpu: pentium4", "tunnels: 4", "link_rate: 20mbit")
    texts = {
        "5 shipped cases": f"{_CASE}extra_cases: [{', '.join(f'{{{each}}}' for each in others)}]\nrepeats: 5",
        "a 70 MHz profile": "cpu: tiny.yaml\nseconds: 20",
    }
    for name, text in texts.items():
        exact = bench.rates(text, backend="docker")
        with mock.patch.dict(os.environ, PATH=f"{HERE / 'rounding'}:{os.environ['PATH']}"):
            rounded = bench.rates(text, backend="docker")
        yield at_most(f"whole-percent quotas against exact ones, {name}, worst %", _worst_apart(rounded, exact), 5)


def slow_motion(bench: Bench) -> Iterator[Finding]:
    text = "cpu: [pi3b-plus, pentium4]\ncipher: AES-256-GCM\n"
    twice, four_times = (bench.rows(text, "--slow-motion", k) for k in (2, 4))
    factors = " and ".join(str(rows[0].slow_motion) for rows in (twice, four_times))
    apart = _worst_apart([row.rate for row in four_times], [row.rate for row in twice])
    yield at_most(f"k = {factors}, worst of 2 cases, %", apart, 5)


def slow_link(bench: Bench) -> Iterator[Finding]:
    (row,) = bench.rows(_CASE + "link_rate: 20mbit")
    yield at_most("against what 20 Mbit/s carries, %", percent_apart(row.rate, 20 * _PAYLOAD_SHARE_OF_LINK), 5)
    yield Finding("bottleneck", str(row.bottleneck), "link", row.bottleneck == "link")


def slower_build(bench: Bench) -> Iterator[Finding]:
    with bench.slower_build(0.4) as build:
        (stock,), (slower,) = bench.rates(_CASE), bench.rates(_CASE, *build)
    yield at_least("40% more CPU reads slower by, %", 100 * (1 - slower / stock), 15)


def tuning(bench: Bench) -> Iterator[Finding]:
    text = "cpu: gx-412tc\nrepeats: 5\n"
    changes = ("tun_mtu: 800", "fast_io: true")
    stock_run, _ = bench.timed_run(bench.scenario(text), "--set", "repeats=1")
    run, _ = bench.timed_run(bench.scenario(f"{text}extra_cases: [{', '.join(f'{{{each}}}' for each in changes)}]"))
    yield at_most("new calibrations", len(run.facts.calibration.keys() - stock_run.facts.calibration), 0)
    stock, *changed = run.rows
    for change, row in zip(changes, changed, strict=True):
        ratio = row.speed_against(stock)
        assert ratio
        low, high = ratio.interval()
        effect = f"{percent_change(ratio.value)} ({percent_change(low)} to {percent_change(high)})"
        yield Finding(f"effect of {change}", effect, "beyond noise", not low <= 1 <= high)


def by_hand(bench: Bench) -> Iterator[Finding]:
    ratios = []
    for _ in range(_PAIRS_BY_HAND):
        report = json.loads(run_command(["sh", str(HERE / "by-hand.sh"), "2"]))
        (rate,) = bench.rates("cpu: host\nrole: endpoint\nkeying: static\ncipher: AES-256-CBC\nrepeats: 1")
        ratios.append(rate * 1e6 / report["end"]["sum_received"]["bits_per_second"])
    yield at_least(
        f"cpu: host ÷ a tunnel wired by hand, median of {len(ratios)} pairs", statistics.median(ratios), 0.97
    )


BENCHMARKS = (
    repeatability,
    backends,
    busy_host,
    free_cores,
    rounded_quotas,
    slow_motion,
    slow_link,
    slower_build,
    tuning,
    by_hand,
)
