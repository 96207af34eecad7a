"""What held a sample back."""

from weaklink.emulation import allowances
from weaklink.measure.reading import Reading
from weaklink.scenario.case import NODES, other, sender

# The share in use at which each counts as the limit.
_FULL_LINK = 0.95
_FULL_LINK_FOR_FREE_TCP = 0.85  # after each loss it leaves a short queue empty for a while
_BUSY_CORE = 0.85
_FULL_QUOTA = 0.92
_FULL_HOST = 0.8  # pinned processes share cores with iperf3 unevenly
_FULL_HOST_CORE = 0.85
_SENDER_KEPT_UP = 0.93  # of the rate that it was asked for
_DEVICES_LEAD = 0.03  # in a tie, the device is the one that was asked about


def shaper_use(reading: Reading, node: str) -> float:
    return 8 * reading.wire_bytes(node) / reading.span.seconds / reading.plan.link_bits_s[node]


def full_shapers(reading: Reading) -> list[str]:
    """Returns the nodes whose shaper is full. One-way traffic is also held back by its acknowledgements' way."""
    full = _FULL_LINK_FOR_FREE_TCP if allowances.fills_queues(reading.plan) else _FULL_LINK
    return [node for node in NODES if shaper_use(reading, node) >= full]


def _link_holds_it(reading: Reading) -> bool:
    """Both ways, one full shaper also holds the other direction back, unless a short queue's losses may do that."""
    case = reading.plan.case
    return len(full_shapers(reading)) >= (len(case.directions) if allowances.short_queues(case) else 1)


def core_use(reading: Reading, node: str) -> float:
    """Of a limited node's busiest core; else of a host core, averaged over the node's processes."""
    slots = reading.plan.core_slots(node)
    if reading.plan.nodes[node].quota:
        return max(map(reading.spent, slots))
    return max(map(reading.span.cpu_share, slots)) / max(1, min(reading.plan.case.processes(node), reading.host_cores))


def needed_core_use(reading: Reading, node: str) -> float:
    """A sender of UDP also works for the surplus that a full receiver never takes. This leaves that out."""
    plan, use, receiver = reading.plan, core_use(reading, node), other(node)
    only_sends_udp = plan.case.traffic == "udp" and list(map(sender, plan.case.directions)) == [node]
    if not (only_sends_udp and plan.nodes[receiver].quota and core_use(reading, receiver) >= _FULL_QUOTA):
        return use
    return use * min(1, reading.payload_bytes(receiver) / max(1, reading.payload_bytes(node)))


def busiest_node(reading: Reading) -> str:
    plan = reading.plan
    nodes = [node for node in NODES if plan.nodes[node].quota or not plan.limited]
    return max(nodes, key=lambda node: needed_core_use(reading, node) + _DEVICES_LEAD * (node == "device"))


def keeps_udps_surplus(reading: Reading, node: str) -> bool:
    """Whether what a node's tunnel over TCP cannot hand to a shaper, or a full receiver, piles up in its socket."""
    return reading.plan.case.is_udp_over_tcp and (not reading.plan.limited or busiest_node(reading) != node)


def sender_kept_up(reading: Reading) -> bool:
    return reading.sent_bits_s() > _SENDER_KEPT_UP * sum(reading.plan.offered_bits_s.values())


def bottleneck(reading: Reading) -> str:
    plan, full = reading.plan, full_shapers(reading)
    if plan.limited:
        node = busiest_node(reading)
        return node if core_use(reading, node) >= _FULL_QUOTA else "unknown"
    if plan.capacity:
        if any(map(plan.is_shaped_as_cpu, full)):
            return plan.capacity.node
        return "link" if _link_holds_it(reading) else "host" if reading.host_use > _FULL_HOST_CORE else "unknown"
    if len(full) >= len(plan.case.directions):
        return "link"
    if plan.case.tunnels and core_use(reading, node := busiest_node(reading)) >= _BUSY_CORE:
        return node
    if reading.host_use > _FULL_HOST:
        return "host"
    if _link_holds_it(reading):
        return "link"
    is_a_clean_bare_link = not (plan.case.tunnels or plan.case.impaired)
    is_the_hosts = is_a_clean_bare_link or _ends_take_turns(reading) or _could_not_offer_its_load(reading)
    return "host" if is_the_hosts else "unknown"


def _could_not_offer_its_load(reading: Reading) -> bool:
    """Only the host's own speed holds a sender of UDP back, unless a shaper on its box makes it wait."""
    case = reading.plan.case
    return case.traffic == "udp" and case.queueing == "fifo" and not sender_kept_up(reading)


def _ends_take_turns(reading: Reading) -> bool:
    """With no delay, each end waits only for the other's work. So the host's speed can decide, with no core full."""
    return not reading.plan.case.link_delay.seconds and sum(core_use(reading, node) for node in NODES) >= 1


def overflow_share(reading: Reading) -> float:
    """Returns the share of packets that the lab's bursts lost at sockets which a real set-up would keep up with."""
    plan, span, dropped, arrived = reading.plan, reading.span, 0, 0.0
    for node in NODES:
        is_full = plan.nodes[node].quota and core_use(reading, node) >= _FULL_QUOTA
        is_overloaded = plan.case.traffic == "udp" and is_full  # it is meant to drop some
        is_spared = allowances.spare_buffer(plan, node) and not (plan.case.rcvbuf or is_overloaded)
        hosts = [plan.lane + node] if is_spared else []
        if plan.limited and plan.case.role == "router":
            hosts.append(plan.traffic_slot(node))
        dropped += sum(span.count(host, "Udp:RcvbufErrors") for host in hosts)
    for way in plan.case.directions:
        arrived += span.volume(plan.lane + sender(way), "vpn", sent=True).packets
    return min(dropped / max(1, arrived), 1)
