"""A quota pauses a process instead of slowing it. These windows, queues and waits keep TCP from minding that."""

import math
from dataclasses import dataclass

from weaklink.emulation import queues
from weaklink.emulation.plan import Plan
from weaklink.scenario.case import NODES, other, sender

# Fits a default UDP socket buffer, so that TCP fills the tunnel without losses that a stall would cause.
UNSCALED_WINDOW = 65535
_MOST_FULL_WINDOWS = 8  # more flows than this through one process get smaller windows, or they would queue for seconds
_MOST_BONDED_WINDOWS = 4  # any more, and reordering passes tcp_reordering
_SMALLEST_WINDOW, _LARGEST_WINDOW_SCALE = 8192, 13
_LONGEST_WINDOW_SECONDS = 0.25  # a slow link would queue a full window for so long that TCP timed out
_HEADROOM = 1.5  # over what is in flight, in windows and in the link's queue
_BEST_COMPRESSION = 50  # zeros
_SEGMENT_BYTES = 1350  # in a stock tunnel
_DEFAULT_BUFFER_PACKETS = 64  # what a default socket buffer surely holds
_SPARE_BUFFER_BYTES = 2**24
_RAMP_FIXED, _RAMP_FREE = 5, 40  # round trips until TCP is up to speed, with a fixed window and without
_PATIENCE_SECONDS, _PATIENCE_ROUND_TRIPS, _PATIENCE_PERIODS, _PATIENCE_WITH_LOSS = 10, 30, 30, 3
_BURST_PERIODS, _BURST_SECONDS, _FRAME_SLACK_BYTES = 1.2, 0.005, 100  # the shaper's bucket, under a quota and not
_LEAST_TIME_OUT_SECONDS, _TIME_OUT_PERIODS = 0.2, 4  # the first is Linux's
_LARGE_BLOCK, _SMALL_BLOCK, _SLOW_FLOW_BITS_S = 32768, 2048, 2e6
_PING_SECONDS, _IDLE_PING_SECONDS, _PATHS_AT_FULL_RATE = 0.05, 0.02, 4
_PING_BITS, _PINGS_SHARE = 1400, 0.01  # on the wire; and the most of the traffic that they may be
CALL_SECONDS, CALL_BYTES, _CALLS_SHARE = 0.02, 172, 0.1  # G.711 in RTP
_LARGEST_BURST, _LARGEST_LINK_QUEUE = 2**28, 2**30  # within what tc takes


@dataclass(frozen=True)
class Shaping:
    """One direction of the link."""

    bits_s: float = math.inf
    burst_bytes: int = 0
    queue_bytes: int = 0


def window_bytes(plan: Plan, direction: str | None = None) -> int:
    """Each TCP flow's window, by default the largest: near what the path needs. 0 leaves it to TCP."""
    if direction not in plan.case.directions:
        return max(window_bytes(plan, way) for way in plan.case.directions)
    case, link = plan.case, plan.link_bits_s[sender(direction)]
    round_trip = plan.round_trip_seconds + _queue_on_the_way_back_seconds(plan, direction)
    bytes_s = min(plan.expected_bits_s, link * (_BEST_COMPRESSION if case.compresses else 1)) / 8
    is_slow_link = link / 8 * _LONGEST_WINDOW_SECONDS < UNSCALED_WINDOW
    is_uneven = case.direction == "both" and len(set(plan.link_bits_s.values())) > 1
    needs_one = plan.limited or is_slow_link or is_uneven or (round_trip and math.isfinite(bytes_s))
    if case.traffic != "tcp" or case.call or not needs_one:
        return 0
    if (carried := bytes_s * (_LONGEST_WINDOW_SECONDS + _HEADROOM * round_trip)) < UNSCALED_WINDOW and is_slow_link:
        return max(_SMALLEST_WINDOW, round(carried / plan.flow_count))
    on_the_wire = bytes_s * (_HEADROOM * round_trip + plan.period_seconds) if round_trip else 0
    needed = (on_the_wire * len(case.directions) + UNSCALED_WINDOW * _processes(plan)) / plan.flow_count
    if acks(plan) == "plain" and not round_trip:
        needed = min(needed, _MOST_BONDED_WINDOWS * UNSCALED_WINDOW)
    if needed < UNSCALED_WINDOW / _MOST_FULL_WINDOWS:
        return max(_SMALLEST_WINDOW, round(needed * _MOST_FULL_WINDOWS))
    return UNSCALED_WINDOW << min(_LARGEST_WINDOW_SCALE, max(0, math.ceil(math.log2(needed / UNSCALED_WINDOW))))


