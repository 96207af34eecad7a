"""How often is the gate wrong, and how long does it take?"""

import json
import statistics
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Bench, Finding, at_least, at_most
from weaklink.errors import Exit
from weaklink.repository.git import git
from weaklink.streams import say

_UNCHANGED, _SLOWER, _ALONE = 40, 20, 4
_SLOWDOWN = 0.08
_SITES = 30


def _gates(bench: Bench, count: int, *arguments: str) -> tuple[Counter[int], float, float]:
    """The exit codes, a lone gate's median seconds, and the median slowdown. Most run beside another."""
    scenario = bench.scenario("cpu: pi3b-plus\ncipher: AES-256-GCM\n")
    bench.timed_run(scenario, "--set", "repeats=1")  # calibrates
    command = ("gate", scenario, scenario, "--backend", bench.backend, "--json", *arguments)
    alone = [bench.weaklink(*command, fine=(0, 1, 4)) for _ in range(_ALONE)]
    with ThreadPoolExecutor(2) as pool:
        outcomes = [*alone, *pool.map(lambda _: bench.weaklink(*command, fine=(0, 1, 4)), range(count - _ALONE))]
    for done, _ in outcomes:
        if done.returncode == Exit.INCONCLUSIVE:
            say(done.stdout)
    ratio = statistics.median(json.loads(done.stdout)["cases"][0]["ratio"] for done, _ in outcomes)
    return (
        Counter(done.returncode for done, _ in outcomes),
        statistics.median(seconds for _, seconds in alone),
        100 * (1 - ratio),
    )


def gate_unchanged(bench: Bench) -> Iterator[Finding]:
    codes, seconds, _ = _gates(bench, _UNCHANGED)
    yield at_most(f"false alarms in {_UNCHANGED}", codes[Exit.FAILED], 0)
    yield at_most(f"inconclusive in {_UNCHANGED}", codes[Exit.INCONCLUSIVE], 2)
    yield at_most("median seconds", seconds, 30)


def gate_slower(bench: Bench) -> Iterator[Finding]:
    with bench.slower_build(1 / (1 - _SLOWDOWN) - 1) as build:
        codes, seconds, slowdown = _gates(bench, _SLOWER, *build)
    yield at_least(f"{_SLOWDOWN:.0%} slowdowns caught in {_SLOWER}", codes[Exit.FAILED], _SLOWER - 1)
    yield Finding("median slowdown that they found, %", f"{slowdown:.1f}")
    yield at_most("median seconds", seconds, 30)


def gate_repository(bench: Bench) -> Iterator[Finding]:
    (folder := bench.fresh()).mkdir()
    (shared := folder / "shared.inc").write_text("data-ciphers CHACHA20-POLY1305\n")
    for site in range(_SITES):
        (folder / f"site-{site}.conf").write_text(f"client\ndev tun\nremote 192.0.2.{site}\nconfig shared.inc\n")
    for command in (["init"], ["add", "."], ["-c", "user.name=bench", "-c", "user.email=", "commit", "--message=base"]):
        git(folder, *command)
    gate = ("gate", "--base-ref", "HEAD", folder / "*.conf", "--cpu", "pi3b-plus", "--backend", bench.backend)
    unchanged = statistics.median(bench.weaklink(*gate)[1] for _ in range(_ALONE + 1))
    yield at_most(f"seconds for {_SITES} unchanged configs", unchanged, 3)
    shared.write_text("data-ciphers AES-256-GCM\n")
    slowed = statistics.median(bench.weaklink(*gate, fine=(1,))[1] for _ in range(_ALONE + 1))
    yield at_most("seconds to fail them all for a slower include", slowed, 30)


BENCHMARKS = (gate_unchanged, gate_slower, gate_repository)
