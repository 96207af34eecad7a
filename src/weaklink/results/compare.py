"""Ratios between the cases of one run, and changes between two runs."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from weaklink.errors import InputError, quoted, suggestion
from weaklink.results.likeness import differences, is_same_build
from weaklink.results.metrics import THROUGHPUT, Metric
from weaklink.results.result import Result, real_box_change, source_among
from weaklink.results.run import Run
from weaklink.results.statistics import FEWEST_SAMPLES, Estimate
from weaklink.scenario.case import SETTINGS, Value, label, shown, written
from weaklink.scenario.document import normal_key
from weaklink.scenario.matching import counterparts, match


@dataclass(frozen=True)
class TimeRatios:
    """The time that a transfer takes with one value ÷ with the baseline, over all partner settings."""

    value: Value
    mean: float
    deviation: float | None
    median: float
    minimum: float
    maximum: float
    pairs: int


def setting_name(typed: str, flag: str) -> str:
    if (name := normal_key(typed)) not in SETTINGS:
        raise InputError(f"{flag} {quoted(typed)} is not a setting. {suggestion(name, SETTINGS)}")
    return name


def value_in(run: Run, axis: str, typed: str, flag: str) -> Value:
    values = list(dict.fromkeys(row.settings[axis] for row in run.rows))
    try:
        value: Value = written(SETTINGS[axis].parse(typed))
    except ValueError:
        value = typed
    for found in values:
        if shown(found).lower() == shown(value).lower():
            return found
    known = [shown(each) or "default" for each in values]
    raise InputError(f"{flag}: this run has no case with {axis} {quoted(typed)}. {suggestion(typed, known)}")


def narrowed(run: Run, conditions: Sequence[str]) -> Run:
    for condition in conditions:
        typed, equals, wanted = condition.partition("=")
        if not equals:
            raise InputError(f"--where {quoted(condition)}: write it as KEY=VALUE, like --where payload=zero.")
        axis = setting_name(typed, "--where")
        value = value_in(run, axis, wanted.strip(), "--where")
        run = replace(run, rows=[row for row in run.rows if row.settings[axis] == value])
    return run


@dataclass(frozen=True)
class BySetting:
    by: str
    baseline: Value
    time_ratios: list[TimeRatios]
    without_partner: list[str]


def by_setting(run: Run, typed: str, baseline: str | None) -> BySetting:
    if (axis := setting_name(typed, "--by")) not in run.axes:
        raise InputError(f"--by {axis}: it has one value in this run. What varies: {', '.join(run.axes) or 'nothing'}.")
    fastest = max(run.rows, key=lambda row: row.speed.value if row.speed else 0)
    base = value_in(run, axis, baseline, "--baseline") if baseline else fastest.settings[axis]
    if not (ratios := time_ratios(run, axis, base)):
        raise InputError(f"--baseline {shown(base)}: none of its cases was measured. Choose another.")
    compared = {each.value for each in ratios}
    unmatched = (shown(row.settings[axis]) or "default" for row in run.rows if row.settings[axis] not in compared)
    return BySetting(axis, base, ratios, list(dict.fromkeys(unmatched)))


@dataclass(frozen=True)
class Ranked:
    rank: int
    result: Result
    time_ratio: float  # against the first


def ranked_by_speed(run: Run) -> list[Ranked]:
    """`speed` may stand for another metric; see Run.by."""
    speeds = [(row.speed.value, row) for row in run.rows if row.speed and row.mbit_s]
    speeds.sort(key=lambda pair: -pair[0])
    return [Ranked(rank, row, speeds[0][0] / speed) for rank, (speed, row) in enumerate(speeds, 1)]


def time_ratios(run: Run, axis: str, baseline: Value) -> list[TimeRatios]:
    """Fastest first. A value with no measured partner is left out."""
    groups: dict[Value, list[Result]] = {}
    for row in run.rows:
        if row.speed:
            groups.setdefault(row.settings[axis], []).append(row)
    bases = groups.get(baseline, [])
    base_cases, found = [row.case for row in bases], []
    for value, rows in groups.items() if bases else ():
        pairs = counterparts(
            base_cases, [row.case for row in rows], {axis: (getattr(bases[0].case, axis), getattr(rows[0].case, axis))}
        )
        ratios = [ratio.value for i, j in pairs if (ratio := bases[i].speed_against(rows[j]))]
        if ratios:
            deviation = statistics.stdev(ratios) if len(ratios) > 1 else None
            middle = statistics.mean(ratios), deviation, statistics.median(ratios)
            found.append(TimeRatios(value, *middle, min(ratios), max(ratios), len(ratios)))
    return sorted(found, key=lambda each: each.mean)


def ranking(run: Run) -> list[Result]:
    return sorted((row for row in run.rows if row.mbit_s), key=lambda row: -row.rate)


@dataclass(frozen=True)
class ComparedCase:
    case: str
    a: Result
    b: Result
    ratio: Estimate | None  # b's speed ÷ a's; by another metric too, above 1 is better
    verdict: Literal["better", "worse", "within noise", "too few samples", "not measured"]
    hardware_ratios: tuple[float, float] | None


@dataclass(frozen=True)
class Comparison:
    metric: Metric
    cases: list[ComparedCase]
    changed_settings: list[str]
    sources: dict[str, str]
    only_in_a: list[str]
    only_in_b: list[str]
    warnings: list[str]


def compare_runs(first: Run, second: Run, metric: Metric = THROUGHPUT) -> Comparison:
    listed = [*first.facts.scenario.listed, *second.facts.scenario.listed]
    matching = match([row.case for row in first.rows], [row.case for row in second.rows], listed)
    axes = matching.axes or ["cpu", "cipher"]
    sources = {name: source_among(name, [*first.rows, *second.rows]) for name in matching.changes}
    is_measured = not is_same_build(first.facts, second.facts) or any(each != "modelled" for each in sources.values())
    has_real_box_range = is_measured and not metric.is_of_a_call
    return Comparison(
        metric,
        [_compared(first.rows[i], second.rows[j], axes, has_real_box_range) for i, j in matching.pairs],
        matching.changes_in_words(),
        sources,
        [label(first.rows[i].settings, axes) for i in matching.only_first],
        [label(second.rows[j].settings, axes) for j in matching.only_second],
        differences(first.facts, second.facts),
    )


def _compared(old: Result, new: Result, axes: Sequence[str], has_real_box_range: bool) -> ComparedCase:
    name = label(old.settings | {axis: new.settings[axis] for axis in axes if new.settings[axis] is not None}, axes)
    if not (ratio := new.speed_against(old)):
        return ComparedCase(name, old, new, None, "not measured", None)
    low, high = ratio.interval()
    real = real_box_change(old, new, low, high) if has_real_box_range and new.evidence else None
    if min(old.samples, new.samples) < FEWEST_SAMPLES:
        return ComparedCase(name, old, new, ratio, "too few samples", real)
    if low <= 1 <= high:
        return ComparedCase(name, old, new, ratio, "within noise", real)
    return ComparedCase(name, old, new, ratio, "better" if low > 1 else "worse", real)
