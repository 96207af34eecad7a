"""A quota pauses a process instead of slowing it. These windows, queues and waits keep TCP from minding that."""

import math
from dataclasses import dataclass

from weaklink.emulation import queues, tcp
from weaklink.emulation.plan import Plan
from weaklink.scenario.case import NODES, Case, other, sender
from weaklink.scenario.framing import DEFAULT_TUN_MTU, inner_bytes_per_byte, packets_per_datagram, tcp_packet_bytes
from weaklink.tools.iperf3 import UDP_BURST

# Fits a default UDP socket buffer, so that TCP fills the tunnel without losses that a stall would cause.
UNSCALED_WINDOW = 65535
_MOST_FULL_WINDOWS = 8  # more flows than this through one process get smaller windows, or they would queue for seconds
_MOST_BONDED_WINDOWS = 4  # any more, and reordering passes tcp_reordering
_SMALLEST_WINDOW = 8192
_LARGEST_WINDOW_SCALE = 13
_FEWEST_SEGMENTS = 4  # in a window; with fewer, TCP waits for delayed acknowledgements
_LONGEST_WINDOW_SECONDS = 0.25  # a slow link would queue full windows for so long that TCP timed out
_HEADROOM = 1.5  # over what is in flight, in windows and in the link's queue
_EVEN_WITHIN = 1.1  # of one direction's rate to the other's
_SHORTEST_QUEUE_MARGIN = 1.25
_PACKETS_IN_A_QUOTA = 1000  # at most, on a fast host
_DEFAULT_BUFFER_PACKETS = 64  # what a default socket buffer surely holds
_SPARE_BUFFER_BYTES = 2**24
_FAST_ENOUGH_FOR_OVERLOAD = 2  # times the slower end's rate; such a sender never runs out of its quota
_SPARE_TUN_QUEUE = 5000  # packets; about the largest window that Linux gives TCP by itself
_RAMP_FIXED = 5  # round trips until TCP is up to speed, with a fixed window
_RAMP_FREE = 40  # and without
_RAMP_TURNS = 3
_LONGEST_STRETCHED_SECONDS = 0.5  # cubic then still takes over ten round trips from one loss to the next
_LOSSES_TO_FORGET = 4  # the window that TCP began with
_PATIENCE_SECONDS = 10
_PATIENCE_ROUND_TRIPS = 30
_PATIENCE_PERIODS = 30
_PATIENCE_WITH_LOSS = 3  # times as long
_BURST_PERIODS = 1.2  # the shaper's bucket, under a quota
_BURST_SECONDS = 0.005  # and without
_FRAME_SLACK_BYTES = 100
_CORE_HEADROOM = 1.03  # so that the shaper on the link is still the full one, while no tunnel waits
_LEAST_TIME_OUT_SECONDS = 0.2  # Linux's
_TIME_OUT_PERIODS = 4
_LARGE_BLOCK = 32768
_SMALL_BLOCK = 2048
_SLOW_FLOW_BITS_S = 2e6
_PING_SECONDS = 0.05
_IDLE_PING_SECONDS = 0.02
_PATHS_AT_FULL_RATE = 4  # more are each pinged less often
_BEYOND_A_DELAYED_ACK_SECONDS = 0.1
_PING_BITS = 1400  # on the wire
_PINGS_SHARE = 0.01  # of the traffic, at most
CALL_SECONDS = 0.02  # between packets of G.711 in RTP
CALL_BYTES = 172
_CALLS_SHARE = 0.1  # of the traffic, at most
_LARGEST_BURST = 2**28  # within what tc takes
_LARGEST_LINK_QUEUE = 2**30  # likewise
_LONGEST_TUN_QUEUE = 32767  # packets; newer kernels refuse more


@dataclass(frozen=True)
class Shaping:
    """One direction of the link."""

    bits_s: float = math.inf
    burst_bytes: int = 0
    queue_bytes: int = 0


def short_queues(case: Case) -> list[str]:
    """Returns the settings that make a queue in front of OpenVPN too short for the lab's bursts under a quota."""
    if case.traffic == "ping" or not case.tunnels:
        return []
    needed = dict.fromkeys(("txqueuelen", "rcvbuf"), _SHORTEST_QUEUE_MARGIN * _packets_at_once(case))
    if case.datagram_bytes:  # no window holds it back, so a whole quota's work reaches the other end at once
        needed["rcvbuf"] = max(needed["rcvbuf"], _PACKETS_IN_A_QUOTA)
    else:
        needed["rcvbuf"] *= _room_in_a_socket(case)
    return [name for name, packets in queues.given_packets(case).items() if packets < needed[name]]


