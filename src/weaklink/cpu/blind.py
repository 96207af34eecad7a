"""Predicts real reports without having seen them. The real-box ranges come from its errors."""

import itertools
import math
import statistics
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace

import numpy
from scipy.optimize import least_squares

from weaklink.cpu.cores import Handling
from weaklink.cpu.kernel_vpns import published_mbit_s
from weaklink.cpu.model import Cpu
from weaklink.cpu.payload import built_in_payload
from weaklink.cpu.profile import Hardware, ProfileFile, TunnelSeries
from weaklink.cpu.ranges import Range
from weaklink.scenario.case import Case

SHARE_TO_HOLD = 0.8
_LONGEST_NOTE = 22  # letters, which tell one source's reports apart
_FIRST_GUESS = Handling(1e4, 1e4)  # where the search starts; it must not be the shipped value, which has seen them all


@dataclass(frozen=True, eq=False)
class Report:
    """One source's figures for one box under one system."""

    cpu: Cpu
    series: Sequence[TunnelSeries]

    @property
    def figures(self) -> dict[Case, float]:
        return {case: rate for each in self.series for case, rate in each.cases(self.cpu.name) if not case.compresses}


@dataclass(frozen=True)
class BlindPrediction:
    """A report beside its prediction, for the figure with the median error."""

    cpu: str
    title: str
    source: str
    figure: str
    published_mbit_s: float
    predicted_mbit_s: float
    core_alone_mbit_s: float | None = None  # from nothing but its kind of core, its clock and its instructions
    inside: bool | None = None  # the range that the other CPUs' errors give

    @property
    def factor(self) -> float:
        """How far off, either way."""
        return max(self.predicted_mbit_s / self.published_mbit_s, self.published_mbit_s / self.predicted_mbit_s)


@dataclass(frozen=True)
class BlindTest:
    predictions: Mapping[str, list[BlindPrediction]]  # by evidence level, and for WireGuard
    ranges: Mapping[str, Range]
    handling: Handling
    wireguard_per_wg_bench: float
    dco_per_wireguard: float


def blind_test(catalogue: Collection[Cpu]) -> BlindTest:
    reports = {cpu.name: found for cpu in catalogue if (found := _usable_reports(cpu))}
    left_out = [
        predicted
        for name, own in reports.items()
        for predicted in _left_out(own, _fit_handling([others for other, others in reports.items() if other != name]))
    ]
    between = [pair for own in reports.values() for pair in _between_systems(own)]
    gains = {
        cpu.name: rate / cpu.wg_bench_mbit_s
        for cpu in catalogue
        if (rate := published_mbit_s(cpu, "wireguard")) and cpu.wg_bench_mbit_s
    }
    predictions = {
        level: [predicted for kind, predicted in between if kind == level] for level in ("fitted", "derived")
    }
    predictions |= {"estimated": left_out, "wireguard": list(_wireguard_left_out(catalogue, gains))}
    ranges: dict[str, Range] = {}
    for kind, weaker_than in (("fitted", None), ("derived", "fitted"), ("estimated", "derived"), ("wireguard", None)):
        least = ranges[weaker_than].factor if weaker_than else 1
        predictions[kind], ranges[kind] = _ranged(predictions[kind], least, is_blind=kind in ("estimated", "wireguard"))
    handling = _fit_handling(reports.values())
    return BlindTest(predictions, ranges, handling, statistics.median(gains.values()), _dco_per_wireguard(catalogue))


def _ranged(
    predictions: Sequence[BlindPrediction], least: float, *, is_blind: bool
) -> tuple[list[BlindPrediction], Range]:
    """Blind, a report is judged by the range of the other CPUs. Pairs of reports are of one box, so they cannot be."""

    def factor(known: Sequence[BlindPrediction]) -> float:
        # With one more for the report to come, this is a conformal bound. Pairs count each gap twice already.
        rank = min(len(known), math.ceil(SHARE_TO_HOLD * (len(known) + is_blind)))
        return max(least, math.ceil(100 * sorted(each.factor for each in known)[rank - 1]) / 100)

    judged = [
        replace(
            predicted,
            inside=predicted.factor
            <= factor([each for each in predictions if each.cpu != predicted.cpu or not is_blind]),
        )
        for predicted in predictions
    ]
    return judged, Range(factor(predictions), sum(bool(each.inside) for each in judged), len(judged))


def _usable_reports(cpu: Cpu) -> list[Report]:
    by_system: dict[tuple[str, str], list[TunnelSeries]] = {}
    for series in cpu.file.tunnels:
        if not series.unusable:
            by_system.setdefault((series.source, series.note), []).append(series)
    return [report for series in by_system.values() if (report := Report(cpu, series)).figures]


