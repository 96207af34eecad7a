"""The queues that TCP fills when it is left alone, and how long that takes."""

import math
from collections.abc import Callable

from weaklink.emulation import tcp
from weaklink.emulation.plan import Plan
from weaklink.scenario import framing
from weaklink.scenario.case import Case, other, sender

DEFAULT_TUN_PACKETS = 500  # Linux's
_LINE_SECONDS = 0.05  # about what a home line buffers
_SMALLEST_LINE_BYTES = 2**17
_PACKET_BYTES = 1500
_FEWEST_PACKETS = 2
_WITH_HEADERS = 1.15  # times a packet, at most, once it is in fragments
# As OpenVPN asks for them; the kernel doubles both.
_DEFAULT_BUFFER_BYTES = 106_496
_BUFFER_BYTES_PER_PACKET = 1152
_SOCKET_WINDOWS = 2  # what Linux grows a send buffer to
_CODEL_SECONDS = 0.005  # its target
_CODEL_PACKETS = 1.5  # on a slow link, its target is the time that so many take
_CUBIC_GROWTH = 0.4  # RFC 9438's C
_CUBIC_CUT = 0.3  # its 1 - beta
_RENO_GROWTH = 0.53  # packets in each round trip, which CUBIC never falls below
_AMPLE_QUEUE = 0.5  # of a round trip; it outlasts cubic's cut
_MENDING_ROUND_TRIPS = 5  # for what a slow start lost
_ROUND_TRIPS_TO_FILL = 4  # at the least, of the full queue's
_UDP_SURPLUS = 0.1  # half of what is usually offered beyond the rate
_LEAST_SECONDS = 1
_LONGEST_FILLING_SECONDS = 25
_MARGIN = 1.1  # over theory's time


def given_packets(case: Case) -> dict[str, float]:
    """Returns what the queues in front of OpenVPN hold, of those that the case sets. A TCP socket drops nothing."""
    given: dict[str, float] = {"txqueuelen": case.txqueuelen} if case.txqueuelen else {}
    if case.rcvbuf and case.proto == "udp":
        given["rcvbuf"] = case.rcvbuf / _BUFFER_BYTES_PER_PACKET
    return given


def _packets_before_cpu(plan: Plan, node: str) -> float:
    """Returns what waits of all that this node sends, in front of the slower OpenVPN."""
    given = given_packets(plan.case)
    if plan.capacity.node == node if plan.capacity else plan.nodes[node].quota:
        return given.get("txqueuelen", DEFAULT_TUN_PACKETS)
    if plan.case.proto == "tcp":
        return DEFAULT_TUN_PACKETS
    return given.get("rcvbuf", _DEFAULT_BUFFER_BYTES / _BUFFER_BYTES_PER_PACKET)


def bytes_before_cpu(plan: Plan, node: str) -> float:
    """For each process."""
    return _packets_before_cpu(plan, node) * _PACKET_BYTES


def line_bytes(plan: Plan, node: str) -> float:
    """What the shaper buffers of all that a node sends."""
    case, real_bytes_s = plan.case, plan.link_bits_s[node] * plan.time_scale / 8
    fewest = _FEWEST_PACKETS * (case.path_mtu + _PACKET_BYTES / 10)
    if plan.capacity and plan.is_shaped_as_cpu(node):
        return max(bytes_before_cpu(plan, node) * case.processes(plan.capacity.node), fewest)
    if case.link_queue:
        return max(real_bytes_s * case.link_queue.seconds, fewest)
    return max(real_bytes_s * _LINE_SECONDS, _SMALLEST_LINE_BYTES)


def line_holds_no_whole_packet(case: Case) -> bool:
    """Whether the fragments of one full packet, which come all at once, overflow the line's queue."""
    if not (case.link_queue and case.link_rate) or case.traffic == "ping" or case.proto == "tcp":
        return False
    mbit_s = min(case.link_rate.up if way == "send" else case.link_rate.down for way in case.directions)
    held = max(mbit_s * 1e6 / 8 * case.link_queue.seconds, _FEWEST_PACKETS * case.path_mtu)
    return held < _WITH_HEADERS * framing.full_packet_bytes(case)


def chances_to_be_dropped(plan: Plan) -> int:
    """Of a datagram, at a full shaper. That drops single fragments, and the rest then cross the link for nothing."""
    case = plan.case
    is_shaped = any(math.isfinite(plan.link_bits_s[sender(way)]) for way in case.directions)
    if plan.limited or case.has_tcp or not (case.datagram_bytes and is_shaped):
        return 1
    return framing.packets_per_datagram(case, plan.packed_share)


def queueing(plan: Plan, node: str) -> str:
    """No shaper on the link manages a queue in front of a CPU."""
    return "fifo" if plan.is_shaped_as_cpu(node) else plan.case.queueing


