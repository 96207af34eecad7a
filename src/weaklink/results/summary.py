"""From a case's samples to its result."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from weaklink.cpu.ranges import real_box_range
from weaklink.emulation.allowances import too_small_for_bursts
from weaklink.results.facts import ScenarioFacts
from weaklink.results.metrics import METRICS
from weaklink.results.result import Problem, Result
from weaklink.results.sample import SUMMARISED, Sample
from weaklink.results.statistics import (
    CALIBRATION_ERROR,
    FEWEST_SAMPLES,
    Estimate,
    Scatter,
    is_the_hosts_noise,
    median_estimate,
    usual_spread,
)
from weaklink.scenario.case import NODES, Case

_COUNTING_ERROR = 0.003  # iperf3 counts whole blocks, so a full link's samples can be equal and yet a little off
_ACKS_CAN_FILL_HALF = 5  # the other direction's rate ÷ this one's link
_SMALL_REMAINDER = 1 / 3  # of a direction's link


@dataclass(slots=True)
class CaseRecord:
    """A row of the cases table, with the samples that count."""

    id: int
    case: Case
    evidence: str | None = None
    evidence_note: str | None = None
    published_mbit_s: float | None = None
    problem: Problem | None = None
    reason: str | None = None
    samples: list[Sample] = field(default_factory=list)
    stalls: int = 0  # samples that were taken again for that

    @property
    def bottleneck(self) -> str | None:
        # In a tie, the mode is the first that it meets, and `host` is the one that must not be hidden.
        return statistics.mode(sorted((each.bottleneck for each in self.samples), key=lambda name: name != "host"))


class Noise:
    """The scatter of a run's samples, pooled over cases whose noise has one cause: the gap between them and a twin.

    A case with noise of its own, such as TCP's in a short queue, lends none.
    """

    def __init__(self, records: Iterable[CaseRecord]) -> None:
        self._pools: dict[float | None, Scatter] = defaultdict(Scatter)  # by the length of a sample
        self._parts: dict[int, tuple[float | None, Scatter]] = {}  # by case
        for record in records:
            self.update(record)

    def update(self, record: CaseRecord) -> None:
        if earlier := self._parts.pop(record.id, None):
            self._pools[earlier[0]] -= earlier[1]
        case, samples = record.case, record.samples
        is_plain = case.tunnels == 1 and not case.impaired and case.compression != "lzo-adaptive" and not case.call
        is_plain = is_plain and not too_small_for_bursts(case)
        # A gate's samples may be corrected by their own cost, and then show no noise at all.
        if samples and record.evidence and is_plain and record.bottleneck in NODES and not _is_of_a_pair(samples):
            length = samples[0].sample_seconds and round(samples[0].sample_seconds, 1)
            scatter = Scatter.of([sample.speed for sample in samples])
            lent = scatter if is_the_hosts_noise(scatter) else Scatter()
            self._parts[record.id] = length, lent
            self._pools[length] += lent

    def of_like_cases(self, record: CaseRecord) -> Scatter:
        return self._pools[part[0]] - part[1] if (part := self._parts.get(record.id)) else Scatter()


def _is_of_a_pair(samples: Sequence[Sample]) -> bool:
    return any(sample.common_error_percent for sample in samples)


def estimate(record: CaseRecord, noise: Noise) -> Estimate:
    samples, is_emulated, limit = record.samples, bool(record.evidence), record.bottleneck
    usual = usual_spread(emulated=is_emulated, bottleneck=limit)
    common = _COUNTING_ERROR if limit == "link" else CALIBRATION_ERROR * is_emulated
    return replace(
        median_estimate([sample.speed for sample in samples], noise.of_like_cases(record), usual),
        common_error=max(common, *((sample.common_error_percent or 0) / 100 for sample in samples)),
    )


def summarise(record: CaseRecord, noise: Noise, scenario: ScenarioFacts) -> Result:
    samples, repeats, min_mbit_s = record.samples, scenario.repeats or FEWEST_SAMPLES, scenario.min_mbit_s
    result = Result(id=record.id, case=record.case, settings=record.case.settings(), samples=len(samples))
    result.published_mbit_s, result.stalls = record.published_mbit_s, record.stalls
    if record.problem or not samples:
        # A failed case shows no figure, even if earlier samples passed. They stay in the database.
        result.problem = record.problem or "unmeasured"
        result.status = "failed" if record.problem in ("failed", "broken") else "skipped"
        result.note = record.reason or "not measured: the run ended first. Finish it with --resume"
        return result

    for name in SUMMARISED:
        values = [float(value) for sample in samples if (value := getattr(sample, name)) is not None]
        setattr(result, name, statistics.median(values) if _are_most(values, samples) else None)
    result.evidence = record.evidence
    result.bond_method, result.delay_method = samples[-1].bond_method, samples[-1].delay_method
    result.slow_motion = round(max(sample.slow_motion for sample in samples))
    result.bottleneck, result.speed = record.bottleneck, estimate(record, noise)
    for metric in METRICS.values() if record.case.call else ():
        if metric.is_of_a_call and _are_most(scores := list(filter(None, map(metric.score, samples))), samples):
            result.scores[metric] = median_estimate(scores, Scatter(), usual_spread(emulated=False, bottleneck=None))
    notes = [note for sample in samples for note in sample.notes]
    notes += [f"{len(samples)} of {repeats} samples"] if len(samples) < repeats else []
    notes += ["traffic stalled in a sample, which was taken again"] * bool(record.stalls)
    if (precision := scenario.precision) and not result.speed.is_within(precision):
        notes.append(f"the interval is wider than precision, {precision:g}%")
    if record.case.traffic != "ping":
        _add_rate(result, result.speed, samples)
        if way := _crowded_out_direction(result):
            setattr(result, f"{way}_mbit_s", None)
            notes.append(f"no {way}_mbit_s: the other direction's acknowledgements leave too little of that link")
        if result.rate < (min_mbit_s or 0):
            result.status = "failed"
            notes.insert(0, f"{result.rate:.1f} Mbit/s is below min_mbit_s, {min_mbit_s:g}")
    result.note = "; ".join(dict.fromkeys(filter(None, [*notes, record.evidence_note]))) or None
    return result


def _are_most(values: Sequence[float], samples: Sequence[Sample]) -> bool:
    """Where most samples leave a figure out, those that give it are the odd ones."""
    return 2 * len(values) > len(samples)


def _crowded_out_direction(result: Result) -> str | None:
    """A few acknowledgements more or fewer can halve what they leave over, and the box's timing decides how many."""
    link, sent, received = result.case.link_rate, result.send_mbit_s, result.receive_mbit_s
    if not link or sent is None or received is None or not result.case.has_tcp:
        return None
    for way, rate, link_rate, back in (("send", sent, link.up, received), ("receive", received, link.down, sent)):
        if rate < _SMALL_REMAINDER * link_rate and back > _ACKS_CAN_FILL_HALF * link_rate:
            return way
    return None


