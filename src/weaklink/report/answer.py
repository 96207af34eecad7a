"""A run's outcome, in a few sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from weaklink.report.table import number, span
from weaklink.results.compare import ranking, time_ratios
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.scenario.case import NODES, label, shown

_MOST_CPUS = 4
_WORTH_NAMING = 1.1  # a setting's effect, as a factor
_UNEVEN = 1.5  # its largest effect ÷ its smallest, beyond which their average says little
LIMITS = {
    "device": "the device's CPU",
    "peer": "the peer's CPU",
    "link": "the link",
    "host": "the measuring host",
    "unknown": "TCP itself, with this path and these buffers",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def answer(run: Run) -> list[str]:
    ranked = ranking(run)
    tunnels = [row for row in ranked if row.case.tunnels]
    sentences = [*_winners(run, tunnels)] if tunnels else []
    if bare := [row for row in ranked if not row.case.tunnels]:
        sentences.append(f"The bare link carries {number(bare[0].mbit_s)} Mbit/s.")
    if tunnels:
        sentences += [*_strongest_setting(run, tunnels), _bottlenecks(tunnels)]
    if idle := sorted(row.idle_rtt_ms for row in run.rows if row.idle_rtt_ms):
        sentences.append(f"An idle round trip takes {span(idle[0], idle[-1]) if idle[1:] else number(idle[0])} ms.")
    if calls := sorted(
        (row for row in ranked if row.case.call and row.loaded_rtt_ms), key=lambda row: row.loaded_rtt_ms or 0
    ):
        ends = (f"{number(row.loaded_rtt_ms)} ms with {run.label(row)}" for row in [*calls[:1], *calls[1:][-1:]])
        sentences.insert(0, f"Under load, a call's round trip takes {'from ' * bool(calls[1:])}{' to '.join(ends)}.")
    statuses = Counter(row.status for row in run.rows)
    sentences += [
        f"Of {counted(len(run.rows), 'case')}, {statuses[status]:,} {verb}."
        for status, verb in (("failed", "failed"), ("skipped", "did not run"))
        if statuses[status]
    ]
    return sentences


def real_box_in_words(row: Result) -> str:
    low, high = number(row.hardware_mbit_s_low), number(row.hardware_mbit_s_high)
    return f" A real one should do {low} to {high}." if low else ""


def _named(run: Run, row: Result) -> str:
    return label(row.settings, [axis for axis in run.axes if axis != "cpu"] or ["cipher"])


def _winners(run: Run, ranked: Sequence[Result]) -> Iterator[str]:
    by_cpu: dict[str, list[Result]] = {}
    for row in ranked:
        by_cpu.setdefault(row.case.cpu, []).append(row)
    cpus = list(by_cpu)
    for cpu in cpus if len(cpus) <= _MOST_CPUS else (cpus[0], cpus[-1]):
        best, *others = by_cpu[cpu]
        place = run.title(cpu)
        if len(cpus) > _MOST_CPUS:
            place += f", the {'fastest' if cpu == cpus[0] else 'slowest'} of {len(cpus)} CPUs"
        verb = "is fastest at" if others else "carries"
        text = f"On {place}, {_named(run, best)} {verb} {number(best.mbit_s)} Mbit/s.{real_box_in_words(best)}"
        if ties := [row for row in others if (ratio := best.speed_against(row)) and ratio.interval()[0] <= 1]:
            named = _named(run, ties[0]) if len(ties) == 1 else f"{len(ties)} others"
            text += f" The samples cannot tell it from {named}."
        if best.weaknesses:
            text += f" It is unsafe: {'; '.join(map(str, best.weaknesses.values()))}."
            if safe := next((row for row in others if not row.weaknesses), None):
                text += f" The fastest safe one is {_named(run, safe)}, at {number(safe.mbit_s)} Mbit/s."
        yield text


def _strongest_setting(run: Run, ranked: Sequence[Result]) -> Iterator[str]:
    effects = []
    for axis in run.axes:
        ratios = time_ratios(run, axis, ranked[0].settings[axis])
        ratios = [each for each in ratios if (axis, each.value) not in (("tunnels", 0), ("auth", None))]
        if len(ratios) > 1 and axis != "cpu":
            effects.append((ratios[-1].mean / ratios[0].mean, axis, ratios[0].value, ratios[-1].value))
    if effects and (strongest := max(effects, key=lambda effect: effect[0]))[0] > _WORTH_NAMING:
        factor, axis, best, worst = strongest
        lead = f"Of the settings, {axis} matters most" if effects[1:] else f"As for {axis}"
        spread = "".join(
            f" It depends on the other settings: from {each.minimum:.2f} to {each.maximum:.2f} times."
            for each in time_ratios(run, axis, best)
            if each.value == worst and each.maximum > _UNEVEN * each.minimum
        )
        best, worst = (shown(value) or "the default" for value in (best, worst))
        doubt = " That was measured on this host, and a real box may show less." * (
            run.sources[axis] == "measured" and all(row.evidence and row.bottleneck in NODES for row in ranked)
        )
        yield f"{lead}: on average, {best} is {factor:.2f} times as fast as {worst}.{spread}{doubt}"


def _bottlenecks(ranked: Sequence[Result]) -> str:
    counts = Counter(row.bottleneck or "unknown" for row in ranked).most_common()
    if len(counts) == 1:
        return f"The limit is {LIMITS[counts[0][0]]}{' in every case' if ranked[1:] else ''}."
    parts = (f"{LIMITS[name]} in {counted(count, 'case')}" for name, count in counts)
    return f"The limit is {', '.join(parts)}."