def too_small_for_bursts(case: Case) -> list[str]:
    """Returns the settings that cannot run under a quota. Over TCP, OpenVPN drops the UDP that overflows its socket."""
    return [*short_queues(case), *(["sndbuf"] if overflows_its_socket(case) else [])]


def overflows_its_socket(case: Case) -> bool:
    return case.is_udp_over_tcp and bool(case.sndbuf)


def _packets_at_once(case: Case) -> float:
    """Returns how many can reach one of the device's processes together: TCP's least windows, or UDP's bursts."""
    flows = case.streams * case.clients_each
    if not case.datagram_bytes:
        return min(_MOST_FULL_WINDOWS, flows) * UNSCALED_WINDOW / tcp_packet_bytes(case)
    return flows * UDP_BURST * packets_per_datagram(case)


def _room_in_a_socket(case: Case) -> int:
    """Returns what one full packet takes of a receive buffer, in ordinary ones. Each fragment counts as one."""
    return max(packets_per_datagram(case), math.ceil(tcp_packet_bytes(case) / DEFAULT_TUN_MTU))


def fills_queues(plan: Plan) -> bool:
    """Whether TCP is left to fill the line's queues, and the lab waits for that.

    Both ways on an uneven link, each direction's acknowledgements wait in the other's queue. Any window that the lab
    fixed would then decide how they share it. Any would also overflow a short queue, or scramble a bond's order.
    That holds on an even link too, once it is full: fixed windows leave one direction partly idle.
    Datagrams in fragments need it as well, since their rate falls once the queue is full.
    """
    slower, faster = sorted(plan.link_bits_s.values())
    is_both_ways = plan.case.direction == "both" and plan.case.traffic == "tcp"
    has_own_windows = plan.expects_full_link or _is_free_bond(plan)
    must_settle = is_both_ways and (has_own_windows or faster > _EVEN_WITHIN * slower or plan.fills_its_link)
    is_long_bond = _is_free_bond(plan) and plan.round_trip_seconds > 0
    meets_a_short_queue = plan.case.traffic == "tcp" and bool(short_queues(plan.case))
    wastes_fragments = queues.chances_to_be_dropped(plan) > 1
    return plan.case.call or must_settle or is_long_bond or meets_a_short_queue or wastes_fragments


def _is_free_bond(plan: Plan) -> bool:
    return plan.case.layout == "bond" and plan.case.tunnels > 1 and plan.case.traffic == "tcp" and not plan.limited


def window_bytes(plan: Plan) -> int:
    """Each TCP flow's window: near what the path needs. 0 leaves it to TCP."""
    case, round_trip = plan.case, plan.round_trip_seconds + 2 * plan.jitter_seconds
    link = min(plan.link_bits_s[sender(way)] for way in case.directions)
    bytes_s = min(plan.expected_bits_s, link / plan.packed_share) / 8
    full_windows = UNSCALED_WINDOW * min(plan.flow_count, _MOST_FULL_WINDOWS)
    is_slow_link = link / 8 * _LONGEST_WINDOW_SECONDS < full_windows
    needs_one = plan.on_one_core or is_slow_link or (round_trip and math.isfinite(bytes_s))
    # A fixed window would also hold TCP back while it mends a loss.
    loss_decides = case.link_loss.percent and (not round_trip or tcp.seconds_between_losses(plan))
    if case.traffic != "tcp" or not needs_one or fills_queues(plan) or loss_decides or _is_free_bond(plan):
        return 0
    carried = bytes_s * (_LONGEST_WINDOW_SECONDS + _HEADROOM * round_trip * len(case.directions))
    if carried < full_windows and is_slow_link:
        return max(_SMALLEST_WINDOW, _FEWEST_SEGMENTS * tcp_packet_bytes(case), round(carried / plan.flow_count))
    on_the_wire = bytes_s * (_HEADROOM * round_trip + plan.period_seconds) if round_trip else 0
    # With less, a quota's bursts empty a tunnel over TCP, which then idles until a delayed acknowledgement comes.
    in_each_process = UNSCALED_WINDOW * (2 if case.proto == "tcp" and plan.limited else 1)
    needed = (on_the_wire * len(case.directions) + in_each_process * _processes(plan)) / plan.flow_count
    if acks(plan) == "each":
        needed = min(needed, _MOST_BONDED_WINDOWS * UNSCALED_WINDOW)
    if needed < UNSCALED_WINDOW / _MOST_FULL_WINDOWS:
        return max(_SMALLEST_WINDOW, round(needed * _MOST_FULL_WINDOWS))
    return UNSCALED_WINDOW << min(_LARGEST_WINDOW_SCALE, max(0, math.ceil(math.log2(needed / UNSCALED_WINDOW))))


