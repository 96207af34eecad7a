"""Stands in for the labs, behind their one door. Its readings are made up, or played from a stored run.

It is a host on which a byte costs a known CPU time, so a lane carries what its quota and its link allow.
tests/live/test_stand_in.py holds it to the real thing.
"""

import itertools
import math
import random
import signal
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from weaklink import interruption
from weaklink.emulation import allowances, queues
from weaklink.emulation.layout import CASE_LANE, TWIN_LANE
from weaklink.emulation.plan import SecondLane
from weaklink.emulation.planning import Host
from weaklink.measure.labs import Reservation
from weaklink.measure.reading import Reading
from weaklink.results.store import read_records
from weaklink.scenario.case import NODES, other, sender
from weaklink.tools.clock import Instant
from weaklink.tools.counters import Snapshot, Span
from weaklink.tools.host_facts import Build, HostFacts, Tools
from weaklink.tools.iperf3 import FlowResult, Window
from weaklink.tools.kernel import CpuCounters, Volume

COST = 10e-9  # CPU seconds a byte, at each end of a stock tunnel
_TRAFFIC_COST = 1e-9
_TCP_PAYLOAD_BYTES, _TCP_HEADER, _UDP_HEADER, _TUNNEL_HEADER, _WIRE_HEADER = 1388, 52, 28, 66, 24
_SHARED_HEADER = 20  # that each datagram saves where a shaper lets a tunnel over TCP fill its segments
_OVERHEAD_SECONDS = 0.25  # for each attempt


@dataclass(frozen=True)
class Attempt:
    """What befalls one attempt at a sample. By default, nothing."""

    error: Exception | None = None
    frozen: tuple[str, ...] = ()  # the lanes whose traffic pauses
    granted: float = 1  # of each quota, by a busy host
    speed: float = 1  # of the case's lane, against what it should be
    host_speed: float = 1  # of both lanes, against the calibration
    answered: float = 1  # the share of the sample for which pings get answers
    interrupt: bool = False


STEADY = Attempt()
STALLED = Attempt(frozen=(CASE_LANE,))
HOST_PAUSED = Attempt(frozen=(CASE_LANE, TWIN_LANE))
BUSY = Attempt(granted=0.5)
INTERRUPTED = Attempt(interrupt=True)


def failing(error):
    return Attempt(error=error)


def in_turn(*attempts):
    """Plays these, and is steady after them."""
    script = itertools.chain(attempts, itertools.repeat(STEADY))
    return lambda _plan, _build: next(script)


def noisy(spread, seed=0):
    chance = random.Random(seed)
    return lambda _plan, _build: Attempt(speed=math.exp(chance.gauss(0, spread)))


def replaying(run):
    """Plays each case's stored samples in their order."""
    speeds = {
        record.case: iter([sample.mbit_s / sample.profile_mbit_s for sample in record.samples])
        for record in read_records(run)
    }
    return lambda plan, _build: Attempt(speed=next(speeds[plan.case]))


@dataclass
class StandIn:
    play: object = field(default_factory=in_turn)  # (plan, build) → Attempt; calibration is always steady
    cost: object = lambda _case, _build: 1  # against the stock case's
    host_speed: float = 1
    cores: int = 1
    taken_cores: int = 0  # by other runs
    backend: str = "netns"
    openvpn: str = "2.6.14"
    fingerprint: str = ""  # by default, it follows the build's name and the version
    cpu: str = "A test"
    host_facts: HostFacts | None = None  # by default, they follow that
    unmasked_builds: tuple = ()  # which ignore a mask
    builds_without_offload: tuple = ()
    seconds: float = 0  # its clock
    plans: list = field(default_factory=list)  # of every attempt but calibration's
    calibrated: int = 0
    started: list = field(default_factory=list)
    _chance: random.Random = field(default_factory=lambda: random.Random(0))

    def build(self, name):
        return Build(name, self.fingerprint or f"{name}-{self.openvpn}", self.backend)

    def stock_tools(self):
        return Tools(self.openvpn, "OpenSSL 3.0.19", "3.12", weaklink="0.1.0")

    def core_count(self):
        return self.cores

    @contextmanager
    def reserved(self, fewest, most):
        assert fewest <= self.cores - self.taken_cores, "it would wait for ever"
        yield Reservation("test", range(min(most, self.cores - self.taken_cores)))
        assert not any(lab.is_open for lab in self.started), "a lab was left running"

    def start(self, spec):
        self.started.append(lab := _Lab(self, spec))
        return lab

    def now(self):
        return self.seconds

    def shuffled(self, items):
        return self._chance.sample(items, len(items))


