"""Start-to-end times, beside those of the first release in the same run. Each has its calibration cached."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from benchmarks.harness import HERE, Bench, Finding, at_most, percent_apart
from weaklink.lab.commands import run_command
from weaklink.results.run import Run

_RELEASE = "d5555f0"
_TIME_RATIO = 0.5
_ROUNDS = 3
_CONFIG = "server 10.8.0.0 255.255.255.0\ndev tun\ncipher AES-256-CBC\n"
Found = TypeVar("Found")


def _both(bench: Bench) -> tuple[Bench, Bench]:
    run_command(["git", "-C", str(HERE.parent), "archive", "--output", str(archive := bench.fresh(".tar")), _RELEASE])
    (tree := bench.fresh()).mkdir()
    run_command(["tar", "-x", "-C", str(tree), "-f", str(archive)])
    return replace(bench, source=tree / "src"), bench


def _in_turns(bench: Bench, job: Callable[[Bench], Found], rounds: int = _ROUNDS) -> list[tuple[Found, ...]]:
    """The release's, and ours."""
    sides = _both(bench)
    return list(zip(*[list(map(job, sides)) for _ in range(1 + rounds)][1:], strict=True))


def _time_ratio(what: str, old: float, new: float) -> Finding:
    return at_most(f"{what}: {new:.1f} s ÷ {old:.1f} s", new / old, _TIME_RATIO)


def sooner_gate(bench: Bench) -> Iterator[Finding]:
    case = bench.scenario("cpu: pi3b-plus\ncipher: AES-256-GCM\n")
    times = _in_turns(bench, lambda side: side.weaklink("gate", case, "--backend", bench.backend)[1])
    yield _time_ratio("an unchanged gate", *map(statistics.median, times))


def sooner_quick(bench: Bench) -> Iterator[Finding]:
    def timed(side: Bench) -> tuple[float, float]:
        rows, seconds = side.printed_run("quick")
        return seconds, statistics.mean(100 * math.log(row["mbit_s_high"] / row["mbit_s"]) for row in rows)

    (old_seconds, old_width), (seconds, width) = (
        map(statistics.median, zip(*side, strict=True)) for side in _in_turns(bench, timed)
    )
    yield _time_ratio("quick", old_seconds, seconds)
    yield at_most("mean half-width of its intervals, %", width, round(old_width, 1))


def sooner_advice(bench: Bench) -> Iterator[Finding]:
    (config := bench.fresh(".conf")).write_text(_CONFIG)
    command = ("advise", "--config", config, "--cpu", "pi3b-plus", "--backend", bench.backend)
    times = _in_turns(bench, lambda side: side.weaklink(*command)[1], rounds=1)
    yield _time_ratio("advise --config", *map(statistics.median, times))


def _study(side: Bench) -> tuple[Run, float]:
    for one_line_of_the_grid in ("auth=SHA1", "cipher=AES-128-CBC"):  # calibrates
        brief = ("--set", one_line_of_the_grid, "--set", "seconds=0.2")
        side.weaklink("run", "pentium4-study", "--backend", side.backend, "--jobs", 2, *brief, fine=(0, 1))
    return side.timed_run("pentium4-study", "--jobs", 2)


def sooner_study(bench: Bench) -> Iterator[Finding]:
    (_, old_seconds), (run, seconds) = map(_study, _both(bench))
    yield _time_ratio(f"the {len(run.rows)} cases of pentium4-study", old_seconds, seconds)
    errors = [percent_apart(row.rate, row.published_mbit_s) for row in run.rows if row.published_mbit_s]
    yield at_most(f"median error against {len(errors)} published figures, %", statistics.median(errors), 3)
    yield at_most("worst error, %", max(errors), 12)


BENCHMARKS = (sooner_gate, sooner_quick, sooner_advice, sooner_study)