def in_each_tunnel_bytes(plan: Plan) -> int:
    return window_bytes(plan) * plan.flow_count // max(1, plan.case.tunnels)


def loaded_round_trip_seconds(plan: Plan) -> float:
    held = sum(queues.held_seconds(plan, way) for way in plan.case.directions) if fills_queues(plan) else 0
    return plan.round_trip_seconds + held


def turn_seconds(plan: Plan) -> float:
    """Returns how long it takes to carry one window of each flow, where several take turns."""
    return _windows_seconds(plan) if plan.flow_count > len(plan.case.directions) else 0


def _windows_seconds(plan: Plan) -> float:
    bits_s = min(plan.expected_bits_s / len(plan.case.directions), plan.slowest_bits_s / plan.packed_share)
    return 8 * window_bytes(plan) * plan.case.paths * plan.case.streams / bits_s


def process_turn_seconds(plan: Plan) -> float:
    """Under UDP's overload, each process on a core can spend a whole period's quota before the next one runs."""
    if plan.case.traffic != "udp":
        return 0
    limited = [node for node in NODES if plan.nodes[node].quota]
    on_a_core = [math.ceil(plan.case.processes(node) / len(plan.core_slots(node))) for node in limited]
    return max(on_a_core, default=0) * plan.period_seconds


def most_slow_motion(plan: Plan) -> float:
    """Cubic grows by the clock, so over a round trip that is stretched too long it overshoots a queue by far."""
    if not (fills_queues(plan) and (round_trip := loaded_round_trip_seconds(plan))):
        return math.inf
    return _LONGEST_STRETCHED_SECONDS / round_trip * plan.time_scale


def acks(plan: Plan) -> str:
    """With SACK, TCP probes for a loss in most of a quota's pauses, and each probe draws more acknowledgements.

    It would also take a bond's reordering for loss, which emulated cores make far deeper than real ones would.
    """
    case = plan.case
    if not plan.limited:
        return "usual"
    if case.layout == "bond" and case.tunnels > 1:
        return "each"
    # Over TCP, OpenVPN drops what its socket has no room for.
    meets_real_losses = fills_queues(plan) or (case.proto == "tcp" and case.sndbuf)
    return "plain" if case.traffic == "tcp" and not meets_real_losses else "usual"


def _processes(plan: Plan) -> int:
    return max(1, plan.case.processes("device"))


def _packets_per_process(plan: Plan) -> int:
    return window_bytes(plan) * plan.flow_count // _processes(plan) // tcp_packet_bytes(plan.case)


def _has_no_queue_before_openvpn(plan: Plan) -> bool:
    """None belongs there, but the host pauses OpenVPN now and then. What piles up meanwhile must not be lost."""
    return plan.case.proto != "tcp" and bool(plan.capacity or plan.expects_full_link)


def queue_packets(plan: Plan) -> int:
    needs_spare = _has_no_queue_before_openvpn(plan) and fills_queues(plan)
    ample = _SPARE_TUN_QUEUE if needs_spare else max(queues.DEFAULT_TUN_PACKETS, 2 * _packets_per_process(plan))
    return plan.case.txqueuelen or min(ample, _LONGEST_TUN_QUEUE)


