"""What held a sample back, and what its rates would have been on a steady host."""

import math

from weaklink.emulation import allowances
from weaklink.measure.reading import Reading
from weaklink.scenario.case import NODES, sender

# The share in use at which each counts as the limit. Pinned processes share cores with iperf3 unevenly,
# so an unlimited lab is full sooner than a limited one.
_FULL_LINK, _BUSY_CORE, _FULL_HOST_LIMITED, _FULL_HOST_UNLIMITED = 0.95, 0.85, 0.95, 0.8
_FULL_LINK_FOR_FREE_TCP = 0.85  # after each loss it leaves a short queue empty for a while
_DEVICES_LEAD = 0.03  # in a tie, the device is the one that was asked about
_WIRE_OVERHEAD_BYTES = 24  # as in netns/shape.sh
_EDGES = 2  # a window has two


def link_use(reading: Reading, direction: str) -> float:
    """One-way traffic is also held back where its acknowledgements fill the way back."""
    plan, span = reading.plan, reading.span
    nodes = NODES if plan.case.direction != "both" else [sender(direction)]
    sent = {node: span.volume(plan.lane + node, "wan", sent=True) for node in nodes}
    bits = {node: 8 * (volume.bytes + _WIRE_OVERHEAD_BYTES * volume.packets) for node, volume in sent.items()}
    return max(bits[node] / span.seconds / plan.link_bits_s[node] for node in nodes)


def is_link_full(reading: Reading, direction: str) -> bool:
    return link_use(reading, direction) >= (_FULL_LINK_FOR_FREE_TCP if reading.plan.case.call else _FULL_LINK)


def core_use(reading: Reading, node: str) -> float:
    """Of a limited node's busiest core; else of a host core, averaged over the node's processes."""
    slots = reading.plan.core_slots(node)
    if reading.plan.nodes[node].quota:
        return max(map(reading.spent, slots))
    return max(map(reading.span.cpu_share, slots)) / max(1, min(reading.plan.case.processes(node), reading.host_cores))


def bottleneck(reading: Reading) -> str:
    plan, span = reading.plan, reading.span
    full = [is_link_full(reading, way) for way in plan.case.directions]
    if all(full):
        return "link"
    if reading.disturbed:
        return "host"
    candidates = [node for node in NODES if plan.case.tunnels and (plan.nodes[node].quota or not plan.limited)]
    use = {node: core_use(reading, node) + _DEVICES_LEAD * (node == "device") for node in candidates}
    room = _FULL_HOST_LIMITED if plan.limited else _FULL_HOST_UNLIMITED
    host_is_full = sum(map(span.cpu_share, span.last.cpu)) > room * reading.host_cores
    if use and max(use.values()) >= (1.0 if host_is_full and plan.limited else _BUSY_CORE):
        return max(use, key=lambda node: use[node])
    if host_is_full:
        return "host"
    return "link" if any(full) else "unknown" if plan.case.tunnels or plan.case.impaired else "host"


def corrections(reading: Reading, limit: str) -> dict[str, float]:
    """By direction. What the host's drift gave or took goes to those that the link does not hold, up to its rate."""
    plan, ways = reading.plan, reading.plan.case.directions
    if not reading.twin or limit == "link" or (limit == "unknown" and plan.case.impaired):
        return dict.fromkeys(ways, 1.0)
    node = max(reading.drift, key=lambda node: core_use(reading, node))
    overall = reading.drift[node] / plan.nodes[node].excess * (_edge_correction(reading, node) if limit == node else 1)
    rates = {way: reading.received_bits_s(way) for way in ways}
    left, found = overall * sum(rates.values()), {}
    for way in sorted(ways, key=lambda way: -link_use(reading, way)):
        share = left / (sum(rate for other, rate in rates.items() if other not in found) or math.inf)
        if is_link_full(reading, way):  # it keeps its rate, as long as that is no more than its half
            found[way] = min(1, max(share, left / len(ways) / (rates[way] or math.inf)))
        else:
            found[way] = min(share, 1 / (link_use(reading, way) or math.ulp(0)))
        left -= found[way] * rates[way]
    return found


def _edge_correction(reading: Reading, node: str) -> float:
    """A quota works in bursts, and iperf3's window catches more or fewer of them by chance.

    The node's bytes for each second of its CPU time have no such error. They stand in where the edges explain all
    of the difference, and nothing was lost on the way.
    """
    plan, span, slots = reading.plan, reading.span, reading.plan.core_slots(node)
    if plan.case.impaired or any(flow.sent.retransmits for flow in reading.flows):
        return 1.0
    allowed = sum(reading.spent(slot) * plan.quotas[slot].share for slot in slots)
    steady_bits_s = 8 * reading.payload_bytes(node) / sum(map(span.cpu_seconds, slots)) * allowed
    received = reading.received_bits_s()
    in_flight = max(allowances.window_bytes(plan), allowances.block_bytes(plan, plan.case.directions[0]))
    at_an_edge = received * plan.period_seconds + 8 * in_flight * plan.flow_count
    return steady_bits_s / received if abs(steady_bits_s - received) * span.seconds <= _EDGES * at_an_edge else 1.0
