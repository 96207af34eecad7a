"""One sample of a case. Quotas find what emulated CPUs carry; where that is not all, it then runs on its link."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from weaklink.cpu.predict import Prediction
from weaklink.emulation import allowances, line, planning, tcp
from weaklink.emulation.plan import Capacity, Plan
from weaklink.emulation.quota import ROOM
from weaklink.errors import Unsupported
from weaklink.measure import limits
from weaklink.measure.attempts import Discard, take_reading
from weaklink.measure.calibration import Calibration
from weaklink.measure.correction import capacity_of, wire_ratios
from weaklink.measure.doubts import unstretched_waits_show
from weaklink.measure.labs import Observer
from weaklink.measure.latency import NO_CPU_QUEUE_NOTE
from weaklink.measure.reading import Reading
from weaklink.scenario.case import NODES, Case, sender

_LARGEST_STEP = 4.0  # a pause of the host is charged to whatever ran, so one reading moves the quotas only so far
_FULL_HOST_CORE = 0.9  # then the lab starved itself, and no neighbour did
_LEAST_OF_CAPACITY = 0.85  # below it, the pauses have emptied the queue that a call should meet
_MOST_OF_CAPACITY = 1.35  # above it, the two readings are too unlike for one to correct the other
_LIKE_PACKING = 0.02  # a smaller difference is not worth another reading
_CPU_TO_SPARE = 0.75  # of the capacity; below that, the capacity's own noise cannot move the figure


@dataclass
class Learnt:
    """What a case's earlier samples found out."""

    spare_capacity: Capacity | None = None  # so far above its rate that it need not be measured again
    line_slow_motion: int | None = None  # where the first choice did not do
    wire_ratio: dict[str, float] | None = None  # on its link, where that is not as under quotas
    host_is_the_limit: bool = False  # of a case on `host`