def spare_buffer(plan: Plan, node: str) -> int | None:
    """Returns the receive buffer to ask for, where a default one would suffer from the lab's bursts."""
    if plan.case.proto == "tcp":
        return _fixed_tcp_buffer(plan, node)
    if _has_no_queue_before_openvpn(plan):
        return _SPARE_BUFFER_BYTES
    if plan.limited and plan.case.traffic == "udp" and _packets_at_once(plan.case) > _DEFAULT_BUFFER_PACKETS:
        return _SPARE_BUFFER_BYTES
    if plan.case.traffic == "udp" or plan.case.call:
        return _SPARE_BUFFER_BYTES if plan.limited and not _buffer_is_part_of_the_result(plan, node) else None
    at_once = _packets_per_process(plan) * _room_in_a_socket(plan.case)
    return _SPARE_BUFFER_BYTES if at_once > _DEFAULT_BUFFER_PACKETS else None


def _fixed_tcp_buffer(plan: Plan, node: str) -> int | None:
    """Left alone, it grows for a second or so in a quota's pauses, and Linux acknowledges every segment meanwhile.

    But no window bounds UDP's bursts. What did not fit would be sent later, in the receiver's CPU time.
    """
    if not plan.limited or plan.case.call or _takes_udp_bursts(plan, node):
        return None
    return max(2 * UNSCALED_WINDOW, in_each_tunnel_bytes(plan))


def transport_acks(plan: Plan, node: str) -> str:
    """Returns those of a tunnel's own TCP. Left alone, Linux answers a whole quota's burst once or twice.

    That would spare the sender nearly all that acknowledgements cost it. An even flow draws one for two segments.
    """
    return "half" if _takes_udp_bursts(plan, node) else "usual"


def _takes_udp_bursts(plan: Plan, node: str) -> bool:
    return plan.limited and plan.case.traffic == "udp" and not _buffer_is_part_of_the_result(plan, node)


def _buffer_is_part_of_the_result(plan: Plan, node: str) -> bool:
    """That of the slower end is. But an end that runs out of its quota sends in bursts, which only a call must meet."""
    own, far = plan.nodes[node], plan.nodes[other(node)]
    if not (own.quota and far.quota):
        return bool(own.quota)
    return far.real_bits_s > own.real_bits_s * _FAST_ENOUGH_FOR_OVERLOAD or (
        plan.case.call and far.real_bits_s >= own.real_bits_s
    )


def shaping(plan: Plan, node: str) -> Shaping:
    if math.isinf(bytes_s := plan.link_bits_s[node] / 8):
        return Shaping()
    # A limited node does a period's work in one burst; holding that back would move its cost to a timer.
    seconds = plan.period_seconds * _BURST_PERIODS if plan.limited else _BURST_SECONDS
    burst = bytes_s * seconds + plan.case.path_mtu + _FRAME_SLACK_BYTES
    queue = queues.line_bytes(plan, node)
    if not plan.case.link_queue or plan.is_shaped_as_cpu(node):
        queue = max(queue, window_bytes(plan) * plan.flow_count * _HEADROOM)
    return Shaping(8 * bytes_s, round(min(burst, _LARGEST_BURST)), round(min(queue, _LARGEST_LINK_QUEUE)))


def core_shaping(plan: Plan, node: str) -> Shaping:
    """Of what enters each of a node's tunnels, where one shaper stands in for several cores.

    While one tunnel's TCP waits after a loss, the others could take its share of that shaper, but not its core.
    """
    case = plan.case
    can_wait = case.has_tcp and (case.link_loss.percent or short_queues(case))
    if not (plan.capacity and can_wait and node in plan.capacity.wire_ratio):
        return Shaping()
    busy_cores = min(case.processes(plan.capacity.node), plan.nodes[plan.capacity.node].cores)
    if busy_cores < 2:
        return Shaping()
    payload_bits_s = plan.expected_bits_s
    if plan.is_shaped_as_cpu(node):
        payload_bits_s = min(payload_bits_s, plan.link_bits_s[node] / plan.capacity.wire_ratio[node])
    bits_s = payload_bits_s / busy_cores * inner_bytes_per_byte(case) * _CORE_HEADROOM
    packet_bytes = (case.tun_mtu or DEFAULT_TUN_MTU) + _FRAME_SLACK_BYTES
    queue_bytes = max(queues.bytes_before_cpu(plan, node), 2 * packet_bytes)
    return Shaping(bits_s, round(bits_s / 8 * _BURST_SECONDS + packet_bytes), round(queue_bytes))


