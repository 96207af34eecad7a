"""The one sampling loop: shuffled rounds, until no stop rule wants more."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from weaklink.cpu.predict import Prediction
from weaklink.errors import SampleError, Unsupported
from weaklink.measure.calibration import Calibration
from weaklink.measure.pairs import PairSampler
from weaklink.measure.sampler import Sampler, runs_alone
from weaklink.progress import progress
from weaklink.report.table import number
from weaklink.results.sample import Outcome
from weaklink.sampling.forecast import calibration_work, stock_cases_of
from weaklink.sampling.pool import deal
from weaklink.sampling.publish import load_charting
from weaklink.sampling.recording import Recording
from weaklink.scenario.case import Case


class StopRule(Protocol):
    """A RepeatRule, or a GateRule."""

    def wants_more(self, started: int, seconds: float) -> bool:
        """Says whether to go on after so many turns were started, so many seconds into the sampling."""

    def weigh(self, outcomes: Sequence[Outcome]) -> None:
        """Takes the outcomes of one turn, one for each side."""


@dataclass(eq=False)
class Subject:
    """What is sampled in one turn: a case, or in a gate a candidate and then its base."""

    name: str
    sides: Sequence[tuple[Recording, Case]]
    rule: StopRule
    pair: PairSampler | None = None
    started: int = 0
    finished: int = 0

    @cached_property
    def runs_alone(self) -> bool:
        return any(runs_alone(recording.predict(case), recording.options.jobs) for recording, case in self.sides)

    def take(self, sampler: Sampler, calibration: Calibration) -> list[Outcome]:
        if self.pair and not self.pair.called_off:
            return self.pair.take(sampler, calibration)
        # In random order, so that neither side always inherits the other's wake.
        outcomes = {
            index: sampler.take(recording.request(case), calibration)
            for index, (recording, case) in sampler.labs.shuffled(list(enumerate(self.sides)))
        }
        return [outcomes[index] for index in sorted(outcomes)]


def sample_in_rounds(
    samplers: Sequence[Sampler],
    subjects: Sequence[Subject],
    calibration: Calibration,
    tell: Callable[[Subject, Sequence[Outcome]], None],
) -> None:
    labs = samplers[0].labs
    began = labs.now()

    def wants_more(subject: Subject) -> bool:
        return subject.rule.wants_more(subject.started, labs.now() - began)

    def turns() -> Iterator[Subject]:
        """Shuffled, so that a slow spell of the host falls on no case in particular."""
        while wanted := labs.shuffled(list(filter(wants_more, subjects))):
            if samplers[1:]:
                wanted.sort(key=lambda subject: subject.runs_alone)
            for subject in filter(wants_more, wanted):
                subject.started += 1
                yield subject

    def receive(subject: Subject, outcomes: list[Outcome]) -> None:
        for (recording, case), outcome in zip(subject.sides, outcomes, strict=True):
            recording.keep(case, outcome)
        subject.finished += 1
        subject.rule.weigh(outcomes)
        tell(subject, outcomes)

    def take(sampler: Sampler, subject: Subject) -> list[Outcome]:
        return subject.take(sampler, calibration)

    while any(map(wants_more, subjects)):  # the last samples of several jobs can change a rule's mind
        deal(samplers, turns(), take, receive, lambda subject: subject.runs_alone)
    _keep_calibration(subjects, calibration)


def prepare(samplers: Sequence[Sampler], subjects: Sequence[Subject], *, calibrate: bool = True) -> Calibration:
    """Starts the first labs, and tells each run what it is measured with.

    What is not calibrated here is calibrated with the first sample that needs it.
    """
    first, recordings = samplers[0], _recordings_of(subjects)
    build = recordings[0].options.build
    apart = (each.options.build for subject in subjects if not subject.pair for each, _ in subject.sides)
    first.start([build, *apart], meanwhile=load_charting)
    for recording in recordings:
        recording.describe_lab(first.lab(build))
    calibration = Calibration(first.lab(build), first.labs.build(None))
    missing = [stock for key, stock in _stock_cases(subjects).items() if calibrate and key not in calibration.costs]

    def measure(sampler: Sampler, stock: Prediction) -> None:
        with suppress(SampleError, Unsupported):  # the cases that need it try again, and then report the reason
            sampler.calibrate(stock, calibration, build)

    with progress("Calibrating", calibration_work(len(missing), len(samplers)), first.labs.now) as shown:
        deal(samplers, missing, measure, lambda stock, _: shown.advance(stock.case.cipher_and_digest))
    _keep_calibration(subjects, calibration)
    return calibration


def _recordings_of(subjects: Sequence[Subject]) -> list[Recording]:
    return list({id(recording): recording for subject in subjects for recording, _ in subject.sides}.values())


def _stock_cases(subjects: Sequence[Subject]) -> dict[str, Prediction]:
    return stock_cases_of([recording.predict(case) for subject in subjects for recording, case in subject.sides])


def _keep_calibration(subjects: Sequence[Subject], calibration: Calibration) -> None:
    used = {key: calibration.costs[key] for key in _stock_cases(subjects) if key in calibration.costs}
    for recording in _recordings_of(subjects):
        recording.keep_calibration(used)


def in_words(outcome: Outcome) -> str:
    if problem := outcome.problem:
        return f"{'skipped' if isinstance(problem, Unsupported) else 'failed'}: {problem}"
    return f"{number(rate)} Mbit/s" if (rate := outcome.last.mbit_s) else f"{number(outcome.last.idle_rtt_ms)} ms"
