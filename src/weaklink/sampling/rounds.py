"""The one sampling loop: shuffled rounds, until no stop rule wants more."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Protocol

from weaklink import __version__
from weaklink.cpu.predict import Prediction
from weaklink.emulation.duration import BRIEF_SECONDS, LONG_SECONDS
from weaklink.emulation.host_cost import calibration_key, stock_cases
from weaklink.emulation.planning import is_cpu_bound, is_link_bound
from weaklink.errors import SampleError, Unsupported
from weaklink.lab.running import Lab
from weaklink.measure.calibration import CALIBRATION_SECONDS, Calibration
from weaklink.measure.pairs import PairSampler
from weaklink.measure.sampler import Sampler, SampleRequest
from weaklink.progress import progress
from weaklink.report.table import number
from weaklink.results.sample import Outcome
from weaklink.sampling.pool import deal
from weaklink.sampling.publish import load_charting
from weaklink.sampling.recording import Recording
from weaklink.sampling.stop_rule import RepeatRule
from weaklink.scenario.case import Case, label, varying

_LIKELY_CALL_SECONDS = 12  # most of it for TCP to fill the queues
OVERHEAD_SECONDS = 0.25  # for each sample, between that of netns and that of Docker


class StopRule(Protocol):
    """Repeats, or the gate's GateRule."""

    def wants_more(self, started: int, seconds: float) -> bool:
        """After so many turns were started, so many seconds into the sampling."""

    def weigh(self, outcomes: Sequence[Outcome]) -> None:
        """Those of one turn, one for each side."""


def sample_request(recording: Recording, case: Case) -> SampleRequest:
    options = recording.options
    return SampleRequest(recording.predict(case), recording.scenario.seconds, options.build, options.slow_motion)


def likely_seconds(prediction: Prediction, asked: float | None) -> float:
    """Of one sample, for telling people how long a run will take."""
    if prediction.case.call:
        return (asked or 0) + _LIKELY_CALL_SECONDS
    is_brief = prediction.nodes and (is_cpu_bound(prediction) or is_link_bound(prediction))
    return (asked or (BRIEF_SECONDS if is_brief else LONG_SECONDS)) + OVERHEAD_SECONDS


@dataclass(eq=False)
class Subject:
    """What is sampled in one turn: a case, or in a gate a candidate and then its base."""

    name: str
    sides: Sequence[tuple[Recording, Case]]
    rule: StopRule
    pair: PairSampler | None = None
    started: int = 0

    def runs_alone(self) -> bool:
        return not all(case.emulated and case.tunnels for _, case in self.sides)

    def take(self, sampler: Sampler, calibration: Calibration) -> list[Outcome]:
        if self.pair and not self.pair.called_off:
            return self.pair.take(sampler, calibration)
        # In random order, so that neither side always inherits the other's wake.
        shuffled = random.sample(range(len(self.sides)), len(self.sides))
        outcomes = {index: sampler.take(sample_request(*self.sides[index]), calibration) for index in shuffled}
        return [outcomes[index] for index in sorted(outcomes)]


def sample(
    samplers: Sequence[Sampler],
    subjects: Sequence[Subject],
    tell: Callable[[Subject, Sequence[Outcome]], None],
    calibration: Calibration,
) -> None:
    began = time.monotonic()

    def wants_more(subject: Subject) -> bool:
        return subject.rule.wants_more(subject.started, time.monotonic() - began)

    def turns() -> Iterator[Subject]:
        """Shuffled, so that a slow spell of the host falls on no case in particular."""
        while wanted := list(filter(wants_more, subjects)):
            random.shuffle(wanted)
            for subject in filter(wants_more, sorted(wanted, key=Subject.runs_alone) if samplers[1:] else wanted):
                subject.started += 1
                yield subject

    def receive(subject: Subject, outcomes: list[Outcome]) -> None:
        for (recording, case), outcome in zip(subject.sides, outcomes, strict=True):
            recording.keep(case, outcome)
        subject.rule.weigh(outcomes)
        tell(subject, outcomes)

    while any(map(wants_more, subjects)):  # the last samples of several jobs can change a rule's mind
        deal(
            samplers, turns(), lambda sampler, subject: subject.take(sampler, calibration), receive, Subject.runs_alone
        )