@dataclass
class Stages:
    lab: Observer
    calibration: Calibration
    prediction: Prediction
    seconds: float | None
    least_slow_motion: int
    discard: Discard  # takes each reading but the last
    learnt: Learnt = field(default_factory=Learnt)

    def read(self) -> Reading:
        case, capacity = self.prediction.case, self.learnt.spare_capacity
        if not capacity:
            # The length that was asked for is meant for the reading that gives the figure.
            may_be_last = not (case.call or case.impaired) and self.prediction.bits_s < sum(
                self.prediction.link_bits_s[sender(way)] for way in case.directions
            )
            reading = self.under_quotas(planning.on_an_open_link(case), self.seconds if may_be_last else None)
            self._verify_emulable(capacity_of(reading))
            if self.is_enough(reading, self.prediction) and not case.call:
                return reading
            if case.call:
                return self._with_its_call(reading)
            self.discard(reading)
            capacity = capacity_of(reading)
        return self._on_its_link(capacity)

    def _verify_emulable(self, capacity: Capacity) -> None:
        plan = line.line_plan(self.prediction, self.lab.host, capacity, 1)
        if tcp.is_held_by_its_own_round_trip(plan):
            raise Unsupported(
                "with no delay, this loss or buffer leaves the rate to the box's own time for a packet, which cannot "
                "be emulated. Give your line's link_delay"
            )
        buffers = [name for name in ("rcvbuf", "sndbuf") if getattr(plan.case, name)]
        small = buffers or allowances.short_queues(plan.case)
        if tcp.blocks_reads(plan) and small:
            raise Unsupported(
                f"over TCP with this {small[0]}, one direction of a full link can starve the other, and the box's own "
                f"timing decides how far. Measure one direction at a time, or leave {small[0]} out"
            )

    def _with_its_call(self, on_an_open_link: Reading) -> Reading:
        """Where the call cannot have figures, it is left out: TCP left free would only underfill a CPU's shapers."""
        behind_its_cpu = self._call_behind_a_full_cpu(on_an_open_link)
        if not behind_its_cpu and self.is_enough(on_an_open_link, self.prediction):
            return _without_call_figures(on_an_open_link)
        self.discard(on_an_open_link)
        if behind_its_cpu:
            return behind_its_cpu
        capacity, no_call = capacity_of(on_an_open_link), self.prediction.case.but(call=False)
        reading = self._on_its_link(capacity)
        if limits.bottleneck(reading) != capacity.node or allowances.fills_queues(replace(reading.plan, case=no_call)):
            return reading
        self.discard(reading)
        without_it = replace(self, prediction=replace(self.prediction, case=no_call), learnt=Learnt())
        return _without_call_figures(without_it._on_its_link(capacity))

    def _call_behind_a_full_cpu(self, on_an_open_link: Reading) -> Reading | None:
        """Only a quota fills OpenVPN's own queue. That moves what a packet costs, so the rate stays the capacity."""
        case, capacity = self.prediction.case, capacity_of(on_an_open_link)
        can_run_dry = case.link_loss.percent or (case.link_delay.seconds and allowances.short_queues(case))
        # Over TCP, the delay of flows that share a core is still growing after half a minute.
        grows_on = case.proto == "tcp" and case.tunnels * case.streams > self.prediction.nodes[capacity.node].cores
        drops_bursts = allowances.overflows_its_socket(case)
        if can_run_dry or grows_on or drops_bursts or not line.link_has_room(self.prediction, capacity):
            return None
        reading = self.under_quotas(case.but(link_queue=None, queueing="fifo"), self.seconds)
        share = capacity_of(reading).bits_s / capacity.bits_s
        if limits.bottleneck(reading) in NODES and _LEAST_OF_CAPACITY < share < _MOST_OF_CAPACITY:
            for_each_bit = capacity.bits_s / on_an_open_link.received_bits_s()
            known = {way: for_each_bit * on_an_open_link.received_bits_s(way) for way in case.directions}
            return replace(reading, known_bits_s=known)
        self.discard(reading)
        return None

    def on_the_host(self) -> Reading:
        """With nothing emulated. Behind a full link, the lab's own pauses must not overflow OpenVPN's socket."""
        plan, case = planning.host_plan(self.prediction), self.prediction.case
        if case.link_rate or case.impaired or case.sndbuf:
            _verify_steady_on_its_link(case)
        if plan.expects_full_link and not self.learnt.host_is_the_limit:
            reading = take_reading(self.lab, plan, self.seconds, discard=self.discard)
            if limits.bottleneck(reading) not in (*NODES, "host"):
                return reading
            self.discard(reading)
            self.learnt.host_is_the_limit = True
        return take_reading(self.lab, planning.unlimited_plan(self.prediction), self.seconds, discard=self.discard)

    @staticmethod
    def is_enough(reading: Reading, prediction: Prediction) -> bool:
        """Whether a reading on an open link is the case's figure too."""
        case = prediction.case
        if case.impaired or allowances.too_small_for_bursts(case) or limits.bottleneck(reading) not in NODES:
            return False
        return line.link_has_room(prediction, capacity_of(reading))

    def under_quotas(
        self, case: Case, seconds: float | None, amend: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Reading:
        lab, calibration, prediction = self.lab, self.calibration, replace(self.prediction, case=case)
        for stock in calibration.missing(prediction):
            calibration.measure(lab, stock)
        drift = dict.fromkeys(prediction.nodes, calibration.drift(prediction))

        def plan_for(least_slow_motion: int) -> Plan:
            return amend(planning.emulation_plan(prediction, lab.host, calibration.costs, drift, least_slow_motion))

        def learn(reading: Reading) -> None:
            for node, step in reading.drift.items():
                drift[node] *= min(max(step, 1 / _LARGEST_STEP), _LARGEST_STEP)

        def replan(reading: Reading) -> Plan:
            learn(reading)
            is_overbooked = reading.starved and reading.host_use > _FULL_HOST_CORE
            return plan_for(_slower_than(reading) if is_overbooked else asked)

        asked = self._asked_slow_motion(plan_for(1))
        learn(kept := take_reading(lab, plan_for(asked), seconds, replan, self.discard))
        calibration.learn(lab, prediction, statistics.mean(drift.values()))
        return kept

    def _on_its_link(self, capacity: Capacity) -> Reading:
        """A tunnel over TCP packs datagrams tighter behind a shaper than under quotas, so this may take two tries."""
        if not self.learnt.wire_ratio:
            reading = self._behind_shapers(capacity)
            if not (self.prediction.case.is_udp_over_tcp and _has_misjudged_its_packing(reading, capacity)):
                return reading
            self.discard(reading)
            self.learnt.wire_ratio = wire_ratios(reading)
        return self._behind_shapers(replace(capacity, wire_ratio=self.learnt.wire_ratio))

    def _behind_shapers(self, capacity: Capacity) -> Reading:
        prediction, host, learnt = self.prediction, self.lab.host, self.learnt

        def replan(reading: Reading) -> Plan:
            if unstretched_waits_show(reading):
                learnt.line_slow_motion = 1
            else:
                learnt.line_slow_motion = max(_slower_than(reading), line.least_slow_motion(prediction, host, capacity))
            return line.line_plan(prediction, host, capacity, learnt.line_slow_motion)

        _verify_steady_on_its_link(prediction.case)
        asked = self._asked_slow_motion(line.line_plan(prediction, host, capacity, 1))
        k = learnt.line_slow_motion or line.first_slow_motion(prediction, host, capacity, asked)
        kept = take_reading(self.lab, line.line_plan(prediction, host, capacity, k), self.seconds, replan, self.discard)
        has_spare = kept.received_bits_s() < _CPU_TO_SPARE * kept.plan.expected_bits_s
        learnt.spare_capacity = capacity if has_spare and limits.bottleneck(kept) not in NODES else None
        return kept

    def _asked_slow_motion(self, plan: Plan) -> int:
        """Returns the user's, as far as it leaves the figures alone."""
        return max(1, math.floor(min(self.least_slow_motion, allowances.most_slow_motion(plan))))


def _verify_steady_on_its_link(case: Case) -> None:
    if tcp.starves_behind_a_shaper(case):
        raise Unsupported(
            "with this link or buffer, UDP both ways through a tunnel over TCP has no steady rate: one direction comes "
            "to starve the other. Measure one direction at a time"
        )


def _has_misjudged_its_packing(reading: Reading, capacity: Capacity) -> bool:
    """A shaper counts bytes on the link. It lets the CPUs' payload through only if it is told their true ratio."""
    is_the_cpus = limits.bottleneck(reading) in NODES or reading.received_bits_s() > reading.plan.expected_bits_s
    return is_the_cpus and any(
        not math.isclose(ratio, capacity.wire_ratio[node], rel_tol=_LIKE_PACKING)
        for node, ratio in wire_ratios(reading).items()
    )


def _without_call_figures(reading: Reading) -> Reading:
    return replace(reading, pings=[], remarks=[*reading.remarks, NO_CPU_QUEUE_NOTE])


def _slower_than(reading: Reading) -> int:
    """Returns the slow motion that leaves room on a host core which this reading filled."""
    return max(reading.plan.slow_motion + 1, math.ceil(reading.plan.slow_motion * reading.host_use / ROOM))
