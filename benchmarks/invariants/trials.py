"""Measures variants of cases in labs that stay up, so that a sample costs little more than its own seconds."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.invariants.drawing import SLOWER_PROFILES
from weaklink.cpu.predict import Catalogue, predict
from weaklink.errors import BrokenPath, Unsupported, Withheld
from weaklink.lab.backend import LabSpec
from weaklink.measure.calibration import Calibration
from weaklink.measure.labs import Labs
from weaklink.measure.sampler import Sampler, SampleRequest, close_samplers
from weaklink.results.facts import ScenarioFacts
from weaklink.results.result import Result
from weaklink.results.sample import Outcome
from weaklink.results.summary import CaseRecord, Noise, summarise
from weaklink.sampling.pool import deal
from weaklink.sampling.recording import case_record
from weaklink.scenario.case import NODES, Case, sender

SHORTEST_SECONDS = 0.4  # weaklink lengthens a sample that needs more
_MOST_CORES = 8  # of an emulated CPU
_MOST_JOBS = 4
_ONE_CORES_BITS_S = 100e6  # what a slow host's core carries with no quota


class OutOfTime(Exception):
    """The search's budget is spent. One case can take half an hour, so it must end within a case too."""


@dataclass(frozen=True)
class Variant:
    case: Case
    backend: str
    slow_motion: int = 1
    seconds: float = SHORTEST_SECONDS


@dataclass
class Trials:
    """The samples of one drawn case's variants."""

    jobs: Sequence[Mapping[str, Sampler]]  # one for each host core, by backend
    on_all_cores: Mapping[str, Sampler]
    calibrations: Mapping[str, Calibration]
    files: Mapping[str, Path]
    records: dict[Variant, CaseRecord] = field(default_factory=dict)
    deadline: float = math.inf  # on the monotonic clock

    def result(self, variant: Variant) -> Result:
        return summarise(self.records[variant], Noise([]), ScenarioFacts("invariants", repeats=1))

    def sample(self, variants: Sequence[Variant]) -> None:
        """Takes one more of each."""
        if time.monotonic() > self.deadline:
            raise OutOfTime
        catalogue = Catalogue([each.case for each in variants], self.files)
        for variant in variants:
            self.records.setdefault(variant, case_record(1, variant.case, catalogue, None))

        def take(job: Mapping[str, Sampler], variant: Variant) -> Outcome:
            request = SampleRequest(predict(variant.case, catalogue), variant.seconds, None, variant.slow_motion)
            sampler = (self.on_all_cores if runs_alone(variant) else job)[variant.backend]
            outcome = sampler.take(request, self.calibrations[variant.backend])
            if isinstance(outcome.problem, Withheld):  # as a run does
                return sampler.take(request, self.calibrations[variant.backend])
            return outcome

        def runs_alone(variant: Variant) -> bool:
            prediction = predict(variant.case, catalogue)
            link = sum(prediction.link_bits_s[sender(way)] for way in variant.case.directions)
            needs_cores = variant.case.traffic != "ping" and (link > _ONE_CORES_BITS_S or variant.case.compresses)
            return not prediction.is_emulated and needs_cores

        open_ones = [each for each in dict.fromkeys(variants) if not self.records[each].problem]
        longest_first = sorted(open_ones, key=lambda each: (runs_alone(each), -each.seconds * each.slow_motion))
        deal(self.jobs, longest_first, take, self._keep, runs_alone)

    def _keep(self, variant: Variant, outcome: Outcome) -> None:
        record, problem = self.records[variant], outcome.problem
        record.samples += [replace(each, iperf3=None) for each in outcome.samples if each.kept]
        if isinstance(problem, Unsupported):
            record.problem, record.reason = "unsupported", str(problem)
        elif problem:
            record.problem, record.reason = "broken" if isinstance(problem, BrokenPath) else "failed", str(problem)


@contextmanager
def open_trials(backends: Mapping[str, Labs], folder: Path) -> Iterator[Trials]:
    builds = {name: labs.build(None) for name, labs in backends.items()}
    with ExitStack() as stack:
        first = next(iter(backends.values()))
        reservation = stack.enter_context(first.reserved(1, _MOST_JOBS))
        cores, emulated = tuple(reservation.cores), dict.fromkeys(NODES, _MOST_CORES)
        on_all_cores, *jobs = (
            {name: Sampler(labs, LabSpec(reservation.run, 0, own, emulated)) for name, labs in backends.items()}
            for own in (cores, *((core,) for core in cores))
        )
        stack.callback(close_samplers, [sampler for job in (on_all_cores, *jobs) for sampler in job.values()])
        calibrations = {name: Calibration(sampler.lab(), builds[name]) for name, sampler in jobs[0].items()}
        for name, text in SLOWER_PROFILES.items():
            (folder / name).write_text(text)
        yield Trials(jobs, on_all_cores, calibrations, {name: folder / name for name in SLOWER_PROFILES})
