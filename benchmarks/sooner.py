"""Start-to-end times, beside those of an earlier release in the same run. Each has its calibration cached."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from benchmarks.harness import HERE, Bench, Finding, at_most, percent_apart
from weaklink.lab.commands import run_command
from weaklink.results.run import Run

_FIRST_RELEASE = "d5555f0"
_SECOND_RELEASE = "fb53834"
_TIME_RATIO = 0.5
_QUICK_TIME_RATIO = 0.6  # on Docker, against the second
_ROUNDS = 3
_QUICK_ROUNDS = 6  # its number of samples follows the host's noise
_CONFIG = "server 10.8.0.0 255.255.255.0\ndev tun\ncipher AES-256-CBC\n"
Found = TypeVar("Found")


def _both(bench: Bench, release: str = _FIRST_RELEASE) -> tuple[Bench, Bench]:
    run_command(["git", "-C", str(HERE.parent), "archive", "--output", str(archive := bench.fresh(".tar")), release])
    (tree := bench.fresh()).mkdir()
    run_command(["tar", "-x", "-C", str(tree), "-f", str(archive)])
    return replace(bench, source=tree / "src"), bench


def _in_turns(
    bench: Bench, job: Callable[[Bench], Found], rounds: int = _ROUNDS, release: str = _FIRST_RELEASE
) -> list[tuple[Found, ...]]:
    """The release's, and ours."""
    sides = _both(bench, release)
    return list(zip(*[list(map(job, sides)) for _ in range(1 + rounds)][1:], strict=True))


def _time_ratio(what: str, old: float, new: float, most: float = _TIME_RATIO) -> Finding:
    return at_most(f"{what}: {new:.1f} s ÷ {old:.1f} s", new / old, most)


def sooner_gate(bench: Bench) -> Iterator[Finding]:
    case = bench.scenario("cpu: pi3b-plus\ncipher: AES-256-GCM\n")
    times = _in_turns(bench, lambda side: side.weaklink("gate", case, "--backend", bench.backend)[1])
    yield _time_ratio("an unchanged gate", *map(statistics.median, times))


def sooner_quick(bench: Bench) -> Iterator[Finding]:
    old, new = _in_turns(bench, lambda side: side.printed_run("quick"), _QUICK_ROUNDS, _SECOND_RELEASE)
    old_seconds, seconds = (statistics.mean(seconds for _, seconds in side) for side in (old, new))
    timing = _time_ratio("quick", old_seconds, seconds, _QUICK_TIME_RATIO)
    yield timing if bench.backend == "docker" else replace(timing, target="", met=None)
    old_rows, rows = ([row for cases, _ in side for row in cases] for side in (old, new))
    old_count, count = (sum(row["samples"] for row in each) / _QUICK_ROUNDS for each in (old_rows, rows))
    yield Finding("samples in a run", f"{count:.0f} against {old_count:.0f}")
    old_width, width = (
        statistics.mean(100 * math.log(row["mbit_s_high"] / row["mbit_s"]) for row in each) for each in (old_rows, rows)
    )
    yield at_most("mean half-width of its intervals, %", round(width, 1), round(old_width, 1))
    apart = sum(
        ours["mbit_s_low"] > theirs["mbit_s_high"] or theirs["mbit_s_low"] > ours["mbit_s_high"]
        for ours, theirs in zip(rows, old_rows, strict=True)
    )
    yield at_most(f"cases of {len(rows)} whose interval misses the release's", apart, 1)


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
