"""What a reading under quotas would have been on a steady host, and so what its CPUs carry."""

from weaklink.emulation import allowances
from weaklink.emulation.plan import Capacity
from weaklink.measure import limits
from weaklink.measure.reading import Reading
from weaklink.scenario.case import other, sender
from weaklink.scenario.framing import tcp_packet_bytes

LARGEST_CORRECTION = 2.0  # either way; a larger one would be a guess
_EDGES = 2  # a window has two
# What crossed the link ÷ what iperf3 received. Between these two, iperf3's whole blocks explain the gap.
_SURELY_HANDED_OVER = 0.99
_SURELY_HELD_BACK = 1.03
_FEW_RESENT = 0.01  # of all segments; TCP probes a path that a quota has paused


def scale(reading: Reading, direction: str) -> float:
    """Returns a direction's real rate ÷ what iperf3 received."""
    if reading.known_bits_s:
        return reading.known_bits_s[direction] / reading.received_bits_s(direction)
    return reading.plan.time_scale * correction(reading) * crossed_share(reading, direction)


def correction(reading: Reading) -> float:
    """Returns the factor on its rates. It is the same for each direction, since an open link holds neither back."""
    if not reading.twin:
        return 1.0
    node = limits.busiest_node(reading)
    return reading.drift[node] / reading.plan.nodes[node].excess * _for_what_iperf3_missed(reading, node)


def crossed_share(reading: Reading, direction: str) -> float:
    """Returns what crossed the link within the sample ÷ what iperf3 received."""
    plan, node = reading.plan, sender(direction)
    if plan.limited:
        return 1.0
    is_shaped, is_tcp = node in limits.full_shapers(reading), plan.case.traffic == "tcp"
    if (
        is_tcp and not plan.case.tunnels
    ):  # bundles are cut up on the way, so only their payload is the same at both ends
        return _tcp_share(reading, direction, reading.bare_tcp_payload_bytes(node)) if is_shaped else 1.0
    shaped = _shaped_share(reading, node) if is_shaped else 1.0
    arrived = _tcp_share(reading, direction, reading.payload_bytes(other(node), direction)) if is_tcp else 1.0
    return shaped * arrived


def _shaped_share(reading: Reading, node: str) -> float:
    """A delay line that fell behind catches up faster than the link, with what left the shaper before the sample."""
    left = reading.span.volume(reading.plan.lane + node, "wan", sent=True)
    share = left.bytes / max(1, reading.span.volume(reading.plan.lane + other(node), "wan", sent=False).bytes)
    return share if share < _SURELY_HANDED_OVER else 1.0


def _tcp_share(reading: Reading, direction: str, crossed_bytes: float) -> float:
    """TCP holds back what arrives behind a loss. It may hand that over just after the sample has begun, or ended."""
    case, received_bytes = reading.plan.case, reading.received_bits_s(direction) / 8 * reading.span.seconds
    if crossed_bytes < _SURELY_HANDED_OVER * received_bytes:
        return crossed_bytes / received_bytes
    # What was counted may also hold the other direction's SACK blocks, or what a bare link went on to lose.
    if not received_bytes or case.direction == "both" or (case.link_loss.percent and not case.tunnels):
        return 1.0
    share = (crossed_bytes - _bytes_of_no_use(reading, other(sender(direction)))) / received_bytes
    return share if share > _SURELY_HELD_BACK else 1.0


def _bytes_of_no_use(reading: Reading, receiver: str) -> float:
    """Returns those of segments that arrived twice, and of pings."""
    host = reading.plan.traffic_slot(receiver)
    twice = sum(reading.span.count(host, f"TcpExt:TCPDSACK{kind}Sent") for kind in ("Old", "Ofo"))
    return twice * tcp_packet_bytes(reading.plan.case) + reading.span.count(host, "Icmp:InMsgs") * allowances.CALL_BYTES


def is_within_bounds(reading: Reading) -> bool:
    if not reading.twin:
        return True
    applied = correction(reading) * reading.plan.nodes[limits.busiest_node(reading)].excess
    return all(1 / LARGEST_CORRECTION <= each <= LARGEST_CORRECTION for each in (applied, *reading.drift.values()))


def _for_what_iperf3_missed(reading: Reading, node: str) -> float:
    """A quota works in bursts. iperf3's window catches more or fewer of them by chance, and they can overflow a socket.

    The node's bytes for each second of its CPU time have no such error. They stand in where those two explain all of
    the difference, and nothing else was lost on the way.
    """
    plan, span, slots = reading.plan, reading.span, reading.plan.core_slots(node)
    overflow = limits.overflow_share(reading)
    segments = sum(span.volume(plan.lane + sender(way), "vpn", sent=True).packets for way in plan.case.directions)
    if plan.case.call or sum(flow.sent.retransmits for flow in reading.flows) > (_FEW_RESENT + overflow) * segments:
        return 1.0
    allowed = sum(reading.spent(slot) * plan.quotas[slot].share for slot in slots)
    steady_bits_s = 8 * reading.payload_bytes(node) / sum(map(span.cpu_seconds, slots)) * allowed
    received = reading.received_bits_s()
    in_flight = max(allowances.window_bytes(plan), allowances.block_bytes(plan, plan.case.directions[0]))
    at_an_edge = received * plan.period_seconds + 8 * in_flight * plan.flow_count
    explained = _EDGES * at_an_edge / span.seconds + overflow * steady_bits_s
    return steady_bits_s / received if abs(steady_bits_s - received) <= explained else 1.0


def wire_ratios(reading: Reading) -> dict[str, float]:
    """Returns, for each sending node, its bytes on the link for each byte of payload."""
    ratios = {}
    for way in reading.plan.case.directions:
        node = sender(way)
        counted_at = other(node) if limits.keeps_udps_surplus(reading, node) else node
        ratios[node] = reading.wire_bytes(node) / max(1, reading.payload_bytes(counted_at, way))
    return ratios


def capacity_of(reading: Reading) -> Capacity:
    """Where the busiest core had time to spare, this is what it would have carried without."""
    plan, node = reading.plan, limits.busiest_node(reading)
    use = limits.core_use(reading, node)
    core_use = {
        each: limits.needed_core_use(reading, each) * plan.nodes[each].excess / drift
        for each, drift in reading.drift.items()
    }
    # The twin's lane has the only slots whose names begin with its own.
    own_slots = [slot for slot in reading.span.last.cpu if not (plan.twin and slot.startswith(plan.twin.lane))]
    return Capacity(
        bits_s=reading.received_bits_s() * plan.time_scale * correction(reading) / use,
        node=node,
        core_use={each: min(1, share / core_use[node]) for each, share in core_use.items()},
        wire_ratio=wire_ratios(reading),
        host_seconds_per_byte=sum(map(reading.span.cpu_share, own_slots)) * 8 / reading.received_bits_s(),
    )
