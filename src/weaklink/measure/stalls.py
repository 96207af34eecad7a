"""Tells a frozen program from TCP that waits out a time-out: only a tunnel that runs answers pings meanwhile."""

import itertools
import math
from collections.abc import Collection, Iterable

from weaklink.emulation import allowances, queues
from weaklink.emulation.plan import Plan
from weaklink.errors import BrokenPath, RetryableError
from weaklink.measure import limits
from weaklink.measure.reading import Reading
from weaklink.scenario.case import NODES, Case
from weaklink.tools.iperf3 import UDP_BURST, FlowResult

# A silence is suspect once it outlasts all of these.
_SHORTEST_SECONDS = 0.19  # two of iperf3's intervals
_SHARE_OF_SAMPLE = 0.15
_SURE_SECONDS = 0.55  # the most that that share counts for
_PERIODS = 7  # of a quota
_ROUND_TRIPS = 4
_TURNS = 4  # of all other flows
_PROCESS_TURNS = 2
_UNLIMITED_BITS_S = 1e8  # taken where neither a profile nor a link gives a rate
_BEYOND_CHANCE = 1e-6


class Stall(RetryableError):
    """Traffic paused in these lanes. If it did in all of several, the host is the cause."""

    def __init__(self, message: str, lanes: Collection[str], reading: Reading | None = None) -> None:
        super().__init__(message)
        self.lanes, self.reading = lanes, reading


def verify_steady(reading: Reading) -> None:
    if not all(flow.received.bytes for flow in reading.flows) and _is_running(reading):
        _verify_path(reading.plan.case)
    if stalled := {lane.plan.lane: silence for lane in reading.lanes if (silence := _longest_stall(lane))}:
        raise Stall(f"traffic stalled for {max(stalled.values()):.1f} s; OpenVPN or iperf3 hung", stalled, reading)
    if reading.flows and not all(lane.received_bits_s() for lane in reading.lanes):
        raise RetryableError("iperf3 received nothing; the link may lose too much for this traffic")


def _verify_path(case: Case) -> None:
    """Raises if its own settings explain why a flow carried nothing."""
    if case.fragments == "dropped":
        cure = "a lower mssfix" if case.traffic == "tcp" else "`fragment`, or smaller datagrams"
        raise BrokenPath(
            f"pings pass, but full packets outgrow path_mtu {case.path_mtu} and their fragments are lost, "
            f"so sessions stall. It needs {cure}"
        )
    if queues.line_holds_no_whole_packet(case):
        cure = "a lower mssfix" if case.traffic == "tcp" else "smaller datagrams"
        raise BrokenPath(
            f"pings pass, but link_queue {case.link_queue} cannot hold all the fragments of one full packet, "
            f"so sessions stall. It needs {cure}"
        )


def _is_running(reading: Reading) -> bool:
    """Fragments can fill a queue, and so keep every ping waiting. Then they are the sign of life."""
    plan = reading.plan
    hosts = [host for node in NODES for host in (plan.lane + node, plan.traffic_slot(node))]
    makes_fragments = any(reading.span.count(host, "Ip:FragCreates") for host in hosts)
    return bool(reading.round_trips_ms or (makes_fragments and any(map(reading.wire_bytes, NODES))))


def _longest_stall(reading: Reading) -> float:
    case, stalled = reading.plan.case, [flow for flow in reading.flows if _has_stalled(reading, flow)]
    if case.traffic == "udp":
        # An overloaded OpenVPN reads its socket first, so what it receives can shut out what it sends.
        alive = {flow.path for flow in reading.flows if not _has_stalled(reading, flow)}
        stalled = [flow for flow in stalled if flow.path not in alive]
        # Steady flows fall into step at a full queue, and one can shut another out for long.
        if alive and not reading.plan.limited and limits.full_shapers(reading):
            return 0
    return max((flow.received.longest_silence for flow in stalled), default=0)


def _has_stalled(reading: Reading, flow: FlowResult) -> bool:
    plan, silence = reading.plan, flow.received.longest_silence
    if silence <= (limit := _longest_usual_silence(reading, flow.direction)):
        return False
    if not (plan.case.link_loss.percent or flow.sent.retransmits):
        return True
    if plan.case.proto == "tcp":  # the pings wait out its time-outs too, and each is twice as long as the last
        limit += (allowances.time_out_seconds(plan) + plan.round_trip_seconds) * (2 ** _losses_in_a_row(plan) - 1)
    return silence > limit and _longest_wait_for_ping(reading, flow.path) > limit


def _longest_usual_silence(reading: Reading, direction: str) -> float:
    plan = reading.plan
    turn_bytes = allowances.block_bytes(plan, direction) * (UDP_BURST if plan.case.traffic == "udp" else 1)
    if plan.flow_count > 1:
        turn_bytes = max(turn_bytes, allowances.window_bytes(plan)) * plan.flow_count
    return max(
        _SHORTEST_SECONDS,
        min(_SURE_SECONDS, _SHARE_OF_SAMPLE * reading.span.seconds),
        _PERIODS * plan.period_seconds,
        _PROCESS_TURNS * allowances.process_turn_seconds(plan),
        _ROUND_TRIPS * allowances.loaded_round_trip_seconds(plan),
        _TURNS * 8 * turn_bytes / min(plan.bits_s(direction), _UNLIMITED_BITS_S),
    )


def _losses_in_a_row(plan: Plan) -> int:
    """The most round trips that the link's loss can be expected to fail, one after another."""
    failing = 1 - (1 - plan.case.link_loss.percent / 100) ** 2
    return math.ceil(math.log(_BEYOND_CHANCE, failing)) if failing else 1


def _longest_wait_for_ping(reading: Reading, path: int) -> float:
    """Beyond what lost ones explain. A freeze makes answers late all at once, or stops them; a queue fills by steps."""
    interval, answers = allowances.ping_interval_seconds(reading.plan), sorted(reading.pings[path])
    round_trips = [time / 1000 for _, time in answers] or [0]
    sent = [0, *((number - 1) * interval for number, _ in answers), reading.span.seconds - round_trips[-1]]
    unanswered = _largest_rise(sorted(sent)) - interval * _losses_in_a_row(reading.plan)
    return max(_largest_rise([min(round_trips), *round_trips]), unanswered)


def _largest_rise(values: Iterable[float]) -> float:
    return max(later - earlier for earlier, later in itertools.pairwise(values))
