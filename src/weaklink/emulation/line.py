"""Plans a case on its own link, with no quota. A shaper stands in for the CPUs, at the rate found for them.

A quota works in bursts, and TCP takes their pauses for trouble on the path. A shaper is as even as a real slow CPU.
"""

from collections.abc import Mapping

from weaklink.cpu.predict import Prediction
from weaklink.emulation import tcp
from weaklink.emulation.plan import UNLIMITED_NODES, Capacity, NodePlan, Plan
from weaklink.emulation.planning import Host
from weaklink.emulation.quota import slow_motion_for
from weaklink.scenario import framing
from weaklink.scenario.case import NODES, Case, other, sender
from weaklink.tools.mask import mask_for

_ACKS_PER_SEGMENT = 0.5  # of evenly spaced segments; a quota's bursts draw a tenth of that
_ACK_BYTES = 52
_NEARLY_FULL = 0.95  # of a link
_ABOVE_THEORY = 1.3  # TCP's rate varies round its mean
# Against the cost of a quota's bursts: each packet now wakes each process, and wirefilter is one more.
_COST_OF_EVEN_TRAFFIC = 1.6
_COST_WITH_WIREFILTER = 2.4


def _ack_bits_per_bit(case: Case) -> float:
    """Returns what the way back carries for each bit of payload."""
    if not case.has_tcp:
        return 0
    on_the_wire = framing.outer_bytes(case, _ACK_BYTES) + framing.ETHERNET_WIRE_BYTES
    return _ACKS_PER_SEGMENT * on_the_wire / (framing.tcp_packet_bytes(case) - _ACK_BYTES)


def _payload_rates(prediction: Prediction, capacity: Capacity) -> dict[str, float]:
    """Returns what the CPUs carry for each sending node. Each has half, less what its link leaves to the other."""
    senders = sorted(map(sender, prediction.case.directions), key=prediction.link_bits_s.__getitem__)
    if len(senders) == 1:
        return {senders[0]: capacity.bits_s}
    slower, acks = senders[0], _ack_bits_per_bit(prediction.case)
    room = (prediction.link_bits_s[slower] - acks * capacity.bits_s) / max(acks, capacity.wire_ratio[slower] - acks)
    share = min(capacity.bits_s / 2, max(0, room))
    return {slower: share, other(slower): capacity.bits_s - share}


def _wire_bits_s(prediction: Prediction, capacity: Capacity) -> dict[str, float]:
    """Returns what each node would put on the link, with the CPUs at their limit."""
    payload, acks = _payload_rates(prediction, capacity), _ack_bits_per_bit(prediction.case)
    return {
        node: payload.get(node, 0) * capacity.wire_ratio.get(node, 0) + payload.get(other(node), 0) * acks
        for node in NODES
    }


def link_has_room(prediction: Prediction, capacity: Capacity) -> bool:
    """Whether it carries all that the CPUs do."""
    needed = _wire_bits_s(prediction, capacity)
    return all(needed[node] < _NEARLY_FULL * prediction.link_bits_s[node] for node in NODES)


def _shaped_bits_s(prediction: Prediction, capacity: Capacity) -> Mapping[str, float]:
    needed, link = _wire_bits_s(prediction, capacity), prediction.link_bits_s
    senders = set(map(sender, prediction.case.directions))
    return {node: min(link[node], needed[node]) if node in senders else link[node] for node in NODES}


def least_slow_motion(prediction: Prediction, host: Host, capacity: Capacity) -> int:
    """Returns that at which one host core should carry the case."""
    case, shaped = prediction.case, _shaped_bits_s(prediction, capacity)
    ceiling = _ABOVE_THEORY * tcp.loss_ceiling_bits_s(case)
    carried = sum(min(shaped[node] / ratio, ceiling) for node, ratio in capacity.wire_ratio.items())
    by_wirefilter = case.link_delay.seconds and not host.has_netem
    cost = capacity.host_seconds_per_byte * (_COST_WITH_WIREFILTER if by_wirefilter else _COST_OF_EVEN_TRAFFIC)
    return slow_motion_for(carried / 8 * cost)


def first_slow_motion(prediction: Prediction, host: Host, capacity: Capacity, asked: int) -> int:
    """Under much loss TCP often waits, so the host may well keep up; and not all of those waits can be stretched."""
    return 1 if tcp.waits_often(prediction.case) else max(asked, least_slow_motion(prediction, host, capacity))


def line_plan(prediction: Prediction, host: Host, capacity: Capacity, slow_motion: int) -> Plan:
    plan = _plan(prediction, host, capacity, slow_motion)
    return _plan(prediction, host, capacity, 1) if tcp.needs_real_time(plan) else plan


def _plan(prediction: Prediction, host: Host, capacity: Capacity, k: int) -> Plan:
    case, shaped = prediction.case, _shaped_bits_s(prediction, capacity)
    nodes = {
        node: NodePlan(each.cores, None, mask_for(each.instructions, host.machine))
        for node, each in prediction.nodes.items()
    }
    return Plan(
        case,
        prediction.payload,
        UNLIMITED_NODES | nodes,
        {node: rate / k for node, rate in shaped.items()},
        capacity.bits_s / k,
        slow_motion=k,
        time_scale=k,
        real_link_bits_s=prediction.link_bits_s,
        capacity=capacity,
    )