def _mbit_s(cpu: Cpu, case: Case) -> float:
    return 8e-6 / cpu.seconds_per_byte(case, built_in_payload(case.payload), case.direction)


def without_tunnels(cpu: Cpu, handling: Handling) -> Cpu:
    parent = cpu.parent and without_tunnels(cpu.parent, handling)
    return replace(cpu, file=cpu.file.model_copy(update={"tunnels": []}), parent=parent, handling=handling)


def _fit_handling(by_cpu: Collection[Sequence[Report]]) -> Handling:
    """Least squares over logarithms, in which each CPU weighs the same."""
    figures = [
        (report.cpu, case, rate, (len(reports) * len(own)) ** -0.5)
        for reports in by_cpu
        for report in reports
        for own in [report.figures]
        for case, rate in own.items()
    ]

    def seconds(handling: Handling) -> numpy.ndarray:
        blind = {cpu.name: without_tunnels(cpu, handling) for cpu, *_ in figures}
        return numpy.array([rate / _mbit_s(blind[cpu.name], case) for cpu, case, rate, _ in figures])

    # The time is linear in both constants.
    least = seconds(Handling(1, 1))
    slopes = numpy.array([seconds(Handling(2, 1)) - least, seconds(Handling(1, 2)) - least])
    weights = numpy.array([weight for *_, weight in figures])
    found = least_squares(
        lambda logs: weights * numpy.log(least + (numpy.exp(logs) - 1) @ slopes), numpy.log(astuple(_FIRST_GUESS))
    )
    return Handling(*(round(cycles, -2) for cycles in numpy.exp(found.x).tolist()))


def _predicted(report: Report, predictor: Cpu, figures: Mapping[Case, float]) -> tuple[Case, BlindPrediction]:
    ranked = sorted(figures, key=lambda case: _mbit_s(predictor, case) / figures[case])
    case, series = ranked[len(ranked) // 2], report.series[0]
    systems = {each.note for each in report.cpu.file.tunnels if each.source == series.source}
    source = (
        f"{series.source}, {textwrap.shorten(series.note, _LONGEST_NOTE, placeholder='…')}"
        if len(systems) > 1
        else series.source
    )
    rates = figures[case], _mbit_s(predictor, case)
    return case, BlindPrediction(report.cpu.name, report.cpu.title, source, case.cipher_and_digest, *rates)


def _left_out(reports: Sequence[Report], handling: Handling) -> Iterator[BlindPrediction]:
    blind = without_tunnels(reports[0].cpu, handling)
    facts = Hardware(core=blind.core.name if blind.core else None)
    core_alone = replace(blind, file=ProfileFile.model_construct(hardware=facts), parent=None)
    for report in reports:
        case, predicted = _predicted(report, blind, report.figures)
        yield replace(predicted, core_alone_mbit_s=_mbit_s(core_alone, case))


def _between_systems(reports: Sequence[Report]) -> Iterator[tuple[str, BlindPrediction]]:
    """Each report of a box, predicted from each other one, under the evidence that weaklink would claim for that."""
    for seen, unseen in itertools.permutations(reports, 2):
        series = [each.model_copy(update={"use": "fit"}) for each in seen.series]
        predictor = replace(seen.cpu, file=seen.cpu.file.model_copy(update={"tunnels": series}))
        levels = {case: predictor.evidence(case, built_in_payload(case.payload)).level for case in unseen.figures}
        # A derived figure is at the mercy of the system too.
        for level, admitted in (("fitted", ["fitted"]), ("derived", ["fitted", "derived"])):
            if figures := {case: rate for case, rate in unseen.figures.items() if levels[case] in admitted}:
                yield level, _predicted(unseen, predictor, figures)[1]


def _wireguard_left_out(catalogue: Collection[Cpu], gains: Mapping[str, float]) -> Iterator[BlindPrediction]:
    for cpu in catalogue:
        gain = statistics.median(gain for name, gain in gains.items() if name != cpu.name)
        for series in cpu.file.kernel_tunnels:
            if series.vpn == "wireguard" and not series.datagram_bytes and cpu.wg_bench_mbit_s:
                rates = statistics.median(series.mbit_s), gain * cpu.wg_bench_mbit_s
                yield BlindPrediction(cpu.name, cpu.title, series.source, "WireGuard", *rates)


def _dco_per_wireguard(catalogue: Collection[Cpu]) -> float:
    return statistics.median(
        statistics.median(series.mbit_s) / wireguard
        for cpu in catalogue
        for series in cpu.file.kernel_tunnels
        if series.vpn == "openvpn-dco" and (wireguard := published_mbit_s(cpu, "wireguard", series.datagram_bytes))
    )