def stock_cases_of(predictions: Sequence[Prediction]) -> dict[str, Prediction]:
    return {calibration_key(stock): stock for each in predictions for stock, _ in stock_cases(each)}


def prepare(samplers: Sequence[Sampler], subjects: Sequence[Subject]) -> Calibration:
    """Starts the first labs and calibrates, and tells each run what it is measured with."""
    sides = [side for subject in subjects for side in subject.sides]
    recordings = list({id(recording): recording for recording, _ in sides}.values())
    build = recordings[0].options.build
    apart = (each.options.build for subject in subjects if not subject.pair for each, _ in subject.sides)
    samplers[0].start([build, *apart], meanwhile=load_charting)
    calibration = Calibration(samplers[0].lab(build))
    needed = stock_cases_of([recording.predict(case) for recording, case in sides])
    missing = [stock for key, stock in needed.items() if key not in calibration.costs]

    def calibrate(sampler: Sampler, stock: Prediction) -> None:
        with suppress(SampleError, Unsupported):  # the cases that need it try again, and then report the reason
            sampler.calibrate(stock, calibration, build)

    with progress("Calibrating", len(missing), (CALIBRATION_SECONDS + OVERHEAD_SECONDS) / len(samplers)) as shown:
        deal(samplers, missing, calibrate, lambda stock, _: shown.advance(stock.case.cipher_and_digest))
    used = {key: asdict(calibration.costs[key]) for key in needed if key in calibration.costs}
    for recording in recordings:
        describe_lab(recording, samplers[0].lab(build))
        recording.keep_facts(calibration=recording.facts.get("calibration", {}) | used)
    return calibration


def describe_lab(recording: Recording, lab: Lab) -> None:
    host = lab.facts_of(recording.options.build) | lab.backend.facts() | {"backend": lab.backend.name}
    tools = {name: host.pop(name) for name in ("openvpn", "crypto_library", "iperf3")} | {"weaklink": __version__}
    cores = {"cores": len(lab.backend.host_cores().threads), "cores_used": list(lab.spec.host_cores)}
    recording.keep_facts(host=host | cores, tools=tools)


def in_words(outcome: Outcome) -> str:
    if problem := outcome.problem:
        return f"{'skipped' if isinstance(problem, Unsupported) else 'failed'}: {problem}"
    return f"{number(rate)} Mbit/s" if (rate := outcome.last.mbit_s) else f"{number(outcome.last.idle_rtt_ms)} ms"


def take_samples(
    recording: Recording, samplers: Sequence[Sampler], wanted: Mapping[Case, int | RepeatRule], until: float = math.inf
) -> None:
    """So many more of each case. Past `until`, on the monotonic clock, a case gets only its first."""
    for case in wanted:
        recording.add(case)
    axes = varying(case.settings() for case in recording.records) or ["cpu", "cipher"]
    rules = {
        case: rule if isinstance(rule, RepeatRule) else RepeatRule(rule)
        for case, rule in wanted.items()
        if not recording.records[case].problem
    }
    left = {
        Subject(label(case.settings(), axes), [(recording, case)], rule): max(0, rule.fewest)
        for case, rule in rules.items()
    }
    if not left:
        return
    calibration = prepare(samplers, list(left))
    for rule in rules.values():
        rule.within_seconds = until - time.monotonic()

    def tell(subject: Subject, outcomes: Sequence[Outcome]) -> None:
        if not left[subject]:  # its interval was still too wide
            shown.add_step()
            left[subject] = 1
        steps = left[subject] if outcomes[0].problem else 1
        left[subject] -= steps
        shown.advance(f"{subject.name}: {in_words(outcomes[0])}", steps)

    each = likely_seconds(recording.predict(next(iter(rules))), recording.scenario.seconds) / len(samplers)
    with progress("Sample", sum(left.values()), each) as shown:
        sample(samplers, list(left), tell, calibration)
