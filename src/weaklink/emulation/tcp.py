"""What theory says of TCP on a lossy or full path. It sizes samples and slow motion, and is never a figure."""

import math

from weaklink.emulation.plan import Plan
from weaklink.scenario.case import Case, other, sender
from weaklink.scenario.framing import tcp_packet_bytes

# Of the mean window; RFC 9438, section 5.
_RENO_FACTOR = math.sqrt(1.5)
_CUBIC_FACTOR = 1.054
_LOSS_MATTERS_WITHIN = 2  # a ceiling this far above the rate is seldom met
_OWN_ROUND_TRIP_SECONDS = 0.0007  # through a loaded tunnel on a PC, with no link between its ends
_ANY_HOSTS_BITS_S = 50e6  # one core carries that in real time
_LOSS_THAT_MAKES_TCP_WAIT = 1  # percent
_CUBIC_AS_RENO_UP_TO = 1.15  # times Reno's window


def lossy_flows(case: Case) -> int:
    """Returns how many TCP connections meet the link's loss, in each direction."""
    if not case.link_loss.percent:
        return 0
    if case.proto == "tcp":
        return case.tunnels
    return case.paths * case.streams if case.traffic == "tcp" else 0


def waits_often(case: Case) -> bool:
    """Whether so much is lost that TCP often stops for a timer."""
    return bool(lossy_flows(case)) and case.link_loss.percent >= _LOSS_THAT_MAKES_TCP_WAIT


def _windows(case: Case, round_trip_seconds: float) -> tuple[float, float]:
    """Returns the mean packets in flight of Reno, and of cubic's own curve. Linux's cubic takes the larger."""
    loss = case.link_loss.percent / 100
    return _RENO_FACTOR / math.sqrt(loss), _CUBIC_FACTOR * (round_trip_seconds / loss) ** 0.75


def loss_ceiling_bits_s(case: Case) -> float:
    """Returns about what loss and delay let through one way, in real time."""
    round_trip = 2 * case.link_delay.seconds
    if not (round_trip and (flows := lossy_flows(case))):
        return math.inf
    return flows * max(_windows(case, round_trip)) * 8 * tcp_packet_bytes(case) / round_trip


def seconds_between_losses(plan: Plan) -> float:
    """Returns that of one connection, in the lab's time; or 0 where its losses do not decide the rate."""
    case, rate = plan.case, max(map(plan.bits_s, plan.case.directions))
    ceiling = loss_ceiling_bits_s(case) / plan.time_scale
    if ceiling >= _LOSS_MATTERS_WITHIN * rate:
        return 0
    packets_s = min(ceiling, rate) / lossy_flows(case) / 8 / tcp_packet_bytes(case)
    return 100 / case.link_loss.percent / packets_s


def losses_per_second(plan: Plan) -> float:
    """Returns those of all connections one way, where they decide the rate."""
    return lossy_flows(plan.case) / (seconds_between_losses(plan) or math.inf)


def blocks_reads(plan: Plan) -> bool:
    """An OpenVPN server reads nothing from a TCP client while it waits to write, so a full link couples both ways."""
    return plan.case.proto == "tcp" and plan.case.direction == "both" and plan.fills_its_link


def starves_behind_a_shaper(case: Case) -> bool:
    """UDP's overload slowly fills that server's socket, and then the other direction gets next to nothing."""
    return case.is_udp_over_tcp and case.direction == "both"


def pays_for_its_sender(case: Case, node: str) -> bool:
    """UDP's overload shuts a full receiver's window. As that opens, Linux sends in the receiver's own CPU time."""
    return case.is_udp_over_tcp and other(node) in map(sender, case.directions)


def _buffered_bytes(case: Case) -> float:
    """Returns about the most that the tunnels' own buffers let be in flight."""
    sizes = [size for size in (case.sndbuf, case.rcvbuf) if size and case.proto == "tcp"]
    return case.tunnels * min(sizes) if sizes else math.inf


def sends_a_burst_each_round_trip(plan: Plan) -> bool:
    """Whether a tunnel's buffers hold less than its path does."""
    bytes_s = max(map(plan.bits_s, plan.case.directions)) / 8
    return plan.round_trip_seconds > 0 and _buffered_bytes(plan.case) < bytes_s * plan.round_trip_seconds


def waiting_flows(plan: Plan) -> int:
    """Returns how many connections may wait for a timer, in each direction."""
    return plan.case.tunnels if sends_a_burst_each_round_trip(plan) else lossy_flows(plan.case)


def is_held_by_its_own_round_trip(plan: Plan) -> bool:
    """With no delay, a window small enough meets the two ends' own time for a packet. No quota emulates that."""
    case, window = plan.case, _buffered_bytes(plan.case)
    if flows := lossy_flows(case):
        window = min(window, flows * max(_windows(case, _OWN_ROUND_TRIP_SECONDS)) * tcp_packet_bytes(case))
    bytes_s = max(map(plan.bits_s, case.directions)) * plan.time_scale / 8
    return not case.link_delay.seconds and window < bytes_s * _OWN_ROUND_TRIP_SECONDS


def needs_real_time(plan: Plan) -> bool:
    """A burst's last segment may wait for a delayed acknowledgement, which slow motion cannot stretch.

    On a long path with little loss, cubic grows by the clock, and no other TCP can take its place.
    """
    if sends_a_burst_each_round_trip(plan):
        bits_s = 8 * _buffered_bytes(plan.case) / (2 * plan.case.link_delay.seconds)
        if bits_s < _ANY_HOSTS_BITS_S:
            return True
    if not seconds_between_losses(plan):
        return False
    reno, cubic = _windows(plan.case, 2 * plan.case.link_delay.seconds)
    return cubic > _CUBIC_AS_RENO_UP_TO * reno


def congestion_control(plan: Plan) -> str:
    """Under more loss, cubic grows by round trips as Reno does. Slow motion must not tip it over to the clock."""
    if plan.time_scale <= 1 or not seconds_between_losses(plan):
        return "cubic"
    reno, cubic = _windows(plan.case, plan.round_trip_seconds)
    return "reno" if cubic > reno else "cubic"