def time_out_seconds(plan: Plan) -> float:
    """TCP's least retransmission time-out. Slow motion must stretch it, and a quota's pause must not run it out."""
    return max(_LEAST_TIME_OUT_SECONDS * plan.time_scale, _TIME_OUT_PERIODS * plan.period_seconds * plan.limited)


def block_bytes(plan: Plan, direction: str) -> int:
    """What iperf3 writes at once. It may count whole blocks only, so a slow flow gets small ones."""
    flow_bits_s = plan.bits_s(direction) / plan.case.paths / plan.case.streams
    return plan.case.datagram_bytes or (_LARGE_BLOCK if flow_bits_s > _SLOW_FLOW_BITS_S else _SMALL_BLOCK)


def ping_interval_seconds(plan: Plan) -> float:
    """On each path."""
    paths = plan.case.paths
    usual, share = (_IDLE_PING_SECONDS, 1 / 2) if plan.case.traffic == "ping" else (_PING_SECONDS, _PINGS_SHARE)
    if plan.case.call:
        usual, share = CALL_SECONDS, _CALLS_SHARE
    if plan.case.traffic == "ping" and plan.case.proto == "tcp":  # or each answer would wait for the next ping's ACK
        usual = plan.round_trip_seconds + 2 * plan.jitter_seconds + _BEYOND_A_DELAYED_ACK_SECONDS
    slowest = min(plan.slowest_bits_s, *plan.link_bits_s.values())
    return max(usual * plan.time_scale * max(1, paths / _PATHS_AT_FULL_RATE), paths * _PING_BITS / share / slowest)


def warm_up_seconds(plan: Plan) -> float:
    if plan.case.traffic == "ping":
        return 0
    forgetting = _LOSSES_TO_FORGET * tcp.seconds_between_losses(plan)
    if fills_queues(plan):
        return max(queues.filling_seconds(plan), forgetting) + _RAMP_FIXED * plan.round_trip_seconds
    lossy = plan.case.link_loss.percent
    ramp = _RAMP_FIXED if window_bytes(plan) and not lossy and plan.case.proto != "tcp" else _RAMP_FREE
    # A full bucket flatters the first moments of a slow link, and a first window those of a lossy one.
    bucket = max(8 * (each := shaping(plan, node)).burst_bytes / each.bits_s for node in NODES)
    ramping = max(ramp * plan.round_trip_seconds, forgetting) + (time_out_seconds(plan) if lossy else 0)
    # Flows that begin together take their first long wait for a loss, and send their windows twice.
    # With SACK they probe for one long before any time-out.
    takes_it_for_loss = not plan.limited or turn_seconds(plan) > time_out_seconds(plan)
    turns = _RAMP_TURNS * turn_seconds(plan) if takes_it_for_loss else 0
    # The last flow's word to begin waits behind the others' windows, there and back.
    last_start = len(plan.case.directions) * _windows_seconds(plan) if plan.flow_count > 1 else 0
    # Under UDP, it waits for the other processes on its core instead, also there and back.
    last_start += 2 * max(0, process_turn_seconds(plan) - plan.period_seconds)
    return max(plan.period_seconds, bucket) + ramping + max(turns, last_start, _overshoot_seconds(plan))


def _overshoot_seconds(plan: Plan) -> float:
    """UDP leaves a tunnel's own TCP free to overflow the line's queue at first. Returns how long it mends that."""
    if not plan.case.is_udp_over_tcp:
        return 0
    shapers = [each for way in plan.case.directions if (each := shaping(plan, sender(way))).queue_bytes]
    if not shapers:
        return 0
    queued = max(8 * each.queue_bytes / each.bits_s for each in shapers)
    return time_out_seconds(plan) + _RAMP_FIXED * min(queued, _LONGEST_WINDOW_SECONDS)


def patience_seconds(plan: Plan) -> float:
    """How long a step may take before it counts as hung."""
    draining = max(8 * (each := shaping(plan, node)).queue_bytes / each.bits_s for node in NODES)
    seconds = _PATIENCE_SECONDS + plan.case.tunnels / 2 + _PATIENCE_ROUND_TRIPS * plan.round_trip_seconds
    seconds += 2 * draining + _PATIENCE_PERIODS * plan.period_seconds
    return seconds * (_PATIENCE_WITH_LOSS * max(1, plan.time_scale) if plan.case.link_loss.percent else 1)
