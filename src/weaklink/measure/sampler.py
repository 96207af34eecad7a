"""Takes samples, one at a time, on the host cores that it has locked."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from weaklink.cpu.predict import Prediction
from weaklink.emulation import planning
from weaklink.emulation.layout import CASE_LANE, TWIN_LANE
from weaklink.emulation.plan import Plan, SecondLane
from weaklink.errors import HostError, SampleError, Unsupported, Withheld
from weaklink.lab.backend import LabSpec
from weaklink.measure.attempts import Discard, take_reading
from weaklink.measure.calibration import Calibration
from weaklink.measure.doubts import verify_its_limit
from weaklink.measure.figures import sample_from, stalled_sample
from weaklink.measure.labs import Labs, Observer
from weaklink.measure.masks import verify_mask
from weaklink.measure.reading import Reading
from weaklink.measure.stages import Learnt, Stages
from weaklink.measure.stalls import Stall
from weaklink.results.sample import Outcome, Sample
from weaklink.scenario.case import NODES, Case
from weaklink.streams import say

_MOST_JOBS_UNASKED = 8  # each lab takes seconds to start, and on Docker eleven containers
_LAB_NUMBERS = itertools.count()


@dataclass(frozen=True)
class SampleRequest:
    """What to take a sample of."""

    prediction: Prediction
    seconds: float | None = None  # by default, as the case needs
    build: str | None = None
    least_slow_motion: int = 1

    @property
    def as_second_lane(self) -> SecondLane:
        """What it is as a gate's base."""
        if self.build:
            return SecondLane.BASE_BUILD
        return SecondLane.STOCK_BASE if self.prediction.is_stock else SecondLane.TUNED_BASE


class Sampler:
    def __init__(self, labs: Labs, spec: LabSpec) -> None:
        self.labs, self._spec = labs, spec
        self._running: dict[str | None, Observer] = {}
        self._learnt: dict[tuple[Case, str | None, int], Learnt] = {}

    def lab(self, build: str | None = None) -> Observer:
        """The stock OpenVPN's, unless a build is named. It starts when it is first needed."""
        if build not in self._running:
            self._running[build] = self.labs.start(replace(self._spec, number=next(_LAB_NUMBERS), build=build))
        return self._running[build]

    def start(self, builds: Iterable[str | None], meanwhile: Callable[[], None]) -> None:
        """Their labs, side by side, which saves seconds with Docker."""
        with ThreadPoolExecutor() as pool:
            labs = pool.map(self.lab, set(builds))
            meanwhile()
            list(labs)

    def calibrate(self, stock: Prediction, calibration: Calibration, build: str | None) -> None:
        with self._mending():
            calibration.measure(self.lab(build), stock)

    def take(self, request: SampleRequest, calibration: Calibration) -> Outcome:
        def read(discard: Discard) -> Reading:
            if request.prediction.is_emulated:
                return self._stages(request, calibration, discard).read()
            return self._stages(request, calibration, discard).on_the_host()

        return self._outcomes({CASE_LANE: request}, read)[0]

    def pair(
        self,
        candidate: SampleRequest,
        base: SampleRequest,
        calibration: Calibration,
        cost_against_stock: Mapping[str, float],
    ) -> list[Outcome]:
        """Both at once, on one core. A failure is in both outcomes."""

        def with_base(plan: Plan) -> Plan:
            return planning.pair_plan(plan, base.prediction, base.as_second_lane, cost_against_stock)

        def read(discard: Discard) -> Reading:
            stages = self._stages(candidate, calibration, discard)
            reading = stages.under_quotas(candidate.prediction.case, candidate.seconds, with_base)
            sides = ((reading, candidate), (reading.from_the_other_side(), base))
            if not all(stages.is_enough(side, request.prediction) for side, request in sides):
                discard(reading)
                raise Withheld("the CPU is not the only limit of both sides, so they cannot be measured together")
            return reading

        return self._outcomes({CASE_LANE: candidate, TWIN_LANE: base}, read)

    def _stages(self, request: SampleRequest, calibration: Calibration, discard: Discard) -> Stages:
        learnt = self._learnt.setdefault((request.prediction.case, request.build, request.least_slow_motion), Learnt())
        lab, prediction = self.lab(request.build), request.prediction
        return Stages(lab, calibration, prediction, request.seconds, request.least_slow_motion, discard, learnt)

    def _outcomes(self, by_lane: Mapping[str, SampleRequest], read: Callable[[Discard], Reading]) -> list[Outcome]:
        attempts: list[Reading | Stall] = []
        outcomes, request = [Outcome() for _ in by_lane], by_lane[CASE_LANE]
        try:
            with self._mending():
                kept = read(attempts.append)
                for lane, each in by_lane.items():
                    verify_its_limit(_as_seen_by(lane, kept))
                    verify_mask(self.lab(request.build), each.prediction, each.build)
        except (SampleError, Unsupported) as problem:
            kept, outcomes = None, [Outcome(problem=problem) for _ in by_lane]
        for lane, outcome in zip(by_lane, outcomes, strict=True):
            outcome.samples += [replace(_sample(each, lane, request), kept=False) for each in attempts]
            outcome.samples += [_sample(kept, lane, request)] if kept else []
        return outcomes

    def plain_quota_mbit_s(self, prediction: Prediction, share: float, seconds: float) -> float:
        reading = take_reading(self.lab(), planning.plain_quota_plan(prediction, self.lab().host, share), seconds)
        return reading.received_bits_s() * reading.plan.time_scale / 1e6

    @contextmanager
    def _mending(self) -> Iterator[None]:
        """A lab that a failure has broken is started anew for the next case."""
        try:
            yield
        except SampleError:
            for build in [build for build, lab in self._running.items() if not lab.is_whole()]:
                self._running.pop(build).close()
            raise

    @property
    def running_labs(self) -> list[Observer]:
        return list(self._running.values())