def codel_target_seconds(plan: Plan, node: str) -> float:
    return max(_CODEL_SECONDS * plan.time_scale, _CODEL_PACKETS * 8 * plan.case.path_mtu / plan.link_bits_s[node])


def held_seconds(plan: Plan, direction: str) -> float:
    """About the longest that a packet waits, before the link or before the slower OpenVPN."""
    node, bits_s = sender(direction), plan.bits_s(direction)
    if math.isinf(bits_s):
        return 0
    if plan.limited:
        processes = plan.case.processes(node if plan.nodes[node].quota else other(node))
        return 8 * bytes_before_cpu(plan, node) * max(1, processes) / bits_s
    is_managed = queueing(plan, node) != "fifo"
    held = 2 * codel_target_seconds(plan, node) if is_managed else 8 * line_bytes(plan, node) / plan.link_bits_s[node]
    if plan.case.proto != "tcp":
        return held
    # A tunnel over TCP loses nothing on the line, so its socket fills, and then the queue before its OpenVPN.
    in_the_socket = _SOCKET_WINDOWS * (held + plan.round_trip_seconds)
    return held + in_the_socket + 8 * _PACKET_BYTES * (plan.case.txqueuelen or DEFAULT_TUN_PACKETS) / bits_s


def fills_in_time(plan: Plan) -> bool:
    """Whether TCP reaches a call's whole delay while the lab waits. Over TCP, each tunnel has queues of its own."""
    case = plan.case
    count = max(1, case.tunnels) if case.proto == "tcp" and not plan.limited else 1
    held = count * sum(held_seconds(plan, way) for way in case.directions)
    return not case.has_tcp or _ROUND_TRIPS_TO_FILL * held <= _LONGEST_FILLING_SECONDS


def _full_round_trip_seconds(plan: Plan) -> float:
    """Both ways, each direction's acknowledgements also wait in the other's queue."""
    return plan.round_trip_seconds + sum(held_seconds(plan, way) for way in plan.case.directions)


def _packets_per_second(plan: Plan, way: str) -> float:
    """Of TCP, whose window grows by packets, however small the MTU or compression makes them."""
    inner = framing.tcp_packet_bytes(plan.case)
    outer = framing.outer_bytes(plan.case, round(inner * plan.packed_share))
    if plan.limited:
        return plan.bits_s(way) / 8 / inner
    return min(plan.expected_bits_s / inner, plan.link_bits_s[sender(way)] / outer) / 8


def _growing_seconds(plan: Plan, way: str, round_trip: float, share: float = 1) -> float:
    """For each flow's window to grow by this share of its part of what such a round trip holds."""
    packets = share * _packets_per_second(plan, way) * round_trip / (plan.case.paths * plan.case.streams)
    cubic, reno = (packets / _CUBIC_GROWTH) ** (1 / 3), packets / _RENO_GROWTH * round_trip * (1 - share / 2)
    return _MARGIN * min(cubic, reno)


def _length_shows(plan: Plan, way: str) -> bool:
    """Whether a figure follows how full this queue is. A lone rate does not, unless a loss can empty the queue."""
    can_run_empty = held_seconds(plan, way) < _AMPLE_QUEUE * plan.round_trip_seconds
    return plan.case.call or plan.case.direction == "both" or can_run_empty


def _filling_seconds(plan: Plan, way: str) -> float:
    held, round_trip = held_seconds(plan, way), plan.round_trip_seconds
    until_full = _growing_seconds(plan, way, _full_round_trip_seconds(plan)) if plan.case.has_tcp else 0
    if plan.case.traffic == "udp":
        return max(until_full, held / _UDP_SURPLUS * chances_to_be_dropped(plan))
    if _length_shows(plan, way):
        return until_full
    return min(until_full, max(_growing_seconds(plan, way, round_trip), _MENDING_ROUND_TRIPS * (round_trip + held)))


def _longest(plan: Plan, seconds: Callable[[str], float]) -> float:
    """Returns that of the slowest direction, within bounds."""
    under_loss = tcp.loss_ceiling_bits_s(plan.case) / plan.time_scale
    is_kept_empty = plan.case.proto == "udp" and under_loss < plan.slowest_bits_s
    ways = [way for way in plan.case.directions if math.isfinite(plan.bits_s(way)) and not is_kept_empty]
    return min(max([_LEAST_SECONDS, *map(seconds, ways)]), _LONGEST_FILLING_SECONDS)


def filling_seconds(plan: Plan) -> float:
    return _longest(plan, lambda way: _filling_seconds(plan, way))


def cycle_seconds(plan: Plan) -> float:
    """From one loss to the next, where that shows in a figure."""

    def of(way: str) -> float:
        if not (plan.case.has_tcp and _length_shows(plan, way)):
            return 0
        return _growing_seconds(plan, way, _full_round_trip_seconds(plan), _CUBIC_CUT)

    return _longest(plan, of)
