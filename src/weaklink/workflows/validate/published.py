"""Runs the cases for which hardware figures are published, and judges the errors."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scipy.stats import spearmanr

from weaklink.cpu.load import named_cpu, whole_catalogue
from weaklink.cpu.model import Cpu
from weaklink.cpu.payload import built_in_payload
from weaklink.cpu.predict import Catalogue, predict
from weaklink.cpu.ranges import real_box_gain
from weaklink.emulation.duration import LONG_SECONDS
from weaklink.errors import InputError
from weaklink.measure.labs import Labs
from weaklink.results.run import Run
from weaklink.sampling.cases import sample_scenario
from weaklink.sampling.recording import RunOptions
from weaklink.scenario.algorithms import NONE, is_aead
from weaklink.scenario.case import Case
from weaklink.scenario.cpu_names import catalogue_files
from weaklink.scenario.load import Scenario
from weaklink.workflows.validate.plain_quota import plain_quota_rates

# The project's targets. Those for payloads that compress are wider.
_MEDIAN_PERCENT, _WORST_PERCENT, _SQUEEZED_MEDIAN_PERCENT, _SQUEEZED_WORST_PERCENT = 4, 12, 6, 15
_LEAST_CORRELATION = 0.95
_LARGE_GROUP = 10  # figures; fewer say nothing about a median or a ranking
_USES = {"fit": "used in fitting", "check": "not used in fitting", "context": "another system, not judged"}
_TIME_RATIO_TOLERANCE = {"zero": 0.06, "random": 0.03}


@dataclass(frozen=True)
class Figure:
    case: Case
    use: str
    vague: bool
    note: str
    published: float
    profile: float  # the profile's own sum, with no lab
    emulated: float | None = None

    @property
    def error_percent(self) -> float | None:
        return None if self.emulated is None else 100 * (self.emulated / self.published - 1)

    @property
    def group(self) -> str:
        case = self.case
        load = f"{case.datagram_bytes}-byte UDP" if case.datagram_bytes else f"{case.payload} payload"
        return ", ".join([case.cpu, *([str(case.compression)] if case.compresses else []), load, _USES[self.use]])


@dataclass(frozen=True)
class Check:
    group: str
    what: str
    value: float | None
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Validation:
    run: Run
    figures: list[Figure]
    checks: list[Check]


def published_figures(cpu: Cpu, most: int | None = None) -> list[Figure]:
    """`most` thins each long series evenly."""
    figures = []
    for series in cpu.file.tunnels:
        cases = list(series.cases(cpu.name))
        if most and len(cases) > most:
            cases = [cases[index * len(cases) // most] for index in range(most)]
        catalogue = Catalogue([case for case, _ in cases], _files_of([cpu]))
        figures += [
            Figure(case, series.use, bool(series.borrowed), series.note, rate, predict(case, catalogue).bits_s / 1e6)
            for case, rate in cases
        ]
    return figures


def _files_of(cpus: Sequence[Cpu]) -> dict[str, Path]:
    return {cpu.name: cpu.path for cpu in cpus if cpu.name not in catalogue_files()}


def validate(
    names: Sequence[str],
    options: RunOptions,
    labs: Labs,
    seconds: float | None,
    repeats: int | None,
    most: int | None,
    *,
    with_plain_quota: bool,
) -> Validation:
    cpus = list(map(named_cpu, names)) or whole_catalogue()
    figures = [figure for cpu in cpus for figure in published_figures(cpu, most)]
    if not figures:
        raise InputError(f"{', '.join(names)} has no published tunnel figures to validate against. Try pentium4.")
    gains = [gain for cpu in cpus for series in cpu.file.fast_io_gains for gain in series.cases(cpu.name) if not most]
    cases = list(dict.fromkeys([*(figure.case for figure in figures), *(case for gain in gains for case in gain[:2])]))
    scenario = Scenario(
        "validate", cases, "Emulated figures beside published ones", seconds, repeats, files=_files_of(cpus)
    )
    run = sample_scenario(scenario, options, labs)
    rates = {row.case: row.mbit_s for row in run.rows}
    figures = [replace(figure, emulated=rates[figure.case]) for figure in figures]
    derived = [check for cpu in cpus for check in derived_checks(cpu)]
    catalogue = Catalogue(cases, scenario.files)
    checks = [*judge(figures), *profile_checks(figures), *derived, *gain_checks(run, gains, catalogue)]
    if with_plain_quota:
        checks += plain_quota_checks(figures, seconds, labs, catalogue, options.jobs)
    return Validation(run, figures, checks)


def profile_checks(figures: Sequence[Figure]) -> Iterator[Check]:
    """With stock settings the lab repeats the profile by construction, so its errors are to be set against these."""
    for check in judge([replace(each, emulated=each.profile) for each in figures]):
        yield Check(f"{check.group}: the profile alone, with no lab", check.what, check.value)


def gain_checks(run: Run, gains: Sequence[tuple[Case, Case, float]], catalogue: Catalogue) -> Iterator[Check]:
    """The only figures here that the lab itself finds out. They are not judged: the range was drawn to hold them."""
    rows = {row.case: row for row in run.rows}
    measured = {without: gain for without, with_it, _ in gains if (gain := rows[with_it].speed_against(rows[without]))}
    for case, _, published in (gain for gain in gains if gain[0] in measured):
        group = f"{case.cpu}, gain of fast-io with {case.cipher_and_digest}, %"
        low, high = real_box_gain(*measured[case].interval())
        ratios = {"the real box": published, "the lab": measured[case].value}
        if (bare := replace(case, cipher=NONE, auth=NONE)) in measured and bare != case:
            # fast-io saves on handling packets. This takes that work's share from the profile, not from the host.
            saved = (1 - 1 / measured[bare].value) * predict(case, catalogue).bits_s / predict(bare, catalogue).bits_s
            ratios["the lab's saving with no cipher, at the box's own split"] = 1 / (1 - saved)
        ratios |= {"real-box range, from": low, "real-box range, to": high}
        yield from (Check(group, what, 100 * (ratio - 1)) for what, ratio in ratios.items())


def plain_quota_checks(
    figures: Sequence[Figure], seconds: float | None, labs: Labs, catalogue: Catalogue, jobs: int | None
) -> Iterator[Check]:
    """For each long series that was not used in fitting. The quota is tuned on the fitted figure nearest to stock."""
    plain = [figure for figure in figures if not figure.case.compresses]
    for cpu in dict.fromkeys(figure.case.cpu for figure in plain):
        fitted, held_out = (
            [each for each in plain if (each.case.cpu, each.use) == (cpu, use)] for use in ("fit", "check")
        )
        if fitted and len(held_out) >= _LARGE_GROUP:
            tuned = max(fitted, key=lambda each: (each.case.cipher, each.case.auth) == ("BF-CBC", "SHA1"))
            rates = plain_quota_rates(
                tuned.case,
                tuned.published,
                [each.case for each in held_out],
                seconds or LONG_SECONDS,
                labs,
                catalogue,
                jobs,
            )
            for check in judge([replace(each, emulated=rates.get(each.case)) for each in held_out]):
                yield Check(f"{cpu} under one plain quota, not judged", check.what, check.value)


def judge(figures: Sequence[Figure]) -> Iterator[Check]:
    for group in dict.fromkeys(figure.group for figure in figures):
        members = [figure for figure in figures if figure.group == group]
        errors = [abs(error) for figure in members if (error := figure.error_percent) is not None]
        first = members[0]
        if len(errors) < len(members):
            yield Check(group, "cases not measured", len(members) - len(errors), "0", False)
        if not errors:
            continue
        if first.use == "context":
            yield Check(group, "worst error %", max(errors))
            continue
        squeezed = first.case.compresses and first.case.payload != "random"
        if len(errors) >= _LARGE_GROUP:
            yield _at_most(
                group,
                "median error %",
                statistics.median(errors),
                _SQUEEZED_MEDIAN_PERCENT if squeezed else _MEDIAN_PERCENT,
            )
        yield _at_most(group, "worst error %", max(errors), _SQUEEZED_WORST_PERCENT if squeezed else _WORST_PERCENT)
        if len(errors) >= _LARGE_GROUP and first.use == "check":
            yield from _time_ratio(members, figures) if first.case.compresses else _ranking(members)


def _at_most(group: str, what: str, value: float, limit: float) -> Check:
    return Check(group, what, value, f"≤ {limit:g}", value <= limit)


def _ranking(members: Sequence[Figure]) -> Iterator[Check]:
    emulated, published = zip(*((each.emulated, each.published) for each in members if each.emulated), strict=True)
    correlation = float(spearmanr(emulated, published).statistic)
    yield Check(
        members[0].group, "rank correlation", correlation, f"≥ {_LEAST_CORRELATION}", correlation >= _LEAST_CORRELATION
    )


def _time_ratio(members: Sequence[Figure], figures: Sequence[Figure]) -> Iterator[Check]:
    """Transfer time with compression ÷ without. Without it the payload makes no difference."""
    plain = {figure.case: figure for figure in figures}
    ratios = [
        (base.emulated / each.emulated, base.published / each.published)
        for each in members
        if (base := plain.get(replace(each.case, compression=NONE, payload="random")))
        and base.emulated
        and each.emulated
    ]
    if ratios:
        emulated, published = map(statistics.mean, zip(*ratios, strict=True))
        tolerance = _TIME_RATIO_TOLERANCE.get(members[0].case.payload, _TIME_RATIO_TOLERANCE["zero"])
        target = f"{published:.2f} ± {tolerance}"
        yield Check(members[0].group, "mean time ratio", emulated, target, abs(emulated - published) <= tolerance)


def derived_checks(cpu: Cpu) -> Iterator[Check]:
    """What `derived` is worth: each series' CBC figures, predicted from its other figures and the speeds alone."""
    for series in cpu.file.tunnels:
        others = {pair: rate for pair, rate in series.mbit_s.items() if is_aead(pair) or pair.startswith(NONE)}
        if len(others) < 2:
            continue
        file = cpu.file.model_copy(update={"tunnels": [series.model_copy(update={"mbit_s": others, "use": "fit"})]})
        blind = replace(cpu, file=file)
        for case, published in series.cases(cpu.name):
            if str(case.cipher).endswith("-CBC"):
                predicted = 8e-6 / blind.seconds_per_byte(case, built_in_payload(case.payload), case.direction)
                what = f"{case.cipher}/{case.auth} predicted without CBC figures, error %"
                yield Check(f"{cpu.name}, {series.note.split(',')[0]}", what, 100 * (predicted / published - 1))