def _as_seen_by(lane: str, reading: Reading) -> Reading:
    return reading if lane == CASE_LANE else reading.from_the_other_side()


def _sample(attempt: Reading | Stall, lane: str, request: SampleRequest) -> Sample:
    if isinstance(attempt, Stall):
        return stalled_sample(attempt, lane)
    sample = sample_from(_as_seen_by(lane, attempt))
    sample.profile_mbit_s = request.prediction.bits_s / 1e6 if request.prediction.is_emulated else None
    return sample


def runs_alone(prediction: Prediction, jobs: int | None) -> bool:
    """Whether nothing else may be measured meanwhile. `jobs` is None where the user has left that to weaklink.

    A twin or a full link keeps a neighbour from moving a rate. Nothing keeps it from moving a round trip or a time-out.
    """
    case = prediction.case
    return not prediction.is_emulated or (jobs is None and (case.call or case.impaired))


def most_jobs(predictions: Collection[Prediction], jobs: int | None, core_count: int) -> int:
    side_by_side = sum(not runs_alone(each, jobs) for each in predictions)
    return max(1, min(core_count, jobs or min(side_by_side, _MOST_JOBS_UNASKED)))


@contextmanager
def open_samplers(
    labs: Labs,
    predictions: Collection[Prediction],
    jobs: int | None = 1,
    base_build: str | None = None,
    bases: Collection[Prediction] = (),
) -> Iterator[list[Sampler]]:
    """With no number of jobs, there is one for each free core. The first may use them all, for unlimited cases.

    A lab must fit the `bases` too, but each is measured in its candidate's turn, and so needs no job.
    """
    count = labs.core_count()
    if jobs and jobs > count:
        say(f"This host has {count} fast core{'s' * (count > 1)}, so --jobs {jobs} runs as {count}.")
    most, measured = most_jobs(predictions, jobs, count), [*predictions, *bases]
    # Unlimited, each end of each tunnel can fill a core, and iperf3 two more.
    needed = min(
        count, max(most if jobs else 1, *(2 * each.case.tunnels + 2 for each in measured if not each.nodes), 1)
    )
    emulated = {node: max(each.nodes[node].cores if node in each.nodes else 1 for each in measured) for node in NODES}
    with ExitStack() as stack:
        reservation = stack.enter_context(labs.reserved(needed, max(needed, most)))
        cores = tuple(reservation.cores)
        samplers = [
            Sampler(labs, LabSpec(reservation.run, 0, (core,) if job else cores, emulated, base_build=base_build))
            for job, core in enumerate(cores[:most])
        ]
        stack.callback(close_samplers, samplers)
        try:
            yield samplers
        except SampleError as error:  # outside any one case, so it is the lab that failed
            raise HostError(f"The lab does not work here: {error}. See `weaklink doctor`.") from None


def close_samplers(samplers: Iterable[Sampler]) -> None:
    with ThreadPoolExecutor() as pool:  # every lab is closed, even if one fails
        closings = [pool.submit(lab.close) for sampler in samplers for lab in sampler.running_labs]
    for closing in closings:
        closing.result()