def _queue_on_the_way_back_seconds(plan: Plan, direction: str) -> float:
    """On an uneven link, the slower way's traffic waits in its queue, and the other's acknowledgements with it."""
    link, back = (plan.link_bits_s[node] for node in (sender(direction), other(sender(direction))))
    if plan.case.direction != "both" or back >= min(link, plan.expected_bits_s / 2):
        return 0
    (slower,) = set(plan.case.directions) - {direction}
    return 8 * window_bytes(plan, slower) * plan.flow_count / 2 / back


def loaded_round_trip_seconds(plan: Plan) -> float:
    if plan.case.call:
        return plan.round_trip_seconds + sum(queues.held_seconds(plan, way) for way in plan.case.directions)
    return plan.round_trip_seconds + max(_queue_on_the_way_back_seconds(plan, way) for way in plan.case.directions)


def acks(plan: Plan) -> str:
    """Emulated cores take turns, which reorders a bond's packets far more deeply than real cores would.

    TCP with SACK would take that for loss. Reordered segments are each acknowledged, so the twin's are too.
    """
    if plan.case.layout != "bond" or not plan.limited:
        return "usual"
    return "each" if plan.case.link_loss.percent else "plain"


def transport_acks(plan: Plan) -> str:
    """A quota's bursts empty a tunnel over TCP, which would then idle until a delayed acknowledgement came.

    A real slow box always has more to send, so it never waits for one.
    """
    return "each" if plan.limited else "usual"


def _processes(plan: Plan) -> int:
    return max(1, plan.case.processes("device"))


def _packets_per_process(plan: Plan) -> int:
    return window_bytes(plan) * plan.flow_count // _processes(plan) // _SEGMENT_BYTES


def queue_packets(plan: Plan) -> int:
    return plan.case.txqueuelen or max(queues.DEFAULT_TUN_PACKETS, 2 * _packets_per_process(plan))


def spare_buffer(plan: Plan, node: str) -> int | None:
    """Where a default buffer would drop a quota's bursts, ask for a larger one."""
    if plan.case.proto != "udp":
        return None
    if plan.case.traffic == "udp" or plan.case.call:  # the limited node's own buffer is then part of the result
        return _SPARE_BUFFER_BYTES if plan.limited and not plan.nodes[node].quota else None
    return _SPARE_BUFFER_BYTES if _packets_per_process(plan) > _DEFAULT_BUFFER_PACKETS else None


def shaping(plan: Plan, node: str) -> Shaping:
    if math.isinf(bytes_s := plan.link_bits_s[node] / 8):
        return Shaping()
    # A limited node does a period's work in one burst; holding that back would move its cost to a timer.
    seconds = plan.period_seconds * _BURST_PERIODS if plan.limited and not plan.link_bound else _BURST_SECONDS
    burst = bytes_s * seconds + plan.case.path_mtu + _FRAME_SLACK_BYTES
    queue = queues.line_bytes(plan, node)
    if not plan.case.link_queue:
        queue = max(queue, window_bytes(plan) * plan.flow_count * _HEADROOM)
    return Shaping(8 * bytes_s, round(min(burst, _LARGEST_BURST)), round(min(queue, _LARGEST_LINK_QUEUE)))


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
    slowest = min(plan.slowest_bits_s, *plan.link_bits_s.values())
    return max(usual * plan.time_scale * max(1, paths / _PATHS_AT_FULL_RATE), paths * _PING_BITS / share / slowest)


def warm_up_seconds(plan: Plan) -> float:
    if plan.case.call:
        return queues.filling_seconds(plan) + _RAMP_FIXED * plan.round_trip_seconds
    lossy = plan.case.link_loss.percent
    ramp = _RAMP_FIXED if window_bytes(plan) and not lossy else _RAMP_FREE
    # A full bucket flatters the first moments of a slow link, and a first window those of a lossy one.
    bucket = max(8 * (each := shaping(plan, node)).burst_bytes / each.bits_s for node in NODES)
    return (
        max(plan.period_seconds, bucket) + ramp * loaded_round_trip_seconds(plan) + time_out_seconds(plan) * bool(lossy)
    )


def patience_seconds(plan: Plan) -> float:
    """How long a step may take before it counts as hung."""
    draining = max(8 * (each := shaping(plan, node)).queue_bytes / each.bits_s for node in NODES)
    seconds = _PATIENCE_SECONDS + plan.case.tunnels / 2 + _PATIENCE_ROUND_TRIPS * plan.round_trip_seconds
    seconds += 2 * draining + _PATIENCE_PERIODS * plan.period_seconds
    return seconds * (_PATIENCE_WITH_LOSS * max(1, plan.time_scale) if plan.case.link_loss.percent else 1)