class _Lab:
    host = Host("x86_64")

    def __init__(self, labs, spec):
        self._labs, self.spec, self.is_open = labs, spec, True
        facts = labs.host_facts or HostFacts("x86_64", "6.1", labs.cpu, "v2", backend=labs.backend, cores=labs.cores)
        self.host_facts = replace(facts, cores_used=spec.host_cores)

    def tools(self, build):
        stock = replace(self._labs.stock_tools(), has_offload=build not in self._labs.builds_without_offload)
        return replace(stock, crypto_library="mbed TLS 3.6.2") if build in self._labs.unmasked_builds else stock

    def mask_effect(self, build):
        return 1 if build in self._labs.unmasked_builds else 5

    def is_whole(self):
        return True

    def close(self):
        self.is_open = False

    def observe(self, plan, seconds):
        labs, is_calibration = self._labs, plan.lane == TWIN_LANE
        attempt = STEADY if is_calibration else labs.play(plan, self.spec.build)
        labs.calibrated += is_calibration
        labs.plans += [] if is_calibration else [plan]
        side_by_side = len({lab.spec.host_cores[0] for lab in labs.started if lab.is_open})
        labs.seconds += (seconds + allowances.warm_up_seconds(plan) + _OVERHEAD_SECONDS) / side_by_side
        if attempt.interrupt:
            signal.getsignal(signal.SIGINT)()
        interruption.check()
        if attempt.error:
            raise attempt.error
        lanes = [_Lane(lane, self._cost(lane, attempt), attempt, seconds) for lane in plan.lanes]
        span = Span(*(_snapshot(lanes, at) for at in (0, seconds)))
        own, *twins = (lane.reading(span) for lane in lanes)
        return replace(own, twin=twins[0] if twins else None)

    def _cost(self, lane, attempt):
        usual = COST / self._labs.host_speed / attempt.host_speed
        if lane.lane == CASE_LANE:
            return usual * self._labs.cost(lane.case, self.spec.build) / attempt.speed
        if lane.second_lane is SecondLane.TWIN:
            return usual
        return usual * self._labs.cost(lane.case, self.spec.base_build)


class _Lane:
    def __init__(self, plan, cost, attempt, seconds):
        self.plan, self._cost, self._attempt, self._seconds = plan, cost, attempt, seconds
        case = plan.case
        self._payload = case.datagram_bytes or _TCP_PAYLOAD_BYTES
        self._inner = self._payload + (_UDP_HEADER if case.datagram_bytes else _TCP_HEADER) + 14 * (case.dev == "tap")
        self._outer = self._inner * (plan.payload.ratio if case.compresses else 1) + _TUNNEL_HEADER
        self._outer -= _SHARED_HEADER * (case.is_udp_over_tcp and not plan.limited)
        cpus = min(sum(map(self._granted, self._busy_slots(node))) for node in NODES) / cost / len(case.directions)
        ways = case.directions if case.traffic != "ping" else ()
        self._line = {
            way: plan.link_bits_s[sender(way)] / 8 * self._payload / (self._outer + _WIRE_HEADER) for way in ways
        }
        self._bytes_s = {way: min(cpus, self._line[way], plan.offered_bits_s.get(way, math.inf) / 8) for way in ways}

    def _busy_slots(self, node):
        return self.plan.core_slots(node)[: max(1, self.plan.case.processes(node))]

    def _granted(self, slot):
        return self._attempt.granted * (self.plan.quotas[slot].share if slot in self.plan.quotas else 1)

    def cpu(self, at):
        total, counters = sum(self._bytes_s.values()) * at, {}
        for node in NODES:
            counters[f"{self.plan.lane}{node}-lan"] = CpuCounters(total * _TRAFFIC_COST, 0, 0, None)
            for slot in self.plan.core_slots(node):
                used = total * self._cost / len(self._busy_slots(node)) if slot in self._busy_slots(node) else 0
                quota, periods = self.plan.quotas.get(slot), math.ceil(at / self.plan.period_seconds)
                is_throttled = quota and used >= 0.999 * quota.share * at
                counters[slot] = CpuCounters(used, periods, periods if is_throttled else 0, quota)
        return counters

    def interfaces(self, at):
        packets = dict.fromkeys(NODES, 0) | {
            sender(way): rate * at / self._payload for way, rate in self._bytes_s.items()
        }
        return {
            self.plan.lane + node: {
                name: tuple(Volume(size * packets[each], packets[each]) for each in (other(node), node))
                for name, size in (("vpn0", self._inner), ("wan", self._outer))
            }
            for node in NODES
        }

    def reading(self, span):
        plan, seconds, paths = self.plan, self._seconds, range(self.plan.case.paths)
        silence = 0.9 * seconds if plan.lane in self._attempt.frozen else 0

        def window(bytes_s):
            return Window(round(bytes_s * seconds / len(paths)), seconds, 0, silence, 0)

        flows = [
            FlowResult(way, path, window(rate), window(plan.offered_bits_s.get(way, 8 * rate) / 8), {})
            for way, rate in self._bytes_s.items()
            for path in paths
        ]
        count = max(2, round(seconds / allowances.ping_interval_seconds(plan)))
        answered = range(1, round(count * self._attempt.answered) + 1)
        pings = [[(number, self._round_trip_ms()) for number in answered] for _ in paths]
        compressed = dict.fromkeys(self._bytes_s, 1 if plan.case.compresses else None)
        return Reading(plan, span, flows, pings, compressed, pings_sent=[count] * len(paths))

    def _round_trip_ms(self):
        """A full line adds its queue, unless that is managed. So does a full CPU."""
        plan = self.plan
        if plan.limited and (plan.case.call or plan.case.traffic == "udp"):
            return 1 + 1000 * (plan.round_trip_seconds + sum(queues.held_seconds(plan, way) for way in self._bytes_s))
        full = [way for way, rate in self._bytes_s.items() if rate >= self._line[way] and plan.case.queueing == "fifo"]
        queued = sum(8 * queues.line_bytes(plan, sender(way)) / plan.link_bits_s[sender(way)] for way in full)
        return 1 + 1000 * (plan.round_trip_seconds + queued)


def _snapshot(lanes, at):
    cpu = {slot: counters for lane in lanes for slot, counters in lane.cpu(at).items()}
    interfaces = {slot: volumes for lane in lanes for slot, volumes in lane.interfaces(at).items()}
    return Snapshot(Instant(at, at), 0, cpu, interfaces, {slot: {} for slot in (*cpu, *interfaces)})