def _link_ceiling(result: Result, samples: Sequence[Sample]) -> float:
    """Returns the most payload that the link could carry."""
    ceilings = [each.speed * 100 / each.link_percent for each in samples if each.link_percent]
    if not ceilings or not result.link_mbit_s:
        return math.inf
    if result.case.direction == "both":  # one full direction does not hold the other back
        payload = result.link_mbit_s / max(1, result.wire_ratio or 1)
        return math.inf if result.case.compresses else max(result.rate, payload)
    ceiling = max(ceilings) * (1 + _COUNTING_ERROR)
    return max(result.rate, ceiling if result.case.compresses else min(ceiling, result.link_mbit_s))


def _add_rate(result: Result, speed: Estimate, samples: Sequence[Sample]) -> None:
    result.mbit_s, (low, high) = speed.value, speed.interval()
    rate, ceiling = speed.value, _link_ceiling(result, samples)
    result.mbit_s_low, result.mbit_s_high = low, (high := min(high, ceiling))
    if result.evidence:
        profile = result.profile_mbit_s or rate
        if result.is_held_by_its_link:  # a faster box would meet the same limit
            least, most = real_box_range(max(rate, profile), result.evidence)[0], high
        else:
            least, most = real_box_range(rate, result.evidence)
        if low > profile:  # a real box may see none of a measured gain
            least = real_box_range(profile, result.evidence)[0]
        result.hardware_mbit_s_low, result.hardware_mbit_s_high = min(least, low), max(min(most, ceiling), high)
    totals = list(map(sum, zip(*(sample.tunnel_mbit_s for sample in samples), strict=True)))
    if len(totals) > 1:
        result.tunnel_shares_percent = " ".join(f"{100 * total / sum(totals):.1f}" for total in totals)
